"""Which splits and subsets to keep. A price for each unit of cost turns that into one pass over the tree.

Throughout, `costs` is what it costs to read each column of the data set.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from thesis.tools.core.numerics import LEAST_ERROR
from thesis.tools.core.ordering import without_repeats
from thesis.tools.local.regions import ROUNDING_ERROR, Region, ScoredSubset, cost_of

_PRICES = np.geomspace(1e-3, 1, 61)  # of a column of the usual cost, as a share of the target's variance
CLEAR = 2.0  # standard errors, from which a lead is clear
_SETTLED = 0.25  # a region has no doubt worth paying for if its rows lose less than this share of what all do
_NEARLY_ALL = 0.9  # of the limit
# Costs and scores that agree to so many decimals are equal, so that rounding errors decide nothing.
_DECIMALS = 9


class Leaf(NamedTuple):
    """A region that is split no further, and the subset that it reads."""

    region: Region
    subset: ScoredSubset

    @property
    def columns(self) -> list[int]:
        """All that its rows read, with the columns of the rules first."""
        return without_repeats(self.region.read, self.subset.columns)


class Policy(NamedTuple):
    """What each row of a region reads."""

    leaves: list[Leaf]
    losses: np.ndarray  # held out, for each row of the data set
    cost: float  # the mean over all rows, with none for those outside its leaves

    @property
    def score(self) -> float:
        return float(1 - self.losses.sum())

    def is_within(self, limit: float) -> bool:
        return self.cost <= limit + ROUNDING_ERROR


def _unsplit(costs: np.ndarray, region: Region, subset: ScoredSubset) -> Policy:
    """All the rows of a region read one subset."""
    losses = np.zeros_like(subset.losses)
    losses[region.rows] = subset.losses[region.rows]
    cost = cost_of(costs, region.read, subset.columns) * region.share
    return Policy([Leaf(region, subset)], losses, cost)


def unsplit_policies(costs: np.ndarray, region: Region) -> list[Policy]:
    """For each of a region's subsets, the policy in which all its rows read that one."""
    return [_unsplit(costs, region, subset) for subset in region.subsets]


def _side_by_side(left: Policy, right: Policy) -> Policy:
    return Policy(left.leaves + right.leaves, left.losses + right.losses, left.cost + right.cost)


def _lead(policy: Policy, other: Policy) -> float:
    """How far one policy's score is above another's, in standard errors."""
    standard_error = float(np.linalg.norm(policy.losses - other.losses))
    return (policy.score - other.score) / (standard_error + LEAST_ERROR)


def without_limit(costs: np.ndarray, region: Region) -> Policy:
    """Keep every switch, and in each region the subset that it prefers."""
    for split in region.splits:
        if split.is_switch:
            return _side_by_side(without_limit(costs, split.left), without_limit(costs, split.right))
    return _unsplit(costs, region, region.preferred)


def _at_price(costs: np.ndarray, region: Region, price: float, is_limited: bool) -> Policy:
    """The policy with the least held-out loss plus `price` times its cost.

    If `is_limited`, no region reads more than its allowance.
    """
    unsplit = _unsplit(costs, region, _subset_at_price(costs, region, price, is_limited))
    best = unsplit
    best_gain = 0.0
    for split in region.splits:
        if is_limited and not region.can_afford(costs, split.left.read):
            continue
        sides = [_at_price(costs, side, price, is_limited) for side in (split.left, split.right)]
        divided = _side_by_side(*sides)
        row_gains = unsplit.losses - divided.losses
        gain = row_gains.sum() + price * (unsplit.cost - divided.cost)
        if not split.is_switch:  # it was chosen on these rows, as were its sides' subsets, so it must win clearly
            gain -= CLEAR * np.linalg.norm(row_gains)
        if gain > best_gain + ROUNDING_ERROR:
            best = divided
            best_gain = gain
    return best


def _subset_at_price(costs: np.ndarray, region: Region, price: float, is_limited: bool) -> ScoredSubset:
    totals = []
    for subset in region.subsets:
        charge = price * region.share * cost_of(costs, region.read, subset.columns)
        is_too_dear = is_limited and not region.can_afford(costs, subset.columns)
        totals.append(np.inf if is_too_dear else subset.losses[region.rows].sum() + charge)
    return region.subsets[int(np.argmin(np.round(totals, _DECIMALS)))]


def prices(costs: np.ndarray, root: Region) -> np.ndarray:
    """The prices of a unit of cost that are tried, from the lowest. No gain below that one is worth its cost."""
    usual_columns = root.preferred.columns or root.order  # all columns, if none is preferred
    usual_cost = np.mean(costs[usual_columns])
    return _PRICES / (usual_cost or 1.0)


def frontier(costs: np.ndarray, root: Region) -> list[Policy]:
    """The policies that no other beats in both cost and held-out score, from the cheapest."""
    policies = [_at_price(costs, root, price, is_limited=False) for price in prices(costs, root)]
    policies.append(without_limit(costs, root))
    policies += unsplit_policies(costs, root)
    policies.sort(key=lambda policy: (round(policy.cost, _DECIMALS), -policy.score))

    kept: list[Policy] = []
    for policy in policies:
        if not kept or policy.score > kept[-1].score + ROUNDING_ERROR:
            kept.append(policy)
    return kept


