"""Terms: small groups of columns that explain something together which no fewer of them do, and their test.

Each column of a group is cut into a few *parts*, and each combination of parts is a *cell* of the group's table.
"""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from thesis.tools.core.binning import merge_bins
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import NEGLIGIBLE, means_by, principal_axes, sums_by
from thesis.tools.core.significance import SIGNIFICANCE_LEVEL, log_tail, squared_z_scores

MOST_TERM_COLUMNS = 8  # columns in a term: their halves make 256 cells
_PARTS = (2, 3, 4, 5, 6)  # into which each column is cut; the test takes the best, and pays for the choice
_ROWS_PER_CELL = 4  # on average, at least
_SWEEPS = 3  # of removing the smaller groups' effects in turn; one is exact if the columns are independent
_RECUTS = 2  # of each column, since its best threshold depends on those of the others
_DIRECTIONS = 3  # in which the residuals of many classes are tested
_INCOMPARABLE = 3  # the cell of a comparison with a missing value, after those for below, equal and above

_log_p_of = attrgetter("log_p")


class Term(NamedTuple):
    """A group of columns as it was cut and tested."""

    columns: tuple[int, ...]
    parts: np.ndarray  # (columns, n) the part of each column's range that each row falls in
    log_p: float  # after Bonferroni's correction for every group of as many columns; so it may exceed 0

    @property
    def cells(self) -> np.ndarray:
        """Each row's cell in the table of the parts, of shape (n,)."""
        return np.ravel_multi_index(tuple(self.parts), self.parts.max(axis=1) + 1)

    @property
    def significant(self) -> bool:
        return self.log_p < math.log(SIGNIFICANCE_LEVEL)


class ComparedPair(tuple[int, ...]):
    """A pair of columns whose cells say whether the first is below, at or above the other, or one is missing."""

    cells: np.ndarray

    @classmethod
    def of(cls, columns: tuple[int, ...], first: np.ndarray, second: np.ndarray) -> "ComparedPair":
        """The comparison of two `columns`, whose values are `first` and `second`."""
        pair = cls(columns)
        outcome = np.sign(first - second) + 1
        pair.cells = np.nan_to_num(outcome, nan=_INCOMPARABLE).astype(np.uint8)
        return pair


