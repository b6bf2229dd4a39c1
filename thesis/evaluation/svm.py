"""A two-class SVM solver for the judge, which fits one kernel matrix many times.

It is sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin 2005). Unlike
scikit-learn's SVC, it holds rows out without copying the matrix, starts from the solution for the last C, and
rounds alike on every CPU. The tests compare the two.
"""

import numpy as np

from thesis.compute.argmax import argmax
from thesis.compute.exponential import exponential
from thesis.compute.jit import compiled

_MOST_STEPS = 200  # for each row; a solver that has not converged by then is stopped
_NEGLIGIBLE = 40.0  # exp(-40) vanishes beside 1, even in float64
_ZERO, _TINY, _TWO = np.float32(0), np.float32(1e-6), np.float32(2)


@compiled
def squared_distances(columns: np.ndarray, out: np.ndarray) -> None:
    """Between all rows, from a float32 array of shape (features, rows)."""
    for i in range(len(out)):
        row = out[i]
        row[:] = 0
        for column in columns:
            own = column[i]
            for j in range(len(row)):
                row[j] += (column[j] - own) * (column[j] - own)


@compiled
def gaussian(distances: np.ndarray, gamma: float, out: np.ndarray) -> None:
    """exp(-gamma · distance) on flat arrays, to float32's precision, with the same bits on every CPU."""
    for i in range(len(out)):
        out[i] = exponential(-min(gamma * distances[i], _NEGLIGIBLE), 6, 6)


@compiled
def solve(gram: np.ndarray, low: np.ndarray, high: np.ndarray, state: np.ndarray, tolerance: float) -> float:
    """Maximise y·β - βKβ/2 for Σβ = 0 and low <= β <= high, where K has a unit diagonal. Returns the bias.

    The four float32 rows of `state` are β = yα, the residual y - Kβ, and scratch. The first two must agree on
    entry, and are updated for every row, so y - residual + bias is the decision value of a held-out row,
    which is one with low = high = 0.
    """
    beta, residual, rising, gain = state[0], state[1], state[2], state[3]
    n, top, floor = len(beta), _ZERO, np.float32(-64)
    for t in range(n):
        floor = min(floor, _TWO * residual[t])
    for t in range(n):
        rising[t] = residual[t] - floor if beta[t] < high[t] else _ZERO
    for _ in range(_MOST_STEPS * n):
        i = argmax(rising, np.int64(0))
        top, first, limit = residual[i], gram[i], np.float32(tolerance)
        for t in range(n):
            gap = top - residual[t]
            curvature = _TWO - _TWO * first[t] + _TINY
            gain[t] = gap * gap / curvature if (beta[t] > low[t]) & (gap > limit) else _ZERO
        j = argmax(gain, np.int64(0))
        if gain[j] == 0 or beta[i] >= high[i]:
            break
        step = min((top - residual[j]) / (_TWO - _TWO * first[j] + _TINY), high[i] - beta[i], beta[j] - low[j])
        beta[i] = high[i] if step == high[i] - beta[i] else beta[i] + step
        beta[j] = low[j] if step == beta[j] - low[j] else beta[j] - step
        second = gram[j]
        for t in range(n):
            moved = residual[t] - step * (first[t] - second[t])
            residual[t] = moved
            rising[t] = moved - floor if (beta[t] < high[t]) & (moved > floor) else _ZERO
    bottom = np.inf
    for t in range(n):
        if beta[t] > low[t]:
            bottom = min(bottom, residual[t])
    return np.float64(top + bottom) / 2
