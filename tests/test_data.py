import functools
import http.server
import threading
import zipfile

import ncompress
import numpy as np
import pooch
import pytest

from thesis.data import DataUnavailableError, downloads, load, named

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
    monkeypatch.setattr(named, "cache_folder", lambda: tmp_path / "cache")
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
    assert not list(named.cache_folder().glob("*"))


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


def test_a_busy_server_is_tried_again(home, monkeypatch):
    serve, refusals = http.server.SimpleHTTPRequestHandler.do_GET, [503]
    monkeypatch.setattr(
        http.server.SimpleHTTPRequestHandler,
        "do_GET",
        lambda self: self.send_error(refusals.pop()) if refusals else serve(self),
    )
    assert np.array_equal(load("colon").X, X)
    assert not refusals


def test_a_download_logs_nothing(home, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    load("colon")
    assert not caplog.records


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match="madelon, arcene"):
        load("madalon")
