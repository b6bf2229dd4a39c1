"""The band under other norms, learners, values of C and numbers of training bags."""

from collections.abc import Callable
from itertools import product

import numpy as np

from thesis.bags.diagram import TEST_BAGS
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import KERNELS, averaging
from thesis.bags.learners import LEARNERS, TUNED
from thesis.bags.question import C, witness
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.phases import units as phases
from thesis.studies.phases.units import COUPLES, LINE, NORMS, ONE_BAG, SIDE_COUPLES, TRAIN_BAGS, measure

BAG_COUNTS: Knob[tuple[float, ...]] = Knob("bag_counts", phases.SWEEPS["train"], (20, 60))
MISSED: Knob[tuple[int, ...]] = Knob("missed", (1, 2, 3, 5, 7, 10, 15, 20, 25), (1, 5, 20))  # values of P_m
CUTS = Knob("cuts", 10, 2)  # through the band, each with concepts of its own
REGION_COUPLES = Knob("region_couples", 10, 2)
COSTS = (1.0, 1e2, 1e4, C, 1e8, TUNED)
_OFFSETS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40)  # of m- from the diagonal, on both sides; close where the band is thin
_BOTH = {"norms": NORMS, "learners": LEARNERS}


def _maps(scale: Scale) -> list[Row]:
    return [{**cell, **_BOTH, "couples": SIDE_COUPLES(scale)} for cell in phases.cells(scale)]


def _crossing(scale: Scale, **methods: object) -> list[Row]:
    common = {"train": TRAIN_BAGS(scale), "couples": COUPLES(scale), "question": True}
    return [{**cell, **common, **methods} for cell in phases.crossing(scale)]


def _readings(scale: Scale) -> list[Row]:
    return _crossing(scale, **_BOTH)


def _costs(scale: Scale) -> list[Row]:
    return _crossing(scale, Cs=COSTS)


def _feature_means(scale: Scale) -> list[Row]:
    return [{**unit, "norms": ["feature"]} for unit in phases.MEANS.plan(scale)]


def _cuts(scale: Scale) -> list[Row]:
    return [{"train": bags, "cut": cut} for cut, bags in product(range(CUTS(scale)), BAG_COUNTS(scale))]


def _cut(unit: Row, seed: int) -> list[Row]:
    """One couple at each r- across the band."""
    rows = []
    for m_neg in sorted([LINE, *(LINE + side * offset for side, offset in product((-1, 1), _OFFSETS))]):
        cell = {"m_pos": LINE, "m_neg": m_neg, "train": unit["train"], "couples": 1, "Cs": [C, TUNED]}
        rows += [{"m_neg": m_neg, "C": row["C"], "error": row["error"]} for row in measure(cell, seed + m_neg)]
    return rows


def _shuffles(scale: Scale) -> list[Row]:
    return [{"m_pos": LINE, "m_neg": LINE, "train": bags, "couples": COUPLES(scale)} for bags in BAG_COUNTS(scale)]


def _shuffled(unit: Row, seed: int) -> list[Row]:
    """How often Q holds for test labels that have nothing to do with the bags."""
    rng, controls, held = np.random.default_rng(seed), phases.controls_of(unit), []
    for _ in range(unit["couples"]):
        concept = Concept(controls, rng)
        (train, y_train), (test, y_test) = concept.sample(unit["train"]), concept.sample(TEST_BAGS)
        held.append(witness(averaging(test, train, controls.gamma), y_train, rng.permutation(y_test)) is not None)
    return [{"satisfied": np.mean(held)}]


def _region(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "m_neg": LINE, "couples": REGION_COUPLES(scale), "kernels": KERNELS, "Cs": [TUNED]}
    return [{**common, **_BOTH, "train": bags, "P_m": n} for bags, n in product(BAG_COUNTS(scale), MISSED(scale))]


def _beside_region(scale: Scale) -> list[Row]:
    """The kernel that copes best, at the smallest P_m, with fewer relevant instances and with wider predicates."""
    common = {"P_m": 1, "couples": REGION_COUPLES(scale), "kernels": ["max-similarity"], "Cs": [TUNED]}
    problems = [{"m_pos": m, "m_neg": m, "epsilon": wider * Controls.epsilon} for m, wider in ((30, 1), (LINE, 2))]
    return [{**common, **one, "learners": LEARNERS, "train": n} for n, one in product(BAG_COUNTS(scale), problems)]


def _study(name: str, plan: Callable[[Scale], list[Row]], compute: Callable[..., list[Row]] = measure) -> Study:
    return Study(name, 1, plan, compute, checks=1, tolerance=ONE_BAG, checkable=_worth_checking)


def _worth_checking(unit: Row) -> bool:
    return phases.few_bags(unit) and ("cut" in unit or phases.in_the_band(unit))


MAPS = _study("phase-maps", _maps)
READINGS = _study("phase-readings", _readings)
BY_COST = _study("phase-costs", _costs)
WIDTH = _study("phase-width", _cuts, _cut)
SHUFFLED = _study("phase-shuffled", _shuffles, _shuffled)
REGION = _study("phase-region", _region)
BESIDE_REGION = _study("phase-region-beside", _beside_region)
FEATURE_MEANS = Study("kernel-feature-means", 1, _feature_means, phases.mean_gap, checks=1, tolerance=2e-6)
