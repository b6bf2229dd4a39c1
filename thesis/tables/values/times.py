"""Dates from text, and the choice between dates and durations. The functions take a column's distinct spellings."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common import schema
from thesis.common.compact_dates import FIRST_YEAR, are_months, read_compact_dates
from thesis.common.schema import ColumnType, Grain
from thesis.tables.request import Remark
from thesis.tables.values.centuries import first_year_around, is_century_plain
from thesis.tables.values.date_notation import MONTH_NAME, date_notation, layout_notation
from thesis.tables.values.durations import CLOCK, SEVERAL_UNITS, are_durations, fields_of, read_durations

_MOST_SWAPPABLE = 0.75  # of the distinct dates: twice the share among the days of a year
_LEAST_REWRITTEN = 8  # ISO dates among others. By chance, one in a thousand such sets has no day after the 12th
_LAST_MONTH = 12
_LAST_DAY = 31

_TIME = r"(?P<time>(?:T|,? )\d{1,2}:\d\d.*)?"
_ZONED = r"(?i)\d:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)$"
_COMPACT = rf"(?P<digits>\d{{6}}|\d{{8}})(?:\.0)?{_TIME}"

# Dates of three numbers, which are a, b and c until their order is known.
_YEAR_FIRST = rf"(?P<a>\d{{4}})[-/.](?P<b>\d\d?)[-/.](?P<c>\d\d?){_TIME}"
_NO_VERSION = r"(?!\d\.\d\d?\.\d\d$)"  # 1.2.10 is no date
_SEPARATOR = r"(?:[-/]|\. ?)"
_YEAR_LAST = rf"{_NO_VERSION}(?P<a>\d\d?){_SEPARATOR}(?P<b>\d\d?){_SEPARATOR}(?P<c>\d{{4}}|\d\d){_TIME}"

# Dates that name their month.
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_DAY_AND_MONTH = rf"\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{MONTH_NAME},?[-/ ]?"
_MONTH_AND_DAY = rf"{MONTH_NAME}[-/ ]\d\d?(?:st|nd|rd|th)?,?[-/ ]"
_IN_WORDS = rf"{_WEEKDAY}(?:{_DAY_AND_MONTH}|{_MONTH_AND_DAY})(?:\d{{4}}|\d\d){_TIME}"


def _start_of_quarter(match: re.Match[str]) -> str:
    month = 3 * int(match["quarter"]) - 2
    return f"{match['year']}-{month}-01"


_YEAR = r"(?:1[6-9]|2[01])\d\d"
_PERIODS = {  # the pattern of a month or a quarter, and how to write its first day
    rf"({_YEAR})[-/M](0[1-9]|1[0-2])": r"\1-\2-01",
    rf"(0?[1-9]|1[0-2])[-/]({_YEAR})": r"\2-\1-01",
    rf"({MONTH_NAME})[-/ ]?(\d{{4}}|\d\d)": r"1 \1 \2",
    rf"(\d{{4}})[-/ ]({MONTH_NAME})": r"1 \2 \1",
    r"(?P<year>\d{4})[- ]?Q(?P<quarter>[1-4])": _start_of_quarter,
    r"Q(?P<quarter>[1-4])[-/ ](?P<year>\d{4})": _start_of_quarter,
}

_ANY_FORM = "|".join([CLOCK, SEVERAL_UNITS, _YEAR_FIRST, _YEAR_LAST, _IN_WORDS, *_PERIODS])
_ANY_TIME = re.compile(re.sub(r"\?P<\w+>", "", _ANY_FORM), re.IGNORECASE)  # a group's name may stand only once


class Times(NamedTuple):
    values: np.ndarray  # datetime64 or timedelta64, with NaT where a spelling is neither
    remarks: list[Remark]
    record: ColumnType = ColumnType(schema.DATE)


class DateOptions(NamedTuple):
    """What the user or an earlier file has said of a column's dates."""

    order: str | None = None
    first_year: int | None = None
    name: str = ""  # of the column, which may tell that they are births


def looks_like_time(text: str) -> bool:
    return _ANY_TIME.fullmatch(text) is not None


def _first_days(text: pd.Series) -> pd.Series:
    """The first day of each month or quarter, as text; missing for the other spellings."""
    days = pd.Series(None, text.index, dtype=object)
    for pattern, first_day in _PERIODS.items():
        found = text.str.fullmatch(pattern, case=False)
        if found.any():
            days[found] = text[found].str.replace(f"(?i)^{pattern}$", first_day, regex=True)
    return days


