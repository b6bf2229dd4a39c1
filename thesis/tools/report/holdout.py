"""An honest error for a selection or a construction: it is made anew inside each fold, and judged on the rest."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from thesis.common.schema import as_numbers
from thesis.tools.core import dependence, inputs
from thesis.tools.core.encoding import encode
from thesis.tools.core.splits import Split, stratified_group_folds

Scores = dict[str, Any]  # of one table of features in one fold

FOLDS = 5
TITLE = f"Held-out error of a random forest, with the whole search repeated in each of {FOLDS} folds:"
_MOST_ROWS = 10_000  # for each tree of the forest, which bounds its time


def check_size(y: pd.Series, truth: np.ndarray, groups: Any) -> None:
    counts = y.value_counts().loc[lambda counts: counts > 0]
    if truth.dtype.kind != "f" and counts.min() < FOLDS:
        rarest = np.asarray(counts.idxmin()).tolist()
        raise ValueError(f"Cross-validation needs {FOLDS} rows of each class; {rarest!r} has {counts.min()}.")
    if (len(y) if groups is None else len(set(groups))) < FOLDS:
        raise ValueError(f"Cross-validation needs at least {FOLDS} {'rows' if groups is None else 'groups'}.")


def splits_for(selector: Any, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> tuple[np.ndarray, list[Split]]:
    """The target as numbers, and folds that keep groups and duplicate rows whole; or the selector's own splitter's.

    It refuses what cannot be split, so a command calls it before any time is spent.
    """
    encoded = encode(X)
    truth = inputs.target(y, len(X), selector.task, encoded.ranks)
    check_size(y, truth, groups)
    if hasattr(getattr(selector, "cv", None), "split"):
        return truth, list(selector.cv.split(X, truth, groups))
    copies = groups is None and dependence.copied_rows(encoded, truth, None)
    groups = copies[0] if copies and copies[0].max() >= FOLDS else groups
    return truth, stratified_group_folds(truth, None if groups is None else pd.factorize(groups)[0], FOLDS)


def forest_scores(name: str, X: pd.DataFrame, truth: np.ndarray, split: Split, n_jobs: int | None = None) -> Scores:
    """A category is numbered by its levels in the training rows. Without any column, the guess is a constant."""
    (train, test), largest = split, np.finfo(np.float32).max / len(X)  # so that the forest's sums stay finite
    values = np.zeros((len(X), max(X.shape[1], 1)), np.float32, order="F")
    for f, (_, column) in enumerate(X.items()):
        if (numbers := as_numbers(column)) is None:
            numbers = pd.Index(column.iloc[train].dropna().unique()).get_indexer(column)
        values[:, f] = numbers.clip(-largest, largest)
    common = {"n_jobs": n_jobs, "random_state": 0, "max_samples": min(len(train), _MOST_ROWS)}
    scores: Scores = {"features": name, "mean count": X.shape[1]}
    if truth.dtype.kind == "f":
        forest = RandomForestRegressor(max_features=1 / 3, **common).fit(values[train], truth[train])
        return scores | {"root mean squared error": np.sqrt(np.mean((forest.predict(values[test]) - truth[test]) ** 2))}
    forest = RandomForestClassifier(class_weight="balanced", **common).fit(values[train], truth[train])
    scores["balanced error"] = pd.Series(forest.predict(values[test]) != truth[test]).groupby(truth[test]).mean().mean()
    if truth.max() == 1 and np.ptp(truth[test]):
        scores["AUC"] = roc_auc_score(truth[test], forest.predict_proba(values[test])[:, -1])
    return scores


def summary(scores: list[Scores]) -> pd.DataFrame:
    """The means over the folds. The standard error is that of the error before it."""
    groups = pd.DataFrame(scores).groupby("features", sort=False)
    table = groups.mean()
    table.insert(2, "standard error", groups.sem().iloc[:, 1])
    return table.round(4).reset_index()


def cross_validate(selector: Any, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> pd.DataFrame:
    """A random forest's error on a selector's columns, and on all."""
    (truth, splits), scores = splits_for(selector, X, y, groups), []
    task = "regression" if truth.dtype.kind == "f" else "classification"
    inner = clone(selector).set_params(verbose=False, task=task)
    for train, test in tqdm(splits, "cross-validation", disable=not selector.verbose):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit on all rows has given them
            inner.fit(X.iloc[train], truth[train], None if groups is None else np.asarray(groups)[train])
        masks = inner.masks(X) if hasattr(inner, "masks") else inner.support_[None]
        read = (X.where(masks) if len(masks) > 1 else X).iloc[:, masks.any(axis=0)]
        scores.append(forest_scores("selected", read, truth, (train, test), selector.n_jobs))
        scores[-1]["mean count"] = masks.sum(axis=1).mean()
        scores.append(forest_scores("all", X, truth, (train, test), selector.n_jobs))
    return summary(scores)
