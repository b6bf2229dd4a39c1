"""How tables, columns and values are written in the name of a feature."""

import json
from typing import Any

import numpy as np
import pandas as pd

from thesis.common.rounding import number_text
from thesis.common.schema import DATE, ORDERED, ColumnType
from thesis.common.spelling import escape_controls
from thesis.tools.construction.records import AGE, DUE, SECONDS_PER_DAY


def word(name: str) -> str:
    """A name that is not made of plain words and dots goes between backticks."""
    if all(part.isidentifier() for part in name.split(".")):
        return name
    escaped = escape_controls(name).replace("`", "``")
    return f"`{escaped}`"


def column_text(name: str, column_type: ColumnType) -> str:
    """A time that is measured from the cut-off is written as an age."""
    if column_type.kind in (AGE, DUE):
        return f"age({word(name)})"
    return word(name)


def value_text(value: Any, column_type: ColumnType) -> str:
    """A value as the user knows it: a date for a number of days, and a level for its place in an order."""
    if column_type.kind == DATE:
        date = pd.Timestamp(np.datetime64(round(value * SECONDS_PER_DAY), "s"))
        return str(date).removesuffix(" 00:00:00")
    if column_type.kind == ORDERED:
        value = column_type.levels[int(value)]
    if isinstance(value, float):
        return number_text(value)
    return escape_controls(json.dumps(value, ensure_ascii=False, default=str))
