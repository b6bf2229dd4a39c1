"""The test on one column that splits a region: how it is applied, written and placed."""

import json
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.rounding import number_text, roundest


class SplitRule(NamedTuple):
    """A row goes left if its value is at most `threshold`, or is one of the `levels`."""

    column: int  # its place in the user's table
    type: schema.ColumnType  # only its kind and its levels are kept
    threshold: float  # NaN for a category
    levels: tuple[str, ...]  # empty unless the column is a category
    missing_left: bool | None  # whether a missing value goes left; None if there was none, and it then goes right

    def goes_left(self, values: pd.Series) -> np.ndarray:
        if self.type.kind == schema.CATEGORY:
            is_listed = schema.as_text(values).isin(self.levels)
            return np.where(values.isna(), bool(self.missing_left), is_listed)
        numbers = schema.as_numbers(values, self.type)
        return np.where(np.isfinite(numbers), numbers <= self.threshold, bool(self.missing_left))

    def text(self, name: str, left: bool) -> str:
        """What holds on one side of the rule, such as `age <= 60`, given the column's name."""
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


def best_rule(
    column: int, column_type: schema.ColumnType, values: pd.Series, loss_if_left: np.ndarray, slack: float
) -> SplitRule | None:
    """The rule whose left side has the least sum of `loss_if_left`, which has an entry for each row.

    A threshold may give up `slack` of that sum to be a rounder number. There is no rule if no level of a category
    gains by going left, or if a number has one value only.
    """
    is_category = column_type.kind == schema.CATEGORY
    if is_category:
        cells = np.asarray(schema.as_text(values))
        known = values.notna().to_numpy()
    else:
        cells = schema.as_numbers(values, column_type)
        known = np.isfinite(cells)
    missing_left = None if known.all() else bool(loss_if_left[~known].sum() < 0)
    loss_by_value = pd.Series(loss_if_left[known]).groupby(cells[known]).sum()
    kept_type = schema.ColumnType(column_type.kind, column_type.levels)

    if is_category:
        levels = tuple(loss_by_value.index[loss_by_value < 0])
        return SplitRule(column, kept_type, np.nan, levels, missing_left) if levels else None
    if len(loss_by_value) < 2:
        return None
    threshold = _best_threshold(loss_by_value, column_type.kind, slack)
    return SplitRule(column, kept_type, threshold, (), missing_left)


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
