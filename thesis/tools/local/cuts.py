"""The scan by which splits are found: every cut of some columns is judged by sums over its two sides."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from thesis.tools.core.binning import MOST_BINS
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import held_out_means, means_by, principal_axes

# A smaller region can neither be searched nor save much.
_LEAST_ROWS = 40
_LEAST_SHARE = 0.03  # of all rows
_DECIMALS = 6  # merits are compared to so many, so that rounding errors break no tie
_FEW_LEVELS = 8  # so many have too few orders to fit noise by them
_PARTS = 5  # of the rows, each of which gets its levels' means from the others
_PRIOR_ROWS = 1.0  # pull the mean of a rare level towards 0

# The merit of each cut of one column, given the column and the sums (cuts, any) to the left and to the right.
CutMerits = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


class ColumnCut(NamedTuple):
    """A division of a region's rows by the bins or the levels of one column."""

    merit: float
    column: int  # its number in the data set
    goes_left: np.ndarray  # for each of the region's rows
    left_sums: np.ndarray
    right_sums: np.ndarray


def least_rows(dataset: Dataset) -> float:
    """The number of rows that a region must have."""
    return max(_LEAST_ROWS, _LEAST_SHARE * len(dataset.rows))


def best_cut(
    dataset: Dataset,
    least: float,
    columns: Iterable[int],
    values: np.ndarray,
    merits_of: CutMerits,
    order_levels_by: np.ndarray,
) -> ColumnCut | None:
    """The cut of most merit among those that leave at `least` so many rows on both sides; the first, on a tie.

    `values` (rows, any) are summed on each side. A category has no order, so it gets one from its levels' means of
    `order_levels_by` (rows, any).
    """
    counted = np.c_[np.ones(len(values)), values]  # the first column of each sum is then a number of rows
    best = None
    for column in columns:
        if column in dataset.categories:
            bins = _category_bins(dataset, column, order_levels_by)
        else:
            bins = dataset.binned.bins[column].astype(np.int64)
        sums = _membership(bins) @ counted

        left = np.cumsum(sums, axis=0)
        right = left[-1] - left
        allowed = np.flatnonzero(np.minimum(left[:, 0], right[:, 0]) >= least)
        if len(allowed) == 0:
            continue
        left_sums = left[allowed, 1:]
        right_sums = right[allowed, 1:]
        merits = merits_of(column, left_sums, right_sums)
        at = merits.round(_DECIMALS).argmax()
        if best is None or round(merits[at], _DECIMALS) > round(best.merit, _DECIMALS):
            best = ColumnCut(merits[at], column, bins <= allowed[at], left_sums[at], right_sums[at])
    return best


def _membership(level: np.ndarray) -> sparse.csc_array:
    """A matrix (levels, rows) with a 1 at each row's level. A product with it sums the rows of each level."""
    n_rows = len(level)
    return sparse.csc_array((np.ones(n_rows), level, np.arange(n_rows + 1)), (level.max() + 1, n_rows))


def held_out_level_means(dataset: Dataset, column: int, values: np.ndarray) -> np.ndarray:
    """For each row, the mean of `values` (rows, any) in its level of a category, by other rows alone."""
    level = dataset.categories[column]
    parts = dataset.parts(np.arange(len(level)), _PARTS)
    return held_out_means(level, values, np.ones(len(level)), parts, _PRIOR_ROWS)


def _category_bins(dataset: Dataset, column: int, values: np.ndarray) -> np.ndarray:
    """A bin for each row, by its level's mean of `values` along the direction in which the levels differ most.

    Among many levels, a row's own value would decide its bin, so its level's mean comes from other rows.
    """
    level = dataset.categories[column]
    if len(np.unique(level)) <= _FEW_LEVELS:
        means = means_by(level, values, np.ones(len(level)), _PRIOR_ROWS)
        return np.unique(_along_first_axis(means), return_inverse=True)[1]
    places = _along_first_axis(held_out_level_means(dataset, column, values))
    edges = np.quantile(places, np.linspace(0, 1, MOST_BINS + 1)[1:-1], method="lower")
    return np.searchsorted(edges, places)


def _along_first_axis(means: np.ndarray) -> np.ndarray:
    return (means * principal_axes(means, 1)[:, 0]).sum(axis=1)
