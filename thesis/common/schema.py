"""The only place that says what a column is, and how it becomes numbers or levels."""

import re
from datetime import time
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from thesis.common import identifiers
from thesis.common.missing import masked_as_nan

NUMBER = "number"  # a duration is one, in seconds, and so is a time of day
NUMERAL = "numeral"  # text that spells numbers
ORDERED = "ordered"  # a category with an order, which counts its levels from 0
FLAG = "flag"  # true or false
DATE = "date"  # in seconds since 1970
CATEGORY = "category"
KINDS = (NUMBER, NUMERAL, ORDERED, FLAG, DATE, CATEGORY)

# The notations of numbers.
TRUTH = "truth"  # words such as yes and no
DURATION = "duration"  # 1:30:00 or 1h 30m, or a format's type for durations
COMMA = "comma"  # a decimal comma: 1,5
THOUSANDS = "thousands"  # a separator between groups of digits: 1,200 or 1.200 or 1 200
BOUNDS = "bounds"  # a bound before the number: <1.4
PLUS = "plus"  # a bound after the number: 3+
AFFIXED = "affixed"  # something else before the number, or another minus sign: $5, ="007", (300), 300-, −5
DECLARED = "declared"  # the user has called the column numeric, so any other text in it is missing
POINT_ZERO = "point-zero"  # a key is written as 7.0 for 7

# The notations of dates. In a layout, such as "dd/mm/yyyy" or "yymmdd", each field has a fixed place, though the
# separator may vary. Some cells may be ISO dates instead. A time may follow in either case, as ISO writes it:
# "T" or a space, then 09:05, 09:05:30 or 09:05:30.25, and then perhaps "Z" or an offset such as +02:00.
_FIELD_ORDERS = (
    ("yyyy", "mm", "dd"),
    ("yy", "mm", "dd"),
    ("dd", "mm", "yyyy"),
    ("dd", "mm", "yy"),
    ("mm", "dd", "yyyy"),
    ("mm", "dd", "yy"),
)
DATE_LAYOUTS = tuple(separator.join(fields) for fields, separator in product(_FIELD_ORDERS, ("", "/", ".", "-")))
UNPADDED = "unpadded"  # after a layout with separators: a day, a month or an hour may have one digit, as in 1/13/2020
MONTH_NAMES = "month-names"  # 3 March 2020
PERIODS = "periods"  # months or quarters: 2011-10, Oct-11, 2012Q3
CLOCK = "clock"  # the dates fit a layout, but their times are not as ISO writes them: 3:04 PM, 10:00 UTC
MIXED = "mixed"  # no one layout fits: 1/13/2020 beside 12/1/20, or 20231231.0

MOST_SPELLINGS = 100  # in a field of a record, which must not become a copy of the column

_INFERRED_KINDS = {  # by what pandas infers
    **dict.fromkeys(["floating", "integer", "mixed-integer-float", "decimal", "empty"], NUMBER),
    **dict.fromkeys(["timedelta64", "timedelta", "time"], NUMBER),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], DATE),
    "boolean": FLAG,
}
_STRAY_SHARE = 0.1  # of a text column's cells, and of its distinct values, that may fail to be numbers
_FEW_LEVELS = 8  # among so few numbers, a frequent word is a level of its own, as in 0, 1, 2, "3+"
_WHOLE_FLOAT = re.compile(r"^(-?\d+)\.0$")
# A number as people write it, but not as Python reads it: "1,250", "1 250,5", "<0.1", "$5", "12%", "5 kg" or "(300)".
_DECORATED_NUMBER = r"[<>≤≥=~($€£¥+−\s-]*(\d{1,3}([,.'\s]\d{3})+|\d+)([.,]\d+)?([%)$€£+\s]*|\s[A-Za-zµ°/]{1,6})"
_CODE = r"[A-Za-z]+\d+(\.\d+)?|\d+[A-Za-z]"  # as V57 or 2A among numbers
_OFFSET = r":\d\d(?:\.\d+)? ?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?$"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?")


