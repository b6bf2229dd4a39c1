"""An honest error for a user's selection: it is made anew inside each fold, and judged on the rows left out."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold
from tqdm import tqdm

from thesis.selection.encoding import as_numbers
from thesis.selection.estimator import ChanceWarning, FuseSelector
from thesis.selection.inputs import target

FOLDS = 5
_MOST_ROWS = 10_000  # for each tree


def _numeric(X: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    """A category is numbered by its levels in the training rows; the forest takes NaN as it is."""
    if all(kind.kind in "biuf" for kind in X.dtypes):
        return X.to_numpy(float, na_value=np.nan)
    columns = []
    for _, column in X.items():
        if (numbers := as_numbers(column)) is None:
            numbers = pd.Index(column.iloc[train].dropna().unique()).get_indexer(column)
        columns.append(numbers)
    return np.column_stack(columns)


def cross_validate(selector: FuseSelector, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> pd.DataFrame:
    """A random forest's error with the selected features and with all, and its standard error over the folds."""
    truth = target(y, len(X), selector.task)
    regression = truth.dtype.kind == "f"
    if not regression and np.bincount(truth).min() < FOLDS:
        raise ValueError(f"Cross-validation needs {FOLDS} rows of each class; {y.value_counts().idxmin()!r} has fewer.")
    if groups is not None and len(set(groups)) < FOLDS:
        raise ValueError(f"Cross-validation needs at least {FOLDS} groups.")
    kind = ((StratifiedKFold, StratifiedGroupKFold), (KFold, GroupKFold))[regression][groups is not None]
    folds = kind(FOLDS, shuffle=True, random_state=0).split(X, truth, groups)
    forest = (
        RandomForestRegressor(max_features=1 / 3) if regression else RandomForestClassifier(class_weight="balanced")
    )
    inner = clone(selector).set_params(verbose=False, task="regression" if regression else "classification")
    rows = []
    for train, test in tqdm(folds, "cross-validation", FOLDS, disable=not selector.verbose):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ChanceWarning)
            inner.fit(X.iloc[train], truth[train], None if groups is None else np.asarray(groups)[train])
        if inner.interrupted_:
            raise KeyboardInterrupt
        Z = _numeric(X, train)
        forest.set_params(n_jobs=selector.n_jobs, random_state=0, max_samples=min(len(train), _MOST_ROWS))
        for name, columns in (("selected", inner.support_), ("all", np.ones(X.shape[1], bool))):
            guess = forest.fit(Z[np.ix_(train, columns)], truth[train]).predict(Z[np.ix_(test, columns)])
            if regression:
                error = np.sqrt(np.mean((guess - truth[test]) ** 2))
            else:
                error = pd.Series(guess != truth[test]).groupby(truth[test]).mean().mean()
            rows.append({"features": name, "count": columns.sum(), "error": error})
    measure = "root mean squared error" if regression else "balanced error"
    summary = {
        "mean count": ("count", "mean"),
        measure: ("error", "mean"),
        "standard error": ("error", "sem"),
    }
    return pd.DataFrame(rows).groupby("features", sort=False).agg(**summary).round(4).reset_index()
