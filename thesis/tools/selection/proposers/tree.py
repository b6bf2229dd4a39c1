"""The thesis's search, with a tree for each fold. It proposes its best subsets, and its g-RAVE is one of the orders.

Its reward needs two classes. So a quantity is cut at its median, and each tree parts many classes in its own way.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.common.schema import block_of
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.tools.core.fold import Fold
from thesis.tools.core.ordering import interleave_classes, top
from thesis.tools.core.screen import Group
from thesis.tools.selection import checkpoints, published
from thesis.tools.selection.proposers.discovery import Discovery

_MOST_ROWS = 1000  # searched for neighbours, rare classes first; an iteration's time grows with them
_MOST_COLUMNS = 16_384  # the most promising. Among more, most would never be scored
_MOST_ITERATIONS = 200_000  # of one tree, to use up `max_time`: the thesis's number
_USUAL_TREES, _MOST_TREES = 6, 10  # more folds share the usual effort; with too many, g-RAVE orders nothing
_ROUND = 1024  # iterations of each tree, after which the next has its turn


def _values(discovery: Discovery, fold: Fold, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The user's own numbers, as the thesis takes them. A table with text, or a column with gaps, goes by its codes."""
    dataset, codes = discovery.dataset, fold.codes(columns.tolist(), rows).T
    table = block_of(discovery.table, dataset.source[fold.train[rows]], dataset.columns[columns])
    if isinstance(table, pd.DataFrame) and not all(kind.kind in "biuf" for kind in set(table.dtypes)):
        return codes
    values = pd.DataFrame(table.toarray() if sparse.issparse(table) else table).to_numpy(float, na_value=np.nan)
    values = values / (np.abs(values).max(axis=0) + 1e-300)  # so that no square overflows
    return np.where(np.isnan(values).any(axis=0), codes, values)


def _planted(discovery: Discovery, fold: Fold, columns: np.ndarray, seed: int) -> PublishedSearch:
    dataset, request = discovery.dataset, discovery.request
    mixture = np.random.default_rng(seed).permutation(len(fold.mean)) % 2 - 0.5
    values = (fold.outputs - (np.median(fold.outputs) if dataset.regression else fold.mean)) @ mixture
    values = values if np.ptp(values) else fold.outputs.argmax(axis=1)  # the fold's classes all fell on one side
    label = (values > np.clip(0, values.min(), values[values < values.max()].max())).astype(np.int64)
    rows = interleave_classes(label)[:_MOST_ROWS]
    k, groups = request.k and min(request.k, len(rows) - 1), dataset.groups
    groups = None if groups is None else groups[fold.train[rows]]
    data = training_set(_values(discovery, fold, columns, rows), label[rows], k, request.m, groups)
    return PublishedSearch(data, request.parameters, seed, cache=1 << 22)


def _run(discovery: Discovery, searches: list[PublishedSearch], until: int) -> None:
    """Go on to so many iterations in all, shared as evenly as can be: Ctrl-C may have left some trees ahead."""
    budget, count = discovery.budget, len(searches)

    def shares(level: int) -> list[int]:
        return [max(search.iterations, (level + count - 1 - i) // count) for i, search in enumerate(searches)]

    def work(search: PublishedSearch, share: int) -> None:
        while (before := search.iterations) < share and not budget.time_is_up():
            search.step(share)
            discovery.request.tick(search.iterations - before)

    while (done := sum(shares(0))) < until and not budget.time_is_up():
        end = min(until, done + count * _ROUND)
        list(budget.map(work, searches, shares(bisect_left(range(end), end, key=lambda level: sum(shares(level))))))


def tree_search(discovery: Discovery) -> Iterator[list[Group]]:
    """A warm start that has no saved trees grows them again from their seeds."""
    dataset, request, state = discovery.dataset, discovery.request, discovery.request.state
    folds = [fold for fold in discovery.cv.folds if np.ptp(fold.outputs, axis=0).any()][:_MOST_TREES]
    usual = discovery.effort.iterations * (dataset.label.max() == 1)  # only for two classes has its order won
    if math.isfinite(discovery.budget.seconds) and not discovery.is_settled:
        usual = _MOST_ITERATIONS
    more = request.iterations or usual * min(len(folds), _USUAL_TREES)
    if not (more and discovery.promising()) or discovery.budget.time_is_up():
        return
    columns = np.sort(top(discovery.effects[-1], _MOST_COLUMNS))
    columns = columns[dataset.binned.levels[columns] > 1]
    searches = [
        checkpoints.resumed(_planted(discovery, fold, columns, state["seed"] * len(folds) + i), saved)
        for i, (fold, saved) in enumerate(zip_longest(folds, state["trees"][: len(folds)]))
    ]
    _run(discovery, searches, state["iterations"] + more)
    state.update(trees=list(map(checkpoints.saved, searches)), iterations=sum(one.iterations for one in searches))
    discovery.outline = checkpoints.outline(state["trees"], dataset.columns[columns])
    for search in searches:
        discovery.raves.append(np.zeros(len(dataset.columns)))
        discovery.raves[-1][columns] = np.nan_to_num(search.scores)
    residuals = discovery.residuals()
    terms = [residuals.within(columns[search.path].tolist()) for search in searches]
    before = discovery.model.score
    yield [term.columns for term in sorted(filter(None, terms), key=lambda term: term.log_p)]
    discovery.history += [row | {"score": before} for row in published.history(searches)]
    discovery.history[-1]["score"] = discovery.model.score
