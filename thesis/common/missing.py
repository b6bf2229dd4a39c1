"""Missing values that NumPy's conversions mishandle: they drop an array's mask, and stop at `pandas.NA`."""

from typing import Any

import numpy as np
import pandas as pd


def _holds_a_mask(values: Any) -> bool:
    return any(map(_holds_a_mask, values)) if isinstance(values, list | tuple) else np.ma.isMaskedArray(values)


def _is_masked(cells: np.ndarray) -> np.ndarray:
    return np.array([cell is np.ma.masked for cell in cells.flat], bool).reshape(cells.shape)


def _frame_with_nan(frame: pd.DataFrame) -> pd.DataFrame:
    places = np.flatnonzero(frame.dtypes.eq(np.dtype(object)))
    found = _is_masked(frame.iloc[:, places].to_numpy())
    if not found.any():
        return frame
    is_masked = np.zeros(frame.shape, bool)
    is_masked[:, places] = found
    return frame.mask(is_masked)


def masked_as_nan(values: Any) -> Any:
    """A masked array, or a list or table of its rows or cells, with NaN for what is masked. All else is unchanged."""
    if isinstance(values, pd.DataFrame):
        return _frame_with_nan(values)
    if type(values) is np.ndarray and values.dtype == object:
        is_masked = _is_masked(values)
        return np.where(is_masked, np.nan, values) if is_masked.any() else values
    if isinstance(values, list | tuple) and _holds_a_mask(values):
        return [masked_as_nan(item) for item in values]
    if not np.ma.isMaskedArray(values) or values.dtype.names:
        return values
    if not np.ma.is_masked(values):
        return np.asarray(values)[()]
    kind = values.dtype.kind
    if kind in "mM":
        return values.filled(values.dtype.type("NaT"))
    dtype = np.result_type(values.dtype, 1.0) if kind in "iuf" else object
    return np.ma.filled(values.astype(dtype), np.nan)[()]  # `[()]` makes a single cell a plain number


def as_floats(values: Any) -> np.ndarray:
    """Numbers as an array of floats, with NaN for each that is missing."""
    values = masked_as_nan(values)
    try:
        return np.asarray(values, float)
    except TypeError:
        return np.asarray(np.where(is_missing(values), np.nan, np.asarray(values, object)), float)


def is_missing(values: Any) -> np.ndarray:
    """Whether each value is missing, be it among text or a masked cell that was put into a Series."""
    values = masked_as_nan(values)
    if hasattr(values, "dtype") and np.asarray(values).dtype.kind in "biuf":
        return np.isnan(np.asarray(values))
    cells = np.asarray(values, object)
    return _is_masked(cells) | pd.isna(cells)
