"""A set holds up to three queries, each cut in two. Its cells predict a residual; this scores and grows it."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from thesis.tools.construction.grammar.pool import Candidates, Grammar
from thesis.tools.construction.grammar.table import CUT_COST, CodedQuery, as_coded
from thesis.tools.construction.search.cuts import COUNT_BITS, WIDTH, best_cuts, is_above, new_scratch, recut
from thesis.tools.core.binning import MOST_BINS

MOST_QUERIES = 3
MOST_ROUNDS = 12  # of steps, when a set is polished; a threshold crosses its whole range in as many
LINE = -1  # stands for the cut in a set of `lines`, which cuts nothing
_RESOLUTION = 1024  # residuals are rounded to this fraction of their standard deviation
_DECIMALS = 6  # merits are compared to so many, so that rounding errors break no tie
_FINALISTS = 3  # of the candidates scored on coarse codes, these are scored again on fine ones
_CELL_COST = 2.0  # of a mean that only an interaction needs, as in Akaike's criterion
_REUSE_COST = 2 * CUT_COST  # of a query that is already a feature: which one, and where it is cut


class QuerySet(NamedTuple):
    """Some queries, with a cut for each. One that has not been scored yet has no evidence and no cost."""

    queries: tuple[CodedQuery, ...]
    cuts: tuple[int, ...]
    evidence: float = 0.0  # what it explains, on the scale of a chi-squared statistic
    cost: float = 0.0  # what the best of as many choices would explain of noise

    @property
    def merit(self) -> float:
        return self.evidence - self.cost

    def without(self, place: int) -> "QuerySet":
        """The other queries and their cuts, not yet scored."""
        queries = self.queries[:place] + self.queries[place + 1 :]
        cuts = self.cuts[:place] + self.cuts[place + 1 :]
        return QuerySet(queries, cuts)


EMPTY = QuerySet(queries=(), cuts=())


def set_of(query: CodedQuery, cut: int = 0) -> QuerySet:
    """One query as a set, not yet scored."""
    return QuerySet((query,), (cut,))


def rounded_merit(query_set: QuerySet) -> float:
    """The key by which sets are compared."""
    return round(query_set.merit, _DECIMALS)


def best_of(*sets: QuerySet) -> QuerySet:
    """The set of most merit; the first, on a tie."""
    return max(sets, key=rounded_merit)


def cells_of(query_set: QuerySet, grammar: Grammar) -> np.ndarray:
    """Each row's cell, as a number with one bit for the side of each cut."""
    cells = np.zeros(grammar.n_rows, np.uint16)
    for query, cut in zip(query_set.queries, query_set.cuts, strict=True):
        cells *= 2
        cells += is_above(grammar.codes(query), cut)
    return cells


