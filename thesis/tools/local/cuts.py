"""The scan by which splits are found: every cut of some columns is judged by sums over its two sides."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import principal_axes

# A smaller region can neither be searched nor save much.
_LEAST_ROWS = 40
_LEAST_SHARE = 0.03  # of all rows
_DECIMALS = 6  # merits are compared to so many, so that rounding errors break no tie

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
    rows: np.ndarray,
    columns: Iterable[int],
    values: np.ndarray,
    merits_of: CutMerits,
    order_levels_by: np.ndarray,
) -> ColumnCut | None:
    """The cut of most merit among those that leave enough rows on both sides; the first, on a tie.

    `values` (rows, any) are summed on each side. A category has no order, so its levels are put in the order of their
    means of `order_levels_by` (rows, any).
    """
    counted = np.c_[np.ones(len(rows)), values]  # the first column of each sum is then a number of rows
    best = None
    for column in columns:
        level = dataset.categories.get(column, dataset.binned.bins[column])[rows].astype(np.int64)
        members = _membership(level)
        sums = members @ counted
        order = np.arange(len(sums))
        if column in dataset.categories:
            order = _order_of_levels(members @ order_levels_by, counts=sums[:, :1])

        left = np.cumsum(sums[order], axis=0)
        right = left[-1] - left
        allowed = np.flatnonzero(np.minimum(left[:, 0], right[:, 0]) >= least_rows(dataset))
        if len(allowed) == 0:
            continue
        left_sums = left[allowed, 1:]
        right_sums = right[allowed, 1:]
        merits = merits_of(column, left_sums, right_sums)
        at = merits.round(_DECIMALS).argmax()
        if best is None or round(merits[at], _DECIMALS) > round(best.merit, _DECIMALS):
            goes_left = np.isin(level, order[: allowed[at] + 1])
            best = ColumnCut(merits[at], column, goes_left, left_sums[at], right_sums[at])
    return best


def _membership(level: np.ndarray) -> sparse.csc_array:
    """A matrix (levels, rows) with a 1 at each row's level. A product with it sums the rows of each level."""
    n_rows = len(level)
    return sparse.csc_array((np.ones(n_rows), level, np.arange(n_rows + 1)), (level.max() + 1, n_rows))


def _order_of_levels(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The levels, along the direction in which their means differ most."""
    means = sums / (counts + 1)
    direction = principal_axes(means * np.sqrt(counts), 1)[:, 0]
    return np.argsort(means @ direction, kind="stable")
