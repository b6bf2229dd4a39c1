"""Slides 48 and 49: train on the NIPS 2003 challenge's training part, and test on its validation part."""

import time
from itertools import product

import numpy as np
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

from thesis.evaluation.judge import COSTS, GAMMAS, Judge
from thesis.evaluation.splits import split_rows
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import CHALLENGE, ITERATIONS, dataset, judge_of, new_search, settings_for

RUNS = Knob("runs", 30, 2)  # seeds of a search whose split is fixed
LEARNING_FOLDS = Knob("learning_folds", 10, 2)  # of 10-fold cross-validation, which tests every row once
TRAINING_ROWS = (50, 100, 140, 180)  # the challenge's training part has 100; nine tenths of all that is public are 180
_ENTRIES = (("madelon", "D-FUSE", 18), ("madelon", "C-FUSE", 18), ("arcene", "D-FUSE", 500))


def _plan(scale: Scale) -> list[Row]:
    common = {"split": CHALLENGE, "iterations": ITERATIONS(scale)}
    return [
        {
            "data": name,
            "method": f"{method}^R",
            "settings": settings_for(method, name, scale),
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


def _learning_plan(scale: Scale) -> list[Row]:
    settings = settings_for("D-FUSE", "arcene", scale)
    common = {"data": "arcene", "settings": settings, "iterations": ITERATIONS(scale), "size": 500}
    return [
        {**common, "split": split, "rows": rows} for split, rows in product(range(LEARNING_FOLDS(scale)), TRAINING_ROWS)
    ]


def _unscaled_predictions(judge: Judge, subset: np.ndarray) -> np.ndarray:
    """Of an SVM on the raw intensities, which share one unit; the judge's grid is stretched by their variance."""
    X = judge.X[:, subset]
    grid = {"gamma": np.array(GAMMAS) / X[judge.train].var(axis=0).sum(), "C": COSTS}
    return GridSearchCV(SVC(), grid).fit(X[judge.train], judge.y[judge.train]).predict(X[judge.test])


def _learning(unit: Row, seed: int) -> list[Row]:
    """The balanced error on Arcene, from some of a fold's training rows. Every size has the same test rows."""
    data = dataset(unit["data"])
    train, test = split_rows(data.y, unit["split"], unit["seed"], folds=10)
    if unit["rows"] < len(train):
        train = train_test_split(train, train_size=unit["rows"], stratify=data.y[train], random_state=seed)[0]
    judge, truth = Judge(data.X, data.y, train, test), data.y[test]
    top = new_search(judge, unit["settings"], seed).run(unit["iterations"]).ranking[: unit["size"]]
    predictions = {
        "D-FUSE^R": judge.predict(top),
        "D-FUSE^R, unscaled SVM": _unscaled_predictions(judge, top),
        "all features": judge.predict(range(data.X.shape[1])),
    }
    return [
        {"method": method, "error": round(np.mean([np.mean(guess[truth == y] != y) for y in (-1, 1)]), 6)}
        for method, guess in predictions.items()
    ]


def _cost_plan(scale: Scale) -> list[Row]:
    common = {"data": "madelon", "split": CHALLENGE, "iterations": ITERATIONS(scale)}
    return [
        {**common, "search": name, "settings": settings_for(name, "madelon", scale)} for name in ("D-FUSE", "C-FUSE")
    ]


def _cost(unit: Row, seed: int) -> list[Row]:
    search = new_search(judge_of(unit), unit["settings"], seed).run(1)  # compiling stays off the clock
    started = time.thread_time()
    search.run(unit["iterations"])
    return [{"seconds": round(time.thread_time() - started, 2), "machine": machine()}]


def _on_arcene(unit: Row) -> bool:
    """Madelon's searches take several times as long, and the effort study checks them."""
    return unit["data"].endswith("arcene")


NIPS = Study("nips", 1, _plan, _compute, checks=1, mode="threads", checkable=_on_arcene)
LEARNING = Study("arcene-learning", 1, _learning_plan, _learning, checks=1, mode="threads")
COST = Study("cost", 1, _cost_plan, _cost, checks=0, mode="alone")
