"""A Gaussian process that grows one column at a time, and says what further columns would add.

Its kernel sees curves and interactions, as the thesis's neighbours and its SVM do. The kernels of a few rows, the
landmarks, stand in for those of all rows (Nyström's method).
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from thesis.tools.core.numerics import NEGLIGIBLE

NOISE = 2.0  # the variance that the kernel leaves to noise, as a multiple of the variance that it models
# The kernel is exp(-γ d² / (columns + 3)), so the first few columns act almost linearly.
_GAMMA = 0.25
_UNSEEN_COLUMNS = 3
_MOST_DETAIL = 4  # more classes lie in smaller regions, so γ rises and the noise falls, by up to this factor
_GRID = 8  # values are rounded to this many steps in a standard deviation, so that few exponentials are needed
_JITTER = 1e-6  # keeps the landmarks' kernel positive definite


class TermPrediction(NamedTuple):
    """A term of the boosted model. It takes part in the kernel once all its columns do."""

    columns: set[int]
    values: np.ndarray  # (n, outputs) what it predicts


class KernelFit(NamedTuple):
    """The process, fitted to one set of columns."""

    gaussian: np.ndarray  # (n, landmarks) the Gaussian part of the kernel
    features: np.ndarray  # (n, landmarks) the whole kernel, times the root of each row's weight
    factor: np.ndarray  # the lower Cholesky factor of the features' penalised Gram matrix
    log_evidence: float  # for each cell of Y


class _Gaps(NamedTuple):
    """One column's part of the squared distances. Its rounded values are few, so each is listed once."""

    squares: np.ndarray  # (values, landmarks)
    value_of_row: np.ndarray  # (n,) an index into `squares`


class GrowingKernel:
    """Predicts Y (n, outputs) from some of the standardised columns of Z (n, d). Its first rows are the landmarks."""

    def __init__(
        self, Z: np.ndarray, Y: np.ndarray, weight: np.ndarray, terms: list[TermPrediction], n_landmarks: int
    ) -> None:
        self.Z = Z
        self.Z_squared = Z**2
        self.landmarks = Z[:n_landmarks]
        self.root_weight = np.sqrt(weight)[:, None]
        self.Y = Y * self.root_weight
        self.terms = terms
        self.detail = np.clip(Y.shape[1] - 1, 1, _MOST_DETAIL)
        self.chosen: list[int] = []
        self.distances = np.zeros((len(Z), len(self.landmarks)))  # squared, in the chosen columns
        self._known_gaps: dict[int, _Gaps] = {}

    def add(self, column: int) -> None:
        self.chosen.append(column)
        gaps = self._gaps(column)
        self.distances += gaps.squares[gaps.value_of_row]

    @property
    def _gamma(self) -> float:
        """γ for one column more than has been chosen, so that fits with and without that column compare fairly."""
        return _GAMMA * self.detail / (len(self.chosen) + 1 + _UNSEEN_COLUMNS)

    def fit(self) -> KernelFit:
        """Fit the chosen columns."""
        return self._fit(np.exp(-self._gamma * self.distances), set(self.chosen))

    def gain(self, current: KernelFit, columns: tuple[int, ...]) -> float:
        """What the log-evidence of the `current` fit would gain from these columns, for each of them."""
        gaussian = current.gaussian
        for column in columns:
            gaps = self._gaps(column)
            gaussian = gaussian * np.exp(-self._gamma * gaps.squares)[gaps.value_of_row]
        extended = self._fit(gaussian, {*self.chosen, *columns})
        return (extended.log_evidence - current.log_evidence) / len(columns)

    def slopes(self, current: KernelFit) -> np.ndarray:
        """(d,) how fast the error would fall as each column began to count in the distances.

        The coefficients are held fixed, which makes this a cheap, rough guide to every column's `gain`.
        """
        coefficients = cho_solve((current.factor, True), current.features.T @ self.Y)
        residuals = (self.Y - current.features @ coefficients) * self.root_weight
        pull = (residuals @ coefficients.T) * current.gaussian  # (n, landmarks)
        # The slope is -Σ pull · (z - landmark)². With the square expanded, it takes three matrix products.
        cross_terms = 2 * ((pull.T @ self.Z) * self.landmarks).sum(axis=0)
        square_terms = pull.sum(axis=1) @ self.Z_squared + pull.sum(axis=0) @ self.landmarks**2
        return cross_terms - square_terms

    def _gaps(self, column: int) -> _Gaps:
        if column not in self._known_gaps:
            rounded = np.rint(self.Z[:, column] * _GRID) / _GRID
            values, value_of_row = np.unique(rounded, return_inverse=True)
            of_landmarks = values[value_of_row[: len(self.landmarks)]]
            self._known_gaps[column] = _Gaps((values[:, None] - of_landmarks) ** 2, value_of_row)
        return self._known_gaps[column]

    def _fit(self, gaussian: np.ndarray, columns: set[int]) -> KernelFit:
        n_landmarks = len(self.landmarks)
        features = gaussian + 1
        for term in self.terms:
            if term.columns <= columns:
                features += term.values @ term.values[:n_landmarks].T
        prior = NOISE / self.detail * (features[:n_landmarks] + _JITTER * np.eye(n_landmarks))
        features *= self.root_weight
        factor = np.linalg.cholesky(features.T @ features + prior)

        projection = solve_triangular(factor, features.T @ self.Y, lower=True, check_finite=False)
        unexplained = (self.Y**2).sum() - (projection**2).sum()
        log_determinant = 2 * np.log(np.diag(factor) / np.diag(np.linalg.cholesky(prior))).sum()
        flexibility = log_determinant / (self.root_weight**2).sum()
        return KernelFit(gaussian, features, factor, log_evidence=-np.log(unexplained + NEGLIGIBLE) - flexibility)
