"""A split of the rows on one column: how it is placed, applied and written."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.rounding import number_text, roundest


class Rule(NamedTuple):
    """A row goes left if its value is at most `threshold`, or is one of the `levels`."""

    column: int  # its place in the user's table
    type: tuple[str, tuple[Any, ...]]  # as `schema.ColumnType`
    threshold: float
    levels: tuple[str, ...]
    missing: bool | None  # whether a missing value goes left; None if there was none, and it then goes right

    def goes_left(self, values: pd.Series) -> np.ndarray:
        if self.type[0] == schema.CATEGORY:
            return np.where(values.isna(), bool(self.missing), schema.as_text(values).isin(self.levels))
        numbers = schema.as_numbers(values, schema.ColumnType(*self.type))
        return np.where(np.isfinite(numbers), numbers <= self.threshold, bool(self.missing))

    def text(self, name: str, left: bool) -> str:
        (kind, order), value = self.type, self.threshold
        if kind == schema.CATEGORY:
            shown = [json.dumps(level, ensure_ascii=False) for level in self.levels]
            test = (
                f"{'=' if left else '!='} {shown[0]}"
                if len(shown) == 1
                else f"{'not ' * (not left)}in [{', '.join(shown)}]"
            )
        elif kind == schema.FLAG:
            test = f"= {'false' if left else 'true'}"
        else:
            date = str(pd.Timestamp(value, unit="s")).removesuffix(" 00:00:00") if kind == schema.DATE else ""
            level = json.dumps(str(order[int(value)]), ensure_ascii=False) if kind == schema.ORDERED else ""
            test = f"{'<=' if left else '>'} {date or level or number_text(value)}"
        return f"({name} {test} or missing)" if self.missing == left else f"{name} {test}"


def describe(path: list[tuple[Rule, bool]], names: list[str]) -> str:
    """The rules that lead to a region. Of two thresholds on one side of a column, only the later can matter."""
    last = {(rule.column, left, rule.levels): rule.text(names[rule.column], left) for rule, left in path}
    return " and ".join(last.values()) or "all rows"


def placed(column: int, own: schema.ColumnType, values: pd.Series, lean: np.ndarray, slack: float) -> Rule | None:
    """The rule whose left side has the least sum of `lean`. A threshold may give up `slack` of it to be rounder."""
    numbers = schema.as_numbers(values, own)
    known = values.notna().to_numpy() if numbers is None else np.isfinite(numbers)
    missing = None if known.all() else bool(lean[~known].sum() < 0)
    sums = (
        pd.Series(lean[known]).groupby(np.asarray(schema.as_text(values) if numbers is None else numbers)[known]).sum()
    )
    if numbers is None:
        return (
            Rule(column, (own.kind, own.levels), np.nan, tuple(sums.index[sums < 0]), missing)
            if (sums < 0).any()
            else None
        )
    if len(sums) < 2:
        return None
    totals, marks = sums.cumsum().to_numpy()[:-1], sums.index.to_numpy(float)
    worse, best = np.flatnonzero(totals > totals.min() + slack), int(totals.argmin())
    first, last = worse[worse < best].max(initial=-1) + 1, worse[worse > best].min(initial=len(totals))
    if own.kind == schema.DATE or last - first < 2:  # a value that occurs reads better than a round one beside it
        first, last = best, best + 1
    whole = own.kind != schema.NUMBER and own.kind != schema.NUMERAL
    threshold = marks[best] if whole else roundest(marks[[first]], marks[[last]])[0]
    return Rule(column, (own.kind, own.levels), float(threshold), (), missing)
