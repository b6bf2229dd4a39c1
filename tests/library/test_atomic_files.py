import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from thesis.common.files import check_writable, write_atomically

KILLED = """
import os, pathlib, sys
from thesis.common.files import write_atomically
os.fsync = lambda _: os._exit(9)
write_atomically(pathlib.Path(sys.argv[1]), b"half")
"""


@pytest.mark.parametrize("content", [b"old", b"new"])
def test_the_next_write_removes_what_a_killed_one_left(tmp_path, content):
    path = tmp_path / "a [1].csv"
    path.write_bytes(b"old")
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == 9
    assert len(list(tmp_path.iterdir())) == 2 and path.read_bytes() == b"old"
    write_atomically(path, content)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == content


def test_writers_of_one_file_all_succeed_and_never_mix(tmp_path):
    path, contents = tmp_path / "file", [bytes([number]) * 100_000 for number in range(60)]

    def write_and_read(content):
        write_atomically(path, content)
        return path.read_bytes()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(write_and_read, contents)) <= set(contents)
    assert list(tmp_path.iterdir()) == [path]


def test_a_writer_whose_draft_is_taken_away_writes_again(tmp_path, monkeypatch):
    path, rivals = tmp_path / "file", [b"rival"]
    monkeypatch.setattr(os, "fsync", lambda _: rivals and write_atomically(path, rivals.pop()))
    write_atomically(path, b"ours")
    assert not rivals and path.read_bytes() == b"ours"


def test_a_file_that_cannot_be_replaced_is_not_written_in_place(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    path = tmp_path / "file"
    path.write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(OSError, match=r"busy.*file"):
        write_atomically(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_stays_one(tmp_path):
    os.mkfifo(path := tmp_path / "pipe.csv")
    for attempt in (check_writable, lambda path: write_atomically(path, b"rows")):
        with pytest.raises(OSError, match="Not an ordinary file"):
            attempt(path)
    assert path.is_fifo()


def test_a_mounted_file_is_refused_in_advance_and_a_write_goes_by_what_the_system_says(tmp_path, monkeypatch):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    monkeypatch.setattr(os.path, "ismount", lambda _: True)
    with pytest.raises(OSError, match="Mount its folder"):
        check_writable(path)
    write_atomically(path, b"new")
    assert path.read_bytes() == b"new"
