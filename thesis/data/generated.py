"""Synthetic problems whose relevant columns are known."""

from collections.abc import Sequence

import numpy as np
from sklearn.datasets import make_friedman1

Arrays = dict[str, np.ndarray]


def _shuffled(X: np.ndarray, y: np.ndarray, family: np.ndarray, rng: np.random.Generator) -> Arrays:
    """Hide the first columns among the others. `family[i]` is shared by columns that can replace each other."""
    order = rng.permutation(X.shape[1])
    return {"X": X[:, order], "y": y, "relevant": np.argsort(order)[: len(family)], "family": family}


def madelon(rows: int = 2600, columns: int = 500, seed: int = 0) -> Arrays:
    """Madelon's recipe: 32 labelled clusters on a 5-cube, 5 mixtures of its axes, 10 repeats, and probes."""
    rng = np.random.default_rng(seed)
    corner = rng.permutation(rows) % 32
    X = rng.standard_normal((rows, columns))
    X[:, :5] = 0.55 * X[:, :5] + 2.0 * (corner[:, None] >> np.arange(5) & 1) - 1
    X[:, 5:10] = (X[:, :5, None] * rng.uniform(-1, 1, (5, 5))).sum(axis=1)
    X[:, 10:20] = X[:, :10] + 0.1 * X[:, 10:20]
    y = rng.permutation(np.repeat([-1, 1], 16))[corner]
    return _shuffled(X, np.where(rng.random(rows) < 0.01, -y, y), np.arange(20) % 10, rng)


def parity(rows: int = 1000, columns: int = 50, order: int = 3, seed: int = 0) -> Arrays:
    """The label is the product of the signs of `order` Gaussian columns: no fewer of them say anything."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    return _shuffled(X, np.sign(X[:, :order]).prod(axis=1).astype(int), np.arange(order), rng)


def epistasis(rows: int = 1600, columns: int = 100, seed: int = 0) -> Arrays:
    """Genotypes 0, 1, 2. The risk is 0.65 if exactly one of two loci is heterozygous, and 0.35 otherwise."""
    rng = np.random.default_rng(seed)
    X = rng.binomial(2, 0.5, (rows, columns)).astype(float)
    risk = np.where((X[:, 0] == 1) ^ (X[:, 1] == 1), 0.65, 0.35)
    return _shuffled(X, np.where(rng.random(rows) < risk, 1, -1), np.arange(2), rng)


def redundant(rows: int = 1000, columns: int = 200, seed: int = 0) -> Arrays:
    """Five hidden causes of falling weight, each measured by eight noisy columns."""
    rng = np.random.default_rng(seed)
    causes, X = rng.standard_normal((rows, 5)), rng.standard_normal((rows, columns))
    family = np.arange(40) % 5
    X[:, :40] = causes[:, family] + 0.3 * X[:, :40]
    margin = (causes * np.linspace(1.5, 0.7, 5)).sum(axis=1) + 0.3 * rng.standard_normal(rows)
    return _shuffled(X, np.where(margin > 0, 1, -1), family, rng)


def linear(rows: int = 1000, columns: int = 200, seed: int = 0) -> Arrays:
    """A noisy linear boundary in ten columns of falling weight."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    margin = (X[:, :10] * np.linspace(1.5, 0.5, 10)).sum(axis=1) + rng.standard_normal(rows)
    return _shuffled(X, np.where(margin > 0, 1, -1), np.arange(10), rng)


def masked(rows: int = 1000, columns: int = 200, seed: int = 0) -> Arrays:
    """Two additive effects, which draw the eye, and a weaker interaction of two other columns."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    margin = X[:, 0] + X[:, 1] + np.sign(X[:, 2] * X[:, 3]) + 0.3 * rng.standard_normal(rows)
    return _shuffled(X, np.where(margin > 0, 1, -1), np.arange(4), rng)


def _ring(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(np.abs(a) + np.abs(b) - 0.8) < 0.17


def _saddle(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a * b > 0.2


def _stripe(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.abs(a - b) < 0.25


# Regions of the square [-1, 1]², each of about a quarter of its area.
CONCEPTS = {"ring": _ring, "saddle": _saddle, "stripe": _stripe}


def union(rows: int = 800, columns: int = 500, concepts: Sequence[str] = ("ring", "saddle"), seed: int = 0) -> Arrays:
    """Uniform columns. A row is positive if it lies in any of some `CONCEPTS`, each on two columns of its own."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, columns))
    inside = [CONCEPTS[name](X[:, 2 * index], X[:, 2 * index + 1]) for index, name in enumerate(concepts)]
    return _shuffled(X, np.where(np.any(inside, axis=0), 1, -1), np.arange(2 * len(concepts)), rng)


def friedman(rows: int = 1000, columns: int = 100, seed: int = 0) -> Arrays:
    """Friedman's first regression problem (1991), with unit noise."""
    rng = np.random.default_rng(seed)
    X, y = make_friedman1(rows, columns, random_state=np.random.RandomState(rng.bit_generator))
    return _shuffled(X, y + rng.standard_normal(rows), np.arange(5), rng)


def _bags(count: int = 80, width: int = 10) -> Arrays:
    """Classic multiple-instance bags: a positive one holds one shifted instance."""
    rng = np.random.default_rng(0)
    sizes, y = rng.integers(2, 9, count), np.resize([-1, 1], count)
    X = rng.standard_normal((sizes.sum(), width))
    X[(np.cumsum(sizes) - 1)[y > 0]] += 1.5
    return {"X": X, "y": y, "bag": np.repeat(np.arange(count), sizes)}


def stand_in(name: str) -> Arrays:
    """Generated data with the arrays of a named set, for machines that do not have it."""
    if name == "madelon":
        return {**madelon(), "split": np.repeat([0, 1], [2000, 600])}
    if name == "arcene":
        return {**redundant(200, 10_000), "split": np.repeat([0, 1], 100)}
    return redundant(62, 2000) if name == "colon" else _bags()
