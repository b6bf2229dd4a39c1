"""Times beside a cut-off: how they are read, whether they were known by then, and their ages."""

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.tools.construction.layout import Layout
from thesis.tools.construction.records import SECONDS_PER_DAY, convert

MICROSECONDS = 10**6  # in a second
DAY = SECONDS_PER_DAY * MICROSECONDS
EARLIEST_ZONE = 13 * 3600  # seconds ahead of UTC


def read_times(column: pd.Series, layout: Layout, label: str) -> np.ndarray:
    """A column as dates in UTC, or as numbers if the cut-off is one. `label` names it in errors."""
    if layout.dated:
        return schema.as_dates(column, label)
    if column.notna().any() and schema.type_of(column).kind != schema.NUMBER:
        raise ValueError(f"{label} must hold numbers, since the cut-off does.")
    return convert(column, ColumnType(schema.NUMBER), label)


def is_known(times: np.ndarray, cutoffs: np.ndarray, column_type: ColumnType, layout: Layout) -> np.ndarray:
    """Whether each time is known to be earlier than its cut-off, or with `same_day` is of its day.

    This is the one rule by which records are cut and late values are hidden. `sql_times` states it too.
    """
    if not layout.dated:
        if layout.same_day:
            return times <= cutoffs
        return (times < cutoffs) & (times + column_type.grain.span <= cutoffs)

    limits = cutoffs.astype("datetime64[D]") if layout.same_day is False else cutoffs
    known = _ends(times, column_type) <= limits
    if layout.same_day:
        known |= (times <= cutoffs) & (cutoffs < times + _duration(SECONDS_PER_DAY))
    return known


def _ends(dates: np.ndarray, column_type: ColumnType) -> np.ndarray:
    """The first moment after the period that each date stands for. One at midnight has no time of day."""
    grain = column_type.grain
    ends = dates + max(_duration(grain.span), np.timedelta64(1, "us"))
    if grain.span < SECONDS_PER_DAY:
        ends = np.where(is_midnight(dates, grain.midnights), dates + _duration(SECONDS_PER_DAY), ends)
    if not grain.months:
        return ends

    lead, window = month_window(column_type)
    month = (dates + _duration(lead)).astype("datetime64[M]")
    shift = dates - month - _duration((grain.day - 1) * SECONDS_PER_DAY)
    names_month = (-_duration(lead) <= shift) & (shift < _duration(window))
    month_ends = (month + grain.months) + (shift if column_type.zone else _duration(0))
    return np.where(names_month, month_ends, ends)


def is_midnight(dates: np.ndarray, midnights: tuple[int, ...]) -> np.ndarray:
    clock = dates - dates.astype("datetime64[D]")
    return np.logical_or.reduce([clock == _duration(midnight) for midnight in midnights])


def month_window(column_type: ColumnType) -> tuple[int, int]:
    """How many seconds before and after midnight in UTC a date may lie, and still name the month that starts then."""
    return (EARLIEST_ZONE, SECONDS_PER_DAY // 2) if column_type.zone else (0, SECONDS_PER_DAY)


def _duration(seconds: float) -> np.timedelta64:
    return np.timedelta64(round(seconds * MICROSECONDS), "us")


def ages(times: np.ndarray, cutoffs: np.ndarray, layout: Layout) -> np.ndarray:
    """The time from each time to its cut-off. Between dates it is in days, to the whole second."""
    if not layout.dated:
        return cutoffs - times
    cutoff_seconds = np.floor(schema.seconds_since_1970(cutoffs))
    seconds = np.floor(schema.seconds_since_1970(times))
    return (cutoff_seconds - seconds) / SECONDS_PER_DAY
