"""AUC, average precision and R², under many weightings of the same rows at once.

`weights` has the shape (weightings, rows), and each function returns a score for each weighting.
"""

import numpy as np

from thesis.tools.core.numerics import TINY


def _by_threshold(is_sought: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the sought rows and of the others at each distinct chance, from the highest."""
    order = np.argsort(-chances, kind="stable")
    starts = np.flatnonzero(np.diff(chances[order], prepend=np.inf))
    weights = weights[:, order]
    sought = np.add.reduceat(weights * is_sought[order], starts, axis=1)
    return sought, np.add.reduceat(weights, starts, axis=1) - sought


def auc(is_sought: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sought, others = _by_threshold(is_sought, chances, weights)
    sought_above = sought.cumsum(axis=1) - sought / 2  # a tie counts half
    return (others * sought_above).sum(axis=1) / (sought.sum(axis=1) * others.sum(axis=1))


def average_precision(is_sought: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    sought, others = _by_threshold(is_sought, chances, weights)
    precision = sought.cumsum(axis=1) / (sought + others).cumsum(axis=1)
    return (precision * sought).sum(axis=1) / sought.sum(axis=1)


def r_squared(truth: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    unit = max(np.abs(truth).max(), TINY)  # so that no square overflows
    errors = (truth - predictions) / unit
    truth = truth / unit
    means = weights @ truth / weights.sum(axis=1)
    return 1 - weights @ errors**2 / (weights * (truth - means[:, None]) ** 2).sum(axis=1)
