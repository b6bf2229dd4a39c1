"""Slides 16 to 20: where kernels between bags fail."""

from dataclasses import fields, replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from thesis.bags.classifier import spread
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import KERNELS, BagKernel, averaging
from thesis.bags.question import C, witness
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study

COUPLES = Knob("couples", 40, 4)  # slide 19
SIDE_COUPLES = Knob("side_couples", 5, 1)  # for the diagrams that go beyond the thesis
STEP = Knob("step", 5, 10)  # between two cells, in instances out of 100
TRAIN_BAGS = Knob("train_bags", 60, 60)  # the thesis says at most 100
SCATTER_BAGS = Knob("scatter_bags", 400, 400)
TEST_BAGS = 200
LINE = 60  # the m+ at which the band is crossed
SWEEPS = {"train": (20, 60, 100, 200, 400), "P_m": (1, 5, 10, 20, 29), "gamma": (0.05, 0.2, 1.0, 5.0)}
HARDER: tuple[Row, ...] = (
    {},
    *({"P_m": missed} for missed in (10, 5, 2, 1)),
    *({"epsilon": radius} for radius in (0.3, 0.45)),
    {"alphabet": 1},
    {"d": 5},
    {"P_m": 1, "epsilon": 0.3},
)


def _cells(scale: Scale) -> list[Row]:
    steps = product(range(30, 101, STEP(scale)), range(0, 101, STEP(scale)))
    return [{"m_pos": m_pos, "m_neg": m_neg, "train": TRAIN_BAGS(scale)} for m_pos, m_neg in steps]


def _diagram(scale: Scale) -> list[Row]:
    return [{**cell, "couples": COUPLES(scale), "question": True} for cell in _cells(scale)]


def _other_kernels(scale: Scale) -> list[Row]:
    return [{**cell, "couples": SIDE_COUPLES(scale), "kernels": KERNELS[1:]} for cell in _cells(scale)]


def _band(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "train": TRAIN_BAGS(scale), "couples": SIDE_COUPLES(scale)}
    return [
        {**common, "m_neg": m_neg, "sweep": name, name: value}
        for name, values in SWEEPS.items()
        for value, m_neg in product(values, range(LINE - 30, LINE + 31, STEP(scale)))
    ]


def _harder(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "m_neg": LINE, "train": TRAIN_BAGS(scale), "couples": SIDE_COUPLES(scale)}
    return [
        {**common, **change, "kernels": KERNELS, "change": ", ".join(f"{k} = {v}" for k, v in change.items())}
        for change in HARDER
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    """Each couple has a concept of its own, which all the unit's kernels face."""
    controls = Controls(**{field.name: unit[field.name] for field in fields(Controls) if field.name in unit})
    rng, satisfied = np.random.default_rng(seed), 0
    errors: dict[str, list[float]] = {name: [] for name in unit.get("kernels", ["averaging"])}
    for _ in range(unit["couples"]):
        concept = Concept(controls, rng)
        (train, y_train), (test, y_test) = concept.sample(unit["train"]), concept.sample(TEST_BAGS)
        for name, found in errors.items():
            kernel = BagKernel(name, train, unit.get("gamma", controls.gamma))
            rows, size = kernel(test), spread(kernel.gram)
            svm = SVC(kernel="precomputed", C=C * size).fit(kernel.gram / size, y_train)
            found.append(np.mean(svm.predict(rows / size) != y_test))
            if unit.get("question"):
                satisfied += witness(rows, y_train, y_test) is not None
    share = {"satisfied": satisfied / unit["couples"]} if unit.get("question") else {}
    return [
        {"kernel": name, "error": round(np.mean(found), 6), "error_sd": round(np.std(found), 6), **share}
        for name, found in errors.items()
    ]


def scatter(m_pos: int, m_neg: int, bags: int, seed: int) -> pd.DataFrame:
    """Slide 16: bags placed by their kernel with one positive and one negative reference bag."""
    controls = replace(Controls(), m_pos=m_pos, m_neg=m_neg)
    concept = Concept(controls, seed)
    references, (others, y) = concept.sample(2)[0], concept.sample(bags)
    gram = averaging(others, references, controls.gamma)
    return pd.DataFrame({"m_pos": m_pos, "m_neg": m_neg, "y": y, "K_pos": gram[:, 0], "K_neg": gram[:, 1]})


def _scatters(scale: Scale) -> list[Row]:
    return [{"m_pos": LINE, "m_neg": m_neg, "bags": SCATTER_BAGS(scale)} for m_neg in (20, LINE, 100)]


def _scatter(unit: Row, seed: int) -> list[Row]:
    points = scatter(unit["m_pos"], unit["m_neg"], unit["bags"], seed)
    return points[["y", "K_pos", "K_neg"]].round(8).to_dict("records")


_ONE_BAG = 1 / TEST_BAGS  # a test bag on the boundary may fall on the other side on another CPU
SCATTER = Study("kernel-scatter", 1, _scatters, _scatter, checks=1, tolerance=2e-8)
DIAGRAM = Study("phase-diagram", 1, _diagram, _compute, checks=4, tolerance=_ONE_BAG)
BAND = Study("phase-band", 1, _band, _compute, tolerance=_ONE_BAG)
OTHER_KERNELS = Study("phase-kernels", 1, _other_kernels, _compute, tolerance=_ONE_BAG)
HARDER_PROBLEMS = Study("phase-harder", 1, _harder, _compute, tolerance=_ONE_BAG)
