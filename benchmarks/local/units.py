"""`LocalSelector` on generated problems, and on real tables against peers that read as many columns."""

import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from thesis.data import public
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.local import VERSION, predictor
from thesis.tools.local.estimator import LocalSelector

from .. import measure
from ..designs import SYN as NAMES
from ..peers import selectors
from . import problems

SEEDS = Knob(
    "local_seeds", 5, 1
)  # of each Syn problem. Those with regions get twice as many, and the others four times
ROWS = Knob("local_rows", 10_000, 2000, least=200)  # to train on, as in INVASE's paper. Those with regions get half
SPLITS = Knob("local_splits", 3, 1)
_WITH_CLASSES = ("ionosphere", "titanic", "credit", "tokyo1", "churn", "coil2000", "adult-train", "movement_libras")
_OTHERS = ("mfeat_fourier", "optdigits", "texture", "573_cpu_act", "574_house_16H", "AmesHousing")
TABLES: Knob[tuple[str, ...]] = Knob(
    "local_tables", _WITH_CLASSES + _OTHERS, ("churn",)
)  # all with more rows than columns
BUDGETS = (3, 6)  # columns that a row may read on average
OURS, GLOBAL = "LocalSelector", "FuseSelector"
NEAR, FAR = "neighbours in each region", "neighbours in one subset"
_MOST_ROWS = 6000  # of a real table
_NEIGHBOURS = 15


def _fit(X: Any, y: np.ndarray, seed: int, **options: Any) -> LocalSelector:
    task = "regression" if selectors.is_quantity(y) else "classification"
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return LocalSelector(task=task, random_state=seed, **options).fit(X, y)


def _select(X: Any, y: np.ndarray, seed: int) -> Any:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return selectors.fuse_selector(y, seed).fit(X, y)


def _outputs(y: np.ndarray) -> np.ndarray:
    """A quantity, or an indicator of each class."""
    return y[:, None] if selectors.is_quantity(y) else np.eye(int(y.max()) + 1)[y + 0]


def _score(y: np.ndarray, predictions: np.ndarray) -> float:
    """R², or the mean AUC of each class against the others."""
    if selectors.is_quantity(y):
        return round(r2_score(y, predictions), 4)
    return round(np.mean([roc_auc_score(y == label, predictions[:, int(label)]) for label in np.unique(y)]), 4)


def _neighbours(X: np.ndarray, y: np.ndarray, test: np.ndarray, masks: np.ndarray, regions: list[np.ndarray]) -> Any:
    """Each test row's mean of its nearest training rows, among those of its region and in that region's columns."""
    outputs, scaler = _outputs(y), StandardScaler().fit(X)
    X, test, found = scaler.transform(X), scaler.transform(test), np.tile(outputs.mean(axis=0), (len(test), 1))
    for region in np.unique(regions[1]):
        own, asked = (side == region for side in regions)
        if (columns := masks[asked][0]).any():
            model = KNeighborsRegressor(min(_NEIGHBOURS, own.sum())).fit(X[own][:, columns], outputs[own])
            found[asked] = model.predict(test[asked][:, columns])
    return found


def _both_neighbours(local: LocalSelector, subset: np.ndarray, X: Any, y: np.ndarray, test: Any) -> dict[str, Any]:
    arrays, one = (np.asarray(X), y, np.asarray(test)), [np.zeros(len(X)), np.zeros(len(test))]
    return {
        NEAR: _neighbours(*arrays, local.masks(test), [local.apply(X), local.apply(test)]),
        FAR: _neighbours(*arrays, np.tile(np.isin(range(X.shape[1]), subset), (len(test), 1)), one),
    }


def _judged(data: problems.Local, local: LocalSelector, rows: int) -> Row:
    """On the rows after the first `rows`. F1 is computed for each row, and then averaged."""
    found, true, y = local.masks(data.X[rows:]), data.masks[rows:], data.y[rows:]
    return {
        "f1": round(np.mean(2 * (found & true).sum(axis=1) / (found.sum(axis=1) + true.sum(axis=1))), 4),
        "exact": round((found == true).all(axis=1).mean(), 4),
        "regions": len(local.regions_),
        "true_regions": len(np.unique(true, axis=0)),
        "auc": _score(y, local.predict_proba(data.X[rows:])),
        "best_auc": round(roc_auc_score(y, data.chances[rows:]), 4),
    }


def _plan_syn(scale: Scale) -> list[Row]:
    cases = product(NAMES, (11, 100), range(SEEDS(scale)))
    return [{"problem": name, "columns": width, "draw": draw, "rows": ROWS(scale)} for name, width, draw in cases]


