"""The grammars of all tables, a pool of simple queries, and the ranks of the rows under each query."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from thesis.tools.construction.arrays import TableArrays
from thesis.tools.construction.grammar.aggregates import FIRST_TEST, OPERAND, TABLE
from thesis.tools.construction.grammar.table import CodedQuery, TableGrammar, sample_of
from thesis.tools.core.binning import quick_ranks_of, ranks_of

FINE_LEVELS = 255  # as many ranks as a byte holds, for the best few queries; the many are compared by MOST_BINS
_POOL = 9000  # queries that the screens see: all with one broad test, and counts with two, for 20 columns
_POOL_PER_ROW = 16  # few rows cannot tell that many apart, so they get only the simpler ones
_LEAST_POOL = _POOL // 3  # however few the rows
_CHUNK = 256  # queries evaluated at once
_STEP_BYTES = 1 << 27  # of codes kept for queries that may be grown again


class Candidates(NamedTuple):
    """Queries that are ready to be scored."""

    queries: np.ndarray  # (count, 7)
    codes: np.ndarray  # (count, rows) their coarse codes
    costs: np.ndarray  # (count,)


def table_grammars(arrays: TableArrays, prototypes: bool, rng: np.random.Generator) -> list[TableGrammar]:
    """The grammar of each table that has records, with the main table's first."""
    names = [name for name, records in arrays.records.items() if len(records.owner)]
    return [TableGrammar(number, name, arrays, prototypes, rng) for number, name in enumerate(names)]


class Grammar:
    """The queries of all tables. It keeps the codes that it has computed, since every fold asks for much the same."""

    def __init__(
        self,
        tables: list[TableGrammar],
        most_tests: int,
        rng: np.random.Generator,
        time_is_up: Callable[[], bool],
    ) -> None:
        self.tables = tables
        self.most_tests = most_tests
        self.rng = rng
        self.n_rows = tables[0].records.n_rows
        self._fine_codes: dict[CodedQuery, np.ndarray] = {}
        self._costs: dict[CodedQuery, float] = {}
        self._steps: dict[CodedQuery, Candidates] = {}  # the most recently used last
        self._step_bytes = 0
        self.pool = self._make_pool(time_is_up)
        self.plain = self._part_of_pool(TableGrammar.is_plain)

    def table_of(self, query: CodedQuery) -> TableGrammar:
        return self.tables[query[TABLE]]

    def _make_pool(self, time_is_up: Callable[[], bool]) -> Candidates:
        """The simplest queries that tell some rows apart. Of two with the same codes, the simpler stays."""
        by_codes: dict[bytes, tuple[np.ndarray, float]] = {}
        for table, queries in self._starting_chunks():
            if by_codes and time_is_up():
                continue  # the later tiers still draw their samples, so the generator ends in one state
            chunk = self._candidates(table, queries)
            varies = chunk.codes.min(axis=1) < chunk.codes.max(axis=1)
            for i in np.flatnonzero(varies):
                by_codes.setdefault(chunk.codes[i].tobytes(), (chunk.queries[i], chunk.costs[i]))
        if not by_codes:
            raise ValueError("Every query gives all rows the same value, so there is nothing to construct.")

        codes = np.frombuffer(bytearray().join(by_codes), np.uint8)
        return Candidates(
            queries=np.array([query for query, _ in by_codes.values()]),
            codes=codes.reshape(len(by_codes), -1),
            costs=np.array([cost for _, cost in by_codes.values()]),
        )

    def _starting_chunks(self) -> Iterator[tuple[TableGrammar, np.ndarray]]:
        """The tables' starting queries, tier by tier from the simplest. A tier too large for the pool is sampled."""
        starts = [table.starts(self.most_tests, self.rng) for table in self.tables]
        tiers = [np.vstack(of_each_table) for of_each_table in zip(*starts, strict=True)]
        room = min(_POOL, _POOL_PER_ROW * self.n_rows)
        room = max(room, _LEAST_POOL, len(tiers[0]))
        for tier in tiers:
            tier = sample_of(tier, self.rng, room)
            room -= len(tier)
            for table in self.tables:
                queries = tier[tier[:, TABLE] == table.number]
                for start in range(0, len(queries), _CHUNK):
                    yield table, queries[start : start + _CHUNK]

    def _part_of_pool(self, is_wanted: Callable[[TableGrammar, np.ndarray], np.ndarray]) -> Candidates:
        pool = self.pool
        kept = np.zeros(len(pool.queries), bool)
        for table in self.tables:
            kept |= (pool.queries[:, TABLE] == table.number) & is_wanted(table, pool.queries)
        return Candidates(pool.queries[kept], pool.codes[kept], pool.costs[kept])

    def _candidates(self, table: TableGrammar, queries: np.ndarray) -> Candidates:
        codes = np.empty((len(queries), self.n_rows), np.uint8)
        for start in range(0, len(queries), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            codes[chunk] = quick_ranks_of(table.values(queries[chunk]))
        return Candidates(queries, codes, table.costs(queries))

    def beside_plain(self, found: Iterable[CodedQuery]) -> Candidates:
        """The plain queries, the pool's distances to prototypes, and some that a search has found."""
        parts = [self.plain, self._part_of_pool(TableGrammar.is_distance)]
        for query in dict.fromkeys(found):
            parts.append(self._candidates(self.table_of(query), np.array([query])))
        return Candidates(
            queries=np.concatenate([part.queries for part in parts]),
            codes=np.concatenate([part.codes for part in parts]),
            costs=np.concatenate([part.costs for part in parts]),
        )

    def steps(self, query: CodedQuery) -> Candidates:
        """The queries one step away. When too many are kept, those unused for longest are dropped."""
        steps = self._steps.pop(query, None)
        if steps is None:
            table = self.table_of(query)
            steps = self._candidates(table, table.steps(query, self.most_tests, self.rng))
            self._step_bytes += steps.codes.nbytes
        while self._steps and self._step_bytes > _STEP_BYTES:
            oldest = next(iter(self._steps))
            self._step_bytes -= self._steps.pop(oldest).codes.nbytes
        self._steps[query] = steps
        return steps

    def replacements(self, query: CodedQuery) -> Candidates:
        """The queries with one test replaced by any other."""
        table = self.table_of(query)
        return self._candidates(table, table.replacements(query, self.rng))

    def cost(self, query: CodedQuery) -> float:
        """As `TableGrammar.costs`, but infinite for a query that gives all rows one value."""
        if query not in self._costs:
            if np.ptp(self.codes(query)) > 0:
                self._costs[query] = float(self.table_of(query).costs(np.array([query]))[0])
            else:
                self._costs[query] = math.inf
        return self._costs[query]

    def codes(self, query: CodedQuery) -> np.ndarray:
        """Each row's rank under a query, scaled to a byte, with 0 for a missing value."""
        if query not in self._fine_codes:
            table = self.table_of(query)
            values = table.values(np.array([query]))[0]
            if table.is_rounding_error(query, values):
                values[:] = 0
            self._fine_codes[query] = ranks_of(values[None], FINE_LEVELS)[0]
        return self._fine_codes[query]

    def columns(self, query: CodedQuery) -> frozenset[object]:
        """What a query reads. Two that read the same are variants of one idea."""
        conditions = self.table_of(query).conditions
        aggregated = (query[TABLE], query[OPERAND])
        tested = [conditions[test].column for test in query[FIRST_TEST:]]
        return frozenset([aggregated, *tested])
