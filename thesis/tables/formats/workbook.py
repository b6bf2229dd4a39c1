"""Excel and OpenDocument workbooks: which sheet, and its rows."""

import datetime
import pickle
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from thesis.tables.errors import TableError, listed, shortened
from thesis.tables.layout.grid import Line, as_cell
from thesis.tables.layout.header import HEAD_ROWS, names_target
from thesis.tables.names import exact_matches
from thesis.tables.request import ReadRequest

_MEMORY = 600 << 20  # bytes for the parser, whatever the file: a rectangle of over 15 million cells
_MEMORY_PER_BYTE = 8  # and for each unpacked byte: a cell takes at least 14 in a file, and about 100 in the parser
_SECONDS, _SECONDS_PER_MB = 20, 2  # of processor time; only a parser that is stuck takes this long


def _as_cell(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(
            ".000000"
        )
    return as_cell(value)


class _Book:
    """The conversation with `sheet_process.py`."""

    def __init__(self, process: Any, complaints: IO[bytes]) -> None:
        self.process, self.complaints = process, complaints
        self.hidden: dict[str, bool] = dict(self._receive(None))

    def _receive(self, sheet: str | None) -> Any:
        try:
            return pickle.load(self.process.stdout)
        except (EOFError, pickle.UnpicklingError):
            self.process.wait()
        self.complaints.seek(0)
        complaint = self.complaints.read().decode(errors="replace").strip()
        if "memory" in complaint.lower():
            raise TableError(
                f"{'A sheet' if sheet is None else f'The sheet {sheet!r}'} spans too many cells. Look for a stray "
                "cell far from the table (Ctrl+End goes there), choose another --sheet, or save it as CSV."
            )
        cause = shortened(complaint.rpartition("\n")[2].split(": ", 1)[-1], 200)
        raise TableError(f"The file is not a readable workbook: {cause or 'the parser gave up'}")

    def rows(self, sheet: str, count: int | None = None) -> Iterator[Line]:
        self.process.stdin.write(pickle.dumps((sheet, count)))
        self.process.stdin.flush()
        while line := self._receive(sheet):
            yield line[0], [value if type(value) is str else _as_cell(value) for value in line[1]]


@contextmanager
def _opened(path: Path) -> Iterator[_Book]:
    size = path.stat().st_size
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits = _MEMORY + _MEMORY_PER_BYTE * size, _SECONDS + _SECONDS_PER_MB * (size >> 20)
    program = Path(__file__).with_name("sheet_process.py")
    command = [sys.executable, "-P", str(program), str(path), *map(str, limits)]
    with (
        tempfile.TemporaryFile() as complaints,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints) as process,
    ):
        try:
            yield _Book(process, complaints)
        finally:
            process.kill()


def _choose(book: _Book, request: ReadRequest) -> str:
    """The sheet that was asked for, or the only one that names the target, or else the only one with a table."""
    names = list(book.hidden)
    if request.sheet is not None:
        if not (found := [name for name in names if name == request.sheet] or exact_matches(request.sheet, names)):
            raise TableError(f"There is no sheet {request.sheet!r}. The sheets are {listed(names, 20)}.")
        return found[0]
    if not names:
        raise TableError("The workbook has no sheet.")
    if len(names) == 1:
        return names[0]
    heads = {name: [row for _, row in book.rows(name, HEAD_ROWS)] for name in names}
    tables = [name for name in names if sum(len(row) - row.count("") > 1 for row in heads[name]) > 1]
    tables = [name for name in tables if not book.hidden[name]] or tables
    target = None if request.no_header else request.target
    naming = [name for name in tables if any(names_target(row, target) for row in heads[name])]
    if len(naming) > 1:
        raise TableError(f"The sheets {listed(naming)} all mention {target!r}. Choose one with --sheet.")
    chosen = (naming or sorted(tables, key=lambda name: -sum(map(len, heads[name]))) or names)[0]
    request.notices.append(f"Read the sheet {chosen!r}, of {listed(names)}. --sheet chooses another.")
    return chosen


@contextmanager
def sheet_rows(path: Path, request: ReadRequest) -> Iterator[Iterator[Line]]:
    """The rows of the right sheet, without the empty cells at their ends."""
    with _opened(path) as book:
        yield book.rows(_choose(book, request))
