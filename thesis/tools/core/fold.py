"""One split of a data set, and the columns as its training rows see them.

A tree can only split what has an order. So a fold puts a category's levels, or a term's cells, in the order of their
mean target, which it learns from its training rows alone.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from thesis.tools.core.binning import MOST_BINS
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import held_out_means, principal_axes, sums_by

_ROWS_PER_LEVEL = 30  # with fewer, the order of a category's levels by their mean target is mostly noise
_FEW_LEVELS = 8  # so many levels each get a bin, however few the rows
_POOLED_BINS = MOST_BINS // 2  # the bins that more numerous levels share
_INNER_FOLDS = 4  # of the training rows, each of which gets its levels' means from the others
_PRIOR_ROWS = 5  # pull the mean of a rare level towards that of all rows


class OrderedLevels(NamedTuple):
    """Unordered levels as bins, in the order of their mean target."""

    of_rows: np.ndarray  # uint8, the bin of each of a fold's rows
    of_levels: np.ndarray  # the bin of each level, for new rows


class Fold:
    """One split. Its `rows` are the training rows, followed by the held-out ones."""

    def __init__(self, dataset: Dataset, train: np.ndarray, test: np.ndarray) -> None:
        self.dataset = dataset
        self.train = train
        self.test = test
        self.rows = np.r_[train, test]
        # These four are of the training rows.
        self.outputs = dataset.outputs[train]
        self.weight = dataset.weight[train]
        self.mean = np.average(self.outputs, axis=0, weights=self.weight)
        self.contrasts = (self.outputs - self.mean) * self.weight[:, None]
        self._ordered: dict[Hashable, OrderedLevels] = {}

    def bins(self, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Some columns' bins in this fold's rows, and how many bins each has."""
        binned, categories = self.dataset.binned, self.dataset.categories
        bins = binned.bins[columns].take(self.rows, axis=1)
        n_bins = binned.n_bins[columns]
        for place, f in enumerate(columns):
            if f in categories:
                bins[place] = self.in_target_order(f, categories[f]).of_rows
                n_bins[place] = bins[place].max() + 1
        return bins, n_bins

    def codes(self, columns: list[int], rows: np.ndarray) -> np.ndarray:
        """Some columns in some training rows, as whole numbers in floats. A category has its bins for numbers."""
        dataset, categories = self.dataset, self.dataset.categories
        encoded_cells = np.ix_(dataset.columns[columns], dataset.rows[self.train[rows]])
        codes = dataset.encoded.codes[encoded_cells].astype(float)
        for place, f in enumerate(columns):
            if f in categories:
                codes[place] = self.in_target_order(f, categories[f]).of_rows[rows]
        return codes

    def in_target_order(self, key: Hashable, level: np.ndarray) -> OrderedLevels:
        """Order some levels by their mean target in the training rows. The result is remembered under `key`.

        `level` holds the level of each of the data set's rows.
        """
        if key not in self._ordered:
            self._ordered[key] = self._order(level[self.rows], int(level.max()) + 1)
        return self._ordered[key]

    def _order(self, level: np.ndarray, n_levels: int) -> OrderedLevels:
        """Give each of a few levels its own bin, or pool many levels into bins of equal width by their means."""
        n_train = len(self.train)
        train_level = level[:n_train]
        output_sums = sums_by(train_level, self.contrasts, n_levels)
        prior = _PRIOR_ROWS * self.weight.mean()
        weights = np.bincount(train_level, self.weight, n_levels) + prior
        # Many classes are reduced to the one direction in which the levels differ most.
        axis = principal_axes(output_sums / np.sqrt(weights)[:, None], 1)[:, 0]
        sums = (output_sums * axis).sum(axis=1)
        level_means = sums / weights

        if n_levels <= min(MOST_BINS, max(_FEW_LEVELS, n_train // _ROWS_PER_LEVEL)):
            bins = np.argsort(np.argsort(level_means, kind="stable")).astype(np.uint8)
            return OrderedLevels(of_rows=bins[level], of_levels=bins)

        # A training row's target would leak into a small level's mean, so its inner fold is taken out of that mean.
        deviations = ((self.outputs - self.mean) * axis).sum(axis=1, keepdims=True)
        parts = self.dataset.parts(self.train, _INNER_FOLDS)
        train_means = held_out_means(train_level, deviations, self.weight, parts, prior)[:, 0]
        row_means = np.concatenate([train_means, level_means[level[n_train:]]])

        edges = np.linspace(train_means.min(), train_means.max(), _POOLED_BINS + 1)[1:-1]
        row_bins = np.searchsorted(edges, row_means).astype(np.uint8)
        return OrderedLevels(of_rows=row_bins, of_levels=np.searchsorted(edges, level_means))
