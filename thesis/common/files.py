"""Writing a file so that nothing is lost."""

import contextlib
import errno
import os
import secrets
import stat
from pathlib import Path


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.draft")


def check_writable(path: Path) -> None:
    """Raise the OSError that writing `path` would, without changing anything. Its folder must exist."""
    path = Path(os.path.realpath(path))
    with contextlib.suppress(FileNotFoundError):
        path.lstat()  # from Python 3.14, the tests below hide errors such as a name that is too long
    if path.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
    if path.is_file():
        path.open("r+b").close()
    if path.is_file() or not path.exists():
        draft = _draft_beside(path)
        draft.touch(exist_ok=False)
        draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, never a part. An unchanged file is left alone.

    A symbolic link is written through, and a file keeps its permissions and, where that is allowed, its owner.
    """
    path = Path(os.path.realpath(path))
    old = path.stat() if path.exists() else None
    if old and not stat.S_ISREG(old.st_mode):  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return
    if old and old.st_size == len(content) and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_beside(path)
    try:
        draft.touch(0o600 if old else 0o666, exist_ok=False)  # private until it has the old file's permissions
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            with contextlib.suppress(OSError, AttributeError):  # Windows has no chown
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        try:
            draft.replace(path)
        except OSError as error:
            if not old or error.errno not in (errno.EBUSY, errno.EPERM):
                raise
            path.write_bytes(content)  # a mounted file, or another's in a shared folder, can only be written in place
    except OSError as error:  # it names the draft, or no file at all
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
