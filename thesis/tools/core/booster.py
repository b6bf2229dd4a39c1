"""Boosted trees on one fold. A term's cells are one more input, wherever all of its columns are present."""

from collections.abc import Sequence

import numpy as np

from thesis.tools.core import trees
from thesis.tools.core.fold import Fold
from thesis.tools.core.ordering import joined, top
from thesis.tools.core.terms import Term

_TERM_TREES = 8  # on the terms alone, which leave a tenth of their effect at this learning rate
_SHORTLIST = 64  # columns that the trees of one stage may use, besides the included ones
_RIDGE_ROWS = 3  # the weight that each leaf's mean is shrunk by


class Booster:
    """Trees that are grown in stages. `stages` keeps them, each with its columns, which the terms follow."""

    def __init__(self, fold: Fold, columns: list[int], terms: Sequence[Term], always: Sequence[int] = ()) -> None:
        self.fold, self.columns, self.always = fold, np.array(columns, np.int64), always
        present = set(columns)
        self.terms = [term for term in terms if present.issuperset(term.columns)]
        self.predictions = np.tile(fold.mean, (len(fold.rows), 1))
        self.gains = np.zeros(len(fold.dataset.columns))
        self.stages: list[tuple[list[int], trees.Trees]] = []
        self.random = np.random.default_rng(0)
        n, outputs = fold.outputs.shape
        # From 8 leaves for a hundred rows to 64 for several thousand; many classes need more.
        depth = int(np.clip(np.log2(n) / 1.5 - 1.6 + (outputs > 1), 3, 6))
        ridge = min(_RIDGE_ROWS, n / 8) * float((fold.weight**2).sum() / fold.weight.sum())
        limits = (-np.inf, np.inf) if fold.dataset.regression else (0.0, 1.0)
        self.settings = trees.Settings(depth, ridge, *limits)
        self.scratch = trees.new_scratch(len(columns) + len(self.terms), len(fold.rows), n, depth)
        self.wide = len(columns) > _SHORTLIST * 3 // 2  # in fewer, drawing up a shortlist saves nothing
        if self.terms:  # they are known to matter, so they are fitted before any column can fit noise
            self._use([])
            self._add_trees(_TERM_TREES)
        if not self.wide:
            self._use(columns)

    def _use(self, columns: list[int]) -> None:
        self.used = columns
        self.bins, self.levels = self.fold.bins(columns)
        if self.terms:
            cells = np.array([self.fold.in_target_order(term.columns, term.cells)[0] for term in self.terms])
            self.bins = np.concatenate([self.bins, cells])
            self.levels = np.concatenate([self.levels, cells.max(axis=1).astype(np.int64) + 1])

    def _mixtures(self, count: int) -> np.ndarray:
        outputs = len(self.fold.mean)
        if outputs == 1:
            return np.ones((count, 1))
        return np.where(self.random.random((count, outputs)).argsort(axis=1) % 2, 1.0, -1.0)

    def _shortlist(self) -> list[int]:
        """The columns that have gained most so far, and those whose best split explains most of what is left."""
        fold, binned = self.fold, self.fold.dataset.binned
        packed, _, histogram, splits, _, _ = self.scratch
        whole_table = len(self.columns) == len(binned.bins)
        columns = np.arange(len(binned.bins)) if whole_table else self.columns
        bins = binned.bins if whole_table else binned.bins[columns]
        levels = binned.levels[columns]
        every_row, root = np.zeros(bins.shape[1], np.int64), np.zeros(bins.shape[1], np.uint16)
        promise, gains = np.zeros(len(columns)), np.empty(len(columns))
        for mixture in self._mixtures(min(len(fold.mean), 2)):
            trees.pack_residuals(fold.outputs, self.predictions, fold.weight, mixture, self.settings, packed)
            every_row[fold.train] = packed
            trees.best_splits(bins, levels, every_row, root, self.settings.ridge, 0, 1, histogram, splits[:1], gains)
            promise += gains
        proven = [f for f in top(self.gains, _SHORTLIST // 2) if self.gains[f] > 0]
        members = [f for term in self.terms for f in term.columns]
        return joined(self.always, joined(proven, members, columns[top(promise, _SHORTLIST)])[:_SHORTLIST])

    def _add_trees(self, count: int) -> None:
        fold, gains = self.fold, np.zeros(len(self.bins))
        new = trees.new_trees(count, self.settings.depth, len(fold.mean))
        arguments = self.bins, self.levels, fold.outputs, fold.weight, self._mixtures(count), self.settings
        trees.grow_trees(*arguments, new, self.predictions, gains, self.scratch)
        self.stages.append((self.used, new))
        self.gains[self.used] += gains[: len(self.used)]
        for term, gain in zip(self.terms, gains[len(self.used) :], strict=True):
            self.gains[list(term.columns)] += gain  # without any one of them, all of it would be lost

    def grow(self, count: int) -> np.ndarray:
        """Add a stage of trees, and return the predictions for the held-out rows."""
        if self.wide:
            self._use(self._shortlist())
        self._add_trees(count * min(len(self.fold.mean), 2))  # one tree serves many classes less well
        return self.predictions[len(self.fold.train) :].clip(self.settings.low, self.settings.high)
