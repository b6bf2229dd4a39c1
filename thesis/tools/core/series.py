"""Rows that form a series, in which neighbours resemble each other; and how much that widens an error."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from thesis.tools.core.numerics import NEGLIGIBLE, TINY, broken_lines, means_by

_LEAST_ROWS = 30  # in fewer, neighbours resemble each other by chance
_ROWS_READ = 5000  # a long series shows in its start
_COLUMNS_READ = 256
_SERIAL_Z = 4.0  # of a column's correlation with its next value. One of 256 columns of noise passes in 1% of tables
_HARMFUL = 1.25  # the factor on a test's variance from which rows count as a series
_KEY_CORRELATION = 0.8  # of a sort key with its next value, at least
_KEY_TURNS = 0.1  # a sort key steps back so seldom for each step forward, as one does that is sorted within another
_DESIGNED_LEVELS = 10  # of a factor in a planned experiment, at most
_MOST_KEYS = 4
_KNOTS = 8  # of the broken line by which a column may follow a sort key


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


def comes_in_runs(level: np.ndarray) -> bool:
    """Whether the rows of each level follow one another, as in a table that is sorted by it."""
    return bool(np.count_nonzero(np.diff(level)) == len(np.unique(level)) - 1)


def _worst_inflation(ranks: np.ndarray, target: np.ndarray, rows: np.ndarray) -> float:
    """The largest factor by which the order of these rows widens the test of a column.

    Rows that are merely sorted, by the target or by a column, are still independent. So what follows from the sort
    is taken out first.
    """
    varied = np.flatnonzero(np.ptp(ranks, axis=1))
    read = varied[:: 1 + len(varied) // _COLUMNS_READ]
    columns = ranks[read][:, rows].astype(float)
    columns = columns[_are_serial(columns)]
    columns = columns[[not _is_designed(column) for column in columns]]
    if not len(columns):
        return 1.0
    columns = _unsorted(columns, ranks[:, rows], target[rows])
    serial = columns[_are_serial(columns)]
    if np.ptp(target[rows]) == 0:  # the start of a long table, sorted by its classes
        return max((serial_inflation(column[:, None]) for column in serial), default=1.0)
    outputs = _as_numbers(target[rows])
    return float(shift_covariance(serial.T, outputs).diagonal().max(initial=1.0))


def _as_numbers(target: np.ndarray) -> np.ndarray:
    """(n, any) a quantity's ranks, or an indicator for each class."""
    if target.dtype.kind == "f":
        return pd.Series(target).rank().to_numpy()[:, None]
    return (target[:, None] == np.unique(target)).astype(float)


def _lag_one_correlation(series: np.ndarray) -> np.ndarray:
    """The correlation of each value with the next, along the last axis."""
    centred = series - series.mean(axis=-1, keepdims=True)
    products = (centred[..., 1:] * centred[..., :-1]).sum(axis=-1)
    return products / np.maximum((centred**2).sum(axis=-1), NEGLIGIBLE)


def _are_serial(columns: np.ndarray) -> np.ndarray:
    """Whether each column follows its last value beyond chance. Two rare values that meet do not count as proof."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    products = centred[:, 1:] * centred[:, :-1]
    if_independent = (centred**2).sum(axis=1) ** 2 / columns.shape[1]
    variance = np.maximum((products**2).sum(axis=1), if_independent)
    return products.sum(axis=1) > _SERIAL_Z * np.sqrt(variance) + 1


def _is_designed(column: np.ndarray) -> bool:
    """Whether a column goes through a few values in runs of one length, as a factor of a planned experiment does."""
    run_lengths = np.diff(np.flatnonzero(np.diff(column)))
    return len(set(run_lengths)) <= 1 and len(np.unique(column)) <= _DESIGNED_LEVELS


def _sort_keys(ranks: np.ndarray) -> np.ndarray:
    """The columns by which the rows seem to be sorted."""
    rises = np.count_nonzero(ranks[:, 1:] > ranks[:, :-1], axis=1)
    falls = np.count_nonzero(ranks[:, 1:] < ranks[:, :-1], axis=1)
    seldom_turns = np.minimum(rises, falls) <= 1 + _KEY_TURNS * np.maximum(rises, falls)
    candidates = ranks[seldom_turns].astype(float)
    correlations = _lag_one_correlation(candidates)
    best = np.argsort(-correlations, kind="stable")[:_MOST_KEYS]
    return candidates[best[correlations[best] > _KEY_CORRELATION]]


def _unsorted(columns: np.ndarray, ranks: np.ndarray, target: np.ndarray) -> np.ndarray:
    """What is left of `columns` (any, n) beside the effects of the target and of the sort keys."""
    keys = _sort_keys(ranks)
    is_key = np.array([any(np.array_equal(column, key) for key in keys) for column in columns])
    values = np.vstack([columns[~is_key], *(broken_lines(key, _KNOTS) for key in keys)]).T
    if target.dtype.kind == "f":
        values = np.c_[values, broken_lines(_as_numbers(target)[:, 0], _KNOTS).T]
    else:
        values = values - means_by(target, values, np.ones(len(target)))
    columns, effects = np.split(values, [np.count_nonzero(~is_key)], axis=1)
    if effects.size:
        columns = columns - effects @ np.linalg.lstsq(effects, columns, rcond=NEGLIGIBLE)[0]
    return columns.T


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
