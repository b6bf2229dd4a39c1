"""Which splits and subsets to keep. A price for each unit of cost turns that into one pass over the tree."""

from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from thesis.tools.core.ordering import joined
from thesis.tools.local.growth import Growth, Option, Region
from thesis.tools.local.rules import Rule

_PRICES = np.geomspace(1e-3, 1, 61)  # of a column of the usual cost, as a share of the target's variance
_PROOF = 2.0  # standard errors

Path = list[tuple[Rule, bool]]  # each rule on the way to a region, and whether it goes left


class Leaf(NamedTuple):
    path: Path
    region: Region
    option: Option

    @property
    def columns(self) -> list[int]:
        return joined(self.region.read, self.option.columns)


class Policy(NamedTuple):
    leaves: list[Leaf]
    losses: np.ndarray  # held out, for each row of the data set
    cost: float  # the mean over all rows, with none for those outside its leaves

    @property
    def score(self) -> float:
        return float(1 - self.losses.sum())


def stop(growth: Growth, region: Region, option: Option, path: Path) -> Policy:
    losses = np.zeros_like(option.losses)
    losses[region.rows] = option.losses[region.rows]
    cost = growth.cost(region.read, option.columns) * growth.shares[region.rows].sum()
    return Policy([Leaf(path, region, option)], losses, cost)


def _both(left: Policy, right: Policy) -> Policy:
    return Policy(left.leaves + right.leaves, left.losses + right.losses, left.cost + right.cost)


def unlimited(growth: Growth, region: Region, path: Path) -> Policy:
    """Every switch, and in each region the subset that its own search chose."""
    for rule, left, right, is_switch in region.branches:
        if is_switch:
            return _both(
                unlimited(growth, left, [*path, (rule, True)]), unlimited(growth, right, [*path, (rule, False)])
            )
    return stop(growth, region, region.own, path)


def _at_price(growth: Growth, region: Region, price: float, path: Path) -> Policy:
    """A split that only saves cost was chosen on these rows, as were its sides' subsets, so it must win clearly."""
    share = growth.shares[region.rows].sum()
    totals = [
        one.losses[region.rows].sum() + price * share * growth.cost(region.read, one.columns) for one in region.options
    ]
    best = stopped = stop(growth, region, region.options[int(np.argmin(np.round(totals, 9)))], path)
    lead = 0.0
    for rule, left, right, is_switch in region.branches:
        split = _both(*(_at_price(growth, side, price, [*path, (rule, side is left)]) for side in (left, right)))
        change = stopped.losses - split.losses
        gain = change.sum() + price * (stopped.cost - split.cost) - _PROOF * (not is_switch) * np.linalg.norm(change)
        if gain > lead + 1e-9:
            best, lead = split, gain
    return best


def frontier(growth: Growth, root: Region) -> list[Policy]:
    """From the cheapest: the policies that no other beats in both cost and held-out score."""
    usual = np.mean(growth.costs[root.own.columns or root.order]) or 1.0
    found = [_at_price(growth, root, price / usual, []) for price in _PRICES]
    found += [unlimited(growth, root, []), *(stop(growth, root, option, []) for option in root.options)]
    kept: list[Policy] = []
    for policy in sorted(found, key=lambda policy: (round(policy.cost, 9), -policy.score)):
        if not kept or policy.score > kept[-1].score + 1e-9:
            kept.append(policy)
    return kept


def _topped_up(growth: Growth, policy: Policy, limit: float) -> Policy:
    """What is left of the limit goes, step by step, to the region in which it buys most.

    Where it buys nothing that few rows can show, it goes to the shortest subset that it does not clearly harm.
    """
    while True:
        parts, offers = [stop(growth, leaf.region, leaf.option, leaf.path) for leaf in policy.leaves], []
        for place, (leaf, part) in enumerate(zip(policy.leaves, parts, strict=True)):
            for other in (stop(growth, leaf.region, option, leaf.path) for option in leaf.region.options):
                columns, price, gain = other.leaves[0].columns, other.cost - part.cost, other.score - part.score
                extends = set(leaf.columns) <= set(columns) and _lead(part, other) < _PROOF
                if 1e-9 < price <= limit - policy.cost + 1e-9 and (gain > 0 or extends):
                    offers.append(((round(max(gain, 0) / price, 9), -len(columns)), place, other))
        if not offers:
            return policy
        _, place, parts[place] = max(offers, key=lambda offer: offer[0])
        policy = reduce(_both, parts)


def _merged(policy: Policy) -> Policy:
    """Without the splits whose two sides read the same columns."""
    leaves: list[Leaf] = []
    for leaf in policy.leaves:
        while leaves and leaf.region.above and leaves[-1].region.above is leaf.region.above:
            if set(leaves[-1].columns) != set(leaf.columns):
                break
            leaf = Leaf(leaves.pop().path[:-1], leaf.region.above, Option(leaf.columns, policy.losses))
        leaves.append(leaf)
    return policy._replace(leaves=leaves)


def _lead(policy: Policy, other: Policy) -> float:
    """In standard errors."""
    return (policy.score - other.score) / (float(np.linalg.norm(policy.losses - other.losses)) + 1e-12)


def within(growth: Growth, root: Region, policies: list[Policy], limit: float) -> Policy:
    """The best regions within the limit, if they clearly beat one subset for all rows.

    That subset is the largest that held-out rows cannot tell from the best, since the search wanted more columns yet.
    """
    subsets = [one for one in (stop(growth, root, option, []) for option in root.options) if one.cost <= limit + 1e-9]
    best = max(subsets, key=lambda one: one.score)
    subset = max((one for one in subsets if _lead(best, one) < _PROOF), key=lambda one: (one.cost, one.score))
    split = [_topped_up(growth, one, limit) for one in policies if one.cost <= limit + 1e-9 and len(one.leaves) > 1]
    proven = [one for one in split if _lead(one, best) > _PROOF]
    return _merged(max(proven, key=lambda one: round(one.score, 9), default=subset))


def price_at(growth: Growth, root: Region, limit: float) -> float:
    """What a unit of cost buys at the limit: the slope between the two subsets whose mixture does best there."""
    points = [(growth.cost(root.read, option.columns), option.losses.sum()) for option in root.options]
    lines = [
        (loss - (slope := (loss - less) / (more - cost)) * (limit - cost), slope)
        for (cost, loss), (more, less) in product(points, points)
        if cost <= limit < more
    ]
    return max(min(lines, default=(0.0, 0.0))[1], _PRICES[0] / limit)
