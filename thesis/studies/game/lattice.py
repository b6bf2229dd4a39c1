"""The toy problem of notebook 05, and what notebook 06 draws of a search."""

from itertools import combinations

import numpy as np
import pandas as pd

from thesis.fuse import tree
from thesis.fuse.reward import TrainingSet
from thesis.fuse.scoring import expected_reward
from thesis.fuse.search import PublishedSearch

Lattice = dict[frozenset[int], float]


def toy_data(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The label is the XOR of the signs of features 0 and 1. Feature 2 is a noisy copy of 0, and 3 is noise."""
    X = np.random.default_rng(seed).standard_normal((rows, 4))
    X[:, 2] = X[:, 0] + 0.8 * X[:, 2]
    return X, X[:, 0] * X[:, 1] > 0


def lattice(data: TrainingSet) -> Lattice:
    """The expected reward of every subset."""
    features = range(len(data.points.first) - 1)
    subsets = [subset for size in range(len(features) + 1) for subset in combinations(features, size)]
    return {frozenset(subset): expected_reward(data, subset) for subset in subsets}


def steps(search: PublishedSearch, iterations: int) -> list[dict[str, object]]:
    """Each of the first iterations: what it scored, how many of those features the tree chose, and what followed."""
    found, before = [], np.zeros(2, int)
    for i in range(iterations):
        edges = search.run(i + 1).tree.edges()
        played = np.array([edges.trials[edges.feature >= 0].sum(), edges.trials[edges.feature < 0].sum()])
        (depth, stopped), before = (played - before).tolist(), played
        step = {"subset": search.tree.subset(i).tolist(), "depth": depth, "stopped": stopped, "path": search.path}
        rave = [None if np.isnan(value) else round(value, 3) for value in search.scores.tolist()]
        found.append(step | {"reward": round(search.tree.reward[i], 3), "rave": rave})
    return found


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
