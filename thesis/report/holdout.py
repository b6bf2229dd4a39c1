"""An honest error for a selection or a construction: it is made anew inside each fold, and judged on the rest."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from tqdm import tqdm

from thesis.core import dependence, inputs
from thesis.core.encoding import encode
from thesis.core.schema import as_numbers
from thesis.core.splits import Split, stratified_group_folds

_FOLDS = 5
TITLE = f"Held-out error of a random forest, with the whole search repeated in each of {_FOLDS} folds:"
_MOST_ROWS = 10_000  # for each tree of the forest, which bounds its time


def splits_for(estimator: Any, X: Any, y: pd.Series, groups: Any = None) -> tuple[np.ndarray, list[Split]]:
    """The target as numbers, and folds that keep groups and duplicate rows whole; or the estimator's own splitter's.

    It refuses what cannot be split, so a command calls it before any time is spent.
    """
    encoded = encode(X) if isinstance(X, pd.DataFrame) else None
    truth = inputs.target(y, len(X), estimator.task, encoded and encoded.ranks)
    counts = y.value_counts().loc[lambda counts: counts > 0]
    if truth.dtype.kind != "f" and counts.min() < _FOLDS:
        rarest = np.asarray(counts.idxmin()).tolist()
        raise ValueError(f"Cross-validation needs {_FOLDS} rows of each class; {rarest!r} has {counts.min()}.")
    if (len(y) if groups is None else len(set(groups))) < _FOLDS:
        raise ValueError(f"Cross-validation needs at least {_FOLDS} {'rows' if groups is None else 'groups'}.")
    if hasattr(getattr(estimator, "cv", None), "split"):
        return truth, list(estimator.cv.split(X, truth, groups))
    copies = encoded and groups is None and dependence.copied_rows(encoded, truth, None)
    groups = copies[0] if copies and copies[0].max() >= _FOLDS else groups
    return truth, stratified_group_folds(truth, None if groups is None else pd.factorize(groups)[0], _FOLDS)


def _forest_error(X: pd.DataFrame, truth: np.ndarray, split: Split, n_jobs: int | None) -> float:
    """A category is numbered by its levels in the training rows. Without any column, the guess is a constant."""
    (train, test), largest = split, np.finfo(np.float32).max
    values = np.zeros((len(X), max(X.shape[1], 1)), np.float32, order="F")
    for f, (_, column) in enumerate(X.items()):
        if (numbers := as_numbers(column)) is None:
            numbers = pd.Index(column.iloc[train].dropna().unique()).get_indexer(column)
        values[:, f] = numbers.clip(-largest, largest)
    common = {"n_jobs": n_jobs, "random_state": 0, "max_samples": min(len(train), _MOST_ROWS)}
    if truth.dtype.kind == "f":
        forest = RandomForestRegressor(max_features=1 / 3, **common).fit(values[train], truth[train])
        return float(np.sqrt(np.mean((forest.predict(values[test]) - truth[test]) ** 2)))
    forest = RandomForestClassifier(class_weight="balanced", **common).fit(values[train], truth[train])
    return float(pd.Series(forest.predict(values[test]) != truth[test]).groupby(truth[test]).mean().mean())


def cross_validate(estimator: Any, X: Any, y: pd.Series, groups: Any = None) -> pd.DataFrame:
    """A random forest's error, and its standard error over the folds.

    A selector's columns are compared with all those of the DataFrame `X`, and a constructor's features with none.
    """
    truth, splits = splits_for(estimator, X, y, groups)
    regression, selects, rows = truth.dtype.kind == "f", isinstance(X, pd.DataFrame), []
    inner = clone(estimator).set_params(verbose=False, task="regression" if regression else "classification")
    for train, test in tqdm(splits, "cross-validation", disable=not estimator.verbose):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit on all rows has given them
            inner.fit(
                (X.iloc if selects else X)[train], truth[train], None if groups is None else np.asarray(groups)[train]
            )
        if selects:
            tables = {"selected": X.iloc[:, inner.support_], "all": X}
        else:
            tables = {"constructed": pd.DataFrame(inner.transform(X)), "none": X.main[[]]}
        for name, table in tables.items():
            error = _forest_error(table, truth, (train, test), getattr(estimator, "n_jobs", None))
            rows.append({"features": name, "count": table.shape[1], "error": error})
    measure = "root mean squared error" if regression else "balanced error"
    summary = {"mean count": ("count", "mean"), measure: ("error", "mean"), "standard error": ("error", "sem")}
    return pd.DataFrame(rows).groupby("features", sort=False).agg(**summary).round(4).reset_index()
