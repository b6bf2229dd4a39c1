"""All regions share one set of folds and of weights, so that their held-out losses can be compared and added."""

from copy import copy
from dataclasses import replace

import numpy as np

from thesis.tools.core.scoring import BoostedCV, CVResult
from thesis.tools.core.splits import Split
from thesis.tools.local.regions import ScoredSubset


def half_balanced(cv: BoostedCV) -> BoostedCV:
    """The same folds, with weights halfway between the user's and those that balance the classes.

    A region's model is judged by its errors, where each row counts alike, and by the AUC, where each class does.
    With balanced classes, a column that only clears common rows of a false alarm would seem worth nothing.
    """
    dataset = cv.dataset
    halfway = np.sqrt(dataset.weight * dataset.given_weight)
    reweighted = copy(dataset)
    reweighted.weight = np.maximum(1, np.rint(halfway * dataset.weight.mean() / halfway.mean())).astype(np.int64)
    return BoostedCV(reweighted, [(fold.train, fold.test) for fold in cv.folds], cv.budget)


class SharedFolds:
    """The folds of `cv`, which cross-validates all rows. A region's losses are put on the scale of that one's."""

    def __init__(self, cv: BoostedCV) -> None:
        self.cv = cv

    def within(self, rows: np.ndarray) -> list[Split]:
        """The folds, by places among some rows. One that has no training row or no held-out row there is dropped."""
        splits = []
        for fold in self.cv.folds:
            train = np.flatnonzero(np.isin(rows, fold.train))
            test = np.flatnonzero(np.isin(rows, fold.test))
            if len(train) and len(test):
                splits.append((train, test))
        return splits

    def region_cv(self, rows: np.ndarray, read: list[int]) -> BoostedCV:
        """Cross-validates a region. Its data set holds its rows alone, binned anew, since they may fill few bins."""
        whole = self.cv.dataset
        part = whole
        if len(rows) < len(whole.rows):
            part = replace(
                whole,
                rows=whole.rows[rows],
                source=whole.source[rows],
                target=whole.target[rows],
                given_weight=whole.given_weight[rows],
                groups=None if whole.groups is None else whole.groups[rows],
                times=None if whole.times is None else whole.times[rows],
            )
            part.outputs = whole.outputs[rows]
            part.weight = whole.weight[rows]
        return BoostedCV(part, self.within(rows), self.cv.budget, read)

    def by_row(self, region_cv: BoostedCV, values: np.ndarray) -> np.ndarray:
        """Sum `values` (held-out rows, outputs) for each of a region's rows, on the scale of the losses."""
        weighted = region_cv.weight * values.sum(axis=1)
        return np.bincount(region_cv.rows, weighted, len(region_cv.dataset.rows)) / self.cv.variance

    def losses(self, region_cv: BoostedCV, predictions: np.ndarray) -> np.ndarray:
        """The squared error of each of a region's rows under some held-out predictions."""
        return self.by_row(region_cv, (region_cv.outputs - predictions) ** 2)

    def scored(self, rows: np.ndarray, region_cv: BoostedCV, columns: list[int], result: CVResult) -> ScoredSubset:
        """A subset with the losses of its `result` in a region. A row outside the region has none."""
        losses = np.zeros(len(self.cv.dataset.rows))
        losses[rows] = self.losses(region_cv, result.predictions)
        return ScoredSubset(columns, losses)
