"""The held-out score of boosted trees on a subset of columns, which may differ from fold to fold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.selection import boosting
from thesis.selection.clock import Clock, ParallelMap
from thesis.selection.folds import Fold, Split, sums_by
from thesis.selection.ordering import joined, top
from thesis.selection.sample import Sample
from thesis.selection.terms import Term

_STAGES = (4, 6, 10, 20, 30)  # trees; after each stage, the held-out rows say whether to go on
_TERM_TREES = 8  # on the terms alone, which leave a tenth of their effect at this learning rate
_LEAST_PROGRESS = 0.002  # of the score, in one stage
_SHORTLIST = 64  # columns that the trees of one stage may use, besides the included ones
_RIDGE_ROWS = 3  # the weight that each leaf's mean is shrunk by
_TOLERANCE = 0.01  # of a perfect score for classes; a quantity gets half, since its score is the R² itself
_STEEPEST = 2.0  # the most that calibration may stretch the predictions of a model that stopped early


class Trial(NamedTuple):
    """A cross-validated model. Held-out rows come fold after fold, as in `Judge.rows`."""

    score: float  # the share of the target's variance that it explains in the held-out rows
    losses: np.ndarray  # (held-out rows,) which sum to 1 - score
    predictions: np.ndarray  # (held-out rows, outputs)
    gains: list[np.ndarray]  # for each fold, (d,) what each column's splits gained in the training rows


class _Booster:
    """The trees of one fold, grown in stages."""

    def __init__(self, fold: Fold, columns: list[int], terms: Sequence[Term], always: list[int]) -> None:
        self.fold, self.columns, self.always = fold, np.array(columns, np.int64), always
        present = set(columns)
        self.terms = [term for term in terms if present.issuperset(term.columns)]
        self.predictions = np.tile(fold.mean, (len(fold.rows), 1))
        self.gains = np.zeros(len(fold.sample.columns))
        self.random = np.random.default_rng(0)
        n, outputs = fold.outputs.shape
        # From 8 leaves for a hundred rows to 64 for several thousand; many classes need more.
        depth = int(np.clip(np.log2(n) / 1.5 - 1.6 + (outputs > 1), 3, 6))
        ridge = min(_RIDGE_ROWS, n / 8) * float((fold.weight**2).sum() / fold.weight.sum())
        limits = (-np.inf, np.inf) if fold.sample.regression else (0.0, 1.0)
        self.settings = boosting.Settings(depth, ridge, *limits)
        self.scratch = boosting.new_scratch(len(columns) + len(self.terms), len(fold.rows), n, outputs, depth)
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
            cells = np.array([self.fold.in_target_order(term.columns, term.cells) for term in self.terms])
            self.bins = np.concatenate([self.bins, cells])
            self.levels = np.concatenate([self.levels, cells.max(axis=1).astype(np.int64) + 1])

    def _mixtures(self, count: int) -> np.ndarray:
        outputs = len(self.fold.mean)
        if outputs == 1:
            return np.ones((count, 1))
        return np.where(self.random.random((count, outputs)).argsort(axis=1) % 2, 1.0, -1.0)

    def _shortlist(self) -> list[int]:
        """The columns that have gained most so far, and those whose best split explains most of what is left."""
        fold, binned = self.fold, self.fold.sample.binned
        packed, _, histogram, splits, _, _ = self.scratch
        whole_table = len(self.columns) == len(binned.bins)
        columns = np.arange(len(binned.bins)) if whole_table else self.columns
        bins = binned.bins if whole_table else binned.bins[columns]
        levels = binned.levels[columns]
        every_row, root = np.zeros(bins.shape[1], np.int64), np.zeros(bins.shape[1], np.uint16)
        promise, gains = np.zeros(len(columns)), np.empty(len(columns))
        for mixture in self._mixtures(min(len(fold.mean), 2)):
            boosting.pack_residuals(fold.outputs, self.predictions, fold.weight, mixture, self.settings, packed)
            every_row[fold.train] = packed
            boosting.best_splits(bins, levels, every_row, root, self.settings.ridge, 0, 1, histogram, splits[:1], gains)
            promise += gains
        proven = [f for f in top(self.gains, _SHORTLIST // 2) if self.gains[f] > 0]
        members = [f for term in self.terms for f in term.columns]
        return joined(self.always, joined(proven, members, columns[top(promise, _SHORTLIST)])[:_SHORTLIST])

    def _add_trees(self, trees: int) -> None:
        fold = self.fold
        gains = np.zeros(len(self.bins))
        mixtures = self._mixtures(trees)
        arguments = self.bins, self.levels, fold.outputs, fold.weight, mixtures, self.settings
        boosting.grow_trees(*arguments, self.predictions, gains, self.scratch)
        self.gains[self.used] += gains[: len(self.used)]
        for term, gain in zip(self.terms, gains[len(self.used) :], strict=True):
            self.gains[list(term.columns)] += gain  # without any one of them, all of it would be lost

    def grow(self, trees: int) -> np.ndarray:
        """Add a stage of trees, and return the predictions for the held-out rows."""
        if self.wide:
            self._use(self._shortlist())
        self._add_trees(trees)
        return self.predictions[len(self.fold.train) :].clip(self.settings.low, self.settings.high)


class Judge:
    """Cross-validates boosted trees. A term's cells are one more column, wherever a subset holds all of its columns."""

    def __init__(
        self, sample: Sample, splits: list[Split], included: list[int], clock: Clock, parallel_map: ParallelMap = map
    ) -> None:
        self.sample, self.included, self.clock, self.parallel_map = sample, included, clock, parallel_map
        self.folds = [Fold(sample, *split) for split in splits]
        self.rows = np.concatenate([fold.test for fold in self.folds])
        self.fold_of_row = np.repeat(np.arange(len(splits)), [len(fold.test) for fold in self.folds])
        self.means = np.array([fold.mean for fold in self.folds])[self.fold_of_row]
        self.outputs = sample.outputs[self.rows]
        self.weight = sample.weight[self.rows].astype(float)
        self._variance = max((self.weight * ((self.outputs - self.means) ** 2).sum(axis=1)).sum(), 1e-300)
        self._known: dict[tuple[object, ...], Trial] = {}

    def _calibrated(self, predictions: np.ndarray) -> Trial:
        """Shrink or stretch the predictions by the one factor that fits best: noise then scores 0, not less."""
        change, weight = predictions - self.means, self.weight[:, None]
        slope = (weight * change * (self.outputs - self.means)).sum() / max((weight * change**2).sum(), 1e-300)
        predictions = self.means + min(max(slope, 0.0), _STEEPEST) * change
        if not self.sample.regression:
            predictions = predictions.clip(0, 1)
        losses = self.weight * ((self.outputs - predictions) ** 2).sum(axis=1) / self._variance
        return Trial(float(1 - losses.sum()), losses, predictions, [])

    def trial(self, subsets: Sequence[list[int]], terms: Sequence[Term] = ()) -> Trial:
        """Fit each fold on its own subset of the columns. Empty subsets predict the training rows' mean."""
        if not subsets[0]:
            return self._calibrated(self.means)
        subsets = [sorted(subset) for subset in subsets]
        key = (*map(tuple, subsets), tuple(term.columns for term in terms))
        if key in self._known:
            return self._known[key]
        boosters = [
            _Booster(fold, subset, terms, self.included) for fold, subset in zip(self.folds, subsets, strict=True)
        ]
        best = None
        for trees in _STAGES:
            counts = [trees * min(self.outputs.shape[1], 2)] * len(boosters)  # a tree serves many classes less well
            trial = self._calibrated(np.concatenate(list(self.parallel_map(_Booster.grow, boosters, counts))))
            progress = trial.score - best.score if best else np.inf
            best = trial if best is None or progress > 0 else best
            if progress < _LEAST_PROGRESS or self.clock.late():
                break
        assert best is not None
        self._known[key] = best._replace(gains=[booster.gains for booster in boosters])
        return self._known[key]

    def trial_of(self, columns: Sequence[int], terms: Sequence[Term] = ()) -> Trial:
        """The same columns in every fold."""
        return self.trial([list(columns)] * len(self.folds), terms)

    def residuals(self, trial: Trial) -> np.ndarray:
        """(n, outputs) what a model left unexplained when each row was held out; 0 for a row that never was."""
        n = len(self.sample.target)
        times = np.maximum(np.bincount(self.rows, minlength=n), 1)
        return sums_by(self.rows, self.outputs - trial.predictions, n) / times[:, None]

    def tolerance(self, score: float) -> float:
        """The loss that is not worth having. An AUC rises as the root of the score, and loses about 0.003 by this."""
        return (_TOLERANCE / 2 if self.sample.regression else _TOLERANCE) * np.sqrt(max(score, _TOLERANCE))

    def standard_error(self, trial: Trial, other: Trial | None = None) -> float:
        """Of a score, or of the difference between two. Both were measured on the same rows."""
        baseline = self.trial_of([]).losses
        losses = trial.losses if other is None else trial.losses - other.losses
        centred = (losses - losses.sum() * baseline)[:, None]
        return float(np.sqrt((centred**2).sum() * self.sample.inflation(centred, self.rows)))
