"""The exhaustive peer for epistasis: Pearson's chi-square of every pair of SNPs against a label of two classes.

It shares no code with the selector's screens, so that it can stand as their yardstick.
"""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from thesis.compute.jit import compiled

_CELLS = 9  # joint genotypes of two SNPs


@compiled(inline="always")
def _count_bits(word: np.uint64) -> np.uint64:
    """The textbook sum of bits, which the compiler turns into the processor's own instruction."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@compiled
def _count_cells(bits: np.ndarray, totals: np.ndarray, rows: int, first: int, cells: np.ndarray) -> None:
    """Set `cells[a, b, j]`, for each j < first, to the rows of one class with genotype a at `first` and b at j.

    `bits[word, g, j]` marks the rows where SNP j has genotype g, for g = 0 and 1, and `totals[g, j]` counts them.
    """
    for a in range(2):
        for b in range(2):
            counts = cells[a, b]
            for j in range(first):
                counts[j] = 0
            for word in range(len(bits)):
                own, others = bits[word, a, first], bits[word, b]
                for j in range(first):
                    counts[j] += np.int64(_count_bits(own & others[j]))
    for g in range(2):  # the cells of genotype 2 follow from the margins
        for j in range(first):
            cells[g, 2, j] = totals[g, first] - cells[g, 0, j] - cells[g, 1, j]
        for j in range(first):
            cells[2, g, j] = totals[g, j] - cells[0, g, j] - cells[1, g, j]
    for j in range(first):
        cells[2, 2, j] = rows - totals[0, first] - totals[1, first] - cells[2, 0, j] - cells[2, 1, j]


@compiled
def _best_partners(cells: np.ndarray, share: float, first: int, statistics: np.ndarray, partners: np.ndarray) -> None:
    """For each number of degrees of freedom, keep the greatest chi-square among j < first, and its j.

    `cells[label, cell, j]` holds the counts, and `share` is the share of the rows with label 1.
    """
    for j in range(first):
        total, occupied = 0.0, 0
        for cell in range(_CELLS):
            rows = cells[0, cell, j] + cells[1, cell, j]
            total += (cells[1, cell, j] - share * rows) ** 2 / max(rows, 1)
            occupied += rows > 0
        statistic = total / (share * (1 - share))
        if statistic > statistics[occupied - 1]:
            statistics[occupied - 1] = statistic
            partners[occupied - 1] = j


def _packed(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The arguments `bits`, `totals` and `rows` of `_count_cells`, for the rows of one class."""
    marks = np.zeros((2, X.shape[1], -(-len(X) // 64) * 64), bool)
    for genotype in range(2):
        marks[genotype, :, : len(X)] = np.equal(X, genotype).T
    bits = np.packbits(marks, axis=2).view(np.uint64)
    return np.ascontiguousarray(bits.transpose(2, 0, 1)), marks.sum(axis=2), len(X)


def strongest_pairs(X: np.ndarray, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` pairs of columns with the least p-values, and their statistics. X holds 0, 1 and 2.

    Of the pairs with the same later column and degrees of freedom, only the best is a candidate.
    """
    label, columns = y == y.max(), X.shape[1]
    classes = [_packed(X[~label]), _packed(X[label])]
    cells = np.zeros((2, 3, 3, columns), np.int64)
    statistics = np.zeros((columns, _CELLS))
    partners = np.zeros((columns, _CELLS), np.int64)
    for first in range(1, columns):
        for packed, counts in zip(classes, cells, strict=True):
            _count_cells(*packed, first, counts)
        _best_partners(cells.reshape(2, _CELLS, columns), label.mean(), first, statistics[first], partners[first])
    p_values = stats.chi2.sf(statistics, np.maximum(np.arange(_CELLS), 1))
    best = np.lexsort((-statistics.ravel(), p_values.ravel()))[:count]  # the statistic decides where p underflows
    return np.column_stack([partners.ravel()[best], best // _CELLS]), statistics.ravel()[best]


def columns_of(pairs: np.ndarray, count: int) -> np.ndarray:
    """The first `count` distinct columns of a list of pairs."""
    return np.array(list(dict.fromkeys(pairs.ravel().tolist()))[:count], int)


def exhaustive(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int) -> np.ndarray:
    """The test as a ranker: the columns of the best pairs."""
    return columns_of(strongest_pairs(X, y, max(sizes) ** 2)[0], max(sizes))
