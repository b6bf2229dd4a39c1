"""Slide 61: snapshots of single runs on Madelon, as the iterations go by."""

import time
from functools import partial

from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import BEST, ITERATIONS, judge_of, new_search, settings_for

EFFORT_SPLITS = Knob("effort_splits", 10, 2)
TOP = 20  # features kept from a ranking: as many as Madelon has relevant ones
_SNAPSHOTS = (1, 10, 100, 300, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)


def top_size(n_features: int) -> int:
    """`TOP`, or half of a narrow table, since keeping every column would test no ranking."""
    return max(1, min(TOP, n_features // 2))


def _plan(data: str, scale: Scale) -> list[Row]:
    snapshots = [count for count in _SNAPSHOTS if count < ITERATIONS(scale)] + [ITERATIONS(scale)]
    return [
        {
            "data": data,
            "split": split,
            "search": name,
            "settings": settings_for(name, data, scale),
            "snapshots": snapshots,
        }
        for split in range(EFFORT_SPLITS(scale))
        for name in BEST
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge = judge_of(unit)
    new_search(judge, unit["settings"], seed).run(1)  # compiling stays off the clock
    top = top_size(judge.X.shape[1])
    search, seconds, rows = new_search(judge, unit["settings"], seed), 0.0, []
    for count in unit["snapshots"]:
        started = time.thread_time()
        search.run(count)
        seconds += time.thread_time() - started
        for suffix, subset in (("^R", search.ranking[:top]), ("", search.path)):
            if len(subset):
                row = {"method": unit["search"] + suffix, "iterations": count, "seconds": round(seconds, 4)}
                rows.append({**row, "size": len(subset), "error": round(judge.error(subset), 6)})
    return rows


def _one_snapshot(unit: Row) -> Row:
    """The last up to 10,000 iterations: any earlier change of a move shows there."""
    return {**unit, "snapshots": [count for count in unit["snapshots"] if count <= 10_000][-1:]}


def study_of(data: str) -> Study:
    """The effort study on Madelon, or on a user's data."""
    name = "effort" if data == "madelon" else "own-effort"
    return Study(name, 1, partial(_plan, data), _compute, mode="threads", cover="search", shortened=_one_snapshot)


EFFORT = study_of("madelon")
