"""Slide 62: the whole grid of settings, on each data set."""

from itertools import product

from thesis.data import generated
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import DATA, ITERATIONS, RUNS, judge_of, new_search

GRID_SPLITS = Knob("grid_splits", 3, 1)
GRID_ITERATIONS = Knob("grid_iterations", 5_000, 200)  # the grid has 144 settings
Q, C_E, C = (0.9, 0.999, 0.99999), (1e-4, 1e-2, 1.0, 1e2), (0.0, 1e2, 1e4)
SIZES = {"madelon": 20, "arcene": 100, "colon": 100}
_BLENDS = [("discrete", 0.0, c_prime) for c_prime in C] + [("continuous", *pair) for pair in product(C, C)]


def _plan(scale: Scale) -> list[Row]:
    common = {"iterations": GRID_ITERATIONS(scale)}
    return [
        {"data": name, "split": split, "q": q, "c_e": c_e, "size": SIZES[name], **common}
        for split, name, q, c_e in product(range(GRID_SPLITS(scale)), DATA, Q, C_E)
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge, rows = judge_of(unit), []
    for offset, (heuristic, c, c_prime) in enumerate(_BLENDS):  # D-FUSE has no c
        blend = {"heuristic": heuristic, "c": c, "c_prime": c_prime}
        search = new_search(judge, {**blend, "q": unit["q"], "c_e": unit["c_e"]}, seed + offset)
        top = search.run(unit["iterations"]).ranking[: unit["size"]]
        rows.append({**blend, "error": round(judge.error(top), 6)})
    return rows


GRID = Study("hyperparameters", 1, _plan, _compute, mode="threads")


def _pilot_plan(scale: Scale) -> list[Row]:
    return [
        {"problem": problem, "c_e": c_e, "c_prime": c_prime, "iterations": ITERATIONS(scale) // 4}
        for problem, c_e, c_prime in product(range(RUNS(scale)), C_E, C)
    ]


def _pilot(unit: Row, seed: int) -> list[Row]:
    """Slide 62 gives D-FUSE no c_e or c'. This tests our choice on generated problems."""
    data = generated.madelon(2000, seed=unit["seed"] + unit["problem"])
    settings = make_parameters(q=0.999, c_e=unit["c_e"], c_prime=unit["c_prime"])
    ranking = PublishedSearch(training_set(data["X"], data["y"]), settings, seed).run(unit["iterations"]).ranking
    return [{"probes": len(set(ranking[:20]) - set(data["relevant"]))}]


PILOT = Study("pilot", 1, _pilot_plan, _pilot, mode="threads")
