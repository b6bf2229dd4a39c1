"""A screen of all pairs of queries for an exclusive or, where neither query says anything alone.

Each query is cut at its median, which makes it one bit for each row. A pair matters if its two bits differ more
often, or less, among the rows with a positive residual than among the others. That is a count of bits.
"""

import numpy as np

from thesis.compute.jit import compiled
from thesis.construction.aggregates import COARSE_LEVELS
from thesis.selection.bitcount import popcount

_WORDS = 8  # in a block of rows: one cache line. Its first half has positive residuals, and its second negative
_SIDE = 64 * _WORDS // 2
_MOST_BLOCKS = 8  # 4,096 rows show a correlation of 0.09 above the noise of 30 million pairs
# A pair is dropped once its correlation falls below 0.05: three quarters of the noise after one block, but only
# one in a hundred of the pairs whose correlation is 0.15. Each block must add this many to the count.
_LEAST_PER_BLOCK = 13


@compiled
def pack_halves(codes: np.ndarray, rows: np.ndarray, histogram: np.ndarray, bits: np.ndarray) -> None:
    """bits[block, i] says which of the block's `rows` lie above the most even cut of codes[i]."""
    for i in range(len(codes)):
        own = codes[i]
        histogram[:] = 0
        for at in range(2 * _SIDE):  # the first block is sample enough
            histogram[own[rows[at]]] += 1
        cut, below = 0, histogram[0]
        while 2 * below + histogram[cut + 1] < 2 * _SIDE:
            cut += 1
            below += histogram[cut]
        for word in range(len(rows) // 64):
            packed = np.uint64(0)
            for bit in range(64):
                packed |= np.uint64(own[rows[64 * word + bit]] > cut) << np.uint64(bit)
            bits[word // _WORDS, i, word % _WORDS] = packed


@compiled
def best_partners(bits: np.ndarray, scratch: np.ndarray, best: np.ndarray) -> None:
    """For each query i, best[i] is its best partner among those before it, and their count."""
    alive, counts = scratch[0], scratch[1]
    for i in range(len(best)):
        size = i
        for j in range(size):
            alive[j] = j
            counts[j] = 0
        for block in range(len(bits)):
            words, kept = bits[block], np.uint64(0)
            own = words[i]
            for place in range(size):
                other, count = np.uint64(alive[place]), counts[place]
                for word in range(_WORDS // 2):
                    count += np.int64(popcount(own[word] ^ words[other, word]))
                    count -= np.int64(popcount(own[word + _WORDS // 2] ^ words[other, word + _WORDS // 2]))
                alive[kept] = other  # written whether or not it is kept, which spares a branch
                counts[kept] = count
                kept += np.uint64(abs(count) >= _LEAST_PER_BLOCK * (block + 1))
            size = np.int64(kept)  # type: ignore[assignment]
        for place in range(size):
            if abs(counts[place]) > best[i, 1]:
                best[i, 0] = alive[place]
                best[i, 1] = abs(counts[place])


def _sampled_rows(residual: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blocks of rows, drawn in proportion to the size of their residuals, and as evenly as can be."""
    blocks = min(-(-int(np.count_nonzero(residual)) // (2 * _SIDE)), _MOST_BLOCKS)
    sides = []
    for mass in (np.maximum(residual, 0), np.maximum(-residual, 0)):
        marks = (np.arange(blocks * _SIDE) + 0.5) * (mass.sum() / (blocks * _SIDE))
        sides.append(rng.permutation(np.searchsorted(np.cumsum(mass), marks)).reshape(blocks, _SIDE))
    return np.hstack(sides).ravel().astype(np.uint32)


def screen_pairs(codes: np.ndarray, residual: np.ndarray, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Pairs of rows of `codes`, best first. `residual` is whole numbers about 0, and 0 for the rows to leave out."""
    if not residual.min() < 0 < residual.max():
        return []
    rows = _sampled_rows(residual, rng)
    bits = np.empty((len(rows) // (2 * _SIDE), len(codes), _WORDS), np.uint64)
    pack_halves(codes, rows, np.empty(COARSE_LEVELS + 2, np.int64), bits)
    best = np.zeros((len(codes), 2), np.int64)
    best_partners(bits, np.empty((2, len(codes)), np.int64), best)
    order = np.argsort(-best[:, 1], kind="stable")[: np.count_nonzero(best[:, 1])]
    return list(zip(best[order, 0].tolist(), order.tolist(), strict=True))
