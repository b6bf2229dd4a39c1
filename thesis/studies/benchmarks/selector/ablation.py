"""What each of the selector's proposers buys. Each variant lacks one or both, and all get the same problems."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.evaluation import losses
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.selection import VERSION
from thesis.selection.estimator import FuseSelector
from thesis.selection.proposers import PROPOSERS, screens, tree_search
from thesis.studies.benchmarks.selector.common import fit_seconds
from thesis.studies.protocol import dataset

RUNS = Knob("ablation_runs", 10, 1)
_MADELON_TRAINING, _MADELON_SIZE = 2000, 5  # the challenge's number of rows, and the true number of directions


def _behind_an_effect(seed: int) -> generated.Arrays:
    """A parity of 3 among 300 columns decides, but for the quarter of the rows where one more column is large."""
    data = generated.parity(1000, 300, 3, seed)
    plain = np.setdiff1d(np.arange(4), data["relevant"])[0]
    y = np.where(data["X"][:, plain] > 0.7, 1, data["y"])
    return {"X": data["X"], "y": y, "relevant": np.r_[data["relevant"], plain]}


PROBLEMS: dict[str, Callable[..., generated.Arrays]] = {
    "weak pair among 1,000": partial(generated.epistasis, 1000, 1000),
    "union among 500": generated.union,
    "parity of 3 among 600": partial(generated.parity, 1000, 600, 3),
    "parity of 5 among 20": partial(generated.parity, 1000, 20, 5),
    "parity behind an effect": _behind_an_effect,
}
MADELON = "Madelon"
WITHOUT = {"nothing": PROPOSERS, "any search": (), "the screens": (tree_search,), "the tree search": (screens,)}


def _plan(scale: Scale) -> list[Row]:
    problems: list[Row] = [*({"problem": name} for name in PROBLEMS), {"problem": MADELON, "data": "madelon"}]
    return [
        {"without": part, **problem, "run": run}
        for part, problem, run in product(WITHOUT, problems, range(RUNS(scale)))
    ]


def _run(unit: Row, _: int) -> list[Row]:
    seed = unit["seed"] + unit["run"]
    selector = FuseSelector(random_state=seed)
    selector._proposers = WITHOUT[unit["without"]]
    if unit["problem"] == MADELON:
        madelon = dataset(unit["data"])
        train, test = np.split(np.random.default_rng(seed).permutation(len(madelon.y)), [_MADELON_TRAINING])
        seconds = fit_seconds(selector, madelon.X[train], madelon.y[train])
        X = madelon.X[:, selector.ranking_ <= _MADELON_SIZE]
        loss = losses.svm_loss(X[train], madelon.y[train], X[test], madelon.y[test])
        return [{"loss": round(loss, 6), "seconds": seconds}]
    data = PROBLEMS[unit["problem"]](seed=seed)
    seconds = fit_seconds(selector, data["X"], data["y"])
    return [{"recovered": selector.ranking_[data["relevant"]].max() == len(data["relevant"]), "seconds": seconds}]


def _checkable(unit: Row) -> bool:
    return unit["problem"] == "parity of 5 among 20"  # the quickest


ABLATION = Study("ablation", VERSION, _plan, _run, checks=1, checkable=_checkable)
