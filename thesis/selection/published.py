"""`FuseSelector(published=True)`: the thesis's algorithm, under the selector's clock and warm start."""

import sys
from itertools import pairwise

import numpy as np

from thesis.core.budget import Budget, long_search
from thesis.fuse.reward import TrainingSet
from thesis.fuse.search import PublishedSearch
from thesis.selection import checkpoints
from thesis.selection.request import FitRequest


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


def history(search: PublishedSearch) -> list[dict[str, float]]:
    """The mean reward and subset size, over spans of iterations that double in length."""
    ends = sorted({*(2**power for power in range(search.iterations.bit_length())), search.iterations})
    log, reward = search.tree.log_start, search.tree.reward
    return [
        {"iteration": b, "mean_reward": reward[a:b].mean(), "size": (log[b] - log[a]) / (b - a)}
        for a, b in pairwise([0, *ends])
    ]
