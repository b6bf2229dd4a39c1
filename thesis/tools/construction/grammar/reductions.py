"""The aggregates of one query, in NumPy and in float64. `aggregates` computes the same for the search, in bulk."""

import numpy as np
import pandas as pd


class ByRow:
    """Reduces a value for each of some records to one for each row. The records of one row must be adjacent.

    A row with no record gets 0 from `total` and `distinct`, and NaN from the others.
    """

    def __init__(self, owner: np.ndarray, n_rows: int) -> None:
        self.owner = owner
        self.n_rows = n_rows
        self.counts = np.bincount(owner, minlength=n_rows).astype(float)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner, values, self.n_rows).astype(float)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.total(values) / _positive(self.counts)

    def least(self, values: np.ndarray) -> np.ndarray:
        first_records = np.flatnonzero(np.diff(self.owner, prepend=-1))
        least = np.full(self.n_rows, np.nan)
        least[self.counts > 0] = np.minimum.reduceat(values, first_records)
        return least

    def greatest(self, values: np.ndarray) -> np.ndarray:
        return -self.least(-values)

    def distinct(self, values: np.ndarray) -> np.ndarray:
        """The number of different values."""
        is_repeat = pd.DataFrame({"owner": self.owner, "value": values}).duplicated().to_numpy()
        return self.total(~is_repeat)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The standard deviation."""
        return np.sqrt(self._variance(self._above_least(values)))

    def trend(self, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The slope of the least-squares line of the values against time."""
        values = self._above_least(values)
        times = self._above_least(times)
        covariance = self.mean(times * values) - self.mean(times) * self.mean(values)
        return covariance / _positive(self._variance(times))

    def earliest(self, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The value at the first time, or the mean of several that share it."""
        is_earliest = self._above_least(times) == 0
        n_earliest = np.where(self.counts > 0, self.total(is_earliest), np.nan)
        return self.total(values * is_earliest) / n_earliest

    def _above_least(self, values: np.ndarray) -> np.ndarray:
        """Values are measured from their row's least, so that equal ones have a spread and a trend of exactly 0."""
        return values - self.least(values)[self.owner]

    def _variance(self, values: np.ndarray) -> np.ndarray:
        return self.mean(values**2) - self.mean(values) ** 2


def _positive(divisors: np.ndarray) -> np.ndarray:
    """With NaN for those that are not above 0, so that a quotient is missing where it is undefined."""
    return np.where(divisors > 0, divisors, np.nan)


def compared(values: np.ndarray, operator: str, others: np.ndarray) -> np.ndarray:
    """The difference ("-") or the ratio ("/") of each row's two values. A ratio to 0 is missing."""
    if operator == "-":
        return values - others
    return values / np.where(others == 0, np.nan, others)
