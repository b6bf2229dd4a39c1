"""All regions share one data set and one set of folds, so that their held-out losses can be compared and added."""

import numpy as np

from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split


class SharedFolds:
    """The folds of `cv`, which cross-validates all rows. A region's losses are put on the scale of that one's."""

    def __init__(self, cv: BoostedCV) -> None:
        self.cv = cv

    def within(self, rows: np.ndarray) -> list[Split]:
        """The folds, narrowed to some rows. One that is left with no training row or no held-out row is dropped."""
        splits = []
        for fold in self.cv.folds:
            train = np.intersect1d(fold.train, rows)
            test = np.intersect1d(fold.test, rows)
            if len(train) and len(test):
                splits.append((train, test))
        return splits

    def by_row(self, region_cv: BoostedCV, values: np.ndarray) -> np.ndarray:
        """Sum a region's `values` (held-out rows, outputs) for each row of the data set, on the scale of the losses."""
        weighted = region_cv.weight * values.sum(axis=1)
        n_rows = len(self.cv.dataset.rows)
        return np.bincount(region_cv.rows, weighted, n_rows) / self.cv.variance

    def losses(self, region_cv: BoostedCV, predictions: np.ndarray) -> np.ndarray:
        """Each row's squared error under a region's held-out predictions. A row outside the region has none."""
        return self.by_row(region_cv, (region_cv.outputs - predictions) ** 2)
