"""The one test against chance: whether some guesses go with what a model left unexplained in held-out rows.

A guess is a function of a column, a cell of a group of columns, or a prediction. Its products with the residuals are
summed, and the sum is divided by its standard deviation. That is the larger of two estimates: from the products
themselves, and as if guess and residual were independent. Either alone is fooled when a rare value meets a rare class.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from thesis.tools.core import series
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import LEAST_VARIANCE, NEGLIGIBLE, TINY, sums_by

SIGNIFICANCE_LEVEL = 0.005  # of each test against chance. A fit makes about six, and must stay well under 5% in all
_FOLD_OVERLAP = 3.0  # rows predict each other across folds, which doubles a held-out sum's variance and skews it
_SLOWEST_WAVES = 15  # rows; set on unrelated random walks, whose level fewer would not keep
_WORTH_A_LOOK = np.log(0.05)  # dependent rows can only raise a p-value, so larger ones are left as they are
_LEAST_EIGENVALUE = 1e-6  # of a correlation matrix; in a direction with less, some vectors only repeat the others
_SUBNORMAL = 1e-320  # keeps a logarithm finite, and changes no probability above TINY


def squared_z_scores(sums: np.ndarray, observed_variance: np.ndarray, if_independent: np.ndarray) -> np.ndarray:
    """Each sum's squared z-score, by the larger of the two estimates of its variance."""
    return sums**2 / (np.maximum(observed_variance, if_independent) + LEAST_VARIANCE)


def log_tail(statistic: np.ndarray | float, degrees: np.ndarray | int) -> np.ndarray:
    """The logarithm of chi-square's upper tail. Where that underflows, it is Chernoff's bound."""
    statistic = np.maximum(statistic, NEGLIGIBLE)
    degrees = np.maximum(degrees, 1)
    tail = special.chdtrc(degrees, statistic)
    log_bound = (degrees - statistic + degrees * np.log(statistic / degrees)) / 2
    return np.where(tail > TINY, np.log(tail + _SUBNORMAL), log_bound)


