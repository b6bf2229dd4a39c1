"""Whether the selector's numbers are true: its p-values with signal beside the noise, and its quoted intervals."""

import numpy as np
import pandas as pd
from scipy import special

from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector
from thesis.tools.selection.explain.explanation import Explanation

from .. import measure
from ..designs import ADDITIVE
from .common import fit_and_score

RUNS = Knob("calibration_runs", 40, 1)
MOST_ROWS = Knob("calibration_rows", 30_000, 600)
LEVEL = 0.05
_RUNS_IN_UNIT = 4  # the first of them is also explained
_FRESH_ROWS = 10_000  # on which the true score of a selection is measured
_CHECKED_ROWS = 100  # units of this size are quick enough to be computed again
_USUAL_CASES = [(design, rows) for design, (_, rows) in ADDITIVE.items()]
_OTHER_SIZES = [
    ("a sum", 50),
    ("a sum", 500),
    ("a sum", 30_000),
    ("log-normal target", 100),
    ("3% positives", 30_000),
]


def _plan(scale: Scale) -> list[Row]:
    units = []
    for design, rows in sorted(_USUAL_CASES + _OTHER_SIZES):
        if rows > MOST_ROWS(scale):
            continue
        for first in range(0, RUNS(scale), _RUNS_IN_UNIT):
            runs = min(_RUNS_IN_UNIT, RUNS(scale) - first)
            units.append({"design": design, "rows": rows, "first": first, "runs": runs})
    return units


def _judge_p_values(selector: FuseSelector, n_true: int) -> Row:
    """How many columns of noise pass the level, and whether any passes Bonferroni's bar. The true ones come first."""
    p_values = 2 * special.ndtr(-selector.scores_[n_true:])
    return {
        "passed": round(np.mean(p_values < LEVEL), 4),
        "any passed": p_values.min() < LEVEL / len(selector.scores_),
    }


def _judge_explanation(explanation: Explanation, fresh_scores: dict[str, float]) -> Row:
    """No columns interact in these designs, and no interval should lie above the score on fresh rows."""
    quoted = explanation.scores.set_index("measure")
    main_measure = next(iter(fresh_scores))
    return {
        "invented": not explanation.interactions.empty,
        "held": all(quoted.low <= pd.Series(fresh_scores)),
        "quoted": quoted.score.iloc[0].round(3),
        "fresh": round(fresh_scores[main_measure], 3),
    }


def _run(unit: Row, run: int) -> Row:
    n_rows = unit["rows"]
    draw, _ = ADDITIVE[unit["design"]]
    rng = np.random.default_rng([unit["seed"], n_rows, run])
    X, y, n_true = draw(rng, n_rows + _FRESH_ROWS)
    table = pd.DataFrame(X)
    train, fresh = slice(n_rows), slice(n_rows, None)

    selector = FuseSelector(random_state=run)
    fresh_scores = fit_and_score(selector, table[train], y[train], table[fresh], y[fresh])
    row = _judge_p_values(selector, n_true)
    if run == unit["first"]:
        explanation = selector.explain(table[train], y[train], progress=False)
        row |= _judge_explanation(explanation, fresh_scores)
    return row


def _runs(unit: Row, _: int) -> list[Row]:
    rows = []
    for run in range(unit["first"], unit["first"] + unit["runs"]):
        row, _seconds = measure.cpu_timed(_run, unit, run)  # for its one thread and its silence
        rows.append(row)
    return rows


def _checkable(unit: Row) -> bool:
    return unit["rows"] == _CHECKED_ROWS


CALIBRATION = Study("selector-calibration", VERSION, _plan, _runs, checks=1, tolerance=0.01, checkable=_checkable)
