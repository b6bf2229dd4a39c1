"""The search, repeated with rows held out. They say how many sets pay, and whether a plain list does as well."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.search.growth import Limits, SetGrowth
from thesis.tools.construction.search.lists import QueryList
from thesis.tools.construction.search.sets import QuerySet
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import LEAST_ERROR
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split

_MANY_ROWS = 300  # once so many rows are held out, no further fold is searched
# The search ends after so many useless sets in a row. Few held-out rows need more to show that nothing is left.
_PATIENCE = 2
_PATIENCE_WITH_FEW_ROWS = 3
_TIME_SHARE = 0.7  # of the time, by which the folds' searches end
_MOST_FEATURE_COST = 0.002  # the share of the variance that a feature must explain on held-out rows, if they are few
_DECIMALS = 9  # scores are compared to so many, so that rounding errors decide nothing


class Validation(NamedTuple):
    """What the held-out rows say."""

    n_sets: int  # the number that did best, which may be 0
    sizes: pd.DataFrame  # the constructor's `sizes_`
    held_out: int  # rows
    p_value: float
    lead: float  # of that many sets over the list of plain queries, in standard errors
    mixed_lead: float  # of the list that may hold other queries too, over that same list
    sets: list[list[QuerySet]]  # the first set of each fold, then the second of each, and so on


class _Size(NamedTuple):
    """A row of the constructor's `sizes_`."""

    sets: int
    features: float  # the mean over the folds
    explained: float  # the share of the variance of the held-out rows


class _Folds:
    """A search in the training rows of each of some splits. Held-out rows come fold after fold, as in `cv.rows`."""

    def __init__(self, grammar: Grammar, dataset: Dataset, splits: list[Split], limits: Limits) -> None:
        self.cv = BoostedCV(dataset, splits, limits.budget)
        self.growths = [SetGrowth(grammar, dataset, fold.train, limits) for fold in self.cv.folds]
        self.sets: list[list[QuerySet]] = []  # for each round, the set that each fold added
        self.predictions: list[np.ndarray] = []  # after each round
        explained = self.cv.calibrated(self._predict()).score if limits.included else 0.0
        self.sizes = [_Size(sets=0, features=0.0, explained=explained)]

    def add_sets(self, growths: list[SetGrowth], time_is_up: Callable[[], bool]) -> None:
        """One round, in which each of these folds adds a set."""
        for growth in growths:
            growth.add_set(hints=[], time_is_up=time_is_up)
        self.sets.append([growth.sets[-1] for growth in growths])
        self.predictions.append(self._predict())
        n_features = float(np.mean([len(growth.features) for growth in self.growths]))
        explained = self.cv.calibrated(self.predictions[-1]).score
        self.sizes.append(_Size(len(self.sets), n_features, explained))

    def best_size(self) -> int:
        """The number of sets that explains most, after what they and their features must pay.

        A feature pays as in Akaike's criterion. A set pays too, or one that brings no feature would always be welcome.
        """
        n_rows = len(self.cv.rows)
        feature_cost = min(_MOST_FEATURE_COST, 2 / n_rows)
        set_cost = 0.5 / n_rows
        net_scores = [size.explained - feature_cost * size.features - set_cost * size.sets for size in self.sizes]
        return int(np.round(net_scores, _DECIMALS).argmax())

    def _predict(self) -> np.ndarray:
        pairs = zip(self.growths, self.cv.folds, strict=True)
        return np.concatenate([growth.predict(fold.test) for growth, fold in pairs])

    def predict_by_list(self, find_list: Callable[[SetGrowth], QueryList]) -> np.ndarray:
        """The held-out predictions of the list that each fold finds."""
        pairs = zip(self.growths, self.cv.folds, strict=True)
        return np.concatenate([find_list(growth).predictions[fold.test] for growth, fold in pairs])

    def lead(self, predictions: np.ndarray, others: np.ndarray) -> float:
        """How far the score of some held-out predictions is above that of others, in standard errors."""
        first = self.cv.calibrated(predictions)
        second = self.cv.calibrated(others)
        standard_error = self.cv.standard_error(first, second)
        return round(first.score - second.score, _DECIMALS) / (standard_error + LEAST_ERROR)


def validate(grammar: Grammar, dataset: Dataset, splits: list[Split], limits: Limits) -> Validation:
    """Add sets in as many folds as it takes to hold out many rows, until those rows stop gaining from them."""
    rows_held_out = np.cumsum([len(test) for _, test in splits])
    n_folds = np.searchsorted(rows_held_out, _MANY_ROWS) + 1
    folds = _Folds(grammar, dataset, splits[:n_folds], limits)
    _add_sets_while_they_pay(folds, partial(limits.budget.time_is_up, _TIME_SHARE))
    n_sets = folds.best_size()

    # There is one test, of all that was tried, so that no choice can flatter it. Its list has the lower bar, since
    # queries that are too weak to be features still add to the test's power.
    by_every_size = np.mean(folds.predictions, axis=0)
    by_lenient_list = folds.predict_by_list(partial(SetGrowth.mixed_list, wary=False))
    p_value = folds.cv.p_value((by_every_size + by_lenient_list) / 2)

    by_sets = folds.predictions[max(n_sets, 1) - 1]
    by_plain_list = folds.predict_by_list(SetGrowth.plain_list)
    return Validation(
        n_sets=n_sets,
        sizes=pd.DataFrame(folds.sizes),
        held_out=len(folds.cv.rows),
        p_value=p_value,
        lead=folds.lead(by_sets, by_plain_list),
        mixed_lead=folds.lead(folds.predict_by_list(SetGrowth.mixed_list), by_plain_list),
        sets=folds.sets,
    )


def _add_sets_while_they_pay(folds: _Folds, time_is_up: Callable[[], bool]) -> None:
    """Every fold gets a first set, even if the time is up."""
    patience = _PATIENCE if len(folds.cv.rows) >= _MANY_ROWS else _PATIENCE_WITH_FEW_ROWS
    folds.add_sets(folds.growths, time_is_up)
    while len(folds.sets) < folds.best_size() + patience and not time_is_up():
        incomplete = [growth for growth in folds.growths if not growth.is_complete]
        if not incomplete:
            break
        folds.add_sets(incomplete, time_is_up)
