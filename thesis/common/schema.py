"""The only place that says what a column is, and how it becomes numbers or levels."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

NUMBER = "number"  # a duration is one, in seconds
NUMERAL = "numeral"  # text that spells numbers
ORDERED = "ordered"  # a category with an order, which counts its levels from 0
FLAG = "flag"  # true or false
DATE = "date"  # in seconds since 1970
CATEGORY = "category"

_KINDS = {  # by what pandas infers
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "empty"], NUMBER),
    **dict.fromkeys(["timedelta64", "timedelta"], NUMBER),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], DATE),
    "boolean": FLAG,
}
_STRAY_SHARE = 0.1  # of a text column's cells, and of its distinct values, that may fail to be numbers
_FEW_LEVELS = 8  # among so few numbers, a frequent word is a level of its own, as in 0, 1, 2, "3+"
_LEAST_IDENTIFIED = 20  # rows; in fewer, any column may look like an identifier
_DISTINCT_SHARE = 0.9  # of the rows: a category with more levels names them
_CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|key|code|zip|postcode|phone)$|^id[\W_])|[a-z](Id|ID)$")
_CODE_DIGITS = 8  # of an account or telephone number, at least
_CODE_SHARE = 0.7  # of a code's values have one length, and do not end in 0. Random digits give 0.81


class ColumnType(NamedTuple):
    """All that is known of a column. It is settled once, by the reader or by `type_of`, and then handed on."""

    kind: str
    levels: tuple[Any, ...] = ()  # of an ORDERED column, from the lowest
    notation: str = ""  # how a file or a database writes its values, where that is not the plain way
    unit: str = ""  # what is written beside its numbers, such as "kg", "$" or "%"
    zone: str = ""  # the time zone of its values, if its times were written with one
    missing: tuple[str, ...] = ()  # the raw spellings that stand for a missing value
    spellings: tuple[tuple[str, Any], ...] = ()  # other raw spellings, each with the value that it was read as


def is_frame(X: Any) -> bool:
    """Whether X is a DataFrame of pandas or of polars."""
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "columns"))


def as_pandas(frame: Any) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()


def column_of(table: Any, place: int) -> pd.Series:
    """One column of a DataFrame, an array or a sparse matrix. Without a name, it is named by its place."""
    if isinstance(table, pd.DataFrame):
        return table.iloc[:, place].rename(table.columns[place : place + 1].tolist()[0])
    values = table[:, [place]]
    return pd.Series((values.toarray() if sparse.issparse(values) else values).ravel(), name=int(place))


def block_of(table: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    """Some rows and columns, by their places, in a table of the same kind."""
    return table.iloc[rows, columns] if isinstance(table, pd.DataFrame) else table[:, columns][rows]


def type_of(column: pd.Series) -> ColumnType:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return (
            ColumnType(ORDERED, tuple(column.cat.categories.tolist())) if column.cat.ordered else ColumnType(CATEGORY)
        )
    found = types.infer_dtype(column, skipna=True)
    if found == "complex":
        raise ValueError(f"Complex data not supported (column {column.name!r}).")
    return ColumnType(_KINDS[found]) if found in _KINDS else _type_of_text(column)


def _type_of_text(column: pd.Series) -> ColumnType:
    counts = as_text(column).value_counts(sort=False)
    stray = counts[np.isnan(_spelled(counts.index))]
    numbers = len(counts) - len(stray)
    if numbers < 1 + bool(len(stray)) or len(stray) > max(1, _STRAY_SHARE * len(counts)):
        return ColumnType(CATEGORY)
    if stray.sum() > _STRAY_SHARE * len(column) and numbers <= _FEW_LEVELS:
        return ColumnType(CATEGORY)
    return ColumnType(NUMERAL, missing=tuple(stray.index))


def _spelled(texts: pd.Index) -> np.ndarray:
    numbers = pd.to_numeric(pd.Series(texts, dtype=object).str.strip(), errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_text(column: pd.Series) -> pd.Series:
    """Each cell as text, by which a category's levels are told apart. A missing one stays missing."""
    return column.astype(object).map(str).where(column.notna())


def as_numbers(column: pd.Series, own: ColumnType | None = None, label: str | None = None) -> Any:
    """The column as floats, with NaN where it is missing; or None if it is a category.

    `own` is the type that the column had in `fit`, and `label` names it in errors.
    """
    kind, levels, *_ = own or type_of(column)
    label = label or f"Column {column.name!r}"
    if kind == CATEGORY:
        return None
    if kind == DATE:
        return seconds_since_1970(as_dates(column, label))
    if kind == ORDERED:
        place = pd.Index(levels).get_indexer(column)
        return np.where(place < 0, np.nan, place)
    if kind == NUMERAL:
        level, texts = pd.factorize(as_text(column))
        return np.append(_spelled(texts), np.nan)[level]
    column = column.infer_objects()
    try:
        return (column.dt.total_seconds() if column.dtype.kind == "m" else column).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} must hold numbers, as it did in fit: {error}.") from error


def as_dates(column: pd.Series, label: str) -> np.ndarray:
    """Dates, periods or text in ISO format, as datetime64 in UTC. A date without a time zone is taken to be in UTC."""
    if types.is_numeric_dtype(column) and column.notna().any():
        raise ValueError(f"{label} must hold dates, but holds numbers.")
    if types.infer_dtype(column, skipna=True) == "period":
        column = column.astype(object).map(lambda period: period.start_time, na_action="ignore")
    dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    if (unread := dates.isna() & column.notna()).any():
        raise ValueError(f"{label} must hold dates, such as 2024-03-31, but holds {column[unread].iloc[0]!r}.")
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]")


def seconds_since_1970(dates: np.ndarray) -> np.ndarray:
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def is_identifier(column: pd.Series) -> bool:
    """Whether a column names the rows: distinct levels, or whole numbers that never turn back or leave no gap."""
    own = type_of(column)
    if len(column) < _LEAST_IDENTIFIED or own.kind not in (NUMBER, NUMERAL, CATEGORY):
        return False
    if own.kind == CATEGORY:
        return bool(as_text(column).nunique() > _DISTINCT_SHARE * len(column))
    values = as_numbers(column, own)
    steps = np.diff(values)
    counts_rows = (steps > 0).all() or (steps < 0).all() or (np.diff(np.sort(values)) == 1).all()
    return bool(counts_rows and (values % 1 == 0).all())


def is_code(column: pd.Series) -> bool:
    """Whether whole numbers name things, as those of accounts do: by the column's name, or by their one great length.

    The dtype Float64, which pandas never gives to whole numbers unasked, says that they are quantities.
    """
    if isinstance(column.dtype, pd.Float64Dtype) or column.dtype.kind == "m":
        return False
    values = np.abs(as_numbers(column))
    values = values[np.isfinite(values)]
    named = bool(_CODE_NAME.search(str(column.name)))
    if not len(values) or not (named or values.max() >= 10 ** (_CODE_DIGITS - 1)) or (values % 1).any():
        return False
    values = np.unique(values[values > 0])
    digits = np.log10(values[values % 10 > 0]).astype(int) + 1
    alike = np.bincount(digits)[_CODE_DIGITS:].max(initial=0)
    return named or (len(values) >= _LEAST_IDENTIFIED and alike >= _CODE_SHARE * len(values))
