"""What a default fit costs, as a ratio: the selector and its rivals take the same rows in turn, in one process."""

import numpy as np

from thesis.common.optional import UnavailableError
from thesis.data import public
from thesis.runner.profiles import Scale
from thesis.runner.store import Row
from thesis.runner.study import Study

from . import real
from .epistasis import SNPS, genotypes
from .methods import RANKERS, file_fields, method_fields, ranked

FOREST = "Random Forest"


def _plan(scale: Scale) -> list[Row]:
    model, rows = public.PAIR_MODELS[0], {"most_rows": real.MOST_ROWS(scale)}
    pair = {**file_fields(public.gametes_file(model, 0)), "model": model, "replicate": 0, "snps": max(SNPS(scale))}
    units = [*({**table, **rows} for table in real.table_fields(scale, real.OLDER_TABLES)), pair]
    return [{**unit, **method_fields("FUSE")} for unit in units]


def _cost(method: str, X: np.ndarray, y: np.ndarray, seed: int) -> Row:
    try:
        return ranked(RANKERS[method], X, y, [2], seed)[1]
    except UnavailableError as reason:  # the other rivals still run
        return {"skipped": str(reason)}


def _race(unit: Row, seed: int) -> list[Row]:
    """A row for each rival, with its CPU `seconds` beside those of the selector, `ours`."""
    if "snps" in unit:
        data = genotypes(unit)
        X, y, rivals = data.X, data.y, ["all pairs", "BOOST"]
    else:
        data = real.load(unit["data"], unit["table"])
        train = real.split_rows(data.y, 0, unit["seed"], unit["most_rows"], data.get("groups"))[0]
        X, y, rivals = data.X[train], data.y[train], [FOREST]
    costs = {method: _cost(method, X, y, unit["seed"]) for method in ["FUSE", *rivals]}
    return [{"rival": rival, "ours": costs["FUSE"]["seconds"], **costs[rival]} for rival in rivals]


COST = Study("benchmark-cost", 1, _plan, _race, checks=0, mode="alone")
