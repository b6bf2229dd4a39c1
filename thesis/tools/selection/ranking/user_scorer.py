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
from thesis.tools.core.terms import Term
from thesis.tools.core.threads import one_thread

# The share of a score that is not worth having. A metric's scale is unknown; for an AUC, this is what the boosted
# trees allow.
_TOLERANCE = 0.003


class SubsetError(ValueError):
    """The user's model failed on a subset of the columns."""


class FoldScores(NamedTuple):
    score: float  # the mean over the folds
    by_fold: np.ndarray  # NaN where the metric is undefined


class UserCV:
    """A `SubsetScorer` that cross-validates `estimator` on the user's own columns.

    Without an estimator, scikit-learn's histogram boosting is fitted to the columns' bins.
    """

    def __init__(self, cv: BoostedCV, estimator: Any, scoring: Any, data: Inputs) -> None:
        self.cv = cv
        self.table = data.table
        self.y = np.asarray(data.y)
        self.takes_weights = data.sample_weight is not None
        self.reads_bins = estimator is None
        self.estimator = _histogram_boosting(cv.dataset.regression) if estimator is None else estimator
        is_parameter_search = hasattr(self.estimator, "refit")
        if scoring is None and self.takes_weights and is_parameter_search:
            scoring = _metric_of_parameter_search(self.estimator)
        self.scorer = check_scoring(self.estimator, scoring)

    def score(self, subsets: Sequence[list[int]], terms: Sequence[Term] = ()) -> FoldScores:
        """Fit each fold on its subset. Folds in which the metric is undefined do not count.

        The `terms` belong to the built-in trees, so they are not used.
        """
        scores = np.array(list(self.cv.budget.map(self._score_fold, self.cv.folds, subsets)))
        if np.isnan(scores).all():
            raise ValueError("scoring gave NaN in every fold, so it cannot choose among subsets.")
        return FoldScores(float(np.nanmean(scores)), scores)

    def standard_error(self, result: FoldScores, other: FoldScores | None = None) -> float:
        """The standard error, over the folds, of a score or of the difference between two."""
        scores = result.by_fold if other is None else result.by_fold - other.by_fold
        scores = scores[~np.isnan(scores)]
        if len(scores) < 2:
            return 0.0
        return float(scores.std(ddof=1) / np.sqrt(len(scores)))

    def shown(self, result: FoldScores) -> tuple[float, float]:
        """The score and its standard error, as the user sees them."""
        return result.score, self.standard_error(result)

    def tolerance(self, score: float) -> float:
        """The loss that is not worth having."""
        return _TOLERANCE * abs(score)

    def _score_fold(self, fold: Fold, subset: list[int]) -> float:
        source = fold.dataset.source[fold.rows]  # each of the fold's rows, as a position in the user's table
        if self.reads_bins:
            X = fold.bins(sorted(subset))[0].T
        else:
            X = block_of(self.table, source, np.sort(fold.dataset.columns[subset]))
        rows_of_X = X.iloc if isinstance(X, pd.DataFrame) else X
        y = self.y[source]

        # The model sees the rows in the user's order, which may be that of time.
        n_train = len(fold.train)
        train = np.argsort(source[:n_train])
        test = n_train + np.argsort(source[n_train:])

        weight = fold.dataset.given_weight[fold.rows]
        fit_arguments = {}
        score_arguments = {}
        if self.takes_weights:
            fit_arguments[_weight_parameter(self.estimator)] = weight[train]
            score_arguments["sample_weight"] = weight[test]
        else:
            train, test = _in_true_shares(train, weight[train]), _in_true_shares(test, weight[test])
        with one_thread("openmp"):
            try:
                model = clone(self.estimator).fit(rows_of_X[train], y[train], **fit_arguments)
            except (ValueError, KeyError, IndexError) as error:
                raise SubsetError(
                    f"The estimator failed on {len(subset)} of the columns. It is given subsets of the columns, so it "
                    f"cannot name any. If it needs a least number, set n_features_to_select. It said: {error}"
                ) from error
            return float(self.scorer(model, rows_of_X[test], y[test], **score_arguments))


def _in_true_shares(rows: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """As many rows, each drawn as often as its weight says, for a model that may take no weights.

    Rows weigh differently if they stand for their copies, or for those that a sample left out.
    """
    steps = (np.arange(len(rows)) + 0.5) * weight.mean()
    return rows[np.searchsorted(np.cumsum(weight), steps)]


def _histogram_boosting(regression: bool) -> Any:
    if regression:
        return HistGradientBoostingRegressor(random_state=0)
    return HistGradientBoostingClassifier(random_state=0)


def _metric_of_parameter_search(search: Any) -> Any:
    """The metric of, say, a `GridSearchCV`. It must be named, since that class's `score` takes no weights."""
    if search.scoring:
        return search.scoring
    return "accuracy" if is_classifier(search) else "r2"


def _weight_parameter(estimator: Any) -> str:
    """The keyword by which `fit` takes weights. With metadata routing, a pipeline passes them on itself."""
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, last_step = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last_step)}"
    for parameter in signature(estimator.fit).parameters.values():
        if parameter.name == "sample_weight" or parameter.kind == parameter.VAR_KEYWORD:
            return "sample_weight"
    raise ValueError(f"sample_weight was given, but {type(estimator).__name__}.fit does not take it.")
