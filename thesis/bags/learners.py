"""The two learners that the phase diagram can put on a kernel between bags."""

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from thesis.bags.machine import spread
from thesis.common.checks import check_number

LEARNERS = ("linear", "gaussian")
TUNED = "tuned"
_COSTS = (0.1, 1, 10, 100, 1000)  # among which C is tuned, for a kernel divided by its spread
_FOLDS = 5


def check_learner(learner: str, C: float | str) -> None:
    if learner not in LEARNERS:
        raise ValueError(f"learner must be 'linear' or 'gaussian', not {learner!r}.")
    if not isinstance(C, str):
        check_number(C, "C")
    elif C != TUNED:
        raise ValueError(f"C must be a number above 0, or {TUNED!r}, not {C!r}.")


def predict(gram: np.ndarray, y: np.ndarray, rows: np.ndarray, learner: str, C: float | str) -> np.ndarray:
    """Train on `gram` and `y`, and label the bags whose kernel values with the training bags are `rows`.

    Those values are the vector of slide 10. The "linear" learner is the SVM of question Q, whose output is linear in
    that vector. The "gaussian" learner is an SVM with a Gaussian kernel between such vectors.
    """
    if learner == "gaussian":
        gram, rows = _gaussian(gram, rows)
    scale = spread(gram)  # dividing by it suits the solver's tolerances, and C * scale keeps the same machine
    cost = _tuned(gram / scale, y) if C == TUNED else float(C) * scale
    return _labels(gram / scale, y, rows / scale, cost)


def _labels(gram: np.ndarray, y: np.ndarray, rows: np.ndarray, cost: float) -> np.ndarray:
    """By scikit-learn's SVM for two classes. Its checks would take longer than its arithmetic, so most are skipped."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm = SVC(kernel="precomputed", C=cost).fit(gram, y)
    decision = rows[:, svm.support_] @ svm.dual_coef_[0] + svm.intercept_[0]
    return np.where(decision >= 0, svm.classes_[1], svm.classes_[0])


def _gaussian(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian kernel between rows. Its width is the mean squared distance between the training rows."""
    centre = train.mean(axis=0)
    among = euclidean_distances(train - centre, squared=True)
    across = euclidean_distances(test - centre, train - centre, squared=True)
    width = among.mean() or 1.0
    return np.exp(-among / width), np.exp(-across / width)


def _tuned(gram: np.ndarray, y: np.ndarray) -> float:
    """The C with the fewest errors in a cross-validation on the training bags. Of equals, it is the smallest."""
    folds = min(_FOLDS, *np.unique(y, return_counts=True)[1])
    if folds < 2:
        raise ValueError("Tuning C needs at least four training bags.")
    errors = np.zeros(len(_COSTS))
    for train, held in StratifiedKFold(folds).split(gram, y):
        for i, cost in enumerate(_COSTS):
            labels = _labels(gram[np.ix_(train, train)], y[train], gram[np.ix_(held, train)], cost)
            errors[i] += np.sum(labels != y[held])
    return _COSTS[errors.argmin()]
