"""The held-out score of boosted trees on a subset of the columns, which may differ from fold to fold."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple, Protocol

import numpy as np

from thesis.tools.core import significance
from thesis.tools.core.booster import Booster
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import Fold
from thesis.tools.core.numerics import TINY, sums_by
from thesis.tools.core.splits import Split
from thesis.tools.core.terms import Term

STAGES = (4, 6, 10, 20, 30)  # trees; after each stage, the held-out rows say whether to go on
_LEAST_PROGRESS = 0.002  # of the score, in one stage
_TOLERANCE = 0.01  # of a perfect score for classes; a quantity gets half, since its score is the R² itself
_STEEPEST = 2.0  # the most that calibration may stretch the predictions of a model that stopped early


class SubsetScorer(Protocol):
    """What cross-validates subsets: `BoostedCV`, or the scorer of a user's model. Each result has a `score`."""

    def score(self, subsets: Sequence[list[int]], terms: Sequence[Term] = ()) -> Any:
        """The result of fitting each fold on its own subset of the columns."""

    def standard_error(self, result: Any, other: Any = None) -> float:
        """The standard error of a result's score, or of its difference from another's."""

    def tolerance(self, score: float) -> float:
        """How much of this score may be given up for a smaller subset."""

    def shown(self, result: Any) -> tuple[float, float]:
        """The score and its standard error, as the user is told them."""


class CVResult(NamedTuple):
    """A cross-validated model. Held-out rows come fold after fold, as in `BoostedCV.rows`."""

    score: float  # the share of the target's variance that it explains in the held-out rows
    losses: np.ndarray  # (held-out rows,) which sum to 1 - score
    predictions: np.ndarray  # (held-out rows, outputs)
    slope: float  # by which they were calibrated
    stages: int = 0  # the number of stages of trees that did best
    gains: Sequence[np.ndarray] = ()  # for each fold, (d,) what each column's splits gained in the training rows


def best_slope(change: np.ndarray, truth: np.ndarray, weight: np.ndarray) -> float:
    """The factor by which a predicted `change` from the mean best fits the true one. Both are (n, outputs)."""
    covariance = (weight @ (change * truth)).sum()
    variance = (weight @ change**2).sum()
    return float(np.clip(covariance / max(variance, TINY), 0, _STEEPEST))


