"""Check what a user passes to the selector, and name the cause when it cannot be used."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from thesis.common.spelling import nearest

_MOST_CLASSES = 20  # a numeric target with more values is a quantity


def is_frame(X: Any) -> bool:
    """Whether X is a DataFrame of pandas or of polars."""
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "to_numpy") and hasattr(X, "columns"))


def as_array(frame: Any) -> np.ndarray:
    """A DataFrame's values: numbers, with NaN where missing, if all its columns are numeric."""
    frame = frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
    numeric = all(kind.kind in "biuf" for kind in frame.dtypes)
    values = frame.to_numpy()
    return frame.to_numpy(float, na_value=np.nan) if numeric and values.dtype == object else values


def table(X: Any) -> Any:
    """A DataFrame, a numeric array or a CSC matrix, copied only where it must be."""
    if sparse.issparse(X):
        X = sparse.csc_array(X)
    elif is_frame(X):
        X = X if isinstance(X, pd.DataFrame) else X.to_pandas()
    else:
        if isinstance(X, list) and np.asarray(X).dtype.kind == "U":  # keep its numbers as numbers
            X = np.array(X, object)
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0, input_name="X")
        X = X if X.dtype.kind in "biuf" else pd.DataFrame(X)
    if X.shape[1] == 0:
        raise ValueError("X has no columns.")
    if X.shape[0] < 2:
        raise ValueError(f"X has {X.shape[0] or 'no rows, so 0'} sample(s); at least 2 rows are needed.")
    return X


def _column(values: Any, rows: int, name: str) -> pd.Series:
    if not isinstance(values, pd.Series):
        values = pd.Series(column_or_1d(values, warn=True))
    if len(values) != rows:
        raise ValueError(f"Inconsistent lengths: X has {rows} rows, but {name} has {len(values)}.")
    if values.isna().any():
        raise ValueError(f"{name} is missing (NaN) in {values.isna().sum()} row(s). Drop those rows.")
    return values.infer_objects()


def is_regression(y: pd.Series, task: str = "auto") -> bool:
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {task!r}.")
    numeric = y.dtype.kind in "iuf"
    if task == "regression" and not numeric:
        raise ValueError("Regression needs a numeric target.")
    if task != "auto" or not numeric:
        return task == "regression"
    return y.nunique() > min(_MOST_CLASSES, max(2, len(y) // 2)) or (y.nunique() > 2 and (y % 1 != 0).any())


def target(y: Any, rows: int, task: str) -> np.ndarray:
    """Floats for regression, and otherwise class numbers from 0."""
    if y is None:
        raise ValueError("FuseSelector requires y to be passed, but the target y is None.")
    values = _column(y, rows, "y")
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("y holds infinity.")
    if values.nunique() < 2:
        raise ValueError(f"y has one class or value only ({values.iloc[0]}), so there is nothing to predict.")
    if is_regression(values, task):
        return values.to_numpy(float)
    label = pd.factorize(values.astype(str) if values.dtype.kind == "O" else values, sort=True)[0]
    if label.max() + 1 > max(_MOST_CLASSES, rows // 2):
        raise ValueError(f"y has {label.max() + 1} classes in {rows} rows: it looks like an identifier.")
    return label.astype(np.int64)


def groups(values: Any, rows: int) -> np.ndarray | None:
    if values is None:
        return None
    index = pd.factorize(_column(values, rows, "groups"))[0]
    if index.max() == 0:
        raise ValueError("groups has one value only, so no row would have a neighbour.")
    return index


def forced(include: Any, X: Any) -> np.ndarray:
    """The positions of the columns in `include`."""
    names, found = list(X.columns) if isinstance(X, pd.DataFrame) else [], set()
    for item in [] if include is None else [include] if isinstance(include, str | Integral) else include:
        if isinstance(item, str) and item in names:
            found.add(names.index(item))
        elif isinstance(item, str):
            hint = nearest(item, names) if names else "X has no column names."
            raise ValueError(f"include names {item!r}, which is not a column. {hint}")
        elif isinstance(item, Integral) and not isinstance(item, bool) and 0 <= int(item) < X.shape[1]:
            found.add(int(item))
        else:
            raise ValueError(f"include holds {item!r}; use names, or indices from 0 to {X.shape[1] - 1}.")
    return np.array(sorted(found), np.int64)


def size(wanted: Any, columns: int, forced: int) -> int:
    """The requested number of features, or 0 for "auto"."""
    if isinstance(wanted, str) and wanted == "auto":
        return 0
    if not isinstance(wanted, Integral) or isinstance(wanted, bool) or int(wanted) < 1:
        raise ValueError(f"n_features_to_select must be 'auto' or a positive whole number, not {wanted!r}.")
    if int(wanted) > columns:
        raise ValueError(f"n_features_to_select is {wanted}, but X has only {columns} feature(s).")
    if int(wanted) < forced:
        raise ValueError(f"n_features_to_select is {wanted}, but include already holds {forced} features.")
    return int(wanted)
