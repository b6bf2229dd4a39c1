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
_ROWS = 1000  # of each generated problem
_COPY_NOISE = 0.3  # the standard deviation of what is added to a noisy copy
_MADELON_TRAINING = 2000  # rows, as in the challenge
_MADELON_CLEAN = 18  # so many first columns must hold no probe, as on slide 48
_MADELON_MOST = 12  # may be kept of its 20 relevant columns, which span only five directions


def _plan(scale: Scale) -> list[Row]:
    units = []
    for case, run in product(CASES, range(RUNS(scale))):
        unit = {"case": case, "run": run}
        if case == "Madelon":
            unit["data"] = "madelon"
        units.append(unit)
    return units


def _on_madelon(name: str, seed: int) -> Row:
    """Right means few columns, with no probe among them or among the first of the ranking."""
    madelon = dataset(name)
    selector = FuseSelector(random_state=seed)
    fit_seconds(selector, madelon.X[:_MADELON_TRAINING], madelon.y[:_MADELON_TRAINING])
    leading = np.flatnonzero(selector.support_ | (selector.ranking_ <= _MADELON_CLEAN))
    is_clean = np.isin(leading, madelon.relevant).all()
    size = int(selector.support_.sum())
    return {"selected": size, "right": size <= _MADELON_MOST and is_clean}


def _on_a_parity(case: str, seed: int) -> Row:
    """Right means each true column or one of its copies, and nothing else."""
    if case == "parity of 3 among 50":
        data = generated.parity(_ROWS, 50, 3, seed=seed)
    else:
        data = generated.parity(_ROWS, 200, 2, seed=seed)
    X = data["X"]
    relevant = data["relevant"]
    original = np.arange(X.shape[1])  # of each column: itself, or the one that it copies
    if case == "XOR with copies":
        exact_copies = X[:, relevant]
        noise = np.random.default_rng(seed + 1).standard_normal(exact_copies.shape)
        X = np.hstack([X, exact_copies, exact_copies + _COPY_NOISE * noise])
        original = np.concatenate([original, relevant, relevant])

    selector = FuseSelector(random_state=seed)
    fit_seconds(selector, X, data["y"])
    chosen = original[selector.support_]
    return {"selected": len(chosen), "right": selector.beats_chance_ and sorted(chosen) == sorted(relevant)}


def _run(unit: Row, seed: int) -> list[Row]:
    if unit["case"] == "Madelon":
        return [_on_madelon(unit["data"], seed)]
    return [_on_a_parity(unit["case"], seed)]


KNOWN = Study("selector-known", VERSION, _plan, _run, checks=1, checkable=lambda unit: "data" not in unit)