def whitened(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some `vectors` (..., k, n) made uncorrelated with the least change, and each one's squared length (..., k).

    They are multiplied by the inverse square root of their correlation matrix. The squared lengths add up to its rank.
    A rare class stays in a vector of its own, where its variance is well estimated.
    """
    gram = vectors @ vectors.swapaxes(-1, -2)
    scale = 1 / np.sqrt(np.einsum("...aa->...a", gram) + LEAST_VARIANCE)
    correlations = gram * scale[..., None] * scale[..., None, :]
    eigenvalues, axes = np.linalg.eigh(correlations)
    kept = eigenvalues > _LEAST_EIGENVALUE
    stretch = kept / np.sqrt(np.maximum(eigenvalues, _LEAST_EIGENVALUE))
    inverse_root = (axes * stretch[..., None, :]) @ axes.swapaxes(-1, -2)
    white = (inverse_root * scale[..., None, :]) @ vectors
    squared_lengths = (axes**2 * kept[..., None, :]).sum(axis=-1)
    return white, squared_lengths


def log_p_values(dataset: Dataset, guesses: np.ndarray, residuals: np.ndarray, by_group: bool = True) -> np.ndarray:
    """Test each candidate's centred `guesses` (candidates, k, n) against the weighted `residuals` (n, outputs).

    Once both are whitened, a candidate's k x outputs squared z-scores add up to a chi-square statistic.
    """
    n = len(residuals)
    guesses, guess_lengths = whitened(guesses)
    truth, truth_lengths = whitened(residuals.T)
    sums = guesses @ truth.T
    pair_lengths = guess_lengths[..., None] * truth_lengths
    observed_variance = guesses**2 @ truth.T**2 / (pair_lengths + LEAST_VARIANCE)
    squares = squared_z_scores(sums, observed_variance, if_independent=np.array(1 / n))
    statistic = squares.sum(axis=(1, 2))
    degrees = np.rint(guess_lengths.sum(axis=1) * truth_lengths.sum())

    if dataset.groups is not None or dataset.times is not None:
        for candidate in np.flatnonzero(log_tail(statistic, degrees) < _WORTH_A_LOOK):
            deflated = _deflated(dataset, statistic[candidate], guesses[candidate].T, truth.T, by_group)
            statistic[candidate] = min([statistic[candidate], *deflated])
    return log_tail(statistic, degrees)


def _deflated(
    dataset: Dataset, statistic: float, guess: np.ndarray, truth: np.ndarray, by_group: bool
) -> Iterator[float]:
    """For each kind of dependence, what is left of the chi-square `statistic` of a whitened `guess` (n, k)."""
    sums = guess.T @ truth
    if dataset.groups is not None and by_group:
        n_groups = dataset.groups.max() + 1
        in_groups = np.vstack([sums_by(dataset.groups, guess * output[:, None], n_groups) for output in truth.T])
        if_independent = np.sqrt(guess.T**2 @ (truth**2).sum(axis=1) + LEAST_VARIANCE)
        covariance = in_groups.T @ in_groups / np.outer(if_independent, if_independent)
        squares, factors, _ = _by_direction(_z_scores(sums, if_independent, statistic), covariance)
        yield float(squares @ (1 / factors))
    if dataset.times is not None:
        in_time = np.argsort(dataset.times)
        lengths = np.linalg.norm(guess, axis=0) + NEGLIGIBLE
        yield _in_a_series(_z_scores(sums, lengths, statistic), guess[in_time] / lengths, truth[in_time])


def _z_scores(sums: np.ndarray, scales: np.ndarray, statistic: float) -> np.ndarray:
    """The `sums` (k, outputs) on the `scales` of their covariance, with squares that add up to the `statistic`.

    On any other scales, part of an inflated direction would spill into one that is not inflated, and count in full.
    """
    scaled = sums / scales[:, None]
    return scaled * np.sqrt(statistic / (scaled**2).sum())


def _in_a_series(z_scores: np.ndarray, guess: np.ndarray, truth: np.ndarray) -> float:
    """A true effect passes for a drift of the guess, so its memory is also measured on what the truth leaves of it.

    That takes the slowest waves out of a true drift too. They are worth some rows, which this second test pays for.
    """
    n_rows = len(guess)
    squares, factors, directions = _by_direction(z_scores, series.shift_covariance(guess, truth))
    by_chance = (guess - truth @ (truth.T @ guess)) @ directions
    bolder = series.memory_inflation(by_chance, truth)
    effective_rows = np.maximum(n_rows / factors, n_rows / bolder - _SLOWEST_WAVES)
    return float(squares @ effective_rows / n_rows)


def _by_direction(z_scores: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The squares of `z_scores` (k, outputs) along the axes of their covariance; each one's design effect; the axes.

    A column's line may be inflated many times, and its finest steps hardly at all. Their mean would fit neither.
    """
    factors, directions = np.linalg.eigh(covariance)
    return ((directions.T @ z_scores) ** 2).sum(axis=1), np.maximum(factors, 1), directions


def p_value(dataset: Dataset, guess: np.ndarray, truth: np.ndarray, rows: np.ndarray) -> float:
    """The one-sided test of cross-validated predictions. `guess` and `truth` are centred, of shape (rows, outputs)."""
    products = (guess * truth).sum(axis=1, keepdims=True)
    total = products.sum()
    observed_variance = (products**2).sum() * dataset.inflation(products, rows)
    guess_gram = np.einsum("ia,ib->ab", guess, guess)
    truth_gram = np.einsum("ia,ib->ab", truth, truth)
    if_independent = (guess_gram * truth_gram).sum() / len(rows)
    square = squared_z_scores(total, observed_variance, if_independent)
    z_score = np.sign(total) * np.sqrt(square / _FOLD_OVERLAP)
    return float(special.ndtr(-z_score))
