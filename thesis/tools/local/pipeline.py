"""One fit from start to end: grow the tree of regions, and choose what each row reads."""

from functools import partial
from typing import NamedTuple

import pandas as pd

from thesis.tools.local import choice
from thesis.tools.local.choice import Policy
from thesis.tools.local.growth import RegionGrower
from thesis.tools.local.savings import propose_saving
from thesis.tools.local.switches import propose_switch


class LocalSelection(NamedTuple):
    policy: Policy
    curve: pd.DataFrame  # the estimator's `curve_`


def select_regions(grower: RegionGrower, max_cost: float) -> LocalSelection:
    """Split at every switch. If rows then cost too much on average, seek savings too, and keep what fits the limit."""
    costs = grower.costs
    root = grower.root()
    grower.grow(root, partial(propose_switch, grower))
    policy = choice.without_limit(costs, root)

    is_too_dear = policy.cost > max_cost
    if is_too_dear:
        price = choice.price_at_limit(costs, root, max_cost)
        grower.grow(root, partial(propose_saving, grower, price))
    frontier = choice.frontier(costs, root)
    if is_too_dear:
        policy = choice.within_limit(costs, root, frontier, max_cost)

    curve = _curve({"global": choice.unsplit_policies(costs, root), "local": [*frontier, policy]})
    return LocalSelection(policy, curve)


def _curve(policies_by_kind: dict[str, list[Policy]]) -> pd.DataFrame:
    rows = []
    for kind, policies in policies_by_kind.items():
        rows += [(kind, policy.cost, policy.score, len(policy.leaves)) for policy in policies]
    curve = pd.DataFrame(rows, columns=["kind", "cost", "score", "regions"])
    return curve.drop_duplicates().sort_values(["kind", "cost"], ignore_index=True)
