"""Slides 16 to 20: where kernels between bags fail."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from thesis.bags.diagram import TEST_BAGS, Method, grid, measure_cell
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
GENERATOR = ("d", "alphabet", "M_pos", "M_neg", "P", "P_m", "epsilon")  # slide 15's controls, but for the two axes
NORMS = ("size", "feature")  # the two usual norms of a bag
_METHOD = ("kernel", "norm", "learner", "C")
LINE = 60  # the r+, in percent, at which the band is crossed
_MEAN_BAGS = 2000  # a class's mean kernel value is then known to about 1%
_VIEW_BAGS = 60  # enough to see two clouds, and few enough for a page to hold those of every cell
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


def changes(scale: Scale) -> Row:
    """The generator's controls that a reader has set to other values than ours."""
    given = {name: scale.overrides.get(name, getattr(Controls, name)) for name in GENERATOR}
    return {name: value for name, value in given.items() if value != getattr(Controls, name)}


def reading(scale: Scale, names: Sequence[str] = ("norm", "learner", "C")) -> Row:
    """The norm, learner and C that a reader has set to other values than ours, as a unit lists them."""
    given = {name: scale.overrides[name] for name in ("norm", "learner", "C") if name in scale.overrides}
    method = _method("averaging", **given)  # it refuses an impossible value, by name
    changed = [name for name in names if getattr(method, name) != getattr(Method, name)]
    return {f"{name}s": [given[name]] for name in changed}


def _method(kernel: str, norm: str = "size", **learning: Any) -> Method:
    """Only the averaging kernel has a norm. A notebook's parameter cannot be None, so no norm is written "none"."""
    if norm not in (*NORMS, "none"):
        raise ValueError(f"norm must be 'size', 'feature' or 'none', not {norm!r}.")
    return Method(kernel, "size" if kernel != "averaging" else None if norm == "none" else norm, **learning)


def methods_of(unit: Row) -> dict[Method, Row]:
    """Each combination of the unit's "kernels", "norms", "learners" and "Cs", with the columns that name it."""
    listed = {"kernel": ["averaging"]} | {name: unit[f"{name}s"] for name in _METHOD if f"{name}s" in unit}
    found: dict[Method, Row] = {}
    for values in product(*listed.values()):
        columns = dict(zip(listed, values, strict=True))
        found.setdefault(_method(**columns), columns)
    return found


def method_of(unit: Row) -> Method:
    """The first of those, which is the averaging kernel unless the unit lists others."""
    return next(iter(methods_of(unit)))


def controls_of(unit: Row) -> Controls:
    return Controls(**{field.name: unit[field.name] for field in fields(Controls) if field.name in unit})


def _base(scale: Scale) -> Controls:
    return controls_of({"m_pos": changes(scale).get("P", Controls.P), "m_neg": 0, **changes(scale)})