def _syn(unit: Row, seed: int) -> list[Row]:
    rows = unit["rows"]
    data = problems.syn(unit["problem"], np.random.default_rng(seed), 2 * rows, unit["columns"])
    X, y = data.X[:rows], data.y[:rows]
    (selector, selecting), (local, seconds) = (measure.cpu_timed(fit, X, y, seed) for fit in (_select, _fit))
    near = _both_neighbours(local, selector.get_support(indices=True), X, y, data.X[rows:])
    scores = {"near": _score(data.y[rows:], near[NEAR]), "far": _score(data.y[rows:], near[FAR])}
    return [_judged(data, local, rows) | scores | {"selectors": round(seconds / selecting, 2)}]


def _plan_regions(scale: Scale) -> list[Row]:
    draws = dict.fromkeys(problems.WITH_REGIONS, 2 * SEEDS(scale)) | dict.fromkeys(problems.WITHOUT, 4 * SEEDS(scale))
    return [
        {"problem": name, "draw": k, "rows": ROWS(scale) // 2} for name, count in draws.items() for k in range(count)
    ]


def _regions(unit: Row, seed: int) -> list[Row]:
    rows = unit["rows"]
    data = (problems.WITH_REGIONS | problems.WITHOUT)[unit["problem"]](np.random.default_rng(seed), 2 * rows)
    return [_judged(data, _fit(data.X[:rows], data.y[:rows], seed), rows)]


def _columns_read(tree: DecisionTreeRegressor, X: np.ndarray) -> float:
    """The mean number of distinct columns on a row's path."""
    return float(
        ((tree.decision_path(X) @ (tree.tree_.feature[:, None] == np.arange(X.shape[1]))) > 0).sum(axis=1).mean()
    )


def _tree(X: np.ndarray, y: np.ndarray, budget: float, seed: int) -> DecisionTreeRegressor:
    """The depth and the size of a leaf are cross-validated, among those at which a row reads no more than `budget`."""
    outputs, allowed = _outputs(y), []
    for leaf in (5, 20, 80):
        for depth in range(2, 13):
            tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf, random_state=seed).fit(X, outputs)
            if _columns_read(tree, X) > budget or tree.get_depth() < depth > 2:
                break
            allowed.append({"max_depth": [depth], "min_samples_leaf": [leaf]})
    search = GridSearchCV(tree, allowed, scoring="neg_mean_squared_error", cv=KFold(3, shuffle=True, random_state=seed))
    return search.fit(X, outputs).best_estimator_


def _plan_real(scale: Scale) -> list[Row]:
    return [{"table": name, "split": split} for name in TABLES(scale) for split in range(SPLITS(scale))]


def _real(unit: Row, seed: int) -> list[Row]:
    """A global subset gets the model that `LocalSelector` gives to a region."""
    data, found = public.table(unit["table"]), []
    rows, classes = min(len(data.y), _MOST_ROWS), 0 if selectors.is_quantity(data.y) else data.y.max() + 1
    sizes = {"train_size": rows * 2 // 3, "test_size": rows // 3, "stratify": data.y if classes else None}
    X, test, y, truth = train_test_split(data.X, data.y, random_state=seed, **sizes)
    selector, selecting = measure.cpu_timed(_select, X, y, seed)
    orders = {GLOBAL: np.argsort(selector.ranking_), "LightGBM": selectors.lightgbm(X, y, BUDGETS, seed)}
    for budget in BUDGETS:
        local, seconds = measure.cpu_timed(lambda limit: _fit(X, y, seed, max_cost=limit), budget)
        predictions = {OURS: local.predict_proba(test) if classes else local.predict(test)}
        for name, order in orders.items():
            known, asked = ([pd.Series(part[:, f]) for f in order[:budget]] for part in (X, test))
            predictions[name] = predictor.predict(predictor.fit(known, y, np.ones(len(y)), classes), asked, len(test))
        predictions["decision tree"] = (tree := _tree(X, y, budget, seed)).predict(test)
        predictions |= _both_neighbours(local, orders[GLOBAL][:budget], X, y, test)
        more = {
            OURS: {
                "read": local.masks(test).sum(axis=1).mean(),
                "regions": len(local.regions_),
                "selectors": seconds / selecting,
            },
            "decision tree": {"read": _columns_read(tree, test)},
        }
        for name, own in predictions.items():
            rest = {field: round(value, 2) for field, value in more.get(name, {}).items()}
            found.append({"budget": budget, "method": name, "score": _score(truth, own), **rest})
    return found


_CHECK: Row = {"volatile": ("selectors",), "tolerance": 0.01}  # scikit-learn's models differ a little between versions
SYN = Study(
    "local-syn",
    VERSION,
    _plan_syn,
    _syn,
    checks=1,
    checkable=lambda unit: unit["problem"] == "Syn3" and unit["columns"] == 11,
    **_CHECK,
)
REGIONS = Study("local-regions", VERSION, _plan_regions, _regions, checks=1, **_CHECK)
REAL = Study(
    "local-real", VERSION, _plan_real, _real, checks=1, checkable=lambda unit: unit["table"] == "titanic", **_CHECK
)
