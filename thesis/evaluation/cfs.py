"""Correlation-based feature selection (Hall 2000), for two classes.

As Hall does for a discrete class, it cuts each column into bins (Fayyad and Irani 1993), and takes symmetric
uncertainty as the correlation. Pearson's would make a much weaker baseline on Arcene.
"""

import numpy as np
from scipy.special import entr

from thesis.evaluation.baselines import unit_columns


def _entropy(share: np.ndarray) -> np.ndarray:
    return entr(share) + entr(1 - share)


def _cuts(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each row of sorted values and 0/1 labels, where the best cut falls, or 0 if it does not pay for itself."""
    n = x.shape[1]
    size, ones = np.arange(1, n), y.cumsum(axis=1)
    left, right = _entropy(ones[:, :-1] / size), _entropy((ones[:, -1:] - ones[:, :-1]) / (n - size))
    after = np.where(x[:, 1:] > x[:, :-1], (size * left + (n - size) * right) / n, np.inf).round(12)
    best = np.arange(len(x)), after.argmin(axis=1)
    parts = np.array([_entropy(ones[:, -1] / n), left[best], right[best]])
    whole, *sides = (1 + (parts > 0)) * parts  # each entropy, times the number of classes present
    price = np.log(n - 1) + np.log(7) - whole + sum(sides)
    return np.where(n * (parts[0] - after[best]) > price, best[1] + 1, 0)


def _edges(x: np.ndarray, y: np.ndarray, cut: int) -> list[float]:
    edges = [x[cut]]
    for part in (slice(cut), slice(cut, None)):
        if np.ptp(y[part]) and (inner := _cuts(x[None, part], y[None, part])[0]):
            edges += _edges(x[part], y[part], inner)
    return edges


def binned(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each value's bin, from 0. A column that no cut pays for is all 0."""
    order, bins = np.argsort(X.T), np.zeros(X.shape, int)
    x, labels = np.take_along_axis(X.T, order, axis=1), (y == y.max()).astype(int)[order]
    for f, cut in enumerate(_cuts(x, labels)):
        if cut:
            bins[:, f] = np.searchsorted(sorted(_edges(x[f], labels[f], cut)), X[:, f], side="right")
    return bins


def cfs(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """Forward entry under the merit k·r_cf / sqrt(k + k(k-1)·r_ff). Columns with one bin follow, by Pearson's r."""
    bins = binned(X, y)
    useful = np.flatnonzero(bins.any(axis=0))
    start = np.r_[0, np.cumsum(bins[:, useful].max(axis=0) + 1)]
    cells = np.zeros((len(X), start[-1]))
    np.put_along_axis(cells, start[:-1] + bins[:, useful], 1, axis=1)

    def entropies(other: np.ndarray) -> np.ndarray:
        """Of each useful column, jointly with another variable's indicators."""
        return np.add.reduceat(entr(other.T @ cells / len(X)).sum(axis=0), start[:-1])

    def uncertainty(other: np.ndarray) -> np.ndarray:
        return 2 - 2 * entropies(other) / (own + entr(other.mean(axis=0)).sum())

    own = entropies(np.ones((len(X), 1)))
    relevance, overlap = uncertainty(np.c_[y == y.max(), y != y.max()] * 1.0), np.zeros(len(useful))
    chosen: list[int] = []
    for k in range(1, min(count, len(useful)) + 1):
        merit = (relevance[chosen].sum() + relevance) / np.sqrt(k + overlap[chosen].sum() + 2 * overlap)
        merit[chosen] = -1
        chosen.append(new := int(np.argmax(merit.round(10))))
        overlap += uncertainty(cells[:, start[new] : start[new + 1]]) * (np.arange(len(useful)) != new)
    rest = np.argsort(-np.abs(unit_columns(y) @ unit_columns(X)).round(12), kind="stable")
    return np.r_[useful[chosen], rest[~np.isin(rest, useful)]][:count]