def _least(scale: Scale) -> int:
    """The least r+, in percent, with which a positive bag covers every predicate."""
    return -(-100 * _base(scale).P // _base(scale).M_pos)


def cell(scale: Scale, r_pos: int | None = None, r_neg: int | None = None) -> Row:
    """The controls at these shares, in percent; by default, where the band is crossed. Equal shares stay equal."""
    base, line = _base(scale), max(LINE, _least(scale))
    m_pos, other = (round(base.M_pos * (line if share is None else share) / 100) for share in (r_pos, r_neg))
    return {**changes(scale), "m_pos": m_pos, "m_neg": round(other * base.M_neg / base.M_pos)}


def shares(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with `r_pos`, `r_neg`, and the `gap` between them, which is 0 if it is under half an instance."""
    M_pos, M_neg = (rows.get(name, getattr(Controls, name)) for name in ("M_pos", "M_neg"))
    gap = (rows.m_pos * M_neg / M_pos - rows.m_neg).abs().round() / M_neg
    return rows.assign(r_pos=rows.m_pos / M_pos, r_neg=rows.m_neg / M_neg, gap=gap)


def _distinct(cells: Iterable[Row]) -> list[Row]:
    """In small bags, several shares can give one cell."""
    return list({str(one): one for one in cells}.values())


def _grid(scale: Scale) -> list[Row]:
    steps = grid(Controls(P=_least(scale), m_pos=100, P_m=1, m_neg=0), STEP(scale))
    return _distinct(cell(scale, *step) for step in steps)


def cells(scale: Scale) -> list[Row]:
    return [{**one, "train": TRAIN_BAGS(scale)} for one in _grid(scale)]


def _diagram(scale: Scale) -> list[Row]:
    return [{**one, "couples": COUPLES(scale), "question": True, **reading(scale)} for one in cells(scale)]


def _on_the_line(scale: Scale) -> Row:
    return {"m_pos": LINE, "m_neg": LINE, "train": TRAIN_BAGS(scale), "couples": COUPLES(scale), "question": True}


def _training(scale: Scale) -> list[Row]:
    return [{**_on_the_line(scale), "train": size} for size in SWEEPS["train"]]


def _open_controls(scale: Scale) -> list[Row]:
    line = _on_the_line(scale)
    return [{**line, "sweep": name, name: value} for name, values in OPEN_CONTROLS.items() for value in values]


def _other_kernels(scale: Scale) -> list[Row]:
    common = {"couples": SIDE_COUPLES(scale), "kernels": KERNELS[1:], **reading(scale, ["learner", "C"])}
    return [{**one, **common} for one in cells(scale)]


def _band(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "train": TRAIN_BAGS(scale), "couples": SIDE_COUPLES(scale)}
    across = [m_neg for m_neg in range(LINE - 30, LINE + 31) if (m_neg - LINE) % STEP(scale) == 0]
    return [
        {**common, "m_neg": m_neg, "sweep": name, name: value}
        for name, values in SWEEPS.items()
        for value, m_neg in product(values, across)
    ]


def _harder(scale: Scale) -> list[Row]:
    common = {"m_pos": LINE, "m_neg": LINE, "train": TRAIN_BAGS(scale), "couples": SIDE_COUPLES(scale)}
    common |= reading(scale)
    return [
        {**common, **change, "kernels": KERNELS, "change": ", ".join(f"{k} = {v}" for k, v in change.items())}
        for change in HARDER
    ]


def measure(unit: Row, seed: int) -> list[Row]:
    """A row for each of the unit's methods, on one cell."""
    methods, options = methods_of(unit), {key: unit[key] for key in ("gamma", "question") if key in unit}
    rows = measure_cell(list(methods), controls_of(unit), unit["couples"], unit["train"], seed, **options)
    return [columns | row for columns, row in zip(methods.values(), rows, strict=True)]


def _points(unit: Row, seed: int) -> pd.DataFrame:
    """Slide 16: bags placed by their kernel with one positive and one negative reference bag."""
    concept = Concept(controls_of(unit), seed)
    references, (others, y) = concept.sample(2)[0], concept.sample(unit["bags"])
    gram = averaging(others, references, concept.controls.gamma, method_of(unit).norm)
    return pd.DataFrame({"y": y, "K_pos": gram[:, 0], "K_neg": gram[:, 1]})


def crossing(scale: Scale) -> list[Row]:
    """Three cells: far below the diagonal, on it, and far above."""
    return _distinct(cell(scale, None, r_neg) for r_neg in (20, None, 100))


def asked_for(scale: Scale) -> list[Row]:
    """The cell that a reader names by m_pos or m_neg, if any."""
    given = {name: scale.overrides[name] for name in ("m_pos", "m_neg") if name in scale.overrides}
    return [cell(scale) | given] if given else []


def _scatters(scale: Scale) -> list[Row]:
    return [{**one, "bags": SCATTER_BAGS(scale), **reading(scale, ["norm"])} for one in crossing(scale)]


def _scatter(unit: Row, seed: int) -> list[Row]:
    return _points(unit, seed).round(8).to_dict("records")


def _views(scale: Scale) -> list[Row]:
    return [{**one, "bags": _VIEW_BAGS, **reading(scale, ["norm"])} for one in _grid(scale)]


def _view(unit: Row, seed: int) -> list[Row]:
    """The same in one short row, in which positive and negative bags alternate."""
    return [_points(unit, seed)[["K_pos", "K_neg"]].map(lambda K: float(f"{K:.4g}")).to_dict("list")]


def _overlaps(scale: Scale) -> list[Row]:
    return [{**one, "concept": i} for i, one in product(range(COUPLES(scale)), _scatters(scale)[:2])]


def _overlap(unit: Row, seed: int) -> list[Row]:
    """The share of a scatter's bags that a straight line, fitted to the others, puts on the wrong side."""
    bags = _points(unit, seed)
    guess = cross_val_predict(LinearDiscriminantAnalysis(), bags[["K_pos", "K_neg"]], bags.y)
    return [{"misplaced": round(np.mean(guess != bags.y), 6)}]


def _means_plan(scale: Scale) -> list[Row]:
    return [{**one, "bags": _MEAN_BAGS} for one in _overlaps(scale)]


def mean_gap(unit: Row, seed: int) -> list[Row]:
    """Slide 16's two expectations, for each reference bag: the positive bags' over the negative bags', minus 1."""
    means = _points(unit, seed).groupby("y").mean()
    return [(means.loc[1] / means.loc[-1] - 1).round(6).to_dict()]


def in_the_band(unit: Row) -> bool:
    """Far from it the error is 0 whatever the code does, so a check there would prove little."""
    return bool(unit["m_pos"] == unit["m_neg"])


def few_bags(unit: Row) -> bool:
    """A check of the others would take a minute."""
    return bool(unit["train"] <= TRAIN_BAGS.thesis)


ONE_BAG = 1 / TEST_BAGS  # a test bag on the boundary may fall on the other side on another CPU
SCATTER = Study("kernel-scatter", 1, _scatters, _scatter, checks=1, tolerance=2e-8)
VIEWS = Study("kernel-views", 1, _views, _view, checks=1, tolerance=2e-5)
DIAGRAM = Study("phase-diagram", 1, _diagram, measure, checks=1, tolerance=ONE_BAG, checkable=in_the_band)
BAND = Study("phase-band", 1, _band, measure, tolerance=ONE_BAG)
OTHER_KERNELS = Study("phase-kernels", 1, _other_kernels, measure, tolerance=ONE_BAG)
HARDER_PROBLEMS = Study("phase-harder", 1, _harder, measure, tolerance=ONE_BAG)
OVERLAPS = Study("kernel-overlap", 1, _overlaps, _overlap, checks=1, tolerance=ONE_BAG)
MEANS = Study("kernel-means", 1, _means_plan, mean_gap, checks=1, tolerance=2e-6)
TRAINING = Study("phase-training", 1, _training, measure, checks=1, tolerance=ONE_BAG, checkable=few_bags)
CONTROLS = Study("phase-controls", 1, _open_controls, measure, checks=1, tolerance=ONE_BAG)
DRAWN_OVERLAPS, DRAWN_DIAGRAM, DRAWN_TRAINING = redrawn(OVERLAPS), redrawn(DIAGRAM), redrawn(TRAINING)
DRAWN_MEANS = redrawn(MEANS)
