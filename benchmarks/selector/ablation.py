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
from thesis.tools.selection.proposers import PROPOSERS, Proposer
from thesis.tools.selection.proposers.parity_rounds import parities
from thesis.tools.selection.proposers.screens import last_resort, screens
from thesis.tools.selection.proposers.tree import tree_search

from .. import losses
from .common import fit_seconds

RUNS = Knob("ablation_runs", 10, 1)
REAL = {"madelon": 5, "arcene": 50}  # real tables, and the columns kept of each; Madelon has five true directions
_UPPER_QUARTER = 0.7  # a quarter of a standard normal column lies above about this value


def _behind_an_effect(seed: int) -> generated.Arrays:
    """A parity of 3 among 300 columns decides, but for the quarter of the rows where one more column is large."""
    data = generated.parity(1000, 300, 3, seed)
    extra = np.setdiff1d(np.arange(4), data["relevant"])[0]  # the first column that is not in the parity
    y = np.where(data["X"][:, extra] > _UPPER_QUARTER, 1, data["y"])
    return {"X": data["X"], "y": y, "relevant": np.append(data["relevant"], extra)}


def _all_but(*left_out: Proposer) -> list[Proposer]:
    return [proposer for proposer in PROPOSERS if proposer not in left_out]


PROBLEMS: dict[str, Callable[..., generated.Arrays]] = {
    "weak pair among 1,000": partial(generated.epistasis, 1000, 1000),
    "union among 500": generated.union,
    "parity of 3 among 600": partial(generated.parity, 1000, 600, 3),
    "parity of 5 among 20": partial(generated.parity, 1000, 20, 5),
    "parity behind an effect": _behind_an_effect,
}
WITHOUT = {
    "nothing": _all_but(),
    "any search": _all_but(*PROPOSERS),
    "the screens": _all_but(screens, last_resort),
    "the parities": _all_but(parities),
    "the tree search": _all_but(tree_search),
}


def _plan(scale: Scale) -> list[Row]:
    planted: list[Row] = [{"problem": name} for name in PROBLEMS]
    real: list[Row] = [{"problem": name, "data": name} for name in REAL]
    return [
        {"without": part, **problem, "run": run}
        for part, problem, run in product(WITHOUT, planted + real, range(RUNS(scale)))
    ]


def _on_a_real_table(selector: FuseSelector, unit: Row) -> Row:
    """The held-out loss of an SVM on the selector's first columns."""
    data = dataset(unit["data"])
    train, test = rows_of(data, unit["run"], unit["seed"])
    seconds = fit_seconds(selector, data.X[train], data.y[train])
    X = data.X[:, selector.ranking_ <= REAL[unit["problem"]]]
    loss = losses.svm_loss(X[train], data.y[train], X[test], data.y[test])
    return {"loss": round(loss, 6), "seconds": seconds}


def _on_a_planted_problem(selector: FuseSelector, data: generated.Arrays) -> Row:
    """Whether the true columns are ranked before all others."""
    seconds = fit_seconds(selector, data["X"], data["y"])
    worst_rank = selector.ranking_[data["relevant"]].max()
    return {"recovered": worst_rank == len(data["relevant"]), "seconds": seconds}


def _run(unit: Row, _: int) -> list[Row]:
    seed = unit["seed"] + unit["run"]  # the unit's own seed would differ between the variants
    selector = FuseSelector(random_state=seed)
    selector._proposers = WITHOUT[unit["without"]]
    if "data" in unit:
        return [_on_a_real_table(selector, unit)]
    return [_on_a_planted_problem(selector, PROBLEMS[unit["problem"]](seed=seed))]


def _checkable(unit: Row) -> bool:
    return unit["problem"] == "parity of 5 among 20"  # the quickest


ABLATION = Study("ablation", VERSION, _plan, _run, checks=1, checkable=_checkable)
