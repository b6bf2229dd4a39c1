"""The regret of each search on many lattices, as the iterations go by."""

from itertools import product

import numpy as np

from thesis.evaluation.rankers import default_settings
from thesis.fuse.parameters import make_parameters
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.convergence.lattices import FAMILIES, LatticeSearch, index_of

PROBLEMS = Knob("lattices", 10, 2)  # in each family
LATTICE_ITERATIONS = Knob("lattice_iterations", 300_000, 10_000)  # about 20 for each subset of the largest lattice
WIDTHS = range(10, 15)


def regrets(values: np.ndarray, search: str, snapshots: list[int], seed: int) -> list[Row]:
    """The best expected reward less that of each answer. A ranking is cut at its best length, which favours it."""
    n_features, best = len(values).bit_length() - 1, values[1:].max()  # the empty subset is no answer
    running, rows = LatticeSearch(values, make_parameters(**default_settings(n_features)[search]), seed), []
    for count in snapshots:
        running.run(count)
        answers = {f"{search}^R": values[np.cumsum(1 << running.ranking)].max()}
        if running.path:
            answers[search] = values[index_of(running.path)]
        rows += [{"method": name, "snapshot": count, "regret": round(best - v, 6)} for name, v in answers.items()]
    return rows


def snapshots_until(last: int) -> list[int]:
    steps = (step * 10**power for power, step in product(range(1, 9), (1, 3)))
    return [*(count for count in steps if count < last), last]


def _plan(scale: Scale) -> list[Row]:
    return [
        {
            "family": family,
            "problem": problem,
            "features": WIDTHS[problem % len(WIDTHS)],
            "iterations": LATTICE_ITERATIONS(scale),
        }
        for problem, family in product(range(PROBLEMS(scale)), FAMILIES)
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    values = FAMILIES[unit["family"]](unit["features"], np.random.default_rng(seed))
    snapshots = snapshots_until(unit["iterations"])
    return [row for search in ("D-FUSE", "C-FUSE", "RAND") for row in regrets(values, search, snapshots, seed)]


CONVERGENCE = Study("convergence", 1, _plan, _compute, checks=1, mode="threads")
