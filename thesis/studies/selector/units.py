"""What each part of the guided search buys, and the selector's promises on problems with a known answer."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.evaluation import measure
from thesis.evaluation.peers import FAST_ITERATIONS
from thesis.runner.profiles import Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.selection.ensemble import Stages
from thesis.selection.estimator import ChanceWarning, FuseSelector
from thesis.selection.guided import Options
from thesis.studies.benchmark import suite
from thesis.studies.benchmark.units import MADELON_SPLITS, SEEDS
from thesis.studies.protocol import CHALLENGE, dataset, judge_of

WITHOUT: dict[str, Row] = {
    "nothing": {},
    "look-ahead": {"lookahead": 0},
    "biased random phase": {"bias": 0.0},
    "scouts": {"scouts": 0.0},
    "tree": {"scouts": 1.0},
    "fast start": {"prior": False},
    "racing": {"racing": False},
    "polishing": {"polish": False},
}
_TASKS: dict[str, tuple[Callable[..., generated.Arrays], int]] = {
    # Each with a budget of iterations that is too small to be safe
    "parity": (partial(generated.parity, 1000, 400, 3), 4096),
    "masked": (generated.masked, FAST_ITERATIONS),
}
CASES = ("XOR among 200", "parity 3 among 50", "XOR with copies", "shuffled labels", "madelon")


def _variant(without: str, **parameters: int) -> FuseSelector:
    selector, changes = FuseSelector(n_jobs=-1, **parameters), WITHOUT[without]  # type: ignore[arg-type]
    selector._options = Options(**{name: changes[name] for name in Options._fields if name in changes})
    selector._stages = Stages(**{name: changes[name] for name in Stages._fields if name in changes})
    return selector


def _ablation_plan(scale: Scale) -> list[Row]:
    common = {"splits": MADELON_SPLITS(scale), "seeds": 2 * SEEDS(scale)}
    return [{"data": "madelon", "without": part, **common} for part in WITHOUT]


def _ablation(unit: Row, seed: int) -> list[Row]:
    """All variants get the same problems and seeds."""
    rows = []
    measure.timed(FuseSelector(max_iter=8).fit, np.eye(8), np.arange(8) % 2)
    for split in range(unit["splits"]):
        judge = suite.judge_for(unit["data"], split, unit["seed"])
        selector = _variant(unit["without"], max_iter=FAST_ITERATIONS, random_state=split)
        seconds = measure.timed(selector.fit, judge.X[judge.train], judge.y[judge.train])[1]
        order = np.argsort(selector.ranking_)
        errors = {f"error_{size}": round(judge.error(order[:size]), 6) for size in (5, 10)}
        rows.append({"task": "madelon", "seconds": seconds, **errors})
    for (task, (make, iterations)), problem in product(_TASKS.items(), range(unit["seeds"])):
        data = make(seed=unit["seed"] + problem)
        selector = _variant(unit["without"], max_iter=iterations, random_state=problem)
        seconds = measure.timed(selector.fit, data["X"], data["y"])[1]
        recovered = selector.ranking_[data["relevant"]].max() == len(data["relevant"])
        rows.append({"task": task, "seconds": seconds, "recovered": recovered})
    return rows


def _promises_plan(scale: Scale) -> list[Row]:
    return [
        {"case": case, "run": run, **({"data": case, "split": CHALLENGE} if case == "madelon" else {})}
        for case, run in product(CASES, range(SEEDS(scale)))
    ]


def _promise(unit: Row, seed: int) -> list[Row]:
    """One fit with the default settings, and another with the rows sorted by class and the columns shuffled."""
    case, rng = unit["case"], np.random.default_rng(seed)
    if case == "madelon":
        judge, data = judge_of(unit), dataset(unit["data"])
        X, y = data.X[judge.train], data.y[judge.train]
    else:
        data = generated.parity(1000, *((50, 3) if case == "parity 3 among 50" else (200, 2)), seed=seed)
        X, y = data["X"], rng.permutation(data["y"]) if case == "shuffled labels" else data["y"]
    family = np.arange(X.shape[1])
    if case == "XOR with copies":
        true = X[:, data["relevant"]]
        X = np.hstack([X, true, true + 0.3 * rng.standard_normal(true.shape)])
        family = np.r_[family, data["relevant"], data["relevant"]]
    rows, columns = np.argsort(y, kind="stable"), rng.permutation(X.shape[1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ChanceWarning)
        selector = FuseSelector(random_state=seed).fit(X, y)
        again = FuseSelector(random_state=seed).fit(X[rows][:, columns], y[rows]).get_support(indices=True)
    chosen = selector.get_support(indices=True)
    row: Row = {
        "selected": len(chosen),
        "same_reordered": sorted(family[chosen]) == sorted(family[columns[again]]),
    }
    if case == "madelon":
        row |= {"error": round(judge.error(chosen), 6), "error_all_20": round(judge.error(data.relevant), 6)}
        clean = len(chosen) <= 12 and np.isin(chosen, data.relevant).all()
        return [{**row, "clean": clean, "kept": clean and row["error"] <= row["error_all_20"] + 0.01 + 1e-9}]
    exact = selector.beats_chance_ and sorted(family[chosen]) == sorted(data["relevant"])
    return [{**row, "kept": not selector.beats_chance_ if case == "shuffled labels" else exact}]


ABLATION = Study("ablation", 1, _ablation_plan, _ablation, checks=1, mode="alone")
PROMISES = Study("promises", 1, _promises_plan, _promise, checks=3)
