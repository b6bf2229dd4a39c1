"""What each of the selector's proposers buys. Each variant lacks one or all, and all get the same problems."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import dataset, rows_of
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector
from thesis.tools.selection.proposers import PROPOSERS, last_resort, parities, screens, tree_search

from .. import losses
from .common import fit_seconds

RUNS = Knob("ablation_runs", 10, 1)
REAL = {"madelon": 5, "arcene": 50}  # with the features kept. Madelon has five true directions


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
WITHOUT = {
    "nothing": PROPOSERS,
    "any search": (),
    "the screens": [one for one in PROPOSERS if one not in (screens, last_resort)],
    "the parities": [one for one in PROPOSERS if one is not parities],
    "the tree search": [one for one in PROPOSERS if one is not tree_search],
}


def _plan(scale: Scale) -> list[Row]:
    problems: list[Row] = [
        *({"problem": name} for name in PROBLEMS),
        *({"problem": name, "data": name} for name in REAL),
    ]
    return [
        {"without": part, **problem, "run": run}
        for part, problem, run in product(WITHOUT, problems, range(RUNS(scale)))
    ]


def _run(unit: Row, _: int) -> list[Row]:
    seed = unit["seed"] + unit["run"]
    selector = FuseSelector(random_state=seed)
    selector._proposers = WITHOUT[unit["without"]]
    if "data" in unit:
        real = dataset(unit["data"])
        train, test = rows_of(real, unit["run"], unit["seed"])
        seconds = fit_seconds(selector, real.X[train], real.y[train])
        X = real.X[:, selector.ranking_ <= REAL[unit["problem"]]]
        loss = losses.svm_loss(X[train], real.y[train], X[test], real.y[test])
        return [{"loss": round(loss, 6), "seconds": seconds}]
    data = PROBLEMS[unit["problem"]](seed=seed)
    seconds = fit_seconds(selector, data["X"], data["y"])
    return [{"recovered": selector.ranking_[data["relevant"]].max() == len(data["relevant"]), "seconds": seconds}]


def _checkable(unit: Row) -> bool:
    return unit["problem"] == "parity of 5 among 20"  # the quickest


ABLATION = Study("ablation", VERSION, _plan, _run, checks=1, checkable=_checkable)
