"""Slide 62 at full scale. Rivals of the named settings drop out round by round, and the rest meet them in a final.

docs/verdicts.md gives the rules. No two rounds share a split.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from thesis.evaluation.curves import curve_mean
from thesis.evaluation.splits import FOLDS
from thesis.evaluation.statistics import mean_interval
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.curves.units import SIZES
from thesis.studies.hyperparameters.settings import ANY_PAIR, GRIDS, HEURISTICS, MARGIN, NAMED, Setting, errors_of
from thesis.studies.hyperparameters.units import GRID, GRID_SPLITS
from thesis.studies.protocol import DATA, ITERATIONS, RECIPE, judge_of, new_search, reward_options

FINAL_SPLITS = {  # the fewer the rows, the more one repeat differs from the next
    "madelon": Knob("madelon_final_splits", 25, 1),
    "arcene": Knob("arcene_final_splits", 75, 1),  # 30, and 45 more for a second look
    "colon": Knob("colon_final_splits", 50, 1),
}
FINAL_DRAWS = Knob("final_draws", 10, 1)
_FIRST_HEAT, _SECOND_HEAT = Knob("first_heat_splits", 5, 1), Knob("second_heat_splits", 10, 1)
_RIVALS = Knob("first_heat_rivals", 48, 4), Knob("second_heat_rivals", 12, 2), Knob("final_rivals", 2, 1)  # at most
_MADELON_SIZES = (2, 5, 10, 20, 30)  # fewer than in the curves, since its SVMs are slow
# The named settings that enter the final. Of Arcene's second group, the middle pair stands for all.
FINALISTS = NAMED | {
    ("arcene", "C-FUSE"): [*ANY_PAIR["arcene"], Setting(0.999, 1e-4, 1e2, 1e2)],
    ("colon", "C-FUSE"): ANY_PAIR["colon"],
}


def _plan(splits: Mapping[str, Knob[int]], before: tuple[Knob[int], ...], percent: int, scale: Scale) -> list[Row]:
    """Every setting, at a percentage of the iterations, from the first repeat that the rounds `before` left unused."""
    first = sum(-(-knob(scale) // FOLDS) * FOLDS for knob in before)
    common = {"iterations": max(1, ITERATIONS(scale) * percent // 100), **reward_options(scale)}
    return [
        {"data": data, "split": first + split, "heuristic": heuristic, **setting._asdict(), **common}
        for data, count in splits.items()
        for split in range(count(scale))
        for search, heuristic in HEURISTICS.items()
        for setting in GRIDS[search]
    ]


def rivals(rows: pd.DataFrame, data: str, search: str, most: int) -> list[Setting]:
    """The best settings that the slide does not name, without those that are clearly behind the very best."""
    errors = errors_of(rows, data, search)
    order = [key for key in errors.mean().round(9).sort_values(kind="stable").index if key not in NAMED[data, search]]
    close = [key for key in order if not mean_interval(errors[key] - errors[order[0]]).low > MARGIN]
    return [Setting(*key) for key in close[:most]]


def _entrants(most: Knob[int], final: bool, units: list[Row], rows: pd.DataFrame, scale: Scale) -> list[Row]:
    chosen = {
        (data, HEURISTICS[search], setting)
        for data, search in NAMED
        for setting in rivals(rows, data, search, most(scale)) + FINALISTS[data, search] * final
    }

    def entry(unit: Row) -> tuple[str, str, Setting]:
        data = "madelon" if unit["data"] == RECIPE else unit["data"]
        return data, unit["heuristic"], Setting(*(unit[name] for name in Setting._fields))

    return [unit for unit in units if entry(unit) in chosen]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge, settings = (
        judge_of(unit),
        {key: unit[key] for key in ("heuristic", *Setting._fields, "k", "m") if key in unit},
    )
    ranking = new_search(judge, settings, seed).run(unit["iterations"]).ranking
    sizes = _MADELON_SIZES if "madelon" in unit["data"] else SIZES["arcene"]
    errors = np.array([judge.error(ranking[:size]) for size in sizes])
    return [{"error": round(float(curve_mean(errors, sizes)), 6)}]


def _quick(unit: Row) -> bool:
    """The searches that take the least time, for the check."""
    return bool(unit["heuristic"] == "discrete" and unit["data"] in ("arcene", RECIPE))


def _round(
    name: str, after: Study, most: Knob[int], splits: Mapping[str, Knob[int]], *before: Knob[int], percent: int
) -> Study:
    plan, narrow = partial(_plan, splits, before, percent), partial(_entrants, most, percent == 100)
    return Study(name, 1, plan, _compute, checks=1, mode="threads", checkable=_quick, after=(after, narrow))


_USED = GRID_SPLITS, _FIRST_HEAT, _SECOND_HEAT
FIRST = _round("race-first-heat", GRID, _RIVALS[0], dict.fromkeys(DATA, _FIRST_HEAT), *_USED[:1], percent=10)
SECOND = _round("race-second-heat", FIRST, _RIVALS[1], dict.fromkeys(DATA, _SECOND_HEAT), *_USED[:2], percent=30)
FINAL = _round("race-final", SECOND, _RIVALS[2], FINAL_SPLITS, *_USED, percent=100)
DRAWN_FINAL = _round("race-final-draws", SECOND, _RIVALS[2], {RECIPE: FINAL_DRAWS}, percent=100)
ROUNDS = [FIRST, SECOND, FINAL, DRAWN_FINAL]
