"""The same diagram for FUSE and for other rankers, and the Lasso against its known line."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from thesis.evaluation import baselines, rankers
from thesis.evaluation.order import order_parameter
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study
from thesis.studies.curves.units import TREES
from thesis.studies.parts.variants import WithoutTree
from thesis.studies.recovery.concepts import CONCEPTS, Concept, checked
from thesis.studies.recovery.units import PROBLEMS, leads, one_search, rounded

MAP_BATCHES = Knob("map_batches", 3, 1)
MAP_ITERATIONS = Knob("map_iterations", 50_000, 2000)
MAP_ROWS: Knob[tuple[int, ...]] = Knob("map_rows", (125, 250, 500, 1000), (125, 250))
MAP_COLUMNS: Knob[tuple[int, ...]] = Knob("map_columns", (10, 30, 100, 300, 1000), (10, 100))
LASSO_PROBLEMS = Knob("lasso_problems", 50, 5)

MAPPED = ("sum of 3", "parity of 2", "parity of 3")
MAP_Q = 0.99  # subsets of about twelve columns, the nearest to RAND's twenty
RANKERS = ("D-FUSE^R", "no tree", "RAND^R", "Random Forest", "ReliefF", "Lasso")
_NEIGHBOURS = 10  # Kononenko's advice
_LASSO_PROBLEMS = ((128, 8), (512, 16), (1024, 32))  # columns, and relevant ones
_RATIOS = (0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0)  # of the rows to Wainwright's 2k ln(p - k)


def relief(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """ReliefF's weights: how much more a column differs from the nearest rows of the other class than of the own."""
    Z = X / np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    distances, weights = cdist(Z, Z, "cityblock"), np.zeros(X.shape[1])
    np.fill_diagonal(distances, np.inf)
    for sign, candidates in ((1, y[:, None] != y), (-1, y[:, None] == y)):
        nearest = np.argsort(np.where(candidates, distances, np.inf), axis=1, kind="stable")[:, :_NEIGHBOURS]
        weights += sign * sum(np.abs(Z - Z[neighbour]).mean(axis=0) for neighbour in nearest.T)
    return weights / _NEIGHBOURS


def _cell(concept: Concept, unit: Row, seed: int) -> list[Row]:
    """Every ranker gets the same tables, which have no noise."""
    rows, iterations, count = [], unit["iterations"], concept.order
    for problem in range(unit.get("searches", PROBLEMS)):
        X, y, relevant = concept.table(unit["rows"], unit["columns"], 0.0, np.random.default_rng([seed, problem]))
        rankings = (
            rankers.fuse(X, y, seed + problem, iterations, q=MAP_Q),
            WithoutTree(training_set(X, y), make_parameters(q=MAP_Q), seed + problem).run(iterations).ranking,
            rankers.fuse(X, y, seed + problem, iterations, **rankers.default_settings(X.shape[1])["RAND"]),
            baselines.forest(X, y, count, seed + problem, unit["trees"]),
            np.argsort(-relief(X, y)),
            baselines.lasso(X, y, count),
        )
        found = {name: int(leads(ranking, relevant)) for name, ranking in zip(RANKERS, rankings, strict=True)}
        foretold = order_parameter(X, y, relevant, iterations=iterations, q=MAP_Q)
        rows.append({"problem": problem, "foretold": rounded(foretold), **found})
    return rows


def _map_plan(names: list[str], scale: Scale) -> list[Row]:
    cells = product(range(MAP_BATCHES(scale)), names, MAP_ROWS(scale), MAP_COLUMNS(scale))
    effort = {"iterations": MAP_ITERATIONS(scale), "trees": TREES(scale)}
    return [dict(zip(("batch", "method", "rows", "columns"), cell, strict=True)) | effort for cell in cells]


def _is_small(unit: Row) -> bool:
    return bool(unit["rows"] <= 250)


def maps_of(name: str, concepts: Mapping[str, Concept]) -> Study:
    """Every ranker on a grid of rows and columns, for each of these concepts."""
    plan = partial(_map_plan, list(concepts))
    compute = ByMethod(_cell, checked(concepts))
    return Study(name, 1, plan, compute, checks=1, checkable=_is_small, shortened=one_search)


def _lasso_plan(scale: Scale) -> list[Row]:
    cells = product(_LASSO_PROBLEMS, _RATIOS)
    return [{"columns": p, "relevant": k, "ratio": r, "problems": LASSO_PROBLEMS(scale)} for (p, k), r in cells]


def _lasso(unit: Row, seed: int) -> list[Row]:
    """The target is a sum of k columns with some noise, as in the theorem; or only its sign, as in our other tables."""
    rng, columns, count = np.random.default_rng(seed), unit["columns"], unit["relevant"]
    rows, found = round(unit["ratio"] * 2 * count * math.log(columns - count)), {"a number": 0, "two classes": 0}
    for _ in range(unit["problems"]):
        X = rng.standard_normal((rows, columns))
        target = X[:, :count].sum(axis=1) + rng.standard_normal(rows)
        for kind, y in zip(found, (target, np.sign(target)), strict=True):
            found[kind] += leads(baselines.lasso(X, y, count), np.arange(count))
    return [{"target": kind, "found": times} for kind, times in found.items()]


MAPS = maps_of("recovery-maps", {name: CONCEPTS[name] for name in MAPPED})
LASSO_LINE = Study("recovery-lasso", 1, _lasso_plan, _lasso, checks=1, checkable=lambda unit: unit["columns"] == 128)
