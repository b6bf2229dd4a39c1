"""Rows of numbers that hold the sum or the mean of other rows. `values` is (rows, columns), with NaN for no number."""

from typing import NamedTuple

import numpy as np
import pandas as pd

FEW_LABELS = 2  # a table with no subtotals has at most a sum and a mean
_MAX_SECTIONS = 5000  # with more, `average` is a level of an ordinary column
_MIN_SHARE_ADDING_UP = 0.8  # of many labelled rows; if the label is an ordinary level, only some add up, by chance
_UNLABELLED_ROWS = 2  # rows at the end that are checked even without a label: a sum and a mean
_FEW_ROWS = 5  # among no more, a row may well equal the sum of the others by chance
_SUM_ROUNDING = 1e-3  # relative to the sum
_MEAN_ROUNDING = 1e-2  # relative to the standard deviation


class _Statistic(NamedTuple):
    """The sum or the mean of each column, and how far a rounded copy of it may be off."""

    value: np.ndarray
    tolerance: np.ndarray

    def compare(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns in which a row agrees with it, and those in which the two could be compared."""
        compared = np.isfinite(row) & (self.tolerance > 0)
        agrees = compared & (np.abs(row - self.value) <= self.tolerance)
        return agrees, compared


def _sum_and_mean(values: np.ndarray) -> list[_Statistic]:
    count = np.isfinite(values).sum(axis=0)
    total = np.nansum(values, axis=0)
    mean = total / count
    deviation = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / count)
    return [_Statistic(total, _SUM_ROUNDING * np.abs(total)), _Statistic(mean, _MEAN_ROUNDING * deviation)]


def _agrees_in_most_columns(row: np.ndarray, statistics: list[_Statistic]) -> bool:
    for statistic in statistics:
        agrees, compared = statistic.compare(row)
        if 2 * agrees.sum() > compared.sum():
            return True
    return False


def summarise(rows: np.ndarray, samples: np.ndarray) -> bool:
    """Whether any of the `rows` holds the sum, the mean or the median of the `samples`, as rounding leaves them.

    They may differ from column to column, as when a row of totals gives the mean of a rate.
    """
    total, mean = _sum_and_mean(samples)
    median = _Statistic(pd.DataFrame(samples).median().to_numpy(), mean.tolerance)
    for row in rows:
        places = [len(f"{value:.10g}".partition(".")[2]) for value in row]
        rounding = 0.5 * 10.0 ** -np.array(places) * (mean.tolerance > 0)
        statistics = [_Statistic(one.value, np.fmax(one.tolerance, rounding)) for one in (total, mean, median)]
        agrees, compared = np.any([statistic.compare(row) for statistic in statistics], axis=0)
        is_new = ~(samples == row).any(axis=0)  # an ordinary sample is near the median of small whole numbers
        if 2 * agrees.sum() > compared.sum() and (agrees & is_new).any():
            return True
    return False


def labelled_sums(values: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Which labelled rows hold the sum or the mean of all the samples, or of those since the last label."""
    adds_up = np.zeros(len(values), bool)
    rows = np.flatnonzero(labelled).tolist()
    if not 0 < len(rows) <= _MAX_SECTIONS:
        return adds_up
    has_sections = len(rows) > FEW_LABELS
    shortest_section = 2 if has_sections else _FEW_ROWS + 1
    of_all_samples = _sum_and_mean(values[~labelled])
    section_start = 0
    for row in rows:
        section = values[section_start:row]
        if _agrees_in_most_columns(values[row], of_all_samples):
            adds_up[row] = True
        elif len(section) >= shortest_section:
            adds_up[row] = _agrees_in_most_columns(values[row], _sum_and_mean(section))
        section_start = row + 1
    if has_sections and adds_up.sum() <= _MIN_SHARE_ADDING_UP * len(rows):
        adds_up[:] = False
    return adds_up


def _agrees_in_all_columns(row: np.ndarray, statistics: list[_Statistic], samples: np.ndarray) -> bool:
    """At least two of the row's values must be new, since a value that a sample has too proves little."""
    is_new = ~(samples == row).any(axis=0)
    for statistic in statistics:
        agrees, compared = statistic.compare(row)
        if (agrees == compared).all() and (agrees & is_new).sum() > 1:
            return True
    return False


def unlabelled_sums(values: np.ndarray) -> np.ndarray:
    """Which of the last rows hold, in every column, the sum or the mean of those above."""
    adds_up = np.zeros(len(values), bool)
    fewest_samples = max(_FEW_ROWS + 1, len(values) - _UNLABELLED_ROWS)
    for n_samples in range(fewest_samples, len(values)):
        samples = values[:n_samples]
        statistics = _sum_and_mean(samples)
        for row in range(n_samples, len(values)):
            if _agrees_in_all_columns(values[row], statistics, samples):
                adds_up[row] = True
    return adds_up
