"""The tests that a column offers, with thresholds that are round numbers."""

from typing import NamedTuple

import numpy as np

from thesis.common.rounding import roundest
from thesis.tools.construction.grammar.queries import MISSING, PRESENT_AND_NOT, Condition
from thesis.tools.construction.records import Categories

_MOST_THRESHOLDS = 256  # for a numeric column: a step then moves 0.4% of the records
# Where a new test on a number may start, as shares of the records. The outer two reach rare records.
_START_SHARES = (0.03, 0.125, 0.25, 0.5, 0.75, 0.875, 0.97)
_FEW_VALUES = 10  # a number with no more values than this may be a code, so it is also tested for equality
_MOST_LEVELS = 64  # of a category, the most frequent first. Rarer ones each hold at most 1.5% of the records
_MOST_NEGATED = 4  # for a rare level, "all but it" is nearly everything
_WINDOW_DAYS = (7.0, 30.0, 90.0, 365.0)  # the week, month, quarter and year that an analyst tries first
_WINDOW_SHARES = (0.05, 0.2, 0.5)  # of the records, in the windows of an age whose unit is unknown
_EXCEPTIONAL = 0.25  # with fewer values below zero, those are a case apart, as an overdraft or a refund is


class ColumnTests(NamedTuple):
    """The tests on one column that a query may start with."""

    tests: list[Condition]
    broad: list[Condition]  # the few among them that the screens combine with every aggregate, and with each other


def _marks(known: np.ndarray) -> np.ndarray:
    """The distinct values among some sorted ones or, if there are too many, among their quantiles."""
    distinct = np.unique(known)
    if len(distinct) <= _MOST_THRESHOLDS:
        return distinct
    places = np.linspace(0, len(known) - 1, _MOST_THRESHOLDS).astype(int)
    return np.unique(known[places])


def numeric_tests(name: str, values: np.ndarray) -> tuple[np.ndarray, ColumnTests]:
    """A numeric column's thresholds, in rising order, and tests at a few of them. The broad ones are at quartiles."""
    known = np.sort(values[~np.isnan(values)])
    missing = [Condition(name, MISSING)] if 0 < len(known) < len(values) else []
    marks = _marks(known)
    if len(marks) < 2:
        return np.zeros(0), ColumnTests(missing, missing)

    thresholds = roundest(marks[:-1], marks[1:])
    shares_below = np.searchsorted(known, thresholds, "right") / len(known)
    starts = {share: float(thresholds[np.abs(shares_below - share).argmin()]) for share in _START_SHARES}
    tests = []
    for threshold in starts.values():
        tests += [Condition(name, "<=", threshold), Condition(name, ">", threshold)]
    if len(marks) <= _FEW_VALUES:  # a threshold already singles out the least value, and the greatest
        tests += [Condition(name, "=", value) for value in marks[1:-1].tolist()]
    broad = [
        Condition(name, "<=", starts[0.25]),
        Condition(name, "<=", starts[0.5]),
        Condition(name, ">", starts[0.5]),
        Condition(name, ">", starts[0.75]),
    ]
    return thresholds, ColumnTests(_without_repeats(tests + missing), _without_repeats(broad + missing))


def customary_tests(name: str, values: np.ndarray, is_age: bool, in_days: bool) -> list[Condition]:
    """The tests that one would write before seeing the data: a recent window, or a number below zero."""
    known = values[~np.isnan(values)]
    if is_age and len(known):
        return _windows(name, known, in_days)
    n_negative = np.sum(known < 0)
    if 0 < n_negative < _EXCEPTIONAL * len(known):
        return [Condition(name, "<", 0.0)]
    return []


def _windows(name: str, ages: np.ndarray, in_days: bool) -> list[Condition]:
    """Tests for recent records. A window that would hold all of them, or none, is left out."""
    ends = _WINDOW_DAYS if in_days else _round_quantiles(ages)
    windows = [Condition(name, "<=", end) for end in ends if ages.min() <= end < ages.max()]
    return _without_repeats(windows)


def _round_quantiles(ages: np.ndarray) -> list[float]:
    """With one digit, as a person would write them."""
    return [float(f"{age:.1g}") for age in np.quantile(ages, _WINDOW_SHARES)]


def category_tests(name: str, values: Categories) -> ColumnTests:
    """Tests for a category's levels. A level that is seen once, as in an identifier, has none."""
    n_records = len(values.codes)
    counts = np.bincount(values.codes[values.codes >= 0], minlength=len(values.levels))
    n_missing = n_records - counts.sum()
    most_frequent = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    levels = [values.levels[code] for code in most_frequent if 1 < counts[code] < n_records]

    broad = [Condition(name, "=", level) for level in levels]
    if 0 < n_missing < n_records:
        broad.append(Condition(name, MISSING))
    if len(values.levels) <= 2:  # to negate one level is to test for the other
        return ColumnTests(broad, broad)
    negation = PRESENT_AND_NOT if n_missing else "!="
    negated = [Condition(name, negation, level) for level in levels[:_MOST_NEGATED]]
    return ColumnTests(broad + negated, broad)


def _without_repeats(tests: list[Condition]) -> list[Condition]:
    return list(dict.fromkeys(tests))
