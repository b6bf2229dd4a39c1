"""A set holds up to three queries, each cut in two. Its cells predict a residual; this scores and grows it."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from thesis.tools.construction.grammar.pool import Candidates, Grammar
from thesis.tools.construction.grammar.table import CUT_COST, Coded
from thesis.tools.construction.search.cuts import COUNT_BITS, MOST_CELLS, WIDTH, best_cuts, is_above, recut
from thesis.tools.core.binning import MOST_BINS

MOST_QUERIES = 3
MOST_ROUNDS = 12  # of steps, when a set is polished; a threshold crosses its whole range in as many
LINE = -1  # stands for the cut in a set of `lines`, which cuts nothing
_RESOLUTION = 1024  # residuals are rounded to this fraction of their standard deviation
_FINALISTS = 3  # of the candidates scored on coarse codes, these are scored again on fine ones
CELL_COST = 2.0  # of a mean that only an interaction needs, or of a slope, as in Akaike's criterion
_REUSE_COST = 2 * CUT_COST  # of a query that is already a feature: which one, and where it is cut


class QuerySet(NamedTuple):
    queries: tuple[Coded, ...]
    cuts: tuple[int, ...]
    evidence: float  # what it explains, on the scale of a chi-squared statistic
    cost: float  # what the best of as many choices would explain of noise

    @property
    def merit(self) -> float:
        return self.evidence - self.cost

    def without(self, place: int) -> "QuerySet":
        """The other queries and their cuts, not yet scored."""
        queries = self.queries[:place] + self.queries[place + 1 :]
        return QuerySet(queries, self.cuts[:place] + self.cuts[place + 1 :], 0.0, 0.0)


EMPTY = QuerySet((), (), 0.0, 0.0)


def best_of(*sets: QuerySet) -> QuerySet:
    """The set of most merit; the first, on a tie."""
    return max(sets, key=lambda found: round(found.merit, 6))


def cells_of(found: QuerySet, grammar: Grammar) -> np.ndarray:
    cells = np.zeros(grammar.n_rows, np.uint16)
    for query, cut in zip(found.queries, found.cuts, strict=True):
        cells += cells + is_above(grammar.codes(query), cut)
    return cells


class SetScorer:
    """Sets against one residual, on the rows where `train` holds.

    `known` are the features so far, and `room` says how many more there may be. A set that has more is worthless.
    """

    def __init__(
        self, grammar: Grammar, residual: np.ndarray, train: np.ndarray, known: Collection[Coded], room: int
    ) -> None:
        self.grammar = grammar
        self.known = known
        self.room = room
        self.train = train
        self.n_train = int(train.sum())
        centred = (residual - residual[train].mean()) * train
        self.residual = np.rint(centred * (_RESOLUTION / (centred[train].std() or 1))).astype(np.int64)
        self._weights = (self.residual << COUNT_BITS) + train
        squares = self.residual.astype(float) ** 2
        self._total = max(float(squares.sum()), 1.0)
        # Rows of zeros that each cell is taken to hold. With heavy tails, a few rows must not make a cell: this is
        # the root of the kurtosis, which is 1 for two even classes, and 10 for a class of 1%.
        self.prior = max(round(float(np.sqrt(self.n_train * (squares**2).sum())) / self._total, 2), 1.0)
        self._scratch = np.zeros((3, MOST_CELLS * WIDTH), np.int64)
        self._grown: dict[tuple[Coded, ...], QuerySet] = {}
        self._offsets = np.zeros(len(train), np.uint16)

    def evidence(self, gains: np.ndarray | float) -> np.ndarray:
        """The likelihood-ratio statistic of a two-by-two table with this correlation: n r² while r is small."""
        r = np.sqrt(np.minimum(gains / self._total, 1))
        return self.n_train * (xlogy(1 + r, 1 + r) + xlogy(1 - r, 1 - r))

    def _gains(self, codes: np.ndarray, others: QuerySet) -> np.ndarray:
        """What the best cut of each row of coarse `codes` explains, beside the queries of `others`."""
        gains, cuts = np.empty(len(codes)), np.empty(len(codes), np.int64)
        offsets, cells = cells_of(others, self.grammar) * np.uint16(WIDTH), 2 ** len(others.queries)
        best_cuts(codes, MOST_BINS, offsets, cells, self._weights, self.prior, self._scratch, gains, cuts)
        return gains

    def cost(self, query: Coded) -> float:
        cost = self.grammar.cost(query)
        return min(cost, _REUSE_COST) if query in self.known else cost

    def joined(self, others: QuerySet, query: Coded) -> QuerySet:
        """The set of `others` and one more query. Each is cut anew in turn, the new one first."""
        queries, cuts = (query, *others.queries), np.array([0, *others.cuts], np.int64)
        codes = np.array([self.grammar.codes(member) for member in queries])
        gain = recut(codes, self._offsets, self._weights, self.prior, self._scratch, np.empty(1), cuts)
        cost = sum(map(self.cost, queries)) + CELL_COST * (2 ** len(queries) - len(queries) - 1)
        if sum(member not in self.known for member in queries) > self.room:
            cost = math.inf
        return QuerySet(queries, tuple(cuts.tolist()), float(self.evidence(gain)), cost)

    def rescored(self, found: QuerySet) -> QuerySet:
        """The same queries, cut anew."""
        return self.joined(found.without(0), found.queries[0])

    def pair(self, first: Coded, second: Coded) -> QuerySet:
        """Two queries, starting from the first's most even cut."""
        below = np.cumsum(np.bincount(self.grammar.codes(first)))
        return self.joined(QuerySet((first,), (int(np.abs(2 * below - below[-1]).argmin()),), 0.0, 0.0), second)

    def ranked(self, others: QuerySet, candidates: Candidates, most: int) -> list[Coded]:
        """The best few of some queries beside `others`, by their coarse codes."""
        merits = self.evidence(self._gains(candidates.codes, others)) - candidates.costs
        order = np.argsort(-merits.round(6), kind="stable")[:most]
        return [query for query in map(tuple, candidates.queries[order].tolist()) if query not in others.queries]

    def from_pool(self, others: QuerySet, most: int = _FINALISTS) -> list[Coded]:
        return self.ranked(others, self.grammar.pool, most)

    def _best_with(self, found: QuerySet, others: QuerySet, queries: list[Coded]) -> QuerySet:
        return best_of(found, *(self.joined(others, query) for query in queries if query not in others.queries))

    def _replaced(self, found: QuerySet, query: Coded, candidates: Candidates) -> QuerySet:
        """The set, or the best with one of the candidates in the place of `query`."""
        if len(candidates.queries) == 0:
            return found
        others = found.without(found.queries.index(query))
        finalists = self.ranked(others, candidates, _FINALISTS + 1)
        return self._best_with(found, others, [other for other in finalists if other != query])

    def extended(self, found: QuerySet, queries: list[Coded]) -> QuerySet:
        """The set, or the best with one of the queries added."""
        return self._best_with(found, found, queries) if len(found.queries) < MOST_QUERIES else found

    def grown(self, found: QuerySet) -> QuerySet:
        """Each query takes its best step in the grammar, beside the others. Then one that no longer pays is dropped."""
        start = tuple(sorted(found.queries))
        if start not in self._grown:
            for query in start:
                found = self._replaced(found, query, self.grammar.steps(query))
            if len(start) > 1:
                found = best_of(found, *(self.rescored(found.without(place)) for place in range(len(start))))
            self._grown[start] = found
        return best_of(found, self._grown[start])

    def revised(self, found: QuerySet) -> QuerySet:
        """Dearer moves, for a set that steps no longer improve: replace a test or a query, or add a query."""
        for query in found.queries:
            found = self._replaced(found, query, self.grammar.replacements(query))
        for query in found.queries if len(found.queries) > 1 else ():
            others = found.without(found.queries.index(query))
            found = self._best_with(found, others, self.from_pool(others))
        if len(found.queries) == MOST_QUERIES:
            return found
        return self.extended(found, [*self.from_pool(found), *self.known])
