"""An honest error for a user's selection: it is made anew inside each fold, and judged on the rows left out."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold
from tqdm import tqdm

from thesis.selection import dependence, inputs
from thesis.selection.encoding import as_numbers, encode
from thesis.selection.estimator import FuseSelector
from thesis.selection.folds import Split
from thesis.selection.notices import ChanceWarning, SelectionWarning

FOLDS = 5
_MOST_ROWS = 10_000  # for each tree of the forest, which bounds its time


def check_folds(y: pd.Series, regression: bool, groups: Any = None) -> None:
    """Refuse what cannot be split, before any time is spent on it."""
    counts = y.value_counts()
    counts = counts[counts > 0]
    if not regression and counts.min() < FOLDS:
        rarest = np.asarray(counts.idxmin()).tolist()
        raise ValueError(f"Cross-validation needs {FOLDS} rows of each class; {rarest!r} has {counts.min()}.")
    if (len(y) if groups is None else len(set(groups))) < FOLDS:
        raise ValueError(f"Cross-validation needs at least {FOLDS} {'rows' if groups is None else 'groups'}.")


def folds(truth: np.ndarray, groups: Any = None) -> list[Split]:
    """`truth` holds floats for regression, and otherwise class numbers."""
    kinds = (KFold, GroupKFold) if truth.dtype.kind == "f" else (StratifiedKFold, StratifiedGroupKFold)
    return list(kinds[groups is not None](FOLDS, shuffle=True, random_state=0).split(truth, truth, groups))


def error_name(truth: np.ndarray) -> str:
    return "root mean squared error" if truth.dtype.kind == "f" else "balanced error"


def forest_error(X: np.ndarray, truth: np.ndarray, split: Split, n_jobs: int | None = None) -> float:
    """The held-out error of a random forest on the numbers X, in which NaN means missing."""
    train, test = split
    common = {"n_jobs": n_jobs, "random_state": 0, "max_samples": min(len(train), _MOST_ROWS)}
    if truth.dtype.kind == "f":
        guess = RandomForestRegressor(max_features=1 / 3, **common).fit(X[train], truth[train]).predict(X[test])
        return float(np.sqrt(np.mean((guess - truth[test]) ** 2)))
    guess = RandomForestClassifier(class_weight="balanced", **common).fit(X[train], truth[train]).predict(X[test])
    return float(pd.Series(guess != truth[test]).groupby(truth[test]).mean().mean())


def _numeric(X: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """In the forest's own type. A category is numbered by its levels in the training rows."""
    values = np.empty(X.shape, np.float32, order="F")
    largest = np.finfo(np.float32).max
    for f, (_, column) in enumerate(X.items()):
        if (numbers := as_numbers(column)) is None:
            numbers = pd.Index(column.iloc[train].dropna().unique()).get_indexer(column)
        values[:, f] = numbers.clip(-largest, largest)
    return values


def splits_for(
    selector: FuseSelector, X: pd.DataFrame, y: pd.Series, groups: Any = None
) -> tuple[np.ndarray, list[Split]]:
    """The target as numbers, and folds that keep groups and duplicate rows whole, or else the selector's splitter's."""
    encoded = encode(X)
    truth = inputs.target(y, len(X), selector.task, encoded.coarse)
    check_folds(y, truth.dtype.kind == "f", groups)
    if hasattr(selector.cv, "split"):
        return truth, list(selector.cv.split(X, truth, groups))
    copies = None if groups is not None else dependence.copied_rows(encoded, truth, None)
    return truth, folds(truth, copies[0] if copies and copies[0].max() >= FOLDS else groups)


def cross_validate(selector: FuseSelector, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> pd.DataFrame:
    """A random forest's error with the selected features and with all, and its standard error over the folds."""
    truth, splits = splits_for(selector, X, y, groups)
    regression = truth.dtype.kind == "f"
    inner = clone(selector).set_params(verbose=False, task="regression" if regression else "classification")
    rows = []
    for split in tqdm(splits, "cross-validation", disable=not selector.verbose):
        train = split[0]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ChanceWarning)
            warnings.simplefilter("ignore", SelectionWarning)
            inner.fit(X.iloc[train], truth[train], None if groups is None else np.asarray(groups)[train])
        if inner.interrupted_:
            raise KeyboardInterrupt
        for name, table in (("selected", X.iloc[:, inner.support_]), ("all", X)):
            error = forest_error(_numeric(table, train), truth, split, selector.n_jobs)
            rows.append({"features": name, "count": table.shape[1], "error": error})
    summary = {
        "mean count": ("count", "mean"),
        error_name(truth): ("error", "mean"),
        "standard error": ("error", "sem"),
    }
    return pd.DataFrame(rows).groupby("features", sort=False).agg(**summary).round(4).reset_index()
