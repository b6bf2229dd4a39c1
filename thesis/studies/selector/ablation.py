"""What each part of the default selector buys. Each variant lacks one part, and all get the same problems."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.evaluation import losses
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.selection.discovery import Stages
from thesis.selection.estimator import FuseSelector
from thesis.selection.guided import Options
from thesis.studies.protocol import dataset
from thesis.studies.selector.common import VERSION, fit_seconds

RUNS = Knob("ablation_runs", 3, 1)
_MADELON_TRAINING, _MADELON_SIZE = 2000, 5  # the challenge's training rows, and the true number of directions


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
STAGES = {
    "nothing": Stages(),
    "any search": Stages(screens=False, tree_search=False),
    "the screens": Stages(screens=False),
    "the tree search": Stages(tree_search=False),
    "forward selection": Stages(forward=False),  # it orders columns and finds none, so only Madelon tests it
}
# The parts of the tree search, on the problems that need it.
OPTIONS = {
    "its look-ahead": Options(lookahead=0),
    "its scouts": Options(scouts=0.0),
    "its tree": Options(scouts=1.0),
}
_FOR_OPTIONS = ("parity of 3 among 600", "parity of 5 among 20")


def _plan(scale: Scale) -> list[Row]:
    pairs = [*product(list(STAGES)[:-1], PROBLEMS), *product(OPTIONS, _FOR_OPTIONS)]
    units = [{"without": part, "problem": name, "run": run} for (part, name), run in product(pairs, range(RUNS(scale)))]
    return units + [{"without": part, "problem": MADELON, "run": 0, "data": "madelon"} for part in STAGES]


def _run(unit: Row, _: int) -> list[Row]:
    seed = unit["seed"] + unit["run"]
    selector = FuseSelector(random_state=seed)
    selector._stages, selector._options = STAGES.get(unit["without"], Stages()), OPTIONS.get(unit["without"], Options())
    if unit["problem"] == MADELON:
        madelon, train, test = dataset(unit["data"]), slice(_MADELON_TRAINING), slice(_MADELON_TRAINING, None)
        seconds = fit_seconds(selector, madelon.X[train], madelon.y[train])
        X = madelon.X[:, selector.ranking_ <= _MADELON_SIZE]
        return [
            {
                "loss": round(losses.svm_loss(X[train], madelon.y[train], X[test], madelon.y[test]), 6),
                "seconds": seconds,
            }
        ]
    data = PROBLEMS[unit["problem"]](seed=seed)
    seconds = fit_seconds(selector, data["X"], data["y"])
    return [{"recovered": selector.ranking_[data["relevant"]].max() == len(data["relevant"]), "seconds": seconds}]


def _checkable(unit: Row) -> bool:
    return unit["problem"] == "parity of 5 among 20"  # the quickest


ABLATION = Study("ablation", VERSION, _plan, _run, checks=1, checkable=_checkable)