class SetScorer:
    """Scores and improves sets against one residual, on the rows where `train` holds.

    `known` are the features so far, and `room` says how many more there may be. A set with more new queries than
    that has an infinite cost.
    A move that finds nothing better returns the very set that it was given.
    """

    def __init__(
        self, grammar: Grammar, residual: np.ndarray, train: np.ndarray, known: Collection[CodedQuery], room: int
    ) -> None:
        self.grammar = grammar
        self.known = known
        self.room = room
        self.train = train
        self.n_train = int(train.sum())
        self.residual = _in_whole_numbers(residual, train)
        self._weights = (self.residual << COUNT_BITS) + train

        squares = self.residual.astype(float) ** 2
        self._sum_of_squares = max(float(squares.sum()), 1.0)
        # Each cell is taken to hold some rows of zeros too, since with heavy tails a few rows must not make a cell.
        # Their number is the root of the kurtosis, which is 1 for two even classes, and 10 for a class of 1%.
        root_of_kurtosis = float(np.sqrt(self.n_train * (squares**2).sum())) / self._sum_of_squares
        self._prior_rows = max(round(root_of_kurtosis, 2), 1.0)

        self._scratch = new_scratch()
        self._offsets = np.zeros(len(train), np.uint16)
        self._grown: dict[tuple[CodedQuery, ...], QuerySet] = {}  # what `grown` made of some sorted queries

    def evidence(self, gains: np.ndarray | float) -> np.ndarray:
        """The likelihood-ratio statistic of a two-by-two table with the correlation r that these gains imply.

        It is n r² while r is small.
        """
        r = np.sqrt(np.minimum(gains / self._sum_of_squares, 1))
        return self.n_train * (xlogy(1 + r, 1 + r) + xlogy(1 - r, 1 - r))

    def cost(self, query: CodedQuery) -> float:
        """The grammar's cost of a query, or less for one that is already a feature."""
        cost = self.grammar.cost(query)
        return min(cost, _REUSE_COST) if query in self.known else cost

    def _cost_of_set(self, queries: tuple[CodedQuery, ...]) -> float:
        n_new = sum(query not in self.known for query in queries)
        if n_new > self.room:
            return math.inf
        n_interactions = 2 ** len(queries) - len(queries) - 1  # cells, less one mean for each query and one for all
        return sum(self.cost(query) for query in queries) + _CELL_COST * n_interactions

    def joined(self, others: QuerySet, query: CodedQuery) -> QuerySet:
        """The set of `others` and one more query. Each is cut anew in turn, the new one first."""
        queries = (query, *others.queries)
        cuts = np.array([0, *others.cuts], np.int64)
        codes = np.array([self.grammar.codes(member) for member in queries])
        gain = recut(codes, self._offsets, self._weights, self._prior_rows, self._scratch, np.empty(1), cuts)
        return QuerySet(queries, tuple(cuts.tolist()), float(self.evidence(gain)), self._cost_of_set(queries))

    def rescored(self, query_set: QuerySet) -> QuerySet:
        """The same queries, cut anew."""
        return self.joined(query_set.without(0), query_set.queries[0])

    def pair(self, first: CodedQuery, second: CodedQuery) -> QuerySet:
        """The set of two queries, starting from the first's most even cut."""
        rows_below = np.cumsum(np.bincount(self.grammar.codes(first)))
        n_rows = rows_below[-1]
        most_even_cut = int(np.abs(2 * rows_below - n_rows).argmin())
        return self.joined(set_of(first, most_even_cut), second)

    def from_pool(self, others: QuerySet, most: int = _FINALISTS) -> list[CodedQuery]:
        """The best few of the pool's queries beside `others`."""
        return self._shortlist(others, self.grammar.pool, most)

    def _shortlist(self, others: QuerySet, candidates: Candidates, most: int) -> list[CodedQuery]:
        """The best few of some queries beside `others`, by their coarse codes."""
        merits = self.evidence(self._coarse_gains(candidates.codes, others)) - candidates.costs
        best = np.argsort(-merits.round(_DECIMALS), kind="stable")[:most]
        return [query for query in as_coded(candidates.queries[best]) if query not in others.queries]

    def _coarse_gains(self, codes: np.ndarray, others: QuerySet) -> np.ndarray:
        """What the best cut of each row of coarse `codes` explains, beside the queries of `others`."""
        offsets = cells_of(others, self.grammar) * np.uint16(WIDTH)
        n_cells = 2 ** len(others.queries)
        gains = np.empty(len(codes))
        cuts = np.empty(len(codes), np.int64)
        best_cuts(codes, MOST_BINS, offsets, n_cells, self._weights, self._prior_rows, self._scratch, gains, cuts)
        return gains

    def _best_with(self, current: QuerySet, others: QuerySet, queries: list[CodedQuery]) -> QuerySet:
        """The `current` set, or a better one of `others` and one of the queries."""
        rivals = [self.joined(others, query) for query in queries if query not in others.queries]
        return best_of(current, *rivals)

    def _replaced(self, current: QuerySet, query: CodedQuery, candidates: Candidates) -> QuerySet:
        """The set, or the best with one of the candidates in the place of `query`."""
        if len(candidates.queries) == 0:
            return current
        others = current.without(current.queries.index(query))
        finalists = self._shortlist(others, candidates, _FINALISTS + 1)  # the query itself may be among them
        return self._best_with(current, others, [other for other in finalists if other != query])

    def extended(self, current: QuerySet, queries: list[CodedQuery]) -> QuerySet:
        """The set, or the best with one of the queries added."""
        if len(current.queries) == MOST_QUERIES:
            return current
        return self._best_with(current, current, queries)

    def grown(self, current: QuerySet) -> QuerySet:
        """Each query takes its best step in the grammar, beside the others. Then one that no longer pays is dropped."""
        start = tuple(sorted(current.queries))
        if start in self._grown:
            return best_of(current, self._grown[start])
        for query in start:
            current = self._replaced(current, query, self.grammar.steps(query))
        if len(start) > 1:
            smaller = [self.rescored(current.without(place)) for place in range(len(start))]
            current = best_of(current, *smaller)
        self._grown[start] = current
        return current

    def revised(self, current: QuerySet) -> QuerySet:
        """Dearer moves, for a set that steps no longer improve: replace a test or a query, or add a query."""
        for query in current.queries:
            current = self._replaced(current, query, self.grammar.replacements(query))
        if len(current.queries) > 1:
            for query in current.queries:
                others = current.without(current.queries.index(query))
                current = self._best_with(current, others, self.from_pool(others))
        if len(current.queries) == MOST_QUERIES:
            return current
        return self.extended(current, [*self.from_pool(current), *self.known])


def _in_whole_numbers(residual: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Centred and scaled on the training rows, and 0 in the others."""
    centred = (residual - residual[train].mean()) * train
    deviation = centred[train].std() or 1
    return np.rint(centred * (_RESOLUTION / deviation)).astype(np.int64)
