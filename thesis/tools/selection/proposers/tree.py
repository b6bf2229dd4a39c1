"""The thesis's search, with a tree for each fold. It proposes its best subsets, and its g-RAVE is one of the orders.

Its reward needs two classes. So a quantity is cut at its median, and each tree divides many classes
into two at random.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.common.schema import block_of
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.tools.core.fold import Fold
from thesis.tools.core.numerics import TINY
from thesis.tools.core.ordering import interleave_classes, top
from thesis.tools.core.screen import Group
from thesis.tools.selection import checkpoints, published
from thesis.tools.selection.proposers.discovery import Discovery

_MOST_ROWS = 1000  # searched for neighbours, rare classes first; an iteration's time grows with them
_MOST_COLUMNS = 16_384  # the strongest are searched; among more, most would never be scored
_MOST_ITERATIONS = 200_000  # of one tree, to use up `max_time`; it is the thesis's number
_USUAL_TREES = 6  # more folds than this share the effort of this many
_MOST_TREES = 10  # with more folds than this, some have no tree, and g-RAVE is not offered as an order
_ROUND = 1024  # iterations of each tree, after which the next has its turn
_CACHE_BYTES = 1 << 22  # for each tree's l-RAVE; the trees are all in memory at once


def tree_search(discovery: Discovery) -> Iterator[list[Group]]:
    """Grow the trees, and propose the best group within each one's most visited path.

    A warm start that has no saved trees grows them again from their seeds.
    """
    folds = [fold for fold in discovery.cv.folds if _target_varies(fold)][:_MOST_TREES]
    iterations = discovery.request.iterations or _default_iterations(discovery, len(folds))
    if not iterations or not discovery.promising() or discovery.budget.time_is_up():
        return
    columns = _columns_to_search(discovery)
    searches = _start(discovery, folds, columns)
    _run(discovery, searches, until=discovery.request.state["iterations"] + iterations)
    _keep(discovery, searches, columns)

    score_before = discovery.model.score
    yield _best_groups(discovery, searches, columns)
    for span in published.history(searches):
        discovery.history.append(span | {"score": score_before})
    if discovery.history:  # the time may have run out before the first iteration
        discovery.history[-1]["score"] = discovery.model.score


def _target_varies(fold: Fold) -> bool:
    return bool(np.ptp(fold.outputs, axis=0).any())


def _default_iterations(discovery: Discovery, n_trees: int) -> int:
    """The iterations of all trees together, when `max_iter` is not given."""
    has_two_classes = discovery.dataset.label.max() == 1
    if math.isfinite(discovery.budget.seconds) and not discovery.is_settled:
        for_each_tree = _MOST_ITERATIONS
    elif has_two_classes:  # in the benchmarks, g-RAVE's order won only there
        for_each_tree = discovery.effort.iterations
    else:
        for_each_tree = 0
    return for_each_tree * min(n_trees, _USUAL_TREES)


def _columns_to_search(discovery: Discovery) -> np.ndarray:
    """The strongest columns that vary, in rising order. They are the searches' features."""
    columns = np.sort(top(discovery.strengths[-1], _MOST_COLUMNS))
    return columns[discovery.dataset.binned.n_bins[columns] > 1]


def _start(discovery: Discovery, folds: list[Fold], columns: np.ndarray) -> list[PublishedSearch]:
    """A search for each fold, which goes on from its saved tree if it has one."""
    state = discovery.request.state
    searches = []
    for number, fold in enumerate(folds):
        search = _new_search(discovery, fold, columns, seed=state["seed"] * len(folds) + number)
        if number < len(state["trees"]):
            checkpoints.restore(search, state["trees"][number])
        searches.append(search)
    return searches


def _new_search(discovery: Discovery, fold: Fold, columns: np.ndarray, seed: int) -> PublishedSearch:
    request = discovery.request
    label = _two_classes(fold, seed)
    rows = interleave_classes(label)[:_MOST_ROWS]
    k = None if request.k is None else min(request.k, len(rows) - 1)
    groups = discovery.dataset.groups
    if groups is not None:
        groups = groups[fold.train[rows]]
    values = _values(discovery, fold, columns, rows)
    data = training_set(values, label[rows], k, request.m, groups)
    return PublishedSearch(data, request.parameters, seed, cache=_CACHE_BYTES)


