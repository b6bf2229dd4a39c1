"""`FuseSelector(published=True)`: the thesis's algorithm, under the selector's clock and warm start."""

import math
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
    """Start one tree, or go on with the saved one, and save it again."""
    state = request.state
    search = PublishedSearch(rows, request.parameters, state["seed"])
    if state["trees"]:
        checkpoints.restore(search, state["trees"][0])
    until = search.iterations + _iterations(request, budget, search.n_features)
    while search.iterations < until:
        if budget.time_is_up() and search.iterations > 0:  # without any iteration there would be no result
            break
        step(search, until, request)
    state["trees"] = [checkpoints.saved(search)]
    return search


def _iterations(request: FitRequest, budget: Budget, n_features: int) -> int:
    if request.iterations:
        return request.iterations
    if math.isfinite(budget.seconds):
        return sys.maxsize  # the clock will end the search
    return long_search(n_features)


def step(search: PublishedSearch, until: int, request: FitRequest) -> None:
    """Run one short chunk of the iterations up to `until`, and report the progress."""
    before = search.iterations
    search.step(until)
    request.on_progress(search.iterations - before)


def history(searches: list[PublishedSearch]) -> list[dict[str, float]]:
    """The mean reward and subset size, over spans of iterations that double in length."""
    numbers = []
    rewards = []
    sizes = []
    for search in searches:
        numbers.append(np.arange(search.iterations))
        rewards.append(search.tree.reward[: search.iterations])
        sizes.append(np.diff(search.tree.log_start[: search.iterations + 1]))
    # Several trees are counted as if they took turns, one iteration at a time.
    in_turns = np.argsort(np.concatenate(numbers), kind="stable")
    reward = np.concatenate(rewards)[in_turns]
    size = np.concatenate(sizes)[in_turns]

    total = len(in_turns)
    powers_of_two = [2**power for power in range(total.bit_length())]
    spans = pairwise(sorted({0, *powers_of_two, total}))
    return [
        {"iteration": end, "mean_reward": reward[start:end].mean(), "size": size[start:end].mean()}
        for start, end in spans
    ]
