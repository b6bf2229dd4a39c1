"""Excel and OpenDocument workbooks: which sheet, and its rows."""

import datetime
import pickle
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from thesis.tables.errors import TableError, listed, shortened
from thesis.tables.layout.grid import Line, as_cell
from thesis.tables.layout.head import HEAD_ROWS, names_target
from thesis.tables.names import exact_matches
from thesis.tables.request import ReadRequest

# The parser's limits are a fixed amount, plus an amount in proportion to the unpacked file.
_MEMORY = 600 << 20  # bytes, enough for a rectangle of over 15 million cells
_MEMORY_PER_BYTE = 8  # a cell takes at least 14 bytes in a file, and about 100 in the parser
_SECONDS = 20  # of processor time; only a parser that is stuck takes this long
_SECONDS_PER_MB = 2


def _duration_text(duration: datetime.timedelta) -> str:
    """Hours, minutes and seconds, as in `37:30:00`."""
    sign = "-" if duration.days < 0 else ""
    minutes, seconds = divmod(abs(duration.total_seconds()), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{sign}{hours:.0f}:{minutes:02.0f}:{seconds:09.6f}".removesuffix(".000000")


def _cell_text(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        return _duration_text(value)
    return as_cell(value)


class _Book:
    """An open workbook. Its parser runs in `sheet_process.py`, which this asks for rows."""

    def __init__(self, process: Any, error_log: IO[bytes]) -> None:
        self._process = process
        self._error_log = error_log
        self.is_hidden: dict[str, bool] = self._receive(sheet=None)
        self.sheets = list(self.is_hidden)

    def rows(self, sheet: str, count: int | None = None) -> Iterator[Line]:
        """The first `count` rows that hold something, or all. They must be consumed before the next call."""
        self._process.stdin.write(pickle.dumps((sheet, count)))
        self._process.stdin.flush()
        while line := self._receive(sheet):
            number, values = line
            yield number, [value if type(value) is str else _cell_text(value) for value in values]

    def _receive(self, sheet: str | None) -> Any:
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            self._process.wait()
        raise TableError(self._cause_of_failure(sheet))

    def _cause_of_failure(self, sheet: str | None) -> str:
        """Why the parser ended, according to what it wrote to standard error."""
        self._error_log.seek(0)
        log = self._error_log.read().decode(errors="replace").strip()
        if "memory" in log.lower():
            which = "A sheet" if sheet is None else f"The sheet {sheet!r}"
            return (
                f"{which} spans too many cells. Look for a stray cell far from the table (Ctrl+End goes there), "
                "choose another --sheet, or save it as CSV."
            )
        last_line = log.rpartition("\n")[2]
        message = last_line.split(": ", 1)[-1]  # without the name of the exception
        return f"The file is not a readable workbook: {shortened(message, 200) or 'the parser gave up'}"


def _unpacked_size(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except zipfile.BadZipFile:  # an .xls is not packed
        return path.stat().st_size


@contextmanager
def _open_book(path: Path) -> Iterator[_Book]:
    size = _unpacked_size(path)
    memory = _MEMORY + _MEMORY_PER_BYTE * size
    seconds = _SECONDS + _SECONDS_PER_MB * (size >> 20)
    program = Path(__file__).with_name("sheet_process.py")
    # -P keeps the program's folder off the path, where its modules could hide those of the standard library.
    command = [sys.executable, "-P", str(program), str(path), str(memory), str(seconds)]
    with (
        tempfile.TemporaryFile() as error_log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=error_log) as process,
    ):
        try:
            yield _Book(process, error_log)
        finally:
            process.kill()


def _sheet_named(name: str, sheets: list[str]) -> str:
    if name in sheets:
        return name
    matches = exact_matches(name, sheets)
    if not matches:
        raise TableError(f"There is no sheet {name!r}. The sheets are {listed(sheets, 20)}.")
    return matches[0]


def _is_table(rows: list[list[str]]) -> bool:
    """Whether at least two rows have at least two values."""
    wide_rows = [row for row in rows if len(row) - row.count("") > 1]
    return len(wide_rows) > 1


def _likeliest_sheet(book: _Book, target: str | None) -> str:
    """The only table that names the target, or else the table whose first rows have most cells.

    Hidden sheets count only if no visible one holds a table.
    """
    heads = {}
    for sheet in book.sheets:
        heads[sheet] = [row for _, row in book.rows(sheet, HEAD_ROWS)]
    tables = [sheet for sheet in book.sheets if _is_table(heads[sheet])]
    if not tables:
        return book.sheets[0]
    visible = [sheet for sheet in tables if not book.is_hidden[sheet]]
    candidates = visible or tables

    with_target = []
    for sheet in candidates:
        if any(names_target(row, target) for row in heads[sheet]):
            with_target.append(sheet)
    if len(with_target) > 1:
        raise TableError(f"The sheets {listed(with_target)} all mention {target!r}. Choose one with --sheet.")
    if with_target:
        return with_target[0]
    return max(candidates, key=lambda sheet: sum(len(row) for row in heads[sheet]))


def _choose_sheet(book: _Book, request: ReadRequest) -> str:
    if request.sheet is not None:
        return _sheet_named(request.sheet, book.sheets)
    if not book.sheets:
        raise TableError("The workbook has no sheet.")
    if len(book.sheets) == 1:
        return book.sheets[0]
    chosen = _likeliest_sheet(book, target=None if request.no_header else request.target)
    request.notices.append(f"Read the sheet {chosen!r}, of {listed(book.sheets)}. --sheet chooses another.")
    return chosen


@contextmanager
def sheet_rows(path: Path, request: ReadRequest) -> Iterator[Iterator[Line]]:
    """The rows of the sheet that holds the table, without the empty cells at their ends."""
    with _open_book(path) as book:
        yield book.rows(_choose_sheet(book, request))
