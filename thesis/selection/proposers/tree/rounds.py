"""Several trees search the residuals in rounds. After each round, their best subset is polished and proposed.

The number of trees and the ends of the rounds are fixed, so threads and interruptions change no result.
"""

import sys
from bisect import bisect_left
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from thesis.core.ordering import top
from thesis.core.screen import Group, reach
from thesis.fuse import tree
from thesis.selection import checkpoints
from thesis.selection.proposers.discovery import Discovery
from thesis.selection.proposers.tree.guided import GuidedSearch
from thesis.selection.proposers.tree.polish import polished
from thesis.selection.proposers.tree.problem import make_problem

_TREES = 8  # and so the most threads that the search can use
_MOST_COLUMNS = 4096  # the most promising. Among more, a group whose parts say nothing is not stumbled on
_FIRST_ROUND, _LONGEST_ROUND = 1024, 8192  # iterations, over all trees; each round doubles the total
_OLDEST = 50_000  # iterations after which a tree is replanted, which bounds memory
_CHALLENGERS = 4  # from each tree in each round: their rewards are too noisy to trust the best alone


def tree_search(discovery: Discovery) -> Iterator[list[Group]]:
    """Search until the iterations or the time are spent. New trees search what each new term leaves."""
    request, state = discovery.request, discovery.request.state
    for group in state["found"]:  # by the earlier fits of a warm start
        yield _best_term_in(discovery, group)
    searches, unfinished = list[GuidedSearch](), []
    done = state["spent"] + sum(int(saved["g_rave"]["size_count"][-1]) for saved in state["trees"])
    until = done + (request.iterations or _default_iterations(discovery))
    while done < until and discovery.promising() and not discovery.budget.time_is_up():
        searches = searches or _planted(discovery)
        end = state["reviewed"] + min(max(state["reviewed"], _FIRST_ROUND), _LONGEST_ROUND)
        best, reward = _run_round(discovery, searches, min(end, until - state["spent"]))
        done, terms = state["spent"] + sum(search.iterations for search in searches), len(discovery.terms)
        state["trees"] = [checkpoints.saved(search) for search in searches]
        if not state["found"]:
            state["outline"] = checkpoints.outline(state["trees"], state["columns"])
        yield _best_term_in(discovery, state["columns"][list(best)])
        if done < state["spent"] + end:  # a warm start will finish this round, and judge it anew
            unfinished = [discovery.entry(done, reward)]
            break
        state["history"].append(discovery.entry(done, reward))
        state["reviewed"] = end
        if len(discovery.terms) > terms:
            state["found"].append(state["columns"][list(best)])
            state.update(trees=[], columns=None, reviewed=0, spent=done)
            searches, until = [], until if request.iterations else done + _default_iterations(discovery)
    discovery.history += state["history"] + unfinished


def _default_iterations(discovery: Discovery) -> int:
    if discovery.is_settled:
        return 0
    if np.isfinite(discovery.budget.seconds):
        return sys.maxsize
    columns, effort = len(discovery.promising()), discovery.effort
    is_screened = reach(len(discovery.dataset.rows), columns, 3, effort.groups) >= columns  # every triple was
    return 0 if is_screened and discovery.beats_chance else effort.iterations


def _best_term_in(discovery: Discovery, columns: np.ndarray) -> list[Group]:
    """`columns` are places in the user's table."""
    term = discovery.residuals().within(discovery.dataset.place[columns].tolist())
    return [term.columns] if term else []


def _planted(discovery: Discovery) -> list[GuidedSearch]:
    """The trees of the search under way, or else new ones among the most promising columns."""
    dataset, request, state = discovery.dataset, discovery.request, discovery.request.state
    if state["columns"] is None:
        state["columns"] = dataset.columns[np.sort(discovery.promising()[:_MOST_COLUMNS])]
    problem = make_problem(dataset, dataset.place[state["columns"]], discovery.residuals().weighted[:, 0], request.k)
    seed = (state["seed"] + len(state["found"])) * _TREES
    return [
        checkpoints.resumed(GuidedSearch(problem, request.parameters, request.m, seed + i), saved)
        for i, saved in zip_longest(range(_TREES), state["trees"])
    ]


def _run_round(discovery: Discovery, searches: list[GuidedSearch], until: int) -> tuple[Group, float]:
    """Go on to so many iterations in all. Returns the round's best subset, polished, and its mean reward."""
    budget, reviewed = discovery.budget, discovery.request.state["reviewed"]

    def shares(level: int) -> list[int]:
        """Each tree's iterations, as even as they can be: an interruption may have left some trees ahead."""
        return [max(search.iterations, (level + _TREES - 1 - i) // _TREES) for i, search in enumerate(searches)]

    def work(search: GuidedSearch, share: int) -> None:
        if search.iterations == reviewed // _TREES < share and search.tree.used[tree.ITERATIONS] >= _OLDEST:
            search.replant()
        while (before := search.iterations) < share and not (budget.time_is_up() and before > reviewed // _TREES):
            search.step(share)
            discovery.request.tick(search.iterations - before)

    list(budget.map(work, searches, shares(bisect_left(range(until), until, key=lambda level: sum(shares(level))))))
    subsets, rewards = [], []
    for search in searches:
        end = search.tree.used[tree.ITERATIONS]
        if (start := end - (search.iterations - reviewed // _TREES)) < end:
            rewards.append(search.tree.reward[start:end])
            subsets += [search.tree.subset(start + i) for i in top(rewards[-1], _CHALLENGERS)]
    return polished(searches[0].problem, subsets, budget), float(np.concatenate(rewards).mean())
