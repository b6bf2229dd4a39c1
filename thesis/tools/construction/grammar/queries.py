"""A constructed feature: an aggregate over the records that pass some tests. Its name, and its values."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thesis.common.rounding import number_text
from thesis.common.schema import DATE, ORDERED
from thesis.common.spelling import escape_controls
from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.records import AGE, DUE, SECONDS_PER_DAY, Categories, Records, Types

AGGREGATES = ("count", "share", "exists", "sum", "mean", "min", "max", "spread", "last", "first", "trend", "distinct")
ZERO_IF_EMPTY = ("count", "share", "exists", "sum", "distinct")
MISSING = "is missing"
PRESENT_AND_NOT = "is present and not"  # what "!=" means, spelled out for a column that has missing values
LARGEST = 1e30  # values are searched in float32, as forests read them too, and their sums must stay finite


@dataclass(frozen=True)
class Condition:
    """A test on one column of a record. A missing value fails every test but `MISSING`, as in SQL."""

    column: str
    operator: str  # "<=", ">", "<", "=", "!=", PRESENT_AND_NOT or MISSING
    value: Any = None

    def passes(self, records: Records) -> np.ndarray:
        values = records.columns[self.column]
        if self.operator in ("<=", ">", "<"):
            return {"<=": np.less_equal, ">": np.greater, "<": np.less}[self.operator](values, self.value)
        known = is_known(values)
        if self.operator == MISSING:
            return ~known
        if isinstance(values, Categories):
            equal = values.codes == (values.levels.index(self.value) if self.value in values.levels else -2)
        else:
            equal = values == self.value
        return equal if self.operator == "=" else known & ~equal

    def numbers(self, records: Records) -> np.ndarray:
        """1 or 0 for each record, and NaN where the column is missing."""
        return np.where(is_known(records.columns[self.column]), self.passes(records), np.nan)


def is_known(values: Categories | np.ndarray) -> np.ndarray:
    return values.codes >= 0 if isinstance(values, Categories) else ~np.isnan(values)


@dataclass(frozen=True)
class Prototype:
    """A training record. The distance to it is the mean squared gap over the numeric columns, each over its scale."""

    columns: tuple[str, ...]
    values: tuple[float, ...]
    scales: tuple[float, ...]  # the standard deviations of the training records
    means: tuple[float, ...]  # which stand in for missing values

    def numbers(self, records: Records) -> np.ndarray:
        total = np.zeros(len(records.owner))
        for name, value, scale, mean in zip(self.columns, self.values, self.scales, self.means, strict=True):
            column = records.columns[name]
            total += ((np.where(np.isnan(column), mean, column) - value) / scale) ** 2
        return np.minimum(total / len(self.columns), LARGEST)


Operand = str | Condition | Prototype  # what is aggregated: a column, whether a test is passed, or a distance


def numbers_of(operand: Operand, records: Records) -> np.ndarray:
    """A number for each record, or NaN. A category gives the numbers of its levels."""
    values = records.columns[operand] if isinstance(operand, str) else operand.numbers(records)
    return np.where(values.codes < 0, np.nan, values.codes) if isinstance(values, Categories) else values


@dataclass(frozen=True)
class Query:
    """In the main table, where a row is its own only record, "max" reads a column and "exists" applies a test."""

    table: str
    aggregate: str  # one of AGGREGATES
    column: Operand | None  # None for a count, a share or an existence
    conditions: tuple[Condition, ...] = ()
    fill: float | None = None  # stands in where there is no value
    clock: tuple[str, int] | None = None  # of "last", "first" and "trend": a column, and -1 if it is an age, else 1
    versus: tuple[str, str] | None = None  # "/" or "-", and the column of the main table to divide by or subtract

    @property
    def columns(self) -> list[str]:
        """The columns of its table that it reads."""
        own = self.column
        read = own.columns if isinstance(own, Prototype) else [own.column if isinstance(own, Condition) else own]
        read = [*read, *(test.column for test in self.conditions), self.clock and self.clock[0]]
        return [name for name in read if name is not None]

    @property
    def tests(self) -> list[Condition]:
        return [test for test in (*self.conditions, self.column) if isinstance(test, Condition)]

    def covered(self, records: Records) -> np.ndarray:
        """Which records it rests on: those that pass the tests, and have the values that it reads."""
        passed = np.ones(len(records.owner), bool)
        for condition in self.tests:
            self._check_levels(condition, records)
        for condition in self.conditions:
            passed &= condition.passes(records)
        for operand in (self.column, self.clock and self.clock[0]):
            if operand is not None and not isinstance(operand, Prototype):
                passed &= ~np.isnan(numbers_of(operand, records))
        return passed

    def values(self, records: Records, main: Records | None = None) -> np.ndarray:
        """One number for each row. `main` holds the column of `versus`."""
        values = self._aggregated(records)
        if self.versus and main:
            other = main.columns[self.versus[1]]
            values = values - other if self.versus[0] == "-" else values / np.where(other == 0, np.nan, other)
        return values if self.fill is None else np.where(np.isnan(values), self.fill, values)

    def _aggregated(self, records: Records) -> np.ndarray:
        passed = self.covered(records)
        owner, rows = records.owner[passed], records.n_rows
        counts = np.bincount(owner, minlength=rows).astype(float)
        if self.column is None:
            if self.aggregate == "share":
                return counts / np.maximum(np.bincount(records.owner, minlength=rows), 1)
            return np.minimum(counts, 1) if self.aggregate == "exists" else counts

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(owner, values, rows).astype(float)

        def mean(values: np.ndarray) -> np.ndarray:
            return total(values) / np.where(counts > 0, counts, np.nan)

        def least(values: np.ndarray) -> np.ndarray:
            result = np.full(rows, np.nan)
            result[counts > 0] = np.minimum.reduceat(values, np.flatnonzero(np.diff(owner, prepend=-1)))
            return result

        x = numbers_of(self.column, records)[passed]
        if self.aggregate == "distinct":
            return total(~pd.DataFrame({"owner": owner, "x": x}).duplicated().to_numpy())
        plain: dict[str, Any] = {"sum": total, "mean": mean, "min": least, "max": lambda x: -least(-x)}
        if self.aggregate in plain:
            return plain[self.aggregate](x)
        above = x - least(x)[owner]  # so that equal values have a spread and a trend of exactly 0
        if self.clock is None:
            return np.sqrt(mean(above**2) - mean(above) ** 2)
        time = records.columns[self.clock[0]][passed] * self.clock[1] * (-1 if self.aggregate == "last" else 1)
        time = time - least(time)[owner]
        if self.aggregate == "trend":
            variance = mean(time**2) - mean(time) ** 2
            return (mean(time * above) - mean(time) * mean(above)) / np.where(variance > 0, variance, np.nan)
        return total(x * (time == 0)) / np.where(counts > 0, total(time == 0), np.nan)

    def _check_levels(self, condition: Condition, records: Records) -> None:
        """Levels that were read as text in fit and as numbers now, or the reverse, would silently match nothing."""
        values = records.columns[condition.column]
        if isinstance(values, Categories) and values.levels and condition.operator != MISSING:
            is_text = isinstance(condition.value, str)
            if all(isinstance(level, str) != is_text for level in values.levels):
                raise ValueError(
                    f"{describe(self.table, condition.column)} held values such as {condition.value!r} in fit, and "
                    f"now such as {values.levels[0]!r}. Give it the same type."
                )

    def name(self, types: Types, prototypes: list[Prototype]) -> str:
        """Such as `count(orders where kind = "refund" and amount > 40)`, given the types of the table's columns."""
        tests = " and ".join(_condition_text(condition, types) for condition in self.conditions)
        table, where = _word(self.table), f" where {tests}" if tests else ""
        if self.table == MAIN:
            name = tests or _column_text(str(self.column), types)
        elif self.column is None:
            name = f"{self.aggregate}({table}{where})"
        elif isinstance(self.column, Prototype):
            name = f"distance({table} to prototype {prototypes.index(self.column) + 1}{where})"
        else:
            own = self.column
            what = _column_text(own, types) if isinstance(own, str) else _condition_text(own, types)
            by = f" by {_word(self.clock[0])}" if self.clock and self.clock[1] > 0 else ""
            name = f"{self.aggregate}({what} of {table}{by}{where})"
        return f"{name} {self.versus[0]} {_word(self.versus[1])}" if self.versus else name


def _word(name: str) -> str:
    """A name that is not made of plain words and dots goes between backticks."""
    plain = all(part.isidentifier() for part in name.split("."))
    return name if plain else "`" + escape_controls(name).replace("`", "``") + "`"


def _column_text(name: str, types: Types) -> str:
    return f"age({_word(name)})" if types[name].kind in (AGE, DUE) else _word(name)


def _condition_text(condition: Condition, types: Types) -> str:
    column, value, own = _column_text(condition.column, types), condition.value, types[condition.column]
    if condition.operator == MISSING:
        return f"{column} {MISSING}"
    if own.kind == ORDERED:
        value = own.levels[int(value)]
    if own.kind == DATE:
        text = str(pd.Timestamp(np.datetime64(round(value * SECONDS_PER_DAY), "s"))).removesuffix(" 00:00:00")
    elif isinstance(value, float):
        text = number_text(value)
    else:
        text = escape_controls(json.dumps(value, ensure_ascii=False, default=str))
    return f"{column} {condition.operator} {text}"
