"""The queries that can be asked of one table: their values and costs, where the search starts, and its steps.

Here a query is coded as whole numbers, as `aggregates` describes: a tuple for one query, and an array for many.
"""

import math
from collections.abc import Sequence

import numpy as np

from thesis.tools.construction.arrays import TableArrays
from thesis.tools.construction.grammar.aggregates import (
    AGGREGATE,
    COMPARISON,
    COUNT,
    DISTINCT,
    EXISTS,
    FIRST,
    FIRST_TEST,
    LAST,
    MAX,
    MEAN,
    MIN,
    NO_COMPARISON,
    NO_OPERAND,
    NO_TEST,
    OPERAND,
    SHARE,
    SPREAD,
    SUM,
    TABLE,
    TREND,
    evaluate,
    evaluate_rest,
)
from thesis.tools.construction.grammar.conditions import NumberedTests
from thesis.tools.construction.grammar.heads import (
    COUNTING_HEADS,
    QUANTITIES,
    MainComparisons,
    OfferedHeads,
    QueryHead,
    head_array,
)
from thesis.tools.construction.grammar.prototypes import Prototypes
from thesis.tools.construction.grammar.queries import (
    AGGREGATES,
    INEQUALITIES,
    LARGEST,
    Condition,
    Operand,
    Query,
    is_present,
    numbers_of,
    times_of,
)
from thesis.tools.construction.grammar.reductions import compared
from thesis.tools.construction.layout import MAIN, Layout
from thesis.tools.construction.records import Categories

CodedQuery = tuple[int, ...]
MOST_TESTS = 3
CUT_COST = 2 * math.log(8)  # a query's cuts are so alike that they count as about eight choices
_MOST_OFFERED = 384  # tests or aggregates in one step: all for 25 columns, and a new sample each time for more
_MOST_COMPARED = 3 * _MOST_OFFERED  # starts that are ratios or differences
_MOST_FURTHER_LEVELS = 16  # tests on levels, with which the rarer aggregates start
_TIERS = 8  # of starts. Every table has as many, so that the pool can take the simplest of all tables first
# The most that sums of thousands of values lose, as a share of the largest value
_FLOAT32_NOISE = 1e-3
_FLOAT64_NOISE = 1e-12


def as_coded(queries: np.ndarray) -> list[CodedQuery]:
    """Each row of an array as a tuple, which can be a key."""
    return [tuple(query) for query in queries.tolist()]


