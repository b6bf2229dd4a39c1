"""The six rankers of slides 45 to 47. A ranker takes (X, y) and returns column indices, best first."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from thesis.evaluation import baselines
from thesis.evaluation.cfs import cfs
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import M, training_set
from thesis.fuse.search import PublishedSearch

Ranker = Callable[[np.ndarray, np.ndarray], ArrayLike]
ITERATIONS = 200_000  # slide 44
TREES = 500  # Breiman's usual number; the slides give none


def new_search(
    X: np.ndarray, y: np.ndarray, seed: int, k: int | None = None, m: int = M, **settings: Any
) -> PublishedSearch:
    """The published algorithm, with the arguments of `make_parameters` as its settings."""
    return PublishedSearch(training_set(X, y, k, m), make_parameters(**settings), seed)


def fuse(X: np.ndarray, y: np.ndarray, seed: int, iterations: int, **settings: Any) -> np.ndarray:
    """FUSE^R, or RAND^R with the heuristic "random"."""
    return new_search(X, y, seed, **settings).run(iterations).ranking


def default_settings(n_features: int) -> dict[str, dict[str, Any]]:
    """Of each search, for data that the thesis did not tune it on.

    RAND draws 20 features, or half of a narrow table's, since subsets that hold them all would rank nothing.
    """
    return {
        "D-FUSE": {"heuristic": "discrete"},
        "C-FUSE": {"heuristic": "continuous"},
        "RAND": {"heuristic": "random", "random_size": int(np.clip(n_features // 2, 1, 20))},
    }


def thesis_rankers(
    n_features: int, count: int, seed: int, iterations: int = ITERATIONS, **reward: Any
) -> dict[str, Ranker]:
    """The thesis's six rankers, by name. Each ranks at least `count` features. `reward` may hold `k` and `m`."""
    rankers: dict[str, Ranker] = {
        f"{name}^R": partial(fuse, seed=seed, iterations=iterations, **settings, **reward)
        for name, settings in default_settings(n_features).items()
    }
    return rankers | {
        "CFS": partial(cfs, count=count),
        "Random Forest": partial(baselines.forest, count=count, seed=seed, trees=TREES),
        "Lasso": partial(baselines.lasso, count=count),
    }
