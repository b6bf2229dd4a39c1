"""The queries that can be asked of one table: where the search starts, and the steps from each query.

The search holds a query as seven whole numbers: its table, aggregate, column, comparison with the main table, and
three tests, in falling order. Comparison 0 is none. Test 0 passes every record, and fills the places that are not used.
"""

import math

import numpy as np

from thesis.common.schema import DATE, NUMBER, NUMERAL, ORDERED
from thesis.tools.construction.grammar import aggregates, thresholds
from thesis.tools.construction.grammar.aggregates import (
    AGGREGATE,
    COLUMN,
    COUNT,
    DISTINCT,
    EXISTS,
    FIRST,
    FIRST_TEST,
    LAST,
    MAX,
    MEAN,
    MIN,
    SHARE,
    SPREAD,
    SUM,
    TREND,
    VERSUS,
)
from thesis.tools.construction.grammar.prototypes import Prototypes
from thesis.tools.construction.grammar.queries import (
    AGGREGATES,
    LARGEST,
    Condition,
    Operand,
    Query,
    is_known,
    numbers_of,
)
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.records import AGE, DUE, Categories
from thesis.tools.construction.relations import RelatedTables

Coded = tuple[int, ...]
MOST_TESTS = 3
CUT_COST = 2 * math.log(8)  # a query's cuts are so alike that they count as about eight choices
_MOST_OFFERED = 384  # tests or aggregates in one step: all for 25 columns, and a new sample each time for more
_LATEST_LEVELS = 8  # of a category, the most frequent, for which "was the last record so?" is asked
_SHIFTS = (1, 2, 3, 5, 8, 13, 21)  # thresholds by which a test may move in one step
_SINGLE_NOISE, _DOUBLE_NOISE = 1e-3, 1e-12  # the most that sums of thousands of values lose, in float32 and float64
_COUNTS = [(COUNT, 0, 0), (SHARE, 0, 0), (EXISTS, 0, 0)]


