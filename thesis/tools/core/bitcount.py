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
    bins: np.ndarray, parts: np.ndarray, columns: np.ndarray, rows: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """Set in `out[part, word, f]` the bits of the rows `rows[starts[word] : starts[word + 1]]` in that part.

    `parts[column, bin]` is 0, 1 or, if `out` has room for it, 2.
    """
    for f in range(len(columns)):
        column, part_of = bins[columns[f]], parts[columns[f]]
        for word in range(len(starts) - 1):
            odd = high = every = np.uint64(0)
            for i in range(starts[word], starts[word + 1]):
                part = np.uint64(part_of[column[np.uint64(rows[np.uint64(i)])]])
                odd = odd << np.uint64(1) | part & np.uint64(1)
                high = high << np.uint64(1) | part >> np.uint64(1)
                every = every << np.uint64(1) | np.uint64(1)
            out[-1, word, f] = high
            out[1, word, f] = odd
            out[0, word, f] = every ^ odd ^ high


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
    """For each group of columns, find the column from `first[group]` on whose parts best split the group's cells.

    `cells[group, cell, word]` and `bits[part, word, column]` are sets of rows. `margins[part, column]` holds packed
    sums, and `own` what each column explains alone. `best` gets the sum of squares that the joint table explains
    beyond the group's and the column's own. The last cell and the last part follow from the margins, uncounted.
    """
    count, counted, width = cells.shape[1], len(bits) - 1, bits.shape[2]
    sums, rest = scratch[0], scratch[1]
    for block in range(0, width, BLOCK):
        end = min(block + BLOCK, width)
        for group in range(len(cells)):
            start = max(block, first[group])
            size = end - start
            if size <= 0:
                continue
            for j in range(size):
                gains[j] = -own[np.uint64(start + j)]
            for cell in range(count):
                whole = np.int64(0)
                for word in range(len(factors)):
                    whole += np.int64(np.uint64(factors[word]) * popcount(cells[group, cell, word]))
                rest[:size] = whole
                for part in range(counted):
                    left, margin = scratch[2 + part], margins[part, start:end]  # what the earlier cells leave
                    for j in range(size):
                        left[j] = left[j] if cell else margin[j]
                        sums[j] = left[j] if cell == count - 1 else 0
                    for word in range(len(factors) if cell < count - 1 else 0):
                        rows, factor, other = (
                            cells[group, cell, word],
                            np.uint64(factors[word]),
                            bits[part, word, start:end],
                        )
                        for j in range(size if rows else 0):
                            sums[j] += np.int64(factor * popcount(rows & other[j]))
                    for j in range(size):
                        gains[j] += _explained(sums[j])
                        left[j] -= sums[j]
                        rest[j] -= sums[j]
                alone = _explained(whole)
                for j in range(size):
                    gains[j] += _explained(rest[j]) - alone
            most = best[group]
            for j in range(size):
                if gains[j] > most:
                    most = gains[j]
                    partner[group] = start + j
            best[group] = most
