"""One fit from start to end: grow the tree of regions, and choose what each row reads."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.local import choice
from thesis.tools.local.choice import Policy
from thesis.tools.local.growth import RegionGrower
from thesis.tools.local.regions import Region
from thesis.tools.local.savings import propose_saving
from thesis.tools.local.switches import propose_switch


class LocalSelection(NamedTuple):
    policy: Policy
    curve: pd.DataFrame  # the estimator's `curve_`


def select_regions(grower: RegionGrower) -> LocalSelection:
    """Split at every switch. If rows then cost too much on average, seek savings too, and keep what fits the limit."""
    costs = grower.costs
    root = grower.root()
    grower.grow(root, partial(propose_switch, grower))
    policy = choice.without_limit(costs, root)
    if grower.weighs_costs:  # a small gain that the search gave up for a shorter subset may be worth its cost
        policy = choice.topped_up(costs, root, policy, np.inf, choice.CLEAR)
    if not policy.is_within(grower.limit):
        policy = _with_savings(grower, root)
    elif np.isfinite(grower.limit):
        policy = choice.topped_up(costs, root, policy, grower.limit)
        policy = choice.completed(costs, policy, grower.limit)

    frontier = choice.frontier(costs, root)
    curve = _curve({"global": choice.unsplit_policies(costs, root), "local": [*frontier, policy]})
    return LocalSelection(policy, curve)


def _with_savings(grower: RegionGrower, root: Region) -> Policy:
    """Seek savings at what a unit of cost buys at the limit. If much is then left over, seek those that it can buy."""
    costs = grower.costs
    limit = grower.limit
    grower.grow(root, partial(propose_saving, grower, choice.price_at_limit(costs, root, limit), False))
    policy = choice.within_limit(costs, root, limit)
    if choice.leaves_much_unspent(costs, root, policy, limit):
        grower.grow(root, partial(propose_saving, grower, choice.prices(costs, root)[0], True))
        policy = choice.within_limit(costs, root, limit)
    return policy


def _curve(policies_by_kind: dict[str, list[Policy]]) -> pd.DataFrame:
    rows = []
    for kind, policies in policies_by_kind.items():
        rows += [(kind, policy.cost, policy.score, len(policy.leaves)) for policy in policies]
    curve = pd.DataFrame(rows, columns=["kind", "cost", "score", "regions"])
    return curve.drop_duplicates().sort_values(["kind", "cost"], ignore_index=True)
