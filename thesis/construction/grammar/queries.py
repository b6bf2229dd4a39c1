"""A constructed feature: an aggregate over the records that pass some tests. Its name, and its values."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from thesis.common.spelling import escape_controls
from thesis.construction.records import AGE, SECONDS_PER_DAY, Categories, Records, Types
from thesis.construction.relations import MAIN, describe
from thesis.core.schema import DATE, ORDERED, ColumnType

AGGREGATES = ("count", "share", "exists", "sum", "mean", "min", "max")
MISSING = "is missing"
LARGEST = 1e30  # values are searched in float32, as forests read them too, and their sums must stay finite


@dataclass(frozen=True)
class Condition:
    """A test on one column of a record. A missing value fails every test but `MISSING`, as in SQL."""

    column: str
    operator: str  # "<=", ">", "=", "!=" or MISSING
    value: Any = None

    def passes(self, records: Records) -> np.ndarray:
        values = records.columns[self.column]
        if isinstance(values, Categories):
            known = values.codes >= 0
            equal = values.codes == (values.levels.index(self.value) if self.value in values.levels else -2)
        elif self.operator in ("<=", ">"):
            return values <= self.value if self.operator == "<=" else values > self.value
        else:
            known = ~np.isnan(values)
            equal = values == self.value
        if self.operator == MISSING:
            return ~known
        return equal if self.operator == "=" else known & ~equal


@dataclass(frozen=True)
class Prototype:
    """A training record. The distance to it is the mean squared gap over the numeric columns, each over its scale."""

    columns: tuple[str, ...]
    values: tuple[float, ...]
    scales: tuple[float, ...]  # the standard deviations of the training records
    means: tuple[float, ...]  # which stand in for missing values

    def distances(self, records: Records) -> np.ndarray:
        total = np.zeros(len(records.owner))
        for name, value, scale, mean in zip(self.columns, self.values, self.scales, self.means, strict=True):
            column = records.columns[name]
            total += ((np.where(np.isnan(column), mean, column) - value) / scale) ** 2
        return np.minimum(total / len(self.columns), LARGEST)


@dataclass(frozen=True)
class Query:
    """In the main table, where a row is its own only record, "max" reads a column and "exists" applies a test."""

    table: str
    aggregate: str  # one of AGGREGATES
    column: str | Prototype | None  # None for a count, a share or an existence
    conditions: tuple[Condition, ...] = ()
    fill: float | None = None  # stands in where there is no value to take a mean, minimum or maximum of

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        own = self.column.columns if isinstance(self.column, Prototype) else [self.column]
        return [name for name in (*own, *(test.column for test in self.conditions)) if name is not None]

    def values(self, records: Records) -> np.ndarray:
        """One number for each row. A count, share or sum of nothing is 0."""
        passed = np.ones(len(records.owner), bool)
        for condition in self.conditions:
            self._check_levels(condition, records)
            passed &= condition.passes(records)
        if self.column is None:
            counts = np.bincount(records.owner[passed], minlength=records.n_rows).astype(float)
            if self.aggregate == "share":
                return counts / np.maximum(np.bincount(records.owner, minlength=records.n_rows), 1)
            return np.minimum(counts, 1) if self.aggregate == "exists" else counts
        column = self.column.distances(records) if isinstance(self.column, Prototype) else records.columns[self.column]
        passed &= ~np.isnan(column)
        owner, column = records.owner[passed], column[passed]
        counts = np.bincount(owner, minlength=records.n_rows)
        result = np.full(records.n_rows, np.nan if self.fill is None else self.fill)
        if self.aggregate in ("min", "max"):
            extreme = np.minimum if self.aggregate == "min" else np.maximum
            result[counts > 0] = extreme.reduceat(column, (np.cumsum(counts) - counts)[counts > 0])
            return result
        totals = np.bincount(owner, column, records.n_rows).astype(float)
        return totals if self.aggregate == "sum" else np.divide(totals, counts, out=result, where=counts > 0)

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
        tests = " and ".join(_condition_text(condition, types[condition.column]) for condition in self.conditions)
        if self.table == MAIN:
            return tests or _word(str(self.column))
        table, where = _word(self.table), f" where {tests}" if tests else ""
        if self.column is None:
            return f"{self.aggregate}({table}{where})"
        if isinstance(self.column, Prototype):
            return f"distance({table} to prototype {prototypes.index(self.column) + 1}{where})"
        return f"{self.aggregate}({_column_text(self.column, types[self.column].kind)} of {table}{where})"


def number_text(value: float) -> str:
    """The shortest text that reads back as this number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def _word(name: str) -> str:
    """A name that is not one plain word goes between backticks."""
    return name if name.isidentifier() else "`" + escape_controls(name).replace("`", "``") + "`"


def _column_text(name: str, kind: str) -> str:
    return f"age({_word(name)})" if kind == AGE else _word(name)


def _condition_text(condition: Condition, own: ColumnType) -> str:
    column, value = _column_text(condition.column, own.kind), condition.value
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
