"""The only place that tells dates without separators, such as 20231231 and 970103, from other numbers."""

from typing import NamedTuple

import numpy as np
import pandas as pd

FIRST_YEAR = 1930  # of the hundred that two digits can name, as in a spreadsheet
_LIKELY_YEARS = (1900, 2100)
_LEAST_DISTINCT = 10  # distinct numbers, each of which is a valid date by a chance of 1 in 27
_MOST_TRIED = 1000  # numbers; so many are not all dates by chance
_FORMATS = {"yyyymmdd": "%Y%m%d", "yymmdd": "%y%m%d"}


class CompactDates(NamedTuple):
    dates: np.ndarray  # datetime64, in UTC
    layout: str  # such as "yymmdd"
    beyond_chance: bool  # whether they are so many and so varied that they can be nothing else


def read_compact_dates(
    digits: pd.Series, order: str = "ymd", times: pd.Series | str = "", first_year: int = FIRST_YEAR
) -> CompactDates | None:
    """Some distinct texts of digits as dates, or None unless all have six digits or all eight, and all are valid.

    `times` has what follows each date, such as " 09:00".
    """
    lengths = set(digits.str.len())
    if lengths not in ({6}, {8}):
        return None
    year_width = lengths.pop() - len("mmdd")
    layout = order.replace("y", "y" * year_width).replace("m", "mm").replace("d", "dd")
    year, month, day = (digits.str[layout.index(field) : layout.rindex(field) + 1] for field in "ymd")
    if year_width == 2:
        years_after_first = (year.astype(int) - first_year) % 100
        year = (first_year + years_after_first).astype(str)

    iso = year + "-" + month + "-" + day + times
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)
    if dates.isna().any() or (year_width > 2 and not dates.dt.year.between(*_LIKELY_YEARS).all()):
        return None
    # A run of counts within one hundred has one "month", and months such as 201001 have no "day" above 12.
    beyond_chance = len(dates) >= _LEAST_DISTINCT and month.nunique() > 1 and day.max() > "12"
    return CompactDates(dates.to_numpy(), layout, beyond_chance)


def compact_format(times: np.ndarray) -> str | None:
    """The format that `pandas.to_datetime` needs, if these distinct numbers are all dates, and otherwise None.

    The numbers are known to be times, so less is asked of them than of any column of a file.
    """
    if not len(times) or (times % 1).any() or times.max() >= 10 ** len("yyyymmdd"):
        return None
    digits = pd.Series(times[:_MOST_TRIED].astype(np.int64).astype(str), dtype=object)
    if are_months(digits):
        return "%Y%m"
    found = read_compact_dates(digits)
    if found is None or (found.layout == "yymmdd" and len(times) < _LEAST_DISTINCT):
        return None
    return _FORMATS[found.layout]


def are_months(digits: pd.Series) -> bool:
    """Whether some texts are all like 202403."""
    return bool(digits.str.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])").all())
