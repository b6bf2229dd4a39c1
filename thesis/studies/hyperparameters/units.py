"""Slide 62: the whole grid of settings, on each data set."""

from functools import partial
from itertools import product

from thesis.data import generated
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.effort.units import top_size
from thesis.studies.hyperparameters.settings import C_E, PAIRS, C, Q
from thesis.studies.protocol import DATA, ITERATIONS, dataset, judge_of, new_search, reward_options

GRID_SPLITS = Knob("grid_splits", 3, 1)
GRID_ITERATIONS = Knob("grid_iterations", 5_000, 200)  # the grid has 144 settings
PROBLEMS = Knob("runs", 5, 2)  # of the pilot
SIZES = {"madelon": 20, "arcene": 100, "colon": 100}
_BLENDS = [("discrete", 0.0, c_prime) for c_prime in C] + [("continuous", *pair) for pair in PAIRS]


def _plan(names: tuple[str, ...], scale: Scale) -> list[Row]:
    common = {"iterations": GRID_ITERATIONS(scale), **reward_options(scale)}
    sizes = {name: SIZES.get(name) or top_size(dataset(name).X.shape[1]) for name in names}
    return [
        {"data": name, "split": split, "q": q, "c_e": c_e, "size": sizes[name], **common}
        for split, name, q, c_e in product(range(GRID_SPLITS(scale)), names, Q, C_E)
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    judge, rows = judge_of(unit), []
    shared = {key: unit[key] for key in ("q", "c_e", "k", "m") if key in unit}
    for offset, (heuristic, c, c_prime) in enumerate(_BLENDS[: unit.get("blends")]):  # D-FUSE has no c
        blend = {"heuristic": heuristic, "c": c, "c_prime": c_prime}
        search = new_search(judge, blend | shared, seed + offset)
        top = search.run(unit["iterations"]).ranking[: unit["size"]]
        rows.append({**blend, "error": round(judge.error(top), 6)})
    return rows


def _both_heuristics(unit: Row) -> Row:
    return {**unit, "blends": len(C) + 1}


def study_of(names: tuple[str, ...]) -> Study:
    """The grid on the thesis's data sets, or on a user's."""
    name = "hyperparameters" if names == DATA else "own-hyperparameters"
    return Study(name, 1, partial(_plan, names), _compute, mode="threads", shortened=_both_heuristics)


GRID = study_of(DATA)


def _pilot_plan(scale: Scale) -> list[Row]:
    common = {"iterations": max(1, ITERATIONS(scale) // 4), **reward_options(scale)}
    return [
        {"problem": problem, "c_e": c_e, "c_prime": c_prime, **common}
        for problem, c_e, c_prime in product(range(PROBLEMS(scale)), C_E, C)
    ]


def _pilot(unit: Row, seed: int) -> list[Row]:
    """Slide 62 gives D-FUSE no c_e or c'. This tests our choice on generated problems."""
    data = generated.madelon(2000, seed=unit["seed"] + unit["problem"])
    settings = make_parameters(q=0.999, c_e=unit["c_e"], c_prime=unit["c_prime"])
    problem = training_set(data["X"], data["y"], **{key: unit[key] for key in ("k", "m") if key in unit})
    ranking = PublishedSearch(problem, settings, seed).run(unit["iterations"]).ranking
    return [{"probes": len(set(ranking[:20]) - set(data["relevant"]))}]


PILOT = Study("pilot", 1, _pilot_plan, _pilot, checks=1, mode="threads")
