"""The compiled loops of the screens, which fill contingency tables by counting bits.

A set of rows is a vector of bits, 64 to a word, so the rows that two sets share are an AND. The rows of one word have
nearly the same residual, and are all given their mean. The sum of a set's residuals is then the sum, over the words,
of that mean times the number of bits set.

A *tally* is one integer that holds both a set's number of rows, in its low bits, and the sum of their residuals above
them. One product and one addition for each word then keep both.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import extending, types

from thesis.compute.jit import compiled

WORD = 64  # rows in one word of bits
COUNT_BITS = 16  # the low bits of a tally, which count its rows
OFFSET = 1 << 14  # added to each row's residual in a tally, to make it positive
BLOCK_COLUMNS = 256  # columns whose bits stay in the processor's cache together
PRIOR_ROWS = 2.0  # added to each cell's count, so that a cell of one or two extreme rows does not stand out

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    popcount: Any = np.bitwise_count
else:

    @extending.intrinsic
    def popcount(typing: Any, word: Any) -> Any:
        """The number of bits set in a word, by the processor's instruction for it."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.ctpop(args[0])

        return types.uint64(types.uint64), generate


class BitTable(NamedTuple):
    """Columns that are each cut in two or three parts, and the residuals that they might explain."""

    bits: np.ndarray  # uint64 (parts, words, columns) the rows in each part of each column
    row_tally: np.ndarray  # uint32 (words,) the tally of any one row of each word
    margins: np.ndarray  # int64 (parts, columns) the tally of each part of each column
    explained_alone: np.ndarray  # float32 (columns,) the sum of squares that each column's parts explain


class ScreenScratch(NamedTuple):
    """The working memory of `best_partners`. The last axis of each array runs over one block of columns."""

    shared: np.ndarray  # the tally of the rows that the current cell shares with the current part
    last_part: np.ndarray  # the tally of the current cell, less the parts so far
    last_cell: np.ndarray  # (2, block) the tally of each part but the last, less the cells so far
    gains: np.ndarray  # float32, the sum of squares that each column adds to the current group


def new_scratch() -> ScreenScratch:
    return ScreenScratch(
        shared=np.empty(BLOCK_COLUMNS, np.int64),
        last_part=np.empty(BLOCK_COLUMNS, np.int64),
        last_cell=np.empty((2, BLOCK_COLUMNS), np.int64),
        gains=np.empty(BLOCK_COLUMNS, np.float32),
    )


@compiled
def pack_bits(
    bins: np.ndarray, parts: np.ndarray, columns: np.ndarray, rows: np.ndarray, starts: np.ndarray, bits: np.ndarray
) -> None:
    """Set in `bits[part, word, f]` the bits of those rows of the word that fall in that part of `columns[f]`.

    A word stands for `rows[starts[word] : starts[word + 1]]`. `bins` is (d, n), and `parts[column, bin]` is 0, 1 or,
    if `bits` has room for it, 2. The two binary digits of a row's part are shifted into two words, with no branch.
    """
    one = np.uint64(1)
    for f in range(len(columns)):
        column, part_of_bin = bins[columns[f]], parts[columns[f]]
        for word in range(len(starts) - 1):
            in_part_1 = in_part_2 = in_word = np.uint64(0)
            for i in range(starts[word], starts[word + 1]):
                row = np.uint64(rows[np.uint64(i)])
                part = np.uint64(part_of_bin[column[row]])
                in_part_1 = (in_part_1 << one) | (part & one)
                in_part_2 = (in_part_2 << one) | (part >> one)
                in_word = (in_word << one) | one
            bits[-1, word, f] = in_part_2  # if there are only two parts, the next line overwrites this
            bits[1, word, f] = in_part_1
            bits[0, word, f] = in_word ^ in_part_1 ^ in_part_2


