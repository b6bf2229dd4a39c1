"""Question Q (slide 17), and the bound that follows from it (slide 18)."""

import contextlib

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog, nnls

C = 1e6  # our choice: kernel values differ by about 1e-4, so a smaller C would itself forbid a margin of 1
_STEPS = 20  # of a solver, for each bag. It needs about one, but the simplex can cycle on a nearly singular matrix
Witness = tuple[np.ndarray, float]  # α and b


class SolverError(RuntimeError):
    """The linear program was not solved. That is never an answer to Q."""


class _Program:
    """Q's conditions on x = (α / C, a bias), scaled to order 1: `margins @ x >= needed`, Σαy = 0 and 0 <= α <= C."""

    def __init__(self, gram: np.ndarray, y_train: np.ndarray, y_test: np.ndarray, C: float) -> None:
        self.gram, self.y_train, self.y_test, self.C = gram, y_train, y_test, C
        centred = gram - gram.mean(axis=1, keepdims=True)  # Σαy = 0 cancels a row's mean
        self.column_means = centred.mean(axis=0)  # and b absorbs a column's
        centred -= self.column_means
        self.scale = np.abs(centred).max() or 1.0
        self.needed = 1 / (C * self.scale)
        self.margins = np.c_[np.outer(y_test, y_train) * centred / self.scale, y_test]

    def checked(self, x: np.ndarray) -> Witness | None:
        """The α and b that x stands for, if they pass substitution."""
        alpha = self.C * x[:-1].clip(0, 1)
        b = self.C * self.scale * x[-1] - self.column_means @ (alpha * self.y_train)
        margins = self.y_test * (self.gram @ (alpha * self.y_train) + b)
        holds = margins.min() >= 1 - 1e-6 and abs(alpha @ self.y_train) <= 1e-7 * self.C
        return (alpha, float(b)) if holds else None

    def is_refuted_by(self, weights: np.ndarray) -> bool:
        """Whether no α can give the needed margin even on average, with these weights on the test bags."""
        same_class = self.y_test[:, None] == np.array([1, -1])
        totals = weights @ same_class
        if not np.all(totals > 0):
            return False
        balanced = weights / (same_class @ totals) / 2  # so that the bias cancels
        gains = balanced @ self.margins[:, :-1]
        # Since Σαy = 0, any multiple of y may be taken from the gains. The best is one that makes a gain zero.
        shifted = gains - np.outer(gains * self.y_train, self.y_train)
        return bool(shifted.clip(0).sum(axis=1).min() < self.needed)


def _shortest_solution(program: _Program) -> tuple[np.ndarray, np.ndarray]:
    """The shortest x that meets the conditions, or else weights on the test bags that refute them.

    This is least distance programming, by non-negative least squares (Lawson and Hanson 1974, chapter 23).
    """
    t, n = program.gram.shape
    alphas, balance = np.eye(n, n + 1), np.r_[program.y_train, 0]
    conditions = np.vstack([program.margins, alphas, -alphas, balance, -balance])
    least = np.r_[np.full(t, program.needed), np.zeros(n), np.full(n, -1), 0, 0]
    system, target = np.c_[conditions, least].T, np.r_[np.zeros(n + 1), 1]
    weights = nnls(system, target)[0]
    residual = system @ weights - target
    return residual[:-1] / max(-residual[-1], 1e-12), weights[:t]


def _by_linear_programming(program: _Program) -> Witness | None:
    """It maximises the smallest margin, so it always has a solution, and "no" is an optimum that falls short."""
    t, n = program.gram.shape
    statement = {  # the last variable is that margin
        "c": np.r_[np.zeros(n + 1), -1],
        "A_ub": np.c_[-program.margins, np.ones(t)],
        "b_ub": np.zeros(t),
        "A_eq": [np.r_[program.y_train, 0, 0]],
        "b_eq": [0],
        "bounds": [(0, 1)] * n + [(None, None), (None, 2 * program.needed + 1)],
    }
    for method in ("highs-ds", "highs-ipm"):
        result = linprog(**statement, method=method, options={"presolve": False, "maxiter": _STEPS * (t + n)})
        if result.status != 0:
            continue
        if result.x[-1] < program.needed:
            return None
        if found := program.checked(result.x[:-1]):
            return found
    raise SolverError(f"Q was not decided: no solution passed substitution ({result.message})")


def witness(gram: np.ndarray, y_train: np.ndarray, y_test: np.ndarray, C: float = C) -> Witness | None:
    """α and b that give every test bag a margin of 1 under the SVM's constraints, or None if there are none.

    `gram` has a row for each test bag. A quick solver is tried first, and is believed only if it proves its answer.
    """
    program = _Program(gram, np.asarray(y_train), np.asarray(y_test), C)
    if 2 * len(y_train) <= len(y_test):  # with more training bags, it is no quicker
        with contextlib.suppress(RuntimeError):  # it ran out of steps
            x, weights = _shortest_solution(program)
            if found := program.checked(x):
                return found
            if program.is_refuted_by(weights):
                return None
    return _by_linear_programming(program)


def error_bound(share: ArrayLike, couples: int, test_size: ArrayLike, confidence: float = 0.95) -> np.ndarray:
    """A lower bound on the SVM's error: `1 - (share + η) ** (1 / test_size)`, or 0 where that says nothing.

    `share` is that of the `couples` in which question Q holds, and η allows for its noise at this `confidence`.
    """
    eta = np.sqrt(-np.log(1 - confidence) / (2 * couples))
    return 1 - np.minimum(np.add(share, eta), 1) ** np.divide(1, test_size)
