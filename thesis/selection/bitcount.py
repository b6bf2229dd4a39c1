"""The compiled loops of the screens: tables of counts from the bits that two sets of rows have in common."""

from typing import Any

import numba
import numpy as np
from numba import extending, types

from thesis.compute.jit import compiled

WORD = 64  # rows in one word of bits
COUNT_BITS = 16  # a word's factor holds 1 in its low bits and its value above, so one product sums both
OFFSET = 1 << 14  # added to each word's value to make it positive
BLOCK = 256  # columns whose bits stay in the processor's cache together
PRIOR_ROWS = 2.0  # added to each cell's count, so that a cell of one or two extreme rows does not stand out

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    popcount: Any = np.bitwise_count
else:

    @extending.intrinsic
    def popcount(typing: Any, word: Any) -> Any:
        return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@compiled
def pack_bits(
    bins: np.ndarray, thirds: np.ndarray, columns: np.ndarray, rows: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """Set in `out[third, word, f]` the bits of the rows `rows[starts[word] : starts[word + 1]]` in that third."""
    for f in range(len(columns)):
        column, third = bins[columns[f]], thirds[columns[f]]
        for word in range(len(starts) - 1):
            low = middle = high = np.uint64(0)
            for i in range(starts[word], starts[word + 1]):
                part = third[column[np.uint64(rows[np.uint64(i)])]]
                low = low << np.uint64(1) | np.uint64(part == 0)
                middle = middle << np.uint64(1) | np.uint64(part == 1)
                high = high << np.uint64(1) | np.uint64(part == 2)
            out[0, word, f] = low
            out[1, word, f] = middle
            out[2, word, f] = high


@compiled(inline="always")
def _explained(both: Any) -> Any:
    """The sum of squares that a cell's mean explains, from its packed sum and count."""
    count = both & ((1 << COUNT_BITS) - 1)
    total = np.float32(np.int32((both >> COUNT_BITS) - OFFSET * count))
    return total * total / (np.float32(np.int32(count)) + np.float32(PRIOR_ROWS))


@compiled
def best_partners(
    cells: np.ndarray,
    first: np.ndarray,
    bits: np.ndarray,
    factors: np.ndarray,
    margins: np.ndarray,
    own: np.ndarray,
    scratch: np.ndarray,
    gains: np.ndarray,
    best: np.ndarray,
    partner: np.ndarray,
) -> None:
    """For each group of columns, find the column from `first[group]` on whose thirds best split the group's cells.

    `cells[group, cell, word]` and `bits[third, word, column]` are sets of rows. `margins[third, column]` holds packed
    sums, and `own` what each column explains alone. `best` gets the sum of squares that the joint table explains
    beyond the group's and the column's own. The last cell and the last third follow from the margins, uncounted.
    """
    count, width = cells.shape[1], bits.shape[2]
    low, middle, low_left, middle_left = scratch[0], scratch[1], scratch[2], scratch[3]
    for block in range(0, width, BLOCK):
        end = min(block + BLOCK, width)
        for group in range(len(cells)):
            start = max(block, first[group])
            size = end - start
            if size <= 0:
                continue
            for j in range(size):
                low_left[j] = margins[0, np.uint64(start + j)]
                middle_left[j] = margins[1, np.uint64(start + j)]
                gains[j] = -own[np.uint64(start + j)]
            for cell in range(count):
                last = cell == count - 1
                whole = np.int64(0)
                for j in range(size):
                    low[j] = low_left[j] * last
                    middle[j] = middle_left[j] * last
                for word in range(len(factors)):
                    rows, factor = cells[group, cell, word], np.uint64(factors[word])
                    whole += np.int64(factor * popcount(rows))
                    if rows and not last:
                        a, b = bits[0, word, start:end], bits[1, word, start:end]
                        for j in range(size):
                            low[j] += np.int64(factor * popcount(rows & a[j]))
                            middle[j] += np.int64(factor * popcount(rows & b[j]))
                alone = _explained(whole)
                for j in range(size):
                    gains[j] += (
                        _explained(low[j]) + _explained(middle[j]) + _explained(whole - low[j] - middle[j]) - alone
                    )
                    low_left[j] -= low[j]
                    middle_left[j] -= middle[j]
            most = best[group]
            for j in range(size):
                if gains[j] > most:
                    most = gains[j]
                    partner[group] = start + j
            best[group] = most
