"""`LocalSelector` on generated problems, and on real tables against peers that read as many columns."""

from itertools import product

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

from thesis.data import public
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.local import VERSION
from thesis.tools.local.estimator import LocalSelector

from .. import designs, measure
from ..peers import selectors
from . import methods, priced, problems

# Draws of each Syn problem. A problem with regions gets twice as many, and one without four times as many.
SEEDS = Knob("local_seeds", 5, 1)
# Rows to train on, as in INVASE's paper. The other generated problems get half as many.
ROWS = Knob("local_rows", 10_000, 2000, least=200)
SPLITS = Knob("local_splits", 3, 1)  # of each real table
_TABLE_NAMES = (  # all have more rows than columns
    "ionosphere",
    "titanic",
    "credit",
    "tokyo1",
    "churn",
    "coil2000",
    "adult-train",
    "movement_libras",
    "mfeat_fourier",
    "optdigits",
    "texture",
    "573_cpu_act",
    "574_house_16H",
    "AmesHousing",
)
TABLES: Knob[tuple[str, ...]] = Knob("local_tables", _TABLE_NAMES, ("churn",))
BUDGETS = (3, 6)  # columns that a row may read on average
# On the mean cost of a row of the thyroid data
LIMITS: Knob[tuple[int, ...]] = Knob("local_limits", (5, 10, 15, 20, 23, 25, 30, 35, 40), (10, 25))
_SYN_WIDTHS = (11, 100)  # columns
_MOST_ROWS = 6000  # of a real table

# The methods, as the rows name them
OURS = "LocalSelector"
GLOBAL = "FuseSelector"
NEAR = "neighbours in each region"
FAR = "neighbours in one subset"
SUBSET = "best subset"
TREE = "decision tree"


def _against_truth(local: LocalSelector, sample: problems.LocalSample, n_train: int) -> Row:
    """The masks and predictions of the rows after the first `n_train`. F1 is computed for each row, and averaged."""
    X_test = sample.X[n_train:]
    y_test = sample.y[n_train:]
    true_masks = sample.masks[n_train:]
    masks = local.masks(X_test)
    hits = (masks & true_masks).sum(axis=1)
    f1 = 2 * hits / (masks.sum(axis=1) + true_masks.sum(axis=1))
    is_exact = (masks == true_masks).all(axis=1)
    return {
        "f1": round(f1.mean(), 4),
        "exact": round(is_exact.mean(), 4),
        "regions": len(local.regions_),
        "true_regions": len(np.unique(true_masks, axis=0)),
        "auc": methods.score(y_test, local.predict_proba(X_test)),
        "best_auc": round(roc_auc_score(y_test, sample.chances[n_train:]), 4),
    }


def _plan_syn(scale: Scale) -> list[Row]:
    units = []
    for name, width, draw in product(designs.SYN, _SYN_WIDTHS, range(SEEDS(scale))):
        units.append({"problem": name, "columns": width, "draw": draw, "rows": ROWS(scale)})
    return units


def _syn(unit: Row, seed: int) -> list[Row]:
    n_train = unit["rows"]
    sample = problems.syn(unit["problem"], np.random.default_rng(seed), 2 * n_train, unit["columns"])
    X, X_test = sample.X[:n_train], sample.X[n_train:]
    y, y_test = sample.y[:n_train], sample.y[n_train:]
    selector, global_seconds = measure.cpu_timed(methods.fit_global, X, y, seed)
    local, local_seconds = measure.cpu_timed(methods.fit_local, X, y, seed)

    subset = selector.get_support(indices=True)
    row = _against_truth(local, sample, n_train)
    row["near"] = methods.score(y_test, methods.neighbours_in_regions(local, X, y, X_test))
    row["far"] = methods.score(y_test, methods.neighbours_in_subset(subset, X, y, X_test))
    row["selectors"] = round(local_seconds / global_seconds, 2)
    return [row]


