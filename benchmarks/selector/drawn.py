"""The false discovery rate and the quoted interval, on designs that are drawn at random."""

import numpy as np
import pandas as pd

from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector

from .. import measure
from ..random_designs import FACTORS, RandomDesign
from .common import fit_and_score

DRAWS = Knob("random_designs", 300, 6)
MOST_ROWS = Knob("random_rows", 400_000, 1000, least=50)
RATE = 0.1
_LEAST_FRESH_ROWS = 20_000  # on which the true score of a selection is measured; or as many as the table has
_SIZES = {"50 to 300": 300, "300 to 3,000": 3000, "3,000 to 50,000": 50_000, "over 50,000": np.inf}
_CHECKED_ROWS = 300  # a unit with fewer is quick enough to be computed again


def _plan(scale: Scale) -> list[Row]:
    return [{"draw": draw, "most_rows": MOST_ROWS(scale)} for draw in range(DRAWS(scale))]


def _design(unit: Row) -> RandomDesign:
    return RandomDesign(np.random.default_rng([unit["seed"], unit["draw"]]), unit["most_rows"])


def _judge_claims(design: RandomDesign, X: np.ndarray, y: np.ndarray, seed: int) -> Row:
    claimed = FuseSelector(fdr=RATE, random_state=seed).fit(X, y).get_support(indices=True)
    n_true = int(np.isin(claimed, design.true).sum())
    return {"causes": len(design.true), "true": n_true, "false": len(claimed) - n_true}


def _judge_interval(design: RandomDesign, X: np.ndarray, y: np.ndarray, seed: int) -> Row:
    """No interval should lie above the score that the selection from all rows has on fresh ones."""
    selector = FuseSelector(random_state=seed)
    fresh = pd.Series(fit_and_score(selector, X, y, *design.draw(max(design.rows, _LEAST_FRESH_ROWS))))
    quoted = selector.explain(X, y, progress=False).scores.set_index("measure")
    if quoted.empty:  # all the rows of a rare class are of one subject, so no half can be scored
        return {}
    first = quoted.iloc[0].round(3)
    return {
        "held": bool((quoted.low <= fresh[quoted.index]).all()),
        "quoted": first.score,
        "width": round(first.high - first.low, 3),
        "fresh": round(fresh.iloc[0], 3),
    }


def _judge(unit: Row) -> Row:
    design = _design(unit)
    X, y = design.draw(design.rows)
    while np.ptp(y) == 0:  # a rare class may be absent, and nobody would select on such a table
        X, y = design.draw(design.rows)
    about = {**design.levels, "rows": design.rows, "columns": design.columns}
    return about | _judge_claims(design, X, y, unit["draw"]) | _judge_interval(design, X, y, unit["draw"])


def _compute(unit: Row, _: int) -> list[Row]:
    row, _seconds = measure.cpu_timed(_judge, unit)  # for its one thread and its silence
    return [row]


def _checkable(unit: Row) -> bool:
    return _design({"seed": 0} | unit).rows < _CHECKED_ROWS


def by_level(rows: pd.DataFrame) -> pd.DataFrame:
    """For all draws, and for each level of each factor: the rate with its standard error, the power and the cover."""
    rows = rows.assign(
        false_share=rows["false"] / (rows["true"] + rows["false"]).clip(lower=1),
        rows=pd.cut(rows["rows"], [0, *_SIZES.values()], labels=list(_SIZES)),
    )
    parts = [("all", "", rows)]
    for factor, levels in {"rows": tuple(_SIZES), **FACTORS}.items():
        parts += [(factor, level, rows[rows[factor] == level]) for level in levels]
    table = [
        {
            "factor": factor,
            "level": level,
            "draws": len(draws),
            "false discovery rate": draws.false_share.mean(),
            "standard error": draws.false_share.sem(),
            "power": (draws["true"] / draws["causes"]).mean(),
            "interval holds or is below": draws["held"].dropna().astype(bool).mean(),
        }
        for factor, level, draws in parts
        if len(draws)
    ]
    return pd.DataFrame(table)


DRAWN = Study("selector-drawn", VERSION, _plan, _compute, checks=1, tolerance=0.01, checkable=_checkable)
