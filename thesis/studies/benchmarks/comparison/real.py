"""The real tables and Madelon: every method ranks the same training rows, and two judges test its subsets."""

import warnings
from functools import lru_cache
from itertools import product

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Bunch
from threadpoolctl import threadpool_limits

from thesis.data import generated, named, public
from thesis.evaluation import losses, peers
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.benchmarks.comparison.methods import (
    LABELS,
    OURS,
    PUBLISHED,
    TIMED,
    file_fields,
    method_fields,
    ranked,
)

SIX = ("FUSE", "ANOVA", "Random Forest", "Lasso", "mRMR", "LightGBM")  # those that take every kind of target
PEERS: Knob[tuple[str, ...]] = Knob("peers", (*SIX[1:], "TuRF"), SIX[1:])
# On Madelon, one pass of ReliefF takes as long as a forest, and TuRF ten times that.
MADELON_PEERS: Knob[tuple[str, ...]] = Knob("peers", (*SIX[1:], "ReliefF"), SIX[1:])
TABLES: Knob[tuple[str, ...]] = Knob("tables", public.TABLES, ("ionosphere", "505_tecator", "titanic"))
PEER_SPLITS = Knob("peer_splits", 3, 2)
TURF_SPLITS = Knob("turf_splits", 1, 1)  # on the real tables, where it takes as long as the other peers together
MADELON_SPLITS = Knob("madelon_splits", 2, 1)
MOST_ROWS = Knob("most_rows", 2000, 300, least=50)  # for training, and as many for testing
JUDGE_TREES = Knob("judge_trees", 50, 20)
PUBLISHED_ITERATIONS: Knob[tuple[int, ...]] = Knob("published_iterations", (300, 3000, 30_000), (300,))
FOLDS = 3  # so that three splits test every row of a small table
_CHECKED_TABLES = ("ionosphere", "titanic")  # the quickest


def sizes_for(columns: int) -> dict[str, int]:
    """10 and 50 features, but at most a quarter and a half of the columns, so that there is a choice to make."""
    return {"small": min(10, columns // 4), "large": min(50, columns // 2)}


@lru_cache(maxsize=2)
def load(data: str, table: str) -> Bunch:
    """The `X` and `y` of a table, or generated ones if `data` names a stand-in."""
    if table == "madelon":
        return named.load(data)
    if data.startswith(named.STAND_IN):
        return Bunch(**generated.redundant(300, 60, seed=public.TABLES.index(table)))
    return public.table(table)


def split_rows(y: np.ndarray, split: int, seed: int, most_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Training and test rows, shuffled. Splits 0 to 2 are one stratified cross-validation, 3 to 5 the next."""
    rng = np.random.default_rng([seed, split // FOLDS])
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=int(rng.integers(2**31)))
    strata = np.zeros(len(y)) if peers.is_quantity(y) else y
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # nci9 has a class of two rows
        train, test = list(folds.split(strata, strata))[split % FOLDS]
    return rng.permutation(train)[:most_rows], rng.permutation(test)[:most_rows]


def _table_fields(table: str) -> Row:
    if table not in public.TABLES:
        raise ValueError(f"Unknown table {table!r}. The names are: {', '.join(public.TABLES)}.")
    return {"table": table, **file_fields(public.FILES[table])}


def _methods(names: tuple[str, ...]) -> list[Row]:
    """The selector and the peers with these names."""
    names = tuple(name for name in names if name != OURS)
    for name in names:
        if not isinstance(name, str) or name not in peers.RANKERS:
            raise ValueError(f"Unknown peer {name!r}. The methods are: {', '.join(peers.RANKERS)}.")
    return [method_fields(name) for name in dict.fromkeys(["FUSE", *names])]


def table_fields(scale: Scale) -> list[Row]:
    """The fields by which a unit names each of the run's tables."""
    if not TABLES(scale):
        raise ValueError("tables must name at least one table.")
    return list({fields["table"]: fields for fields in map(_table_fields, TABLES(scale))}.values())


def _real_plan(scale: Scale) -> list[Row]:
    common = {"most_rows": MOST_ROWS(scale), "trees": JUDGE_TREES(scale)}
    return [
        {**table, "split": split, **method, **common}
        for table, split, method in product(table_fields(scale), range(PEER_SPLITS(scale)), _methods(PEERS(scale)))
        if method["method"] != "TuRF" or split < TURF_SPLITS(scale)
    ]


def _madelon_plan(scale: Scale) -> list[Row]:
    common = {"table": "madelon", "data": "madelon", "most_rows": MOST_ROWS(scale), "trees": JUDGE_TREES(scale)}
    methods = _methods(MADELON_PEERS(scale))
    methods += [{"method": PUBLISHED, "iterations": iterations} for iterations in PUBLISHED_ITERATIONS(scale)]
    return [{"split": split, **method, **common} for split, method in product(range(MADELON_SPLITS(scale)), methods)]


def _judged(unit: Row, seed: int) -> list[Row]:
    """One ranking, and a row for each size with the loss under both judges."""
    data = load(unit["data"], unit["table"])
    train, test = split_rows(data.y, unit["split"], unit["seed"], unit["most_rows"])
    X, y = data.X[train], data.y[train]
    # Madelon has 5 informative columns and 15 copies, so at 50 features every method would add noise.
    sizes = {"small": 5, "large": 10} if unit["table"] == "madelon" else sizes_for(X.shape[1])
    options = {"iterations": unit["iterations"]} if "iterations" in unit else {}
    order, cost = ranked(unit["method"], X, y, list(sizes.values()), unit["seed"] + unit["split"], **options)
    if order is None:
        return [cost]
    rows = []
    for name, size in sizes.items():
        chosen = np.sort(order[:size])
        subset = X[:, chosen], y, data.X[np.ix_(test, chosen)], data.y[test]
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # 40 faces do look like a quantity
            found = {"SVM": losses.svm_loss(*subset), "extra trees": losses.trees_loss(*subset, unit["trees"])}
        found = {judge: round(loss, 6) for judge, loss in found.items()}
        rows.append({"size": name, "chosen": chosen, "rows": len(X), "columns": X.shape[1], **found, **cost})
    return rows


def _checkable(unit: Row) -> bool:
    return unit["table"] in _CHECKED_TABLES and unit["method"] in ("FUSE", "Lasso", "mRMR")


# Another version of scikit-learn may grow other trees, which moves a loss by about this much.
_TOLERANCE = 0.03
REAL = Study(
    "benchmark", 2, _real_plan, _judged, 3, TIMED, _TOLERANCE, "local", _checkable, cover="method", labels=LABELS
)
MADELON = Study("benchmark-madelon", 1, _madelon_plan, _judged, checks=0, mode="local", labels=LABELS)
