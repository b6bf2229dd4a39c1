"""The test on one column that splits a region: how it is applied, written and placed."""

import json
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.rounding import number_text, roundest

_LEAST_LEVEL_ROWS = 5  # a rule lists no rarer level, since so few rows cannot say where it belongs


class SplitRule(NamedTuple):
    """A row goes left if its value is at most `threshold`, or is one of the `levels`.

    The levels are those of the smaller side, so one that training did not see goes with the larger.
    """

    column: int  # its place in the user's table
    type: schema.ColumnType  # only its kind and its levels are kept
    threshold: float  # NaN for a category
    levels: tuple[str, ...]  # empty unless the column is a category
    missing_left: bool | None  # whether a missing value goes left; None if there was none, and it then goes right

    def goes_left(self, values: pd.Series) -> np.ndarray:
        if self.type.kind == schema.CATEGORY:
            is_listed = schema.as_levels(values).isin(self.levels)
            return np.where(values.isna(), bool(self.missing_left), is_listed)
        numbers = schema.as_numbers(values, self.type)
        return np.where(np.isfinite(numbers), numbers <= self.threshold, bool(self.missing_left))

    def text(self, name: str, left: bool) -> str:
        """What holds on one side of the rule, such as `age <= 60`, given the column's name."""
        if self.type.kind == schema.CATEGORY and not self.levels:
            return f"{name} is missing" if left else f"{name} is not missing"
        if self.type.kind == schema.CATEGORY:
            test = _levels_text(self.levels, left)
        elif self.type.kind == schema.FLAG:
            test = "= false" if left else "= true"
        else:
            operator = "<=" if left else ">"
            test = f"{operator} {_threshold_text(self.threshold, self.type)}"
        if self.missing_left == left:
            return f"({name} {test} or missing)"
        return f"{name} {test}"

    def as_plain_data(self) -> tuple[Any, ...]:
        """Nested tuples, whose pickle names none of our classes."""
        column_type = (self.type.kind, self.type.levels)
        return (self.column, column_type, self.threshold, self.levels, self.missing_left)

    @classmethod
    def from_plain_data(cls, data: tuple[Any, ...]) -> Self:
        rule = cls(*data)
        return rule._replace(type=schema.ColumnType(*rule.type))


class RuleSide(NamedTuple):
    """One step on the path to a region."""

    rule: SplitRule
    left: bool


def path_text(path: list[RuleSide], names: list[str]) -> str:
    """The rules that lead to a region. Of two thresholds on one side of a column, only the later can matter."""
    texts = {}
    for rule, left in path:
        texts[rule.column, left, rule.levels] = rule.text(names[rule.column], left)
    return " and ".join(texts.values()) or "all rows"


def _quoted(level: str) -> str:
    return json.dumps(level, ensure_ascii=False)


def _levels_text(levels: tuple[str, ...], left: bool) -> str:
    listed = ", ".join(_quoted(level) for level in levels)
    if len(levels) == 1:
        return f"= {listed}" if left else f"!= {listed}"
    return f"in [{listed}]" if left else f"not in [{listed}]"


def _threshold_text(threshold: float, column_type: schema.ColumnType) -> str:
    if column_type.kind == schema.DATE:
        return str(pd.Timestamp(threshold, unit="s")).removesuffix(" 00:00:00")
    if column_type.kind == schema.ORDERED:
        return _quoted(str(column_type.levels[int(threshold)]))
    return number_text(threshold)


def rule_on_levels(column: int, values: pd.Series, loss_if_left: np.ndarray) -> SplitRule | None:
    """The rule that parts the levels which gain by going left from the others; or None if a side would be empty.

    `loss_if_left` has an entry for each row. The two sides change places if the left would be the larger.
    """
    level, names = pd.factorize(schema.as_levels(values), sort=True, use_na_sentinel=False)
    counts = np.bincount(level)
    is_listed = np.bincount(level, loss_if_left) < 0
    if counts[is_listed].sum() > counts[~is_listed].sum():
        is_listed = ~is_listed
    is_listed &= counts >= _LEAST_LEVEL_ROWS
    if not is_listed.any():
        return None
    is_missing = pd.isna(names)
    missing_left = bool(is_listed[is_missing].any()) if is_missing.any() else None
    levels = tuple(names[is_listed & ~is_missing])
    return SplitRule(column, schema.ColumnType(schema.CATEGORY), np.nan, levels, missing_left)


def rule_on_numbers(
    column: int, column_type: schema.ColumnType, values: pd.Series, loss_if_left: np.ndarray, slack: float
) -> SplitRule | None:
    """The threshold whose left side has the least sum of `loss_if_left`; or None if there is one value only.

    It may give up `slack` of that sum to be a rounder number.
    """
    numbers = schema.as_numbers(values, column_type)
    known = np.isfinite(numbers)
    missing_left = None if known.all() else bool(loss_if_left[~known].sum() < 0)
    loss_by_value = pd.Series(loss_if_left[known]).groupby(numbers[known]).sum()
    if len(loss_by_value) < 2:
        return None
    threshold = _best_threshold(loss_by_value, column_type.kind, slack)
    return SplitRule(column, schema.ColumnType(column_type.kind, column_type.levels), threshold, (), missing_left)


def _best_threshold(loss_by_value: pd.Series, kind: str, slack: float) -> float:
    """`loss_by_value` is indexed by the column's distinct values, in rising order."""
    values = loss_by_value.index.to_numpy(float)
    cut_losses = loss_by_value.cumsum().to_numpy()[:-1]  # of a cut after each value but the last
    best = int(cut_losses.argmin())
    if kind not in (schema.NUMBER, schema.NUMERAL):  # a date or a level is not rounded
        return float(values[best])

    # The cuts from `start` up to `end` surround the best one, and are all within the slack of it.
    too_costly = np.flatnonzero(cut_losses > cut_losses.min() + slack)
    start = too_costly[too_costly < best].max(initial=-1) + 1
    end = too_costly[too_costly > best].min(initial=len(cut_losses))
    return float(roundest(values[[start]], values[[end]])[0])
