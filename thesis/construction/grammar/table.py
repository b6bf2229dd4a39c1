"""The queries that can be asked of one table: where the search starts, and the steps from each query.

The search holds a query as six whole numbers: its table, aggregate, column and three tests, in falling order.
Test 0 passes every record, and fills the places that are not used.
"""

import math

import numpy as np

from thesis.construction.grammar import aggregates, thresholds
from thesis.construction.grammar.aggregates import (
    AGGREGATE,
    COLUMN,
    COUNT,
    EXISTS,
    FIRST_TEST,
    MAX,
    MEAN,
    MIN,
    SHARE,
    SUM,
)
from thesis.construction.grammar.queries import AGGREGATES, LARGEST, Condition, Prototype, Query
from thesis.construction.records import Categories, Records, Types
from thesis.construction.relations import MAIN
from thesis.core.schema import DATE, ORDERED

Coded = tuple[int, ...]
MOST_TESTS = 3
CUT_COST = 2 * math.log(8)  # a query's cuts are so alike that they count as about eight choices
_MOST_PROTOTYPES = 512
_MOST_DISTANCES = 8_000_000  # prototypes times records: 32 MB
_MOST_OFFERED = 384  # tests or aggregates in one step: all for 25 columns, and a new sample each time for more
_SHIFTS = (1, 2, 3, 5, 8, 13, 21)  # thresholds by which a test may move in one step
_SINGLE_NOISE, _DOUBLE_NOISE = 1e-3, 1e-12  # the most that sums of thousands of values lose, in float32 and float64


