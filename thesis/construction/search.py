"""The search for one term. Screens propose where to start, and FUSE's tree decides what to grow and to combine."""

import math
from collections.abc import Callable

import numpy as np

from thesis.construction.grammar import Coded
from thesis.construction.pairs import screen_pairs
from thesis.construction.terms import EMPTY, MOST_ROUNDS, Scorer, Term, best_of
from thesis.fuse.parameters import make_parameters
from thesis.fuse.search import Search
from thesis.fuse.steps import State, descend, finish_at_random, update
from thesis.fuse.tree import has_room

# There are few actions, so b = 1 tries each before any is tried twice. Rewards are not noisy, so little exploration
# is needed. With q = 1/2, half of the new nodes are offered a partner at random.
_PARAMETERS = make_parameters("discrete", b=1.0, c_e=0.02, q=0.5)
_ITERATIONS_PER_START = 3
_NOISE = 10.0  # the spread of merit among starts that explain nothing
_PAIRED_PER_ROW = 6  # the pair screen takes this many of the simplest queries for each training row
_SHORTLIST = 4  # times as many pairs as are needed are scored exactly
_RAVE_CACHE = 1 << 14  # bytes: ample for so small a tree


class TermSearch(Search):
    """FUSE's loop, in which an action is a term that grows.

    An iteration takes the term of its first action, offers it the queries of the later ones, and lets each of its
    queries take one step in the grammar. The reward is the merit of the resulting set. So the bandit spends its steps
    on the terms that improve, and RAVE learns which make good partners.
    """

    def __init__(self, scorer: Scorer, starts: list[Term], hurry: Callable[[], bool]) -> None:
        super().__init__(len(starts), _PARAMETERS, int(scorer.grammar.rng.integers(2**31)), _RAVE_CACHE)
        self.scorer = scorer
        self.terms = list(starts)
        self.hurry = hurry
        self.baseline = best_of(*starts).merit

    def _iterate(self, state: State, count: int) -> int:
        for done in range(count):
            if not has_room(state.tree, self.n_features):
                return done
            size, length, stopped = descend(state, self.parameters, 0)
            if not stopped:
                size = finish_at_random(state.episode, self.parameters, size, state.rng)
            update(state, size, length, self._grow(*state.episode.subset[:size].tolist()))
        return count

    def _grow(self, first: int, *partners: int) -> float:
        """Grow the first term, and return its merit squeezed into (0, 1), with 1/2 for the best start's."""
        if not self.hurry():
            offered = [query for partner in partners for query in self.terms[partner].queries]
            self.terms[first] = self.scorer.grown(self.scorer.extended(self.terms[first], offered))
        lead = round(self.terms[first].merit - self.baseline, 3)
        return 0.5 + 0.5 * lead / (abs(lead) + _NOISE + round(abs(self.baseline)) / 4)


def _singles(scorer: Scorer, count: int) -> list[Term]:
    """The best queries of the pool, no two of which read the same columns."""
    distinct: dict[object, Coded] = {}
    for query in scorer.from_pool(EMPTY, 20 * count):
        columns = scorer.grammar.columns(query)
        if len(distinct) < count and columns not in distinct and math.isfinite(scorer.cost(query)):
            distinct[columns] = query
    return [scorer.joined(EMPTY, query) for query in distinct.values()]


def _pairs(scorer: Scorer, count: int) -> list[Term]:
    """The best pairs of the screen, no two of which read the same columns."""
    grammar, distinct = scorer.grammar, dict[object, tuple[Coded, Coded]]()
    for pair in screen_pairs(grammar.pool.codes[: _PAIRED_PER_ROW * scorer.n_train], scorer.residual, grammar.rng):
        first, second = map(tuple, grammar.pool.queries[np.array(pair)].tolist())
        distinct.setdefault(frozenset(map(grammar.columns, (first, second))), (first, second))
        if len(distinct) == _SHORTLIST * count:
            break
    return sorted((scorer.pair(*pair) for pair in distinct.values()), key=lambda term: -round(term.merit, 6))[:count]


def find_term(scorer: Scorer, iterations: int, hints: list[Term], hurry: Callable[[], bool]) -> Term:
    """The best term found in so many iterations of the tree, with none giving the best that the screens see.

    `hints` are terms that did well on other rows. Once `hurry()` is true, the best so far is returned.
    """
    count = max(iterations // (2 * _ITERATIONS_PER_START), 1)
    starts = _singles(scorer, count)
    for others in (
        [term for term in hints if term.queries],
        [Term((query,), (0,), 0.0, 0.0) for query in scorer.known],
    ):
        if others:
            starts.append(best_of(*map(scorer.rescored, others)))
    if scorer.room > 1 and not hurry():
        starts += _pairs(scorer, count)
    starts = [term for term in starts if math.isfinite(term.merit)]
    if iterations == 0 or hurry():
        return best_of(*starts)
    term = best_of(*TermSearch(scorer, starts, hurry).run(iterations).terms)
    for _ in range(MOST_ROUNDS):
        if hurry():
            break
        better = scorer.grown(term)
        if better is term:
            better = scorer.revised(term)
        if better is term:
            break
        term = better
    return term
