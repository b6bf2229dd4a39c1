"""An unbiased error for a selection: it is made anew on each fold's training rows, and judged on the test rows.

A construction is judged in the same way, by `construction/evidence.py`.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from thesis.tools.core import inputs
from thesis.tools.core.dataset import make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.forest import forest_scores, summary
from thesis.tools.core.identifiers import with_identifiers_found
from thesis.tools.core.splits import Split, folds_of
from thesis.tools.core.target import is_numeric, task_of
from thesis.tools.core.task import read_target

FOLDS = 5
TITLE = f"Held-out error of a random forest, with the whole search repeated in each of {FOLDS} folds:"


class Folds(NamedTuple):
    truth: np.ndarray  # the target as numbers
    splits: list[Split]
    weight: np.ndarray | None = None  # the rows that each stands for, if the folds hold only a sample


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


def splits_for(selector: Any, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> Folds:
    """The folds of the selector's splitter, if it has one; or else folds of the rows that the selector would use.

    It refuses what cannot be split, so a command calls it before any time is spent.
    """
    data = inputs.check_inputs(X, y, groups)
    data = with_identifiers_found(data, inputs.included_columns(selector.include, X))
    encoded = encode(X, identifiers=data.identifiers)
    truth = read_target(data, encoded, selector.task)
    check_size(y, truth, groups)
    splitter = getattr(selector, "cv", None)
    if splitter is not None and hasattr(splitter, "split"):
        return Folds(truth, list(splitter.split(X, truth, groups)))
    dataset = make_dataset(data, encoded, truth, seed=0)
    splits = folds_of(dataset, np.arange(len(dataset.rows)), FOLDS)
    in_table = [(np.sort(dataset.source[train]), np.sort(dataset.source[test])) for train, test in splits]
    is_whole = len(dataset.rows) + dataset.copies == len(truth)
    if is_whole or getattr(selector, "published", False):  # the published algorithm takes no weights
        return Folds(truth, in_table)
    return Folds(truth, in_table, np.bincount(dataset.source, dataset.given_weight, len(truth)))


def _selected_values(fitted: Any, X: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """What a fitted selector reads of X, and the mean number of columns that a row reads."""
    if hasattr(fitted, "masks"):  # a local selector reads different columns in different rows
        masks = fitted.masks(X)
        return X.where(masks).iloc[:, masks.any(axis=0)], masks.sum(axis=1).mean()
    return X.iloc[:, fitted.support_], float(fitted.support_.sum())


def cross_validate(selector: Any, X: pd.DataFrame, y: pd.Series, groups: Any = None) -> pd.DataFrame:
    """A random forest's error on a selector's columns, and on all."""
    truth, splits, weight = splits_for(selector, X, y, groups)
    task = task_of(truth)
    fold_selector = clone(selector).set_params(verbose=False, task=task)
    scores = []
    for train, test in tqdm(splits, "cross-validation", disable=not selector.verbose):
        train_groups = None if groups is None else np.asarray(groups)[train]
        train_weight = None if weight is None else weight[train]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the fit on all rows has given them
            fold_selector.fit(X.iloc[train], truth[train], train_groups, train_weight)
        selected, mean_count = _selected_values(fold_selector, X)
        with_selected = forest_scores("selected", selected, truth, (train, test), selector.n_jobs)
        with_selected["mean count"] = mean_count
        with_all = forest_scores("all", X, truth, (train, test), selector.n_jobs)
        scores += [with_selected, with_all]
    return summary(scores)