class TableGrammar:
    """The tests, aggregates and prototypes of one table, learned from its records without the target."""

    def __init__(
        self, number: int, name: str, records: Records, types: Types, nearness: bool, rng: np.random.Generator
    ) -> None:
        self.number = number
        self.name = name
        self.records = records
        self.conditions: list[Condition] = [Condition("", "")]
        self._numbers: dict[Condition, int] = {}
        self._bits = np.zeros((64, -(-len(records.owner) // 64)), np.int64)
        self._store(0, np.ones(len(records.owner), bool))
        self.thresholds: dict[str, np.ndarray] = {}
        offered, on_levels, on_numbers = [], [], []
        for column, values in records.columns.items():
            if isinstance(values, Categories):
                tests, broad = thresholds.category_tests(column, values)
                on_levels += broad
            else:
                self.thresholds[column], tests, broad = thresholds.numeric_tests(column, values)
                on_numbers += broad
            offered += tests
        if name == MAIN:  # a number is given as it is, and a category as one of its levels
            offered, on_numbers = on_levels, []
        self.tests = self._numbered(offered)
        self.level_tests = self._numbered(on_levels)
        self.number_tests = self._numbered(on_numbers)
        self.numeric = [column for column, values in records.columns.items() if _has_numbers(values)]
        self._columns = np.zeros((len(self.numeric) + 1, len(records.owner)), np.float32)  # row 0 is for counts
        for row, column in enumerate(self.numeric, 1):
            self._columns[row] = records.columns[column].clip(-LARGEST, LARGEST)
        heads = [] if name == MAIN else [(COUNT, 0), (SHARE, 0), (EXISTS, 0)]
        for row, column in enumerate(self.numeric, 1):
            adds_up = types[column].kind not in (DATE, ORDERED)
            usable = (MAX,) if name == MAIN else (MEAN, MIN, MAX, SUM) if adds_up else (MEAN, MIN, MAX)
            heads += [(aggregate, row) for aggregate in usable]
        self.heads = np.array(heads, np.int64).reshape(-1, 2)  # the (aggregate, column) pairs
        self._prototypes = np.zeros(0, np.int64)  # their records; their distances are the last rows of `_columns`
        self._varying = [column for column in self.numeric if len(self.thresholds[column])]
        if nearness and name != MAIN and len(self._varying) > 1:
            self._add_prototypes(rng)
        self._owner = records.owner.astype(np.uint32)
        self._sizes = np.maximum(np.bincount(records.owner, minlength=records.n_rows), 1).astype(np.float32)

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

    def _add_prototypes(self, rng: np.random.Generator) -> None:
        """Draw records, from every row alike, and add the distance to each as a column."""
        owner = self.records.owner
        count = min(len(owner), _MOST_PROTOTYPES, max(_MOST_DISTANCES // len(owner), 1))
        self._prototypes = np.argsort(rng.random(len(owner)) * np.bincount(owner)[owner], kind="stable")[:count]
        points = np.column_stack([self.records.columns[column] for column in self._varying]).clip(-LARGEST, LARGEST)
        self._means = _rounded(np.nanmean(points, axis=0), 12)
        self._scales = _rounded(np.maximum(np.nanstd(points, axis=0), 1 / LARGEST), 4)
        # In whole 64ths of a standard deviation, the product is exact, and so the same with every BLAS.
        points = np.nan_to_num(np.rint(64 * (points - self._means) / self._scales))
        squares = np.einsum("ij,ij->i", points, points)
        distances = -2 * points[self._prototypes] @ points.T
        distances += squares
        distances += squares[self._prototypes, None]
        self._columns = np.concatenate([self._columns, distances], dtype=np.float32)

    def values(self, queries: np.ndarray) -> np.ndarray:
        out = np.empty((len(queries) + 1, self.records.n_rows), np.float32)
        aggregates.evaluate(queries, self._bits, self._columns, self._owner, self._sizes, out)
        return out[:-1]

    def is_rounding_error(self, query: Coded, values: np.ndarray) -> bool:
        """Whether a sum or a mean, whose `values` are given, is the same in all rows but for its last digits.

        The charges of a molecule's atoms add up to 0, and the rounding errors of that sum must not become a feature.
        """
        if query[AGGREGATE] not in (SUM, MEAN):
            return False
        scale = np.nanmax(np.abs(self._columns[query[COLUMN]]))
        if np.isnan(values).any() or np.ptp(values) > _SINGLE_NOISE * scale:
            return False
        return bool(np.ptp(self.decoded(query).values(self.records)) <= _DOUBLE_NOISE * scale)

    def costs(self, queries: np.ndarray) -> np.ndarray:
        """Twice the logarithm of the number of choices behind each query: about the evidence that noise would give."""
        choices = np.where(queries[:, COLUMN] > len(self.numeric), len(self._prototypes), len(self.heads))
        choices = np.where(queries[:, COLUMN] == 0, 3, choices)
        tests = np.count_nonzero(queries[:, FIRST_TEST:], axis=1)
        cut = CUT_COST * (queries[:, AGGREGATE] != EXISTS)
        return 2 * np.log(choices) + 2 * math.log(len(self.tests) + 1) * tests + cut

    def _product(self, heads: np.ndarray | list, *tests: np.ndarray | list) -> np.ndarray:
        """Every query with one of the heads, and one test from each list."""
        heads = np.reshape(heads, (-1, 2))
        picks = np.indices([len(heads), *map(len, tests)]).reshape(len(tests) + 1, -1)
        queries = np.zeros((picks.shape[1], FIRST_TEST + MOST_TESTS), np.int64)
        queries[:, 0] = self.number
        queries[:, AGGREGATE:FIRST_TEST] = heads[picks[0]]
        for place, options in enumerate(tests):
            queries[:, FIRST_TEST + place] = np.asarray(options)[picks[place + 1]]
        queries[:, FIRST_TEST:] = -np.sort(-queries[:, FIRST_TEST:], axis=1)
        return queries

    def starts(self, most_tests: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Queries for the screens, in six tiers from the simplest."""
        none = self._product([])
        if self.name == MAIN:
            return [np.vstack([self._product(self.heads), self._product([(EXISTS, 0)], self.tests)]), *[none] * 5]
        nearest = [(MIN, row) for row in range(len(self.numeric) + 1, len(self._columns))]
        tiers = [self._product(self.heads), self._product(nearest)]
        if most_tests == 0:
            return tiers + [none] * 4
        heads = _some(self.heads[3:], rng)
        broad = _some(np.r_[self.level_tests, self.number_tests], rng)
        pairs = self._product([(COUNT, 0)], broad, broad) if most_tests > 1 else none
        return [
            *tiers,
            self._product([(COUNT, 0), (SHARE, 0)], self.tests),
            self._product(heads, _some(self.level_tests, rng)),
            np.unique(pairs[pairs[:, FIRST_TEST] != pairs[:, FIRST_TEST + 1]], axis=0),
            self._product(heads, _some(self.number_tests, rng)),
        ]

    def steps(self, query: Coded, most_tests: int, rng: np.random.Generator) -> np.ndarray:
        """The queries one step away: with another aggregate, a test more or less, or a threshold moved."""
        if self.name == MAIN:
            return self._product([])
        head, tests = [query[AGGREGATE:FIRST_TEST]], [[test] for test in query[FIRST_TEST:] if test]
        found = [self._product(np.vstack([self.heads[:3], _some(self.heads[3:], rng)]), *tests)]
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
        row = query[COLUMN] - 1
        column: str | Prototype | None = None
        if row >= len(self.numeric):
            record = self._prototypes[row - len(self.numeric)]
            values = np.array([self.records.columns[name][record] for name in self._varying])
            values = np.where(np.isnan(values), self._means, values)
            column = Prototype(tuple(self._varying), *(tuple(a.tolist()) for a in (values, self._scales, self._means)))
        elif row >= 0:
            column = self.numeric[row]
        conditions = [self.conditions[test] for test in sorted(set(query[FIRST_TEST:]) - {0})]
        conditions.sort(key=lambda condition: condition.operator in ("<=", ">"))
        return Query(self.name, AGGREGATES[query[AGGREGATE]], column, tuple(conditions))


def _has_numbers(values: Categories | np.ndarray) -> bool:
    return not isinstance(values, Categories) and not np.isnan(values).all()


def _some(options: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if len(options) <= _MOST_OFFERED:
        return options
    return options[np.sort(rng.permutation(len(options))[:_MOST_OFFERED])]


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return np.array([float(f"{value:.{digits}g}") for value in values])
