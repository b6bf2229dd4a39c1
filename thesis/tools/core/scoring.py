"""The held-out score of boosted trees on a subset of the columns, which may differ from fold to fold."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from thesis.tools.core import significance
from thesis.tools.core.booster import Booster
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import Fold, sums_by
from thesis.tools.core.splits import Split
from thesis.tools.core.terms import Term

STAGES = (4, 6, 10, 20, 30)  # trees; after each stage, the held-out rows say whether to go on
_LEAST_PROGRESS = 0.002  # of the score, in one stage
_TOLERANCE = 0.01  # of a perfect score for classes; a quantity gets half, since its score is the R² itself
_STEEPEST = 2.0  # the most that calibration may stretch the predictions of a model that stopped early


class SubsetScorer(Protocol):
    """What cross-validates subsets: `BoostedCV`, or `UserCV`. Each result has a `score`."""

    def score(self, subsets: Sequence[list[int]], terms: Sequence[Term] = ()) -> Any: ...

    def standard_error(self, result: Any, other: Any = None) -> float: ...

    def tolerance(self, score: float) -> float: ...

    def shown(self, result: Any) -> tuple[float, float]: ...


class CVResult(NamedTuple):
    """A cross-validated model. Held-out rows come fold after fold, as in `BoostedCV.rows`."""

    score: float  # the share of the target's variance that it explains in the held-out rows
    losses: np.ndarray  # (held-out rows,) which sum to 1 - score
    predictions: np.ndarray  # (held-out rows, outputs)
    slope: float  # by which they were calibrated
    stages: int = 0  # of trees, that did best
    gains: Sequence[np.ndarray] = ()  # for each fold, (d,) what each column's splits gained in the training rows


def best_slope(change: np.ndarray, truth: np.ndarray, weight: np.ndarray) -> float:
    """The factor by which a predicted `change` from the mean best fits the true one. Both are (n, outputs)."""
    slope = (weight @ (change * truth)).sum() / max((weight @ change**2).sum(), 1e-300)
    return float(np.clip(slope, 0, _STEEPEST))


class BoostedCV:
    """Cross-validates boosted trees, which may always use the `included` columns."""

    def __init__(self, dataset: Dataset, splits: list[Split], budget: Budget, included: Sequence[int] = ()) -> None:
        self.dataset, self.budget, self.included = dataset, budget, list(included)
        self.folds = [Fold(dataset, *split) for split in splits]
        self.rows = np.concatenate([fold.test for fold in self.folds])
        self.means = np.concatenate([np.tile(fold.mean, (len(fold.test), 1)) for fold in self.folds])
        self.outputs = dataset.outputs[self.rows]
        self.weight = dataset.weight[self.rows].astype(float)
        self.contrasts = (self.outputs - self.means) * self.weight[:, None]
        self.variance = max((self.contrasts * (self.outputs - self.means)).sum(), 1e-300)
        self._known: dict[tuple[object, ...], CVResult] = {}

    def calibrated(self, predictions: np.ndarray) -> CVResult:
        """Shrink or stretch held-out predictions by the one factor that fits best: noise then scores 0, not less."""
        change = predictions - self.means
        slope = best_slope(change, self.outputs - self.means, self.weight)
        predictions = self.means + slope * change
        if not self.dataset.regression:
            predictions = predictions.clip(0, 1)
        losses = self.weight * ((self.outputs - predictions) ** 2).sum(axis=1) / self.variance
        return CVResult(float(1 - losses.sum()), losses, predictions, slope)

    def score(self, subsets: Sequence[list[int]], terms: Sequence[Term] = ()) -> CVResult:
        """Fit each fold on its own subset of the columns. Empty subsets predict the training rows' mean."""
        if not subsets[0]:
            return self.calibrated(self.means)
        subsets = [sorted(subset) for subset in subsets]
        key = (*map(tuple, subsets), tuple(term.columns for term in terms))
        if key in self._known:
            return self._known[key]
        boosters = [Booster(*own, terms, self.included) for own in zip(self.folds, subsets, strict=True)]
        results: list[CVResult] = []
        for count in STAGES:
            predictions = self.budget.map(Booster.grow, boosters, [count] * len(boosters))
            results.append(self.calibrated(np.concatenate(list(predictions)))._replace(stages=len(results) + 1))
            if self.budget.is_overdue() or (results[:-1] and results[-1].score - results[-2].score < _LEAST_PROGRESS):
                break
        best = max(results, key=lambda result: result.score)
        self._known[key] = best._replace(gains=[booster.gains for booster in boosters])
        return self._known[key]

    def score_columns(self, columns: Sequence[int], terms: Sequence[Term] = ()) -> CVResult:
        """The same columns in every fold."""
        return self.score([list(columns)] * len(self.folds), terms)

    def residuals(self, result: CVResult) -> np.ndarray:
        """(n, outputs) what a model left unexplained when each row was held out; 0 for a row that never was."""
        n = len(self.dataset.target)
        times = np.maximum(np.bincount(self.rows, minlength=n), 1)
        return sums_by(self.rows, self.outputs - result.predictions, n) / times[:, None]

    def p_value(self, predictions: np.ndarray) -> float:
        """The chance that noise would give held-out predictions as good as these."""
        return significance.p_value(self.dataset, predictions - self.means, self.contrasts, self.rows)

    def tolerance(self, score: float) -> float:
        """The loss that is not worth having. An AUC rises as the root of the score, and loses about 0.003 by this."""
        return (_TOLERANCE / 2 if self.dataset.regression else _TOLERANCE) * np.sqrt(max(score, _TOLERANCE))

    def shown(self, result: CVResult) -> tuple[float, float]:
        """The score and its standard error on the user's own target, which is neither reweighted nor clipped."""
        dataset, weight = self.dataset, self.dataset.given_weight[self.rows]
        truth = dataset.target[self.rows, None] if dataset.regression else self.outputs
        truth, change = (x - np.average(x, 0, weight) for x in (truth, dataset.on_own_scale(result.predictions)))
        truth, change = np.array([truth, change]) / max(np.abs(truth).max(), 1e-300)  # so that no square overflows
        left = truth - best_slope(change, truth, weight) * change
        losses, baseline = weight * (np.array([left, truth]) ** 2).sum(axis=2) / ((weight @ truth**2).sum() + 1e-300)
        return float(1 - losses.sum()), self._error(losses, baseline)

    def standard_error(self, result: CVResult, other: CVResult | None = None) -> float:
        """Of a score, or of the difference between two. Both were measured on the same rows."""
        return self._error(result.losses - (other.losses if other else 0), self.score_columns([]).losses)

    def _error(self, losses: np.ndarray, baseline: np.ndarray) -> float:
        """Of the sum of `losses`, which are shares of the sum of the `baseline`'s."""
        centred = (losses - losses.sum() * baseline)[:, None]
        return float(np.sqrt((centred**2).sum() * self.dataset.inflation(centred, self.rows)))
