"""The search for one set. Screens propose where to start, and FUSE's tree decides what to grow and to combine."""

import math
from collections.abc import Callable

import numpy as np

from thesis.fuse.parameters import make_parameters
from thesis.search.hooks import FunctionSearch
from thesis.tools.construction.grammar.table import Coded
from thesis.tools.construction.search.sets import EMPTY, MOST_ROUNDS, QuerySet, SetScorer, best_of
from thesis.tools.core.binning import MOST_BINS
from thesis.tools.core.budget import Budget
from thesis.tools.core.screen import Screen

# There are few actions, so b = 1 tries each before any is tried twice. Rewards are not noisy, so little exploration
# is needed. With q = 1/2, half of the new nodes are offered a partner at random.
_PARAMETERS = make_parameters("discrete", b=1.0, c_e=0.02, q=0.5)
_ITERATIONS_PER_START = 3
_NOISE = 10.0  # the spread of merit among starts that explain nothing
_PAIRED_PER_ROW = 6  # the pair screen takes this many of the simplest queries for each training row
_PAIRED_ROWS = 4096  # they show a correlation of 0.09 above the noise of 30 million pairs
_SCREENED = 1000  # pairs, many of which are variants of one
_SHORTLIST = 4  # times as many pairs as are needed are scored exactly
_RAVE_CACHE = 1 << 14  # bytes: ample for so small a tree


def _grown_by_tree(
    scorer: SetScorer, starts: list[QuerySet], iterations: int, time_is_up: Callable[[], bool]
) -> QuerySet:
    """FUSE's loop, in which an action is a set that grows.

    An iteration takes the set of its first action, offers it the queries of the later ones, and lets each of its
    queries take one step in the grammar. The reward is the merit of the resulting set. So the bandit spends its steps
    on the sets that improve, and RAVE learns which make good partners.
    """
    sets, baseline = list(starts), best_of(*starts).merit

    def grow(actions: list[int]) -> float:
        """Grow the first set, and return its merit squeezed into (0, 1), with 1/2 for the best start's."""
        first, *partners = actions
        if not time_is_up():
            offered = [query for partner in partners for query in sets[partner].queries]
            sets[first] = scorer.grown(scorer.extended(sets[first], offered))
        lead = round(sets[first].merit - baseline, 3)
        return 0.5 + 0.5 * lead / (abs(lead) + _NOISE + round(abs(baseline)) / 4)

    FunctionSearch(grow, len(sets), _PARAMETERS, int(scorer.grammar.rng.integers(2**31)), _RAVE_CACHE).run(iterations)
    return best_of(*sets)


def _singles(scorer: SetScorer, count: int) -> list[QuerySet]:
    """The best queries of the pool, no two of which read the same columns."""
    distinct: dict[object, Coded] = {}
    for query in scorer.from_pool(EMPTY, 20 * count):
        columns = scorer.grammar.columns(query)
        if len(distinct) < count and columns not in distinct and math.isfinite(scorer.cost(query)):
            distinct[columns] = query
    return [scorer.joined(EMPTY, query) for query in distinct.values()]


def _pairs(scorer: SetScorer, count: int) -> list[QuerySet]:
    """The best pairs of queries that are cut at their medians, no two of which read the same columns."""
    grammar, distinct = scorer.grammar, dict[object, tuple[Coded, Coded]]()
    codes, values = grammar.pool.codes[: _PAIRED_PER_ROW * scorer.n_train], scorer.residual.astype(float)
    values[grammar.rng.permutation(np.flatnonzero(values))[_PAIRED_ROWS:]] = 0
    halves = np.tile(np.arange(MOST_BINS + 1) > MOST_BINS // 2, (len(codes), 1)).astype(np.uint8)
    screen = Screen(codes, halves, range(len(codes)), values)
    for pair in screen.extend(np.arange(len(codes) - 1)[:, None], True, Budget(), _SCREENED):
        first, second = map(tuple, grammar.pool.queries[np.array(pair)].tolist())
        distinct.setdefault(frozenset(map(grammar.columns, (first, second))), (first, second))
        if len(distinct) == _SHORTLIST * count:
            break
    return sorted((scorer.pair(*pair) for pair in distinct.values()), key=lambda found: -round(found.merit, 6))[:count]


def find_set(scorer: SetScorer, iterations: int, hints: list[QuerySet], time_is_up: Callable[[], bool]) -> QuerySet:
    """The best set found in so many iterations of the tree, with none giving the best that the screens see.

    `hints` are sets that did well on other rows. Once `time_is_up()` is true, the best so far is returned.
    """
    count = max(iterations // (2 * _ITERATIONS_PER_START), 1)
    starts = _singles(scorer, count)
    for others in (
        [found for found in hints if found.queries],
        [QuerySet((query,), (0,), 0.0, 0.0) for query in scorer.known],
    ):
        if others:
            starts.append(best_of(*map(scorer.rescored, others)))
    if scorer.room > 1 and not time_is_up():
        starts += _pairs(scorer, count)
    starts = [found for found in starts if math.isfinite(found.merit)]
    if iterations == 0 or time_is_up():
        return best_of(*starts)
    found = _grown_by_tree(scorer, starts, iterations, time_is_up)
    for _ in range(MOST_ROUNDS):
        if time_is_up():
            break
        better = scorer.grown(found)
        if better is found:
            better = scorer.revised(found)
        if better is found:
            break
        found = better
    return found
