"""Small live experiments that explain the search."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from thesis.compute.random import new_state
from thesis.fuse import reward, tree
from thesis.fuse.reward import TrainingSet, new_reward, training_set
from thesis.fuse.search import PublishedSearch

Lattice = dict[frozenset[int], float]


def problem(rows: int, seed: int) -> TrainingSet:
    """The label is the XOR of the signs of features 0 and 1. Feature 2 is a noisy copy of 0, and 3 is noise."""
    X = np.random.default_rng(seed).standard_normal((rows, 4))
    X[:, 2] = X[:, 0] + 0.8 * X[:, 2]
    return training_set(X, X[:, 0] * X[:, 1] > 0)


def rewards(task: TrainingSet, subset: list[int], m: int = 48, draws: int = 1000, seed: int = 0) -> np.ndarray:
    """Rewards of one subset, each from a fresh draw of m rows."""
    scorer, state = new_reward(task._replace(m=m)), new_state(seed)
    return np.array([reward.draw_reward(scorer, np.array(subset, np.int64), state) for _ in range(draws)])


def exact_rewards(task: TrainingSet, subsets: Iterable[Iterable[int]]) -> np.ndarray:
    """The expected reward of each subset: that of a draw of all (negative, positive) pairs."""
    rows = len(task.label)
    scorer = new_reward(task._replace(m=rows))
    scorer.queries[:rows] = np.arange(rows)
    return np.array([reward.auc(scorer, np.fromiter(subset, np.int64)) for subset in subsets])


def lattice(task: TrainingSet) -> Lattice:
    """The expected reward of every subset."""
    features = range(len(task.points.first) - 1)
    subsets = [subset for size in range(len(features) + 1) for subset in combinations(features, size)]
    return dict(zip(map(frozenset, subsets), exact_rewards(task, subsets).tolist(), strict=True))


def bellman(values: Lattice) -> tuple[Lattice, list[int]]:
    """V*(F), the best of stopping and of V*(F + f) over f (slide 29), and the optimal policy's path."""
    features, best = max(values, key=len), dict(values)
    for subset in sorted(values, key=len, reverse=True):
        best[subset] = max([values[subset], *(best[subset | {f}] for f in features - subset)])
    path: list[int] = []
    while values[state := frozenset(path)] < best[state]:
        path.append(max(sorted(features - state), key=lambda f: best[state | {f}]))
    return best, path


def trace(search: PublishedSearch, iterations: int) -> pd.DataFrame:
    """The root's arms and every feature's g-RAVE, at snapshots of a search."""
    snapshots = []
    for count in np.unique(np.geomspace(1, iterations, 25).round().astype(int)).tolist():
        search.run(count)
        snapshots.append({"iterations": count, "arms": search.tree.arm_count[tree.ROOT], "rave": search.scores})
    return pd.DataFrame(snapshots)


def horizon(q: float) -> np.ndarray:
    """The chance that the random phase, from the empty set, stops at 0, 1, 2... features (slide 38)."""
    size = np.arange(int(8 / np.sqrt(1 - q)))
    return q ** (size * (size - 1) / 2) * (1 - q**size)
