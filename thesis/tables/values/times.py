"""Dates, times of day and durations, from text."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common import schema
from thesis.tables.layout.grid import matches
from thesis.tables.request import Remark

FIRST_YEAR = 1930  # of the hundred that two digits can name, as in a spreadsheet
_LEAST_COMPACT = 10  # distinct numbers, each of which is a valid date by a chance of 1 in 27
_MOST_SWAPPABLE = 0.75  # of the distinct dates: twice the share among the days of a year
_ZONED = r"(?i)\d:\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[-+]\d\d:?(?:\d\d)?)$"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_CLOCK = (
    r"(?P<sign>-)?(?:(?P<days>\d{1,5}) days?,? \+?)?(?P<h>\d{1,5}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d))?"
    r"(?P<fraction>[.,]\d+)? ?(?:(?P<half>[ap])\.?m\.?)?"
)
_SPELLED = (  # 1h 30m, 2 min 5 s, PT45M
    r"(?:PT)?(?=\d)(?:(?P<h>\d{1,5}) ?h(?:ours?|rs?)? ?)?(?:(?P<m>\d{1,5}) ?m(?:inutes?|ins?)? ?)?"
    r"(?:(?P<s>\d{1,5}(?:\.\d+)?) ?s(?:econds?|ecs?)?)?"
)
_SEVERAL_UNITS = r"PT\d[\dHMS.]*|\d+ ?[hm][a-z]* ?\d+ ?[ms][a-z]*(?: ?\d+ ?s[a-z]*)?"  # alone, 45m may be metres
_TIME = r"(?P<time>(?:T|,? )\d{1,2}:\d\d.*)?"
_YEAR_FIRST = rf"(?P<a>\d{{4}})[-/.](?P<b>\d\d?)[-/.](?P<c>\d\d?){_TIME}"
_YEAR_LAST = rf"(?!\d\.\d\d?\.\d\d$)(?P<a>\d\d?)(?:[-/]|\. ?)(?P<b>\d\d?)(?:[-/]|\. ?)(?P<c>\d{{4}}|\d\d){_TIME}"
_IN_WORDS = (
    rf"(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH},?[-/ ]?|{_MONTH}[-/ ]\d\d?(?:st|nd|rd|th)?,?[-/ ])"
    rf"(?:\d{{4}}|\d\d){_TIME}"
)
_PERIODS = [  # a pattern, and how to write its first day
    (r"((?:1[6-9]|2[01])\d\d)[-/M](0[1-9]|1[0-2])", r"\1-\2-01"),
    (r"(0?[1-9]|1[0-2])[-/]((?:1[6-9]|2[01])\d\d)", r"\2-\1-01"),
    (rf"({_MONTH})[-/ ]?(\d{{4}}|\d\d)", r"1 \1 \2"),
    (rf"(\d{{4}})[-/ ]({_MONTH})", r"1 \2 \1"),
    (r"(\d{4})[- ]?Q([1-4])", lambda found: f"{found[1]}-{3 * int(found[2]) - 2}-01"),
    (r"Q([1-4])[-/ ](\d{4})", lambda found: f"{found[2]}-{3 * int(found[1]) - 2}-01"),
]
_DATES = [_YEAR_FIRST, _YEAR_LAST, _IN_WORDS]
_ANY = re.compile(
    "|".join(
        re.sub(r"\?P<\w+>", "", form) for form in [_CLOCK, _SEVERAL_UNITS, *_DATES, *(form for form, _ in _PERIODS)]
    ),
    re.I,
)


class Times(NamedTuple):
    values: np.ndarray  # datetime64 or timedelta64, with NaT where a spelling is neither
    remarks: list[Remark]
    notation: str = ""  # as `schema.ColumnType` has it


def looks_like_time(text: str) -> bool:
    return _ANY.fullmatch(text) is not None


def _parts(text: pd.Series, form: str) -> pd.DataFrame:
    return text.str.extract(f"^{form}$", flags=re.IGNORECASE)


def _seconds(parts: pd.DataFrame) -> pd.Series:
    days, hours, minutes, seconds = (parts[name].astype(float) for name in ("days", "h", "m", "s"))
    fraction = parts.fraction.astype(object).map(lambda text: float("." + text[1:]), na_action="ignore").astype(float)
    half = parts.half.astype(object).map(str.lower, na_action="ignore")
    hours = hours.where(half.isna(), hours % 12 + 12 * (half == "p"))
    # Two fields are minutes and seconds if they have a fraction, or stand beside longer times, as 59:30 by 1:02:03.
    short = seconds.isna() & hours.notna()
    in_minutes = short & (fraction.notna().any() or (seconds.notna().any() and 24 < hours[short].max() < 60))
    total = (3600 * hours + 60 * minutes + seconds.fillna(0)) / np.where(in_minutes, 60, 1) + fraction.fillna(0)
    sign = np.where(parts.sign.notna(), -1, 1)
    return (sign * 86400 * days + total).where(days.notna(), sign * total)


def _parse(text: pd.Series) -> pd.Series:
    """Dates that start with the year or name their month, as naive UTC."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about time zones that are given by name
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        rest = dates.isna() & text.notna() & ~text.str.match(r"\d{4}-(1[3-9]|[2-9]\d)", na=False)
        if rest.any():
            dates = dates.combine_first(pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=True))
    return pd.to_datetime(dates, utc=True).dt.tz_localize(None)


