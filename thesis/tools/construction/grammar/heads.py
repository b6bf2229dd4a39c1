"""A head is a query without its tests: what it aggregates, how, and what it compares the result with."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from thesis.common.schema import DATE, NUMBER, NUMERAL, ORDERED
from thesis.tools.construction.column_types import Clock
from thesis.tools.construction.grammar.aggregates import (
    COUNT,
    DISTINCT,
    EXISTS,
    FIRST,
    LAST,
    MAX,
    MEAN,
    MIN,
    NO_COMPARISON,
    NO_OPERAND,
    SHARE,
    SPREAD,
    SUM,
    TREND,
)
from thesis.tools.construction.grammar.conditions import NumberedTests
from thesis.tools.construction.grammar.queries import Operand
from thesis.tools.construction.records import AGE, DUE, Records, Types

QUANTITIES = (NUMBER, NUMERAL)  # the kinds of column that may be divided by one another, or subtracted
_NOT_SUMMED = (DATE, ORDERED, AGE, DUE)  # the kinds of column whose sum means nothing
_LATEST_LEVELS = 8  # of a category, the most frequent, for which "was the last record so?" is asked


class QueryHead(NamedTuple):
    """The fields of a coded query that lie between its table and its tests."""

    aggregate: int
    operand: int = NO_OPERAND
    comparison: int = NO_COMPARISON


def head_array(heads: Sequence[QueryHead]) -> np.ndarray:
    """A row for each head."""
    fields = np.fromiter(chain.from_iterable(heads), np.int64)  # `np.array` is slow on named tuples
    return fields.reshape(-1, len(QueryHead._fields))


COUNTING_HEADS = [QueryHead(COUNT), QueryHead(SHARE), QueryHead(EXISTS)]


class OfferedHeads:
    """The heads that some `columns` of one table offer. In the main table, a number is only read as it is.

    Attributes
    ----------
    numeric : list
        The columns that hold numbers.
    operands : list
        What may be aggregated, from the operand numbered 1. The numeric columns come first.
    counting, basic, further : lists
        The heads that need no operand; the means, extremes and sums; and those with an aggregate after MAX.
    """

    def __init__(
        self, columns: list[str], types: Types, tests: NumberedTests, clock: Clock | None, is_main: bool
    ) -> None:
        self.numeric = [column for column in columns if column in tests.thresholds]
        self.operands: list[Operand] = []
        self.counting = [] if is_main else COUNTING_HEADS
        self.basic: list[QueryHead] = []
        self.further: list[QueryHead] = []
        if is_main:
            self.basic = [QueryHead(MAX, self._new_operand(column)) for column in self.numeric]
            return
        for column in self.numeric:
            has_order_in_time = clock is not None and clock[0] != column
            self._offer_number(column, types[column].kind, has_order_in_time)
        for column in columns:
            if column not in tests.thresholds:
                self._offer_category(column, tests, has_order_in_time=clock is not None)

    def _new_operand(self, operand: Operand) -> int:
        self.operands.append(operand)
        return len(self.operands)

    def _offer_number(self, column: str, kind: str, has_order_in_time: bool) -> None:
        operand = self._new_operand(column)
        self.basic += [QueryHead(MEAN, operand), QueryHead(MIN, operand), QueryHead(MAX, operand)]
        if kind not in _NOT_SUMMED:
            self.basic.append(QueryHead(SUM, operand))
        self.further.append(QueryHead(SPREAD, operand))
        if has_order_in_time:
            self.further += [QueryHead(LAST, operand), QueryHead(FIRST, operand), QueryHead(TREND, operand)]

    def _offer_category(self, column: str, tests: NumberedTests, has_order_in_time: bool) -> None:
        self.further.append(QueryHead(DISTINCT, self._new_operand(column)))
        if has_order_in_time:
            for level_test in tests.levels_of(column)[:_LATEST_LEVELS]:
                self.further.append(QueryHead(LAST, self._new_operand(level_test)))

    def every(self) -> list[QueryHead]:
        return self.counting + self.basic + self.further


class MainComparisons:
    """The ratios and differences that an analyst might take between an aggregate and a number of the main table.

    `listed` holds each as `Query.versus` does, from the comparison numbered 1. `numeric` is that of `OfferedHeads`.
    """

    def __init__(self, numeric: list[str], types: Types, records: Records, main: Records, is_main: bool) -> None:
        self._is_main = is_main
        self._quantities = {  # by their numbers as operands
            operand: column for operand, column in enumerate(numeric, 1) if types[column].kind in QUANTITIES
        }
        varied = [column for column, values in main.columns.items() if len(np.unique(values)) > 2]
        # A ratio to a number that changes its sign would only restate that sign.
        self._amounts = [column for column in varied if np.nanmin(main.columns[column]) >= 0]
        self._quartiles = {column: _quartiles(records.columns[column]) for column in self._quantities.values()}
        self._main_quartiles = {column: _quartiles(main.columns[column]) for column in varied}
        self.listed = [("/", column) for column in self._amounts] + [("-", column) for column in varied]

    def of(self, heads: Sequence[QueryHead]) -> list[QueryHead]:
        """Each head with each comparison that makes sense for it. Only counts and quantities are compared."""
        found = []
        for head in heads:
            column = self._quantities.get(head.operand)
            if column is None and head.aggregate != COUNT:
                continue
            for number, (operator, other) in enumerate(self.listed, 1):
                if self._makes_sense(head.aggregate, column, operator, other):
                    found.append(QueryHead(head.aggregate, head.operand, number))
        return found

    def _makes_sense(self, aggregate: int, column: str | None, operator: str, other: str) -> bool:
        if self._is_main and (column == other or column not in self._amounts):
            return False
        if operator == "/":
            return True
        # A difference needs two values on one scale, which a count, a spread or a trend does not have.
        if column is None or aggregate in (SPREAD, TREND):
            return False
        low, high = self._quartiles[column]
        other_low, other_high = self._main_quartiles[other]
        return low <= other_high and other_low <= high


def _quartiles(values: np.ndarray) -> list[float]:
    """The ends of the middle half of some values. Two columns whose middle halves overlap are on one scale."""
    return np.nanquantile(values, [0.25, 0.75]).tolist()