def _two_classes(fold: Fold, seed: int) -> np.ndarray:
    """The target of a fold's training rows as 0 and 1, both of which occur."""
    centre = np.median(fold.outputs) if fold.dataset.regression else fold.mean
    sides = np.random.default_rng(seed).permutation(len(fold.mean)) % 2 - 0.5  # of each output, at random
    values = (fold.outputs - centre) @ sides
    if np.ptp(values) == 0:  # all the classes of this fold fell on one side
        values = fold.outputs.argmax(axis=1)
    second_largest = values[values < values.max()].max()
    threshold = np.clip(0, values.min(), second_largest)  # as near to 0 as leaves a row on each side
    return (values > threshold).astype(np.int64)


def _values(discovery: Discovery, fold: Fold, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(rows, columns) the user's numbers, as the thesis takes them.

    A table with text, or a column with gaps, goes by its codes instead.
    """
    dataset = discovery.dataset
    codes = fold.codes(columns.tolist(), rows).T
    table = block_of(discovery.table, dataset.source[fold.train[rows]], dataset.columns[columns])
    if isinstance(table, pd.DataFrame) and any(dtype.kind not in "biuf" for dtype in set(table.dtypes)):
        return codes
    if sparse.issparse(table):
        table = table.toarray()
    values = pd.DataFrame(table).to_numpy(float, na_value=np.nan)
    values = values / (np.abs(values).max(axis=0) + TINY)  # so that no square overflows
    has_gaps = np.isnan(values).any(axis=0)
    return np.where(has_gaps, codes, values)


def _run(discovery: Discovery, searches: list[PublishedSearch], until: int) -> None:
    """Go on to so many iterations in all. The trees take turns, so they are about level whenever time runs out."""
    budget = discovery.budget

    def advance(search: PublishedSearch, goal: int) -> None:
        while search.iterations < goal and not budget.time_is_up():
            published.step(search, goal, discovery.request)

    while _total_iterations(searches) < until and not budget.time_is_up():
        end_of_round = min(until, _total_iterations(searches) + len(searches) * _ROUND)
        goals = _even_goals([search.iterations for search in searches], end_of_round)
        list(budget.map(advance, searches, goals))


def _total_iterations(searches: list[PublishedSearch]) -> int:
    return sum(search.iterations for search in searches)


def _even_goals(done: list[int], total: int) -> list[int]:
    """Share `total` iterations as evenly as can be, among trees that have `done` some already.

    Ctrl-C may have left some trees ahead of their share. They keep what they have, and the others get less.
    """

    def goals(dealt: int) -> list[int]:
        """Deal out so many iterations, one to each tree in turn."""
        each, extra = divmod(dealt, len(done))
        shares = [each + 1] * extra + [each] * (len(done) - extra)
        return [max(share, has_done) for share, has_done in zip(shares, done, strict=True)]

    enough = bisect_left(range(total), total, key=lambda dealt: sum(goals(dealt)))
    return goals(enough)


def _keep(discovery: Discovery, searches: list[PublishedSearch], columns: np.ndarray) -> None:
    """Save the trees for a warm start, their outline for the user, and their g-RAVE for the ranking."""
    state = discovery.request.state
    state["trees"] = [checkpoints.saved(search) for search in searches]
    state["iterations"] = _total_iterations(searches)
    discovery.outline = checkpoints.outline(state["trees"], discovery.dataset.columns[columns])
    for search in searches:
        g_rave = np.zeros(len(discovery.dataset.columns))
        g_rave[columns] = np.nan_to_num(search.scores)
        discovery.g_raves.append(g_rave)


def _best_groups(discovery: Discovery, searches: list[PublishedSearch], columns: np.ndarray) -> list[Group]:
    """The most significant group within each tree's most visited path, best first."""
    residuals = discovery.residuals()
    terms = []
    for search in searches:
        term = residuals.best_term_within(columns[search.path].tolist())
        if term is not None:
            terms.append(term)
    terms.sort(key=lambda term: term.log_p)
    return [term.columns for term in terms]