def _three_numbers(text: pd.Series, pattern: str) -> pd.DataFrame:
    """The fields a, b, c and time, of only those spellings that match."""
    return fields_of(text, pattern).dropna(subset="a").astype(object)


def _evident_order(fields: pd.DataFrame) -> str | None:
    """The order of year, month and day, if the dates tell it or it makes no difference."""
    first = fields.a.astype(float)
    second = fields.b.astype(float)
    starts_with_year = (first > _LAST_DAY) & (fields.c.str.len() == 2)
    if starts_with_year.sum() > first.count() / 2:
        return "ymd"
    n_day_first = (first > _LAST_MONTH).sum()
    n_day_second = (second > _LAST_MONTH).sum()
    if n_day_first or n_day_second:
        return "dmy" if n_day_first >= n_day_second else "mdy"
    return "dmy" if first.equals(second) else None


def _could_be_swapped(first: pd.Series, second: pd.Series) -> pd.Series:
    return (first.astype(int) <= _LAST_MONTH) & (second.astype(int) <= _LAST_MONTH)


def _order_varies(text: pd.Series, year_last: pd.DataFrame, year_first: pd.DataFrame) -> bool:
    """Whether some dates are written in a way of their own, and none of those shows its order.

    A spreadsheet that expects the other order rewrites just the dates that it can swap.
    """
    separators = text[year_last.index].str.extract(r"(\D)")[0]
    ways = [(fields.a, fields.b) for _, fields in year_last.groupby(separators)]
    if len(year_first) >= _LEAST_REWRITTEN:
        ways.append((year_first.b, year_first.c))
    for first, second in ways:
        if _could_be_swapped(first, second).all() and (first.astype(int) != second.astype(int)).any():
            return len(ways) > 1
    return False


class _Rewritten:
    """Dates, rewritten so that pandas cannot misread them: they start with the year, or they name their month.

    A year of two digits is put in the 2000s until `dates` settles it, and `short_year` tells which those are.
    """

    def __init__(self, in_words: pd.Series) -> None:
        """`in_words` has the periods and the dates that name their month, and is missing elsewhere."""
        run_together = rf"(?i)^(\d\d?)\.?({MONTH_NAME})(\d+)"  # 06MAR2020
        self.text = in_words.str.replace(run_together, r"\1 \2 \3", regex=True)
        self.short_year = self.text.notna() & ~self.text.str.contains(r"\d{4}", na=False)
        short = self.text[self.short_year]
        self.text[self.short_year] = short.str.replace(rf"(\d\d{_TIME})$", r"20\1", regex=True)

    def add_numeric(self, fields: pd.DataFrame, order: str) -> None:
        """Add dates of three numbers."""
        by_letter = dict(zip(order, (fields.a, fields.b, fields.c), strict=True))
        is_short = by_letter["y"].str.len() <= 2
        year = by_letter["y"].mask(is_short, "20" + by_letter["y"].str.zfill(2))
        month = by_letter["m"].str.zfill(2)
        day = by_letter["d"].str.zfill(2)
        time = fields.time.fillna("").str.lstrip(",")
        self.text[fields.index] = year + "-" + month + "-" + day + time
        self.short_year[fields.index] = is_short

    def zoned(self) -> pd.Series:
        """Whether each of the spellings with a time of day has a zone."""
        return self.text[self.text.str.contains(":", na=False)].str.contains(_ZONED)

    def dates(self, first_year: int) -> np.ndarray:
        """As datetime64 in UTC."""
        dates = _parse(self.text)
        centuries_late = (dates.dt.year - first_year) // 100
        for count in centuries_late[self.short_year].dropna().unique():
            moved = dates - pd.DateOffset(years=100 * int(count))
            dates = dates.mask(self.short_year & (centuries_late == count), moved)
        return dates.to_numpy()


