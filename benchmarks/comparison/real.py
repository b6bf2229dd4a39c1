"""The real tables: every method ranks the same training rows, and two judges test its subsets."""

import warnings
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.utils import Bunch
from threadpoolctl import threadpool_limits

from thesis.data import generated, named, public
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study
from thesis.studies.protocol import DATA, ITERATIONS
from thesis.tools.core.splits import Split

from .. import losses
from ..peers import selectors
from .methods import LABELS, PUBLISHED, RANKERS, TIMED, file_fields, method_fields, ranked

SIX = ("FUSE", "ANOVA", "Random Forest", "Lasso", "mRMR", "LightGBM")  # those that take every kind of target
KINDS = {
    "gene expression": ("ALLAML", "lung_small", "nci9", "colon", *public.ARRAYS),
    "proteins and spectra": ("covid", "labour", "arcene"),
    "faces": ("ORL", "Yale", "warpPIE10P", "orlraws10P", "pixraw10P"),
    "text": ("BASEHOCK", "RELATHE", "dexter"),
    "molecules": ("dorothea",),
    "shapes and textures": ("mfeat_fourier", "movement_libras", "optdigits", "texture", "gisette"),
    "records, two classes": ("adult-train", "churn", "coil2000", "credit", "ionosphere", "titanic", "tokyo1"),
    "numeric target": ("573_cpu_act", "505_tecator", "574_house_16H", "AmesHousing"),
    "Madelon": ("madelon",),
}
_OLDER_NAMES = (*public.TABLES, *public.PROTEOMICS, *DATA)
NAMES = (*_OLDER_NAMES, *public.FRESH_GROUP)
_FEW_ROWS = sum(list(KINDS.values())[:3], ())  # kinds with so few test rows that their older tables get more splits
GROUPS = ("fresh", "test", "development")
SIZES = (5, 10, 20, 50, 100)
_SLOW_PEERS = ("TuRF", PUBLISHED)  # they do not meet the fresh tables, which are all wide
PEERS: Knob[tuple[str, ...]] = Knob("peers", (*SIX[1:], *_SLOW_PEERS), SIX[1:])
TABLES: Knob[tuple[str, ...]] = Knob("tables", NAMES, ("ionosphere", "505_tecator", "titanic"))
OLDER_TABLES = replace(TABLES, thesis=_OLDER_NAMES)  # for studies that take a fresh table only if a run names it
PEER_SPLITS = Knob("peer_splits", 3, 2)
TURF_SPLITS = Knob("turf_splits", 1, 1)  # on the real tables, where it takes as long as the other peers together
MADELON_SPLITS = Knob("madelon_splits", 3, 1)
MOST_ROWS = Knob("most_rows", 2000, 300, least=50)  # for training, and as many for testing
JUDGE_TREES = Knob("judge_trees", 50, 20)
FOLDS = 3  # so that three splits test every row of a small table
_CHECKED_TABLES = ("ionosphere", "titanic")  # the quickest


def group_of(table: str) -> str:
    """Only the development tables were used to tune the selector."""
    if table in public.FRESH_GROUP:
        return "fresh"
    return "test" if table in public.TEST_GROUP else "development"


