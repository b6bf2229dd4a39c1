"""The grammars of all tables, a pool of simple queries, and the ranks of the rows under each query."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from thesis.tools.construction.grammar.aggregates import COLUMN, FIRST_TEST
from thesis.tools.construction.grammar.table import Coded, TableGrammar
from thesis.tools.core.binning import quick_ranks_of, ranks_of

FINE_LEVELS = 255  # as many ranks as a byte holds, for the best few queries; the many are compared by MOST_BINS
_POOL = 9000  # queries that the screens see: all with one broad test, and counts with two, for 20 columns
_POOL_PER_ROW = 16  # few rows cannot tell that many apart, so they get only the simpler ones
_CHUNK = 256  # queries evaluated at once
_STEP_BYTES = 1 << 27  # of codes kept for queries that may be grown again


class Candidates(NamedTuple):
    """Queries that are ready to be scored."""

    queries: np.ndarray  # (count, 7)
    codes: np.ndarray  # (count, rows) their coarse codes
    costs: np.ndarray  # (count,)


class Grammar:
    """It keeps the codes that it has computed, since every fold asks for much the same."""

    def __init__(
        self, tables: list[TableGrammar], most_tests: int, rng: np.random.Generator, time_is_up: Callable[[], bool]
    ) -> None:
        self.tables = tables
        self.most_tests = most_tests
        self.rng = rng
        self.n_rows = tables[0].records.n_rows
        self._fine: dict[Coded, np.ndarray] = {}
        self._costs: dict[Coded, float] = {}
        self._steps: dict[Coded, Candidates] = {}  # the most recently used last
        self._step_bytes = 0
        self.pool = self._pool(time_is_up)
        self.plain = self._part(TableGrammar.is_plain)

    def _part(self, wanted: Callable[[TableGrammar, np.ndarray], np.ndarray]) -> Candidates:
        queries = self.pool.queries
        kept = np.any([(queries[:, 0] == table.number) & wanted(table, queries) for table in self.tables], axis=0)
        return Candidates(*(part[kept] for part in self.pool))

    def beside_plain(self, found: Iterable[Coded]) -> Candidates:
        """The plain queries, the pool's distances to prototypes, and some that a search has found."""
        own = (self._candidates(self.tables[query[0]], np.array([query])) for query in dict.fromkeys(found))
        parts = self.plain, self._part(TableGrammar.is_distance), *own
        return Candidates(*map(np.concatenate, zip(*parts, strict=True)))

    def _pool(self, time_is_up: Callable[[], bool]) -> Candidates:
        starts = [table.starts(self.most_tests, self.rng) for table in self.tables]
        tiers = [np.vstack(tier) for tier in zip(*starts, strict=True)]
        room = max(min(_POOL, _POOL_PER_ROW * self.n_rows), _POOL // 3, len(tiers[0]))
        pool: dict[bytes, tuple[np.ndarray, float]] = {}  # by their codes: of two with the same, the simpler stays
        for tier in tiers:
            if len(tier) > room:
                tier = tier[np.sort(self.rng.permutation(len(tier))[:room])]
            room -= len(tier)
            for table in self.tables:
                own = tier[tier[:, 0] == table.number]
                for start in range(0, len(own), _CHUNK):
                    if pool and time_is_up():
                        break
                    queries, codes, costs = self._candidates(table, own[start : start + _CHUNK])
                    for i in np.flatnonzero(codes.min(axis=1) < codes.max(axis=1)):
                        pool.setdefault(codes[i].tobytes(), (queries[i], costs[i]))
        if not pool:
            raise ValueError("Every query gives all rows the same value, so there is nothing to construct.")
        queries, costs = map(np.array, zip(*pool.values(), strict=True))
        return Candidates(queries, np.frombuffer(bytearray().join(pool), np.uint8).reshape(len(pool), -1), costs)

    def _candidates(self, table: TableGrammar, queries: np.ndarray) -> Candidates:
        codes = np.empty((len(queries), self.n_rows), np.uint8)
        for start in range(0, len(queries), _CHUNK):
            codes[start : start + _CHUNK] = quick_ranks_of(table.values(queries[start : start + _CHUNK]))
        return Candidates(queries, codes, table.costs(queries))

    def steps(self, query: Coded) -> Candidates:
        """The queries one step away."""
        table, found = self.tables[query[0]], self._steps.pop(query, None)
        if found is None:
            found = self._candidates(table, table.steps(query, self.most_tests, self.rng))
            self._step_bytes += found.codes.nbytes
        while self._steps and self._step_bytes > _STEP_BYTES:
            self._step_bytes -= self._steps.pop(next(iter(self._steps))).codes.nbytes
        self._steps[query] = found
        return found

    def replacements(self, query: Coded) -> Candidates:
        table = self.tables[query[0]]
        return self._candidates(table, table.replacements(query, self.rng))

    def cost(self, query: Coded) -> float:
        """As `TableGrammar.costs`, but infinite for a query that gives all rows one value."""
        if query not in self._costs:
            varies = np.ptp(self.codes(query)) > 0
            self._costs[query] = float(self.tables[query[0]].costs(np.array([query]))[0]) if varies else math.inf
        return self._costs[query]

    def codes(self, query: Coded) -> np.ndarray:
        """Each row's rank under a query, scaled to a byte, with 0 for a missing value."""
        if query not in self._fine:
            values = self.tables[query[0]].values(np.array([query]))[0]
            if self.tables[query[0]].is_rounding_error(query, values):
                values[:] = 0
            self._fine[query] = ranks_of(values[None], FINE_LEVELS)[0]
        return self._fine[query]

    def columns(self, query: Coded) -> frozenset[object]:
        """What a query reads. Two that read the same are variants of one idea."""
        conditions = self.tables[query[0]].conditions
        return frozenset([(query[0], query[COLUMN]), *(conditions[test].column for test in query[FIRST_TEST:])])
