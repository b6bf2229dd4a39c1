"""Slides 16 to 20: where kernels between bags fail."""

from dataclasses import fields, replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from thesis.bags.diagram import TEST_BAGS, grid, measure_cell
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import KERNELS, averaging
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import redrawn

COUPLES = Knob("couples", 40, 4)  # slide 19
SIDE_COUPLES = Knob("side_couples", 5, 1)  # for the diagrams that go beyond the thesis
STEP = Knob("step", 5, 10)  # between two cells, in instances out of 100
TRAIN_BAGS = Knob("train_bags", 60, 60, least=2)  # the thesis says at most 100
SCATTER_BAGS = Knob("scatter_bags", 400, 400, least=10)
LINE = 60  # the m+ at which the band is crossed
SWEEPS = {"train": (20, 60, 100, 200, 400), "P_m": (1, 5, 10, 20, 29), "gamma": (0.05, 0.2, 1.0, 5.0)}
OPEN_CONTROLS = {  # those that the slides give no value for, each over its range
    "P_m": range(1, Controls.P),
    "epsilon": (0.05, 0.1, 0.15, 0.2, 0.3, 0.45),
    "alphabet": (1, 5, 15, 50),
    "gamma": (0.05, 0.2, 1.0, 5.0),
}
HARDER: tuple[Row, ...] = (
    {},
    *({"P_m": missed} for missed in (10, 5, 2, 1)),
    *({"epsilon": radius} for radius in (0.3, 0.45)),
    {"alphabet": 1},
    {"d": 5},
    {"P_m": 1, "epsilon": 0.3},
)


def _cells(scale: Scale) -> list[Row]:
    steps = grid(Controls(), STEP(scale))
    return [{"m_pos": m_pos, "m_neg": m_neg, "train": TRAIN_BAGS(scale)} for m_pos, m_neg in steps]


def _diagram(scale: Scale) -> list[Row]:
    return [{**cell, "couples": COUPLES(scale), "question": True} for cell in _cells(scale)]


def _on_the_line(scale: Scale) -> Row:
    return {"m_pos": LINE, "m_neg": LINE, "train": TRAIN_BAGS(scale), "couples": COUPLES(scale), "question": True}


def _training(scale: Scale) -> list[Row]:
    return [{**_on_the_line(scale), "train": size} for size in SWEEPS["train"]]


def _open_controls(scale: Scale) -> list[Row]:
    cell = _on_the_line(scale)
    return [{**cell, "sweep": name, name: value} for name, values in OPEN_CONTROLS.items() for value in values]


def _other_kernels(scale: Scale) -> list[Row]:
    return [{**cell, "couples": SIDE_COUPLES(scale), "kernels": KERNELS[1:]} for cell in _cells(scale)]


def _band(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "train": TRAIN_BAGS(scale), "couples": SIDE_COUPLES(scale)}
    crossing = [m_neg for m_neg in range(LINE - 30, LINE + 31) if (m_neg - LINE) % STEP(scale) == 0]
    return [
        {**common, "m_neg": m_neg, "sweep": name, name: value}
        for name, values in SWEEPS.items()
        for value, m_neg in product(values, crossing)
    ]


def _harder(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "m_neg": LINE, "train": TRAIN_BAGS(scale), "couples": SIDE_COUPLES(scale)}
    return [
        {**common, **change, "kernels": KERNELS, "change": ", ".join(f"{k} = {v}" for k, v in change.items())}
        for change in HARDER
    ]


def _compute(unit: Row, seed: int) -> list[Row]:
    controls = Controls(**{field.name: unit[field.name] for field in fields(Controls) if field.name in unit})
    kernels, options = (
        unit.get("kernels", ["averaging"]),
        {key: unit[key] for key in ("gamma", "question") if key in unit},
    )
    rows = measure_cell(kernels, controls, unit["couples"], unit["train"], seed, **options)
    return [{"kernel": name, **row} for name, row in zip(kernels, rows, strict=True)]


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


def _overlaps(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "bags": SCATTER_BAGS(scale)}
    return [{**common, "m_neg": m_neg, "concept": i} for i, m_neg in product(range(COUPLES(scale)), (20, LINE))]


def _overlap(unit: Row, seed: int) -> list[Row]:
    """The share of a scatter's bags that a straight line, fitted to the others, puts on the wrong side."""
    bags = scatter(unit["m_pos"], unit["m_neg"], unit["bags"], seed)
    guess = cross_val_predict(LinearDiscriminantAnalysis(), bags[["K_pos", "K_neg"]], bags.y)
    return [{"misplaced": round(np.mean(guess != bags.y), 6)}]


def _few_bags(unit: Row) -> bool:
    """A check of the others would take a minute."""
    return bool(unit["train"] <= TRAIN_BAGS.thesis)


_ONE_BAG = 1 / TEST_BAGS  # a test bag on the boundary may fall on the other side on another CPU
SCATTER = Study("kernel-scatter", 1, _scatters, _scatter, checks=1, tolerance=2e-8)
DIAGRAM = Study("phase-diagram", 1, _diagram, _compute, tolerance=_ONE_BAG)
BAND = Study("phase-band", 1, _band, _compute, tolerance=_ONE_BAG)
OTHER_KERNELS = Study("phase-kernels", 1, _other_kernels, _compute, tolerance=_ONE_BAG)
HARDER_PROBLEMS = Study("phase-harder", 1, _harder, _compute, tolerance=_ONE_BAG)
OVERLAPS = Study("kernel-overlap", 1, _overlaps, _overlap, checks=1, tolerance=_ONE_BAG)
TRAINING = Study("phase-training", 1, _training, _compute, checks=1, tolerance=_ONE_BAG, checkable=_few_bags)
CONTROLS = Study("phase-controls", 1, _open_controls, _compute, checks=1, tolerance=_ONE_BAG)
DRAWN_OVERLAPS, DRAWN_DIAGRAM, DRAWN_TRAINING = redrawn(OVERLAPS), redrawn(DIAGRAM), redrawn(TRAINING)
