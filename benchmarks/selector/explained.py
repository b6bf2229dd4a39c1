"""Whether `explain` confirms the right columns and names the right groups, and what it costs."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit

from thesis.data import generated, named, public
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector

from .. import measure
from ..comparison.methods import file_fields
from .common import fit_seconds

RUNS = Knob("explained_runs", 10, 1)
_ROWS, _COLUMNS = 600, 30
_LINKS: list[Callable[[np.ndarray, np.random.Generator], np.ndarray]] = [  # runs take them in turn
    lambda total, rng: total + rng.standard_normal(len(total)),
    lambda total, rng: rng.random(len(total)) < expit(2 * total),
    lambda total, rng: total > 0,
    lambda total, rng: rng.poisson(np.exp(0.5 * total)),
]
GAMETES = {"GAMETES, two pairs": "two-pairs", "GAMETES, a triple": "triple"}
CASES = ("additive", "two effects and a pair", *GAMETES)


def _plan(scale: Scale) -> list[Row]:
    units = []
    for case, run in product(CASES, range(RUNS(scale))):
        if case == "two effects and a pair" and 2 * run >= RUNS(scale):
            continue
        file = file_fields(public.gametes_file(GAMETES[case], run % public.REPLICATES)) if case in GAMETES else {}
        units.append({"case": case, "run": run, **file})
    return units


def _problem(unit: Row, seed: int) -> tuple[np.ndarray, np.ndarray, list[int], list[tuple[int, ...]]]:
    """X, y, the true columns and the true groups."""
    if unit["case"] == "additive":
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((_ROWS, _COLUMNS))
        total = X[:, 0] + X[:, 1] + 1.5 * np.tanh(X[:, 2]) + 1.5 * (np.abs(X[:, 3]) - 0.8)
        return X, _LINKS[unit["run"] % len(_LINKS)](total, rng), [0, 1, 2, 3], []
    if unit["case"] not in GAMETES or unit["data"].startswith(named.STAND_IN):
        data = generated.masked(_ROWS, _COLUMNS, seed)
        return data["X"], data["y"], data["relevant"].tolist(), [tuple(sorted(data["relevant"][2:].tolist()))]
    model = public.gametes(GAMETES[unit["case"]], unit["run"] % public.REPLICATES, _COLUMNS, seed)
    return model.X, model.y, model.relevant.tolist(), model.groups


def _run(unit: Row, seed: int) -> list[Row]:
    X, y, true, groups = _problem(unit, seed)
    selector = FuseSelector(random_state=seed)
    fit = fit_seconds(selector, X, y)
    explanation, seconds = measure.cpu_timed(partial(selector.explain, progress=False), X, y)
    confirmed = np.flatnonzero(explanation.features.status == "confirmed")
    return [{
        "true": len(true),
        "confirmed": len(confirmed),
        "confirmed_true": int(np.isin(confirmed, true).sum()),
        "groups_right": set(explanation.interactions.features) == set(groups),
        "seconds": seconds,
        "fit_seconds": fit,
    }]  # fmt: skip


EXPLAINED = Study("selector-explained", VERSION, _plan, _run, checks=1, volatile=("seconds", "fit_seconds"))
