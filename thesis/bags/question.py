"""Question Q (slide 17), and the bound that follows from it (slide 18)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

C = 1e6  # our choice: kernel values differ by about 1e-4, so a smaller C would itself forbid a margin of 1


class SolverError(RuntimeError):
    """The linear program was not solved. That is never an answer to Q."""


def witness(gram: np.ndarray, y_train: np.ndarray, y_test: np.ndarray, C: float = C) -> tuple[np.ndarray, float] | None:
    """α and b that give every test bag a margin of 1 under the SVM's constraints, or None if there are none.

    `gram` has a row for each test bag. The program maximises the smallest margin, so it always has a solution,
    and "no" is an optimum that falls short.
    """
    t, n = gram.shape
    # Σαy = 0 cancels a row's mean, and b absorbs a column's. What is left is scaled to order 1.
    centred = gram - gram.mean(axis=1, keepdims=True)
    column_means = centred.mean(axis=0)
    centred -= column_means
    scale = np.abs(centred).max() or 1.0
    needed = 1 / (C * scale)
    program = {  # the variables are α / C, a bias, and the margin
        "c": np.r_[np.zeros(n + 1), -1],
        "A_ub": np.c_[-np.outer(y_test, y_train) * centred / scale, -y_test, np.ones(t)],
        "b_ub": np.zeros(t),
        "A_eq": [np.r_[y_train, 0, 0]],
        "b_eq": [0],
        "bounds": [(0, 1)] * n + [(None, None), (None, 2 * needed + 1)],
    }
    for method in ("highs-ds", "highs-ipm"):
        result = linprog(**program, method=method, options={"presolve": False})
        if result.status != 0:
            continue
        if result.x[-1] < needed:
            return None
        alpha = C * result.x[:n].clip(0, 1)
        b = C * scale * result.x[n] - column_means @ (alpha * y_train)
        margins = y_test * (gram @ (alpha * y_train) + b)
        if margins.min() >= 1 - 1e-6 and abs(alpha @ y_train) <= 1e-7 * C:
            return alpha, float(b)
    raise SolverError(f"Q was not decided: no solution passed substitution ({result.message})")


def error_bound(share: ArrayLike, couples: int, test_size: ArrayLike, confidence: float = 0.95) -> np.ndarray:
    """1 - (τ + η)^(1/t), with η such that the bound holds at this confidence; 0 where it says nothing."""
    eta = np.sqrt(-np.log(1 - confidence) / (2 * couples))
    return 1 - np.minimum(np.add(share, eta), 1) ** np.divide(1, test_size)
