"""Whether the default selection is exactly right, on problems with a known answer."""

from itertools import product

import numpy as np

from thesis.data import generated
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import dataset
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector

from .common import fit_seconds

RUNS = Knob("known_runs", 10, 1)
CASES = ("XOR among 200", "parity of 3 among 50", "XOR with copies", "Madelon")
_MADELON_TRAINING = 2000  # rows, as in the challenge
_MADELON_CLEAN = 18  # first columns that must hold no probe, as on slide 48
_MADELON_MOST = 12  # of its 20 relevant columns, which span only five directions


def _plan(scale: Scale) -> list[Row]:
    return [
        {"case": case, "run": run, **({"data": "madelon"} if case == "Madelon" else {})}
        for case, run in product(CASES, range(RUNS(scale)))
    ]


def _run(unit: Row, seed: int) -> list[Row]:
    case, selector = unit["case"], FuseSelector(random_state=seed)
    if case == "Madelon":
        madelon = dataset(unit["data"])
        fit_seconds(selector, madelon.X[:_MADELON_TRAINING], madelon.y[:_MADELON_TRAINING])
        chosen = np.flatnonzero(selector.support_ | (selector.ranking_ <= _MADELON_CLEAN))
        size = int(selector.support_.sum())
        return [{"selected": size, "right": size <= _MADELON_MOST and np.isin(chosen, madelon.relevant).all()}]
    data = generated.parity(1000, *((50, 3) if case == "parity of 3 among 50" else (200, 2)), seed=seed)
    X, family = data["X"], np.arange(data["X"].shape[1])
    if case == "XOR with copies":  # each true column gets an exact copy and a noisy one
        true = X[:, data["relevant"]]
        X = np.hstack([X, true, true + 0.3 * np.random.default_rng(seed + 1).standard_normal(true.shape)])
        family = np.r_[family, data["relevant"], data["relevant"]]
    fit_seconds(selector, X, data["y"])
    chosen = family[selector.support_]
    return [{"selected": len(chosen), "right": selector.beats_chance_ and sorted(chosen) == sorted(data["relevant"])}]


KNOWN = Study("selector-known", VERSION, _plan, _run, checks=1, checkable=lambda unit: "data" not in unit)
