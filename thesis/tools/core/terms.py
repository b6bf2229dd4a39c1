"""Terms: small groups of columns that explain something together which no fewer of them do, and their test."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.tools.core.binning import merged
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import means_by, principal_axes, sums_by
from thesis.tools.core.significance import LEVEL, log_tail, squares

LARGEST = 8  # columns in a term: their halves make 256 cells
_PARTS = (2, 3, 4, 5, 6)  # into which each column is cut; the test takes the best, and pays for the choice
_ROWS_PER_CELL = 4  # on average, at least
_SWEEPS = 3  # of removing the smaller groups' effects in turn; one is exact if the columns are independent
_DIRECTIONS = 3  # in which the residuals of many classes are tested


class Term(NamedTuple):
    columns: tuple[int, ...]
    parts: np.ndarray  # (columns, n) the part of each column's range that each row falls in
    log_p: float  # after Bonferroni's correction for every group of as many columns; so it may exceed 0

    @property
    def cells(self) -> np.ndarray:
        """(n,) each row's cell in the table of the parts."""
        return np.ravel_multi_index(tuple(self.parts), self.parts.max(axis=1) + 1)

    @property
    def significant(self) -> bool:
        return self.log_p < math.log(LEVEL)


class Comparison(tuple[int, ...]):
    """A pair of columns whose cells say whether the first is below, at or above the other, or one is missing."""

    cells: np.ndarray

    @classmethod
    def of(cls, columns: tuple[int, ...], first: np.ndarray, second: np.ndarray) -> "Comparison":
        pair = cls(columns)
        pair.cells = np.nan_to_num(np.sign(first - second) + 1, nan=3).astype(np.uint8)
        return pair


class Residuals:
    """What a model left unexplained, and the test of whether a group of columns explains some of it."""

    def __init__(self, dataset: Dataset, residuals: np.ndarray) -> None:
        """A row of `residuals` (n, outputs) that is exactly 0 was never held out, or is certain, and does not count."""
        self.dataset = dataset
        self.weight = dataset.weight * residuals.any(axis=1).astype(float) + 1e-9
        residuals = residuals - np.average(residuals, axis=0, weights=self.weight)
        axes = principal_axes(residuals * np.sqrt(self.weight)[:, None], _DIRECTIONS)
        self.values = np.einsum("ia,ab->ib", residuals, axes)
        self.inflation = dataset.inflation(self.weighted, np.arange(len(residuals)))

    @property
    def weighted(self) -> np.ndarray:
        return self.values * self.weight[:, None]

    def _parts(self, column: int, most: int) -> tuple[np.ndarray, int]:
        binned = self.dataset.binned
        part = merged(binned.counts[column], most)
        return part[binned.bins[column]], int(part[-1]) + 1

    def test(self, columns: Sequence[int]) -> Term:
        """Whether the residuals differ between the cells of these columns, beyond what any fewer of them explain."""
        n, d = len(self.values), len(self.dataset.columns)
        if isinstance(columns, Comparison):
            log_p = log_tail(*self._chi_square(columns.cells, (int(columns.cells.max()) + 1,)))
            return Term(columns, columns.cells[None], float(log_p) + math.log(math.comb(d, 2)))
        columns = tuple(sorted(columns))
        tables: dict[tuple[int, ...], Term] = {}
        for parts in _PARTS:
            cuts, shape = zip(*(self._parts(f, parts) for f in columns), strict=True)
            if shape not in tables and (not tables or math.prod(shape) <= min(2**LARGEST, n / _ROWS_PER_CELL)):
                cells = np.asarray(np.ravel_multi_index(cuts, shape))
                tables[shape] = Term(columns, np.array(cuts), float(log_tail(*self._chi_square(cells, shape))))
        best = min(tables.values(), key=lambda term: term.log_p)
        return best._replace(log_p=best.log_p + math.log(len(tables) * math.comb(d, len(columns))))

    def _chi_square(self, cells: np.ndarray, shape: tuple[int, ...]) -> tuple[float, int]:
        """The test of `significance`, with a guess for each cell; and its degrees of freedom."""
        size, outputs = math.prod(shape), self.values.shape[1]
        weight = np.bincount(cells, self.weight, size).reshape(*shape, 1)
        sums = sums_by(cells, self.weighted, size).reshape(*shape, outputs)
        smaller = np.zeros_like(sums)  # what groups of fewer columns explain in each cell
        for _ in range(_SWEEPS):
            for axis in range(len(shape)):
                left = (sums - weight * smaller).sum(axis, keepdims=True)
                smaller += left / np.maximum(weight.sum(axis, keepdims=True), 1e-9)
        left = (self.values - smaller.reshape(size, outputs)[cells]) * self.weight[:, None]
        own, counts = sums_by(cells, left**2, size), np.bincount(cells, minlength=size)
        if_independent = counts[:, None] * (own.sum(axis=0) / len(cells))
        statistic = squares((sums - weight * smaller).reshape(size, outputs), own + 1e-9, if_independent).sum()
        degrees = min(math.prod(levels - 1 for levels in shape), int(np.count_nonzero(counts)) - 1)
        return (float(statistic / self.inflation) if degrees else 0.0), max(1, int(degrees)) * outputs

    def remove(self, term: Term) -> None:
        """Subtract each cell's mean, so that later tests ask only about what the term leaves."""
        self.values = self.values - means_by(term.cells, self.values, self.weight)

    def _explained(self, cells: np.ndarray) -> float:
        return float((means_by(cells, self.values, self.weight) * self.weighted).sum())

    def recut(self, term: Term) -> Term:
        """Cut each column in two at its best threshold, if that explains more than the term's equal parts do.

        A sharp rule such as XOR is then fitted so closely that no copy of its columns has anything to add.
        """
        if isinstance(term.columns, Comparison):
            return term
        shape = (2,) * len(term.columns)
        ranks = [self.dataset.ranks(f).astype(np.int64) for f in term.columns]
        halves = [self._parts(f, 2)[0] for f in term.columns]
        for axis in [*range(len(shape))] * 2:
            halves[axis] = np.zeros_like(halves[axis])
            others, levels = np.ravel_multi_index(halves, shape), ranks[axis].max() + 1
            table = sums_by(others * levels + ranks[axis], np.c_[self.weight, self.weighted], 2 ** len(shape) * levels)
            below = table.reshape(-1, levels, table.shape[1]).cumsum(axis=1)
            sides = np.concatenate([below, below[:, -1:] - below])
            explained = ((sides[..., 1:] ** 2).sum(axis=2) / np.maximum(sides[..., 0], 1.0)).sum(axis=0)
            halves[axis] = (ranks[axis] > explained.argmax()).astype(np.int64)
        sharp = term._replace(parts=np.array(halves, np.uint8))
        return sharp if self._explained(sharp.cells) > self._explained(term.cells) else term

    def within(self, columns: Sequence[int]) -> Term | None:
        """The most significant term found by dropping one of these columns after another, down to a pair."""
        if len(columns) < 2:
            return None
        best = term = self.test(columns[:LARGEST])
        while len(term.columns) > 2:
            smaller = [self.test([g for g in term.columns if g != f]) for f in term.columns]
            term = min(smaller, key=lambda term: term.log_p)
            best = min(best, term, key=lambda term: term.log_p)
        return best
