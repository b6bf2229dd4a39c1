"""Whether the selector's numbers are true: its p-values with signal beside the noise, and its quoted intervals."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.core import inputs
from thesis.tools.selection import VERSION
from thesis.tools.selection.explain.resampling import repeat

from .. import measure
from ..designs import ADDITIVE
from ..peers import selectors

RUNS = Knob("calibration_runs", 40, 1)
MOST_ROWS = Knob("calibration_rows", 30_000, 600)
LEVEL = 0.05
_TOGETHER = 4  # runs in one unit, of which the first is also explained
_FRESH = 10_000  # rows
_CASES = [(name, rows) for name, (_, rows) in ADDITIVE.items()]
_CASES += [("a sum", rows) for rows in (50, 500, 30_000)] + [("log-normal target", 100), ("3% positives", 30_000)]


def _plan(scale: Scale) -> list[Row]:
    return [
        {"design": design, "rows": rows, "first": first, "runs": min(_TOGETHER, RUNS(scale) - first)}
        for (design, rows), first in product(sorted(_CASES), range(0, RUNS(scale), _TOGETHER))
        if rows <= MOST_ROWS(scale)
    ]


def _run(unit: Row, run: int) -> Row:
    rows = unit["rows"]
    X, y, true = ADDITIVE[unit["design"]][0](np.random.default_rng([unit["seed"], rows, run]), rows + _FRESH)
    data, selector = inputs.checked(pd.DataFrame(X), y), selectors.fuse_selector(y, run)
    fresh = repeat(selector, data, *np.split(np.arange(len(y)), [rows]))[1]
    p_values = 2 * special.ndtr(-selector.scores_[true:])
    found = {
        "passed": round(np.mean(p_values < LEVEL), 4),
        "any passed": p_values.min() < LEVEL / len(selector.scores_),
    }
    if run == unit["first"]:
        explanation = selector.explain(data.table[:rows], y[:rows], progress=False)
        low = explanation.scores.set_index("measure").low
        found |= {"invented": not explanation.interactions.empty, "held": all(low <= pd.Series(fresh))}
        found |= {"quoted": explanation.scores.score.iloc[0].round(3), "fresh": round(next(iter(fresh.values())), 3)}
    return found


def _runs(unit: Row, _: int) -> list[Row]:
    return [measure.cpu_timed(_run, unit, run)[0] for run in range(unit["first"], unit["first"] + unit["runs"])]


CALIBRATION = Study(
    "selector-calibration", VERSION, _plan, _runs, 1, tolerance=0.01, checkable=lambda u: u["rows"] == 100
)
