"""Each unit is one search: of a noisy lattice, or of a real table's subsets under a wrapper's reward."""

from functools import partial
from itertools import product

import numpy as np

from thesis.data import public
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.search.api import search_subsets
from thesis.search.consistent import VERSION
from thesis.studies.convergence.lattices import FAMILIES, NOISE, index_of
from thesis.studies.convergence.units import CONVERGENCE, snapshots_until

from .. import measure
from ..comparison.methods import file_fields
from ..comparison.real import load, split_rows
from ..peers.optimisers import MOST_CALLS, OPTIMISERS, Optimiser, Score, history
from ..peers.wrappers import MODELS, Wrapper
from .variants import OURS, ROUND_ROBIN, VARIANTS, Variant

# All the public tables with classes and 30 to 5,000 columns. Five are in `public.TEST_GROUP`, and tuned nothing.
_WIDE = ("lung_small", "Yale", "ORL", "warpPIE10P", "BASEHOCK")
_NARROW = ("ionosphere", "texture", "tokyo1", "credit", "optdigits", "mfeat_fourier", "coil2000", "movement_libras")
TABLES: Knob[tuple[str, ...]] = Knob("wrapper_tables", (*_NARROW, "adult-train", *_WIDE), _NARROW[:3:2])
SPLITS = Knob("wrapper_splits", 3, 1)
EVALUATIONS: Knob[tuple[int, ...]] = Knob("evaluations", (500, 2000), (100, 300))
_WIDEST = 5000
_TRAINING_ROWS, _TEST_ROWS = 300, 2000  # at most. The first keeps a reward to about a millisecond


def _fields(method: str) -> Row:
    return {"method": method} if method in OPTIMISERS else {"method": method, "search": VERSION}


def _optimiser(method: str) -> Optimiser:
    def ours(score: Score, n_features: int, evaluations: int, rng: np.random.Generator) -> None:
        search = Variant(method, n_features, int(rng.integers(2**31)), exact=True)
        search.follow(lambda masks: list(map(score, masks)), evaluations)

    def published(score: Score, n_features: int, evaluations: int, rng: np.random.Generator) -> None:
        calls, seed = MOST_CALLS * evaluations, int(rng.integers(2**31))
        search_subsets(
            lambda F: score(np.bincount(F, minlength=n_features) > 0), n_features, iterations=calls, random_state=seed
        )

    return {**OPTIMISERS, "D-FUSE": published}.get(method, ours)


def _wrapper_plan(methods: tuple[str, ...], scale: Scale) -> list[Row]:
    if not set(TABLES(scale)) <= set(TABLES.thesis):
        raise ValueError(f"wrapper_tables must name some of {', '.join(TABLES.thesis)}.")
    return [
        {**file_fields(public.FILES[table]), "table": table, "split": split, "model": model, **_fields(method)}
        | {"at": EVALUATIONS(scale)}
        for split, table, model, method in product(range(SPLITS(scale)), TABLES(scale), MODELS, methods)
    ]


def _wrapped(unit: Row, seed: int) -> list[Row]:
    """A row for each budget. Only annealing plans for its budget: the others' short runs begin their long ones."""
    data = load(unit["data"], unit["table"])
    train, test = split_rows(data.y, unit["split"], unit["seed"], _TEST_ROWS)
    reward, rows = Wrapper(unit["model"], data.X, data.y, train[:_TRAINING_ROWS], test), list[Row]()
    search = partial(history, _optimiser(unit["method"]), reward, data.X.shape[1])
    for budget in sorted(unit["at"], reverse=True):
        if not rows or unit["method"] == "annealing":
            scored = measure.cpu_timed(search, budget, seed)[0]
        subset, best = max(scored[:budget], key=lambda pair: pair[1])
        found = {"reward": round(best, 6), "error": round(reward.error(subset), 4), "size": len(subset)}
        rows.append({"evaluations": budget, **found})
    return rows


def _lattice_plan(scale: Scale) -> list[Row]:
    methods = OURS, *VARIANTS, ROUND_ROBIN
    return [{**unit, **_fields(method)} for unit, method in product(CONVERGENCE.plan(scale), methods)]


def _on_lattice(unit: Row, seed: int) -> list[Row]:
    """The very lattices and noise of the published searches. One of `VARIANTS` gets a tenth of their iterations."""
    theirs = CONVERGENCE.seed({name: value for name, value in unit.items() if name not in _fields(OURS)})
    values, rng = FAMILIES[unit["family"]](unit["features"], np.random.default_rng(theirs)), np.random.default_rng(seed)

    def rewards(masks: np.ndarray) -> list[float]:
        means = values[masks @ (1 << np.arange(unit["features"]))]
        return (means + np.minimum(NOISE, 0.5 - abs(means - 0.5)) * rng.uniform(-1, 1, len(means))).tolist()

    search, last = Variant(unit["method"], unit["features"], seed + 1, exact=False), unit["iterations"]
    counts = [
        count for count in snapshots_until(last) if unit["method"] not in VARIANTS or count <= max(last // 10, 10)
    ]
    paths = {count: search.follow(rewards, count).path for count in counts}
    return [{"snapshot": n, "regret": round(values[1:].max() - values[index_of(F)], 6)} for n, F in paths.items()]


def _overhead(unit: Row, seed: int) -> list[Row]:
    """With a reward that costs next to nothing, and that keeps the subsets large, which is the slow case."""
    weights, rows = np.random.default_rng(seed).random(_WIDEST) / _WIDEST, []
    for method in (OURS, *OPTIMISERS):
        search = partial(history, _optimiser(method), lambda subset: weights[subset].sum(), _WIDEST)
        search(1, seed)  # loads the code
        scored, seconds = measure.cpu_timed(search, unit["evaluations"], seed)
        rows.append({"method": method, "seconds": seconds / len(scored), "machine": machine()})
    return rows


def _overhead_plan(scale: Scale) -> list[Row]:
    return [{"search": VERSION, "columns": _WIDEST, "evaluations": min(EVALUATIONS(scale))}]


def _checkable(unit: Row) -> bool:
    return unit["table"] == "tokyo1" and unit["model"] == "neighbours"  # quick, and exact on any CPU


WRAPPERS = Study("search-wrappers", 1, partial(_wrapper_plan, (OURS, *OPTIMISERS)), _wrapped, checkable=_checkable)
ABLATION = Study(
    "search-ablation",
    1,
    partial(_wrapper_plan, (*VARIANTS, ROUND_ROBIN, "D-FUSE")),
    _wrapped,
    checks=1,
    checkable=_checkable,
)
LATTICES = Study("search-lattices", 2, _lattice_plan, _on_lattice, checks=1)
OVERHEAD = Study("search-overhead", 1, _overhead_plan, _overhead, checks=0, mode="alone")
STUDIES = [LATTICES, WRAPPERS, ABLATION, OVERHEAD]
