"""Speed, as a ratio to a peer in the same run, and peak memory. Rivals take turns, and medians are kept."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from thesis.bags.container import Bags, packed
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import averaging
from thesis.compute.scaling import standardise
from thesis.data import generated
from thesis.evaluation import measure
from thesis.fuse import reward
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import new_reward, training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.selection.estimator import FuseSelector
from thesis.studies.protocol import BEST, ITERATIONS, dataset
from thesis.studies.resources import loops


def _medians(*rivals: Callable[[], object], rounds: int = 5) -> list[float]:
    """The first round compiles, and is dropped."""
    times = [[measure.timed(rival)[1] for rival in rivals] for _ in range(rounds + 1)]
    return np.median(times[1:], axis=0).tolist()


def _library_reward(Z: np.ndarray, y: np.ndarray, subset: np.ndarray, queries: np.ndarray) -> float:
    columns = Z[:, subset]
    near = NearestNeighbors(n_neighbors=6).fit(columns).kneighbors(columns[queries])[1]
    return roc_auc_score(y[queries], (y[near[:, 1:]] > 0).sum(axis=1))


def _iteration(unit: Row) -> Row:
    """A whole search, in slices. After each, its subsets are scored again without the tree, and a sample of
    them by scikit-learn."""
    data = dataset(unit["data"])
    X, y = data.X[data.split == 0], data.y[data.split == 0]
    problem, settings, Z = training_set(X, y), make_parameters(**BEST[unit["search"]]["madelon"]), standardise(X)
    scorer, rng = new_reward(problem), np.ones(1, np.uint64)
    loops.rescore(scorer, PublishedSearch(problem, settings, 0).run(2).tree, rng, 0, 2)
    search, whole, rewards, library = PublishedSearch(problem, settings, 0), 0.0, 0.0, []
    for start in range(0, unit["iterations"], 2000):
        end = min(start + 2000, unit["iterations"])
        whole += measure.timed(search.run, end)[1]
        rewards += measure.timed(loops.rescore, scorer, search.tree, rng, start, end)[1]
        for iteration in (start, end - 1):
            library.append(measure.timed(_library_reward, Z, y, search.tree.subset(iteration), scorer.queries)[1])
    each = whole / unit["iterations"]
    return {"ours": each, "peer": np.mean(library), "seconds": whole, "tree_share": 1 - rewards / whole}


def _arithmetic(unit: Row) -> Row:
    """Seconds for a multiply-add: in the reward, everything included, and in a loop that does nothing else."""
    data = generated.madelon(2000)
    problem, subset = training_set(data["X"], data["y"]), np.arange(unit["features"])
    scorer, count, lanes = new_reward(problem), 500, np.ones(256, np.int32)
    scorer.queries[:] = np.arange(problem.m)

    def rewards() -> None:
        for _ in range(count):
            reward.auc(scorer, subset)

    ours, peak = _medians(rewards, lambda: loops.multiply_adds(lanes, 10**7))
    return {"ours": ours / (count * problem.m * 2000 * len(subset)), "peer": peak / (10**7 * loops.PER_STEP)}


def numpy_gram(bags: Bags, other: Bags, gamma: float) -> np.ndarray:
    """The best plain NumPy version that we found: one matrix product, steps in place, then block sums."""
    k = (2 * gamma * bags.z) @ other.z.T
    k -= gamma * (bags.z**2).sum(axis=1)[:, None]
    k -= gamma * (other.z**2).sum(axis=1)
    np.exp(k, out=k)
    if other.symbol.any():
        k *= bags.symbol[:, None] == other.symbol
    sums = np.add.reduceat(np.add.reduceat(k, other.start[:-1], axis=1), bags.start[:-1])
    return sums / np.outer(bags.sizes, other.sizes)


def _gram(unit: Row) -> Row:
    if "data" in unit:
        data = dataset(unit["data"])
        Z = standardise(data.X)
        bags, gamma = packed([Z[data.bag == bag] for bag in range(len(data.y))]), 1 / Z.shape[1]
    else:
        bags, gamma = Concept(Controls()).sample(60)[0], Controls().gamma
    ours, peer = _medians(lambda: averaging(bags, None, gamma), lambda: numpy_gram(bags, bags, gamma), rounds=3)
    return {"ours": ours, "peer": peer}


def _cores(unit: Row) -> Row:
    """Two threads against one, and the same for a pure arithmetic loop, which shows the machine's own noise."""
    data, lanes = dataset(unit["data"]), np.ones((2, 256), np.int32)
    X, y = data.X[data.split == 0], data.y[data.split == 0]

    def fit(jobs: int) -> Callable[[], object]:
        return lambda: FuseSelector(max_iter=unit["iterations"], n_jobs=jobs, random_state=0).fit(X, y)

    def spin(jobs: int) -> Callable[[], object]:
        return lambda: list(ThreadPoolExecutor(jobs).map(loops.multiply_adds, lanes, [3 * 10**7] * 2))

    two, one, spin_two, spin_one = _medians(fit(2), fit(1), spin(2), spin(1))
    return {"ours": two, "peer": one, "ceiling": spin_one / spin_two}


def _speed_plan(scale: Scale) -> list[Row]:
    madelon = {"data": "madelon", "iterations": ITERATIONS(scale)}
    return [
        *({"what": "iteration", "search": search, **madelon} for search in ("D-FUSE", "C-FUSE")),
        *({"what": "arithmetic", "features": features} for features in (4, 20, 100)),
        {"what": "gram"},
        {"what": "gram", "data": "musk2"},
        {"what": "cores", "data": "madelon", "iterations": ITERATIONS(scale) // 10},
    ]


def _speed(unit: Row, seed: int) -> list[Row]:
    rivals = {"iteration": _iteration, "arithmetic": _arithmetic, "gram": _gram, "cores": _cores}[unit["what"]]
    with threadpool_limits(1):
        return [{**rivals(unit), "machine": measure.machine()}]


SPEED = Study("speed", 1, _speed_plan, _speed, checks=0, mode="alone")
