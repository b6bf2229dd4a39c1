"""Durations and times of day, from text. A time of day is the duration since midnight."""

import re

import numpy as np
import pandas as pd

CLOCK = (  # 13:50, 1:30 PM, 1:23.5, -1 days +23:00:00
    r"(?P<sign>-)?(?:(?P<days>\d{1,5}) days?,? \+?)?"
    r"(?P<hours>\d{1,5}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?"
    r"(?P<fraction>[.,]\d+)? ?(?:(?P<half>[ap])\.?m\.?)?"
)
SEVERAL_UNITS = r"PT\d[\dHMS.]*|\d+ ?[hm][a-z]* ?\d+ ?[ms][a-z]*(?: ?\d+ ?s[a-z]*)?"  # alone, 45m may be metres
_WITH_UNITS = (  # 1h 30m, 2 min 5 s, PT45M
    r"(?:PT)?(?=\d)"
    r"(?:(?P<hours>\d{1,5}) ?h(?:ours?|rs?)? ?)?"
    r"(?:(?P<minutes>\d{1,5}) ?m(?:inutes?|ins?)? ?)?"
    r"(?:(?P<seconds>\d{1,5}(?:\.\d+)?) ?s(?:econds?|ecs?)?)?"
)
_MINUTE = 60  # seconds
_HOUR = 3600
_DAY = 86400


def fields_of(text: pd.Series, pattern: str) -> pd.DataFrame:
    """A column for each named group of a pattern, with NaN where the whole text does not match it."""
    return text.str.extract(f"^{pattern}$", flags=re.IGNORECASE)


def _on_24_hour_clock(hours: pd.Series, half: pd.Series) -> pd.Series:
    """`half` is the a of a.m. or the p of p.m., where there is one."""
    half = half.astype(object).map(str.lower, na_action="ignore")
    return hours.where(half.isna(), hours % 12 + 12 * (half == "p"))


def _are_minutes_and_seconds(first: pd.Series, third: pd.Series, fraction: pd.Series) -> bool:
    """Whether times of two fields, which start with `first`, are minutes and seconds rather than hours and minutes.

    They are if the column has fractions, or if they stand beside longer times, as 59:30 does by 1:02:03.
    """
    beside_longer = third.notna().any() and 24 < first.max() < 60
    return bool(fraction.notna().any() or beside_longer)


def _as_fraction(text: str) -> float:
    """From a decimal mark and the digits after it."""
    return float(text.replace(",", "."))


def _clock_seconds(clock: pd.DataFrame, order: str) -> tuple[pd.Series, str]:
    """From the fields of `CLOCK`, with the `order` of those that have two. It is found if it is empty."""
    days = clock.days.astype(float)
    hours = _on_24_hour_clock(clock.hours.astype(float), clock.half)
    minutes = clock.minutes.astype(float)
    seconds = clock.seconds.astype(float)
    fraction = clock.fraction.astype(object).map(_as_fraction, na_action="ignore").astype(float)

    whole = _HOUR * hours + _MINUTE * minutes + seconds.fillna(0)
    two_fields = hours.notna() & seconds.isna()
    if two_fields.any() and not order:
        order = "ms" if _are_minutes_and_seconds(hours[two_fields], seconds, fraction) else "hm"
    scale = np.where(two_fields & (order == "ms"), _MINUTE, 1)
    total = whole / scale + fraction.fillna(0)
    sign = np.where(clock.sign.notna(), -1, 1)
    with_days = sign * _DAY * days + total  # as Python writes them, only the days are negative
    return with_days.where(days.notna(), sign * total), order


def are_durations(text: pd.Series) -> bool:
    mostly_clocks = text.str.fullmatch(CLOCK, case=False).sum() > len(text) / 2
    return bool(mostly_clocks or text.str.fullmatch(SEVERAL_UNITS, case=False).any())


def read_durations(text: pd.Series, order: str = "") -> tuple[np.ndarray, str]:
    """As timedelta64, with NaT where a text is no duration; and their order, as `schema.ColumnType` has it."""
    amounts = fields_of(text, _WITH_UNITS).astype(float)
    from_units = (amounts * [_HOUR, _MINUTE, 1]).sum(axis=1, min_count=1)
    seconds, order = _clock_seconds(fields_of(text, CLOCK), order)
    return pd.to_timedelta(seconds.fillna(from_units), unit="s").to_numpy(), order
