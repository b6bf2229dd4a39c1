"""A two-class SVM solver for the judge, which fits one kernel matrix many times.

It is sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin 2005). Unlike
scikit-learn's SVC, it holds rows out without copying the matrix, starts from the solution for the last C, and
rounds alike on every CPU. The tests compare the two. The number of rows must be a multiple of sixteen.
"""

from typing import Any

import numpy as np

from thesis.compute.argmax import first_best, no_leaders, overtake
from thesis.compute.exponential import exponential
from thesis.compute.jit import compiled
from thesis.compute.simd import LANES, load, splat, store, where

_MOST_STEPS = 200  # for each row; a solver that has not converged by then is stopped
_NEGLIGIBLE = 40.0  # exp(-40) vanishes beside 1, even in float64
_ZERO, _TINY, _TWO = np.float32(0), np.float32(1e-6), np.float32(2)


@compiled
def squared_distances(columns: np.ndarray, out: np.ndarray) -> None:
    """Between all rows, from a float32 array of shape (features, rows)."""
    for i in range(0, len(out), 2):
        for j in range(0, len(out), LANES):
            first = second = splat(_ZERO)
            for column in columns:
                others = load(column, j)
                first = first + (others - column[i]) * (others - column[i])
                second = second + (others - column[i + 1]) * (others - column[i + 1])
            store(out[i], j, first)
            store(out[i + 1], j, second)


@compiled
def gaussian(distances: np.ndarray, gamma: float, out: np.ndarray) -> None:
    """exp(-gamma · distance) on flat arrays, to float32's precision, with the same bits on every CPU."""
    for i in range(len(out)):
        out[i] = exponential(-min(gamma * distances[i], _NEGLIGIBLE), 6, 6)


@compiled(inline="always")
def _thresholds(beta: float, low: float, high: float, floor: np.float32, tolerance: float) -> tuple[Any, Any]:
    """What a row must pass to be chosen to rise, and to fall. At its bound, it cannot."""
    return floor if beta < high else np.inf, tolerance if beta > low else np.inf


@compiled
def solve(gram: np.ndarray, low: np.ndarray, high: np.ndarray, state: np.ndarray, tolerance: float) -> float:
    """Maximise y·β - βKβ/2 for Σβ = 0 and low <= β <= high, where K has a unit diagonal. Returns the bias.

    The four float32 rows of `state` are β = yα, the residual y - Kβ, and scratch. The first two must agree on
    entry, and are updated for every row, so y - residual + bias is the decision value of a held-out row,
    which is one with low = high = 0.
    """
    beta, residual, floors, limits = state[0], state[1], state[2], state[3]
    n, top, floor, leaders = len(beta), _ZERO, np.float32(-64), no_leaders()
    for t in range(n):
        floor = min(floor, _TWO * residual[t])
    for t in range(n):
        floors[t], limits[t] = _thresholds(beta[t], low[t], high[t], floor, tolerance)
    for t in range(0, n, LANES):
        leaders = overtake(leaders, load(residual, t) - load(floors, t), t)
    for _ in range(_MOST_STEPS * n):
        i = max(first_best(leaders), 0)
        top, first, leaders = residual[i], gram[i], no_leaders()
        for t in range(0, n, LANES):
            gap = top - load(residual, t)
            gain = gap * gap / (_TWO - _TWO * load(first, t) + _TINY)
            leaders = overtake(leaders, where(gap > load(limits, t), gain, _ZERO), t)
        j = first_best(leaders)
        if j < 0 or beta[i] >= high[i]:
            break
        step = min((top - residual[j]) / (_TWO - _TWO * first[j] + _TINY), high[i] - beta[i], beta[j] - low[j])
        beta[i] = high[i] if step == high[i] - beta[i] else beta[i] + step
        beta[j] = low[j] if step == beta[j] - low[j] else beta[j] - step
        for t in (i, j):
            floors[t], limits[t] = _thresholds(beta[t], low[t], high[t], floor, tolerance)
        second, leaders = gram[j], no_leaders()
        for t in range(0, n, LANES):
            moved = load(residual, t) - step * (load(first, t) - load(second, t))
            store(residual, t, moved)
            leaders = overtake(leaders, moved - load(floors, t), t)
    bottom = np.inf
    for t in range(n):
        if beta[t] > low[t]:
            bottom = min(bottom, residual[t])
    return np.float64(top + bottom) / 2
