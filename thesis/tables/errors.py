"""The reader's errors, its limits on size, and the wording that its messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

MAX_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 1 << 29  # the slowest codec, bzip2, gets this far in seconds
MAX_CELLS = 50_000_000  # 400 MB as floats
MAX_GENOTYPES = 250_000_000  # 500 MB at two bytes each
MAX_ROWS = 10_000_000  # rows and columns have a cost of their own, even when they are empty
MAX_COLUMNS = 1_000_000
MAX_LINE = 1 << 24  # characters: 16 for each of MAX_COLUMNS


class TableError(ValueError):
    """A file cannot be read, or could be read in two ways."""


class NoColumnError(TableError):
    """An option names a column that the file lacks."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class NoRowsError(TableError):
    """A file has nothing under its first line, whose cells are `names`."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        super().__init__(names)
        self.names = list(names)

    def __str__(self) -> str:
        return "The file has no rows of data."


class LayoutError(TableError):
    """A file lacks a header, or has its samples in columns.

    The options that remedy this do not apply to a file of labels, so the fault is kept apart from the remedy.
    """

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(fault, remedy)
        self.fault = fault
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.fault} {self.remedy}"


def check_size(rows: int, columns: int, *, genotypes: bool = False) -> None:
    """Refuse a table that is beyond the limits, before the memory for it is taken."""
    most_cells = MAX_GENOTYPES if genotypes else MAX_CELLS
    limits = [(rows * columns, most_cells, "cells"), (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")]
    for count, limit, what in limits:
        if count > limit:
            raise TableError(f"The table has about {rows:,} x {columns:,} cells; the limit is {limit:,} {what}.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise TableError(f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB.")


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn what a library's parser raises into a TableError. On a damaged file, that may be nearly anything."""
    try:
        yield
    except (TableError, MemoryError):
        raise
    except Exception as error:
        raise TableError(f"The file is not a readable {kind}: {shortened(str(error), 200)}") from error


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def _shown(item: Any) -> str:
    return repr(shortened(str(item))) if isinstance(item, str) else str(item)


def listed(items: Sequence[Any], most: int = 6) -> str:
    """The first few items, with text in quotes, and a count of the rest."""
    first = ", ".join(map(_shown, items[:most]))
    if len(items) <= most:
        return first
    return f"{first} and {len(items) - most:,} more"
