"""A quick search for parities: groups of columns whose halves, combined by XOR, tell the sign of the residual.

Each column becomes a string of bits, one for each of a few drawn rows. For such a group, the XOR of some of its
columns and the target then equals the XOR of its other columns. So the two sides can meet in a hash table, and a
group of six costs as much as a triple (for pairs, see Thanei and others, 2016).

The side that is stored in the table is called a part. The side that is looked up is a stem and one later column.
"""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.tools.core.binning import merge_bins
from thesis.tools.core.bitcount import WORD, popcount
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.screen import Group

_WORDS = 8  # of bits for each column. The first word finds the matches, and all of them judge those
_MOST_WRONG = 12  # bits of the first word, beyond the address; a match by chance has more, 99 times in 100
_SPARE_BITS = 2  # in an address, so that at most a quarter of the table is filled
_LEAST_BITS = 10  # with a shorter address, too many matches are by chance
_WRONG, _PART, _STEM, _LAST = range(4)  # the places in `best`


@compiled(forceinline=True)
def _key(start: np.uint64, keys: np.ndarray, columns: np.ndarray) -> np.uint64:
    """The XOR of `start` and the keys of these columns."""
    key = start
    for column in columns:
        key ^= keys[column]
    return key


@compiled(forceinline=True)
def _wrong_bits(words: np.ndarray, target: np.ndarray, part: np.ndarray, stem: np.ndarray, last: int) -> np.int64:
    """The number of drawn rows in which the XOR of a group's columns differs from the target."""
    wrong = np.int64(0)
    for index in range(len(target)):
        word = target[index] ^ words[last, index]
        for column in part:
            word ^= words[column, index]
        for column in stem:
            word ^= words[column, index]
        wrong += np.int64(popcount(word))
    return wrong


@compiled
def meet(
    words: np.ndarray, target: np.ndarray, parts: np.ndarray, stems: np.ndarray, table: np.ndarray, best: np.ndarray
) -> None:
    """Find the group whose XOR is closest to `target`, and write its wrong bits, part, stem and last column to `best`.

    A group joins one of `parts` to one of `stems` and a later column. It is only found if its two sides agree in
    the low bits of their first words, which address `table`. That must be all zeros, and `words` is (columns, any).
    """
    address_mask = np.uint64(len(table) - 1)
    keys = words[:, 0]
    for part in range(len(parts)):
        key = _key(target[0], keys, parts[part])
        # An entry need not hold its own address, so those bits hold the part's number, counted from 1.
        table[key & address_mask] = (key & ~address_mask) | np.uint64(part + 1)

    for stem in range(len(stems)):
        stem_key = _key(np.uint64(0), keys, stems[stem])
        for last in range(stems[stem, -1] + 1, len(keys)):
            key = stem_key ^ keys[last]
            entry = table[key & address_mask]
            is_close = popcount((entry ^ key) & ~address_mask) <= _MOST_WRONG
            if is_close & (entry != 0):  # `&` makes this one branch, which is rarely taken
                met = np.int64(entry & address_mask) - 1
                wrong = _wrong_bits(words, target, parts[met], stems[stem], last)
                if wrong < best[_WRONG]:
                    best[_WRONG] = wrong
                    best[_PART] = met
                    best[_STEM] = stem
                    best[_LAST] = last


def _subsets(width: int, size: int) -> np.ndarray:
    """(any, size) every subset of so many of the first `width` numbers, each in rising order."""
    subsets = np.arange(width, dtype=np.int32)[:, None]
    for _ in range(size - 1):
        extended, last = np.nonzero(subsets[:, -1:] < np.arange(width))
        subsets = np.column_stack([subsets[extended], last.astype(np.int32)])
    return subsets


def count_probes(n_columns: int, size: int) -> int:
    """The look-ups in the table that one draw makes, for groups of this size among so many columns."""
    return math.comb(n_columns, size - size // 2)


def reach(n_columns: int, size: int, probes: float) -> int:
    """The most columns, up to `n_columns`, among which so many probes can seek groups of this size."""
    widths = range(n_columns + 1)
    return bisect_right(widths, probes, key=lambda width: count_probes(width, size)) - 1


def _quantiles(dataset: Dataset, columns: list[int], count: int) -> np.ndarray:
    """(columns, n) the range that each row falls in, when a column is cut into up to `count` of equal size."""
    ranges = []
    for column in columns:
        ranks = dataset.ranks(column)
        ranges.append(merge_bins(np.bincount(ranks), count)[ranks])
    return np.array(ranges)


class ParityMatch(NamedTuple):
    """The best group of one draw. Matches sort with the best first."""

    wrong_rows: int
    group: Group


class Parities:
    """The search among `columns` for groups of one size, three or more, that tell the sign of `residuals` (n,)."""

    def __init__(self, dataset: Dataset, residuals: np.ndarray, columns: list[int], size: int) -> None:
        self.columns = np.array(columns)
        self.residuals = residuals
        self.is_upper = _quantiles(dataset, columns, 2) > 0
        quarter = _quantiles(dataset, columns, 4)
        self.is_middle = (quarter > 0) & (quarter < quarter.max(axis=1, keepdims=True))

        part_size = size // 2
        stem_size = size - part_size - 1
        self.parts = _subsets(len(columns), part_size)
        self.stems = self.parts if stem_size == part_size else _subsets(len(columns), stem_size)
        self.address_bits = max(_LEAST_BITS, len(self.parts).bit_length() + _SPARE_BITS)

    def draw(self, seed: list[int], middle: bool) -> ParityMatch:
        """Find the best group for one draw of rows.

        A column's bit marks its upper half, or else its `middle`, such as a genotype's heterozygotes.
        """
        rows = self._draw_rows(seed)
        is_marked = self.is_middle if middle else self.is_upper
        bits = np.vstack([is_marked[:, rows], self.residuals[rows] > 0])
        # Every bit is taken relative to the first row's, so that the opposite of a parity matches too.
        bits = np.ascontiguousarray(bits[:, 1:] ^ bits[:, :1])
        words = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)

        table = np.zeros(1 << self.address_bits, np.uint64)
        best = np.array([len(rows), 0, 0, 0])
        meet(np.asfortranarray(words[:-1]), words[-1], self.parts, self.stems, table, best)

        stored = set(self.parts[best[_PART]])
        looked_up = {*self.stems[best[_STEM]], best[_LAST]}
        members = list(stored ^ looked_up)  # a column on both sides cancels out
        return ParityMatch(int(best[_WRONG]), tuple(sorted(self.columns[members].tolist())))

    def _draw_rows(self, seed: list[int]) -> np.ndarray:
        """Draw rows with chances that follow their squared residuals. If they are too few, they are repeated."""
        waiting_times = np.random.default_rng(seed).exponential(size=len(self.residuals))
        order = np.argsort(-(self.residuals**2) / waiting_times)
        return np.resize(order, _WORDS * WORD + 1)