def price_at_limit(costs: np.ndarray, root: Region, limit: float) -> float:
    """What a unit of cost buys at the limit: the slope between the two subsets whose mixture does best there."""
    points = [(cost_of(costs, root.read, subset.columns), subset.losses.sum()) for subset in root.subsets]
    mixtures = []
    for cheap_cost, cheap_loss in points:
        for dear_cost, dear_loss in points:
            if cheap_cost <= limit < dear_cost:
                slope = (cheap_loss - dear_loss) / (dear_cost - cheap_cost)
                loss_at_limit = cheap_loss - slope * (limit - cheap_cost)
                mixtures.append((loss_at_limit, slope))
    _, best_slope = min(mixtures, default=(0.0, 0.0))
    return max(best_slope, _PRICES[0] / limit)


def within_limit(costs: np.ndarray, root: Region, limit: float) -> Policy:
    """The best policy with regions that the limit allows, if it clearly beats the best subset for all rows."""
    unsplit = [policy for policy in unsplit_policies(costs, root) if policy.is_within(limit)]
    best_unsplit = max(unsplit, key=lambda policy: policy.score)
    filled = [topped_up(costs, root, policy, limit) for policy in _trees(costs, root, limit)]
    winners = [policy for policy in filled if _lead(policy, best_unsplit) > CLEAR]
    best = max(winners, key=lambda policy: round(policy.score, _DECIMALS), default=best_unsplit)
    return _merged(completed(costs, best, limit))


def _trees(costs: np.ndarray, root: Region, limit: float) -> list[Policy]:
    """The policies with regions that are best at some price. One that exceeds the limit keeps only its rules."""
    trees = {}
    for price in prices(costs, root):
        policy = _at_price(costs, root, price, is_limited=True)
        if not policy.is_within(limit):
            policy = reduce(_side_by_side, [_cheapest(costs, leaf.region) for leaf in policy.leaves])
        if len(policy.leaves) > 1 and policy.is_within(limit):
            trees[tuple((id(leaf.region), id(leaf.subset)) for leaf in policy.leaves)] = policy
    return list(trees.values())


def _cheapest(costs: np.ndarray, region: Region) -> Policy:
    return min(unsplit_policies(costs, region), key=lambda policy: (round(policy.cost, _DECIMALS), -policy.score))


def topped_up(costs: np.ndarray, root: Region, policy: Policy, limit: float, least_lead: float = 0.0) -> Policy:
    """Spend what is left of the limit, step by step, in the region where it buys most.

    Each step must gain in held-out rows, by more than `least_lead` standard errors. What buys nothing is not spent.
    """
    least_price = prices(costs, root)[0]

    def value(current: Policy, other: Policy) -> float:
        gain_per_cost = (other.score - current.score) / (other.cost - current.cost)
        return gain_per_cost if gain_per_cost >= least_price and _lead(other, current) > least_lead else 0.0

    return _upgraded(costs, policy, limit, value)


def completed(costs: np.ndarray, policy: Policy, limit: float) -> Policy:
    """Spend what is left on columns that the search chose, in the regions with most doubt, where they do no clear harm.

    The search has shown that they matter, and a region's few rows cannot show a small gain.
    """
    mean_loss = 1 - policy.score

    def value(current: Policy, other: Policy) -> float:
        leaf = current.leaves[0]
        columns = set(other.leaves[0].columns)
        doubt = (1 - current.score) / leaf.region.share
        searched = leaf.region.searched
        is_extension = set(leaf.columns) < columns <= {*leaf.columns, *searched.preferred.columns, *searched.leftovers}
        if not is_extension or doubt < _SETTLED * mean_loss or _lead(current, other) > CLEAR:
            return 0.0
        return doubt / len(columns)

    return _upgraded(costs, policy, limit, value)


def _upgraded(costs: np.ndarray, policy: Policy, limit: float, value: Callable[[Policy, Policy], float]) -> Policy:
    """Give one leaf after another a dearer subset, as long as a change within the limit has a `value` above 0."""
    parts = [_unsplit(costs, leaf.region, leaf.subset) for leaf in policy.leaves]
    offers = [unsplit_policies(costs, leaf.region) for leaf in policy.leaves]
    while True:
        upgrades = []
        for place, current in enumerate(parts):
            for other in offers[place]:
                if ROUNDING_ERROR < other.cost - current.cost <= limit - policy.cost + ROUNDING_ERROR:
                    upgrades.append((round(value(current, other), _DECIMALS), place, other))
        best_value, place, other = max(upgrades, key=lambda upgrade: upgrade[0], default=(0.0, 0, policy))
        if best_value <= 0:
            return policy
        parts[place] = other
        policy = reduce(_side_by_side, parts)


def leaves_much_unspent(costs: np.ndarray, root: Region, policy: Policy, limit: float) -> bool:
    """Whether a policy falls well short of the limit, although reading more would clearly gain."""
    return policy.cost < _NEARLY_ALL * limit and _lead(without_limit(costs, root), policy) > CLEAR


def _merged(policy: Policy) -> Policy:
    """The same policy, without the splits whose two sides read the same columns."""
    leaves: list[Leaf] = []
    for leaf in policy.leaves:
        while leaves and leaf.region.parent and _are_twins(leaves[-1], leaf):
            leaves.pop()
            leaf = Leaf(leaf.region.parent, ScoredSubset(leaf.columns, policy.losses))
        leaves.append(leaf)
    return policy._replace(leaves=leaves)


def _are_twins(first: Leaf, second: Leaf) -> bool:
    """Whether two leaves are the sides of one split, and read the same columns."""
    return first.region.parent is second.region.parent and set(first.columns) == set(second.columns)
