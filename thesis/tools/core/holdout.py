"""An unbiased error for a selection: it is made anew on each fold's training rows, and judged on the test rows.

A construction is judged in the same way, by `construction/evidence.py`.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from thesis.tools.core import dependence, inputs
from thesis.tools.core.encoding import Encoded, encode
from thesis.tools.core.forest import forest_scores, summary
from thesis.tools.core.splits import Split, stratified_group_folds
from thesis.tools.core.target import is_numeric, task_of

FOLDS = 5
TITLE = f"Held-out error of a random forest, with the whole search repeated in each of {FOLDS} folds:"


def check_size(y: pd.Series, truth: np.ndarray, groups: Any) -> None:
    """Refuse data that cannot fill every fold. `y` is the target as the user gave it, and `truth` is it as numbers."""
    if not is_numeric(truth):
        counts = y.value_counts()
        counts = counts[counts > 0]  # a categorical may list classes that no row has
        if counts.min() < FOLDS:
            rarest = np.asarray(counts.idxmin()).tolist()  # as a plain value, which prints without its type
            raise ValueError(f"Cross-validation needs {FOLDS} rows of each class; {rarest!r} has {counts.min()}.")
    if groups is None and len(y) < FOLDS:
        raise ValueError(f"Cross-validation needs at least {FOLDS} rows.")
    if groups is not None and len(set(groups)) < FOLDS:
        raise ValueError(f"Cross-validation needs at least {FOLDS} groups.")


def _duplicates_as_groups(encoded: Encoded, truth: np.ndarray) -> np.ndarray | None:
    """A number that equal rows share, or None if rows are not duplicated or too few of them differ."""
    copies = dependence.copied_rows(encoded, truth, None)
    if copies is None:
        return None
    return copies.same_columns if copies.same_columns.max() >= FOLDS else None


def splits_for(selector: Any, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> tuple[np.ndarray, list[Split]]:
    """The target as numbers, and the folds.

    They come from the selector's splitter, if it has one. Otherwise they keep groups, or else duplicate rows, whole.
    It refuses what cannot be split, so a command calls it before any time is spent.
    """
    encoded = encode(X)
    truth = inputs.target_as_numbers(y, len(X), selector.task, encoded.ranks)
    check_size(y, truth, groups)
    splitter = getattr(selector, "cv", None)
    if splitter is not None and hasattr(splitter, "split"):
        return truth, list(splitter.split(X, truth, groups))
    if groups is None:
        groups = _duplicates_as_groups(encoded, truth)
    group_numbers = None if groups is None else pd.factorize(groups)[0]
    return truth, stratified_group_folds(truth, group_numbers, FOLDS)


def _selected_values(fitted: Any, X: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """What a fitted selector reads of X, and the mean number of columns that a row reads."""
    if hasattr(fitted, "masks"):  # a local selector reads different columns in different rows
        masks = fitted.masks(X)
        return X.where(masks).iloc[:, masks.any(axis=0)], masks.sum(axis=1).mean()
    return X.iloc[:, fitted.support_], float(fitted.support_.sum())


def cross_validate(selector: Any, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> pd.DataFrame:
    """A random forest's error on a selector's columns, and on all."""
    truth, splits = splits_for(selector, X, y, groups)
    task = task_of(truth)
    fold_selector = clone(selector).set_params(verbose=False, task=task)
    scores = []
    for train, test in tqdm(splits, "cross-validation", disable=not selector.verbose):
        train_groups = None if groups is None else np.asarray(groups)[train]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit on all rows has given them
            fold_selector.fit(X.iloc[train], truth[train], train_groups)
        selected, mean_count = _selected_values(fold_selector, X)
        with_selected = forest_scores("selected", selected, truth, (train, test), selector.n_jobs)
        with_selected["mean count"] = mean_count
        with_all = forest_scores("all", X, truth, (train, test), selector.n_jobs)
        scores += [with_selected, with_all]
    return summary(scores)