def _order(parts: pd.DataFrame) -> str | None:
    """Which of the day and the month comes first, if the dates tell or it makes no difference."""
    first, second = parts.a.astype(float), parts.b.astype(float)
    if ((first > 31) & (parts.c.str.len() == 2)).sum() > first.count() / 2:
        return "ymd"
    if (first > 12).any() or (second > 12).any():
        return "dmy" if (first > 12).sum() >= (second > 12).sum() else "mdy"
    return "dmy" if first.equals(second) else None


def _is_doubtful(text: pd.Series, parts: pd.DataFrame) -> bool:
    """Whether the order may differ from date to date: they are written in several ways, or too few tell it."""
    first, second = parts.a.astype(int), parts.b.astype(int)
    swappable = (first <= 12) & (second <= 12) & (first != second)
    separators = text[parts.index].str.extract(r"(\D)")[0].nunique()
    return bool(len(parts) < len(text) or separators > 1 or swappable.mean() > _MOST_SWAPPABLE)


_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"([T ]\d\d:\d\d(:\d\d(\.\d+)?)?( ?(Z|[-+]\d\d:\d\d))?)?"


def _fitting(spellings: pa.Array, layout: str) -> str:
    """`layout` if each date is written in it or in ISO format, and otherwise the notation that says why not."""
    day = re.sub(r"[-/.]", "[-/.]", layout)
    day = re.sub(r"[ymd]", r"\\d", day)
    day = f"({_ISO_DAY}|{day})" if layout else _ISO_DAY
    if matches(spellings, f"^{day}{_ISO_TIME}$").all():
        return layout
    if matches(spellings, f"^{day}([T, ].*)?$").all():
        return schema.CLOCK
    return schema.MONTH_NAMES if matches(spellings, f"(?i){_MONTH}").any() else schema.MIXED


def _notation(spellings: pa.Array, order: str | None) -> str:
    """How some dates are written. `order` is that of the dates which do not start with a year of four digits."""
    others = np.flatnonzero(~matches(spellings, f"^{_ISO_DAY}"))
    example = spellings[others[0]].as_py() if len(others) else ""
    fields = re.match(r"(\d+)([-/.])(\d+)[-/.](\d+)", example)
    if fields is None or order is None:
        return _fitting(spellings, "")
    first, separator, second, third = fields.groups()
    letters = "ymd" if len(first) == 4 else order
    layout = separator.join(letter * len(field) for letter, field in zip(letters, (first, second, third), strict=True))
    return _fitting(spellings, layout if layout in schema.DATE_LAYOUTS else "")


