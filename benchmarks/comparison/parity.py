"""Parity among ever more columns, with one budget that every method is set to spend."""

from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study

from .. import measure
from ..peers import selectors
from .methods import LABELS, method_fields, warm_up

PARITY_SEEDS = Knob("parity_seeds", 5, 2)
PARITY_SECONDS = Knob("parity_seconds", 5.0, 0.5)
MOST_COLUMNS = Knob("most_columns", 12_800, 25, least=25)
ORDERS: Knob[tuple[int, ...]] = Knob("orders", (3,), (3,))
ROWS = 1000
COLUMNS = (25, 50, 100, 200, 400, 800, 1600, 3200, 6400, 12_800)
GRACE = 1.5  # the selector's answer counts up to this many times the budget. A peer's always does: we set its effort
_TRIALS = 6  # of a peer's effort, before it is timed. A time is seldom in proportion to the effort, so one will not do
_METHODS = ("FUSE", "TuRF", "LightGBM", "Random Forest")


def _fit(method: str, data: Row, order: int, effort: float, seed: int) -> tuple[np.ndarray, float]:
    """The first columns, and the CPU seconds. `effort` is in seconds for the selector, else in rounds or trees."""
    options = {
        "FUSE": {"max_time": effort},
        "TuRF": {"share": min(0.5, np.log(data["X"].shape[1] / order) / effort)},
        "LightGBM": {"rounds": int(effort)},
        "Random Forest": {"trees": int(effort)},
    }[method]
    return measure.cpu_timed(partial(selectors.RANKERS[method], **options), data["X"], data["y"], [order], seed)


def _effort(method: str, data: Row, order: int, seconds: float) -> float:
    """The effort at which a peer takes the whole budget, or a little more, on a problem like those to come."""
    effort = 10.0
    for _ in range(_TRIALS):
        taken = _fit(method, data, order, effort, 0)[1]
        if 1.05 * seconds <= taken <= 1.25 * seconds:
            break
        effort = max(1, effort * 1.15 * seconds / taken)
    return effort


def _plan(scale: Scale) -> list[Row]:
    if not ORDERS(scale) or any(not 1 <= order < COLUMNS[0] for order in ORDERS(scale)):
        raise ValueError(f"orders must list whole numbers from 1 to {COLUMNS[0] - 1}, not {list(ORDERS(scale))}.")
    common = {"seeds": PARITY_SEEDS(scale), "limit": PARITY_SECONDS(scale), "most": MOST_COLUMNS(scale)}
    return [{**method_fields(method), "order": order, **common} for order, method in product(ORDERS(scale), _METHODS)]


def allowed_failures(seeds: int) -> int:
    """A method reaches a width if it succeeds there in four seeds of five."""
    return seeds // 5


def _ladder(unit: Row, seed: int) -> list[Row]:
    """Double the columns until the method fails too often. A success ranks exactly the true columns first, in time."""
    method, order, limit, rows = unit["method"], unit["order"], unit["limit"], []
    warm_up(selectors.RANKERS[method])
    for columns in (width for width in COLUMNS if width <= unit["most"]):
        failures, trial = 0, generated.parity(ROWS, columns, order, seed)
        effort = limit if method == "FUSE" else _effort(method, trial, order, limit)
        for draw in range(unit["seed"], unit["seed"] + unit["seeds"]):
            data = generated.parity(ROWS, columns, order, draw)
            first, seconds = _fit(method, data, order, effort, draw)
            found = set(first) == set(data["relevant"]) and (method != "FUSE" or seconds <= GRACE * limit)
            rows.append({"columns": columns, "draw": draw, "found": found, "seconds": seconds, "machine": machine()})
            failures += not found
            if failures > allowed_failures(unit["seeds"]):
                return rows
    return rows


# What a method finds in a fixed time depends on the machine, so this study cannot be checked.
PARITY = Study("parity-ladder", 4, _plan, _ladder, checks=0, mode="alone", labels=LABELS)