def features_at(size: int, columns: int) -> int:
    """So that there is a choice to make: at most a quarter of the columns up to size 10, and half of them beyond."""
    return min(size, columns // (4 if size <= 10 else 2))


@lru_cache(maxsize=2)
def load(data: str, table: str) -> Bunch:
    """The `X` and `y` of a table, or generated ones if `data` names a stand-in."""
    if table in DATA:
        own = named.load(data)
        return Bunch(X=own.X, y=(own.y > 0).astype(int))
    if data.startswith(named.STAND_IN):
        return Bunch(**generated.redundant(300, 60, seed=NAMES.index(table)))
    return public.table(table)


def split_rows(y: np.ndarray, split: int, seed: int, most_rows: int, groups: np.ndarray | None = None) -> Split:
    """Training and test rows, shuffled. Splits 0 to 2 are one cross-validation, 3 to 5 the next."""
    rng = np.random.default_rng([seed, split // FOLDS])
    folds = (StratifiedKFold if groups is None else GroupKFold)(
        FOLDS, shuffle=True, random_state=int(rng.integers(2**31))
    )
    strata = np.zeros(len(y)) if selectors.is_quantity(y) else y
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # nci9 has a class of two rows
        train, test = list(folds.split(strata, strata, groups))[split % FOLDS]
    return rng.permutation(train)[:most_rows], rng.permutation(test)[:most_rows]


def _table_fields(table: str) -> Row:
    if table not in NAMES:
        raise ValueError(f"Unknown table {table!r}. The names are: {', '.join(NAMES)}.")
    return {"table": table, **({"data": table} if table in DATA else file_fields(public.FILES[table]))}


def _methods(scale: Scale) -> list[Row]:
    """The selector and the run's peers."""
    stored = {label: name for name, label in LABELS["method"].items()}
    names = ["FUSE", *(stored.get(str(name), name) for name in PEERS(scale))]
    for name in names:
        if name not in [*selectors.RANKERS, PUBLISHED]:
            raise ValueError(f"Unknown peer {name!r}. The methods are: {', '.join([*selectors.RANKERS, PUBLISHED])}.")
    published = {"method": PUBLISHED, "iterations": ITERATIONS(scale)}
    return [published if name == PUBLISHED else method_fields(name) for name in dict.fromkeys(names)]


def table_fields(scale: Scale, tables: Knob[tuple[str, ...]] = TABLES) -> list[Row]:
    """The fields by which a unit names each of the run's tables."""
    if not tables(scale):
        raise ValueError("tables must name at least one table.")
    return list({fields["table"]: fields for fields in map(_table_fields, tables(scale))}.values())


def _split_count(scale: Scale, table: str, method: str) -> int:
    if table in public.FRESH_GROUP:
        return 0 if method in _SLOW_PEERS else PEER_SPLITS(scale)
    if method == "TuRF":
        return TURF_SPLITS(scale)
    if table == "madelon":
        return MADELON_SPLITS(scale)
    return PEER_SPLITS(scale) * (2 if table in _FEW_ROWS else 1)


def _plan(scale: Scale) -> list[Row]:
    common, units = {"most_rows": MOST_ROWS(scale), "trees": JUDGE_TREES(scale)}, []
    for table, method in product(table_fields(scale), _methods(scale)):
        splits = _split_count(scale, table["table"], method["method"])
        units += [{**table, "split": split, **method, **common} for split in range(splits)]
    return units


def _judged(ranker: selectors.Ranker, unit: Row, seed: int) -> list[Row]:
    """One ranking, and its loss under both judges at each of `SIZES`."""
    data = load(unit["data"], unit["table"])
    train, test = split_rows(data.y, unit["split"], unit["seed"], unit["most_rows"], data.get("groups"))
    X, y = data.X[train], data.y[train]
    sizes = [features_at(size, X.shape[1]) for size in SIZES]
    options = {name: unit[name] for name in ("iterations", "table") if "iterations" in unit}
    order, cost = ranked(ranker, X, y, sorted(set(sizes)), unit["seed"] + unit["split"], **options)
    if order is None:
        return [cost]
    found = {}
    for size in set(sizes):
        chosen = np.sort(order[:size])
        subset = X[:, chosen], y, data.X[np.ix_(test, chosen)], data.y[test]
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # 40 faces do look like a quantity
            found[size] = losses.svm_loss(*subset), losses.trees_loss(*subset, unit["trees"])
    svm, trees = np.round([found[size] for size in sizes], 5).T
    return [{"order": order, "rows": len(X), "columns": X.shape[1], "SVM": svm, "extra trees": trees, **cost}]


def _checkable(unit: Row) -> bool:
    return unit["table"] in _CHECKED_TABLES and unit["method"] in ("FUSE", "Lasso", "mRMR")


# Another version of scikit-learn may grow other trees, which moves a loss by about this much.
_TOLERANCE = 0.03
REAL = Study(
    "benchmark",
    3,
    _plan,
    ByMethod(_judged, RANKERS),
    volatile=TIMED,
    tolerance=_TOLERANCE,
    mode="local",
    checkable=_checkable,
    cover="method",
    labels=LABELS,
)