class TableGrammar:
    """The tests, aggregates and prototypes of one table, learned from its records without the target.

    `number` is the table's in a coded query.
    """

    def __init__(
        self, number: int, name: str, arrays: TableArrays, with_prototypes: bool, rng: np.random.Generator
    ) -> None:
        self.number = number
        self.name = name
        self.is_main = name == MAIN
        self.types = arrays.types[name]
        self.records = arrays.records[name]
        self.clock = arrays.clocks[name]
        main = arrays.records[MAIN]
        quantities = [column for column, type_ in arrays.types[MAIN].items() if type_.kind in QUANTITIES]
        self.main = main._replace(columns={column: main.columns[column] for column in quantities})

        # In the main table a number is given as it is, and a category as one of its levels.
        self.tests = NumberedTests(self.records, self.clock, arrays.layout.dated, levels_only=self.is_main)
        columns = self._aggregable_columns(arrays.layout)
        self.heads = OfferedHeads(columns, self.types, self.tests, self.clock, self.is_main)
        self.comparisons = MainComparisons(self.heads.numeric, self.types, self.records, self.main, self.is_main)
        varying = [column for column in self.heads.numeric if len(self.tests.thresholds[column])]
        self.prototypes = Prototypes(self.records, varying if with_prototypes and not self.is_main else [], rng)

        # What the compiled loops read
        self._operand_values = self._stacked_operands()
        self._times = times_of(self.clock, self.records)
        self._owner = self.records.owner.astype(np.uint32)
        sizes = np.bincount(self.records.owner, minlength=self.records.n_rows)
        self._sizes = np.maximum(sizes, 1).astype(np.float32)

    def _aggregable_columns(self, layout: Layout) -> list[str]:
        """The columns of a table above would count once for each record below, so they serve in tests only."""
        columns = []
        for column in self.types:
            source_table, _ = layout.source(self.name, column)
            if layout.home(source_table) == self.name and is_present(self.records.columns[column]).any():
                columns.append(column)
        return columns

    def _stacked_operands(self) -> np.ndarray:
        """(operands, records), by their numbers: zeros for NO_OPERAND, the heads' operands, and the distances."""
        rows = [np.zeros(len(self.records.owner))]
        rows += [numbers_of(operand, self.records).clip(-LARGEST, LARGEST) for operand in self.heads.operands]
        return np.vstack([*rows, self.prototypes.distances()], dtype=np.float32)

    @property
    def conditions(self) -> list[Condition]:
        """Each test, at its number."""
        return self.tests.conditions

    def decoded(self, query: CodedQuery) -> Query:
        head = _head_of(query)
        conditions = [self.conditions[test] for test in sorted(set(_tests_of(query)))]
        conditions.sort(key=lambda condition: condition.operator in INEQUALITIES)  # thresholds are named last
        is_compared = head.comparison != NO_COMPARISON
        return Query(
            table=self.name,
            aggregate=AGGREGATES[head.aggregate],
            column=self._operand(head.operand),
            conditions=tuple(conditions),
            clock=self.clock if head.aggregate in (LAST, FIRST, TREND) else None,
            versus=self.comparisons.listed[head.comparison - 1] if is_compared else None,
        )

    def _operand(self, number: int) -> Operand | None:
        operands = self.heads.operands
        if number == NO_OPERAND:
            return None
        if number <= len(operands):
            return operands[number - 1]
        return self.prototypes[number - 1 - len(operands)]

    def values(self, queries: np.ndarray) -> np.ndarray:
        """(queries, rows) in float32, with NaN where a query has no value."""
        out = np.empty((len(queries) + 1, self.records.n_rows), np.float32)  # the last row is scratch
        evaluate(queries, self.tests.bits, self._operand_values, self._owner, self._sizes, out)
        if (queries[:, AGGREGATE] > MAX).any():
            seen_in = np.empty(self._most_levels(), np.int64)
            evaluate_rest(queries, self.tests.bits, self._operand_values, self._owner, self._times, seen_in, out)
        for i in np.flatnonzero(queries[:, COMPARISON] != NO_COMPARISON):
            operator, column = self.comparisons.listed[queries[i, COMPARISON] - 1]
            out[i] = compared(out[i], operator, self.main.columns[column]).clip(-LARGEST, LARGEST)
        return out[:-1]

    def _most_levels(self) -> int:
        columns = self.records.columns.values()
        return max((len(column.levels) for column in columns if isinstance(column, Categories)), default=0)

    def is_rounding_error(self, query: CodedQuery, values: np.ndarray) -> bool:
        """Whether a sum or a mean, whose `values` are given, is the same in all rows but for its last digits.

        The charges of a molecule's atoms add up to 0, and the rounding errors of that sum must not become a feature.
        """
        if query[AGGREGATE] not in (SUM, MEAN) or query[COMPARISON] != NO_COMPARISON:
            return False
        scale = np.nanmax(np.abs(self._operand_values[query[OPERAND]]))
        if np.isnan(values).any() or np.ptp(values) > _FLOAT32_NOISE * scale:
            return False
        precise_values = self.decoded(query).values(self.records)
        return bool(np.ptp(precise_values) <= _FLOAT64_NOISE * scale)

    def costs(self, queries: np.ndarray) -> np.ndarray:
        """Twice the logarithm of the number of choices behind each query: about the evidence that noise would give."""
        head_costs = 2 * np.log(self._head_choices(queries))

        tests = queries[:, FIRST_TEST:]
        is_customary = np.isin(tests, self.tests.customary)
        test_choices = np.where(is_customary, len(self.tests.customary), len(self.tests.offered)) + 1
        test_costs = 2 * (np.log(test_choices) * (tests != NO_TEST)).sum(axis=1)

        # An existence needs no cut. A ratio or a difference mixes two quantities, and pays for two, since it must not
        # come cheaper than the two side by side.
        n_cuts = (queries[:, AGGREGATE] != EXISTS).astype(int) + (queries[:, COMPARISON] != NO_COMPARISON)
        return head_costs + test_costs + CUT_COST * n_cuts

    def _head_choices(self, queries: np.ndarray) -> np.ndarray:
        """For each query, the number of heads that are of its kind or simpler."""
        choices = np.full(len(queries), len(self.heads.counting) + len(self.heads.basic))
        choices[queries[:, AGGREGATE] > MAX] += len(self.heads.further)
        choices[self.is_distance(queries)] = len(self.prototypes)
        choices[queries[:, OPERAND] == NO_OPERAND] = len(COUNTING_HEADS)
        choices[queries[:, COMPARISON] != NO_COMPARISON] *= len(self.comparisons.listed) + 1
        return choices

    def is_distance(self, queries: np.ndarray) -> np.ndarray:
        """Which queries measure the distance to a prototype."""
        return queries[:, OPERAND] > len(self.heads.operands)

    def is_plain(self, queries: np.ndarray) -> np.ndarray:
        """Which have no prototype, no comparison, and at most one test that an analyst would try unprompted."""
        test = queries[:, FIRST_TEST]
        is_count = queries[:, OPERAND] == NO_OPERAND
        is_usual_count = is_count & np.isin(test, np.r_[self.tests.customary, self.tests.on_levels])
        is_over_window = np.isin(test, self.tests.windows()) & (queries[:, AGGREGATE] <= SPREAD)
        has_usual_test = (test == NO_TEST) | is_usual_count | is_over_window
        has_no_other_test = queries[:, FIRST_TEST + 1] == NO_TEST
        has_simple_head = ~self.is_distance(queries) & (queries[:, COMPARISON] == NO_COMPARISON)
        return has_usual_test & has_no_other_test & has_simple_head

    def aggregates(self) -> np.ndarray:
        """The usual aggregates of all the records, and each level's share. Of the main table: numbers and levels."""
        untimed = [head for head in self.heads.every() if head.aggregate <= SPREAD or head.aggregate == DISTINCT]
        level_head = QueryHead(EXISTS if self.is_main else SHARE)
        return np.vstack([self._queries(untimed), self._queries([level_head], self.tests.on_levels)])

    def starts(self, most_tests: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Queries for the screens, in tiers from the simplest. The last tier holds the ratios and differences."""
        compared_heads = _sample_of_heads(self.comparisons.of(self.heads.every()), rng, _MOST_COMPARED)
        last_tier = self._queries(compared_heads)
        if self.is_main:
            tiers = [self.aggregates()]
        else:
            tiers = [self._queries(self.heads.every()), self._distances()]
            if most_tests > 0:
                tiers += self._starts_with_tests(most_tests, rng)
                last_tier = np.vstack([last_tier, self._further_starts(rng)])
        empty_tiers = [self._queries([])] * (_TIERS - 1 - len(tiers))
        return [*tiers, *empty_tiers, last_tier]

    def _distances(self) -> np.ndarray:
        """For each prototype, the distance to a row's nearest record."""
        first = len(self.heads.operands) + 1
        return self._queries([QueryHead(MIN, first + number) for number in range(len(self.prototypes))])

    def _starts_with_tests(self, most_tests: int, rng: np.random.Generator) -> list[np.ndarray]:
        tests = self.tests
        basic = _sample_of_heads(self.heads.basic, rng)
        broad = sample_of(np.r_[tests.on_levels, tests.on_numbers], rng)
        usual = _sample_of_heads([head for head in self.heads.every() if head.aggregate <= SPREAD], rng)
        return [
            self._queries(usual, tests.customary),
            self._queries([QueryHead(COUNT), QueryHead(SHARE)], tests.offered),
            self._queries(basic, sample_of(tests.on_levels, rng)),
            self._counts_with_two(broad) if most_tests > 1 else self._queries([]),
            self._queries(basic, sample_of(tests.on_numbers, rng)),
        ]

    def _counts_with_two(self, tests: np.ndarray) -> np.ndarray:
        """A count for each pair of different tests."""
        counts = self._queries([QueryHead(COUNT)], tests, tests)
        differ = counts[:, FIRST_TEST] != counts[:, FIRST_TEST + 1]
        return np.unique(counts[differ], axis=0)

    def _further_starts(self, rng: np.random.Generator) -> np.ndarray:
        """The rarer aggregates, over the records of one level."""
        heads = _sample_of_heads(self.heads.further, rng)
        return self._queries(heads, sample_of(self.tests.on_levels, rng, _MOST_FURTHER_LEVELS))

    def steps(self, query: CodedQuery, most_tests: int, rng: np.random.Generator) -> np.ndarray:
        """One step away: another aggregate or comparison, a test more or less, or a threshold moved."""
        head = _head_of(query)
        tests = _tests_of(query)
        recompared = [QueryHead(head.aggregate, head.operand), *_sample_of_heads(self.comparisons.of([head]), rng)]
        if self.is_main:
            return self._queries(recompared, kept=tests)

        others = _sample_of_heads(self.heads.basic + self.heads.further, rng)
        found = [self._queries(COUNTING_HEADS + others + recompared, kept=tests)]
        if len(tests) < most_tests:
            found.append(self._queries([head], sample_of(self.tests.offered, rng), kept=tests))
        for place, test in enumerate(tests):
            dropped_or_moved = np.r_[NO_TEST, self.tests.shifted(test)]
            found.append(self._with_test_replaced(query, place, dropped_or_moved))
        return np.vstack(found)

    def replacements(self, query: CodedQuery, rng: np.random.Generator) -> np.ndarray:
        """The queries with one test replaced by any other."""
        found = [self._queries([])]
        for place in range(len(_tests_of(query))):
            found.append(self._with_test_replaced(query, place, sample_of(self.tests.offered, rng)))
        return np.vstack(found)

    def _with_test_replaced(self, query: CodedQuery, place: int, choices: np.ndarray) -> np.ndarray:
        kept = _tests_of(query)
        del kept[place]
        return self._queries([_head_of(query)], choices, kept=kept)

    def _queries(self, heads: Sequence[QueryHead], *choices: np.ndarray, kept: Sequence[int] = ()) -> np.ndarray:
        """Every query with one of the heads, one test from each of the `choices`, and all the `kept` tests."""
        counts = [len(heads), *(len(tests) for tests in choices)]
        head_picks, *test_picks = np.indices(counts).reshape(len(counts), -1)
        tests = np.full((len(head_picks), MOST_TESTS), NO_TEST)
        tests[:, : len(kept)] = kept
        for place, picks in enumerate(test_picks):
            tests[:, len(kept) + place] = choices[place][picks]

        queries = np.empty((len(head_picks), FIRST_TEST + MOST_TESTS), np.int64)
        queries[:, TABLE] = self.number
        queries[:, AGGREGATE:FIRST_TEST] = head_array(heads)[head_picks]
        queries[:, FIRST_TEST:] = -np.sort(-tests, axis=1)  # in falling order, so that one query has one code
        return queries


def _head_of(query: CodedQuery) -> QueryHead:
    return QueryHead(*query[AGGREGATE:FIRST_TEST])


def _tests_of(query: CodedQuery) -> list[int]:
    return [test for test in query[FIRST_TEST:] if test != NO_TEST]


def sample_of(options: np.ndarray, rng: np.random.Generator, most: int = _MOST_OFFERED) -> np.ndarray:
    """All the options or, if they are too many, a random sample in their own order."""
    if len(options) <= most:
        return options
    return options[np.sort(rng.permutation(len(options))[:most])]


def _sample_of_heads(heads: list[QueryHead], rng: np.random.Generator, most: int = _MOST_OFFERED) -> list[QueryHead]:
    return [heads[place] for place in sample_of(np.arange(len(heads)), rng, most).tolist()]
