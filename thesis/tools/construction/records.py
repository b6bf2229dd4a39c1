"""The records of one table, in the form that queries read."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common import schema

# With a cut-off, a time is read as the time from it to the row's cut-off, in days if they are dates.
AGE = "age"  # one after the cut-off was not known yet, and is missing
DUE = "due"  # one after the cut-off was known in advance, and is negative
SECONDS_PER_DAY = 86400

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_ZONE = re.compile(r".*\d:\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)")

Types = dict[str, schema.ColumnType]  # of one table's columns, by name


class Categories(NamedTuple):
    codes: np.ndarray  # an index into `levels` for each record, or -1 where the value is missing
    levels: list[Any]


class Records(NamedTuple):
    """The records of one table that belong to some rows. Those of one row are adjacent."""

    columns: dict[str, Any]  # Categories, or float64 with NaN where the value is missing
    owner: np.ndarray  # the row of each record
    n_rows: int


def _first(column: pd.Series) -> Any:
    return column.iloc[column.notna().argmax()] if len(column) else None


def is_zoned(column: pd.Series) -> bool:
    first = _first(column)
    return bool(_ZONE.fullmatch(first)) if isinstance(first, str) else getattr(first, "tzinfo", None) is not None


def type_of(column: pd.Series) -> schema.ColumnType:
    """As for the selector, except that text in ISO format is a date, and a number that names something a category."""
    own, first = schema.type_of(column), _first(column)
    if own.kind == schema.CATEGORY and isinstance(first, str) and _ISO_DATE.fullmatch(first):
        return schema.ColumnType(schema.DATE) if column.dropna().astype(str).str.fullmatch(_ISO_DATE).all() else own
    if own.kind == schema.CATEGORY or (own.kind in (schema.NUMBER, schema.NUMERAL) and schema.is_code(column)):
        return schema.ColumnType(schema.CATEGORY, missing=("",))
    return own


def _categories(column: pd.Series, missing: tuple[str, ...], label: str) -> Categories:
    """Where some text means `missing`, spaces around a level do not count either."""
    try:
        codes, found = pd.factorize(column)
    except TypeError as error:
        raise ValueError(f"{label} holds values that are neither numbers nor text: {error}.") from error
    levels = [level.item() if isinstance(level, np.generic) else level for level in found]
    if not missing:
        return Categories(codes, levels)
    if np.asarray(found).dtype == np.float32:
        levels = _as_decimals(np.asarray(found)).tolist()
    texts = [level.strip(" ") if isinstance(level, str) else level for level in levels]
    places, distinct = pd.factorize(pd.Series([None if text in missing else text for text in texts], dtype=object))
    return Categories(np.append(places, -1)[codes], list(distinct))


def _as_decimals(values: np.ndarray) -> np.ndarray:
    """The float32 nearest to 0.3 as the float64 nearest to 0.3, which is what a file or a database will give."""
    return pa.array(values, pa.float32()).cast(pa.string()).cast(pa.float64()).to_numpy()


def convert(column: pd.Series, own: schema.ColumnType, label: str) -> Any:
    """A column as one of `Records.columns`. Dates become days since 1970. `label` names it in errors."""
    if own.kind in (schema.CATEGORY, schema.FLAG):
        return _categories(column, own.missing, label)
    numbers = schema.as_numbers(column, own, label)
    if np.isinf(numbers).any():
        raise ValueError(f"{label} holds infinity. Replace it with a number or with NaN.")
    if own.kind == schema.ORDERED and np.isnan(numbers).all() and column.count():
        raise ValueError(f"{label} held values such as {own.levels[0]!r} in fit, and now such as {_first(column)!r}.")
    if own.kind == schema.NUMBER and column.dtype.kind == "f" and column.dtype.itemsize == 4:
        return _as_decimals(numbers)
    return np.floor(numbers) / SECONDS_PER_DAY if own.kind == schema.DATE else numbers