class BoostedCV:
    """Cross-validates boosted trees, which may always use the `included` columns."""

    def __init__(self, dataset: Dataset, splits: list[Split], budget: Budget, included: Sequence[int] = ()) -> None:
        self.dataset = dataset
        self.budget = budget
        self.included = list(included)
        self.folds = [Fold(dataset, train, test) for train, test in splits]
        # These are of the held-out rows, fold after fold. A row's mean is that of its fold's training rows.
        self.rows = np.concatenate([fold.test for fold in self.folds])
        self.means = np.concatenate([np.tile(fold.mean, (len(fold.test), 1)) for fold in self.folds])
        self.outputs = dataset.outputs[self.rows]
        self.weight = dataset.weight[self.rows].astype(float)
        deviations = self.outputs - self.means
        self.contrasts = deviations * self.weight[:, None]
        self.variance = max((self.contrasts * deviations).sum(), TINY)
        self._results: dict[tuple[object, ...], CVResult] = {}

    def calibrated(self, predictions: np.ndarray) -> CVResult:
        """Shrink or stretch held-out predictions by the one factor that fits best: noise then scores 0, not less."""
        change = predictions - self.means
        slope = best_slope(change, self.outputs - self.means, self.weight)
        predictions = self.means + slope * change
        if not self.dataset.regression:
            predictions = predictions.clip(0, 1)
        squared_errors = ((self.outputs - predictions) ** 2).sum(axis=1)
        losses = self.weight * squared_errors / self.variance
        return CVResult(score=float(1 - losses.sum()), losses=losses, predictions=predictions, slope=slope)

    def score(self, subsets: Sequence[list[int]], terms: Sequence[Term] = ()) -> CVResult:
        """Fit each fold on its own subset of the columns. Empty subsets predict the training rows' mean."""
        if not subsets[0]:
            return self.calibrated(self.means)
        subsets = [sorted(subset) for subset in subsets]
        fold_columns = tuple(tuple(subset) for subset in subsets)
        term_columns = tuple(term.columns for term in terms)
        key = (fold_columns, term_columns)
        if key not in self._results:
            self._results[key] = self._fit(subsets, terms)
        return self._results[key]

    def _fit(self, subsets: Sequence[list[int]], terms: Sequence[Term]) -> CVResult:
        """Grow every fold's trees, stage by stage, for as long as the held-out score rises. The best stage counts."""
        boosters = []
        for fold, subset in zip(self.folds, subsets, strict=True):
            boosters.append(Booster(fold, subset, terms, always=self.included))

        results: list[CVResult] = []
        for stage, n_trees in enumerate(STAGES, 1):
            predictions = list(self.budget.map(Booster.grow, boosters, repeat(n_trees)))
            result = self.calibrated(np.concatenate(predictions))
            has_stalled = stage > 1 and result.score - results[-1].score < _LEAST_PROGRESS
            results.append(result._replace(stages=stage))
            if self.budget.is_overdue() or has_stalled:
                break
        best = max(results, key=lambda result: result.score)
        return best._replace(gains=[booster.gains for booster in boosters])

    def score_columns(self, columns: Sequence[int], terms: Sequence[Term] = ()) -> CVResult:
        """Fit every fold on the same columns."""
        return self.score([list(columns)] * len(self.folds), terms)

    def residuals(self, result: CVResult) -> np.ndarray:
        """What a model left unexplained when each row was held out, of shape (n, outputs); 0 if a row never was."""
        n = len(self.dataset.target)
        totals = sums_by(self.rows, self.outputs - result.predictions, n)
        times_held_out = np.bincount(self.rows, minlength=n)
        return totals / np.maximum(times_held_out, 1)[:, None]

    def p_value(self, predictions: np.ndarray) -> float:
        """The chance that noise would give held-out predictions as good as these."""
        return significance.p_value(self.dataset, predictions - self.means, self.contrasts, self.rows)

    def tolerance(self, score: float) -> float:
        """How much of this score may be given up for a smaller subset.

        An AUC rises as the root of the score, so at any score this costs it about 0.003.
        """
        of_perfect_score = _TOLERANCE / 2 if self.dataset.regression else _TOLERANCE
        return of_perfect_score * np.sqrt(max(score, _TOLERANCE))

    def shown(self, result: CVResult) -> tuple[float, float]:
        """The score and its standard error on the user's own target, which is neither reweighted nor clipped."""
        dataset = self.dataset
        weight = dataset.given_weight[self.rows]
        target = dataset.target[self.rows, None] if dataset.regression else self.outputs
        predictions = dataset.on_target_scale(result.predictions)
        truth = target - np.average(target, axis=0, weights=weight)
        change = predictions - np.average(predictions, axis=0, weights=weight)
        unit = max(np.abs(truth).max(), TINY)  # so that no square overflows
        truth = truth / unit
        change = change / unit

        errors = truth - best_slope(change, truth, weight) * change
        variance = (weight @ truth**2).sum() + TINY
        losses = weight * (errors**2).sum(axis=1) / variance
        baseline = weight * (truth**2).sum(axis=1) / variance
        return float(1 - losses.sum()), self._error_of_sum(losses, baseline)

    def standard_error(self, result: CVResult, other: CVResult | None = None) -> float:
        """The standard error of a score, or of the difference between two that were measured on the same rows."""
        losses = result.losses if other is None else result.losses - other.losses
        return self._error_of_sum(losses, baseline=self.score_columns([]).losses)

    def _error_of_sum(self, losses: np.ndarray, baseline: np.ndarray) -> float:
        """The standard error of the sum of `losses`, by the delta method.

        That sum is a ratio: each loss is a share of what predicting the mean loses in all, row by row in `baseline`.
        """
        influence = (losses - losses.sum() * baseline)[:, None]
        variance = (influence**2).sum() * self.dataset.inflation(influence, self.rows)
        return float(np.sqrt(variance))
