"""Unpack a compressed file or an archive, within the limit on size."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from thesis.tables import errors
from thesis.tables.errors import TableError, check_unpacked_size, listed, parsing

_MAX_LAYERS = 3  # as in a gzipped table in a gzipped tar
_BLOCK = 1 << 20  # bytes copied at once
_OPENER_BY_SIGNATURE: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(str(path), compression="zstd"),
}
_TAR_SIGNATURE_PLACE = slice(257, 263)
_TAR_SIGNATURES = (b"ustar\0", b"ustar ")
_ZIP_SIGNATURE = b"PK\x03\x04"
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}  # a workbook is a zip archive too
_HIDDEN_OR_FOLDER = re.compile(r"(^|/)(\.[^/]|__MACOSX/)|/$")
_README_OR_LICENCE = re.compile(r"(?i)readme|licen[cs]e")


def _only_table(members: list[str]) -> str:
    """The one member of an archive, leaving aside what operating systems and publishers add."""
    files = [name for name in members if not _HIDDEN_OR_FOLDER.search(name)]
    tables = [name for name in files if not _README_OR_LICENCE.match(PurePosixPath(name).name)]
    candidates = tables or files
    if len(candidates) != 1:
        raise TableError(
            f"The archive holds {len(candidates)} files ({listed(candidates)}). Unpack it, and name the table."
        )
    return candidates[0]


def _open_content(path: Path, head: bytes, stack: ExitStack) -> IO[bytes] | None:
    """What a compressed file or an archive holds, or None for any other file. `head` is the file's first bytes."""
    for signature, opener in _OPENER_BY_SIGNATURE.items():
        if re.match(signature, head):
            return stack.enter_context(opener(path))
    if head[_TAR_SIGNATURE_PLACE] in _TAR_SIGNATURES:
        tar = stack.enter_context(tarfile.TarFile(path))
        members = [member.name for member in tar if member.isfile()]
        return tar.extractfile(_only_table(members))
    if head.startswith(_ZIP_SIGNATURE):
        archive = stack.enter_context(zipfile.ZipFile(path))
        check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        members = archive.namelist()
        if _WORKBOOK_MEMBERS.isdisjoint(members):
            return stack.enter_context(archive.open(_only_table(members)))
    return None


def _copy_to_temporary_file(stream: IO[bytes], stack: ExitStack) -> Path:
    """The copy lasts until `stack` is closed."""
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    path = Path(folder, "table")
    with path.open("wb") as file:
        while block := stream.read(_BLOCK):
            check_unpacked_size(file.tell() + len(block))
            file.write(block)
    return path


def _unpack_all_layers(path: Path, stack: ExitStack) -> Path:
    for _ in range(_MAX_LAYERS + 1):
        with path.open("rb") as file:  # outside `parsing`, so that a file that may not be read is not called damaged
            head = file.read(_TAR_SIGNATURE_PLACE.stop)
        with parsing("workbook or archive"):
            content = _open_content(path, head, stack)
            if content is None:
                return path
            path = _copy_to_temporary_file(content, stack)
    raise TableError(f"The file is packed more than {_MAX_LAYERS} times over. Unpack it first.")


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise TableError(f"{str(path)!r} is a folder.")
    if not path.exists():
        raise TableError(f"There is no file {str(path)!r}.")
    size = path.stat().st_size
    if size > errors.MAX_BYTES:
        raise TableError(f"The file has {size >> 20:,} MB; the limit is {errors.MAX_BYTES >> 20:,} MB.")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A plain file with the content of `path`: itself, or a temporary one if it is compressed or a pipe."""
    _check_file(path)
    with ExitStack() as stack:
        if not path.is_file():  # a pipe can be read only once
            pipe = stack.enter_context(path.open("rb"))
            path = _copy_to_temporary_file(pipe, stack)
        yield _unpack_all_layers(path, stack)
