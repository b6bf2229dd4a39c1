"""Splits of a sample, and columns as each split's training rows see them."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import check_cv

from thesis.selection.binning import MOST_BINS
from thesis.selection.sample import Sample

Split = tuple[np.ndarray, np.ndarray]  # training rows, held-out rows

_FEW_ROWS = 1000  # below this, six folds train on more of the rows than four. Even numbers share out well over cores
_STRATA = 10  # of a numeric target
_ROWS_PER_LEVEL = 30  # with fewer, the order of a category's levels by their mean target is mostly noise
_INNER_FOLDS = 4
_PRIOR_ROWS = 5  # pull the mean of a rare level towards that of all rows


def dealt(target: np.ndarray, groups: np.ndarray | None, count: int, seed: int = 0) -> list[Split]:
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


def make_splits(sample: Sample, cv: Any, table: Any, y: Any, groups: Any) -> list[Split]:
    """The default folds, or those of the user's `cv`, which splits the user's own `table`, `y` and `groups`."""
    if cv is None:
        return dealt(sample.target, sample.groups, 6 if len(sample.target) < _FEW_ROWS else 4)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv must be at least 2 folds, not {cv}.")
        return dealt(sample.target, sample.groups, int(cv))
    place = np.full(table.shape[0], -1)
    place[sample.source] = np.arange(len(sample.source))
    splitter = check_cv(cv)
    uses_groups = groups is not None and splitter.get_metadata_routing().consumes("split", ["groups"])
    splits = []
    for parts in splitter.split(table, y, groups if uses_groups else None):
        train, test = (np.unique(place[part][place[part] >= 0]) for part in parts)
        if len(np.intersect1d(train, test)):
            raise ValueError("cv gave a split whose test rows are also training rows.")
        if len(train) and len(test):
            splits.append((train, test))
    if not splits:
        raise ValueError("cv gave no split with both training rows and test rows.")
    return splits


def principal_axes(values: np.ndarray, count: int) -> np.ndarray:
    """The `count` directions in which the rows of `values` vary most, as columns, rounded to hide the last bits."""
    if values.shape[1] == 1:
        return np.ones((1, 1))
    axes = np.linalg.eigh(np.einsum("ia,ib->ab", values, values))[1][:, ::-1][:, : min(count, values.shape[1] - 1)]
    return np.round(axes * np.sign(axes[np.abs(axes).round(6).argmax(axis=0), np.arange(axes.shape[1])]), 6)


def sums_by(level: np.ndarray, values: np.ndarray, levels: int) -> np.ndarray:
    """The sums of the rows of `values` in each level, of shape (levels, outputs)."""
    return np.column_stack([np.bincount(level, column, levels) for column in values.T])


class Fold:
    """One split. Its rows are the training rows, followed by the held-out ones."""

    def __init__(self, sample: Sample, train: np.ndarray, test: np.ndarray) -> None:
        self.sample = sample
        self.train, self.test = train, test
        self.rows = np.r_[train, test]
        self.outputs = sample.outputs[train]
        self.weight = sample.weight[train]
        self.mean = np.average(self.outputs, axis=0, weights=self.weight)
        self.contrasts = (self.outputs - self.mean) * self.weight[:, None]
        self._ordered: dict[Hashable, np.ndarray] = {}

    def bins(self, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Some columns' bins in this fold's rows, and how many bins each has."""
        binned, categories = self.sample.binned, self.sample.categories
        bins, levels = binned.bins[columns].take(self.rows, axis=1), binned.levels[columns]
        for place, f in enumerate(columns):
            if f in categories:
                bins[place] = self.in_target_order(f, categories[f])
                levels[place] = bins[place].max() + 1
        return bins, levels

    def codes(self, columns: list[int]) -> np.ndarray:
        """Some columns in the training rows, as whole numbers in floats. A category is in the order of its targets."""
        codes, categories = self.sample.codes(columns).take(self.train, axis=1).astype(float), self.sample.categories
        for place, f in enumerate(columns):
            if f in categories:
                codes[place] = self.in_target_order(f, categories[f])[: len(self.train)]
        return codes

    def in_target_order(self, key: Hashable, level: np.ndarray) -> np.ndarray:
        """Unordered levels as bins, in the order of their mean target in the training rows. `key` names them.

        Where levels are many, each training row gets the mean of other rows: its own would leak into its bin.
        """
        if key not in self._ordered:
            self._ordered[key] = self._order(level[self.rows], int(level.max()) + 1)
        return self._ordered[key]

    def _order(self, level: np.ndarray, levels: int) -> np.ndarray:
        n = len(self.train)
        seen, prior = level[:n], _PRIOR_ROWS * self.weight.mean()
        sums = sums_by(seen, self.contrasts, levels)
        weights = np.bincount(seen, self.weight, levels) + prior
        axis = principal_axes(sums / np.sqrt(weights)[:, None], 1)[:, 0]
        sums, own = (sums * axis).sum(axis=1), (self.contrasts * axis).sum(axis=1)
        if levels <= min(MOST_BINS, max(8, n // _ROWS_PER_LEVEL)):
            return np.argsort(np.argsort(sums / weights, kind="stable")).astype(np.uint8)[level]
        mean = (sums / weights)[level]
        inner = (np.arange(n) if self.sample.groups is None else self.sample.groups[self.train]) % _INNER_FOLDS
        cell = seen.astype(np.int64) * _INNER_FOLDS + inner
        mean[:n] = (sums[seen] - np.bincount(cell, own)[cell]) / (weights[seen] - np.bincount(cell, self.weight)[cell])
        edges = np.linspace(mean[:n].min(), mean[:n].max(), MOST_BINS // 2 + 1)[1:-1]
        return np.searchsorted(edges, mean).astype(np.uint8)
