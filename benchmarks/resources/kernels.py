"""Each compiled kernel on one thread, in turn with its NumPy version and with a loop at the processor's peak."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from thesis.bags.container import Bags, packed
from thesis.bags.diagram import TEST_BAGS
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import averaging
from thesis.compute.gaussian import DEGREES
from thesis.compute.processor import FEATURES
from thesis.compute.scaling import standardise
from thesis.compute.simd import LANES, aligned
from thesis.evaluation import svm
from thesis.evaluation.splits import split_rows
from thesis.fuse.reward import K, M, training_set
from thesis.fuse.scoring import draw_rewards
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import dataset

from .. import measure
from . import careful, limits

ROUNDS = Knob("kernel_rounds", 9, 1)
_TRAIN_BAGS = 60
_REWARDS = 500  # in a round
_JUDGED_COLUMNS = 20
_EXPONENTIAL = 19  # operations in `svm.gaussian` for each value

Work = Callable[[], object]


class Race(NamedTuple):
    ours: Work
    numpy: Work
    needed: float  # the operations or bytes that the work cannot do without
    peak: limits.Loop
    limit: str  # what the peak is of
    calls: int = 1  # of the kernel, in one call of `ours` or `numpy`


def _pairs(bags: Bags, other: Bags | None) -> float:
    """Of instances with the same symbol."""
    pairs = sum(np.sum(bags.symbol == s) * np.sum((other or bags).symbol == s) for s in np.unique(bags.symbol))
    return float(pairs if other else pairs / 2)


def _gram(unit: Row) -> Race:
    other, dtype = None, np.dtype(unit["precision"]).type
    if "data" in unit:
        data = dataset(unit["data"])
        Z = standardise(data.X)
        bags, gamma = packed([Z[data.bag == bag] for bag in range(len(data.y))]), 1 / Z.shape[1]
    else:
        concept = Concept(Controls(alphabet=unit["symbols"]))
        bags, gamma = concept.sample(unit["bags"])[0], concept.controls.gamma
        other = concept.sample(unit["against"])[0] if "against" in unit else None
    needed = 2 * _pairs(bags, other) * (bags.z.shape[1] + DEGREES[unit["precision"]])
    ours = partial(averaging, bags, other, gamma, "size", dtype)
    numpy = partial(careful.gram, bags, other, gamma, dtype)
    return Race(ours, numpy, needed, limits.floats(dtype), f"{unit['precision']} arithmetic")


def _generator(unit: Row) -> Race:
    controls, rng = Controls(), np.random.default_rng(0)
    numbers = unit["bags"] * controls.M_pos * controls.d
    ours, numpy = (partial(kind(controls).sample, unit["bags"]) for kind in (Concept, careful.NumpyConcept))
    return Race(ours, numpy, numbers, (partial(rng.random, numbers), numbers), "NumPy's random numbers")


def _training_rows(name: str) -> tuple[np.ndarray, np.ndarray]:
    data = dataset(name)
    train = split_rows(data.y, 0, 0)[0]
    return data.X[train], data.y[train]


def _reward(unit: Row) -> Race:
    X, y = _training_rows(unit["data"])
    problem, columns = training_set(X, y), np.ascontiguousarray(standardise(X).T, np.float32)
    rng, n = np.random.default_rng(0), len(y)
    subset = rng.permutation(X.shape[1])[: unit["features"]]
    draws = [rng.choice(n, M, replace=False) for _ in range(_REWARDS)]

    def numpy() -> None:
        for queries in draws:
            careful.reward(columns, problem.label, subset, queries, K)

    needed = 2 * _REWARDS * min(M * n, n * (n - 1) / 2) * len(subset)
    ours = partial(draw_rewards, problem, subset, _REWARDS)
    return Race(ours, numpy, needed, limits.integers(), "int16 arithmetic", _REWARDS)


def _judge(unit: Row) -> Race:
    X, y = _training_rows(unit["data"])
    n, chosen = len(y) // LANES * LANES, dataset(unit["data"]).relevant[:_JUDGED_COLUMNS]
    columns, gamma = np.ascontiguousarray(standardise(X[:n, chosen]).T, np.float32), 1 / len(chosen)
    distances, gram, spare = aligned(3, n, n, dtype=np.float32)
    svm.squared_distances(columns, distances)
    svm.gaussian(distances.ravel(), gamma, gram.ravel())
    if unit["what"] == "distances":
        ours, numpy = (partial(one.squared_distances, columns, spare) for one in (svm, careful))
        return Race(ours, numpy, 3 * len(columns) * n * n, limits.floats(np.float32), "float32 arithmetic")
    if unit["what"] == "exponential":
        ours = partial(svm.gaussian, distances.ravel(), gamma, spare.ravel())
        numpy = partial(careful.gaussian, distances, gamma, spare)
        return Race(ours, numpy, _EXPONENTIAL * n * n, limits.floats(np.float64), "float64 arithmetic")
    sign = np.where(y[:n] > 0, 1, -1).astype(np.float32)

    def fit(solve: Callable[..., float]) -> float:
        state = aligned(4, n, dtype=np.float32)
        state[0], state[1] = 0, sign
        return solve(gram, np.minimum(4 * sign, 0), np.maximum(4 * sign, 0), state, 1e-2)

    needed = 2 * fit(careful.solve) * gram[0].nbytes  # each step reads two rows
    return Race(
        partial(fit, svm.solve), partial(fit, careful.solve), needed, limits.reading(gram), "reading its matrix"
    )


_RACES = {"gram": _gram, "generator": _generator, "reward": _reward}
_RACES |= dict.fromkeys(["distances", "exponential", "solver"], _judge)


def _plan(scale: Scale) -> list[Row]:
    symbols, double = Controls().alphabet, {"what": "gram", "precision": "float64"}
    units: list[Row] = [
        {**double, "bags": _TRAIN_BAGS, "symbols": symbols},
        {**double, "bags": TEST_BAGS, "against": _TRAIN_BAGS, "symbols": symbols, "precision": "float32"},
        {**double, "bags": _TRAIN_BAGS, "symbols": 1},
        {**double, "data": "musk2"},
        {"what": "generator", "bags": TEST_BAGS},
        {"what": "reward", "data": "madelon", "features": 20},
        {"what": "reward", "data": "arcene", "features": 7},
        {"what": "reward", "data": "colon", "features": 400},
        *({"what": part, "data": "madelon"} for part in ("distances", "exponential", "solver")),
    ]
    return [{**unit, "rounds": ROUNDS(scale)} for unit in units]


def _compute(unit: Row, seed: int) -> list[Row]:
    vectors = "AVX-512" if "+avx512bw" in FEATURES else "AVX2" if "+avx2" in FEATURES else "neither AVX2 nor AVX-512"
    rows = []
    with threadpool_limits(1):
        race = _RACES[unit["what"]](unit)
        peak, done = race.peak
        for work in (race.ours, race.numpy, peak):
            work()  # compiles, and touches the memory
        for _ in range(unit["rounds"]):
            ours, numpy, at_peak = (measure.timed(work)[1] for work in (race.ours, race.numpy, peak))
            share = (race.needed / ours) / (done / at_peak)
            times = {"ours": ours / race.calls, "rival": numpy / race.calls, "share": share}
            rows.append(times | {"limit": race.limit, "machine": f"{machine()}, {vectors}"})
    return rows


KERNELS = Study("kernel-speed", 1, _plan, _compute, checks=0, mode="alone")
