"""The records of one table, in the form that queries read."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.core import schema

AGE = "age"  # the kind of a record's time column: the time from it to the row's cut-off, in days if they are dates
SECONDS_PER_DAY = 86400

Types = dict[str, schema.ColumnType]  # of one table's columns, by name


class Categories(NamedTuple):
    codes: np.ndarray  # an index into `levels` for each record, or -1 where the value is missing
    levels: list[Any]


class Records(NamedTuple):
    """The records of one table that belong to some rows. Those of one row are adjacent, in the table's order."""

    columns: dict[str, Any]  # Categories, or float64 with NaN where the value is missing
    owner: np.ndarray  # the row of each record
    n_rows: int


def convert(column: pd.Series, own: schema.ColumnType, label: str) -> Any:
    """A column as one of `Records.columns`. Dates become days since 1970. `label` names it in errors."""
    if own.kind in (schema.CATEGORY, schema.FLAG):
        try:
            codes, levels = pd.factorize(column)
        except TypeError as error:
            raise ValueError(f"{label} holds values that are neither numbers nor text: {error}.") from error
        return Categories(codes, [level.item() if isinstance(level, np.generic) else level for level in levels])
    numbers = schema.as_numbers(column, own, label)
    if np.isinf(numbers).any():
        raise ValueError(f"{label} holds infinity. Replace it with a number or with NaN.")
    return np.floor(numbers) / SECONDS_PER_DAY if own.kind == schema.DATE else numbers  # SQLite rounds seconds down
