"""Folds and half-samples that keep groups, copies and time in order; or the user's own splits."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import check_cv

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs

Split = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows

_FEW_ROWS = 1000  # below this, six folds train on more of the rows than four. Even numbers share out well over cores
_STRATA = 10  # of a numeric target
_BLOCKS = 10  # into which a series is cut, so that neighbouring rows stay in one half


def stratified_group_folds(target: np.ndarray, groups: np.ndarray | None, count: int, seed: int = 0) -> list[Split]:
    """`count` folds that keep each group whole, and share out the classes, or the target's deciles, evenly.

    `target` holds floats for regression, and otherwise class numbers. `groups` are numbered from 0.
    """
    n = len(target)
    unit = np.arange(n) if groups is None else groups
    stratum = rankdata(target) * _STRATA // (n + 1) if target.dtype.kind == "f" else target
    mean = np.bincount(unit, stratum) / np.bincount(unit)
    order = np.lexsort((np.random.default_rng(seed).random(len(mean)), mean))
    fold = (np.argsort(order) % count)[unit]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(min(count, len(mean)))]


def forward_folds(times: np.ndarray, target: np.ndarray, count: int) -> list[Split]:
    """Up to `count` periods of about equal size, each tested after training on all before it. Ties stay together."""
    period = (rankdata(times, "min") - 1) * (count + 1) // len(times)
    splits = [(np.flatnonzero(period < k), np.flatnonzero(period == k)) for k in np.unique(period)[1:]]
    if not (splits := [split for split in splits if np.ptp(target[split[0]])]):
        raise ValueError("In order of time, no rows have earlier ones with more than one value of the target.")
    return splits


def default_folds(dataset: Dataset, rows: np.ndarray) -> list[Split]:
    """Of some of the data set's rows."""
    groups = None if dataset.groups is None else np.unique(dataset.groups[rows], return_inverse=True)[1]
    splits = stratified_group_folds(dataset.target[rows], groups, 6 if len(rows) < _FEW_ROWS else 4)
    return [(rows[train], rows[test]) for train, test in splits]


def half_samples(dataset: Dataset, pairs: int, seed: int) -> list[np.ndarray]:
    """Pairs of halves that share no row, as rows of the user's table in the user's order."""
    groups = dataset.groups
    if groups is None and dataset.ordered:
        groups = np.argsort(np.argsort(dataset.source)) * _BLOCKS // len(dataset.source)
    target = dataset.target if groups is None or not dataset.regression else np.zeros(len(dataset.target))
    splits = (split for k in range(pairs) for split in stratified_group_folds(target, groups, 2, seed + k + 1))
    return [np.sort(dataset.source[half]) for half, _ in splits]


def make_splits(dataset: Dataset, cv: Any, inputs: Inputs) -> list[Split]:
    """The default folds, or those of the user's `cv`, which splits the user's own table, target and groups."""
    if cv is None:
        return default_folds(dataset, np.arange(len(dataset.rows)))
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv must be at least 2 folds, not {cv}.")
        return stratified_group_folds(dataset.target, dataset.groups, int(cv))
    place = np.full(inputs.table.shape[0], -1)
    place[dataset.source] = np.arange(len(dataset.source))
    splits = []
    for parts in check_cv(cv).split(inputs.table, inputs.y, inputs.groups):
        train, test = (np.unique(place[part][place[part] >= 0]) for part in parts)
        if len(np.intersect1d(train, test)):
            raise ValueError("cv gave a split whose test rows are also training rows.")
        if len(train) and len(test):
            splits.append((train, test))
    if not splits:
        raise ValueError("cv gave no split with both training rows and test rows.")
    return splits
