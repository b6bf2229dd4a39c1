"""Boosted trees on one fold. A term's cells are one more input, wherever all of its columns are present."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.tools.core import trees
from thesis.tools.core.fold import Fold
from thesis.tools.core.ordering import top, without_repeats
from thesis.tools.core.terms import Term

_TERM_TREES = 8  # trees on the terms alone. At this learning rate, so many fit nine tenths of a term's effect
_SHORTLIST = 64  # columns that the trees of one stage may use, besides the included ones
_WIDE = _SHORTLIST * 3 // 2  # columns; with no more than this, drawing up a shortlist saves nothing
_RIDGE_ROWS = 3  # the weight that each leaf's mean is shrunk by
_LEAST_DEPTH, _MOST_DEPTH = 3, 6  # from 8 leaves for a hundred rows to 64 for several thousand


class Stage(NamedTuple):
    """Trees that were grown together. Their inputs are these columns, followed by the booster's terms."""

    columns: list[int]
    trees: trees.Trees


def _settings(fold: Fold) -> trees.Settings:
    n_rows, n_outputs = fold.outputs.shape
    depth = np.log2(n_rows) / 1.5 - 1.6
    if n_outputs > 1:  # many classes need more leaves
        depth += 1
    depth = int(np.clip(depth, _LEAST_DEPTH, _MOST_DEPTH))

    ridge_rows = min(_RIDGE_ROWS, n_rows / 2**_LEAST_DEPTH)  # never more than an average leaf holds
    row_weight = float((fold.weight**2).sum() / fold.weight.sum())
    low, high = (-np.inf, np.inf) if fold.dataset.regression else (0.0, 1.0)
    return trees.Settings(depth, ridge_rows * row_weight, low, high)


class Booster:
    """Trees that are grown in stages, so that the caller can look at the held-out rows in between.

    Among many `columns`, each stage uses only a shortlist, which holds those in `always`.
    """

    def __init__(self, fold: Fold, columns: list[int], terms: Sequence[Term], always: Sequence[int] = ()) -> None:
        self.fold = fold
        self.columns = np.array(columns, np.int64)
        self.always = always
        present = set(columns)
        self.terms = [term for term in terms if present.issuperset(term.columns)]
        self.settings = _settings(fold)
        self.stages: list[Stage] = []
        self.predictions = np.tile(fold.mean, (len(fold.rows), 1))  # (the fold's rows, outputs)
        self.gains = np.zeros(len(fold.dataset.columns))  # what each column's splits have gained

        self._rng = np.random.default_rng(0)
        self._mixtures_per_step = min(len(fold.mean), 2)  # one tree serves many classes less well than it serves two
        n_inputs = len(columns) + len(self.terms)
        self._scratch = trees.new_scratch(n_inputs, len(fold.rows), len(fold.train), self.settings.depth)
        self._is_wide = len(columns) > _WIDE

        if self.terms:  # they are known to matter, so they are fitted before any column can fit noise
            self._set_inputs([])
            self._add_stage(_TERM_TREES)
        if not self._is_wide:
            self._set_inputs(columns)

    def grow(self, count: int) -> np.ndarray:
        """Add a stage of `count` trees, or twice as many for many classes. Returns the held-out rows' predictions."""
        if self._is_wide:
            self._set_inputs(self._shortlist())
        self._add_stage(count * self._mixtures_per_step)
        held_out = self.predictions[len(self.fold.train) :]
        return held_out.clip(self.settings.low, self.settings.high)

    def _set_inputs(self, columns: list[int]) -> None:
        """Let the next trees split on these columns, and on the terms."""
        self._input_columns = columns
        self._bins, self._n_bins = self.fold.bins(columns)
        if self.terms:
            ordered = [self.fold.in_target_order(term.columns, term.cells) for term in self.terms]
            term_bins = np.array([cells.of_rows for cells in ordered])
            term_n_bins = term_bins.max(axis=1).astype(np.int64) + 1
            self._bins = np.concatenate([self._bins, term_bins])
            self._n_bins = np.concatenate([self._n_bins, term_n_bins])

    def _mixtures(self, count: int) -> np.ndarray:
        """For each of `count` trees, a sign for each output: a random half of the classes against the others."""
        n_outputs = len(self.fold.mean)
        if n_outputs == 1:
            return np.ones((count, 1))
        permutations = self._rng.random((count, n_outputs)).argsort(axis=1)
        return np.where(permutations % 2, 1.0, -1.0)

    def _add_stage(self, count: int) -> None:
        grown = trees.new_trees(count, self.settings.depth, len(self.fold.mean))
        gains = np.zeros(len(self._bins))
        trees.grow_trees(
            self._bins,
            self._n_bins,
            self.fold.outputs,
            self.fold.weight,
            self._mixtures(count),
            self.settings,
            grown,
            self.predictions,
            gains,
            self._scratch,
        )
        columns = self._input_columns
        self.stages.append(Stage(columns, grown))
        self.gains[columns] += gains[: len(columns)]
        for term, gain in zip(self.terms, gains[len(columns) :], strict=True):
            self.gains[list(term.columns)] += gain  # without any one of them, all of it would be lost

    def _shortlist(self) -> list[int]:
        """The columns that have gained most so far, those of the terms, and those that promise most."""
        proven = [f for f in top(self.gains, _SHORTLIST // 2) if self.gains[f] > 0]
        in_terms = [f for term in self.terms for f in term.columns]
        shortlist = without_repeats(proven, in_terms, self._most_promising())[:_SHORTLIST]
        return without_repeats(self.always, shortlist)

    def _most_promising(self) -> np.ndarray:
        """The columns whose best single split explains most of what the trees have left."""
        fold, binned = self.fold, self.fold.dataset.binned
        if len(self.columns) == len(binned.bins):  # the whole table is read in place, with no copy
            columns = np.arange(len(binned.bins))
            bins = binned.bins
        else:
            columns = self.columns
            bins = binned.bins[columns]
        n_bins = binned.n_bins[columns]

        # These bins hold all of the data set's rows. All start in the root, and only the training rows get a weight.
        root = self._scratch._replace(
            packed=np.zeros(bins.shape[1], np.int64),
            node_start=np.zeros(bins.shape[1], np.uint16),
            column_gains=np.empty(len(columns)),
        )
        packed = self._scratch.packed
        promise = np.zeros(len(columns))
        for mixture in self._mixtures(self._mixtures_per_step):
            trees.pack_residuals(fold.outputs, self.predictions, fold.weight, mixture, self.settings, packed)
            root.packed[fold.train] = packed
            trees.best_splits(bins, n_bins, n_nodes=1, ridge=self.settings.ridge, first=0, stride=1, scratch=root)
            promise += root.column_gains
        return columns[top(promise, _SHORTLIST)]
