"""A program that writes a workbook's sheets to standard output, as pickles. `workbook.py` starts it.

The parser lays out the whole rectangle around a sheet's cells, and aborts its process if memory runs out. One
stray cell or one damaged byte can cause that, so it runs in a separate process. Nothing of the package is imported.
"""

import contextlib
import pickle
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook


def _vertical_merges(sheet: CalamineSheet, first_column: int) -> dict[int, list[tuple[int, int]]]:
    """For each row, the cells that are merged downwards from it: their position in the row, and their last row."""
    merges: dict[int, list[tuple[int, int]]] = {}
    ranges = getattr(sheet, "merged_cell_ranges", None) or []  # not every format tells them
    for (top, left), (bottom, _) in ranges:
        if bottom > top:
            merges.setdefault(top, []).append((left - first_column, bottom))
    return merges


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold something, with their numbers from 1. A cell that is merged downwards fills its rows."""
    if sheet.start is None:
        return
    merges = _vertical_merges(sheet, first_column=sheet.start[1])
    filling: dict[int, tuple[int, Any]] = {}  # by column, the last row and the value of a merge under way
    for index, row in enumerate(sheet.iter_rows()):
        filling = {column: (bottom, value) for column, (bottom, value) in filling.items() if bottom >= index}
        for column, bottom in merges.get(index, []):
            if 0 <= column < len(row):
                filling[column] = (bottom, row[column])
        if row.count("") == len(row):
            continue
        for column, (_, value) in filling.items():
            row[column] = value
        while row and row[-1] == "":
            row.pop()
        yield index + 1, row


def _limit_resources(memory: int, seconds: int) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has such limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def _worksheets(book: CalamineWorkbook) -> dict[str, bool]:
    """The names of the sheets that hold cells, unlike charts, and whether each is hidden."""
    worksheets = [sheet for sheet in book.sheets_metadata if "Work" in str(sheet.typ)]
    return {sheet.name: "Hidden" in str(sheet.visible) for sheet in worksheets}


def _send(message: Any) -> None:
    sys.stdout.buffer.write(pickle.dumps(message))


def main(path: str, memory: int, seconds: int) -> None:
    """Send the names of the sheets, and then answer requests until the process is killed.

    A request is a sheet's name and a count, which is None for all rows. The answer is so many rows, and then None.
    """
    _limit_resources(memory, seconds)
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    _send(_worksheets(book))
    loaded: dict[str, CalamineSheet] = {}
    while True:
        sys.stdout.flush()
        name, count = pickle.load(sys.stdin.buffer)
        if name not in loaded:
            loaded.clear()  # so that only one sheet at a time takes memory
            loaded[name] = book.get_sheet_by_name(name)
        for line in islice(_rows(loaded[name]), count):
            _send(line)
        _send(None)


if __name__ == "__main__":
    main(path=sys.argv[1], memory=int(sys.argv[2]), seconds=int(sys.argv[3]))