class TableGrammar:
    """The tests, aggregates and prototypes of one table, learned from its records without the target."""

    def __init__(self, number: int, name: str, tables: RelatedTables, nearness: bool, rng: np.random.Generator) -> None:
        self.number, self.name, self.types = number, name, tables.types()[name]
        self.records = records = tables.records(name, self.types)
        quantities = {column: own for column, own in tables.types()[MAIN].items() if own.kind in (NUMBER, NUMERAL)}
        self.main = tables.records(MAIN, quantities)
        self.clock = tables.clock(name)
        self._offer_tests(tables.layout.dated)
        # The columns of a table above would count once for each record below, so they serve in tests only.
        own = [c for c in self.types if tables.layout.home(tables.layout.source(name, c)[0]) == name]
        self._offer_heads([column for column in own if is_known(records.columns[column]).any()])
        varying = [column for column in self.numeric if len(self.thresholds[column])]
        self.prototypes = Prototypes(records, varying if nearness and name != MAIN else [], rng)
        columns = [numbers_of(operand, records).clip(-LARGEST, LARGEST) for operand in self.operands]
        self._columns = np.vstack([np.zeros(len(records.owner)), *columns, self.prototypes.distances()], dtype="f4")
        self._clock = records.columns[self.clock[0]] * self.clock[1] if self.clock else np.zeros(len(records.owner))
        self._owner = records.owner.astype(np.uint32)
        self._sizes = np.maximum(np.bincount(records.owner, minlength=records.n_rows), 1).astype(np.float32)

    def _offer_tests(self, in_days: bool) -> None:
        self.conditions: list[Condition] = [Condition("", "")]
        self._numbers: dict[Condition, int] = {}
        self._bits = np.zeros((64, -(-len(self.records.owner) // 64)), np.int64)
        self._store(0, np.ones(len(self.records.owner), bool))
        self.thresholds: dict[str, np.ndarray] = {}
        offered, on_levels, on_numbers, customary = [], [], [], []
        for column, values in self.records.columns.items():
            if isinstance(values, Categories):
                tests, broad = thresholds.category_tests(column, values)
                on_levels += broad
            else:
                self.thresholds[column], tests, broad = thresholds.numeric_tests(column, values)
                on_numbers += broad
                is_clock = (column, -1) == self.clock
                customary += thresholds.customary_tests(column, values, is_clock, in_days)
            offered += tests
        if self.name == MAIN:  # a number is given as it is, and a category as one of its levels
            offered, on_numbers, customary = on_levels, [], []
        self.customary_tests = self._numbered(customary)
        self.tests = np.unique(np.r_[self.customary_tests, self._numbered(offered)])
        self.level_tests = self._numbered(on_levels)
        self.number_tests = self._numbered(on_numbers)

    def _offer_heads(self, columns: list[str]) -> None:
        """A head is a query without its tests: an aggregate, the row of an operand from 1, and a comparison."""
        self.numeric = [column for column in columns if column in self.thresholds]
        self.operands: list[Operand] = list(self.numeric)
        basic, further = [], []
        for row, column in enumerate(self.numeric, 1):
            kind = self.types[column].kind
            usable = [MEAN, MIN, MAX] + [SUM] * (kind not in (DATE, ORDERED, AGE, DUE))
            basic += [(aggregate, row, 0) for aggregate in ([MAX] if self.name == MAIN else usable)]
            timed = [LAST, FIRST, TREND] if self.clock and self.clock[0] != column else []
            further += [(aggregate, row, 0) for aggregate in ([] if self.name == MAIN else [SPREAD, *timed])]
        for column in () if self.name == MAIN else [column for column in columns if column not in self.thresholds]:
            self.operands.append(column)
            further.append((DISTINCT, len(self.operands), 0))
            tests = [self.conditions[test] for test in self.level_tests if self.conditions[test].column == column]
            for test in [test for test in tests if test.operator == "="][: _LATEST_LEVELS * bool(self.clock)]:
                self.operands.append(test)
                further.append((LAST, len(self.operands), 0))
        self.basic = np.array([] if self.name == MAIN else _COUNTS, np.int64).reshape(-1, 3)
        self.basic = np.vstack([self.basic, np.reshape(basic, (-1, 3))]).astype(np.int64)
        self.further = np.array(further, np.int64).reshape(-1, 3)
        varied = [column for column, values in self.main.columns.items() if len(np.unique(values)) > 2]
        self._middles = {column: np.nanquantile(self.records.columns[column], [0.25, 0.75]) for column in self.numeric}
        self._main_middles = {column: np.nanquantile(self.main.columns[column], [0.25, 0.75]) for column in varied}
        # A ratio to a number that changes its sign would only restate that sign.
        self._amounts = [column for column in varied if np.nanmin(self.main.columns[column]) >= 0]
        self.comparisons = [("/", column) for column in self._amounts] + [("-", column) for column in varied]

    def _store(self, number: int, passed: np.ndarray) -> None:
        if number == len(self._bits):
            self._bits = np.vstack([self._bits, np.zeros_like(self._bits)])
        packed = np.packbits(passed, bitorder="little")
        self._bits[number].view(np.uint8)[: len(packed)] = packed

    def _numbered(self, conditions: list[Condition]) -> np.ndarray:
        """The number of each test. One that is new is applied to the records."""
        for condition in conditions:
            if condition not in self._numbers:
                self._numbers[condition] = len(self.conditions)
                self._store(len(self.conditions), condition.passes(self.records))
                self.conditions.append(condition)
        return np.array([self._numbers[condition] for condition in conditions], np.int64)

    def values(self, queries: np.ndarray) -> np.ndarray:
        out, arrays = np.empty((len(queries) + 1, self.records.n_rows), np.float32), (self._bits, self._columns)
        aggregates.evaluate(queries, *arrays, self._owner, self._sizes, out)
        if (queries[:, AGGREGATE] > MAX).any():
            levels = max((len(getattr(column, "levels", ())) for column in self.records.columns.values()), default=0)
            aggregates.evaluate_rest(queries, *arrays, self._owner, self._clock, np.empty(levels, np.int64), out)
        for i in np.flatnonzero(queries[:, VERSUS]):
            operator, column = self.comparisons[queries[i, VERSUS] - 1]
            other = self.main.columns[column]
            values = out[i] - other if operator == "-" else out[i] / np.where(other == 0, np.nan, other)
            out[i] = values.clip(-LARGEST, LARGEST)
        return out[:-1]

    def is_rounding_error(self, query: Coded, values: np.ndarray) -> bool:
        """Whether a sum or a mean, whose `values` are given, is the same in all rows but for its last digits.

        The charges of a molecule's atoms add up to 0, and the rounding errors of that sum must not become a feature.
        """
        if query[AGGREGATE] not in (SUM, MEAN) or query[VERSUS]:
            return False
        scale = np.nanmax(np.abs(self._columns[query[COLUMN]]))
        if np.isnan(values).any() or np.ptp(values) > _SINGLE_NOISE * scale:
            return False
        return bool(np.ptp(self.decoded(query).values(self.records)) <= _DOUBLE_NOISE * scale)

    def costs(self, queries: np.ndarray) -> np.ndarray:
        """Twice the logarithm of the number of choices behind each query: about the evidence that noise would give."""
        choices = len(self.basic) + len(self.further) * (queries[:, AGGREGATE] > MAX)
        choices = np.where(self.is_distance(queries), len(self.prototypes), choices)
        choices = np.where(queries[:, COLUMN] == 0, len(_COUNTS), choices)
        choices = choices * np.where(queries[:, VERSUS], len(self.comparisons) + 1, 1)
        tests = queries[:, FIRST_TEST:]
        customary = np.where(np.isin(tests, self.customary_tests), len(self.customary_tests), len(self.tests)) + 1
        # A ratio or a difference mixes two quantities, and must not come cheaper than the two side by side.
        cut = CUT_COST * (1.0 * (queries[:, AGGREGATE] != EXISTS) + (queries[:, VERSUS] > 0))
        return 2 * np.log(choices) + 2 * (np.log(customary) * (tests > 0)).sum(axis=1) + cut

    def _product(self, heads: np.ndarray | list, *tests: np.ndarray | list) -> np.ndarray:
        """Every query with one of the heads, and one test from each list."""
        heads = np.reshape(heads, (-1, 3))
        picks = np.indices([len(heads), *map(len, tests)]).reshape(len(tests) + 1, -1)
        queries = np.zeros((picks.shape[1], FIRST_TEST + MOST_TESTS), np.int64)
        queries[:, 0] = self.number
        queries[:, AGGREGATE:FIRST_TEST] = heads[picks[0]]
        for place, options in enumerate(tests):
            queries[:, FIRST_TEST + place] = np.asarray(options)[picks[place + 1]]
        queries[:, FIRST_TEST:] = -np.sort(-queries[:, FIRST_TEST:], axis=1)
        return queries

    def _compared(self, heads: np.ndarray | list) -> np.ndarray:
        """Each head with each comparison that an analyst might make."""
        found = []
        for aggregate, row, _ in np.reshape(heads, (-1, 3)).tolist():
            column = self.numeric[row - 1] if 0 < row <= len(self.numeric) else None
            if aggregate == COUNT or (column and self.types[column].kind in (NUMBER, NUMERAL)):
                for k, (operator, other) in enumerate(self.comparisons, 1):
                    subtracts = aggregate not in (COUNT, SPREAD, TREND) and self._overlap(str(column), other)
                    is_idle = self.name == MAIN and (other == column or column not in self._amounts)
                    if (operator == "/" or subtracts) and not is_idle:
                        found.append((aggregate, row, k))
        return np.array(found, np.int64).reshape(-1, 3)

    def _overlap(self, column: str, other: str) -> bool:
        """Whether the middle halves of a column's values, and of those of one of the main table, have any in common."""
        own, theirs = self._middles[column], self._main_middles[other]
        return bool(own[0] <= theirs[1] and theirs[0] <= own[1])

    def aggregates(self) -> np.ndarray:
        """The usual aggregates of all the records, and each level's share. Of the main table: numbers and levels."""
        usual = np.vstack([self.basic, self.further[np.isin(self.further[:, 0], [SPREAD, DISTINCT])]])
        levels = self._product([(EXISTS if self.name == MAIN else SHARE, 0, 0)], self.level_tests)
        return np.vstack([self._product(usual), levels])

    def is_distance(self, queries: np.ndarray) -> np.ndarray:
        return queries[:, COLUMN] > len(self.operands)

    def is_plain(self, queries: np.ndarray) -> np.ndarray:
        """Which have no prototype, no comparison, and at most one test that an analyst would try unprompted."""
        test, counts = queries[:, FIRST_TEST], queries[:, COLUMN] == 0
        windows = [test for test in self.customary_tests if self.conditions[test].operator == "<="]
        usual = counts & np.isin(test, np.r_[self.customary_tests, self.level_tests])
        usual |= (test == 0) | (np.isin(test, windows) & (queries[:, AGGREGATE] <= SPREAD))
        simple = ~self.is_distance(queries) & (queries[:, VERSUS] == 0)
        return usual & simple & (queries[:, FIRST_TEST + 1] == 0)

    def starts(self, most_tests: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Queries for the screens, in eight tiers from the simplest."""
        none, every = self._product([]), np.vstack([self.basic, self.further])
        compared = self._product(_some(self._compared(every), rng, 3 * _MOST_OFFERED))
        if self.name == MAIN:
            return [self.aggregates(), *[none] * 6, compared]
        nearest = [(MIN, row, 0) for row in range(len(self.operands) + 1, len(self._columns))]
        if most_tests == 0:
            return [self._product(every), self._product(nearest), *[none] * 5, compared]
        heads = _some(self.basic[len(_COUNTS) :], rng)
        broad = _some(np.r_[self.level_tests, self.number_tests], rng)
        pairs = self._product(_COUNTS[:1], broad, broad) if most_tests > 1 else none
        return [
            self._product(every),
            self._product(nearest),
            self._product(_some(every[every[:, 0] <= SPREAD], rng), self.customary_tests),
            self._product(_COUNTS[:2], self.tests),
            self._product(heads, _some(self.level_tests, rng)),
            np.unique(pairs[pairs[:, FIRST_TEST] != pairs[:, FIRST_TEST + 1]], axis=0),
            self._product(heads, _some(self.number_tests, rng)),
            np.vstack([compared, self._product(_some(self.further, rng), _some(self.level_tests, rng, 16))]),
        ]

    def steps(self, query: Coded, most_tests: int, rng: np.random.Generator) -> np.ndarray:
        """One step away: another aggregate or comparison, a test more or less, or a threshold moved."""
        head, tests = [query[AGGREGATE:FIRST_TEST]], [[test] for test in query[FIRST_TEST:] if test]
        compared = np.vstack([(*head[0][:2], 0), _some(self._compared(head), rng)])
        if self.name == MAIN:
            return self._product(compared, *tests)
        others = _some(np.vstack([self.basic[len(_COUNTS) :], self.further]), rng)
        found = [self._product(np.vstack([_COUNTS, others, compared]), *tests)]
        if len(tests) < most_tests:
            found.append(self._product(head, *tests, _some(self.tests, rng)))
        for place, (test,) in enumerate(tests):
            found.append(self._product(head, *tests[:place], *tests[place + 1 :], np.r_[0, self._shifted(test)]))
        return np.vstack(found)

    def replacements(self, query: Coded, rng: np.random.Generator) -> np.ndarray:
        """The queries with one test replaced by any other."""
        head, tests = [query[AGGREGATE:FIRST_TEST]], [[test] for test in query[FIRST_TEST:] if test]
        found = [
            self._product(head, *tests[:place], *tests[place + 1 :], _some(self.tests, rng))
            for place in range(len(tests))
        ]
        return np.vstack([self._product([]), *found])

    def _shifted(self, test: int) -> np.ndarray:
        condition = self.conditions[test]
        if condition.operator not in ("<=", ">"):
            return self._numbered([])
        values = self.thresholds[condition.column]
        at = int(np.searchsorted(values, condition.value))
        places = [place for shift in _SHIFTS for place in (at - shift, at + shift) if 0 <= place < len(values)]
        return self._numbered([Condition(condition.column, condition.operator, float(values[i])) for i in places])

    def decoded(self, query: Coded) -> Query:
        aggregate, row, versus = query[AGGREGATE:FIRST_TEST]
        beyond = row - len(self.operands) - 1
        column = self.prototypes[beyond] if beyond >= 0 else [None, *self.operands][row]
        conditions = [self.conditions[test] for test in sorted(set(query[FIRST_TEST:]) - {0})]
        conditions.sort(key=lambda condition: condition.operator in ("<=", ">", "<"))
        clock = self.clock if aggregate in (LAST, FIRST, TREND) else None
        comparison = self.comparisons[versus - 1] if versus else None
        return Query(self.name, AGGREGATES[aggregate], column, tuple(conditions), None, clock, comparison)


def _some(options: np.ndarray, rng: np.random.Generator, most: int = _MOST_OFFERED) -> np.ndarray:
    return options if len(options) <= most else options[np.sort(rng.permutation(len(options))[:most])]
