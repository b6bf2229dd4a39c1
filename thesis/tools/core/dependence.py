"""Rows that are not independent: copies, subjects measured several times, and series."""

import numpy as np
import pandas as pd

from thesis.tools.core.encoding import Encoded

_COLUMNS_READ = 256  # enough to tell copies from coincidences, and series from shuffled rows
_LEAST_DISTINCT = 0.2  # a table with a smaller share of distinct rows is a table of counts, whose repeats are data
_SERIAL = 0.5  # the correlation of neighbouring rows that marks a series
_LEAST_SERIES = 30  # rows; in fewer, that correlation arises by chance
_SERIAL_SHARE = 0.1  # of the columns, which must also be series


def _varied(encoded: Encoded) -> np.ndarray:
    return np.flatnonzero(np.ptp(encoded.ranks, axis=1))[:_COLUMNS_READ]


def _equal_pairs(code: np.ndarray) -> float:
    counts = np.bincount(code).astype(float)
    return float((counts * (counts - 1)).sum() / 2)


def copied_rows(
    encoded: Encoded, target: np.ndarray, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """Numbers shared by rows with equal columns, and by those with an equal target and group too.

    Returns None unless there are far more equal rows than independent columns would give by coincidence.
    """
    n = len(target)
    pattern = pd.factorize(encoded.row_hashes)[0]
    if pattern.max() == n - 1:
        return None
    level = pd.factorize(target)[0]
    copy = pd.factorize(pattern * n + level)[0]
    if groups is not None:
        copy = pd.factorize(copy * (groups.max() + 1) + groups)[0]
    pairs = n * (n - 1) / 2
    varied = _varied(encoded)
    by_columns = pairs * np.prod([_equal_pairs(encoded.ranks[f]) / pairs for f in varied])
    by_chance = by_columns * _equal_pairs(level) / pairs
    are_copies = far_more(_equal_pairs(copy), by_chance) and (pattern.max() >= _LEAST_DISTINCT * n or by_columns < 1)
    return (pattern, copy) if are_copies else None


def far_more(count: float, by_chance: float) -> bool:
    return bool(count > 2 * by_chance + 3 * np.sqrt(by_chance))


def _lag_one(series: np.ndarray) -> np.ndarray:
    centred = series - series.mean(axis=-1, keepdims=True)
    return (centred[..., 1:] * centred[..., :-1]).sum(axis=-1) / np.maximum((centred**2).sum(axis=-1), 1e-9)


def looks_ordered(encoded: Encoded, target: np.ndarray) -> bool:
    """Whether neighbouring rows resemble each other in the target, and in columns beyond what the target explains.

    Rows that are merely sorted by their target do not count: they are still independent.
    """
    steps = np.diff(target)
    by_class = target.dtype.kind != "f"
    is_sorted = (steps >= 0).all() or (steps <= 0).all() or (by_class and np.count_nonzero(steps) == target.max())
    if len(target) < _LEAST_SERIES or is_sorted:
        return False
    if by_class:
        chance = ((np.bincount(target) / len(target)) ** 2).sum()
        serial = (np.mean(steps == 0) - chance) / (1 - chance)
    else:
        serial = _lag_one(pd.Series(target).rank().to_numpy())
    if serial < _SERIAL:
        return False
    varied = _varied(encoded)
    columns = pd.DataFrame(encoded.ranks[varied, :10_000].T.astype(float))  # a long series shows in its start
    if by_class:
        columns -= columns.groupby(target[: len(columns)]).transform("mean")
    return bool(len(varied) and np.mean(_lag_one(columns.to_numpy().T) > _SERIAL) >= _SERIAL_SHARE)


def group_inflation(values: np.ndarray, groups: np.ndarray) -> float:
    """The design effect: how many times the variance of a sum of `values` (n, outputs) exceeds independent rows'."""
    sums = np.array([np.bincount(groups, column) for column in values.T])
    return max(1.0, (sums**2).sum() / max((values**2).sum(), 1e-300))


def serial_inflation(values: np.ndarray) -> float:
    """The same for a series: one, plus twice its autocorrelations up to the first that is negative."""
    centred = values - values.mean(axis=0)
    power = (np.abs(np.fft.rfft(centred, 2 * len(values), axis=0)) ** 2).sum(axis=1)
    covariance = np.fft.irfft(power)[: len(values)]
    positive = covariance[1 : np.argmax(covariance <= 0) or None]
    return float(1 + 2 * positive.sum() / max(covariance[0], 1e-300))
