"""The century of years that are written with two digits."""

import re

import numpy as np
import pandas as pd

from thesis.common.compact_dates import FIRST_YEAR
from thesis.common.identifiers import has_word

_BIRTH = re.compile(r".*birth.*|born|dob|geb|gebdat|geburt.*|naissance|nacimiento")
_DUE = re.compile(r"matur.*|expir.*|due|until")
_CENTURY = 100
_HALF_CENTURY = 50
_SURELY_PAST = 1950  # years that all lie before this could as well be due dates, a century later
_RECENT = 10  # years


def names_a_birth(name: str) -> bool:
    return has_word(name, _BIRTH)


def is_century_plain(dates: np.ndarray, name: str) -> bool:
    """Whether dates that were read as of the hundred years from FIRST_YEAR can hardly be of others.

    They are plain if the widest gap among their two digits is at that year. Nobody is born after today, and births
    that all seem recent may be those of the very old.
    """
    years = np.unique(pd.DatetimeIndex(dates).dropna().year)
    if not len(years):
        return True
    gap_at_turn = years[0] + _CENTURY - years[-1]
    if gap_at_turn <= np.diff(years).max(initial=1) or years[-1] < _SURELY_PAST:
        return False
    if has_word(name, _DUE):
        return bool(years[0] >= _SURELY_PAST + _RECENT)
    if names_a_birth(name):
        today = pd.Timestamp.now()
        return bool(np.nanmax(dates) <= today and years[0] < today.year - _RECENT)
    return True


def first_year_around(dates: np.ndarray) -> int:
    """For later files of the same kind, whose years may pass 2029."""
    years = pd.DatetimeIndex(dates).dropna().year
    return max(FIRST_YEAR, int(years.min()) - _HALF_CENTURY) if len(years) else FIRST_YEAR