def read_compact(spellings: np.ndarray, date_order: str | None, expected: bool) -> Times | None:
    """Dates such as 970103 or 20240131 09:00, if all are valid, and `expected` or too many to be so by chance."""
    parts = _parts(pd.Series(spellings, dtype=object), rf"(?P<digits>\d{{6}}|\d{{8}})(?:\.0)?{_TIME}")
    if parts.digits.isna().any() or parts.digits.str.len().nunique() > 1:
        return None
    widths = [len(parts.digits[0]) - 4 if letter == "y" else 2 for letter in date_order or "ymd"]
    fields = [parts.digits.str[end - width : end] for width, end in zip(widths, np.cumsum(widths), strict=True)]
    year, month, day = (fields[(date_order or "ymd").index(letter)] for letter in "ymd")
    if len(year[0]) == 2:
        year = (FIRST_YEAR + (year.astype(int) - FIRST_YEAR) % 100).astype(str)
    iso = year + "-" + month + "-" + day + parts.time.fillna("")
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)
    telling = len(dates) >= _LEAST_COMPACT and month.nunique() > 1 and day.max() > "12"
    if not (dates.dt.year.between(1900, 2100).all() and (telling or expected or date_order)):
        return None
    layout = "".join(letter * width for letter, width in zip(date_order or "ymd", widths, strict=True))
    return Times(dates.to_numpy(), [Remark.COMPACT], _fitting(pa.array(spellings), layout))


def read_times(spellings: np.ndarray, date_order: str | None) -> Times:
    text = pd.Series(spellings, dtype=object)
    clock = _parts(text, _CLOCK)
    if clock.h.count() > len(text) / 2 or text.str.fullmatch(_SEVERAL_UNITS, case=False).any():
        spelled = (_parts(text, _SPELLED).astype(float) * [3600, 60, 1]).sum(axis=1, min_count=1)
        return Times(
            pd.to_timedelta(_seconds(clock).fillna(spelled), unit="s").to_numpy(), [Remark.TIMES], schema.DURATION
        )
    order = None
    remarks, standard = [], pd.Series(None, text.index, dtype=object)
    for form, first_day in _PERIODS:
        if (found := text.str.fullmatch(form, case=False)).any():
            standard[found] = text[found].str.replace(f"(?i)^{form}$", first_day, regex=True)
            remarks = [Remark.MONTHS]
    standard = standard.mask(text.str.fullmatch(_IN_WORDS, case=False), text)
    standard = standard.str.replace(r"(?i)^(\d\d?)\.?(" + _MONTH + r")(\d+)", r"\1 \2 \3", regex=True)
    short_year = standard.notna() & ~standard.str.contains(r"\d{4}", na=False)
    standard[short_year] = standard[short_year].str.replace(rf"(\d\d{_TIME})$", r"20\1", regex=True)
    for form in (_YEAR_FIRST, _YEAR_LAST):
        parts = _parts(text, form).dropna(subset="a").astype(object)
        if parts.empty:
            continue
        order = "ymd" if form == _YEAR_FIRST else date_order or _order(parts)
        if order is None:
            return Times(np.full(len(text), np.datetime64("NaT", "s")), [Remark.SWAPPABLE])
        if form == _YEAR_LAST and not date_order and order != "ymd" and _is_doubtful(text, parts):
            remarks.append(Remark.ORDER)
        year, month, day = (parts["abc"[order.index(letter)]] for letter in "ymd")
        short_year[parts.index] = year.str.len() <= 2
        year = year.where(year.str.len() > 2, "20" + year.str.zfill(2))
        time = parts.time.fillna("").str.lstrip(",")
        standard[parts.index] = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + time
    dates = _parse(standard)
    remarks += [Remark.ZONES] * bool(standard.str.contains(_ZONED, na=False).any())
    if short_year.any():
        dates = dates.mask(short_year & (dates.dt.year >= FIRST_YEAR + 100), dates - pd.DateOffset(years=100))
        remarks.append(Remark.CENTURY)
    notation = schema.PERIODS if Remark.MONTHS in remarks else _notation(pa.array(spellings), order)
    return Times(dates.to_numpy(), remarks, notation)
