"""A quick search for parities: groups of columns whose halves, combined by XOR, tell the sign of the residual.

On a few drawn rows, one part of such a group spells the same bits as the other part does with the target. So the
parts can meet in a table, and a group of six costs as much as a triple (for pairs, see Thanei and others, 2016).
"""

import math
from bisect import bisect_right
from functools import cache

import numpy as np

from thesis.compute.jit import compiled
from thesis.tools.core.binning import merged
from thesis.tools.core.bitcount import WORD, popcount
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.screen import Group

_WORDS = 8  # of drawn rows. The first finds the matches, and all of them judge those
_MOST_WRONG = 12  # of the first word's rows beyond the address. A match by chance has more, 99 times in 100
_SPARE_BITS = 2  # so that a quarter of the table is filled
_LEAST_BITS = 10  # with fewer, too many matches are by chance


@compiled
def meet(
    words: np.ndarray, target: np.ndarray, parts: np.ndarray, stems: np.ndarray, table: np.ndarray, best: np.ndarray
) -> None:
    """Write to `best` the wrong bits, the part, the stem and the further column of the group that best spells `target`.

    A group joins one of `parts` to one of `stems` and a later column. Their first words must agree in the bits that
    address `table`, which is all zeros. `words` is (columns, any).
    """
    mask, keys = np.uint64(len(table) - 1), words[:, 0]
    for part in range(len(parts)):
        key = target[0]
        for f in parts[part]:
            key ^= keys[f]
        table[key & mask] = key & ~mask | np.uint64(part + 1)  # the address need not be kept, which leaves room
    for stem in range(len(stems)):
        start = np.uint64(0)
        for f in stems[stem]:
            start ^= keys[f]
        for last in range(stems[stem, -1] + 1, len(keys)):
            key = start ^ keys[last]
            entry = table[key & mask]
            if (popcount((entry ^ key) & ~mask) <= _MOST_WRONG) & (entry != 0):
                met, wrong = np.int64(entry & mask) - 1, np.int64(0)
                for w in range(len(target)):
                    word = target[w] ^ words[last, w]
                    for f in parts[met]:
                        word ^= words[f, w]
                    for f in stems[stem]:
                        word ^= words[f, w]
                    wrong += np.int64(popcount(word))
                if wrong < best[0]:
                    best[0], best[1], best[2], best[3] = wrong, met, stem, last


def _subsets(width: int, size: int) -> np.ndarray:
    """All of them, each in rising order."""
    subsets = np.arange(width, dtype=np.int32)[:, None]
    for _ in range(size - 1):
        rows, last = np.nonzero(subsets[:, -1:] < np.arange(width))
        subsets = np.c_[subsets[rows], last.astype(np.int32)]
    return subsets


def reach(columns: int, size: int, probes: float) -> int:
    """The most columns among which groups of this size are sought with so many probes of the table."""
    return bisect_right(range(columns + 1), probes, key=lambda width: math.comb(width, size - size // 2)) - 1


class Parities:
    """The search for groups of one size, of three or more, among `columns`."""

    def __init__(self, dataset: Dataset, values: np.ndarray, columns: list[int], size: int) -> None:
        self.columns, self.values = np.array(columns), values
        ranks = [(np.bincount(own), own) for own in map(dataset.ranks, columns)]
        halves, quarters = (np.array([merged(counts, most)[own] for counts, own in ranks]) for most in (2, 4))
        self.cuts = halves > 0, (quarters > 0) & (quarters < quarters.max(axis=1, keepdims=True))
        subsets = cache(lambda count: _subsets(len(columns), count))
        self.parts, self.stems = subsets(size // 2), subsets(size - size // 2 - 1)
        self.bits = max(_LEAST_BITS, len(self.parts).bit_length() + _SPARE_BITS)

    def draw(self, seed: list[int], middle: bool) -> tuple[int, Group]:
        """The wrong rows of the best group for one draw of rows, and that group. Large residuals are drawn first.

        A column's bit marks its upper half; or its `middle`, such as a genotype's heterozygotes.
        """
        order = np.argsort(-(self.values**2) / np.random.default_rng(seed).exponential(size=len(self.values)))
        rows = np.resize(order, _WORDS * WORD + 1)
        bits = np.vstack([self.cuts[middle][:, rows], self.values[rows] > 0])
        bits = np.ascontiguousarray(bits[:, 1:] ^ bits[:, :1])  # against one row, so that the opposite rule matches too
        words, best = np.packbits(bits, axis=1, bitorder="little").view(np.uint64), np.array([len(rows), 0, 0, 0])
        meet(
            np.asfortranarray(words[:-1]), words[-1], self.parts, self.stems, np.zeros(1 << self.bits, np.uint64), best
        )
        group = set(self.parts[best[1]]) ^ {*self.stems[best[2]], best[3]}
        return int(best[0]), tuple(sorted(self.columns[list(group)].tolist()))
