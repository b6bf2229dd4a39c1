"""Time and memory on many customers, from tables in memory to every customer's features."""

import numpy as np
from threadpoolctl import threadpool_limits

from thesis.construction import FuseConstructor
from thesis.data import related
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.construction import VERSION

from .. import measure
from . import problems

MANY_CUSTOMERS = Knob("many_customers", 100_000, 500, least=50)
MEAN_ORDERS = (5, 10, 20)
_PEER_DIVISOR = 10  # Featuretools gets a tenth of the customers, on which it already takes about as long
_JUDGED = 5000  # customers for the forest's training, and as many for its test


def _plan(scale: Scale) -> list[Row]:
    units = [{"customers": MANY_CUSTOMERS(scale), "mean_orders": mean} for mean in MEAN_ORDERS]
    fewer = {"customers": max(MANY_CUSTOMERS(scale) // _PEER_DIVISOR, 50), "mean_orders": MEAN_ORDERS[-1]}
    return [*({**unit, "constructor": VERSION} for unit in [*units, fewer]), {**fewer, "peer": "featuretools"}]


def _data(unit: Row) -> related.Related:
    return related.customers("XOR", unit["customers"], unit["mean_orders"], unit["seed"])


def _construct(data: related.Related) -> np.ndarray:
    X = problems.joined(data)
    return FuseConstructor(random_state=0).fit(X, data.y).transform(X)


def _ours(unit: Row) -> Row:
    """The memory is the whole process's, with the tables and the interpreter."""
    with threadpool_limits(1):
        measure.timed(_construct, related.customers("XOR", 50, 2))  # compiles
        data = _data(unit)
        (Z, megabytes), seconds = measure.timed(measure.watched, _construct, data)
    return _row(data, Z, seconds) | {"megabytes": megabytes}


def _featuretools(unit: Row) -> list[Row]:
    data = _data(unit)
    features, seconds = problems.run_peer("featuretools", data, train=[])
    return [_row(data, features.to_numpy(), seconds)]


def _row(data: related.Related, Z: np.ndarray, seconds: float) -> Row:
    """The constructor saw some of the forest's test customers, so `error` only shows whether the answer is of use."""
    count = min(_JUDGED, len(Z) // 2)
    return {
        "orders": len(data.related["orders"]),
        "seconds": round(seconds, 2),
        "features": Z.shape[1],
        "error": problems.forest_error(Z[:count], data.y[:count], Z[-count:], data.y[-count:]),
        "machine": machine(),
    }


def _compute(unit: Row, seed: int) -> list[Row]:
    if "peer" in unit:
        return _featuretools(unit)
    return [measure.in_new_process(_ours, unit)]


SCALING = Study("construction-scaling", 1, _plan, _compute, checks=0, mode="alone")
