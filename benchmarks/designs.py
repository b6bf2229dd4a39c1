"""Tables whose true columns are known, and on which a careless test or score goes wrong.

A design takes a generator and a number of rows. Its true columns come first.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.linalg import toeplitz
from scipy.special import expit


class Drawn(NamedTuple):
    X: Any
    y: np.ndarray
    true: int  # the number of true columns


def _sum(rng: Generator, rows: int, columns: int = 10) -> Drawn:
    X = rng.standard_normal((rows, columns))
    return Drawn(X, X[:, 0] + X[:, 1] + rng.standard_normal(rows) > 0, 2)


def _small_class(rng: Generator, rows: int) -> Drawn:
    y, X = rng.choice(5, rows, p=[0.3, 0.3, 0.2, 0.175, 0.025]), rng.standard_normal((rows, 100))
    X[:, 0] += 2 * (y % 2)
    return Drawn(X, y, 1)


def _noisy_subgroups(rng: Generator, rows: int) -> Drawn:
    """Five rare flags raise the target's variance, and leave its mean alone."""
    X = rng.standard_normal((rows, 50))
    X[:, 1:6] = rng.random((rows, 5)) < 0.04
    return Drawn(X, X[:, 0] + rng.standard_normal(rows) * (1 + 5 * X[:, 1:6].max(axis=1)), 1)


def _rare_class(rng: Generator, rows: int, flags: int = 0) -> Drawn:
    X = np.c_[rng.standard_normal((rows, 6)), rng.random((rows, flags)) < 0.01]
    return Drawn(X, rng.random(rows) < expit(1.5 * X[:, 0] - 4.5), 1)


def _log_normal(rng: Generator, rows: int) -> Drawn:
    X = rng.standard_normal((rows, 6))
    return Drawn(X, np.exp(X[:, 0] + 1.2 * rng.standard_normal(rows)), 1)


def _ordered_logit(rng: Generator, rows: int) -> Drawn:
    X = rng.standard_normal((rows, 6))
    return Drawn(X, np.digitize(2 * X[:, 0] + 2 * X[:, 1] + rng.logistic(size=rows), [-1.5, 1.5]), 2)


def _product(rng: Generator, rows: int) -> Drawn:
    X = rng.lognormal(size=(rows, 6))
    return Drawn(X, X[:, 0] * X[:, 1] * rng.lognormal(0, 0.2, rows), 2)


def _shops(rng: Generator, rows: int) -> Drawn:
    """Each of 100 shops has an effect, which a number also follows."""
    shop = rng.integers(100, size=rows)
    effect = rng.standard_normal(100)[shop]
    X = pd.DataFrame(rng.standard_normal((rows, 6)))
    X[0], X[1] = pd.Categorical(shop), effect + 0.5 * X[1]
    return Drawn(X, 2 * effect - X[1].to_numpy() + 0.3 * rng.standard_normal(rows), 2)


def _bumps(rng: Generator, rows: int, classes: bool) -> Drawn:
    """The design of IPSS's authors: 500 columns, whose neighbours have a correlation of 0.5, and 5 to 15 bumps."""
    X = rng.standard_normal((rows, 500)) @ np.linalg.cholesky(toeplitz(0.5 ** np.arange(500))).T
    X, true = X[:, rng.permutation(500)], int(rng.integers(5, 16))
    signal = np.exp(-(X[:, :true] ** 2)).sum(axis=1)
    if classes:
        return Drawn(X, rng.random(rows) < expit(rng.uniform(1, 3) * (signal - signal.mean())), true)
    return Drawn(X, signal + rng.normal(0, signal.std() / np.sqrt(rng.uniform(0.5, 2)), rows), true)


SYN = {f"Syn{number}": parts for number, parts in enumerate([(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)], 1)}


def syn_rules(x: np.ndarray) -> list[tuple[np.ndarray, list[int]]]:
    """The three rules of INVASE's problems (Yoon and others, 2019), from the columns `x`; and the columns of each."""
    third = -10 * np.sin(0.2 * x[6]) + np.abs(x[7]) + x[8] + np.exp(-x[9]) - 2.4
    return [(x[0] * x[1], [0, 1]), ((x[2:6] ** 2).sum(axis=0) - 4, [2, 3, 4, 5]), (third, [6, 7, 8, 9])]


def _syn(rng: Generator, rows: int, parts: tuple[int, ...]) -> Drawn:
    """One of those rules, or two, of which a further column picks one."""
    X = rng.standard_normal((rows, 100))
    rules, uses = zip(*syn_rules(X.T), strict=True)
    y = rng.random(rows) < expit(-np.where(X[:, 10] < 0, rules[parts[0]], rules[parts[-1]]))
    true = [f for part in parts for f in uses[part]] + [10] * (len(parts) - 1)
    return Drawn(np.c_[X[:, true], np.delete(X, true, axis=1)], y, len(true))


Design = Callable[[Generator, int], Drawn]

# Each with its usual number of rows. In these, no columns interact.
ADDITIVE: dict[str, tuple[Design, int]] = {
    "a sum": (_sum, 5000),
    "a sum among 500 columns": (partial(_sum, columns=500), 50),
    "a small class": (_small_class, 1000),
    "flags that raise the variance": (_noisy_subgroups, 600),
    "3% positives": (_rare_class, 3000),
    "3% positives, rare flags": (partial(_rare_class, flags=100), 1000),
    "log-normal target": (_log_normal, 3000),
    "ordered logit": (_ordered_logit, 1500),
    "product of positives": (_product, 1500),
    "100 shops": (_shops, 1500),
}
PUBLISHED: dict[str, tuple[Design, int]] = {
    "bumps, a number": (partial(_bumps, classes=False), 500),
    "bumps, two classes": (partial(_bumps, classes=True), 500),
    **{f"{name}, 10,000 rows": (partial(_syn, parts=parts), 10_000) for name, parts in SYN.items()},
}
