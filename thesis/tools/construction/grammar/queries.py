"""A constructed feature: an aggregate over the records that pass some tests. Its values, and its name."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from thesis.tools.construction.column_types import FORWARD, Clock
from thesis.tools.construction.grammar.reductions import ByRow, compared
from thesis.tools.construction.grammar.wording import column_text, value_text, word
from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.records import Categories, Records, Types

AGGREGATES = ("count", "share", "exists", "sum", "mean", "min", "max", "spread", "last", "first", "trend", "distinct")
ZERO_IF_EMPTY = ("count", "share", "exists", "sum", "distinct")
MISSING = "is missing"
PRESENT_AND_NOT = "is present and not"  # what "!=" means, spelled out for a column that has missing values
INEQUALITIES = {"<=": np.less_equal, ">": np.greater, "<": np.less}
LARGEST = 1e30  # values are searched in float32, as forests read them too, and their sums must stay finite

_UNTIMED_REDUCTIONS = {
    "sum": ByRow.total,
    "mean": ByRow.mean,
    "min": ByRow.least,
    "max": ByRow.greatest,
    "spread": ByRow.spread,
    "distinct": ByRow.distinct,
}


@dataclass(frozen=True)
class Condition:
    """A test on one column of a record. A missing value fails every test but `MISSING`, as in SQL."""

    column: str
    operator: str  # "<=", ">", "<", "=", "!=", PRESENT_AND_NOT or MISSING
    value: Any = None

    def passes(self, records: Records) -> np.ndarray:
        values = records.columns[self.column]
        if self.operator in INEQUALITIES:
            return INEQUALITIES[self.operator](values, self.value)
        if self.operator == MISSING:
            return ~is_present(values)
        if self.operator == "=":
            return _equals(values, self.value)
        return is_present(values) & ~_equals(values, self.value)

    def numbers(self, records: Records) -> np.ndarray:
        """1 or 0 for each record, and NaN where the column is missing."""
        return np.where(is_present(records.columns[self.column]), self.passes(records), np.nan)

    def text(self, types: Types) -> str:
        """Such as `amount > 40`, given the types of the table's columns."""
        column_type = types[self.column]
        column = column_text(self.column, column_type)
        if self.operator == MISSING:
            return f"{column} {MISSING}"
        return f"{column} {self.operator} {value_text(self.value, column_type)}"


def is_present(values: Categories | np.ndarray) -> np.ndarray:
    return values.codes >= 0 if isinstance(values, Categories) else ~np.isnan(values)


def _equals(values: Categories | np.ndarray, value: Any) -> np.ndarray:
    if not isinstance(values, Categories):
        return values == value
    if value not in values.levels:
        return np.zeros(len(values.codes), bool)
    return values.codes == values.levels.index(value)


@dataclass(frozen=True)
class Prototype:
    """A training record. The distance to it is the mean squared gap over the numeric columns, each over its scale."""

    columns: tuple[str, ...]
    values: tuple[float, ...]
    scales: tuple[float, ...]  # the standard deviations of the training records
    means: tuple[float, ...]  # which stand in for missing values

    def numbers(self, records: Records) -> np.ndarray:
        """Each record's distance to it."""
        total = np.zeros(len(records.owner))
        for name, value, scale, mean in zip(self.columns, self.values, self.scales, self.means, strict=True):
            column = records.columns[name]
            filled = np.where(np.isnan(column), mean, column)
            total += ((filled - value) / scale) ** 2
        return np.minimum(total / len(self.columns), LARGEST)


Operand = str | Condition | Prototype  # what is aggregated: a column, whether a test is passed, or a distance


def numbers_of(operand: Operand, records: Records) -> np.ndarray:
    """A number for each record, or NaN. A category gives the numbers of its levels."""
    if not isinstance(operand, str):
        return operand.numbers(records)
    values = records.columns[operand]
    if isinstance(values, Categories):
        return np.where(is_present(values), values.codes, np.nan)
    return values


def times_of(clock: Clock | None, records: Records) -> np.ndarray:
    """A number for each record that rises with time, by this clock. With no clock, all are 0."""
    if clock is None:
        return np.zeros(len(records.owner))
    time_column, sign = clock
    return records.columns[time_column] * sign


def _columns_of(operand: Operand | None) -> list[str]:
    if isinstance(operand, Prototype):
        return list(operand.columns)
    if isinstance(operand, Condition):
        return [operand.column]
    return [] if operand is None else [operand]


