"""The constructor on generated problems: customers whose label has a known cause, and the thesis's bags."""

import warnings
from dataclasses import fields

import numpy as np

from thesis.bags.diagram import TEST_BAGS, grid
from thesis.bags.generator import Concept, Controls
from thesis.common.warning_kinds import ChanceWarning
from thesis.construction import FuseConstructor
from thesis.data import related
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.phases import units as phases
from thesis.tools.construction import VERSION

from . import problems

DRAWS = Knob("draws", 10, 1)  # of each rule
STEP = Knob("construction_step", 20, 70)  # between two cells of the phase diagram
COUPLES = Knob("construction_couples", 3, 1)
TRAIN_BAGS = 60  # as for the kernels
_FEW_CUSTOMERS = 120  # noise fools a search most where the rows are few


def _plan_recovery(scale: Scale) -> list[Row]:
    common = {"customers": problems.CUSTOMERS(scale)}
    return [{"rule": rule, "draw": draw, **common} for rule in related.RULES for draw in range(DRAWS(scale))]


def _recovery(unit: Row, seed: int) -> list[Row]:
    """The error on as many fresh customers: of the true queries, of the constructor, and of its greedy variant.

    With one iteration there is no tree to speak of: the best start that the screens see is grown step by step.
    """
    count = unit["customers"]
    data = related.customers(unit["rule"], 2 * count, seed=seed)
    X, y, truth = problems.joined(data), data.y, np.asarray(data.truth)
    train, test = (X[:count], y[:count]), (X[count:], y[count:])
    true_error = problems.forest_error(truth[:count], y[:count], truth[count:], y[count:])
    options: dict[str, Row] = {"default": {}, "greedy": {"max_iter": 1}}
    return [
        {"search": name, "true_error": true_error, **problems.construct_and_judge(*train, *test, **options[name])}
        for name in unit.get("searches", options)
    ]


def _greedy_only(unit: Row) -> Row:
    return {**unit, "searches": ["greedy"]}


def _plan_noise(scale: Scale) -> list[Row]:
    return [{"customers": _FEW_CUSTOMERS, "draw": draw} for draw in range(3 * DRAWS(scale))]


def _noise(unit: Row, seed: int) -> list[Row]:
    """Whether the constructor is fooled by shuffled labels."""
    data = related.customers("XOR", unit["customers"], mean_orders=5, seed=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ChanceWarning)
        model = FuseConstructor(random_state=0).fit(
            problems.joined(data), np.random.default_rng(seed).permutation(data.y)
        )
    return [{"beats_chance": model.beats_chance_, "p_value": round(model.p_value_, 4)}]


def _couples(cells: list[Row], scale: Scale) -> list[Row]:
    return [{**cell, "train": TRAIN_BAGS, "couple": couple} for cell in cells for couple in range(COUPLES(scale))]


def _plan_diagram(scale: Scale) -> list[Row]:
    return _couples([{"m_pos": m_pos, "m_neg": m_neg} for m_pos, m_neg in grid(Controls(), STEP(scale))], scale)


def _plan_harder(scale: Scale) -> list[Row]:
    """The kernels' harder problems; in a quick run, the last and hardest."""
    kept = {field.name for field in fields(Controls)} | {"change"}
    cells = [{name: unit[name] for name in unit if name in kept} for unit in phases.HARDER_PROBLEMS.plan(Scale())]
    return _couples(cells[-1:] if scale.profile == "quick" else cells, scale)


def _couple(unit: Row, seed: int) -> list[Row]:
    concept = Concept(phases.controls_of(unit), seed)
    return [problems.construct_and_judge(*concept.sample(unit["train"]), *concept.sample(TEST_BAGS))]


_CHECK: Row = {"checks": 1, "tolerance": problems.TOLERANCE}
RECOVERY = Study("construction-recovery", VERSION, _plan_recovery, _recovery, shortened=_greedy_only, **_CHECK)
NOISE = Study("construction-noise", VERSION, _plan_noise, _noise, checks=1, tolerance=2e-4)
DIAGRAM = Study("construction-diagram", VERSION, _plan_diagram, _couple, **_CHECK)
HARDER = Study("construction-harder", VERSION, _plan_harder, _couple, **_CHECK)
