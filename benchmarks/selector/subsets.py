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
_BOOSTING = {
    "n_estimators": 50,
    "learning_rate": 0.2,
    "max_bin": 63,
    "n_jobs": 1,
    "random_state": 0,
    "verbose": -1,
}
_WIDE = 500  # columns
_WIDE_SHARE = 0.2
_FDR = 0.1


def _subsets_plan(scale: Scale) -> list[Row]:
    methods: list[Row] = [{"columns": "all"}, {"columns": "selected", "selector": VERSION}]
    return [
        {**table, "split": split, "most_rows": real.MOST_ROWS(scale), **method}
        for table, split, method in product(real.table_fields(scale), range(SPLITS(scale)), methods)
    ]


def _for_lightgbm(X: pd.DataFrame) -> pd.DataFrame:
    """LightGBM takes text only as categories, and refuses some names of columns."""
    text = X.select_dtypes(exclude="number").columns
    if len(text):
        X = X.astype(dict.fromkeys(text, "category"))
    return X.set_axis(range(X.shape[1]), axis=1)


def _boosted_score(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    """LightGBM's held-out R², or its AUC; for many classes, the mean of each one's against the rest."""
    lightgbm = imported("lightgbm")
    X = _for_lightgbm(X)
    settings: Row = {**_BOOSTING, "colsample_bytree": _WIDE_SHARE if X.shape[1] > _WIDE else 1.0}
    if y.dtype.kind == "f":
        regressor = lightgbm.LGBMRegressor(**settings).fit(X.iloc[train], y[train])
        return r2_score(y[test], regressor.predict(X.iloc[test]))

    leaf_size = int(np.clip(len(train) // 10, 5, 20))  # the default of 20 leaves a small table no split
    classifier = lightgbm.LGBMClassifier(min_child_samples=leaf_size, **settings)
    classifier.fit(X.iloc[train], y[train])
    chances = np.asarray(classifier.predict_proba(X.iloc[test]))
    aucs = []
    for label, chance in zip(classifier.classes_, chances.T, strict=True):
        if label in y[test]:
            aucs.append(roc_auc_score(y[test] == label, chance))
    return float(np.mean(aucs))


def _score_subset(unit: Row, _: int) -> list[Row]:
    """LightGBM's score on one split of a table, with all columns or with the selected ones."""
    data = real.load(unit["data"], unit["table"])
    X = data.frame if "frame" in data else pd.DataFrame(data.X)
    groups = data.get("groups")
    train, test = real.split_rows(data.y, unit["split"], unit["seed"], unit["most_rows"], groups)
    row: Row = {}
    if unit["columns"] == "selected":
        selector = FuseSelector(random_state=unit["seed"] + unit["split"])
        training_groups = None if groups is None else groups[train]
        row["seconds"] = fit_seconds(selector, X.iloc[train], data.y[train], training_groups)
        row["task"] = selector.task_
        X = X.iloc[:, selector.support_]
    score, _seconds = measure.cpu_timed(_boosted_score, X, data.y, train, test)
    return [{**row, "count": X.shape[1], "score": round(float(score), 6)}]


def _sizes_plan(scale: Scale) -> list[Row]:
    settings = {"seeds": SEEDS(scale), "most_rows": real.MOST_ROWS(scale)}
    return [{**table, **settings} for table in real.table_fields(scale, real.OLDER_TABLES)]


def _count_sizes(unit: Row, _: int) -> list[Row]:
    """How many columns are kept from one sample of a table, with each seed; and how many `fdr` claims."""
    data = real.load(unit["data"], unit["table"])
    shuffled = np.random.default_rng(unit["seed"]).permutation(len(data.y))
    rows = np.sort(shuffled[: unit["most_rows"]])
    table = data.frame.iloc[rows] if "frame" in data else data.X[rows]
    groups = None if data.get("groups") is None else data.groups[rows]

    def size(selector: FuseSelector) -> int:
        fit_seconds(selector, table, data.y[rows], groups)
        return int(selector.support_.sum())

    sizes = [size(FuseSelector(random_state=seed)) for seed in range(unit["seeds"])]
    row = {
        "rows": len(rows),
        "columns": table.shape[1],
        "fewest": min(sizes),
        "most": max(sizes),
        "claimed": size(FuseSelector(fdr=_FDR, random_state=0)),
    }
    return [row]


def _is_quick(unit: Row) -> bool:
    return unit["table"] in _CHECKED


def _is_quick_selection(unit: Row) -> bool:
    return _is_quick(unit) and unit["columns"] == "selected"


SUBSETS = Study(
    "selector-subsets",
    1,
    _subsets_plan,
    _score_subset,
    checks=1,
    tolerance=0.02,  # another version of LightGBM may grow other trees, which moves a score by about this much
    checkable=_is_quick_selection,
)
SIZES = Study("selector-sizes", VERSION, _sizes_plan, _count_sizes, checks=1, checkable=_is_quick)
