"""How coarse a column of times is. A monthly total that is dated on the first must not count on the second."""

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType, Grain
from thesis.tools.construction.records import SECONDS_PER_DAY, first_value
from thesis.tools.construction.times import EARLIEST_ZONE, MICROSECONDS

# The numbers by which programs count time: the units in a second, and the count at the start of 1970.
COUNTS = {
    "a spreadsheet's days": (1 / SECONDS_PER_DAY, 25569),
    "seconds since 1970": (1, 0),
    "milliseconds since 1970": (10**3, 0),
    "microseconds since 1970": (10**6, 0),
    "nanoseconds since 1970": (10**9, 0),
}
_LIKELY_SECONDS = (3e8, 4e9)  # since 1970: a count outside the years 1980 to 2096 counts something else

_HOUR = 3600 * MICROSECONDS
_DAY = SECONDS_PER_DAY * MICROSECONDS
_WEEK = 7  # days
_MOST_EXAMINED = 100_000  # times
_HEAP = 0.25  # of the times. Chance puts far fewer at midnight, or on the first of a month
_FAR_MORE = 10  # times as frequent as any other
_NEARLY_ALL = 0.9
_LEAST_ON_ONE_DAY = 4  # distinct dates on one day of the week or of the month, which chance seldom gives
_LAST_DAY_OF_ALL_MONTHS = 28
_PERIODS = (12, 6, 3, 1)  # in months


def grain_of(column: pd.Series, times: np.ndarray, column_type: ColumnType, usual_months: int = 0) -> Grain:
    """The coarsest grain that the record, the dtype or the values show. `times` are the values as they were read.

    The first of a single month does not show how long its period is, so it is given the `usual_months`.
    """
    present = np.flatnonzero(~np.isnan(times))
    if len(present) > _MOST_EXAMINED:
        present = np.random.default_rng(0).choice(present, _MOST_EXAMINED)
    if not len(present):
        return column_type.grain
    if times.dtype.kind != "M":
        return grain_of_numbers(times[present])

    local = _local_times(column.iloc[present], times[present], column_type.zone)
    found = _grain_of_dates(local, usual_months)
    stated = max(column_type.grain, _grain_of_period(first_value(column)))
    if stated.months:
        return found._replace(months=max(stated.months, found.months), day=1)
    return found._replace(span=max(stated.span, found.span))


def _grain_of_period(value: object) -> Grain:
    if not isinstance(value, pd.Period):
        return Grain()
    seconds = ((value + 1).start_time - value.start_time).total_seconds()
    if seconds < _LAST_DAY_OF_ALL_MONTHS * SECONDS_PER_DAY:
        return Grain(span=seconds)
    return Grain(months=round(12 * seconds / SECONDS_PER_DAY / 365))


def grain_of_numbers(numbers: np.ndarray) -> Grain:
    """A whole number stands for all up to the next. A count that programs use has the grain of its dates."""
    for per_second, start in COUNTS.values():
        seconds = (numbers - start) / per_second
        if _LIKELY_SECONDS[0] < seconds.min() and seconds.max() < _LIKELY_SECONDS[1]:
            grain = _grain_of_dates(np.rint(seconds).astype("datetime64[s]"))
            return grain._replace(span=round(grain.span * per_second, 9))
    return Grain(span=0 if (numbers % 1).any() else 1)


def _local_times(column: pd.Series, dates: np.ndarray, zone: str) -> np.ndarray:
    """The dates by the local clock. If the zone is lost and one time of day stands out, that was midnight."""
    if isinstance(column.dtype, pd.DatetimeTZDtype) and zone != "UTC":
        return column.dt.tz_localize(None).to_numpy()
    clock = _microseconds(dates) % _DAY
    shares = pd.Series(clock).value_counts(normalize=True)
    usual = shares.index[0]
    with_summer_time = shares.reindex([(usual - _HOUR) % _DAY, (usual + _HOUR) % _DAY], fill_value=0).idxmax()
    is_usual = shares.index.isin([usual, with_summer_time])
    stands_out = shares[is_usual].sum() > max(_HEAP, _FAR_MORE * shares[~is_usual].to_numpy().max(initial=0))
    if zone and stands_out and usual % (_HOUR // 4) == 0:
        return (dates + np.timedelta64(EARLIEST_ZONE, "s")).astype("datetime64[D]")
    return dates


def _grain_of_dates(dates: np.ndarray, usual_months: int = 0) -> Grain:
    clock = _microseconds(dates) % _DAY
    if (clock == _DAY // 2).all():  # some programs give noon to a date that has no time
        unknown_hours, days = _DAY // 2, dates.astype("datetime64[D]")
    elif (clock == 0).mean() >= _HEAP:
        unknown_hours, days = _DAY, dates[clock == 0].astype("datetime64[D]")
    else:
        return Grain(span=int(np.gcd.reduce(clock, initial=_HOUR)) / MICROSECONDS)

    distinct = np.unique(days).astype(np.int64)
    is_weekly = len(distinct) >= _LEAST_ON_ONE_DAY and not (np.diff(distinct) % _WEEK).any()
    span = unknown_hours + is_weekly * (_WEEK - 1) * _DAY
    return _in_months(days, usual_months)._replace(span=span / MICROSECONDS)


def _in_months(days: np.ndarray, usual_months: int) -> Grain:
    """Months, quarters or years, if many of the days are the first of one, or all are one other day of it."""
    months = days.astype("datetime64[M]")
    day_of_month = (days - months).astype(int) + 1
    are_often_first = (day_of_month == 1).mean() >= _HEAP
    day = 1 if are_often_first else _most_frequent(day_of_month)
    on_day = day_of_month == day
    distinct = np.unique(months[on_day]).astype(np.int64)
    if are_often_first:
        names_months = len(distinct) > 1 or on_day.all() or usual_months > 0
    else:
        is_only_day = on_day.mean() > _NEARLY_ALL and len(distinct) >= _LEAST_ON_ONE_DAY
        names_months = is_only_day and day < _LAST_DAY_OF_ALL_MONTHS  # a month's last day needs no more than that day
    if not names_months:
        return Grain()
    step = int(np.gcd.reduce(np.diff(distinct))) or usual_months or 1
    return Grain(months=next(length for length in _PERIODS if step % length == 0), day=day)


def _microseconds(dates: np.ndarray) -> np.ndarray:
    return dates.astype("datetime64[us]").astype(np.int64)


def _most_frequent(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])
