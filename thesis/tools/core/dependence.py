"""Rows that are not independent: copies, subjects measured several times, and series."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.core.encoding import Encoded
from thesis.tools.core.numerics import NEGLIGIBLE, TINY
from thesis.tools.core.target import is_numeric

_COLUMNS_READ = 256  # enough to tell copies from coincidences, and series from shuffled rows
_ROWS_READ = 10_000  # a long series shows in its start
_LEAST_DISTINCT = 0.2  # a table with a smaller share of distinct rows is a table of counts, whose repeats are data
_SERIAL = 0.5  # the correlation of neighbouring rows that marks a series
_LEAST_SERIES = 30  # rows; in fewer, that correlation arises by chance
_SERIAL_SHARE = 0.1  # of the columns, which must also be series


class Copies(NamedTuple):
    """Two numberings of the rows, in each of which rows that are alike share a number."""

    same_columns: np.ndarray  # (n,) alike in every column
    same_row: np.ndarray  # (n,) alike in the target and the group too


def _varied_columns(encoded: Encoded) -> np.ndarray:
    """The first columns that are not constant."""
    return np.flatnonzero(np.ptp(encoded.ranks, axis=1))[:_COLUMNS_READ]


def _equal_pairs(numbers: np.ndarray) -> float:
    """How many pairs of rows have the same number."""
    counts = np.bincount(numbers).astype(float)
    return float((counts * (counts - 1)).sum() / 2)


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each row, shared by the rows that agree in both of these numberings."""
    numbers, _ = pd.factorize(first * (second.max() + 1) + second)
    return numbers


def far_more(count: float, by_chance: float) -> bool:
    """Whether a count is more than twice what chance would give, by three standard deviations of a Poisson count."""
    return bool(count > 2 * by_chance + 3 * np.sqrt(by_chance))


def copied_rows(encoded: Encoded, target: np.ndarray, groups: np.ndarray | None) -> Copies | None:
    """The copies among the rows; or None, unless there are far more than independent columns would give by chance."""
    n = len(target)
    same_columns, _ = pd.factorize(encoded.row_hashes)
    n_repeats = n - 1 - same_columns.max()
    if n_repeats == 0:
        return None
    same_target, _ = pd.factorize(target)
    same_row = _crossed(same_columns, same_target)
    if groups is not None:
        same_row = _crossed(same_row, groups)

    n_pairs = n * (n - 1) / 2
    agreement = [_equal_pairs(encoded.ranks[f]) / n_pairs for f in _varied_columns(encoded)]
    same_columns_by_chance = n_pairs * np.prod(agreement)
    same_rows_by_chance = same_columns_by_chance * _equal_pairs(same_target) / n_pairs
    if not far_more(_equal_pairs(same_row), same_rows_by_chance):
        return None
    is_table_of_counts = same_columns.max() < _LEAST_DISTINCT * n and same_columns_by_chance >= 1
    if is_table_of_counts:
        return None
    return Copies(same_columns, same_row)


def _lag_one_correlation(series: np.ndarray) -> np.ndarray:
    """The correlation of each value with the next, along the last axis."""
    centred = series - series.mean(axis=-1, keepdims=True)
    products = (centred[..., 1:] * centred[..., :-1]).sum(axis=-1)
    return products / np.maximum((centred**2).sum(axis=-1), NEGLIGIBLE)


def _is_sorted(target: np.ndarray) -> bool:
    """Whether the target only rises or only falls, or each class comes in one run."""
    steps = np.diff(target)
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    return not is_numeric(target) and np.count_nonzero(steps) == target.max()


def _likeness_of_neighbours(target: np.ndarray) -> float:
    """How alike the targets of neighbouring rows are: by the correlation of their ranks, or by Cohen's kappa."""
    if is_numeric(target):
        return float(_lag_one_correlation(pd.Series(target).rank().to_numpy()))
    agreement = np.mean(np.diff(target) == 0)
    by_chance = ((np.bincount(target) / len(target)) ** 2).sum()
    return float((agreement - by_chance) / (1 - by_chance))


def _share_of_serial_columns(encoded: Encoded, target: np.ndarray) -> float:
    """The share of the columns in which neighbouring rows are alike, beyond what their classes explain."""
    varied = _varied_columns(encoded)
    if not len(varied):
        return 0.0
    columns = pd.DataFrame(encoded.ranks[varied, :_ROWS_READ].T.astype(float))
    if not is_numeric(target):
        columns -= columns.groupby(target[:_ROWS_READ]).transform("mean")
    return float(np.mean(_lag_one_correlation(columns.to_numpy().T) > _SERIAL))


def looks_ordered(encoded: Encoded, target: np.ndarray) -> bool:
    """Whether the rows look like a series: neighbours resemble each other in the target, and in some columns too.

    Rows that are merely sorted by their target do not count: they are still independent.
    """
    if len(target) < _LEAST_SERIES or _is_sorted(target):
        return False
    if _likeness_of_neighbours(target) < _SERIAL:
        return False
    return _share_of_serial_columns(encoded, target) >= _SERIAL_SHARE


def group_inflation(values: np.ndarray, groups: np.ndarray) -> float:
    """The design effect: how many times the variance of a sum of `values` (n, outputs) exceeds independent rows'."""
    group_sums = np.array([np.bincount(groups, column) for column in values.T])
    if_independent = max((values**2).sum(), TINY)
    return max(1.0, (group_sums**2).sum() / if_independent)


def serial_inflation(values: np.ndarray) -> float:
    """The design effect of a series: one, plus twice its autocorrelations up to the first that is not positive."""
    n = len(values)
    centred = values - values.mean(axis=0)
    spectrum = np.fft.rfft(centred, 2 * n, axis=0)  # padded, so that the end does not wrap round to the start
    power = (np.abs(spectrum) ** 2).sum(axis=1)
    covariances = np.fft.irfft(power)[:n]  # at each lag
    first_not_positive = np.argmax(covariances <= 0) or n  # argmax gives 0 if all are positive
    return float(1 + 2 * covariances[1:first_not_positive].sum() / max(covariances[0], TINY))
