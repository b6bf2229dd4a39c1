"""Slide 61: snapshots of single runs on Madelon, as the iterations go by."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from thesis.common.checks import check_count
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import BEST, ITERATIONS, RECIPE, dataset, judge_of, new_search, settings_for

EFFORT_SPLITS = Knob("effort_splits", 100, 2)  # twice the thesis's, for a second look (docs/verdicts.md)
EFFORT_DRAWS = Knob("effort_draws", 10, 2)
SIZES: Knob[tuple[int, ...]] = Knob("sizes", (5, 10, 15, 20, 30), (5, 10, 20))  # slide 45's axis ends at 30
TOP = 20  # features kept from a ranking in slide 61's figure: as many as Madelon has relevant ones
_MADELON_FEATURES = 500
_SNAPSHOTS = (1, 10, 100, 300, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)


def top_size(n_features: int) -> int:
    """`TOP`, or half of a narrow table, since keeping every column would test no ranking."""
    return max(1, min(TOP, n_features // 2))


def _plan(data: str, splits: Knob[int], scale: Scale) -> list[Row]:
    snapshots = [count for count in _SNAPSHOTS if count < ITERATIONS(scale)] + [ITERATIONS(scale)]
    return [
        {
            "data": data,
            "split": split,
            "search": name,
            "settings": settings_for(name, data, scale),
            "snapshots": snapshots,
        }
        for split in range(splits(scale))
        for name in BEST
    ]


def _other_sizes(data: str, scale: Scale) -> list[int]:
    """The sizes that are asked for, but for the main study's, and for those that would take all of a user's columns."""
    if not SIZES(scale):
        raise ValueError("sizes must hold at least one number of columns.")
    for size in SIZES(scale):
        check_count(size, "Each of sizes")
    n_features = _MADELON_FEATURES if data in ("madelon", RECIPE) else dataset(data).X.shape[1]
    return sorted({size for size in SIZES(scale) if size < n_features} - {top_size(n_features)})


def _tops_plan(data: str, splits: Knob[int], scale: Scale) -> list[Row]:
    """The rankings again, cut at other sizes. The first two snapshots, which are at chance, are left out."""
    tops = _other_sizes(data, scale)
    return [
        {**unit, "snapshots": unit["snapshots"][2:] or unit["snapshots"], "tops": tops}
        for unit in _plan(data, splits, scale)
        if tops
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge, name, rows = judge_of(unit), unit["search"], []
    search = new_search(judge, unit["settings"], seed)
    for count in unit["snapshots"]:
        ranking = search.run(count).ranking
        answers = [(f"{name}^R", ranking[:top]) for top in unit.get("tops", [top_size(len(ranking))])]
        if search.path and "tops" not in unit:
            answers.append((name, np.array(search.path)))
        for method, subset in answers:
            error = round(judge.error(subset), 6)
            rows.append({"method": method, "iterations": count, "size": len(subset), "error": error})
    return rows


def _one_snapshot(unit: Row) -> Row:
    """The last up to 10,000 iterations: any earlier change of a move shows there."""
    return {**unit, "snapshots": [count for count in unit["snapshots"] if count <= 10_000][-1:]}


def _study(name: str, plan: Callable[[Scale], list[Row]], **checking: Any) -> Study:
    return Study(name, 1, plan, _compute, mode="threads", shortened=_one_snapshot, **checking)


def study_of(data: str) -> Study:
    """The effort study on Madelon, or on a user's data."""
    return _study("effort" if data == "madelon" else "own-effort", partial(_plan, data, EFFORT_SPLITS), cover="search")


def tops_of(data: str) -> Study:
    """The same, at the other sizes of the ranking's top."""
    name = "effort-tops" if data == "madelon" else "own-effort-tops"
    return _study(name, partial(_tops_plan, data, EFFORT_SPLITS), checks=1)


EFFORT, TOPS = study_of("madelon"), tops_of("madelon")
DRAWN_EFFORT = _study("madelon-recipe-effort", partial(_plan, RECIPE, EFFORT_DRAWS), checks=1)
DRAWN_TOPS = _study("madelon-recipe-effort-tops", partial(_tops_plan, RECIPE, EFFORT_DRAWS), checks=1)
