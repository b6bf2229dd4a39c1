"""Slide 62's grid, and the settings in it that the slide calls best."""

from itertools import product
from typing import NamedTuple

import pandas as pd

from thesis.evaluation.statistics import of_data
from thesis.studies.protocol import RECIPE

Q, C_E, C = (0.9, 0.999, 0.99999), (1e-4, 1e-2, 1.0, 1e2), (0.0, 1e2, 1e4)
PAIRS = list(product(C, C))
HEURISTICS = {"D-FUSE": "discrete", "C-FUSE": "continuous"}


class Setting(NamedTuple):
    """The slide gives D-FUSE only q. The defaults are our values of the rest; it has no use for c."""

    q: float
    c_e: float = 1.0
    c: float = 0.0
    c_prime: float = 100.0

    def described(self, search: str) -> str:
        rest = f", c_e = {self.c_e:g}, c = {self.c:g}, c' = {self.c_prime:g}"
        return f"q = {self.q:g}{rest if search == 'C-FUSE' else ''}"


def any_pair(q: float, c_e: float) -> list[Setting]:
    return [Setting(q, c_e, *pair) for pair in PAIRS]


GRIDS = {
    "D-FUSE": [Setting(q) for q in Q],
    "C-FUSE": [setting for q, c_e in product(Q, C_E) for setting in any_pair(q, c_e)],
}
NAMED = {
    ("madelon", "D-FUSE"): [Setting(0.999)],
    ("madelon", "C-FUSE"): [Setting(0.9, 1e-2, 1e2, 0.0), Setting(0.9, 1e-2, 1e4, 0.0)],
    ("arcene", "D-FUSE"): [Setting(0.9)],
    ("arcene", "C-FUSE"): any_pair(0.9, 1e-2) + any_pair(0.999, 1e-4),
    ("colon", "D-FUSE"): [Setting(0.99999)],
    ("colon", "C-FUSE"): [setting for c_e in C_E for setting in any_pair(0.99999, c_e)],
}
ANY_PAIR = {"arcene": any_pair(0.9, 1e-2), "colon": any_pair(0.99999, 1e-2)}  # where the claim on c and c' is tested
MARGIN = 0.01  # "best" is read as within one point of error


def errors_of(rows: pd.DataFrame, data: str, search: str) -> pd.DataFrame:
    """A row for each split, and a column for each setting of the search's grid that has rows."""
    own = of_data(rows[rows.heuristic == HEURISTICS[search]].replace({"data": {RECIPE: "madelon"}}), data)
    errors = own.pivot(index="split", columns=list(Setting._fields), values="error").rename_axis(columns=[None] * 4)
    return errors[[setting for setting in GRIDS[search] if setting in errors.columns]].dropna(how="all")


def is_named(errors: pd.DataFrame, data: str, search: str) -> list[bool]:
    """For each column of `errors_of`."""
    return [setting in NAMED.get((data, search), []) for setting in errors.columns]
