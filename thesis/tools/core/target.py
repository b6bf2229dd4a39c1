"""The target as the models see it: the outputs that they predict, and the weight of each row.

A target is an array of floats for regression, and otherwise of class numbers from 0.
"""

import numpy as np
from scipy.stats import rankdata

from thesis.tools.core.numerics import TINY

_MEAN_WEIGHT = 64  # weights are whole numbers, so that their sums are exact
_TINY_ROWS = 20  # a tiny class has fewer rows than this
_TINY_SHARE = 0.1  # and fewer than this share of the largest class's
_CLIP = 5.0  # standard deviations of a numeric target
_MOST_CLASSES = 100
_USUAL_CLASSES = 10
_ROWS_PER_CLASS = 5  # on average, at least, among more than the usual classes
_UNEVEN = 5  # times as many rows in the commonest level as in the rarest, as in the tail of a count
_HEAVY_TAIL = 50.0  # the kurtosis from which ranks count as much as values. That of house prices is 8 to 25


def is_numeric(target: np.ndarray) -> bool:
    """Whether this is a target for regression."""
    return target.dtype.kind == "f"


def task_of(target: np.ndarray) -> str:
    """The name of the task, as an estimator's `task_` holds it."""
    return "regression" if is_numeric(target) else "classification"


def too_many_for_classes(counts: np.ndarray) -> bool:
    """Whether levels with so many rows each are too many, too small or too uneven to be taken for classes unproved."""
    n_levels, n_rows = len(counts), counts.sum()
    if n_levels > min(_MOST_CLASSES, n_rows // 2):
        return True
    if n_levels > _USUAL_CLASSES and n_rows < _ROWS_PER_CLASS * n_levels:
        return True
    return bool(n_levels > 2 * _USUAL_CLASSES and counts.max() >= _UNEVEN * counts.min())


def may_be_codes(values: np.ndarray) -> bool:
    """Whether these distinct values, in rising order, are whole numbers at even steps, as numbered classes are."""
    return not (values % 1).any() and len(np.unique(np.diff(values))) <= 1


def _standardised(values: np.ndarray) -> np.ndarray:
    values = values / max(np.abs(values).max(), TINY)  # so that squares cannot overflow
    return (values - values.mean()) / max(values.std(), TINY)


def _tamed(quantity: np.ndarray) -> np.ndarray:
    """Standardise a quantity. One with a heavy tail is blended with its ranks, lest a few rows drown the rest."""
    values = _standardised(quantity)
    kurtosis = (values**4).mean()
    rank_share = min(kurtosis / _HEAVY_TAIL, 1.0) ** 2
    ranks = _standardised(rankdata(quantity))
    return _standardised(values.clip(-_CLIP, _CLIP) + ranks * rank_share)


def outputs_of(target: np.ndarray) -> np.ndarray:
    """What the models predict, of shape (n, outputs): a quantity, the second of two classes, or each of many."""
    if is_numeric(target):
        return _tamed(target)[:, None]
    n_classes = target.max() + 1
    indicated = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return (target[:, None] == indicated).astype(float)


def tiny_classes(label: np.ndarray) -> np.ndarray:
    """The classes too small to be weighted up, such as a mistyped label. None is, unless two others remain."""
    counts = np.bincount(label)
    is_tiny = (counts > 0) & (counts < _TINY_ROWS) & (counts < _TINY_SHARE * counts.max())
    tiny = np.flatnonzero(is_tiny)
    n_others = np.count_nonzero(counts) - len(tiny)
    return tiny if n_others >= 2 else tiny[:0]


def _balanced(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Every class weighs the same in all, but the rows of a tiny class weigh no more than the largest class's."""
    totals = np.bincount(label, weight)
    totals[tiny_classes(label)] = totals.max()
    return weight / totals[label]


def weights_of(target: np.ndarray, given_weight: np.ndarray) -> np.ndarray:
    """The weights that the models use: the user's, with the classes balanced, as positive whole numbers."""
    weight = given_weight if is_numeric(target) else _balanced(target, given_weight)
    whole = np.rint(weight * (_MEAN_WEIGHT / weight.mean()))
    return np.maximum(1, whole).astype(np.int64)
