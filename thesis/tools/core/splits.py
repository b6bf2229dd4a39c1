"""Folds and half-samples that keep groups, copies and blocks of time together; or the user's own splits."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import check_cv

from thesis.common.checks import check_count
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.target import is_numeric

Split = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows

_FOLDS = 4  # even numbers share out well over cores
_FOLDS_OF_FEW_ROWS = 6  # each of which trains on more of the rows
_FEW_ROWS = 1000
_STRATA = 10  # of a numeric target
_ABSENT = -1  # the place of a user's row that the data set does not hold


def stratified_group_folds(target: np.ndarray, groups: np.ndarray | None, count: int, seed: int = 0) -> list[Split]:
    """`count` folds that keep each group whole, and share out the classes, or the target's deciles, evenly.

    `target` holds floats for regression, and otherwise class numbers. `groups` are numbered from 0. They are sorted by
    their mean stratum, with ties in random order, and then dealt to the folds in turn.
    """
    n = len(target)
    if groups is None:
        groups = np.arange(n)
    stratum = rankdata(target) * _STRATA // (n + 1) if is_numeric(target) else target
    mean_stratum = np.bincount(groups, stratum) / np.bincount(groups)
    n_groups = len(mean_stratum)
    tie_breaker = np.random.default_rng(seed).random(n_groups)
    order = np.lexsort((tie_breaker, mean_stratum))
    fold_of_group = np.argsort(order) % count
    fold = fold_of_group[groups]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(min(count, n_groups))]


def forward_folds(times: np.ndarray, target: np.ndarray, count: int) -> list[Split]:
    """Up to `count` periods of about equal size, each tested after training on all before it. Ties stay together."""
    earlier_rows = rankdata(times, "min") - 1
    period = earlier_rows * (count + 1) // len(times)
    splits = []
    for tested in np.unique(period)[1:]:
        train = np.flatnonzero(period < tested)
        if np.ptp(target[train]):  # a constant target teaches nothing
            splits.append((train, np.flatnonzero(period == tested)))
    if not splits:
        raise ValueError("In order of time, no rows have earlier ones with more than one value of the target.")
    return splits


def folds_of(dataset: Dataset, rows: np.ndarray, count: int) -> list[Split]:
    """So many folds of some of the data set's rows, which hold out together the rows that depend on each other."""
    if dataset.is_held_out_in_blocks:
        block = dataset.parts(rows, count)
        return [(rows[block != k], rows[block == k]) for k in np.unique(block)]
    groups = None
    if dataset.groups is not None:
        _, groups = np.unique(dataset.groups[rows], return_inverse=True)
    splits = stratified_group_folds(dataset.target[rows], groups, count)
    return [(rows[train], rows[test]) for train, test in splits]


def default_folds(dataset: Dataset, rows: np.ndarray) -> list[Split]:
    """The folds of some of the data set's rows, when the user asks for no others."""
    return folds_of(dataset, rows, _FOLDS_OF_FEW_ROWS if len(rows) < _FEW_ROWS else _FOLDS)


def half_samples(dataset: Dataset, pairs: int, seed: int) -> list[Split]:
    """Splits into two halves, each followed by its reverse. The rows of a half are in the order of the user's table."""
    rows = np.argsort(dataset.source)
    splits = []
    for pair in range(pairs):
        is_first = _first_half(dataset, pair / pairs, seed + pair + 1)[rows]
        splits += [(rows[is_first], rows[~is_first]), (rows[~is_first], rows[is_first])]
    return splits


def _first_half(dataset: Dataset, turn: float, seed: int) -> np.ndarray:
    """Whether each row is in one half. That of a series is one stretch, which starts later as `turn` goes up to 1."""
    rows = np.arange(len(dataset.rows))
    if dataset.is_held_out_in_blocks:
        return (dataset.phases(rows) - turn / 2) % 1 < 0.5
    target = dataset.target
    if dataset.groups is not None and dataset.regression:
        target = np.zeros(len(rows))  # groups' means seldom tie, so dealing by them would always give the same halves
    half, _ = stratified_group_folds(target, dataset.groups, 2, seed)[0]
    return np.isin(rows, half)


def _with_subjects_whole(dataset: Dataset, train: np.ndarray, test: np.ndarray) -> Split:
    """Send the replicates of a subject to the side of its first row, unless the split tests later rows on earlier."""
    if dataset.groups is None or dataset.source[train].max() < dataset.source[test].min():
        return train, test
    rows = np.union1d(train, test)
    _, first, subject = np.unique(dataset.groups[rows], return_index=True, return_inverse=True)
    is_tested = np.isin(rows[first], test)[subject]
    return rows[~is_tested], rows[is_tested]


def _users_splits(dataset: Dataset, cv: Any, inputs: Inputs) -> list[Split]:
    """Let the user's splitter split the user's own table, target and groups, and find those rows in the data set."""
    place = np.full(inputs.table.shape[0], _ABSENT)
    place[dataset.source] = np.arange(len(dataset.source))

    def in_dataset(users_rows: np.ndarray) -> np.ndarray:
        rows = place[users_rows]
        return np.unique(rows[rows != _ABSENT])

    splits = []
    for users_train, users_test in check_cv(cv).split(inputs.table, inputs.y, inputs.groups):
        train, test = in_dataset(users_train), in_dataset(users_test)
        if len(np.intersect1d(train, test)):
            raise ValueError("cv gave a split whose test rows are also training rows.")
        if dataset.has_replicates and len(train) and len(test):
            train, test = _with_subjects_whole(dataset, train, test)
        if len(train) and len(test):
            splits.append((train, test))
    if not splits:
        raise ValueError("cv gave no split with both training rows and test rows.")
    return splits


def make_splits(dataset: Dataset, cv: Any, inputs: Inputs) -> list[Split]:
    """The splits that the user's `cv` asks for. It is None, a number of folds, a splitter or a list of splits."""
    if cv is None:
        return default_folds(dataset, np.arange(len(dataset.rows)))
    if isinstance(cv, Integral):
        return folds_of(dataset, np.arange(len(dataset.rows)), check_count(cv, "cv", least=2))
    return _users_splits(dataset, cv, inputs)
