"""Whether `explain` confirms the right columns and names the right groups, and what it costs."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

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
_ROWS = 600
_COLUMNS = 30
# Ways in which a sum of effects becomes a target. The runs take them in turn.
_LINKS: list[Callable[[np.ndarray, np.random.Generator], np.ndarray]] = [
    lambda total, rng: total + rng.standard_normal(len(total)),
    lambda total, rng: rng.random(len(total)) < expit(2 * total),
    lambda total, rng: total > 0,
    lambda total, rng: rng.poisson(np.exp(0.5 * total)),
]
GAMETES = {"GAMETES, two pairs": "two-pairs", "GAMETES, a triple": "triple"}
CASES = ("additive", "two effects and a pair", *GAMETES)


class _Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    true_columns: list[int]
    true_groups: list[tuple[int, ...]]


def _plan(scale: Scale) -> list[Row]:
    units = []
    for case, run in product(CASES, range(RUNS(scale))):
        if case == "two effects and a pair" and 2 * run >= RUNS(scale):  # this case gets half of the runs
            continue
        unit = {"case": case, "run": run}
        if case in GAMETES:
            unit |= file_fields(public.gametes_file(GAMETES[case], run % public.REPLICATES))
        units.append(unit)
    return units


def _additive(run: int, seed: int) -> _Problem:
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((_ROWS, _COLUMNS))
    total = X[:, 0] + X[:, 1] + 1.5 * np.tanh(X[:, 2]) + 1.5 * (np.abs(X[:, 3]) - 0.8)
    link = _LINKS[run % len(_LINKS)]
    return _Problem(X, link(total, rng), true_columns=[0, 1, 2, 3], true_groups=[])


def _two_effects_and_a_pair(seed: int) -> _Problem:
    data = generated.masked(_ROWS, _COLUMNS, seed)
    relevant = data["relevant"].tolist()
    pair = tuple(sorted(relevant[2:]))
    return _Problem(data["X"], data["y"], relevant, [pair])


def _problem(unit: Row, seed: int) -> _Problem:
    """A generated problem stands in for GAMETES where its files are not at hand."""
    case = unit["case"]
    if case == "additive":
        return _additive(unit["run"], seed)
    if case not in GAMETES or unit["data"].startswith(named.STAND_IN):
        return _two_effects_and_a_pair(seed)
    data = public.gametes(GAMETES[case], unit["run"] % public.REPLICATES, _COLUMNS, seed)
    return _Problem(data.X, data.y, data.relevant.tolist(), data.groups)


def _run(unit: Row, seed: int) -> list[Row]:
    problem = _problem(unit, seed)
    selector = FuseSelector(random_state=seed)
    seconds_to_fit = fit_seconds(selector, problem.X, problem.y)
    explain = partial(selector.explain, progress=False)
    explanation, seconds_to_explain = measure.cpu_timed(explain, problem.X, problem.y)
    confirmed = np.flatnonzero(explanation.features.status == "confirmed")
    row = {
        "true": len(problem.true_columns),
        "confirmed": len(confirmed),
        "confirmed_true": int(np.isin(confirmed, problem.true_columns).sum()),
        "groups_right": set(explanation.interactions.features) == set(problem.true_groups),
        "seconds": seconds_to_explain,
        "fit_seconds": seconds_to_fit,
    }
    return [row]


EXPLAINED = Study("selector-explained", VERSION, _plan, _run, checks=1, volatile=("seconds", "fit_seconds"))
