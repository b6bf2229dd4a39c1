"""Generated problems whose true columns are known: are they ranked first?"""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.data import generated
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study

from ..peers.selectors import Ranker
from .methods import LABELS, RANKERS, method_fields, ranked

Generator = Callable[..., generated.Arrays]

PLANTED_SEEDS = Knob("planted_seeds", 3, 1)
UNION_COLUMNS: Knob[tuple[int, ...]] = Knob("union_columns", (500, 2000), (100,))
RECOVERY_METHODS: Knob[tuple[str, ...]] = Knob(
    "recovery_methods",
    ("FUSE", "Random Forest", "LightGBM", "TuRF", "Lasso", "mRMR", "ANOVA"),
    ("FUSE", "LightGBM", "Lasso"),
)

UNION_ROWS = 800
UNIONS = {"union of two": ("ring", "saddle"), "union of three": ("ring", "saddle", "stripe")}
PLAIN_ROWS, PLAIN_COLUMNS = 500, 100
PLAIN: dict[str, Generator] = {
    "linear": generated.linear,
    "redundant": generated.redundant,
    "masked pair": generated.masked,
    "Friedman": generated.friedman,
}

_GENERATORS: dict[str, Generator] = {
    **PLAIN,
    **{name: partial(generated.union, concepts=concepts) for name, concepts in UNIONS.items()},
}


def _problem(unit: Row) -> tuple[generated.Arrays, int]:
    """The unit's data and seed, which are the same for every method."""
    entropy = [unit["seed"], unit["draw"], unit["columns"]]
    seed = int(np.random.SeedSequence(entropy).generate_state(1)[0] >> 1)
    return _GENERATORS[unit["problem"]](unit["rows"], unit["columns"], seed=seed), seed


def _recovery_plan(scale: Scale) -> list[Row]:
    shapes = [(name, UNION_ROWS, columns) for name, columns in product(UNIONS, UNION_COLUMNS(scale))]
    shapes += [(name, PLAIN_ROWS, PLAIN_COLUMNS) for name in PLAIN]
    return [
        {"problem": name, "rows": rows, "columns": columns, "draw": draw, **method_fields(method)}
        for (name, rows, columns), draw, method in product(shapes, range(PLANTED_SEEDS(scale)), RECOVERY_METHODS(scale))
    ]


def _recovery(ranker: Ranker, unit: Row, seed: int) -> list[Row]:
    """How many of the true causes are among as many first columns. Copies of one cause count once."""
    data, seed = _problem(unit)
    causes = len(set(data["family"]))
    order, cost = ranked(ranker, data["X"], data["y"], [causes], seed)
    if order is None:
        return [cost]
    return [{"found": len(set(data["family"][np.isin(data["relevant"], order)])), "causes": causes}]


def _checkable(unit: Row) -> bool:
    return unit["method"] == "FUSE" and unit["problem"] in PLAIN


RECOVERY = Study(
    "benchmark-recovery", 1, _recovery_plan, ByMethod(_recovery, RANKERS), checks=1, checkable=_checkable, labels=LABELS
)