def _parse(text: pd.Series) -> pd.Series:
    """Dates that start with the year or name their month, in UTC but without a zone."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about time zones that are given by name
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        no_such_month = text.str.match(r"\d{4}-(1[3-9]|[2-9]\d)", na=False)  # pandas would take it for the day
        others = dates.isna() & text.notna() & ~no_such_month
        if others.any():
            guessed = pd.to_datetime(text[others], format="mixed", errors="coerce", utc=True)
            dates = dates.combine_first(guessed)
    return pd.to_datetime(dates, utc=True).dt.tz_localize(None)


def _in_doubt(count: int, doubt: Remark) -> Times:
    return Times(np.full(count, np.datetime64("NaT", "s")), [doubt])


def _with_century(times: Times, is_short: np.ndarray, options: DateOptions) -> Times:
    """The times as they are, with their first year recorded, unless the century of some is in doubt."""
    if not is_short.any():
        return times
    dates = times.values[is_short]
    if options.first_year is None and not is_century_plain(dates, options.name):
        return _in_doubt(len(is_short), Remark.NO_CENTURY)
    record = times.record._replace(first_year=options.first_year or first_year_around(dates))
    return Times(times.values, [*times.remarks, Remark.CENTURY], record)


def read_dates(spellings: np.ndarray, options: DateOptions) -> Times:
    text = pd.Series(spellings, dtype=object)
    remarks = []
    first_days = _first_days(text)
    has_periods = first_days.notna().any()
    if has_periods:
        remarks.append(Remark.MONTHS)
    rewritten = _Rewritten(first_days.mask(text.str.fullmatch(_IN_WORDS, case=False), text))

    year_first = _three_numbers(text, _YEAR_FIRST)
    if not year_first.empty:
        rewritten.add_numeric(year_first, "ymd")

    order = ""
    year_last = _three_numbers(text, _YEAR_LAST)
    if not year_last.empty:
        order = options.order or _evident_order(year_last) or ""
        is_guessed = not options.order and order != "ymd"
        if not order or (is_guessed and _order_varies(text, year_last, year_first)):
            return _in_doubt(len(text), Remark.SWAPPABLE)
        few_tell_it = _could_be_swapped(year_last.a, year_last.b).mean() > _MOST_SWAPPABLE
        if is_guessed and (few_tell_it or len(year_last) < len(text)):
            remarks.append(Remark.ORDER)
        rewritten.add_numeric(year_last, order)

    dates = rewritten.dates(options.first_year or FIRST_YEAR)
    zoned = rewritten.zoned()
    if zoned.any():
        remarks.append(Remark.ZONES)
        dates = np.where(text.index.isin(zoned.index[~zoned]), np.datetime64("NaT"), dates)  # in whose zone?
    notation = date_notation(pa.array(text, pa.large_string()), order or "ymd")
    record = ColumnType(schema.DATE, notation=notation, order=order)
    if zoned.any():
        record = record._replace(grain=Grain(midnights=schema.midnights_of(text)))
    if has_periods:
        has_quarters = text[first_days.notna()].str.contains("Q", case=False).any()
        record = record._replace(notation=schema.PERIODS, grain=Grain(months=3 if has_quarters else 1))
    return _with_century(Times(dates, remarks, record), rewritten.short_year.to_numpy(bool), options)


def read_times(spellings: np.ndarray, options: DateOptions) -> Times:
    """Durations if most spellings are those, and otherwise dates."""
    text = pd.Series(spellings, dtype=object)
    if not are_durations(text):
        return read_dates(spellings, options)
    durations, order = read_durations(text)
    return Times(durations, [Remark.TIMES], ColumnType(schema.NUMBER, notation=schema.DURATION, order=order))


def read_compact(spellings: np.ndarray, options: DateOptions, expected: bool) -> Times | None:
    """Dates such as 970103 or 20240131 09:00, if all are valid, and `expected` or too many to be so by chance."""
    fields = fields_of(pd.Series(spellings, dtype=object), _COMPACT)
    if fields.digits.isna().any():
        return None
    order = options.order or "ymd"
    found = read_compact_dates(fields.digits, order, fields.time.fillna(""), options.first_year or FIRST_YEAR)
    is_expected = options.order or (expected and not are_months(fields.digits))  # 201103 is no day of November 2020
    if found is None or not (found.beyond_chance or is_expected):
        return None
    notation = layout_notation(pa.array(spellings, pa.large_string()), found.layout)
    has_zone = fields.time.fillna("").astype(object).str.contains(_ZONED).any()
    remarks = [Remark.COMPACT, Remark.ZONES] if has_zone else [Remark.COMPACT]
    times = Times(found.dates, remarks, ColumnType(schema.DATE, notation=notation, order=order))
    return _with_century(times, np.full(len(spellings), "yyyy" not in found.layout), options)
