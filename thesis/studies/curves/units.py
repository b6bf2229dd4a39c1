"""Slides 45 to 47: test error against the number of top-ranked features."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from thesis.evaluation import baselines, curves, rankers
from thesis.evaluation.cfs import cfs
from thesis.evaluation.judge import Judge
from thesis.evaluation.splits import FOLDS
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study
from thesis.studies.protocol import (
    BEST,
    DATA,
    DRAWS,
    ITERATIONS,
    RECIPE,
    SPLITS,
    chosen,
    data_of,
    dataset,
    judge_of,
    new_search,
    settings_for,
)

TREES = Knob("trees", rankers.TREES, 100)
OWN_SPLITS = Knob("splits", SPLITS.thesis, FOLDS)  # of a user's table: even a quick run tests every row once
METHODS = ("D-FUSE^R", "C-FUSE^R", "RAND^R", "CFS", "Random Forest", "Lasso")
SIZES = {"madelon": (1, 2, 3, 5, 7, 10, 12, 15, 18, 20, 25, 30), "arcene": curves.SIZES, "colon": curves.SIZES}
SIZES[RECIPE] = SIZES["madelon"]


def _plan(name: str, scale: Scale) -> list[Row]:
    extras: dict[str, Row] = {
        f"{m}^R": {"settings": settings_for(m, name, scale), "iterations": ITERATIONS(scale)} for m in BEST
    }
    sizes = SIZES.get(name) or curves.default_sizes(dataset(name).X.shape[1])
    splits = DRAWS if name == RECIPE else SPLITS if name in SIZES else OWN_SPLITS
    extras["Random Forest"] = {"trees": TREES(scale)}
    extras["CFS"] = {"correlation": "symmetric uncertainty"}
    extras["Lasso"] = {"copies": "off the path"}
    return [
        {"data": name, "split": split, "method": method, "sizes": sizes, **extras.get(method, {})}
        for split in range(splits(scale))
        for method in chosen("methods", METHODS, scale)
    ]


def _search(unit: Row, judge: Judge, seed: int) -> np.ndarray:
    return new_search(judge, unit["settings"], seed).run(unit["iterations"]).ranking


def _forest(unit: Row, judge: Judge, seed: int) -> np.ndarray:
    return baselines.forest(judge.X[judge.train], judge.y[judge.train], max(unit["sizes"]), seed, unit["trees"])


def _unseeded(baseline: Callable[..., np.ndarray], unit: Row, judge: Judge, seed: int) -> np.ndarray:
    return baseline(judge.X[judge.train], judge.y[judge.train], max(unit["sizes"]))


_RANKERS = {
    **dict.fromkeys(METHODS[:3], _search),
    "CFS": partial(_unseeded, cfs),
    "Random Forest": _forest,
    "Lasso": partial(_unseeded, baselines.lasso),
}


def redundancy(X: np.ndarray) -> float:
    """The mean, over columns, of the strongest absolute correlation with another of them."""
    Z = baselines.unit_columns(X)
    return float(np.abs(Z.T @ Z - np.diag((Z * Z).sum(axis=0))).max(axis=1).mean())


def curve_rows(unit: Row, ranking: np.ndarray) -> list[Row]:
    """What the top of a ranking holds, and its test error, at each of the unit's sizes."""
    judge, relevant = judge_of(unit), data_of(unit).get("relevant")
    X, y = judge.X[judge.train], judge.y[judge.train]
    rows = []
    for last, size in zip((0, *unit["sizes"]), unit["sizes"][: unit.get("judged")], strict=False):
        top = ranking[:size]
        row = {"size": size, "added": top[last:], "error": round(judge.error(top), 6)}
        row["redundancy"] = round(redundancy(X[:, top]), 4)
        if relevant is not None:
            # Conditionally relevant: known to matter, yet with no effect alone (ANOVA, p > 0.05).
            hidden = relevant[stats.f_oneway(X[y > 0][:, relevant], X[y < 0][:, relevant]).pvalue > 0.05]
            row["probes"] = int(np.sum(~np.isin(top, relevant)))
            row["hidden_found"], row["hidden"] = int(np.isin(hidden, top).sum()), len(hidden)
        rows.append(row)
    return rows


def _compute(rank: Callable[[Row, Judge, int], np.ndarray], unit: Row, seed: int) -> list[Row]:
    return curve_rows(unit, rank(unit, judge_of(unit), seed))


def study_of(data: str) -> Study:
    """The curves of a named data set, or of a user's."""
    name = f"{data}-curves" if data in SIZES else "own-curves"
    return Study(
        name,
        1,
        partial(_plan, data),
        ByMethod(_compute, _RANKERS),
        mode="threads",
        checkable=_checkable,
        cover="method",
        shortened=_first_sizes,
    )


def _checkable(unit: Row) -> bool:
    """Searches and forests are checked on Colon, where they are quickest. Other studies check the other searches."""
    return "colon" in unit["data"] or unit["method"] in ("CFS", "Lasso")


def _first_sizes(unit: Row) -> Row:
    return {**unit, "judged": 3} if "madelon" in unit["data"] else unit  # its SVMs cost more than its rankings


CURVES = {name: study_of(name) for name in DATA}
DRAWN_CURVES = study_of(RECIPE)
