"""Ridge regression that grows one column at a time, and knows what each other column would add."""

import numpy as np

# The penalty, in units of a column's variance, is 0.03 + 150 / rows.
_LEAST_PENALTY = 0.03
_PENALTY_ROWS = 150
_EXACT_COPY = 0.9995  # the correlation of a column with itself in other units


class GrowingRidge:
    """Predicts Y (n, outputs) from some of the standardised columns of Z (n, d).

    A pivoted Cholesky factorisation keeps every column's gain up to date, so nothing is ever refitted.
    """

    def __init__(self, Z: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> None:
        n_columns = Z.shape[1]
        self.Z = Z
        self.row_share = weight / weight.sum()
        self.penalty = _LEAST_PENALTY + _PENALTY_ROWS / weight.sum()
        # Each column's covariance with Y, and its penalised variance, given the columns added so far.
        self.covariance = Z.T @ (Y * self.row_share[:, None])
        self.variance = np.full(n_columns, 1 + self.penalty)
        self.factors = np.zeros((0, n_columns))  # a row of the Cholesky factor for each column added
        self.is_spent = np.zeros(n_columns, bool)  # whether a column was added, or is an exact copy of one that was

    @property
    def gains(self) -> np.ndarray:
        """(d,) how far the penalised loss would fall if each column were added."""
        return (self.covariance**2).sum(axis=1) / self.variance

    def add(self, column: int) -> None:
        correlations = (self.Z[:, column] * self.row_share) @ self.Z
        pivot = np.sqrt(self.variance[column])
        factor = (correlations - self.factors[:, column] @ self.factors) / pivot
        self.covariance -= np.outer(factor, self.covariance[column] / pivot)
        self.variance = np.maximum(self.variance - factor**2, self.penalty)
        self.factors = np.vstack([self.factors, factor])
        self.is_spent |= np.abs(correlations) >= _EXACT_COPY
        self.is_spent[column] = True