class Grain(NamedTuple):
    """How coarse a column of times is: each value stands for a period, and is known only when that has ended."""

    span: float = 0  # of every value: in seconds for dates, and in the column's own unit for numbers
    months: int = 0  # the length of the period that a date stands for, if it lies on `day`
    day: int = 1  # of the month
    midnights: tuple[int, ...] = (0,)  # seconds of the day in UTC, at which a time is only a date


class ColumnType(NamedTuple):
    """All that is known of a column. It is settled once, by the reader or by `type_of`, and then handed on.

    The names in capitals are constants, which the top of `thesis/common/schema.py` explains.

    The fields after `levels` say how the column is written in its file, so that nothing has to open the file again.
    A spelling is the text of a cell, without the blanks around it.

    Attributes
    ----------
    kind
        What the estimators take the column for, as `type_of` finds it from the values that were read. Words for true
        and false are read as 1.0 and 0.0, and so are a NUMBER.
    levels
        Of an ORDERED column, from the lowest. A fitted constructor also keeps those of a small category that it tests.
    notation
        Empty for plain numbers, ISO dates, text, and values that a format such as Parquet stores with their type.
        Numbers have TRUTH, or DURATION, or those of COMMA, THOUSANDS, BOUNDS, PLUS, AFFIXED and DECLARED that
        apply, in that order and with spaces between. Dates have one of DATE_LAYOUTS, perhaps with UNPADDED, or one
        of MONTH_NAMES, PERIODS, CLOCK and MIXED. A category that was read from numbers keeps their notation, and so
        does a target that was turned from dates into numbers.
    unit
        What is written beside the numbers, such as "kg", "$" or "%", in the singular. It stands after the number,
        unless the notation has AFFIXED. A DECLARED column may have several signs, with spaces between.
    zone
        "UTC" if any of the times were written or stored with a zone, since the reader converts them to that.
        Otherwise it is empty.
    missing
        The spellings in this column that were read as missing, sorted. The reader leaves out the empty cell, which is
        missing in any file, and the codes that PLINK itself defines. Of more than MOST_SPELLINGS it keeps that many,
        and prefers those with a digit.
    spellings
        Pairs of a spelling and the value that it was read as, sorted: the words of a TRUTH column, as ("Yes", 1.0),
        the levels that lost repeated spaces or invisible characters, as "New York" with two spaces, and those that
        could have meant missing, as ("NA", "NA"). If there are more than MOST_SPELLINGS, that many are kept and the
        notation is MIXED.
    holds_codes
        Whether its whole numbers name things, as those of accounts do, and the user has not called them numeric. The
        constructor takes such a column for a category.
    decimal
        The decimal mark of its numbers, "." or ",". It is empty if no cell of the column shows one.
    order
        Of the fields of its dates that are not in ISO format, such as "dmy". It is "ms" for durations whose two
        fields are minutes and seconds.
    first_year
        The earliest year that its years of two digits can mean, or 0 if it has none.
    padded
        Whether some cells have blanks around them.
    grain
        The reader notes months, quarters and zones. Beside a cut-off, the constructor completes it from the values.
    known_with
        Pairs of a table and a column of dates. The constructor takes a value for missing until those have passed.
    """

    kind: str
    levels: tuple[Any, ...] = ()
    notation: str = ""
    unit: str = ""
    zone: str = ""
    missing: tuple[str, ...] = ()
    spellings: tuple[tuple[str, Any], ...] = ()
    holds_codes: bool = False
    decimal: str = ""
    order: str = ""
    first_year: int = 0
    padded: bool = False
    grain: Grain = Grain()
    known_with: tuple[tuple[str, str], ...] = ()


def is_frame(X: Any) -> bool:
    """Whether X is a DataFrame of pandas or of polars."""
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "columns"))


def as_pandas(frame: Any) -> pd.DataFrame:
    return masked_as_nan(frame) if isinstance(frame, pd.DataFrame) else frame.to_pandas()


