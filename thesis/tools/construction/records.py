"""The records of one table, in the form that queries read."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common import schema
from thesis.common.schema import ColumnType, Grain

# Two more kinds of column. With a cut-off, a time is read as the time from it to the row's cut-off.
AGE = "age"  # a time after the cut-off was not known yet, and is missing
DUE = "due"  # a time after the cut-off was known in advance, and is negative
ASIDE = "aside"  # a third kind: the column names or numbers its records, and no query reads it
SECONDS_PER_DAY = 86400

Types = dict[str, ColumnType]  # of one table's columns, by name


class Categories(NamedTuple):
    """A column of categories. Its levels are in the order in which the records first show them."""

    codes: np.ndarray  # an index into `levels` for each record, or -1 where the value is missing
    levels: list[Any]


class Records(NamedTuple):
    """The records of one table that belong to some rows. Those of one row are adjacent."""

    columns: dict[str, Any]  # Categories, or float64 with NaN where the value is missing
    owner: np.ndarray  # the row of each record
    n_rows: int


def types_as_plain_data(types: dict[str, Types]) -> dict[str, Any]:
    """The types of several tables as dictionaries, which pickles and JSON hold without naming a class."""
    plain = {}
    for table, columns in types.items():
        plain[table] = {name: _as_plain_data(column_type) for name, column_type in columns.items()}
    return plain


def _as_plain_data(column_type: ColumnType) -> dict[str, Any]:
    return column_type._asdict() | {"grain": tuple(column_type.grain)}


def types_from(plain: dict[str, Any]) -> dict[str, Types]:
    """The inverse of `types_as_plain_data`, also after JSON has made lists of its tuples."""
    types = {}
    for table, columns in plain.items():
        types[table] = {name: _column_type_from(fields) for name, fields in columns.items()}
    return types


def _column_type_from(fields: dict[str, Any]) -> ColumnType:
    column_type = ColumnType(**fields)
    grain = Grain(*column_type.grain)
    return column_type._replace(
        levels=tuple(column_type.levels),
        missing=tuple(column_type.missing),
        spellings=tuple((spelling, value) for spelling, value in column_type.spellings),
        grain=grain._replace(midnights=tuple(grain.midnights)),
        known_with=tuple((table, name) for table, name in column_type.known_with),
    )


def first_value(column: pd.Series) -> Any:
    """The first value that is not missing, if there is one."""
    return column.iloc[column.notna().argmax()] if len(column) else None


def convert(column: pd.Series, column_type: ColumnType, label: str) -> Any:
    """A column as one of `Records.columns`. Dates become days since 1970. `label` names it in errors."""
    kind = column_type.kind
    if kind in (schema.CATEGORY, schema.FLAG):
        return _categories(column, column_type.missing, label)

    numbers = schema.as_numbers(column, column_type, label)
    if np.isinf(numbers).any():
        raise ValueError(f"{label} holds infinity. Replace it with a number or with NaN.")
    if kind == schema.ORDERED and np.isnan(numbers).all() and column.count():
        before = column_type.levels[0]
        raise ValueError(f"{label} held values such as {before!r} in fit, and now such as {first_value(column)!r}.")
    if kind == schema.NUMBER and column.dtype.kind == "f" and column.dtype.itemsize == 4:
        return _as_decimals(numbers)
    if kind == schema.DATE:
        return np.floor(numbers) / SECONDS_PER_DAY
    return numbers


def _categories(column: pd.Series, missing: tuple[str, ...], label: str) -> Categories:
    """A column by its levels. If some spellings mean `missing`, they are left out, and all others are trimmed."""
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise ValueError(f"{label} holds values that are neither numbers nor text: {error}.") from error
    levels = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not missing:
        return Categories(codes, levels)

    if np.asarray(values).dtype == np.float32:
        levels = _as_decimals(np.asarray(values)).tolist()
    trimmed = [level.strip(" ") if isinstance(level, str) else level for level in levels]
    present = pd.Series([None if level in missing else level for level in trimmed], dtype=object)
    new_codes, distinct = pd.factorize(present)
    return Categories(np.append(new_codes, -1)[codes], list(distinct))


def _as_decimals(values: np.ndarray) -> np.ndarray:
    """The float32 nearest to 0.3 as the float64 nearest to 0.3, which a file or a database gives."""
    return pa.array(values, pa.float32()).cast(pa.string()).cast(pa.float64()).to_numpy()


def take_records(column: Any, kept: np.ndarray) -> Any:
    """A converted column of the records in the mask `kept`, as if only they had been converted."""
    if not isinstance(column, Categories):
        return column[kept]
    codes = column.codes[kept]
    used = pd.unique(codes[codes >= 0])
    new_codes = np.full(len(column.levels) + 1, -1)  # the last entry is for the code -1
    new_codes[used] = np.arange(len(used))
    return Categories(new_codes[codes], [column.levels[code] for code in used])
