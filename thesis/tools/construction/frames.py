"""Users' tables as DataFrames whose columns are found by name."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from thesis.common import schema
from thesis.common.spelling import nearest
from thesis.tools.construction.layout import MAIN

Frames = dict[str, pd.DataFrame]  # by the table's name, with the main table first

_LARGEST_EXACT = 2**53  # from here on, a float64 cannot hold every whole number


def as_frame(table: Any, label: str) -> pd.DataFrame:
    """A pandas or polars table as a DataFrame whose columns have distinct names that are text."""
    if not schema.is_frame(table):
        raise ValueError(f"{label} must be a DataFrame, not a {type(table).__name__}.")
    frame = schema.as_pandas(table)
    if not isinstance(table, pd.DataFrame):
        _restore_long_numbers(frame, table)

    column_names = [str(name) for name in frame.columns.tolist()]
    if len(set(column_names)) < len(column_names):
        repeated = Counter(column_names).most_common(1)[0][0]
        raise ValueError(f"{label} has more than one column named {repeated!r}.")
    if column_names != frame.columns.tolist():
        frame = frame.copy(deep=False)
        frame.columns = pd.Index(column_names)
    return frame


def _restore_long_numbers(frame: pd.DataFrame, original: Any) -> None:
    """Whole numbers beside a null become floats on their way to pandas, which rounds long ones."""
    for name in frame.select_dtypes("float64"):
        if frame[name].abs().max() >= _LARGEST_EXACT:
            frame[name] = pd.Series(pa.array(original[name]).to_pylist(), dtype=object)


def column_in(frames: Frames, table: str, name: str) -> pd.Series:
    """A whole column, or an error that suggests a similar name."""
    frame = frames[table]
    if name not in frame.columns:
        subject = "The main table" if table == MAIN else f"The table {table!r}"
        raise ValueError(f"{subject} has no column {name!r}. {nearest(name, frame.columns)}")
    return frame[name]


def columns_in(frames: Frames, table: str, names: Iterable[str]) -> pd.DataFrame:
    """Some whole columns, indexed by position."""
    return pd.DataFrame({name: column_in(frames, table, name).array for name in names})