@dataclass(frozen=True)
class Query:
    """For each row, an aggregate over those of its records in one table that pass the `conditions`.

    In the main table a row is its own only record, so "max" reads a column there, and "exists" applies a test.
    """

    table: str
    aggregate: str  # one of AGGREGATES
    column: Operand | None  # None for a count, a share or an existence
    conditions: tuple[Condition, ...] = ()
    fill: float | None = None  # stands in where there is no value
    clock: Clock | None = None  # of "last", "first" and "trend"
    versus: tuple[str, str] | None = None  # "/" or "-", and the column of the main table to divide by or subtract

    @property
    def columns(self) -> list[str]:
        """The columns of its table that it reads."""
        columns = _columns_of(self.column)
        columns += [condition.column for condition in self.conditions]
        if self.clock:
            time_column, _ = self.clock
            columns.append(time_column)
        return columns

    @property
    def tests(self) -> list[Condition]:
        """Its conditions, and the test that it aggregates, if it does."""
        if isinstance(self.column, Condition):
            return [*self.conditions, self.column]
        return list(self.conditions)

    def covered(self, records: Records) -> np.ndarray:
        """Which records it rests on: those that pass the tests, and have the values that it reads."""
        for test in self.tests:
            self._check_levels(test, records)
        covered = np.ones(len(records.owner), bool)
        for condition in self.conditions:
            covered &= condition.passes(records)
        if isinstance(self.column, str | Condition):  # a distance is never missing
            covered &= ~np.isnan(numbers_of(self.column, records))
        if self.clock:
            covered &= ~np.isnan(times_of(self.clock, records))
        return covered

    def values(self, records: Records, main: Records | None = None) -> np.ndarray:
        """One number for each row. `main` holds the column of `versus`."""
        values = self._aggregated(records)
        if self.versus and main is not None:
            operator, other = self.versus
            values = compared(values, operator, main.columns[other])
        if self.fill is not None:
            values = np.where(np.isnan(values), self.fill, values)
        return values

    def _aggregated(self, records: Records) -> np.ndarray:
        covered = self.covered(records)
        by_row = ByRow(records.owner[covered], records.n_rows)
        if self.column is None:
            return self._counted(by_row.counts, records)
        values = numbers_of(self.column, records)[covered]
        if self.aggregate in _UNTIMED_REDUCTIONS:
            return _UNTIMED_REDUCTIONS[self.aggregate](by_row, values)
        times = times_of(self.clock, records)[covered]
        if self.aggregate == "trend":
            return by_row.trend(values, times)
        return by_row.earliest(values, -times if self.aggregate == "last" else times)

    def _counted(self, counts: np.ndarray, records: Records) -> np.ndarray:
        if self.aggregate == "share":
            sizes = np.bincount(records.owner, minlength=records.n_rows)
            return counts / np.maximum(sizes, 1)
        if self.aggregate == "exists":
            return np.minimum(counts, 1)
        return counts

    def _check_levels(self, test: Condition, records: Records) -> None:
        """Levels that were read as text in fit and as numbers now, or the reverse, would silently match nothing."""
        values = records.columns[test.column]
        if not isinstance(values, Categories) or not values.levels or test.operator == MISSING:
            return
        was_text = isinstance(test.value, str)
        if all(isinstance(level, str) != was_text for level in values.levels):
            raise ValueError(
                f"{describe(self.table, test.column)} held values such as {test.value!r} in fit, and "
                f"now such as {values.levels[0]!r}. Give it the same type."
            )

    def name(self, types: Types, prototypes: list[Prototype]) -> str:
        """Such as `count(orders where kind = "refund" and amount > 40)`, given the types of the table's columns."""
        name = self._aggregate_text(types, prototypes)
        if self.versus:
            operator, other = self.versus
            return f"{name} {operator} {word(other)}"
        return name

    def _aggregate_text(self, types: Types, prototypes: list[Prototype]) -> str:
        tests = " and ".join(condition.text(types) for condition in self.conditions)
        if self.table == MAIN:
            return tests or self._operand_text(types)

        table = word(self.table)
        where = f" where {tests}" if tests else ""
        if self.column is None:
            return f"{self.aggregate}({table}{where})"
        if isinstance(self.column, Prototype):
            number = prototypes.index(self.column) + 1
            return f"distance({table} to prototype {number}{where})"
        return f"{self.aggregate}({self._operand_text(types)} of {table}{self._clock_text()}{where})"

    def _operand_text(self, types: Types) -> str:
        if isinstance(self.column, Condition):
            return self.column.text(types)
        name = str(self.column)
        return column_text(name, types[name])

    def _clock_text(self) -> str:
        """Records are taken to be ordered by their age, so only a date that orders them is named."""
        if self.clock is None:
            return ""
        time_column, sign = self.clock
        return f" by {word(time_column)}" if sign == FORWARD else ""
