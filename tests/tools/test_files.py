"""Writing outputs, and the flags that say how a file is read."""

import os
import subprocess
import sys

import pytest
from tables import BODY, CSV, saved

import thesis
from thesis.cli import main
from thesis.common.files import write_atomically
from thesis.tools.commands.outputs import check_output

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and file modes")


@posix
def test_a_link_is_written_through_and_the_mode_is_kept(tmp_path):
    real, link = saved(tmp_path, "old", "real.csv"), tmp_path / "link.csv"
    real.chmod(0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_descriptor):
        raise OSError("No space left on device")

    path = saved(tmp_path, "old", "n" * 250 + ".csv")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*nn\.csv"):
        write_atomically(path, b"new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@posix
def test_outputs_that_cannot_be_written_are_refused(tmp_path):
    source = saved(tmp_path, CSV, "in.csv")
    (tmp_path / "folder.csv").mkdir()
    for name, aim in (("same.csv", source), ("loop.csv", "loop.csv"), ("nowhere.csv", "absent/out.csv")):
        (tmp_path / name).symlink_to(aim)
    causes = {
        "same": "overwritten",
        "loop": "cannot be written",
        "nowhere": "does not exist",
        "folder": "must be a file",
    }
    for name, cause in (causes | {"n" * 300: "cannot be written"}).items():
        with pytest.raises(ValueError, match=cause):
            check_output(tmp_path / f"{name}.csv", [".csv"], [None, source])
    check_output(tmp_path / "new.csv", [".csv"], [source])
    assert len(list(tmp_path.iterdir())) == 5


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root may write any file")
def test_a_read_only_output_is_refused(tmp_path):
    saved(tmp_path, "old", "out.csv").chmod(0o444)
    with pytest.raises(ValueError, match="cannot be written"):
        check_output(tmp_path / "out.csv", [".csv"], [])


@pytest.mark.parametrize("flag", ["--groups", "--include", "--ignore"])
def test_a_flag_that_names_the_target_is_told_so(tmp_path, capsys, flag):
    assert main(["select", str(saved(tmp_path, CSV)), "--target", "y", flag, "y"]) == 1
    assert "'y' is the target" in capsys.readouterr().err


def test_notices_are_printed_when_reading_fails(tmp_path, capsys):
    assert main(["select", str(saved(tmp_path, f"âge,b,y\n{BODY}".encode("cp1252"))), "--target", "z"]) == 1
    assert "was read as cp1252" in capsys.readouterr().err


def test_show_columns_escapes_names_and_loads_no_search(tmp_path):
    path = saved(tmp_path, f"a\x1b[2J,b,y\n{BODY}")
    arguments = ["select", str(path), "--target", "y", "--ignore", "b", "--show-columns"]
    program = f"import sys, thesis.cli; thesis.cli.main({arguments}); sys.exit('numba' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    lines = [line.split()[:3] for line in done.stdout.splitlines()]
    assert lines[1:] == [["a\\x1b[2J", "feature", "number"], ["b", "set", "aside"], ["y", "target", "category"]]
    assert done.returncode == 0


def test_what_would_fail_after_the_search_is_refused_before_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(thesis.FuseSelector, "fit", lambda *_: pytest.fail("the search began"))
    command = ["select", str(saved(tmp_path, CSV + "50.0,1.0,sik\n")), "--target", "y"]
    (tmp_path / "out.csv").mkdir()
    for options, cause in ((["--cv"], "'sik'"), (["--output", str(tmp_path / "out.csv")], "must be a file")):
        assert main(command + options) == 1
        assert cause in capsys.readouterr().err
