"""Rows that form a series, in which neighbours resemble each other; and how much that widens an error."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from thesis.tools.core import sorting
from thesis.tools.core.numerics import NEGLIGIBLE, TINY
from thesis.tools.core.target import is_numeric

_LEAST_ROWS = 30  # in fewer, neighbours resemble each other by chance
_ROWS_READ = 5000  # a long series shows in its start
_COLUMNS_READ = 256
_SERIAL_Z = 4.0  # of a column's correlation with its next value. One of 256 columns of noise passes in 1% of tables
_STILL_SERIAL_Z = 2.0  # of such a column beside its trend
_HARMFUL = 1.25  # the factor on a test's variance from which rows count as a series
_DESIGNED_LEVELS = 10  # of a factor in a planned experiment, at most


def time_order(ranks: np.ndarray, target: np.ndarray, orders: Iterable[np.ndarray]) -> np.ndarray | None:
    """Of some `orders` of the rows, the one in which they are most of a series; or None if they are in none.

    `ranks` (d, n) are those of the columns. The rows are a series if that would mislead the test of some column.
    """
    best = None
    worst_inflation = _HARMFUL
    for order in orders:
        rows = order[:_ROWS_READ]
        inflation = _worst_inflation(ranks, target, rows) if len(rows) >= _LEAST_ROWS else 1.0
        if inflation > worst_inflation:
            best = order
            worst_inflation = inflation
    return best


def _worst_inflation(ranks: np.ndarray, target: np.ndarray, rows: np.ndarray) -> float:
    """The largest factor by which the order of these rows widens the test of a column."""
    varied = np.flatnonzero(np.ptp(ranks, axis=1))
    read = varied[:: 1 + len(varied) // _COLUMNS_READ]
    columns = ranks[read][:, rows].astype(float)
    serial = _serial_beyond_the_sort(columns[_are_serial(columns)], target[rows])
    if not len(serial):
        return 1.0
    if np.ptp(target[rows]) == 0:  # the start of a long table, sorted by its classes
        return max(serial_inflation(column[:, None]) for column in serial)
    outputs = _as_numbers(target[rows])
    return float(shift_covariance(serial.T, outputs).diagonal().max())


def _serial_beyond_the_sort(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Of some serial `columns`, what no sort explains: by the target, by some of them, or by something else.

    If the target itself drifts beyond the sort, the rows are not merely sorted. Only classes then explain a column.
    """
    is_measured = np.array([not _is_designed(column) for column in columns], bool)
    if not is_measured.any():
        return columns[is_measured]
    run = sorting.runs_of(target)
    outputs = _as_numbers(target).T
    as_key = outputs[0] if is_numeric(target) else 1.0 + target
    keys = sorting.sort_keys(np.vstack([as_key, columns]), outer=run)
    columns = columns[is_measured]
    label = run if is_numeric(target) else target
    if not run.any() and _drift(outputs, keys, run).any():
        return columns[_are_serial(sorting.beyond_keys(columns, [], label))]
    if is_numeric(target):
        keys.append(as_key)
    return sorting.beyond_keys(columns, keys, label)[_drift(columns, keys, label)]


def _drift(columns: np.ndarray, keys: list[np.ndarray], label: np.ndarray) -> np.ndarray:
    """Whether each column is no key, and is serial both beside the keys and beside a trend."""
    is_key = np.array([any(np.array_equal(column, key) for key in keys) for column in columns])
    beside_keys = _are_serial(sorting.beyond_keys(columns, keys, label))
    return ~is_key & beside_keys & _are_serial(sorting.beyond_trend(columns), _STILL_SERIAL_Z)


def _as_numbers(target: np.ndarray) -> np.ndarray:
    """(n, any) a quantity's ranks, or an indicator for each class."""
    if is_numeric(target):
        return pd.Series(target).rank().to_numpy()[:, None]
    return (target[:, None] == np.unique(target)).astype(float)


def _are_serial(columns: np.ndarray, least_z: float = _SERIAL_Z) -> np.ndarray:
    """Whether each column follows its last value beyond chance. Two rare values that meet do not count as proof."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    products = centred[:, 1:] * centred[:, :-1]
    if_independent = (centred**2).sum(axis=1) ** 2 / columns.shape[1]
    variance = np.maximum((products**2).sum(axis=1), if_independent)
    return products.sum(axis=1) > least_z * np.sqrt(variance) + 1


def _is_designed(column: np.ndarray) -> bool:
    """Whether a column goes through a few values in runs of one length, as a factor of a planned experiment does."""
    run_lengths = np.diff(np.flatnonzero(np.diff(column)))
    return len(set(run_lengths)) <= 1 and len(np.unique(column)) <= _DESIGNED_LEVELS


def _spectrum(values: np.ndarray) -> np.ndarray:
    """The Fourier transform of centred `values` (n, any), padded so that their end does not wrap round to the start."""
    return np.fft.rfft(values - values.mean(axis=0), 2 * len(values), axis=0)


def _memory(power: np.ndarray) -> np.ndarray:
    """For each column of `power` spectra, the autocorrelations from lag 1, up to the first that is not positive."""
    covariances = np.fft.irfft(power, axis=0)[: len(power) - 1]
    correlations = covariances[1:] / np.maximum(covariances[0], TINY)
    return correlations * np.logical_and.accumulate(correlations > 0)


def serial_inflation(values: np.ndarray) -> float:
    """The design effect of a sum over a series (n, any): one, plus twice its autocorrelations."""
    return float(1 + 2 * _memory((np.abs(_spectrum(values)) ** 2).sum(axis=1)).sum())


def memory_inflation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(k,) the design effect of the products of each of `first` (n, k) with an unrelated series, by their memories."""
    of_second = _memory((np.abs(_spectrum(second)) ** 2).sum(axis=1))
    return 1 + 2 * of_second @ _memory(np.abs(_spectrum(first)) ** 2)


def shift_covariance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(k, k) the covariance of the z-scores of `first` (n, k) with an unrelated series, by Bartlett's formula.

    It is their covariance over all the shifts of one series against the other.
    """
    spectrum = _spectrum(first)
    spectrum /= np.sqrt((np.abs(spectrum) ** 2).sum(axis=0)) + NEGLIGIBLE
    power = (np.abs(_spectrum(second)) ** 2).sum(axis=1)
    return ((spectrum.conj().T * power) @ spectrum).real / max(power.mean(), TINY)
