"""The test against chance: whether a guess that was made without some rows goes with their target."""

import numpy as np
from scipy import special

from thesis.core.dataset import Dataset

LEVEL = 0.005  # of each test against chance. A fit makes about six, and must stay well under 5% in all
_FOLD_OVERLAP = 3.0  # rows predict each other across folds, which doubles a held-out sum's variance and skews it


def z_score(dataset: Dataset, guess: np.ndarray, truth: np.ndarray, rows: np.ndarray, by_group: bool = True) -> float:
    """Of the sum of `guess` times `truth`, which are centred, and have a line for each of `rows`.

    The variance is the larger of two estimates, since either is fooled when a rare value meets a rare class.
    """
    products = (guess * truth).sum(axis=1, keepdims=True)
    if_independent = (np.einsum("ia,ib->ab", guess, guess) * np.einsum("ia,ib->ab", truth, truth)).sum() / len(rows)
    variance = max((products**2).sum() * dataset.inflation(products, rows, by_group), if_independent, 1e-300)
    return float(products.sum() / np.sqrt(variance))


def p_value(dataset: Dataset, guess: np.ndarray, truth: np.ndarray, rows: np.ndarray) -> float:
    """The same for cross-validated predictions, as a one-sided p-value."""
    return float(special.ndtr(-z_score(dataset, guess, truth, rows) / np.sqrt(_FOLD_OVERLAP)))
