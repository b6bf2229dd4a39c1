"""The held-out score of the user's own model, in the user's own metric."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from thesis.selection.folds import Fold
from thesis.selection.judge import Judge
from thesis.selection.threads import one_thread

_TOLERANCE = 0.003  # of the score. Its scale is unknown; for an AUC, this is what the boosted trees allow


class ModelTrial(NamedTuple):
    score: float
    by_fold: np.ndarray


def _weight_parameter(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(f"sample_weight was given, but {type(estimator).__name__}.fit does not take it.")
    return "sample_weight"


class UserModel:
    """Cross-validates `estimator` on the user's own columns. Without one, scikit-learn's boosting gets their bins."""

    def __init__(
        self, judge: Judge, estimator: Any, scoring: Any, table: Any, y: Any, sample_weight: np.ndarray | None
    ) -> None:
        self.judge, self.table = judge, None if estimator is None else table
        self.y, self.sample_weight = np.asarray(y).ravel(), sample_weight
        if estimator is None:
            boosting = HistGradientBoostingRegressor if judge.sample.regression else HistGradientBoostingClassifier
            estimator = boosting(random_state=0)
        self.estimator, self.scorer = estimator, check_scoring(estimator, scoring)

    def _score(self, fold: Fold, subset: list[int]) -> float:
        sample = fold.sample
        rows, columns = sample.source[fold.rows], np.sort(sample.columns[subset])
        if self.table is None:
            X = fold.bins(sorted(subset))[0].T
        else:
            X = self.table.iloc[rows, columns] if isinstance(self.table, pd.DataFrame) else self.table[:, columns][rows]
        # The model sees rows in the user's order, which may be that of time.
        train, test = (part[np.argsort(rows[part])] for part in np.split(np.arange(len(rows)), [len(fold.train)]))
        X = X.iloc if isinstance(X, pd.DataFrame) else X
        fitting, scoring = {}, {}
        if self.sample_weight is not None:
            fitting = {_weight_parameter(self.estimator): self.sample_weight[rows[train]]}
            scoring = {"sample_weight": self.sample_weight[rows[test]]}
        with one_thread("openmp"):
            model = clone(self.estimator).fit(X[train], self.y[rows[train]], **fitting)
            return float(self.scorer(model, X[test], self.y[rows[test]], **scoring))

    def trial(self, subsets: Sequence[list[int]]) -> ModelTrial:
        """Fit each fold on its own subset. Folds in which the metric is undefined do not count."""
        scores = np.array(list(self.judge.parallel_map(self._score, self.judge.folds, subsets)))
        if np.isnan(scores).all():
            raise ValueError("scoring gave NaN in every fold, so it cannot choose among subsets.")
        return ModelTrial(float(np.nanmean(scores)), scores)

    def standard_error(self, trial: ModelTrial, other: ModelTrial | None = None) -> float:
        scores = trial.by_fold if other is None else trial.by_fold - other.by_fold
        scores = scores[~np.isnan(scores)]
        return float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else 0.0

    def tolerance(self, score: float) -> float:
        return _TOLERANCE * abs(score)