@compiled(inline="always")
def _explained(tally: Any) -> Any:
    """The sum of squares that the mean of a set of rows explains: their sum, squared, over their number."""
    count = tally & ((1 << COUNT_BITS) - 1)
    total = np.float32(np.int32((tally >> COUNT_BITS) - OFFSET * count))
    return total * total / (np.float32(np.int32(count)) + np.float32(PRIOR_ROWS))


@compiled(forceinline=True)
def _tally(rows: np.ndarray, row_tally: np.ndarray) -> np.int64:
    """The tally of one set of `rows` (words,)."""
    tally = np.int64(0)
    for word in range(len(row_tally)):
        tally += np.int64(np.uint64(row_tally[word]) * popcount(rows[word]))
    return tally


@compiled(forceinline=True)
def _tally_shared(rows: np.ndarray, table: BitTable, part: int, start: int, end: int, shared: np.ndarray) -> None:
    """Write to `shared` the tally of those `rows` (words,) that fall in this part of each column of a block.

    The screens spend their time in the inner loop, which runs over the columns so that it vectorises.
    """
    for j in range(end - start):
        shared[j] = 0
    for word in range(len(table.row_tally)):
        in_cell = rows[word]
        if in_cell:
            row_tally = np.uint64(table.row_tally[word])
            in_part = table.bits[part, word, start:end]
            for j in range(end - start):
                shared[j] += np.int64(row_tally * popcount(in_cell & in_part[j]))


@compiled(forceinline=True)
def _fill_gains(cells: np.ndarray, table: BitTable, start: int, end: int, scratch: ScreenScratch) -> None:
    """Write to `scratch.gains` what each column of a block gains with the group that has these `cells` (cells, words).

    Their joint table has an entry for each cell and part. The gain is the sum of squares that it explains, less what
    the group and the column each explain alone. The entries of the last cell and of the last part are not counted,
    since they are what the others leave of the table's margins.
    """
    shared, last_part, gains = scratch.shared, scratch.last_part, scratch.gains
    counted_parts = len(table.bits) - 1
    width = end - start
    for j in range(width):
        gains[j] = -table.explained_alone[np.uint64(start + j)]
    for part in range(counted_parts):
        for j in range(width):
            scratch.last_cell[part, j] = table.margins[part, np.uint64(start + j)]

    for cell in range(len(cells)):
        whole_cell = _tally(cells[cell], table.row_tally)
        last_part[:width] = whole_cell
        for part in range(counted_parts):
            last_cell = scratch.last_cell[part]
            if cell < len(cells) - 1:
                _tally_shared(cells[cell], table, part, start, end, shared)
            else:
                for j in range(width):
                    shared[j] = last_cell[j]
            for j in range(width):
                gains[j] += _explained(shared[j])
                last_cell[j] -= shared[j]
                last_part[j] -= shared[j]
        cell_alone = _explained(whole_cell)
        for j in range(width):
            gains[j] += _explained(last_part[j]) - cell_alone


@compiled
def best_partners(
    cells: np.ndarray,
    first: np.ndarray,
    table: BitTable,
    scratch: ScreenScratch,
    best_gain: np.ndarray,
    partner: np.ndarray,
) -> None:
    """For each group of columns, find the column from `first[group]` on whose parts best split the group's cells.

    `cells` (groups, cells, words) holds the rows in each cell of each group. A group's entries in `best_gain` and
    `partner` are replaced whenever a column gains more. Every group meets one block of columns before the next block
    is read.
    """
    n_columns = table.bits.shape[2]
    for block in range(0, n_columns, BLOCK_COLUMNS):
        end = min(block + BLOCK_COLUMNS, n_columns)
        for group in range(len(cells)):
            start = max(block, first[group])
            if start >= end:
                continue
            _fill_gains(cells[group], table, start, end, scratch)
            best = best_gain[group]
            for j in range(end - start):
                if scratch.gains[j] > best:
                    best = scratch.gains[j]
                    partner[group] = start + j
            best_gain[group] = best
