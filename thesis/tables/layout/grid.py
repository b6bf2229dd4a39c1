"""A table of text cells, stored so that each spelling is examined once, however often it occurs."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from thesis.tables.errors import check_size
from thesis.tables.names import NATIVE, tidy

Line = tuple[int, list[str]]  # a row's number in its file, and its cells

BLANKS = " \t\r\n\u00a0\u202f\u200b\u200e\u200f\u3000\ufeff"  # trimmed from both ends of a cell
ON_LINE = "on line"
IN_COLUMN = "in the file's column"  # where a row of a transposed table comes from
_CHUNK = 1 << 18  # cells held as Python strings at once
_SORTING_COST = 16  # sorting a cell takes about as long as marking so many spellings
_EXAMPLE_LENGTH = 60  # characters of a cell that a message shows


class Grid(NamedTuple):
    """Named columns of cells. An array with an entry for each spelling, indexed by `cells`, has one for each cell."""

    names: list[str]
    spellings: pa.Array  # strings; one may stand more than once
    cells: np.ndarray  # int32 (rows, columns), as positions in `spellings`
    lines: np.ndarray  # where each row is in the file
    place: str = ON_LINE  # what `lines` counts, in the words of a message
    padded: np.ndarray = np.zeros(0, int)  # the positions of the spellings that had blanks around them

    def take_rows(self, rows: np.ndarray) -> "Grid":
        return self._replace(cells=self.cells[rows], lines=self.lines[rows])

    def text(self, cells: np.ndarray) -> np.ndarray:
        """The tidied text of some cells, as an array of objects of the same shape."""
        used, positions = _distinct_cells(cells, len(self.spellings))
        spellings = self.spellings.take(used).to_pylist()
        words = np.array([tidy(spelling) for spelling in spellings], object)
        return words[positions.reshape(cells.shape)]

    def example(self, row: Any, column: int) -> str:
        """A cell and its place, for a message."""
        spelling = self.spellings[int(self.cells[row, column])].as_py()
        return f"{tidy(spelling)[:_EXAMPLE_LENGTH]!r} {self.place} {self.lines[row]}"


def _distinct_cells(cells: np.ndarray, n_spellings: int) -> tuple[np.ndarray, np.ndarray]:
    """The spellings that the cells use, and each cell's position among those. Many cells need no sorting."""
    if cells.size < n_spellings // _SORTING_COST:
        return np.unique(cells, return_inverse=True)
    is_used = np.zeros(n_spellings, bool)
    is_used[cells] = True
    position_among_used = np.cumsum(is_used, dtype=np.int32) - 1
    return np.flatnonzero(is_used), position_among_used[cells]


def as_mask(flags: pa.Array) -> np.ndarray:
    """Arrow's booleans as NumPy's."""
    return flags.to_numpy(zero_copy_only=False, writable=True)


def is_one_of(spellings: pa.Array, words: Iterable[str]) -> np.ndarray:
    """Whether each spelling equals one of the words."""
    return as_mask(pc.is_in(spellings, pa.array(list(words), spellings.type)))


def matches(spellings: pa.Array, pattern: str) -> np.ndarray:
    """Whether each spelling contains a match of a regular expression, in the syntax of RE2."""
    return as_mask(pc.match_substring_regex(spellings, pattern))


def as_cell(value: Any) -> str:
    """A typed value of a workbook or of JSON, as a cell. A number is marked as one, and NaN is empty."""
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if value != value:  # NaN; `math.isnan` would overflow on a huge integer
        return ""
    return NATIVE + repr(value).removesuffix(".0")


def without_blanks(spellings: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The trimmed spellings, and the positions of those that have changed."""
    trimmed = pc.utf8_trim(spellings, BLANKS)
    return trimmed, np.flatnonzero(as_mask(pc.not_equal(trimmed, spellings)))


class _Encoder:
    """Turns cells into positions among their spellings, a chunk at a time. Each chunk lists its spellings anew."""

    def __init__(self) -> None:
        self.spellings: list[pa.Array] = []
        self.positions: list[np.ndarray] = []
        self._n_spellings = 0

    def add(self, cells: list[str]) -> None:
        encoded = pa.array(cells, pa.large_string()).dictionary_encode()
        self.spellings.append(encoded.dictionary)
        self.positions.append(encoded.indices.to_numpy() + np.int32(self._n_spellings))
        self._n_spellings += len(encoded.dictionary)


def collect(names: list[str], rows: Iterable[Line], place: str = ON_LINE) -> Grid:
    """The grid of rows that have a cell for each name. It stops as soon as they exceed the limits on size."""
    encoder = _Encoder()
    lines: list[int] = []
    chunk: list[str] = []
    for number, row in rows:
        lines.append(number)
        chunk += row
        if len(chunk) > _CHUNK:
            check_size(len(lines), len(names))
            encoder.add(chunk)
            chunk.clear()
    check_size(len(lines), len(names))
    encoder.add(chunk)
    chunk.clear()
    cells = np.concatenate(encoder.positions).reshape(len(lines), len(names))
    spellings, padded = without_blanks(pa.concat_arrays(encoder.spellings))
    return Grid(names, spellings, cells, np.array(lines, int), place, padded)
