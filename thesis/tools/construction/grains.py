"""How coarse a column of times is. A monthly total that is dated on the first must not count on the second."""

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType, Grain, midnights_of
from thesis.tools.construction.records import SECONDS_PER_DAY, first_value
from thesis.tools.construction.times import DAY, EARLIEST_ZONE, MICROSECONDS, is_midnight

# The numbers by which programs count time: the units in a second, and the count at the start of 1970.
COUNTS: dict[str, tuple[float, int]] = {
    "a spreadsheet's days": (1 / SECONDS_PER_DAY, 25569),
    "seconds since 1970": (1, 0),
    "milliseconds since 1970": (10**3, 0),
    "microseconds since 1970": (10**6, 0),
    "nanoseconds since 1970": (10**9, 0),
}
_LIKELY_SECONDS = (3e8, 4e9)  # since 1970: a count outside the years 1980 to 2096 counts something else

_HOUR = 3600 * MICROSECONDS
_WEEK = 7  # days
_MOST_EXAMINED = 100_000  # times
_HEAP = 0.25  # of the times. Chance puts far fewer at midnight, or on the first of a month
_FAR_MORE = 10  # times as frequent as any other
_NEARLY_ALL = 0.9
_MOST = 0.5
_LEAST_PERIODS = 3  # distinct dates on one day of the week or of the month, which chance seldom gives
_FIRST_WEEKDAYS = (0, 6)  # Monday and Sunday
_LONGEST_GAP = 35  # days
_MIDDLE_DAY = 15  # of a month, which some registers give to all its dates
_LAST_DAY_OF_ALL_MONTHS = 28
_PERIODS = (12, 6, 3, 1)  # in months


def grain_of(column: pd.Series, times: np.ndarray, column_type: ColumnType, usual: Grain, is_exact: bool) -> Grain:
    """The coarsest grain that the record, the dtype or the values show. `times` are the values as they were read.

    A date or two do not show how long their period is, so if they fit the `usual` grain of the tables, they get that.
    If the user says that the column `is_exact`, nothing is guessed from how regular it is.
    """
    present = np.flatnonzero(~np.isnan(times))
    if len(present) > _MOST_EXAMINED:
        present = np.random.default_rng(0).choice(present, _MOST_EXAMINED)
    if not len(present):
        return column_type.grain
    if times.dtype.kind != "M":
        return grain_of_numbers(times[present], {} if is_exact else COUNTS)

    midnights = _stated_midnights(column.iloc[present], times[present], column_type)
    found = Grain(span=1 / MICROSECONDS, midnights=midnights)
    if not is_exact:
        if midnights == Grain().midnights:
            midnights += _converted_midnights(times[present], has_zone=bool(column_type.zone))
        found = _grain_of_dates(times[present], midnights, usual)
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


def grain_of_numbers(numbers: np.ndarray, counts: dict[str, tuple[float, int]] = COUNTS) -> Grain:
    """A whole number stands for all up to the next. A count that programs use has the grain of its dates."""
    for per_second, start in counts.values():
        seconds = (numbers - start) / per_second
        if _LIKELY_SECONDS[0] < seconds.min() and seconds.max() < _LIKELY_SECONDS[1]:
            grain = _grain_of_dates(np.rint(seconds).astype("datetime64[s]"), Grain().midnights, usual=Grain())
            has_bare_days = (np.rint(seconds) % SECONDS_PER_DAY == 0).mean() > _HEAP
            span = max(grain.span, SECONDS_PER_DAY * has_bare_days)  # numbers have one span for all
            return grain._replace(span=round(span * per_second, 9))
    return Grain(span=0 if (numbers % 1).any() else 1)


