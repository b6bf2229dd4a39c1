"""Where to split a region. Both kinds of proposal scan the cuts of some columns, with sums of held-out losses."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import principal_axes

LEAST_ROWS = 40  # of a region, and
LEAST_SHARE = 0.03  # of all rows: a smaller one can neither be searched nor save much
_FADED = 0.25  # of its use on one side, below which a column counts as switched off on the other


class Cut(NamedTuple):
    merit: float
    column: int  # its number in the data set
    left: np.ndarray  # for each of the region's rows
    detail: np.ndarray  # what the scan says of each subset or column at this cut


Scan = Callable[[int, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # from the sums on both sides of each cut


def is_large(dataset: Dataset, counts: np.ndarray) -> np.ndarray:
    return counts >= max(LEAST_ROWS, LEAST_SHARE * len(dataset.rows))


def _best_cut(
    dataset: Dataset, rows: np.ndarray, columns: Iterable[int], values: np.ndarray, scan: Scan, by: np.ndarray
) -> Cut | None:
    """`values` (rows, any) are summed. The levels of a category are put in the order of their means of `by`."""
    best, values = None, np.c_[np.ones(len(rows)), values]
    for column in columns:
        level = dataset.categories.get(column, dataset.binned.bins[column])[rows].astype(np.int64)
        members = sparse.csc_array((np.ones(len(rows)), level, np.arange(len(rows) + 1)), (level.max() + 1, len(rows)))
        sums, order = members @ values, np.arange(level.max() + 1)
        if column in dataset.categories:
            means = members @ by / (sums[:, :1] + 1)
            order = np.argsort(means @ principal_axes(means * np.sqrt(sums[:, :1]), 1)[:, 0], kind="stable")
        left = np.cumsum(sums[order], axis=0)
        right = left[-1] - left
        if len(cuts := np.flatnonzero(is_large(dataset, np.minimum(left[:, 0], right[:, 0])))):
            merits, details = scan(column, left[cuts, 1:], right[cuts, 1:])
            at = merits.round(6).argmax()
            if best is None or round(merits[at], 6) > round(best.merit, 6):
                best = Cut(merits[at], column, np.isin(level, order[: cuts[at] + 1]), details[at])
    return best


def switch(
    dataset: Dataset, rows: np.ndarray, columns: list[int], used: list[int], uses: np.ndarray, doubt: np.ndarray
) -> Cut | None:
    """The cut with the most evidence that some of the `used` columns matter on one side only.

    `uses` (rows, used) is what each takes off a row's held-out loss. It is measured against the `doubt` that the
    others leave, since nothing can be of use where they make the class certain. The detail is a z-score for each used
    column: above 0 if it matters on the left only, below if on the right only, and otherwise 0.
    """
    excess = uses - doubt * (uses.sum(axis=0) / doubt.sum(axis=0))

    def scan(column: int, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        use, room, squares = np.split(np.array([left, right]), 3, axis=2)
        rates, pooled = use / room, squares.sum(axis=0) / room.sum(axis=0)
        z = (rates[0] - rates[1]) / np.sqrt((np.maximum(squares, pooled * room) / room**2).sum(axis=0) + 1e-300)
        z *= (rates.min(axis=0) < _FADED * rates.max(axis=0)) & (rates.max(axis=0) > 0) & (np.array(used) != column)
        return (z**2).sum(axis=1), z

    return _best_cut(
        dataset, rows, columns, np.c_[uses, doubt, excess**2], scan, excess / (excess.std(axis=0) + 1e-300)
    )


def saving(
    dataset: Dataset, rows: np.ndarray, prices: dict[int, np.ndarray], losses: np.ndarray, shares: np.ndarray
) -> Cut | None:
    """The cut whose two sides gain most from reading different subsets. The detail is the place of each side's.

    `losses` (rows, subsets) are held out. `prices` has, for each column to cut on, what each subset costs with it.
    """

    def scan(column: int, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals = np.array([side[:, 1:] + side[:, :1] * prices[column] for side in (left, right)])
        return -totals.min(axis=2).sum(axis=0), totals.argmin(axis=2).T

    outputs = dataset.outputs[rows]
    return _best_cut(dataset, rows, prices, np.c_[shares, losses], scan, outputs - outputs.mean(axis=0))
