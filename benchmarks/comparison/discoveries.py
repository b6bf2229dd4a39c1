"""Selection at a false discovery rate: the selector's `fdr` against IPSS, on the same draws."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from thesis.common.optional import imported
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study

from .. import designs, measure
from ..peers import selectors
from .methods import LABELS, method_fields

RATE = 0.1
DRAWS = Knob("discovery_seeds", 40, 1)
METHODS: Knob[tuple[str, ...]] = Knob("discovery_methods", ("FUSE", "IPSS"), ("FUSE",))
_DESIGNS = designs.PUBLISHED | designs.ADDITIVE
_TOGETHER = 5  # draws in one unit


def _fuse(X: pd.DataFrame, y: np.ndarray, seed: int) -> np.ndarray:
    return selectors.fuse_selector(seed, fdr=RATE).fit(X, y).get_support(indices=True)


def _ipss(X: pd.DataFrame, y: np.ndarray, seed: int) -> np.ndarray:
    """Integrated path stability selection (Melikechi and Miller), with its default base learner, boosting.

    It takes a category by its codes, and more than two classes as a number.
    """
    ipss = imported("ipss").ipss
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002 - the package draws from NumPy's global generator
    try:
        return np.array(ipss(X.to_numpy(float), y + 0, target_fdr=RATE)["selected_features"], int)
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _most_for_ipss(design: str) -> int:
    """It is slow. It gets most draws of its authors' own designs, and fewest where a fit takes minutes."""
    return 20 if "bumps" in design else 3 if "Syn" in design else 5


def _most_for_fuse(design: str) -> float:
    """INVASE's six problems would take three quarters of the time, and their claims hardly vary."""
    return 10 if "Syn" in design else np.inf


def _plan(scale: Scale) -> list[Row]:
    units = []
    for design, method in product(_DESIGNS, METHODS(scale)):
        draws = int(min(DRAWS(scale), _most_for_fuse(design) if method == "FUSE" else _most_for_ipss(design)))
        units += [
            {"design": design, "first": first, "draws": min(_TOGETHER, draws - first), **method_fields(method)}
            for first in range(0, draws, _TOGETHER)
        ]
    return units


def _discoveries(select: Callable[[pd.DataFrame, np.ndarray, int], np.ndarray], unit: Row, _: int) -> list[Row]:
    (design, rows), found = _DESIGNS[unit["design"]], []
    for draw in range(unit["first"], unit["first"] + unit["draws"]):
        X, y, true = design(np.random.default_rng([unit["seed"], draw]), rows)
        kept = measure.cpu_timed(select, pd.DataFrame(X), y, draw)[0]
        found.append({"draw": draw, "true": np.sum(kept < true), "false": np.sum(kept >= true), "causes": true})
    return found


def _quick(unit: Row) -> bool:
    """Most other units would take as long as all the other checks together."""
    return bool(unit["method"] == "FUSE" and unit["design"] == "product of positives")


DISCOVERIES = Study(
    "benchmark-discoveries",
    2,
    _plan,
    ByMethod(_discoveries, {"FUSE": _fuse, "IPSS": _ipss}),
    checks=1,
    checkable=_quick,
    labels=LABELS,
)