def _effects_of_fewer(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The part of each cell's mean that groups of fewer columns explain, found by backfitting.

    `sums` and `weights` have an axis for each column, and a last one for the outputs. Summing over one column's axis
    gives the table of the others, whose means are added to the fit in turn.
    """
    effects = np.zeros_like(sums)
    for _ in range(_SWEEPS):
        for axis in range(sums.ndim - 1):
            unexplained = (sums - weights * effects).sum(axis, keepdims=True)
            effects += unexplained / np.maximum(weights.sum(axis, keepdims=True), NEGLIGIBLE)
    return effects


class Residuals:
    """What a model left unexplained, and the test of whether a group of columns explains some of it.

    A row of `residuals` (n, outputs) that is exactly 0 was never held out, or is certain, and does not count.
    """

    def __init__(self, dataset: Dataset, residuals: np.ndarray) -> None:
        self.dataset = dataset
        is_counted = residuals.any(axis=1)
        self.weight = dataset.weight * is_counted.astype(float) + NEGLIGIBLE
        centred = residuals - np.average(residuals, axis=0, weights=self.weight)
        axes = principal_axes(centred * np.sqrt(self.weight)[:, None], _DIRECTIONS)
        self.values = np.einsum("ia,ab->ib", centred, axes)  # (n, directions)
        self.inflation = dataset.inflation(self.weighted, np.arange(len(residuals)))

    @property
    def weighted(self) -> np.ndarray:
        return self.values * self.weight[:, None]

    def test(self, columns: Sequence[int]) -> Term:
        """Test whether the residuals differ between these columns' cells, beyond what any fewer of them explain."""
        if isinstance(columns, ComparedPair):
            n_cells = int(columns.cells.max()) + 1
            cuts = [Term(columns, columns.cells[None], self._log_p(columns.cells, (n_cells,)))]
        else:
            cuts = self._test_each_cut(tuple(sorted(columns)))
        best = min(cuts, key=_log_p_of)
        n_tests = len(cuts) * math.comb(len(self.dataset.columns), len(columns))
        return best._replace(log_p=best.log_p + math.log(n_tests))

    def _test_each_cut(self, columns: tuple[int, ...]) -> list[Term]:
        """Test the columns in halves, and in finer parts that leave enough rows in a cell. No p-value is corrected."""
        most_cells = min(2**MOST_TERM_COLUMNS, len(self.values) / _ROWS_PER_CELL)
        by_shape: dict[tuple[int, ...], Term] = {}
        for most_parts in _PARTS:
            cuts = [self._cut(f, most_parts) for f in columns]
            shape = tuple(n_parts for _, n_parts in cuts)
            is_too_fine = most_parts > 2 and math.prod(shape) > most_cells
            if is_too_fine or shape in by_shape:
                continue
            parts = np.array([part for part, _ in cuts])
            cells = np.ravel_multi_index(tuple(parts), shape)
            by_shape[shape] = Term(columns, parts, self._log_p(np.asarray(cells), shape))
        return list(by_shape.values())

    def _cut(self, column: int, most: int) -> tuple[np.ndarray, int]:
        """Cut a column into at most `most` parts of about equal size. Returns each row's part, and their number."""
        binned = self.dataset.binned
        part_of_bin = merge_bins(binned.counts[column], most)
        return part_of_bin[binned.bins[column]], int(part_of_bin[-1]) + 1

    def _log_p(self, cells: np.ndarray, shape: tuple[int, ...]) -> float:
        statistic, degrees = self._chi_square(cells, shape)
        return float(log_tail(statistic, degrees))

    def _chi_square(self, cells: np.ndarray, shape: tuple[int, ...]) -> tuple[float, int]:
        """The statistic of `significance`, with a guess for each cell of a table; and its degrees of freedom."""
        n_cells = math.prod(shape)
        n_outputs = self.values.shape[1]
        counts = np.bincount(cells, minlength=n_cells)
        interaction_degrees = math.prod(n_parts - 1 for n_parts in shape)
        degrees = min(interaction_degrees, int(np.count_nonzero(counts)) - 1)
        if degrees == 0:
            return 0.0, n_outputs

        weights = np.bincount(cells, self.weight, n_cells).reshape(*shape, 1)
        sums = sums_by(cells, self.weighted, n_cells).reshape(*shape, n_outputs)
        effects = _effects_of_fewer(sums, weights)
        left_in_cells = (sums - weights * effects).reshape(n_cells, n_outputs)
        left_in_rows = (self.values - effects.reshape(n_cells, n_outputs)[cells]) * self.weight[:, None]

        observed_variance = sums_by(cells, left_in_rows**2, n_cells)
        variance_per_row = observed_variance.sum(axis=0) / len(cells)
        if_independent = counts[:, None] * variance_per_row
        statistic = squared_z_scores(left_in_cells, observed_variance + NEGLIGIBLE, if_independent).sum()
        return float(statistic / self.inflation), degrees * n_outputs

    def best_term_within(self, columns: Sequence[int]) -> Term | None:
        """The most significant term found by dropping one of these columns after another, down to a pair."""
        if len(columns) < 2:
            return None
        term = self.test(columns[:MOST_TERM_COLUMNS])
        best = term
        while len(term.columns) > 2:
            smaller = []
            for dropped in term.columns:
                smaller.append(self.test([f for f in term.columns if f != dropped]))
            term = min(smaller, key=_log_p_of)
            best = min(best, term, key=_log_p_of)
        return best

    def remove(self, term: Term) -> None:
        """Subtract each cell's mean, so that later tests ask only about what the term leaves."""
        self.values = self.values - means_by(term.cells, self.values, self.weight)

    def recut(self, term: Term) -> Term:
        """Cut each column in two at its best threshold, if that explains more than the term's equal parts do.

        A sharp rule such as XOR is then fitted so closely that no copy of its columns has anything to add.
        """
        if isinstance(term.columns, ComparedPair):
            return term
        shape = (2,) * len(term.columns)
        ranks = [self.dataset.ranks(f).astype(np.int64) for f in term.columns]
        halves = [self._cut(f, 2)[0] for f in term.columns]
        for _ in range(_RECUTS):
            for axis, column_ranks in enumerate(ranks):
                halves[axis] = np.zeros_like(halves[axis])
                cells_of_others = np.ravel_multi_index(halves, shape)
                threshold = self._best_threshold(column_ranks, np.asarray(cells_of_others), math.prod(shape))
                halves[axis] = (column_ranks > threshold).astype(np.int64)
        sharp = term._replace(parts=np.array(halves, np.uint8))
        return sharp if self._explained(sharp.cells) > self._explained(term.cells) else term

    def _best_threshold(self, ranks: np.ndarray, cells: np.ndarray, n_cells: int) -> int:
        """The rank after which to cut one column so as to explain most, within the `cells` of the other columns."""
        n_ranks = ranks.max() + 1
        # For each cell and rank: the weight of its rows, followed by the sums of their weighted residuals.
        totals = sums_by(cells * n_ranks + ranks, np.c_[self.weight, self.weighted], n_cells * n_ranks)
        below = totals.reshape(n_cells, n_ranks, -1).cumsum(axis=1)
        above = below[:, -1:] - below
        sides = np.concatenate([below, above])
        weights, sums = sides[..., 0], sides[..., 1:]
        explained = (sums**2).sum(axis=2) / np.maximum(weights, 1.0)
        return int(explained.sum(axis=0).argmax())

    def _explained(self, cells: np.ndarray) -> float:
        """The weighted sum of squares that the means of these cells explain."""
        return float((means_by(cells, self.values, self.weight) * self.weighted).sum())
