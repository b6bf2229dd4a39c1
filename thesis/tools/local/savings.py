"""A saving is a split after which one side can stop reading sooner, as when a cheap test settles the clear cases."""

from typing import NamedTuple

import numpy as np

from thesis.tools.core.ordering import without_repeats
from thesis.tools.local.cuts import ColumnCut, best_cut, least_rows
from thesis.tools.local.growth import RegionGrower
from thesis.tools.local.regions import ROUNDING_ERROR, Region, RegionSplit, cost_of
from thesis.tools.local.rules import SplitRule

_EARLY_COLUMNS = 3  # of a subset, beyond those already read: only after these may it pay to stop reading


class _Offers(NamedTuple):
    """The subsets from which each side of a cut on one column may choose."""

    subsets: list[frozenset[int]]  # each with that column
    costs: np.ndarray  # of each subset
    price: float  # of a unit of cost
    spendable: float  # by both sides together, as a part of the mean cost of all rows

    def totals(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The loss plus the charge (cuts, subsets, subsets) of each pair of subsets; infinite if it is too dear.

        Each side's sums (cuts, 1 + subsets) hold its share of all rows, and then its loss under each subset.
        """
        spent = (left[:, :1] * self.costs)[:, :, None] + (right[:, :1] * self.costs)[:, None, :]
        losses = left[:, 1:, None] + right[:, None, 1:]
        return np.where(spent <= self.spendable + ROUNDING_ERROR, losses + self.price * spent, np.inf)


def propose_saving(grower: RegionGrower, price: float, must_fit: bool, region: Region) -> RegionSplit | None:
    """The split whose two sides gain most from reading different subsets, at this `price` of a unit of cost.

    Unless the two `must_fit` the region's allowance, they may exceed it, since further splits can bring them in reach.
    """
    rule = _best_rule(grower, region, price, spendable=region.allowance * region.share if must_fit else np.inf)
    if rule is None or any(split.left.path[-1].rule == rule for split in region.splits):
        return None
    return grower.split(region, rule, is_switch=False)


def _best_rule(grower: RegionGrower, region: Region, price: float, spendable: float) -> SplitRule | None:
    """The rule of the best cut that yields one. A cut whose sides would read the same columns yields none."""
    rows = region.rows
    losses = np.array([subset.losses[rows] for subset in region.subsets]).T
    values = np.c_[grower.row_shares[rows], losses]
    outputs = grower.dataset.outputs[rows]

    offers = {}
    for column in _early_columns(region, grower.costs):
        subsets = [frozenset([*region.read, column, *subset.columns]) for subset in region.subsets]
        costs = np.array([cost_of(grower.costs, sorted(subset)) for subset in subsets])
        offers[column] = _Offers(subsets, costs, price, spendable)

    def merits_of(column: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return -offers[column].totals(left, right).min(axis=(1, 2))

    least = least_rows(grower.dataset)
    while cut := best_cut(region.cv.dataset, least, offers, values, merits_of, outputs - outputs.mean(axis=0)):
        rule = _placed_rule(grower, region, cut, offers.pop(cut.column), values)
        if rule is not None:
            return rule
    return None


def _early_columns(region: Region, costs: np.ndarray) -> list[int]:
    """The columns already read, and the first that the region can afford in its ranking and in each subset."""
    ranked = [column for column in region.order if region.can_afford(costs, [column])]
    known = set().union(*(subset.columns for subset in region.subsets))
    early = [column for column in ranked if column in known][: len(region.read) + _EARLY_COLUMNS]
    firsts = [without_repeats(region.read, subset.columns)[: len(region.read) + 1] for subset in region.subsets]
    return [column for column in without_repeats(early, *firsts) if region.can_afford(costs, [column])]


def _placed_rule(
    grower: RegionGrower, region: Region, cut: ColumnCut, offers: _Offers, values: np.ndarray
) -> SplitRule | None:
    """Move a cut to where one side's subset stops beating the other's, unless that leaves a side too small or dear."""
    totals = offers.totals(cut.left_sums[None], cut.right_sums[None])[0]
    left, right = np.unravel_index(totals.argmin(), totals.shape)
    if offers.subsets[left] == offers.subsets[right]:
        return None
    shares = values[:, 0]
    row_totals = values[:, 1:] + offers.price * shares[:, None] * offers.costs
    rule = grower.rule_on(region, cut.column, loss_if_left=row_totals[:, left] - row_totals[:, right])
    if cut.column in grower.dataset.categories:  # its cut may part the rows of a level, and so is no rule
        return rule

    goes_left = grower.goes_left(region, rule) if rule else None
    if goes_left is not None:
        spent = shares @ np.where(goes_left, offers.costs[left], offers.costs[right])
        if spent <= offers.spendable:
            return rule
    return grower.rule_on(region, cut.column, loss_if_left=np.where(cut.goes_left, -1.0, 1.0))
