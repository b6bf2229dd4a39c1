"""Times beside a cut-off: how they are read, whether they were known by then, and their ages."""

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.tools.construction.layout import Layout
from thesis.tools.construction.records import SECONDS_PER_DAY, convert


def read_times(column: pd.Series, layout: Layout, label: str) -> np.ndarray:
    """A column as dates in UTC, or as numbers if the cut-off is one. `label` names it in errors."""
    if layout.dated:
        return schema.as_dates(column, label)
    if column.notna().any() and schema.type_of(column).kind != schema.NUMBER:
        raise ValueError(f"{label} must hold numbers, since the cut-off does.")
    return convert(column, schema.ColumnType(schema.NUMBER), label)


def is_known(times: np.ndarray, cutoffs: np.ndarray, layout: Layout) -> np.ndarray:
    """Whether each time had come by its cut-off. A missing time had not.

    This is the one rule by which records are cut and late dates are hidden. `sql_columns` states it too.
    """
    if layout.same_day:
        return times <= cutoffs
    if layout.dated:
        return times < cutoffs.astype("datetime64[D]")
    return times < cutoffs


def ages(times: np.ndarray, cutoffs: np.ndarray, layout: Layout) -> np.ndarray:
    """The time from each time to its cut-off. Between dates it is in days, to the whole second."""
    if not layout.dated:
        return cutoffs - times
    cutoff_seconds = np.floor(schema.seconds_since_1970(cutoffs))
    seconds = np.floor(schema.seconds_since_1970(times))
    return (cutoff_seconds - seconds) / SECONDS_PER_DAY
