"""The tests that a column offers, with thresholds that are round numbers."""

from typing import Any

import numpy as np

from thesis.common.rounding import roundest
from thesis.tools.construction.grammar.queries import MISSING, PRESENT_AND_NOT, Condition
from thesis.tools.construction.records import Categories

_THRESHOLDS = 256  # for a numeric column: a step then moves 0.4% of the records
# Where a new test on a number may start, as shares of the records. The outer two reach rare records.
_STARTS = np.array([0.03, 0.125, 0.25, 0.5, 0.75, 0.875, 0.97])
_MOST_LEVELS = 64  # of a category, the most frequent first. Rarer ones each hold at most 1.5% of the records
_MOST_NEGATED = 4  # for a rare level, "all but it" is nearly everything
_WINDOWS = (7.0, 30.0, 90.0, 365.0)  # days: the week, month, quarter and year that an analyst tries first
_EXCEPTIONAL = 0.25  # with fewer values below zero, those are a case apart, as an overdraft or a refund is
_FEW_VALUES = 10  # a number with no more values than this may be a code, so it is also tested for equality


def numeric_tests(name: str, values: np.ndarray) -> tuple[np.ndarray, list[Condition], list[Condition]]:
    """A numeric column's thresholds, the tests that a query may start with, and those among them that are broad."""
    known = np.sort(values[~np.isnan(values)])
    missing = [Condition(name, MISSING)] if 0 < len(known) < len(values) else []
    marks = np.unique(known)
    if len(marks) < 2:
        return np.zeros(0), missing, missing
    if len(marks) > _THRESHOLDS:
        marks = np.unique(known[np.linspace(0, len(known) - 1, _THRESHOLDS).astype(int)])
    thresholds = roundest(marks[:-1], marks[1:])
    shares = np.searchsorted(known, thresholds, "right") / len(known)
    starts = thresholds[np.abs(shares[:, None] - _STARTS).argmin(axis=0)].tolist()
    tests = [Condition(name, operator, value) for value in starts for operator in ("<=", ">")]
    low, median, high = starts[2:5]
    broad = [Condition(name, *test) for test in (("<=", low), ("<=", median), (">", median), (">", high))]
    if len(marks) <= _FEW_VALUES:
        tests += [Condition(name, "=", value) for value in marks[1:-1].tolist()]
    return thresholds, list(dict.fromkeys(tests + missing)), list(dict.fromkeys(broad + missing))


def customary_tests(name: str, values: np.ndarray, is_age: bool, in_days: bool) -> list[Condition]:
    """The tests that one would write before seeing the data: a recent window, or a number below zero.

    The windows of an age whose unit is unknown hold about a twentieth, a fifth and a half of the records.
    """
    known = values[~np.isnan(values)]
    if not (is_age and len(known)):
        return [Condition(name, "<", 0.0)] if 0 < np.sum(known < 0) < _EXCEPTIONAL * len(known) else []
    ends = _WINDOWS if in_days else [float(f"{end:.1g}") for end in np.quantile(known, [0.05, 0.2, 0.5])]
    return [Condition(name, "<=", end) for end in dict.fromkeys(ends) if known.min() <= end < known.max()]


def category_tests(name: str, values: Categories) -> tuple[list[Condition], list[Condition]]:
    """A category's tests, and those among them that are broad. A level seen once, as in an identifier, has none."""
    counts = np.bincount(values.codes + 1, minlength=len(values.levels) + 1)
    order = np.argsort(-counts[1:], kind="stable")[:_MOST_LEVELS]
    levels: list[Any] = [values.levels[code] for code in order if 1 < counts[code + 1] < len(values.codes)]
    broad = [Condition(name, "=", level) for level in levels]
    if 0 < counts[0] < len(values.codes):
        broad.append(Condition(name, MISSING))
    negated = levels[:_MOST_NEGATED] if len(values.levels) > 2 else []
    return broad + [Condition(name, PRESENT_AND_NOT if counts[0] else "!=", level) for level in negated], broad
