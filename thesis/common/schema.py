"""The only place that says what a column is, and how it becomes numbers or levels."""

import re
from itertools import product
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

# The notations of numbers.
TRUTH = "truth"  # words such as yes and no
DURATION = "duration"  # 1:30:00 or 1h 30m, or a format's type for durations
COMMA = "comma"  # a decimal comma: 1,5
THOUSANDS = "thousands"  # a separator between groups of digits: 1,200 or 1.200 or 1 200
BOUNDS = "bounds"  # a bound before the number: <1.4
PLUS = "plus"  # a bound after the number: 3+
AFFIXED = "affixed"  # something else before the number, or another minus sign: $5, ="007", (300), 300-, −5

# The notations of dates. In a layout, such as "dd/mm/yyyy" or "yymmdd", each field has a fixed place, though the
# separator may vary. Some cells may be ISO dates instead. A time may follow in either case, as ISO writes it:
# "T" or a space, then 09:05, 09:05:30 or 09:05:30.25, and then perhaps "Z" or an offset such as +02:00.
DATE_LAYOUTS = tuple(
    separator.join(year if field == "y" else 2 * field for field in order)
    for order, year, separator in product(("ymd", "dmy", "mdy"), ("yyyy", "yy"), ("", "/", ".", "-"))
)
MONTH_NAMES = "month-names"  # 3 March 2020
PERIODS = "periods"  # months or quarters: 2011-10, Oct-11, 2012Q3
CLOCK = "clock"  # the dates fit a layout, but their times are not as ISO writes them: 3:04 PM, 10:00 UTC
MIXED = "mixed"  # no one layout fits: 1/13/2020 beside 12/1/2020, or 20231231.0

MOST_SPELLINGS = 100  # in a field of a record, which must not become a copy of the column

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
    """All that is known of a column. It is settled once, by the reader or by `type_of`, and then handed on.

    The fields after `levels` say how the column is written in its file, so that nothing has to open the file again.
    A spelling is the text of a cell, without the blanks around it.

    Attributes
    ----------
    kind
        What the estimators take the column for, as `type_of` finds it from the values that were read. Words for true
        and false are read as 1.0 and 0.0, and so are a NUMBER. There is one exception: whole numbers that name things
        stay numbers in the table, but are a CATEGORY in the records of `reader.with_codes`, and in those of a file
        that is read with `records=True`.
    levels
        Of an ORDERED column, from the lowest.
    notation
        Empty for plain numbers, ISO dates, text, and values that a format such as Parquet stores with their type.
        Numbers have TRUTH, or DURATION, or those of COMMA, THOUSANDS, BOUNDS, PLUS and AFFIXED that apply to any
        cell, in that order and with spaces between. Dates have one of DATE_LAYOUTS, or one of MONTH_NAMES, PERIODS,
        CLOCK and MIXED. A category that was read from numbers keeps their notation, and so does a target that was
        turned from dates into numbers.
    unit
        What is written beside the numbers, such as "kg", "$" or "%", in the singular. It stands after the number,
        unless the notation has AFFIXED.
    zone
        "UTC" if any of the times were written or stored with a zone, since the reader converts them to that.
        Otherwise it is empty.
    missing
        The spellings in this column that were read as missing, sorted. The reader leaves out the empty cell, which is
        missing in any file. Of more than MOST_SPELLINGS it keeps that many, and prefers those with a digit.
    spellings
        Pairs of a spelling and the value that it was read as, sorted: the words of a TRUTH column, as ("Yes", 1.0),
        and the levels that lost repeated spaces or invisible characters, as ("New  York", "New York"). If there are
        more than MOST_SPELLINGS, that many are kept and the notation is MIXED.
    """

    kind: str
    levels: tuple[Any, ...] = ()
    notation: str = ""
    unit: str = ""
    zone: str = ""
    missing: tuple[str, ...] = ()
    spellings: tuple[tuple[str, Any], ...] = ()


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
