"""The search for one set. Screens propose where to start, and FUSE's tree decides what to grow and to combine."""

import math
from collections.abc import Callable

import numpy as np

from thesis.fuse.parameters import make_parameters
from thesis.search.hooks import FunctionSearch
from thesis.tools.construction.grammar.table import CodedQuery, as_coded
from thesis.tools.construction.search.sets import (
    EMPTY,
    MOST_ROUNDS,
    QuerySet,
    SetScorer,
    best_of,
    rounded_merit,
    set_of,
)
from thesis.tools.core.binning import MOST_BINS
from thesis.tools.core.budget import Budget
from thesis.tools.core.screen import Screen

# There are few actions, so b = 1 tries each before any is tried twice. Rewards are not noisy, so little exploration
# is needed. With q = 1/2, half of the new nodes are offered a partner at random.
_PARAMETERS = make_parameters("discrete", b=1.0, c_e=0.02, q=0.5)
_RAVE_CACHE = 1 << 14  # bytes: ample for so small a tree
_ITERATIONS_PER_START = 3
_NOISE = 10.0  # the spread of merit among starts that explain nothing
_SINGLES_SHORTLIST = 20  # queries are looked at for each start, since many are variants of one
_PAIRED_PER_ROW = 6  # the pair screen takes this many of the simplest queries for each training row
_PAIRED_ROWS = 4096  # they show a correlation of 0.09 above the noise of 30 million pairs
_SCREENED_PAIRS = 1000  # the screen returns so many, since many are variants of one
_PAIRS_SHORTLIST = 4  # pairs are scored exactly for each start


def find_set(scorer: SetScorer, iterations: int, hints: list[QuerySet], time_is_up: Callable[[], bool]) -> QuerySet:
    """The best set found in so many iterations of the tree, with none giving the best that the screens see.

    `hints` are sets that did well on other rows. Once `time_is_up()` is true, the best so far is returned.
    """
    n_starts = iterations // _ITERATIONS_PER_START
    starts = _starts(scorer, max(n_starts // 2, 1), hints, time_is_up)
    if iterations == 0 or time_is_up():
        return best_of(*starts)
    best = _grown_by_tree(scorer, starts, iterations, time_is_up)
    return _polished(scorer, best, time_is_up)


def _starts(scorer: SetScorer, count: int, hints: list[QuerySet], time_is_up: Callable[[], bool]) -> list[QuerySet]:
    """`count` single queries, the best of the hints, the best of the features so far, and `count` pairs."""
    starts = _singles(scorer, count)
    hinted = [scorer.rescored(hint) for hint in hints if hint.queries]
    if hinted:
        starts.append(best_of(*hinted))
    reused = [scorer.rescored(set_of(query)) for query in scorer.known]
    if reused:
        starts.append(best_of(*reused))
    if scorer.room > 1 and not time_is_up():
        starts += _pairs(scorer, count)
    return [start for start in starts if math.isfinite(start.merit)]


def _singles(scorer: SetScorer, count: int) -> list[QuerySet]:
    """The best queries of the pool, no two of which read the same columns."""
    by_columns: dict[object, CodedQuery] = {}
    for query in scorer.from_pool(EMPTY, _SINGLES_SHORTLIST * count):
        columns = scorer.grammar.columns(query)
        if columns not in by_columns and math.isfinite(scorer.cost(query)):
            by_columns[columns] = query
        if len(by_columns) == count:
            break
    return [scorer.joined(EMPTY, query) for query in by_columns.values()]


def _pairs(scorer: SetScorer, count: int) -> list[QuerySet]:
    """The best pairs of the pool, no two of which read the same columns."""
    grammar = scorer.grammar
    by_columns: dict[object, tuple[CodedQuery, CodedQuery]] = {}
    for places in _screened_pairs(scorer):
        first, second = as_coded(grammar.pool.queries[list(places)])
        columns = frozenset([grammar.columns(first), grammar.columns(second)])
        by_columns.setdefault(columns, (first, second))
        if len(by_columns) == _PAIRS_SHORTLIST * count:
            break
    pairs = [scorer.pair(first, second) for first, second in by_columns.values()]
    return sorted(pairs, key=rounded_merit, reverse=True)[:count]


def _screened_pairs(scorer: SetScorer) -> list[tuple[int, ...]]:
    """The places in the pool of the pairs that explain most when each query is cut at its median, from the best."""
    codes = scorer.grammar.pool.codes[: _PAIRED_PER_ROW * scorer.n_train]
    n_queries = len(codes)
    residual = scorer.residual.astype(float)
    surplus_rows = scorer.grammar.rng.permutation(np.flatnonzero(residual))[_PAIRED_ROWS:]
    residual[surplus_rows] = 0  # the screen leaves out such rows

    is_upper_bin = np.arange(MOST_BINS + 1) > MOST_BINS // 2
    halves = np.tile(is_upper_bin, (n_queries, 1)).astype(np.uint8)
    screen = Screen(codes, halves, range(n_queries), residual)
    firsts = np.arange(n_queries - 1)[:, None]
    return list(screen.extend(firsts, later_only=True, budget=Budget(), most=_SCREENED_PAIRS))


def _grown_by_tree(
    scorer: SetScorer, starts: list[QuerySet], iterations: int, time_is_up: Callable[[], bool]
) -> QuerySet:
    """FUSE's loop, in which an action is a set that grows.

    An iteration takes the set of its first action, offers it the queries of the later ones, and lets each of its
    queries take one step in the grammar. The reward is the merit of the resulting set. So the bandit spends its steps
    on the sets that improve, and RAVE learns which make good partners.
    """
    sets = list(starts)
    baseline = best_of(*starts).merit

    def grow(actions: list[int]) -> float:
        first, *partners = actions
        if not time_is_up():
            offered = [query for partner in partners for query in sets[partner].queries]
            sets[first] = scorer.grown(scorer.extended(sets[first], offered))
        return _reward(sets[first].merit, baseline)

    seed = int(scorer.grammar.rng.integers(2**31))
    FunctionSearch(grow, len(sets), _PARAMETERS, seed, _RAVE_CACHE).run(iterations)
    return best_of(*sets)


def _reward(merit: float, baseline: float) -> float:
    """A merit squeezed into (0, 1), with 1/2 for the `baseline`. Beside a large baseline, a lead counts for less.

    Both are rounded, since a tree search amplifies the last bit.
    """
    lead = round(merit - baseline, 3)
    return 0.5 + 0.5 * lead / (abs(lead) + _NOISE + round(abs(baseline)) / 4)


def _polished(scorer: SetScorer, current: QuerySet, time_is_up: Callable[[], bool]) -> QuerySet:
    """Take steps for as long as they improve a set, and try the dearer moves whenever they do not."""
    for _ in range(MOST_ROUNDS):
        if time_is_up():
            break
        better = scorer.grown(current)
        if better is current:
            better = scorer.revised(current)
        if better is current:
            break
        current = better
    return current
