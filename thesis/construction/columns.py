"""The kinds of column that a query can read, and users' columns converted to them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

NUMBER, CATEGORY, DATE = "number", "category", "date"
AGE = "age"  # a record's time column, read as the time from it to the row's cut-off: in days, if they are dates
SECONDS_PER_DAY = 86400
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


class Categories(NamedTuple):
    codes: np.ndarray  # an index into `levels` for each record, or -1 where the value is missing
    levels: list[Any]


class Records(NamedTuple):
    """The records of one table that belong to some rows. Those of one row are adjacent, in the table's order."""

    columns: dict[str, Any]  # Categories, or float64 with NaN where the value is missing
    owner: np.ndarray  # the row of each record
    n_rows: int


def kind_of(column: pd.Series) -> str:
    found = types.infer_dtype(column, skipna=True)
    if found in ("datetime64", "datetime", "date"):
        return DATE
    return NUMBER if found in (*_NUMBERS, "timedelta64") else CATEGORY


def convert(column: pd.Series, kind: str, label: str) -> Any:
    """A column as a kind of `Records.columns`. Dates become days since 1970. `label` names it in errors."""
    if kind == CATEGORY:
        try:
            codes, levels = pd.factorize(column)
        except TypeError as error:
            raise ValueError(f"{label} holds values that are neither numbers nor text: {error}.") from error
        return Categories(codes, [level.item() if isinstance(level, np.generic) else level for level in levels])
    if kind == DATE:
        return whole_seconds(as_dates(column, label)) / SECONDS_PER_DAY
    if types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    try:
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} must hold numbers, as it did in fit: {error}.") from error
    if np.isinf(numbers).any():
        raise ValueError(f"{label} holds infinity. Replace it with a number or with NaN.")
    return numbers


def as_dates(column: pd.Series, label: str) -> np.ndarray:
    """Dates, or text in ISO format, as datetime64 in UTC. A date without a time zone is taken to be in UTC."""
    if types.is_numeric_dtype(column) and column.notna().any():
        raise ValueError(f"{label} must hold dates, but holds numbers.")
    dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    if (unread := dates.isna() & column.notna()).any():
        raise ValueError(f"{label} must hold dates, such as 2024-03-31, but holds {column[unread].iloc[0]!r}.")
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]")


def whole_seconds(dates: np.ndarray) -> np.ndarray:
    """Seconds since 1970, rounded down as SQLite does; NaN for a missing date."""
    return (dates.astype("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