def _plan_regions(scale: Scale) -> list[Row]:
    draws = dict.fromkeys(problems.WITH_REGIONS, 2 * SEEDS(scale))
    draws |= dict.fromkeys(problems.WITHOUT_REGIONS, 4 * SEEDS(scale))
    units = []
    for name, count in draws.items():
        units += [{"problem": name, "draw": draw, "rows": ROWS(scale) // 2} for draw in range(count)]
    return units


def _regions(unit: Row, seed: int) -> list[Row]:
    n_train = unit["rows"]
    problem = (problems.WITH_REGIONS | problems.WITHOUT_REGIONS)[unit["problem"]]
    sample = problem(np.random.default_rng(seed), 2 * n_train)
    local = methods.fit_local(sample.X[:n_train], sample.y[:n_train], seed)
    return [_against_truth(local, sample, n_train)]


def _plan_real(scale: Scale) -> list[Row]:
    cases = product(TABLES(scale), range(SPLITS(scale)))
    return [{"table": name, "split": split} for name, split in cases]


def _split_table(name: str, seed: int) -> list[np.ndarray]:
    """As `train_test_split`, with a third of the rows held out."""
    table = public.table(name)
    n_rows = min(len(table.y), _MOST_ROWS)
    strata = None if selectors.is_quantity(table.y) else table.y
    return train_test_split(
        table.X, table.y, train_size=n_rows * 2 // 3, test_size=n_rows // 3, stratify=strata, random_state=seed
    )


def _real(unit: Row, seed: int) -> list[Row]:
    X, X_test, y, y_test = _split_table(unit["table"], seed)
    selector, global_seconds = measure.cpu_timed(methods.fit_global, X, y, seed)
    orders = {GLOBAL: np.argsort(selector.ranking_), "LightGBM": selectors.lightgbm(X, y, BUDGETS, seed)}
    rows = []

    def report(budget: int, method: str, predictions: np.ndarray, **measures: float) -> None:
        row = {"budget": budget, "method": method, "score": methods.score(y_test, predictions)}
        rows.append(row | {name: round(value, 2) for name, value in measures.items()})

    for budget in BUDGETS:
        local, local_seconds = measure.cpu_timed(methods.fit_local, X, y, seed, budget)
        report(
            budget,
            OURS,
            local.predict(X_test) if local.task_ == "regression" else local.predict_proba(X_test),
            read=local.masks(X_test).sum(axis=1).mean(),
            regions=len(local.regions_),
            selectors=local_seconds / global_seconds,
        )
        for name, order in orders.items():
            report(budget, name, methods.predict_from_subset(order[:budget], X, y, X_test))
        tree = methods.fit_tree(X, y, budget, seed)
        report(budget, TREE, tree.predict(X_test), read=methods.columns_read(tree, X_test))
        report(budget, NEAR, methods.neighbours_in_regions(local, X, y, X_test))
        report(budget, FAR, methods.neighbours_in_subset(orders[GLOBAL][:budget], X, y, X_test))
    return rows


def _plan_thyroid(scale: Scale) -> list[Row]:
    return [{"limit": limit} for limit in LIMITS(scale)]


def _thyroid(unit: Row, seed: int) -> list[Row]:
    data = public.thyroid()
    classes, y = np.unique(data.y_train, return_inverse=True)
    y_test = np.searchsorted(classes, data.y_test)
    costs = np.array([data.costs[name] for name in data.train])
    table = priced.PricedTable(data.train.to_numpy(float), y, costs, seed)
    X_test = data.test.to_numpy(float)

    local = methods.fit_local(data.train, data.y_train, seed, unit["limit"], data.costs)
    ours = priced.Answers(local.predict_proba(data.test), (local.masks(data.test) @ costs).mean())
    columns, subset = priced.best_subset(table, unit["limit"], X_test)
    answers = {OURS: ours, SUBSET: subset, TREE: priced.best_tree(table, unit["limit"], columns, X_test)}
    return [{"method": method} | priced.judged(each, ours, y_test) for method, each in answers.items()]


_CHECK: Row = {
    "checks": 1,
    "volatile": ("selectors",),  # the time of a fit, over that of `FuseSelector`
    "tolerance": 0.01,  # scikit-learn's models differ a little between versions
}
SYN = Study(
    "local-syn",
    VERSION,
    _plan_syn,
    _syn,
    checkable=lambda unit: unit["problem"] == "Syn3" and unit["columns"] == 11,
    **_CHECK,
)
REGIONS = Study("local-regions", VERSION, _plan_regions, _regions, **_CHECK)
REAL = Study("local-real", VERSION, _plan_real, _real, checkable=lambda unit: unit["table"] == "titanic", **_CHECK)
THYROID = Study("local-thyroid", VERSION, _plan_thyroid, _thyroid, checkable=lambda unit: unit["limit"] == 23, **_CHECK)
