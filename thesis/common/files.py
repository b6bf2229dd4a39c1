"""Writing a file so that nothing is lost: first a hidden draft beside it, which then takes its place."""

import contextlib
import errno
import hashlib
import os
import secrets
import stat
from pathlib import Path


def check_writable(path: Path) -> None:
    """Raise the OSError that writing `path` would, without changing anything. Its folder must exist."""
    path = Path(os.path.realpath(path))
    if _replaceable_file(path):
        path.open("r+b").close()
    if os.path.ismount(path):
        raise OSError(errno.EBUSY, "A file that is mounted on its own cannot be replaced. Mount its folder", str(path))
    draft = _new_draft_name(path)
    draft.touch(exist_ok=False)
    draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, never a part. An unchanged file is left alone.

    A symbolic link is written through, and a file keeps its permissions and, where that is allowed, its owner.
    Drafts of this file that a killed process left behind are removed.
    """
    path = Path(os.path.realpath(path))
    try:
        while not _holds(path, content) and not _replace(path, content):
            pass  # another process wrote this file meanwhile, and took our draft for an abandoned one
    except OSError as error:  # it names the draft, or no file at all
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    for draft in path.parent.glob(f"{_draft_prefix(path)}*.draft"):
        with contextlib.suppress(OSError):  # it may be another user's, or open on Windows
            draft.unlink()


def _replaceable_file(path: Path) -> os.stat_result | None:
    """The status of the file at `path`, or None if there is none. Anything but a file is refused."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not an ordinary file, but a folder, a pipe or a device", str(path))
    return status


def _holds(path: Path, content: bytes) -> bool:
    status = _replaceable_file(path)
    return status is not None and status.st_size == len(content) and path.read_bytes() == content


def _replace(path: Path, content: bytes) -> bool:
    """Write a draft and put it in the file's place. Returns False if the draft was removed before that."""
    old = _replaceable_file(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _new_draft_name(path)
    draft.touch(0o600 if old else 0o666, exist_ok=False)  # private until it has the old file's permissions
    try:
        with draft.open("r+b") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with contextlib.suppress(OSError, AttributeError):  # Windows has no chown
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    except FileNotFoundError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True


def _draft_prefix(path: Path) -> str:
    """It stands for the file's name, which may be too long to add to."""
    return f".{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}."


def _new_draft_name(path: Path) -> Path:
    return path.with_name(f"{_draft_prefix(path)}{secrets.token_hex(6)}.draft")
