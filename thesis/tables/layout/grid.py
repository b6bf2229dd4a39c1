"""A table of text cells, stored so that each spelling is examined once, however often it occurs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thesis.tables.errors import check_size
from thesis.tables.names import NATIVE, tidy

Line = tuple[int, list[str]]  # a row's number in its file, and its cells
BLANKS = " \t\r\n\u00a0\u202f\u200b\u200e\u200f\u3000\ufeff"
_CHUNK = 1 << 18  # cells held as Python strings at once


class Grid(NamedTuple):
    names: list[str]
    spellings: pa.Array  # strings; one may stand more than once
    cells: np.ndarray  # int32 (rows, columns), as positions in `spellings`
    lines: np.ndarray  # where each row is in the file
    place: str = "on line"  # what `lines` counts

    def take_rows(self, rows: np.ndarray) -> "Grid":
        return self._replace(cells=self.cells[rows], lines=self.lines[rows])

    def text(self, cells: np.ndarray) -> np.ndarray:
        """The tidied text of some cells, as an array of objects of the same shape."""
        if cells.size < len(self.spellings) // 16:  # sorting a few cells is cheaper than marking every spelling
            used, inverse = np.unique(cells, return_inverse=True)
        else:
            present = np.zeros(len(self.spellings), bool)
            present[cells] = True
            used, inverse = np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[cells]
        words = np.array([tidy(word) for word in self.spellings.take(used).to_pylist()], object)
        return words[inverse.reshape(cells.shape)]

    def example(self, row: Any, column: int) -> str:
        """A cell and its place, for a message."""
        return f"{tidy(self.spellings[int(self.cells[row, column])].as_py())[:60]!r} {self.place} {self.lines[row]}"


def as_mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False, writable=True)


def is_one_of(spellings: pa.Array, words: Iterable[str]) -> np.ndarray:
    return as_mask(pc.is_in(spellings, pa.array(list(words), spellings.type)))


def matches(spellings: pa.Array, pattern: str) -> np.ndarray:
    return as_mask(pc.match_substring_regex(spellings, pattern))


def as_cell(value: Any) -> str:
    """A typed value of a workbook or of JSON, as a cell."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return NATIVE + repr(value).removesuffix(".0") if value == value else ""
    return "" if value is None else str(value)


def collect(names: list[str], rows: Iterable[Line], place: str = "on line") -> Grid:
    """The grid of rows that have a cell for each name."""
    spellings, positions, lines, pending = [], [], list[int](), list[str]()
    stored = 0

    def store() -> None:
        nonlocal stored
        check_size(len(lines), len(names))
        encoded = pa.array(pending, pa.large_string()).dictionary_encode()
        spellings.append(pc.utf8_trim(encoded.dictionary, BLANKS))
        positions.append(encoded.indices.to_numpy() + np.int32(stored))
        stored += len(encoded.dictionary)
        pending.clear()

    for number, row in rows:
        lines.append(number)
        pending += row
        if len(pending) > _CHUNK:
            store()
    store()
    cells = np.concatenate(positions).reshape(len(lines), len(names))
    return Grid(names, pa.concat_arrays(spellings), cells, np.array(lines, int), place)
