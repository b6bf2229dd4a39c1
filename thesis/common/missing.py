"""Missing values that NumPy's conversions mishandle: they drop an array's mask, and stop at `pandas.NA`."""

from typing import Any

import numpy as np
import pandas as pd


def _holds_a_mask(values: Any) -> bool:
    return any(map(_holds_a_mask, values)) if isinstance(values, list | tuple) else np.ma.isMaskedArray(values)


def masked_as_nan(values: Any) -> Any:
    """A masked array, or lists of such rows or cells, with NaN for what is masked. Anything else is unchanged."""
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


def _is_masked(cells: np.ndarray) -> np.ndarray:
    return np.array([cell is np.ma.masked for cell in cells.flat], bool).reshape(cells.shape)


def masked_cells_as_nan(frame: pd.DataFrame) -> pd.DataFrame:
    """A table that was built from the cells of a masked array, with NaN for those that are masked."""
    for place in np.flatnonzero(frame.dtypes.eq(np.dtype(object))):
        column = frame.iloc[:, place]
        if (is_masked := _is_masked(column.to_numpy())).any():
            frame = frame.copy(deep=False)
            frame.isetitem(place, column.mask(is_masked).infer_objects())
    return frame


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