def _stated_midnights(column: pd.Series, dates: np.ndarray, column_type: ColumnType) -> tuple[int, ...]:
    if not column_type.zone or column_type.grain.midnights != Grain().midnights:
        return column_type.grain.midnights
    if not isinstance(column.dtype, pd.DatetimeTZDtype):
        return midnights_of(column.astype(str)) if column.dtype.kind == "O" else Grain().midnights
    lags = _microseconds(dates) - _microseconds(column.dt.tz_localize(None).to_numpy())
    return tuple(np.unique(lags % DAY // MICROSECONDS).tolist())


def _converted_midnights(dates: np.ndarray, has_zone: bool) -> tuple[int, ...]:
    """A time of day in UTC that stands out, with its twin in summer. It was midnight before it was converted.

    If the column has lost its zone too, only that twin shows it.
    """
    shares = pd.Series(_microseconds(dates) % DAY).value_counts(normalize=True)
    usual = int(shares.index[0])
    is_usual = shares.index.isin([usual, _neighbour(usual, shares)])
    stands_out = shares[is_usual].sum() > max(_HEAP, _FAR_MORE * shares[~is_usual].to_numpy().max(initial=0))
    if not stands_out or usual % (_HOUR // 4):
        return ()
    is_seasonal = len(np.unique(dates)) == len(np.unique(dates.astype("datetime64[D]")))  # no day has both
    has_twin = is_usual.sum() == len(shares) == 2 and is_seasonal
    if not (has_zone or has_twin):
        return ()
    return tuple(int(clock) // MICROSECONDS for clock in shares.index[is_usual] if clock)


def _neighbour(clock: int, shares: pd.Series) -> int:
    return max((clock - _HOUR) % DAY, (clock + _HOUR) % DAY, key=lambda other: shares.get(other, 0))


def _grain_of_dates(dates: np.ndarray, midnights: tuple[int, ...], usual: Grain) -> Grain:
    clock = _microseconds(dates) % DAY
    is_date = is_midnight(dates, midnights)
    days = _local_days(dates[is_date])
    from_noon = dates - np.timedelta64(12, "h")
    if is_midnight(from_noon, midnights).all() and not is_date.any():  # some programs give noon to a bare date
        span, days = DAY // 2, _local_days(from_noon)
    else:
        span = DAY if is_date.mean() > _NEARLY_ALL else int(np.gcd.reduce(clock, initial=_HOUR))
    if not len(days) and (clock == _most_frequent(clock)).mean() > _NEARLY_ALL:  # as of a job that runs each month
        days = dates.astype("datetime64[D]")
    grain = Grain()
    if len(days) >= _HEAP * len(dates):
        grain = _in_months(days, usual.months)
        weeks_are_usual = not usual.months and usual.span >= _WEEK * SECONDS_PER_DAY
        if grain.months or _start_weeks(days, least=1 if weeks_are_usual else _LEAST_PERIODS):
            span = max(span, DAY * _usual_gap(days, least=0 if grain.months else _WEEK))
    return grain._replace(span=span / MICROSECONDS, midnights=midnights)


def _usual_gap(days: np.ndarray, least: int) -> int:
    """In days, if the dates come as regularly as fortnights, half-months or the first working days of months do."""
    gaps = np.diff(np.unique(days)).astype(int)
    usual = int(np.median(gaps)) if len(gaps) >= _LEAST_PERIODS else 0
    is_regular = usual and usual <= _LONGEST_GAP and gaps.min() > _MOST * usual
    return max(usual, least) if is_regular else least


def _local_days(midnights: np.ndarray) -> np.ndarray:
    return (midnights + np.timedelta64(EARLIEST_ZONE, "s")).astype("datetime64[D]")


def _start_weeks(days: np.ndarray, least: int) -> bool:
    weekdays = pd.DatetimeIndex(days).day_of_week.to_numpy()
    on_day = weekdays == _most_frequent(weekdays)
    is_regular = on_day.mean() > _MOST and len(np.unique(days[on_day])) >= least
    return bool(is_regular and weekdays[on_day][0] in _FIRST_WEEKDAYS)


def _in_months(days: np.ndarray, usual_months: int) -> Grain:
    """Months, quarters or years, if many of the days are the first of one, or nearly all are its middle."""
    months = days.astype("datetime64[M]").astype(np.int64)
    day_of_month = pd.DatetimeIndex(days).day.to_numpy()
    day = 1 if (day_of_month == 1).mean() >= _HEAP else _MIDDLE_DAY
    on_day = day_of_month == day
    n_months = len(np.unique(months[on_day]))
    if day == 1:
        names_months = n_months > 1 or on_day.all() or usual_months > 0
    else:
        names_months = on_day.mean() > _NEARLY_ALL and (n_months >= _LEAST_PERIODS or usual_months > 0)
    if not names_months:
        return Grain()
    if n_months == 1:
        return Grain(months=usual_months or 1, day=day)
    return Grain(months=next(length for length in _PERIODS if _are_spaced(months[on_day], length)), day=day)


def _are_spaced(months: np.ndarray, length: int) -> bool:
    """Whether months, but for a few strays, are the first of periods of this length."""
    fit = months % length == _most_frequent(months % length)
    n_fitting = len(np.unique(months[fit]))
    return bool(fit.mean() > _NEARLY_ALL and n_fitting > max(1, _MOST * len(np.unique(months))))


def _microseconds(dates: np.ndarray) -> np.ndarray:
    return dates.astype("datetime64[us]").astype(np.int64)


def _most_frequent(values: np.ndarray) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])
