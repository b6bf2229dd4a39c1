"""Which splits and subsets to keep. A price for each unit of cost turns that into one pass over the tree.

Throughout, `costs` is what it costs to read each column of the data set.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from thesis.tools.core.numerics import LEAST_ERROR
from thesis.tools.core.ordering import without_repeats
from thesis.tools.local.regions import Region, ScoredSubset, cost_of

_PRICES = np.geomspace(1e-3, 1, 61)  # of a column of the usual cost, as a share of the target's variance
_CLEAR = 2.0  # standard errors, from which a lead is clear
# Costs and scores that agree to so many decimals are equal, so that rounding errors decide nothing.
_DECIMALS = 9
_ROUNDING_ERROR = 1e-9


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
        return self.cost <= limit + _ROUNDING_ERROR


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


def _at_price(costs: np.ndarray, region: Region, price: float) -> Policy:
    """The policy with the least held-out loss plus `price` times its cost."""
    unsplit = _unsplit(costs, region, _subset_at_price(costs, region, price))
    best = unsplit
    best_gain = 0.0
    for split in region.splits:
        divided = _side_by_side(_at_price(costs, split.left, price), _at_price(costs, split.right, price))
        row_gains = unsplit.losses - divided.losses
        gain = row_gains.sum() + price * (unsplit.cost - divided.cost)
        if not split.is_switch:  # it was chosen on these rows, as were its sides' subsets, so it must win clearly
            gain -= _CLEAR * np.linalg.norm(row_gains)
        if gain > best_gain + _ROUNDING_ERROR:
            best = divided
            best_gain = gain
    return best


def _subset_at_price(costs: np.ndarray, region: Region, price: float) -> ScoredSubset:
    totals = []
    for subset in region.subsets:
        charge = price * region.share * cost_of(costs, region.read, subset.columns)
        totals.append(subset.losses[region.rows].sum() + charge)
    return region.subsets[int(np.argmin(np.round(totals, _DECIMALS)))]


def frontier(costs: np.ndarray, root: Region) -> list[Policy]:
    """The policies that no other beats in both cost and held-out score, from the cheapest."""
    usual_columns = root.preferred.columns or root.order  # all columns, if none is preferred
    usual_cost = np.mean(costs[usual_columns])
    if usual_cost == 0:
        usual_cost = 1.0
    policies = [_at_price(costs, root, price / usual_cost) for price in _PRICES]
    policies.append(without_limit(costs, root))
    policies += unsplit_policies(costs, root)
    policies.sort(key=lambda policy: (round(policy.cost, _DECIMALS), -policy.score))

    kept: list[Policy] = []
    for policy in policies:
        if not kept or policy.score > kept[-1].score + _ROUNDING_ERROR:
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


def within_limit(costs: np.ndarray, root: Region, policies: list[Policy], limit: float) -> Policy:
    """The best of the `policies` with regions that the limit allows, if it clearly beats one subset for all rows.

    Otherwise all rows get the largest subset that held-out rows cannot tell from the best, since the search wanted
    more columns yet.
    """
    unsplit = [policy for policy in unsplit_policies(costs, root) if policy.is_within(limit)]
    best_unsplit = max(unsplit, key=lambda policy: policy.score)

    winners = []
    for policy in policies:
        if policy.is_within(limit) and len(policy.leaves) > 1:
            topped_up = _topped_up(costs, policy, limit)
            if _lead(topped_up, best_unsplit) > _CLEAR:
                winners.append(topped_up)
    if winners:
        return _merged(max(winners, key=lambda policy: round(policy.score, _DECIMALS)))

    as_good = [policy for policy in unsplit if _lead(best_unsplit, policy) < _CLEAR]
    return max(as_good, key=lambda policy: (policy.cost, policy.score))


class _Upgrade(NamedTuple):
    """A dearer subset for one leaf of a policy."""

    place: int  # of the leaf
    policy: Policy  # of that leaf's region alone
    gain_per_cost: float
    n_columns: int


def _topped_up(costs: np.ndarray, policy: Policy, limit: float) -> Policy:
    """Spend what is left of the limit, step by step, in the region where it buys most.

    Few rows cannot show a small gain. So where it seems to buy nothing, it goes to the shortest subset that extends
    a region's own and does no clear harm.
    """
    parts = [_unsplit(costs, leaf.region, leaf.subset) for leaf in policy.leaves]
    while upgrades := _upgrades(costs, parts, spare=limit - policy.cost):
        best = max(upgrades, key=lambda upgrade: (upgrade.gain_per_cost, -upgrade.n_columns))
        parts[best.place] = best.policy
        policy = reduce(_side_by_side, parts)
    return policy


def _upgrades(costs: np.ndarray, parts: list[Policy], spare: float) -> list[_Upgrade]:
    """The changes that cost at most `spare` more, and might be worth it. Each of the `parts` has one leaf."""
    upgrades = []
    for place, current in enumerate(parts):
        leaf = current.leaves[0]
        for other in unsplit_policies(costs, leaf.region):
            extra_cost = other.cost - current.cost
            if not _ROUNDING_ERROR < extra_cost <= spare + _ROUNDING_ERROR:
                continue
            columns = other.leaves[0].columns
            gain = other.score - current.score
            extends_harmlessly = set(leaf.columns) <= set(columns) and _lead(current, other) < _CLEAR
            if gain > 0 or extends_harmlessly:
                gain_per_cost = round(max(gain, 0) / extra_cost, _DECIMALS)
                upgrades.append(_Upgrade(place, other, gain_per_cost, len(columns)))
    return upgrades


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
