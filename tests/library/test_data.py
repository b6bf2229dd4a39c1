import functools
import http.server
import os
import socket
import subprocess
import sys
import threading
import time
import zipfile
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

import ncompress
import numpy as np
import pooch
import pytest

from thesis.data import DataUnavailableError, downloads, finding, hosts, load, named, public

X, Y, BAG = np.arange(1.0, 13).reshape(4, 3), np.array([1, -1, -1, 1]), np.array([0, 0, 1, 1])
EXPECTED = {
    "madelon": {"X": X, "y": Y, "split": BAG},
    "colon": {"X": X, "y": Y},
    "musk1": {"X": X, "y": Y[:2], "bag": BAG},
    "elephant": {"X": X, "y": Y[:2], "bag": BAG},
}
ARFF = """@relation tiny
@attribute name {a,b}
@attribute bag relational
@attribute f1 numeric
@attribute f2 numeric
@attribute f3 numeric
@end bag
@attribute class {0,1}
@data
a,"1,2,3\\n4,5,6",1
b,"7,8,9\\n10,11,12",0
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A local server with tiny files in each home's format, and an empty cache."""
    root = tmp_path / "home"
    genes = "".join("<P><FONT>" + "  ".join(f"{v:.7e}" for v in gene) + "</FONT></P>\n" for gene in X.T)
    files = {
        "madelon/MADELON/madelon_train.data": b"1 2 3 \n4 5 6 \n",
        "madelon/MADELON/madelon_valid.data": b"7 8 9 \n10 11 12 \n",
        "madelon/MADELON/madelon_train.labels": b"1\n-1\n",
        "madelon/madelon_valid.labels": b"-1\n1\n",
        "I2000.html": f"<HTML><HEAD><TITLE>2000 genes</TITLE></HEAD>{genes}</HTML>".encode(),
        "tissues.html": b"<HEAD><TITLE>62</TITLE></HEAD><P>-1</P><P>1</P><P>2</P><P>-3</P>",
        "musk/clean1.data.Z": ncompress.compress(b"M,1,1,2,3,1.\nM,2,4,5,6,1.\nA,1,7,8,9,0.\nA,2,10,11,12,0.\n"),
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    with zipfile.ZipFile(root / "weka.zip", "w") as archive:
        archive.writestr("multi-instance/elephant_relational.arff", ARFF)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=root)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name, path in (("UCI", ""), ("PRINCETON", ""), ("WEKA", "/weka.zip")):
        monkeypatch.setattr(downloads, name, f"http://127.0.0.1:{server.server_port}{path}")
    for name, arrays in EXPECTED.items():
        monkeypatch.setitem(named.CATALOGUE, name, named.Entry(named.checksum(arrays), "test"))
    monkeypatch.setattr(finding, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("THESIS_DATA", str(tmp_path))
    monkeypatch.delenv("THESIS_OFFLINE")
    yield root
    server.shutdown()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_download_is_parsed_checked_and_cached(home, name):
    first, second = load(name), load(name)
    assert first.source.startswith("http://127.0.0.1")
    assert second.source.endswith(f"cache/{name}.npz")
    for key, array in EXPECTED[name].items():
        assert np.array_equal(second[key], array)


def test_a_changed_or_missing_home_is_a_message_and_nothing_is_cached(home):
    (home / "madelon/madelon_valid.labels").write_text("1\n1\n")
    with pytest.raises(DataUnavailableError, match="checksum"):
        load("madelon")
    with pytest.raises(
        DataUnavailableError, match=r"arcene_train.data could not be fetched: HTTP status 404.*THESIS_DATA"
    ):
        load("arcene")
    assert not list(finding.cache_folder().glob("*"))


def test_the_users_folder_comes_first_and_is_checked_too(home, tmp_path):
    np.savez(tmp_path / "colon.npz", X=X.astype(int), y=Y)
    assert load("colon").source == str(tmp_path / "colon.npz")
    np.savez(tmp_path / "colon.npz", X=X, y=-Y)
    with pytest.raises(ValueError, match="checksum"):
        load("colon")


def test_the_homes_own_files_work_in_the_users_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("THESIS_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match=r"tissues\.html was not fetched"):
        load("colon")
    for name in ("I2000.html", "tissues.html"):
        (home / name).rename(tmp_path / name)
    assert np.array_equal(load("colon").X, X)


def test_a_host_that_has_failed_is_left_alone_for_a_while(home, monkeypatch, capsys):
    serve, refusals = http.server.SimpleHTTPRequestHandler.do_GET, [503]
    monkeypatch.setattr(
        http.server.SimpleHTTPRequestHandler,
        "do_GET",
        lambda self: self.send_error(refusals.pop()) if refusals else serve(self),
    )
    for name in ("colon", "madelon"):
        with pytest.raises(DataUnavailableError, match="HTTP status 503"):
            load(name)
    assert capsys.readouterr().err.count("Waiting for data from 127.0.0.1") == 1
    monkeypatch.setattr(hosts, "_MEMORY", 0)
    assert np.array_equal(load("colon").X, X)


@pytest.mark.slow
def test_a_host_that_never_answers_is_waited_for_once_by_a_run_and_its_kernels(monkeypatch):
    monkeypatch.setattr(hosts, "PATIENCE", 0.2)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/file"
        with pytest.raises(OSError, match="could not be fetched: TimeoutError"):
            hosts.fetch(url)
        script = f"from thesis.data.hosts import fetch; fetch({url!r})"
        assert b"its host failed" in subprocess.run([sys.executable, "-c", script], capture_output=True).stderr
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()


def test_all_the_hosts_together_cost_under_a_minute():
    urls = [downloads.UCI, downloads.PRINCETON, downloads.WEKA, *chain(*map(public.addresses, public.SOURCES))]
    assert len({urlsplit(url).netloc for url in urls}) * hosts.PATIENCE < 60


def test_a_slow_download_is_not_cut_short(home, monkeypatch):
    def trickle(handler):
        handler.send_response(200)
        handler.end_headers()
        for _ in range(15):
            handler.wfile.write(bytes(2048))
            time.sleep(0.1)

    monkeypatch.setattr(http.server.SimpleHTTPRequestHandler, "do_GET", trickle)
    monkeypatch.setattr(hosts, "PATIENCE", 1.0)
    assert len(hosts.fetch(downloads.WEKA)) == 15 * 2048


@pytest.mark.parametrize("legacy", [None, b"<html>We have moved.</html>"])
@pytest.mark.parametrize(("name", "archive"), [("madelon", "171/madelon"), ("musk1", "74/musk+version+1")])
def test_ucis_archive_serves_when_the_legacy_address_does_not(home, name, archive, legacy):
    folder, path = home / name.rstrip("1"), home / f"static/public/{archive}.zip"
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as files:
        for file in list(folder.rglob("*.*")):
            files.write(file, file.relative_to(folder))
            file.write_bytes(legacy) if legacy else file.unlink()
    data = load(name)
    assert data.source.endswith(".zip") and np.array_equal(data.X, X)


def test_a_home_that_cannot_be_written_only_loses_the_cache(home, monkeypatch):
    monkeypatch.setattr(finding, "cache_folder", lambda: Path(os.devnull, "cache"))
    assert np.array_equal(load("colon").X, X)


def test_a_download_logs_nothing(home, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    load("colon")
    assert not caplog.records


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="madelon, arcene"):
        load("madalon")
