"""The held-out score of the user's own model, in the user's own metric."""

from collections.abc import Sequence
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from thesis.common.schema import block_of
from thesis.tools.core.fold import Fold
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.threads import one_thread

_TOLERANCE = 0.003  # of the score. Its scale is unknown; for an AUC, this is what the boosted trees allow


class FoldScores(NamedTuple):
    score: float
    by_fold: np.ndarray


def _weight_parameter(estimator: Any) -> str:
    """With metadata routing, the estimator passes the weights on itself."""
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not any(
        p.name == "sample_weight" or p.kind == p.VAR_KEYWORD for p in signature(estimator.fit).parameters.values()
    ):
        raise ValueError(f"sample_weight was given, but {type(estimator).__name__}.fit does not take it.")
    return "sample_weight"


class UserCV:
    """Cross-validates `estimator` on the user's own columns. Without one, scikit-learn's boosting gets their bins."""

    def __init__(self, cv: BoostedCV, estimator: Any, scoring: Any, inputs: Inputs) -> None:
        self.cv, self.table = cv, None if estimator is None else inputs.table
        self.y, self.sample_weight = np.asarray(inputs.y), inputs.sample_weight
        if estimator is None:
            boosting = HistGradientBoostingRegressor if cv.dataset.regression else HistGradientBoostingClassifier
            estimator = boosting(random_state=0)
        if scoring is None and self.sample_weight is not None and hasattr(estimator, "refit"):
            scoring = estimator.scoring or (
                "accuracy" if is_classifier(estimator) else "r2"
            )  # its `score` has no weights
        self.estimator, self.scorer = estimator, check_scoring(estimator, scoring)

    def _score(self, fold: Fold, subset: list[int]) -> float:
        dataset = fold.dataset
        rows, columns = dataset.source[fold.rows], np.sort(dataset.columns[subset])
        X = fold.bins(sorted(subset))[0].T if self.table is None else block_of(self.table, rows, columns)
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

    def score(self, subsets: Sequence[list[int]], terms: Sequence[Any] = ()) -> FoldScores:
        """Fit each fold on its own subset. Folds in which the metric is undefined do not count."""
        scores = np.array(list(self.cv.budget.map(self._score, self.cv.folds, subsets)))
        if np.isnan(scores).all():
            raise ValueError("scoring gave NaN in every fold, so it cannot choose among subsets.")
        return FoldScores(float(np.nanmean(scores)), scores)

    def standard_error(self, result: FoldScores, other: FoldScores | None = None) -> float:
        scores = result.by_fold if other is None else result.by_fold - other.by_fold
        scores = scores[~np.isnan(scores)]
        return float(scores.std(ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else 0.0

    def shown(self, result: FoldScores) -> tuple[float, float]:
        return result.score, self.standard_error(result)

    def tolerance(self, score: float) -> float:
        return _TOLERANCE * abs(score)