def column_of(table: Any, place: int) -> pd.Series:
    """One column of a DataFrame, an array or a sparse matrix. Without a name, it is named by its place."""
    if isinstance(table, pd.DataFrame):
        name = table.columns[place : place + 1].tolist()[0]  # as a Python value, which prints plainly
        return table.iloc[:, place].rename(name)
    values = table[:, [place]]
    if sparse.issparse(values):
        values = values.toarray()
    return pd.Series(values.ravel(), name=int(place))


def block_of(table: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    """Some rows and columns, by their places, in a table of the same kind."""
    if isinstance(table, pd.DataFrame):
        return table.iloc[rows, columns]
    return table[:, columns][rows]


def type_of(column: pd.Series) -> ColumnType:
    """What a column is, as far as its dtype and its values tell."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.cat.ordered:
            return ColumnType(ORDERED, levels=tuple(column.cat.categories.tolist()))
        return ColumnType(CATEGORY)
    inferred = types.infer_dtype(column, skipna=True)
    if inferred == "complex":
        raise ValueError(f"Complex data not supported (column {column.name!r}).")
    if inferred in _INFERRED_KINDS:
        return ColumnType(_INFERRED_KINDS[inferred])
    return _type_of_text(column)


def _type_of_text(column: pd.Series) -> ColumnType:
    """A NUMERAL if the text spells numbers but for a few stray words, which count as missing. Otherwise a CATEGORY.

    Many different numbers are a NUMERAL however they are written, so that `as_numbers` refuses what it cannot read.
    Among a few, such as 1, 2 and "3+", or among codes, the odd one is a level. Many different ISO dates are a DATE.
    """
    counts = as_text(column).value_counts(sort=False)
    strays = counts[np.isnan(_spelled_numbers(counts.index))]
    texts = pd.Series(strays.index, dtype=object)
    has_few_values = len(counts) <= identifiers.LEAST_TELLING
    if not has_few_values and _are_iso_dates(counts.index):
        return ColumnType(DATE)
    repeats_its_values = 2 * len(counts) <= len(column)
    if repeats_its_values and texts.str.fullmatch(r".*\d.*" if has_few_values else _CODE).any():
        return ColumnType(CATEGORY)

    n_words = len(strays) if has_few_values else (~texts.str.fullmatch(_DECORATED_NUMBER).astype(bool)).sum()
    n_numbers = len(counts) - n_words

    least_numbers = 2 if len(strays) else 1
    too_many_words = n_words > max(1, _STRAY_SHARE * len(counts))
    stray_is_a_level = strays.sum() > _STRAY_SHARE * len(column) and n_numbers <= _FEW_LEVELS
    if n_numbers < least_numbers or too_many_words or stray_is_a_level:
        return ColumnType(CATEGORY)
    return ColumnType(NUMERAL, missing=tuple(strays.index))


def _are_iso_dates(texts: pd.Index) -> bool:
    if not all(_ISO_DATE.fullmatch(text) for text in texts):
        return False
    return bool(pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce").notna().all())


def _spelled_numbers(texts: pd.Index) -> np.ndarray:
    """The finite number that each text spells, or NaN."""
    stripped = pd.Series(texts, dtype=object).str.strip()
    numbers = pd.to_numeric(stripped, errors="coerce").to_numpy(float)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def as_text(column: pd.Series) -> pd.Series:
    """Each cell as text. A missing one stays missing."""
    return column.astype(object).map(str).where(column.notna())


def level_name(value: Any) -> str:
    """The text by which a category's levels are told apart.

    Blanks around it do not count. A code is the same as 1 and as 1.0, which one missing cell makes of it in pandas.
    """
    return _WHOLE_FLOAT.sub(r"\1", str(value).strip())


def as_levels(column: pd.Series) -> pd.Series:
    """Each cell's `level_name`. A missing one stays missing."""
    places, texts = pd.factorize(as_text(column))
    names = np.array([*map(level_name, texts), None], object)  # a missing cell has the place -1
    return pd.Series(names[places], column.index, object, column.name)


def as_numbers(column: pd.Series, column_type: ColumnType | None = None, label: str | None = None) -> Any:
    """The column as floats, with NaN where it is missing; or None if it is a category.

    `column_type` is the type that the column had in `fit`, and `label` names it in errors.
    """
    column_type = column_type or type_of(column)
    label = label or f"Column {column.name!r}"
    if column_type.kind == CATEGORY:
        return None
    if column_type.kind == DATE:
        return seconds_since_1970(as_dates(column, label))
    if column_type.kind == ORDERED:
        place_of = {level_name(level): place for place, level in enumerate(column_type.levels)}
        return as_levels(column).map(place_of).to_numpy(float, na_value=np.nan)
    if column_type.kind == NUMERAL:
        return _text_as_floats(column, label)
    return _as_floats(column.infer_objects(), label)


def _text_as_floats(column: pd.Series, label: str) -> np.ndarray:
    """A word is a missing value. Text with a digit in it, such as "1,250" or ">200", is none, and is refused."""
    places, texts = pd.factorize(as_text(column))
    numbers = _spelled_numbers(texts)
    for text in texts[np.isnan(numbers)]:
        if re.search(r"\d", text):
            raise ValueError(
                f"{label} holds numbers, but also {text!r}, which is not a plain one. Convert such cells, or read "
                "the file with thesis.read_table. If the column holds codes, make it a pandas category."
            )
    return np.append(numbers, np.nan)[places]  # a missing cell has the place -1


def _seconds_of_day(clock: time) -> float:
    return 3600 * clock.hour + 60 * clock.minute + clock.second + clock.microsecond / 1e6


def _as_floats(column: pd.Series, label: str) -> np.ndarray:
    if types.infer_dtype(column, skipna=True) == "time":
        column = column.astype(object).map(_seconds_of_day, na_action="ignore")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    try:
        return column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{label} must hold numbers, as it did in fit: {error}.") from error


def as_dates(column: pd.Series, label: str) -> np.ndarray:
    """Dates, periods or text in ISO format, as datetime64 in UTC. A date without a time zone is taken to be in UTC."""
    if types.is_numeric_dtype(column) and column.notna().any():
        raise ValueError(f"{label} must hold dates, but holds numbers.")
    if types.infer_dtype(column, skipna=True) == "period":
        column = column.astype(object).map(lambda period: period.start_time, na_action="ignore")
    dates = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    unread = dates.isna() & column.notna()
    if unread.any():
        example = column[unread].iloc[0]
        raise ValueError(f"{label} must hold dates, such as 2024-03-31, but holds {example!r}.")
    return dates.dt.tz_localize(None).to_numpy("datetime64[us]")


def midnights_of(times: pd.Series) -> tuple[int, ...]:
    """`Grain.midnights` for times as text, from the offsets that end them."""
    offsets = times.str.extract(_OFFSET).dropna(subset="sign").drop_duplicates()
    seconds = 3600 * offsets.hours.astype(int) + 60 * offsets.minutes.fillna("0").astype(int)
    midnights = seconds.where(offsets.sign == "-", -seconds) % 86400
    has_utc = len(offsets) == 0 or times.str.endswith(("Z", "UTC", "GMT")).any()
    return tuple(sorted({*midnights.tolist(), *([0] if has_utc else [])}))


def seconds_since_1970(dates: np.ndarray) -> np.ndarray:
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def is_code(column: pd.Series) -> bool:
    """Whether whole numbers name things, as those of accounts do: by the column's name, or by their one great length.

    The dtype Float64, which pandas never gives to whole numbers unasked, says that they are quantities.
    """
    if isinstance(column.dtype, pd.Float64Dtype) or column.dtype.kind == "m":
        return False
    return identifiers.are_codes(str(column.name), as_numbers(column))
