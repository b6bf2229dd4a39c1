"""What the default subset costs a boosted model on the public tables, against all columns; and how its size varies."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from thesis.common.optional import imported
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector

from .. import measure
from ..comparison import real
from .common import fit_seconds

SPLITS = Knob("subset_splits", 2, 1)  # each tests a third of the rows
SEEDS = Knob("size_seeds", 5, 2)
_CHECKED = ("titanic", "505_tecator")  # the quickest
# LightGBM's defaults take a minute on each wide table. This has half of the rounds at twice the rate, a quarter of
# the bins, and gives each tree of a wide table a fifth of the columns.
_BOOSTING = {"n_estimators": 50, "learning_rate": 0.2, "max_bin": 63, "n_jobs": 1, "random_state": 0, "verbose": -1}
_WIDE, _WIDE_SHARE = 500, 0.2


def _plan(scale: Scale) -> list[Row]:
    methods: list[Row] = [{"columns": "all"}, {"columns": "selected", "selector": VERSION}]
    return [
        {**table, "split": split, "most_rows": real.MOST_ROWS(scale), **method}
        for table, split, method in product(real.table_fields(scale), range(SPLITS(scale)), methods)
    ]


def _boosted_score(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    """LightGBM's held-out R², or its AUC; for many classes, the mean of each one's against the rest."""
    lightgbm = imported("lightgbm")
    text = X.select_dtypes(exclude="number").columns
    X = (X.astype(dict.fromkeys(text, "category")) if len(text) else X).set_axis(range(X.shape[1]), axis=1)
    settings: Row = {**_BOOSTING, "colsample_bytree": _WIDE_SHARE if X.shape[1] > _WIDE else 1.0}
    if y.dtype.kind == "f":
        return r2_score(y[test], lightgbm.LGBMRegressor(**settings).fit(X.iloc[train], y[train]).predict(X.iloc[test]))
    model = lightgbm.LGBMClassifier(min_child_samples=int(np.clip(len(train) // 10, 5, 20)), **settings)
    chances = np.asarray(model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test]))
    classes = zip(model.classes_, chances.T, strict=True)
    return float(np.mean([roc_auc_score(y[test] == c, p) for c, p in classes if c in y[test]]))


def _judged(unit: Row, seed: int) -> list[Row]:
    data = real.load(unit["data"], unit["table"])
    X = data.frame if "frame" in data else pd.DataFrame(data.X)
    train, test = real.split_rows(data.y, unit["split"], unit["seed"], unit["most_rows"], data.get("groups"))
    row: Row = {}
    if unit["columns"] == "selected":
        selector = FuseSelector(random_state=unit["seed"] + unit["split"])
        groups = None if data.get("groups") is None else data.groups[train]
        row = {"seconds": fit_seconds(selector, X.iloc[train], data.y[train], groups), "task": selector.task_}
        X = X.iloc[:, selector.support_]
    score = measure.cpu_timed(_boosted_score, X, data.y, train, test)[0]
    return [{**row, "count": X.shape[1], "score": round(float(score), 6)}]


def _sizes_plan(scale: Scale) -> list[Row]:
    return [{**table, "seeds": SEEDS(scale), "most_rows": real.MOST_ROWS(scale)} for table in real.table_fields(scale)]


def _sizes(unit: Row, _: int) -> list[Row]:
    """The columns kept from one sample of a table, with each seed; and those claimed at a rate of 0.1."""
    data = real.load(unit["data"], unit["table"])
    rows = np.sort(np.random.default_rng(unit["seed"]).permutation(len(data.y))[: unit["most_rows"]])
    table = data.frame.iloc[rows] if "frame" in data else data.X[rows]
    selectors = [
        *(FuseSelector(random_state=seed) for seed in range(unit["seeds"])),
        FuseSelector(fdr=0.1, random_state=0),
    ]
    for selector in selectors:
        fit_seconds(selector, table, data.y[rows], None if data.get("groups") is None else data.groups[rows])
    *sizes, claimed = (selector.support_.sum() for selector in selectors)
    return [
        {"rows": len(rows), "columns": table.shape[1], "fewest": min(sizes), "most": max(sizes), "claimed": claimed}
    ]


def _checkable(unit: Row) -> bool:
    return unit["table"] in _CHECKED and unit["columns"] == "selected"


# Another version of LightGBM may grow other trees, which moves a score by about this much.
SUBSETS = Study("selector-subsets", 1, _plan, _judged, checks=1, tolerance=0.02, checkable=_checkable)
SIZES = Study(
    "selector-sizes", VERSION, _sizes_plan, _sizes, checks=1, checkable=lambda unit: unit["table"] in _CHECKED
)
