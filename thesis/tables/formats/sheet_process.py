"""A program that writes a workbook's sheets to standard output, as pickles. `workbook.py` starts it.

The parser lays out the whole rectangle around a sheet's cells, and aborts its process if memory runs out. One
stray cell or one damaged byte can cause that, so it gets a process of its own. Nothing of the package is imported.
"""

import contextlib
import pickle
import sys
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineWorkbook


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold something, with their numbers. A cell that is merged downwards fills its rows."""
    if sheet.start is None:
        return
    left, merged, filling = sheet.start[1], dict[int, list[tuple[int, int]]](), dict[int, tuple[int, Any]]()
    for (top, column), (bottom, _) in getattr(sheet, "merged_cell_ranges", None) or ():
        if bottom > top:
            merged.setdefault(top, []).append((column - left, bottom))
    for number, row in enumerate(sheet.iter_rows()):
        filling = {column: fill for column, fill in filling.items() if fill[0] >= number}
        for column, bottom in merged.get(number, ()):
            if 0 <= column < len(row):
                filling[column] = bottom, row[column]
        if row.count("") < len(row):
            for column, (_, value) in filling.items():
                row[column] = value
            while row and row[-1] == "":
                row.pop()
            yield number + 1, row


def main(path: str, memory: int, seconds: int) -> None:
    """Send the names of the sheets; then, for each (name, count) that is asked for, so many rows and a None."""
    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has such limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    def send(message: Any) -> None:
        sys.stdout.buffer.write(pickle.dumps(message))

    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    send([(sheet.name, "Hidden" in str(sheet.visible)) for sheet in book.sheets_metadata if "Work" in str(sheet.typ)])
    loaded, sheet = None, None
    while True:
        sys.stdout.flush()
        name, count = pickle.load(sys.stdin.buffer)
        if name != loaded:
            sheet = None  # free the last one first
            loaded, sheet = name, book.get_sheet_by_name(name)
        for sent, line in enumerate(_rows(sheet)):
            if sent == count:
                break
            send(line)
        send(None)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
