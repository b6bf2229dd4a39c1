"""One split of a data set, and the columns as its training rows see them."""

from collections.abc import Hashable

import numpy as np

from thesis.tools.core.binning import MOST_BINS
from thesis.tools.core.dataset import Dataset

_ROWS_PER_LEVEL = 30  # with fewer, the order of a category's levels by their mean target is mostly noise
_INNER_FOLDS = 4
_PRIOR_ROWS = 5  # pull the mean of a rare level towards that of all rows


def principal_axes(values: np.ndarray, count: int) -> np.ndarray:
    """The `count` directions in which the rows of `values` vary most, as columns, rounded to hide the last bits."""
    if values.shape[1] == 1:
        return np.ones((1, 1))
    axes = np.linalg.eigh(np.einsum("ia,ib->ab", values, values))[1][:, ::-1][:, : min(count, values.shape[1] - 1)]
    return np.round(axes * np.sign(axes[np.abs(axes).round(6).argmax(axis=0), np.arange(axes.shape[1])]), 6)


def sums_by(level: np.ndarray, values: np.ndarray, levels: int) -> np.ndarray:
    """The sums of the rows of `values` in each level, of shape (levels, outputs)."""
    return np.column_stack([np.bincount(level, column, levels) for column in values.T])


def means_by(level: np.ndarray, values: np.ndarray, weight: np.ndarray, prior: float = 1e-9) -> np.ndarray:
    """For each row, the weighted mean of `values` (n, outputs) in its level, shrunk by a `prior` weight of zeros."""
    sums = sums_by(level, np.c_[weight, weight[:, None] * values], level.max() + 1)
    return (sums[:, 1:] / (sums[:, :1] + prior))[level]


class Fold:
    """One split. Its rows are the training rows, followed by the held-out ones."""

    def __init__(self, dataset: Dataset, train: np.ndarray, test: np.ndarray) -> None:
        self.dataset = dataset
        self.train, self.test = train, test
        self.rows = np.r_[train, test]
        self.outputs = dataset.outputs[train]
        self.weight = dataset.weight[train]
        self.mean = np.average(self.outputs, axis=0, weights=self.weight)
        self.contrasts = (self.outputs - self.mean) * self.weight[:, None]
        self._ordered: dict[Hashable, tuple[np.ndarray, np.ndarray]] = {}

    def bins(self, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Some columns' bins in this fold's rows, and how many bins each has."""
        binned, categories = self.dataset.binned, self.dataset.categories
        bins, levels = binned.bins[columns].take(self.rows, axis=1), binned.levels[columns]
        for place, f in enumerate(columns):
            if f in categories:
                bins[place] = self.in_target_order(f, categories[f])[0]
                levels[place] = bins[place].max() + 1
        return bins, levels

    def codes(self, columns: list[int], rows: np.ndarray) -> np.ndarray:
        """Some columns in some training rows, as whole numbers in floats. A category goes by its levels' targets."""
        dataset, categories = self.dataset, self.dataset.categories
        codes = dataset.encoded.codes[np.ix_(dataset.columns[columns], dataset.rows[self.train[rows]])].astype(float)
        for place, f in enumerate(columns):
            if f in categories:
                codes[place] = self.in_target_order(f, categories[f])[0][rows]
        return codes

    def in_target_order(self, key: Hashable, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unordered levels as bins, in the order of their mean target in the training rows. `key` names them.

        Returns the bin of each of the fold's rows, and of each level. Where levels are many, a training row gets the
        mean of other rows: its own would leak into its bin.
        """
        if key not in self._ordered:
            self._ordered[key] = self._order(level[self.rows], int(level.max()) + 1)
        return self._ordered[key]

    def _order(self, level: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
        n = len(self.train)
        seen, prior = level[:n], _PRIOR_ROWS * self.weight.mean()
        sums = sums_by(seen, self.contrasts, levels)
        weights = np.bincount(seen, self.weight, levels) + prior
        axis = principal_axes(sums / np.sqrt(weights)[:, None], 1)[:, 0]
        sums, own = (sums * axis).sum(axis=1), (self.contrasts * axis).sum(axis=1)
        if levels <= min(MOST_BINS, max(8, n // _ROWS_PER_LEVEL)):
            bins = np.argsort(np.argsort(sums / weights, kind="stable")).astype(np.uint8)
            return bins[level], bins
        mean = (sums / weights)[level]
        inner = (np.arange(n) if self.dataset.groups is None else self.dataset.groups[self.train]) % _INNER_FOLDS
        cell = seen.astype(np.int64) * _INNER_FOLDS + inner
        mean[:n] = (sums[seen] - np.bincount(cell, own)[cell]) / (weights[seen] - np.bincount(cell, self.weight)[cell])
        edges = np.linspace(mean[:n].min(), mean[:n].max(), MOST_BINS // 2 + 1)[1:-1]
        return np.searchsorted(edges, mean).astype(np.uint8), np.searchsorted(edges, sums / weights)
