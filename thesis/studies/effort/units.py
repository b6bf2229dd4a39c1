"""Slide 61: snapshots of single runs on Madelon, as the iterations go by."""

import time

from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import BEST, ITERATIONS, judge_of, new_search

EFFORT_SPLITS = Knob("effort_splits", 10, 2)
TOP = 20  # features kept from a ranking
_SNAPSHOTS = (1, 10, 100, 300, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)


def _plan(scale: Scale) -> list[Row]:
    snapshots = [count for count in _SNAPSHOTS if count < ITERATIONS(scale)] + [ITERATIONS(scale)]
    return [
        {
            "data": "madelon",
            "split": split,
            "search": name,
            "settings": best["madelon"],
            "snapshots": snapshots,
        }
        for split in range(EFFORT_SPLITS(scale))
        for name, best in BEST.items()
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge = judge_of(unit)
    new_search(judge, unit["settings"], seed).run(1)  # compiling stays off the clock
    search, seconds, rows = new_search(judge, unit["settings"], seed), 0.0, []
    for count in unit["snapshots"]:
        started = time.thread_time()
        search.run(count)
        seconds += time.thread_time() - started
        for suffix, subset in (("^R", search.ranking[:TOP]), ("", search.path)):
            if len(subset):
                row = {"method": unit["search"] + suffix, "iterations": count, "seconds": round(seconds, 4)}
                rows.append({**row, "size": len(subset), "error": round(judge.error(subset), 6)})
    return rows


EFFORT = Study("effort", 1, _plan, _compute, checks=1, mode="threads")
