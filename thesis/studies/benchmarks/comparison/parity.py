"""Parity among ever more columns, with one budget that every method is set to spend."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.evaluation import measure, peers
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.benchmarks.comparison.methods import method_fields, warm_up

PARITY_SEEDS = Knob("parity_seeds", 5, 2)
PARITY_SECONDS = Knob("parity_seconds", 5.0, 0.5)
MOST_COLUMNS = Knob("most_columns", 3200, 25, least=25)
ORDERS: Knob[tuple[int, ...]] = Knob("orders", (3,), (3,))
ROWS = 1000
COLUMNS = (25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12_800)
GRACE = 1.5  # no method can aim at its budget exactly, so an answer counts up to this many times the budget
_TRIAL_TREES = 10
_TRIAL_SHARE = 0.15  # of the budget: enough to time a tree, and little to lose


def _fuse(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    return peers.fuse(X, y, [count], seed, max_time=seconds)


def _ensemble(
    ranker: Callable[..., np.ndarray], X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int
) -> np.ndarray:
    """As many trees as fit in the budget, going by two trials: the first is mostly the cost of starting."""
    first = measure.cpu_timed(ranker, X, y, [count], seed, _TRIAL_TREES)[1]
    trees = max(1, int(_TRIAL_TREES * _TRIAL_SHARE * seconds / first))
    second = measure.cpu_timed(ranker, X, y, [count], seed, trees)[1]
    return ranker(X, y, [count], seed, max(1, int(trees * (seconds - first - second) / second)))


def _turf(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    """As many rounds as fit in the budget, going by one pass, down to one column in each."""
    trial = measure.cpu_timed(peers.relief, X, y, [count], seed)[1]
    rounds = 2 * seconds / trial  # the passes shrink, and on average cost about half of the first
    return peers.turf(X, y, [count], seed, share=min(0.5, np.log(X.shape[1] / count) / rounds))


_SPENDERS: dict[str, Callable[[np.ndarray, np.ndarray, int, float, int], np.ndarray]] = {
    "FUSE": _fuse,
    "TuRF": _turf,
    "LightGBM": partial(_ensemble, peers.lightgbm),
    "Random Forest": partial(_ensemble, peers.forest),
}


def _plan(scale: Scale) -> list[Row]:
    if not ORDERS(scale) or any(type(order) is not int or not 1 <= order < COLUMNS[0] for order in ORDERS(scale)):
        raise ValueError(f"orders must list whole numbers from 1 to {COLUMNS[0] - 1}, not {list(ORDERS(scale))}.")
    common = {"seeds": PARITY_SEEDS(scale), "limit": PARITY_SECONDS(scale), "most": MOST_COLUMNS(scale)}
    return [{**method_fields(method), "order": order, **common} for order, method in product(ORDERS(scale), _SPENDERS)]


def allowed_failures(seeds: int) -> int:
    """A method reaches a width if it succeeds there in four seeds of five."""
    return seeds // 5


def _ladder(unit: Row, seed: int) -> list[Row]:
    """Double the columns until the method fails too often. A success ranks exactly the true columns first, in time."""
    warm_up(unit["method"])
    spend, rows = _SPENDERS[unit["method"]], []
    for columns in (width for width in COLUMNS if width <= unit["most"]):
        failures = 0
        for draw in range(unit["seed"], unit["seed"] + unit["seeds"]):
            data = generated.parity(ROWS, columns, unit["order"], draw)
            first, seconds = measure.cpu_timed(spend, data["X"], data["y"], unit["order"], unit["limit"], draw)
            found = set(first) == set(data["relevant"]) and seconds <= GRACE * unit["limit"]
            rows.append({"columns": columns, "draw": draw, "found": found, "seconds": seconds})
            failures += not found
            if failures > allowed_failures(unit["seeds"]):
                return rows
    return rows


# What a method finds in a fixed time depends on the machine, so this study cannot be checked.
PARITY = Study("parity-ladder", 2, _plan, _ladder, checks=0, mode="alone")
