"""`FuseSelector(published=True)`: the thesis's algorithm, under the selector's clock and warm start."""

import sys
from itertools import pairwise

import numpy as np

from thesis.fuse.reward import TrainingSet
from thesis.fuse.search import PublishedSearch
from thesis.tools.core.budget import Budget
from thesis.tools.core.effort import long_search
from thesis.tools.selection import checkpoints
from thesis.tools.selection.request import FitRequest


def run(rows: TrainingSet, request: FitRequest, budget: Budget) -> PublishedSearch:
    state = request.state
    search = PublishedSearch(rows, request.parameters, state["seed"])
    checkpoints.resumed(search, state["trees"][0] if state["trees"] else None)
    count = request.iterations or (sys.maxsize if np.isfinite(budget.seconds) else long_search(search.n_features))
    until = search.iterations + count
    while (before := search.iterations) < until and not (budget.time_is_up() and before):
        search.step(until)
        request.tick(search.iterations - before)
    state["trees"] = [checkpoints.saved(search)]
    return search


def history(searches: list[PublishedSearch]) -> list[dict[str, float]]:
    """The mean reward and subset size, over spans of iterations that double in length. The trees take turns."""
    trees = [(search.tree, search.iterations) for search in searches]
    order = np.argsort(np.concatenate([np.arange(count) for _, count in trees]), kind="stable")
    reward = np.concatenate([tree.reward[:count] for tree, count in trees])[order]
    size = np.concatenate([np.diff(tree.log_start[: count + 1]) for tree, count in trees])[order]
    ends = sorted({0, *(2**power for power in range(len(order).bit_length())), len(order)})
    return [{"iteration": b, "mean_reward": reward[a:b].mean(), "size": size[a:b].mean()} for a, b in pairwise(ends)]
