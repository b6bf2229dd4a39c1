"""A saving is a split after which one side can stop reading sooner, as when a cheap test settles the clear cases."""

import numpy as np

from thesis.tools.local.cuts import best_cut
from thesis.tools.local.growth import RegionGrower
from thesis.tools.local.regions import Region, RegionSplit, cost_of

_EARLY_COLUMNS = 3  # the first of the ranking beyond those already read: only after these may it pay to stop reading


def propose_saving(grower: RegionGrower, price: float, region: Region) -> RegionSplit | None:
    """The split whose two sides gain most from reading different subsets, at this `price` of a unit of cost."""
    rows = region.rows

    def merits_of(column: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        costs = [cost_of(grower.costs, subset.columns, region.read, [column]) for subset in region.subsets]
        charges = price * np.array(costs)
        return -(_least_total(left, charges) + _least_total(right, charges))

    losses = np.array([subset.losses[rows] for subset in region.subsets]).T
    outputs = grower.dataset.outputs[rows]
    cut = best_cut(
        grower.dataset,
        rows,
        columns=region.order[: len(region.read) + _EARLY_COLUMNS],
        values=np.c_[grower.row_shares[rows], losses],
        merits_of=merits_of,
        order_levels_by=outputs - outputs.mean(axis=0),
    )
    if cut is None:
        return None
    rule = grower.rule_on(region, cut.column, loss_if_left=np.where(cut.goes_left, -1.0, 1.0))
    if rule is None:
        return None
    return grower.split(region, rule, is_switch=False)


def _least_total(sums: np.ndarray, charges: np.ndarray) -> np.ndarray:
    """For one side of each cut, the held-out loss plus the charge of the subset that suits it best.

    `sums` (cuts, 1 + subsets) holds the side's share of all rows, and then its loss under each subset.
    """
    share = sums[:, :1]
    losses = sums[:, 1:]
    return (losses + share * charges).min(axis=1)
