"""Dates from text, and the choice between dates and durations. The functions take a column's distinct spellings."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common import schema
from thesis.common.compact_dates import FIRST_YEAR, read_compact_dates
from thesis.tables.request import Remark
from thesis.tables.values.date_notation import MONTH_NAME, date_notation, layout_notation
from thesis.tables.values.durations import CLOCK, SEVERAL_UNITS, fields_of, read_durations

_MOST_SWAPPABLE = 0.75  # of the distinct dates: twice the share among the days of a year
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
    notation: str = ""  # as `schema.ColumnType` has it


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


def _order_may_vary(text: pd.Series, fields: pd.DataFrame) -> bool:
    """Whether the order may differ from date to date: they are written in several ways, or too few tell it."""
    first = fields.a.astype(int)
    second = fields.b.astype(int)
    swappable = (first <= _LAST_MONTH) & (second <= _LAST_MONTH) & (first != second)
    n_separators = text[fields.index].str.extract(r"(\D)")[0].nunique()
    return bool(len(fields) < len(text) or n_separators > 1 or swappable.mean() > _MOST_SWAPPABLE)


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

    def has_zone(self) -> bool:
        return bool(self.text.str.contains(_ZONED, na=False).any())

    def dates(self) -> np.ndarray:
        """As datetime64 in UTC."""
        dates = _parse(self.text)
        if self.short_year.any():
            too_late = self.short_year & (dates.dt.year >= FIRST_YEAR + 100)
            dates = dates.mask(too_late, dates - pd.DateOffset(years=100))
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


def _read_dates(text: pd.Series, date_order: str | None) -> Times:
    remarks = []
    first_days = _first_days(text)
    has_periods = first_days.notna().any()
    if has_periods:
        remarks.append(Remark.MONTHS)
    rewritten = _Rewritten(first_days.mask(text.str.fullmatch(_IN_WORDS, case=False), text))

    year_first = _three_numbers(text, _YEAR_FIRST)
    if not year_first.empty:
        rewritten.add_numeric(year_first, "ymd")

    order = "ymd"
    year_last = _three_numbers(text, _YEAR_LAST)
    if not year_last.empty:
        settled = date_order or _evident_order(year_last)
        if settled is None:
            return Times(np.full(len(text), np.datetime64("NaT", "s")), [Remark.SWAPPABLE])
        order = settled
        if not date_order and order != "ymd" and _order_may_vary(text, year_last):
            remarks.append(Remark.ORDER)
        rewritten.add_numeric(year_last, order)

    if rewritten.has_zone():
        remarks.append(Remark.ZONES)
    if rewritten.short_year.any():
        remarks.append(Remark.CENTURY)
    notation = schema.PERIODS if has_periods else date_notation(pa.array(text, pa.large_string()), order)
    return Times(rewritten.dates(), remarks, notation)


def read_times(spellings: np.ndarray, date_order: str | None) -> Times:
    """Durations if most spellings are those, and otherwise dates. `date_order` is the user's, if any."""
    text = pd.Series(spellings, dtype=object)
    durations = read_durations(text)
    if durations is not None:
        return Times(durations, [Remark.TIMES], schema.DURATION)
    return _read_dates(text, date_order)


def read_compact(spellings: np.ndarray, date_order: str | None, expected: bool) -> Times | None:
    """Dates such as 970103 or 20240131 09:00, if all are valid, and `expected` or too many to be so by chance."""
    fields = fields_of(pd.Series(spellings, dtype=object), _COMPACT)
    if fields.digits.isna().any():
        return None
    found = read_compact_dates(fields.digits, date_order or "ymd", fields.time.fillna(""))
    if found is None or not (found.beyond_chance or expected or date_order):
        return None
    notation = layout_notation(pa.array(spellings, pa.large_string()), found.layout)
    return Times(found.dates, [Remark.COMPACT], notation)
