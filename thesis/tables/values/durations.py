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


def _are_minutes_and_seconds(first: pd.Series, third: pd.Series, fraction: pd.Series) -> pd.Series:
    """Which times have two fields that are minutes and seconds, rather than hours and minutes.

    They are if the column has fractions, or if they stand beside longer times, as 59:30 does by 1:02:03.
    """
    two_fields = first.notna() & third.isna()
    beside_longer = third.notna().any() and 24 < first[two_fields].max() < 60
    return two_fields & (fraction.notna().any() or beside_longer)


def _as_fraction(text: str) -> float:
    """From a decimal mark and the digits after it."""
    return float(text.replace(",", "."))


def _clock_seconds(clock: pd.DataFrame) -> pd.Series:
    """From the fields of `CLOCK`."""
    days = clock.days.astype(float)
    hours = _on_24_hour_clock(clock.hours.astype(float), clock.half)
    minutes = clock.minutes.astype(float)
    seconds = clock.seconds.astype(float)
    fraction = clock.fraction.astype(object).map(_as_fraction, na_action="ignore").astype(float)

    whole = _HOUR * hours + _MINUTE * minutes + seconds.fillna(0)
    scale = np.where(_are_minutes_and_seconds(hours, seconds, fraction), _MINUTE, 1)
    total = whole / scale + fraction.fillna(0)
    sign = np.where(clock.sign.notna(), -1, 1)
    with_days = sign * _DAY * days + total  # as Python writes them, only the days are negative
    return with_days.where(days.notna(), sign * total)


def read_durations(text: pd.Series) -> np.ndarray | None:
    """As timedelta64, with NaT where a text is no duration; or None if the texts as a whole are not durations."""
    clock = fields_of(text, CLOCK)
    mostly_clocks = clock.hours.count() > len(text) / 2
    if not mostly_clocks and not text.str.fullmatch(SEVERAL_UNITS, case=False).any():
        return None
    amounts = fields_of(text, _WITH_UNITS).astype(float)
    from_units = (amounts * [_HOUR, _MINUTE, 1]).sum(axis=1, min_count=1)
    seconds = _clock_seconds(clock).fillna(from_units)
    return pd.to_timedelta(seconds, unit="s").to_numpy()
