"""Check what a user passes to an estimator, and name the cause when it cannot be used."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from thesis.common.schema import as_pandas, is_frame
from thesis.common.spelling import nearest
from thesis.tools.core.task import is_quantity

_MOST_CLASSES = 20  # more labels than this, and than half of the rows, name the rows


class Inputs(NamedTuple):
    """What the user passed to `fit`, checked."""

    table: Any
    y: pd.Series
    groups: np.ndarray | None = None
    sample_weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Inputs":
        table = self.table.iloc[rows] if isinstance(self.table, pd.DataFrame) else self.table[rows]
        return Inputs(table, self.y.iloc[rows], *(None if values is None else values[rows] for values in self[2:]))


def checked(X: Any, y: Any, given_groups: Any = None, sample_weight: Any = None) -> Inputs:
    X = table(X)
    rows = X.shape[0]
    return Inputs(X, labels(y, rows), groups(given_groups, rows), weights(sample_weight, rows))


def table(X: Any, least_rows: int = 2) -> Any:
    """A DataFrame, a numeric array or a CSC matrix, copied only where it must be."""
    if sparse.issparse(X):
        X = sparse.csc_array(X)
    elif is_frame(X):
        X = as_pandas(X)
    else:
        if isinstance(X, list | tuple) and len(X) and np.ndim(X[0]) == 2:
            raise ValueError(
                "X is a list of tables, but the selector takes one table with a row for each sample. "
                "For bags, build that table with thesis.FuseConstructor, or use thesis.BagClassifier."
            )
        if isinstance(X, list) and np.asarray(X).dtype.kind == "U":  # keep its numbers as numbers
            X = np.array(X, object)
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0, input_name="X")
        X = X if X.dtype.kind in "biuf" else pd.DataFrame(X)
    if X.shape[1] == 0:
        raise ValueError("X has no columns.")
    if X.shape[0] < least_rows:
        raise ValueError(f"X has {X.shape[0] or 'no rows, so 0'} sample(s); at least {least_rows} rows are needed.")
    return X


def _column(values: Any, rows: int, name: str) -> pd.Series:
    if not isinstance(values, pd.Series):
        as_given = isinstance(values, list | tuple)  # NumPy would spell a NaN among text as "nan"
        values = np.array(values, object) if as_given else np.asarray(values)
        if values.dtype.names or (values.ndim == 2 and values.shape[1] > 1):
            raise ValueError(
                f"{name} should be a 1d array, but has several columns. One column of classes or numbers is "
                "supported: several targets, and survival times with events, are not. Select for each in turn."
            )
        values = pd.Series(column_or_1d(values, warn=True))
    if len(values) != rows:
        raise ValueError(f"Inconsistent lengths: X has {rows} rows, but {name} has {len(values)}.")
    if name == "y" and values.dtype == object and isinstance(values.iloc[0], tuple | list | np.ndarray):
        raise ValueError(f"{name} holds several values in each row. One column of classes or numbers is supported.")
    if values.isna().any():
        raise ValueError(f"{name} is missing (NaN) in {values.isna().sum()} row(s). Drop those rows.")
    return values.infer_objects()


def is_regression(y: pd.Series, task: str = "auto", ranks: np.ndarray | None = None) -> bool:
    """`ranks` are those of the encoded columns, which tell counts from numbered classes better than `y` alone."""
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task must be 'auto', 'classification' or 'regression', not {task!r}.")
    numeric = y.dtype.kind in "iuf"
    if task == "regression" and not numeric:
        raise ValueError("Regression needs a numeric target.")
    if task != "auto" or not numeric:
        return task == "regression"
    return is_quantity(y.to_numpy(float), ranks)


def labels(y: Any, rows: int) -> pd.Series:
    """The target as given, once it is known to be one usable column."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    values = _column(y, rows, "y")
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("y holds infinity.")
    if values.nunique() < 2:
        raise ValueError(f"y has one class or value only ({values.iloc[0]}), so there is nothing to predict.")
    return values


def target(y: Any, rows: int, task: str, ranks: np.ndarray | None = None) -> np.ndarray:
    """Floats for regression, and otherwise class numbers from 0."""
    values = labels(y, rows)
    if is_regression(values, task, ranks):
        return values.to_numpy(float)
    label = pd.factorize(values.astype(str) if values.dtype.kind == "O" else values, sort=True)[0]
    if label.max() + 1 > max(_MOST_CLASSES, rows // 2):
        raise ValueError(f"y has {label.max() + 1} classes in {rows} rows: it looks like an identifier.")
    return label.astype(np.int64)


def groups(values: Any, rows: int) -> np.ndarray | None:
    if values is None:
        return None
    column = _column(values, rows, "groups")
    if column.nunique() == 1:
        raise ValueError("groups has one value only, so no row could be held out.")
    return column.to_numpy()


def weights(values: Any, rows: int) -> np.ndarray | None:
    if values is None:
        return None
    values = np.full(rows, values, float) if np.isscalar(values) else np.asarray(values, float)
    if values.shape != (rows,):
        raise ValueError(f"sample_weight has shape {values.shape}, but X has {rows} rows.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative.")
    if np.count_nonzero(values) < 2:
        raise ValueError("sample_weight must be above zero in at least 2 rows; all other weights are zero.")
    return values


def included(include: Any, X: Any) -> np.ndarray:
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


def costs(given: Any, X: Any) -> np.ndarray:
    """Of each column, from a list in their order or from a mapping, in which one that is not named costs 1."""
    found = np.ones(X.shape[1])
    try:
        if isinstance(given, Mapping | pd.Series):
            for name, cost in given.items():
                found[included([name], X)] = cost
        elif given is not None:
            found = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"In costs: {str(error).replace('include ', 'it ', 1)}") from error
    if found.shape != (X.shape[1],) or not (np.isfinite(found) & (found >= 0)).all():
        raise ValueError(f"costs must hold a finite number, not below 0, for each of the {X.shape[1]} columns.")
    return found


def size(wanted: Any, columns: int, included: int) -> int:
    """The requested number of features, or 0 for "auto"."""
    if isinstance(wanted, str) and wanted == "auto":
        return 0
    if not isinstance(wanted, Integral) or isinstance(wanted, bool) or int(wanted) < 1:
        raise ValueError(f"n_features_to_select must be 'auto' or a positive whole number, not {wanted!r}.")
    if int(wanted) > columns:
        raise ValueError(f"n_features_to_select is {wanted}, but X has only {columns} feature(s).")
    if int(wanted) < included:
        raise ValueError(f"n_features_to_select is {wanted}, but include already holds {included} features.")
    return int(wanted)
