"""The one test against chance: whether some guesses go with what a model left unexplained in held-out rows.

A guess is a function of a column, a cell of a group of columns, or a prediction. Its products with the residuals are
summed, and the sum is divided by its standard deviation. That is the larger of two estimates: from the products
themselves, and as if guess and residual were independent. Either alone is fooled when a rare value meets a rare class.
"""

import numpy as np
from scipy import special

from thesis.tools.core.dataset import Dataset

LEVEL = 0.005  # of each test against chance. A fit makes about six, and must stay well under 5% in all
_FOLD_OVERLAP = 3.0  # rows predict each other across folds, which doubles a held-out sum's variance and skews it
_WORTH_A_LOOK = np.log(0.05)  # dependent rows can only raise a p-value, so larger ones are left as they are


def squares(sums: np.ndarray, own_variance: np.ndarray, if_independent: np.ndarray) -> np.ndarray:
    """Each sum's squared z-score."""
    return sums**2 / (np.maximum(own_variance, if_independent) + 1e-12)


def log_tail(statistic: np.ndarray | float, degrees: np.ndarray | int) -> np.ndarray:
    """The logarithm of chi-square's upper tail. Where that underflows, Chernoff's bound."""
    statistic, degrees = np.maximum(statistic, 1e-9), np.maximum(degrees, 1)
    tail, bound = special.chdtrc(degrees, statistic), (degrees - statistic + degrees * np.log(statistic / degrees)) / 2
    return np.where(tail > 1e-300, np.log(tail + 1e-320), bound)


def whitened(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lines of x (..., lines, n) made uncorrelated with the least change, and each one's squared length.

    The lengths add up to the rank. A rare class stays in a line of its own, where its variance is well estimated.
    """
    gram = x @ x.swapaxes(-1, -2)
    scale = 1 / np.sqrt(np.einsum("...aa->...a", gram) + 1e-12)
    values, axes = np.linalg.eigh(gram * scale[..., None] * scale[..., None, :])
    kept = values > 1e-6
    root = axes * (kept / np.sqrt(np.maximum(values, 1e-6)))[..., None, :] @ axes.swapaxes(-1, -2)
    return root * scale[..., None, :] @ x, (axes**2 * kept[..., None, :]).sum(axis=-1)


def log_p_values(dataset: Dataset, guesses: np.ndarray, residuals: np.ndarray, by_group: bool = True) -> np.ndarray:
    """For each candidate's centred `guesses` (candidates, any, n), against weighted `residuals` (n, outputs)."""
    (guesses, lengths), (truth, shares), n = whitened(guesses), whitened(residuals.T), len(residuals)
    own = guesses**2 @ truth.T**2 / (lengths[..., None] * shares + 1e-12)
    statistic = squares(guesses @ truth.T, own, np.array(1 / n)).sum(axis=(1, 2))
    degrees = np.rint(lengths.sum(axis=1) * shares.sum())
    if dataset.groups is not None or dataset.ordered:
        for k in np.flatnonzero(log_tail(statistic, degrees) < _WORTH_A_LOOK):
            products = (guesses[k].T[:, :, None] * truth.T[:, None]).reshape(n, -1)
            statistic[k] /= dataset.inflation(products, np.arange(n), by_group)
    return log_tail(statistic, degrees)


def p_value(dataset: Dataset, guess: np.ndarray, truth: np.ndarray, rows: np.ndarray) -> float:
    """One-sided, for cross-validated predictions. `guess` and `truth` are centred, with a line for each of `rows`."""
    products = (guess * truth).sum(axis=1, keepdims=True)
    if_independent = (np.einsum("ia,ib->ab", guess, guess) * np.einsum("ia,ib->ab", truth, truth)).sum() / len(rows)
    square = squares(products.sum(), (products**2).sum() * dataset.inflation(products, rows), if_independent)
    return float(special.ndtr(-np.sign(products.sum()) * np.sqrt(square / _FOLD_OVERLAP)))
