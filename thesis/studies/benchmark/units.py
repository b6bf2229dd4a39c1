"""FUSE against today's selectors: the same splits, cores and judge for all."""

from functools import cache
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.evaluation import measure
from thesis.evaluation.peers import SELECTORS, UnsupportedError, fuse
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.selection.estimator import FuseSelector
from thesis.studies.benchmark import suite
from thesis.studies.protocol import BEST, ITERATIONS

PEER_SPLITS = Knob("peer_splits", 2, 1)
LEFT_OUT: Knob[tuple[str, ...]] = Knob(
    "left_out", (), ("arcene", "digits", "breast cancer", "parity 2", "parity 4", "two loci", "linear", "friedman")
)
MADELON_SPLITS = Knob("madelon_splits", 5, 1)
PEER_SECONDS = Knob("peer_seconds", 12.0, 0.5)  # for one fit; five times as much on Madelon
SEEDS = Knob("seeds", 10, 2)
PARITY_SECONDS = Knob("parity_seconds", 10.0, 0.5)
MOST_COLUMNS = Knob("most_columns", 3200, 50)
SIZES = (5, 10, 20)
PUBLISHED = "D-FUSE^R, published"
COLUMNS = (12, 25, 50, 100, 200, 400, 800, 1600, 3200)
ORDERS = (2, 3, 4, 5)
_TIMED = ("seconds", "first_call", "megabytes", "machine")


@cache
def _first_call(method: str) -> float:
    """Imports, and compiling or loading compiled code, on a tiny problem: kept off the clock."""
    data = generated.linear(60, 12)
    return measure.timed(SELECTORS[method], data["X"], data["y"], 2, 60.0, 0)[1]


def _suite_plan(scale: Scale) -> list[Row]:
    units = [
        {"data": name, "method": method, "splits": PEER_SPLITS(scale), "limit": PEER_SECONDS(scale)}
        for name, method in product(suite.SUITE, SELECTORS)
        if name not in LEFT_OUT(scale)
    ]
    longer = {"splits": MADELON_SPLITS(scale), "limit": 5 * PEER_SECONDS(scale)}
    published = {"data": "madelon", "method": PUBLISHED, "iterations": ITERATIONS(scale)}
    return [{**unit, **longer} if unit["data"] == "madelon" else unit for unit in (published, *units)]


def _suite(unit: Row, seed: int) -> list[Row]:
    """A method that gives no full answer for a size on one split is not tried for that size on the next."""
    data, method, count, rows = suite.problem(unit["data"], unit["seed"]), unit["method"], max(SIZES), []
    options = {"published": True, "max_iter": unit.get("iterations"), **BEST["D-FUSE"]["madelon"]}
    select = SELECTORS.get(method, lambda *args: fuse(*args, **options))
    common = {
        "first_call": _first_call(method if method in SELECTORS else "FUSE"),
        "machine": measure.machine(),
    }
    status = "done"
    for split in range(unit["splits"]):
        judge, order, cost = suite.judge_for(unit["data"], split, unit["seed"]), np.zeros(0, int), {}
        if count:
            X, y = judge.X[judge.train], judge.y[judge.train]
            try:
                order, seconds, before, peak = measure.watched(select, X, y, count, unit["limit"], seed + split)
                cost = {"seconds": seconds, "megabytes": round(peak - before, 1)}
                status = "timeout" if len(order) < count else "late" if seconds > unit["limit"] else "done"
            except UnsupportedError:
                status = "unsupported"
        count = max((size for size in SIZES if size <= len(order)), default=0)
        for size in SIZES:
            row: Row = {"split": split, "size": size, **common, **cost}
            if size <= len(order):
                top = order[:size]
                row |= {"chosen": top, "error": round(judge.error(top), 6), "recall": suite.recall(data, top)}
            reached = "late" if status == "late" else "done"
            rows.append(
                {
                    **row,
                    "status": reached if "error" in row else "unsupported" if status == "unsupported" else "timeout",
                }
            )
    return rows


def _patient_fuse(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    """FUSE with a time budget, in slices, leaving early once its own test says that it has beaten chance."""
    selector, step = FuseSelector(count, warm_start=True, n_jobs=-1, random_state=seed), 0.2
    while seconds > 0.05 and not getattr(selector, "beats_chance_", False):
        selector.set_params(max_time=min(step, seconds))
        seconds, step = seconds - measure.timed(selector.fit, X, y)[1], min(2 * step, 2.0)
    return np.argsort(selector.ranking_)[:count]


def _recovers(method: str, order: int, columns: int, seconds: float, seed: int) -> Row:
    """Whether the true columns are ranked first, in time."""
    data, select = generated.parity(1000, columns, order, seed), SELECTORS[method]
    _first_call(method)
    top, took = measure.timed(_patient_fuse if method == "FUSE" else select, data["X"], data["y"], order, seconds, seed)
    recovered = set(top) == set(data["relevant"]) and took <= seconds
    return {"columns": columns, "problem": seed, "recovered": recovered, "seconds": took}


def _ladder_plan(scale: Scale) -> list[Row]:
    common = {"seeds": SEEDS(scale), "limit": PARITY_SECONDS(scale), "most": MOST_COLUMNS(scale)}
    return [{"method": method, **common} for method in SELECTORS if method != "FUSE, fast"]


def _ladder(unit: Row, seed: int) -> list[Row]:
    """Parity of order 3 among ever more columns, until a method fails in more than one seed in ten."""
    rows = []
    for columns in (c for c in COLUMNS if c <= unit["most"]):
        failures = 0
        for problem in range(unit["seeds"]):
            rows.append(_recovers(unit["method"], 3, columns, unit["limit"], unit["seed"] + problem))
            failures += not rows[-1]["recovered"]
            if failures > unit["seeds"] // 10:
                return rows
    return rows


def _map_plan(scale: Scale) -> list[Row]:
    common = {"seeds": max(1, SEEDS(scale) // 2), "limit": max(0.5, PARITY_SECONDS(scale) / 10)}
    return [
        {"method": method, "order": order, "most": min(MOST_COLUMNS(scale), 1600), **common}
        for method, order in product(("FUSE", "ReliefF", "MultiSURF"), ORDERS)
    ]


def _map(unit: Row, seed: int) -> list[Row]:
    """One row of the phase diagram. It ends at the first width where every seed fails."""
    rows: list[Row] = []
    for columns in (c for c in COLUMNS if c <= unit["most"]):
        problems = range(unit["seed"], unit["seed"] + unit["seeds"])
        cell = [_recovers(unit["method"], unit["order"], columns, unit["limit"], p) for p in problems]
        rows += cell
        if not any(row["recovered"] for row in cell):
            break
    return rows


def _checkable(unit: Row) -> bool:
    return unit["method"] in ("FUSE", "FUSE, fast") and unit["data"] not in ("digits", "madelon", "arcene")


PEERS = Study("benchmark", 1, _suite_plan, _suite, 3, (*_TIMED, "status"), 0.011, "alone", _checkable)
# What a method finds in a fixed time depends on the machine, so these two cannot be checked.
LADDER = Study("parity-ladder", 1, _ladder_plan, _ladder, checks=0, mode="alone")
PARITY_MAP = Study("parity-map", 1, _map_plan, _map, checks=0, mode="alone")
