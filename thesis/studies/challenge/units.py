"""Slide 48: train on the NIPS 2003 challenge's training part, and test on its validation part."""

import numpy as np

from thesis.runner.profiles import Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import BEST, CHALLENGE, ITERATIONS, RUNS, dataset, judge_of, new_search

_ENTRIES = (("madelon", "D-FUSE", 18), ("madelon", "C-FUSE", 18), ("arcene", "D-FUSE", 500))


def _plan(scale: Scale) -> list[Row]:
    common = {"split": CHALLENGE, "iterations": ITERATIONS(scale)}
    return [
        {
            "data": name,
            "method": f"{method}^R",
            "settings": BEST[method][name],
            "size": size,
            "run": run,
            **common,
        }
        for name, method, size in _ENTRIES
        for run in range(RUNS(scale))
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge, relevant = judge_of(unit), dataset(unit["data"]).get("relevant")
    top = new_search(judge, unit["settings"], seed).run(unit["iterations"]).ranking[: unit["size"]]
    truth = judge.y[judge.test]
    wrong = judge.predict(top) != truth
    row: Row = {"probes": None if relevant is None else np.sum(~np.isin(top, relevant))}
    for name, side in (("positives", truth > 0), ("negatives", truth < 0)):
        row[name], row[f"wrong_{name}"] = side.sum(), wrong[side].sum()
    return [row]


NIPS = Study("nips", 1, _plan, _compute, mode="threads")
