"""Generated problems in which each row's relevant columns are known.

The array `x` holds one column in each of its rows, so that `x[0]` is the column named x1.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from ..designs import SYN, syn_rules

_COLUMNS = 30  # of every problem but INVASE's
_SYN_SWITCH = 10  # the column whose sign picks the cause, in those of INVASE's problems that have two


class LocalSample(NamedTuple):
    """Rows that were drawn from a problem, with the truth about each."""

    X: pd.DataFrame
    y: np.ndarray
    chances: np.ndarray  # of y = 1
    masks: np.ndarray  # which columns matter in each row


class _Cause(NamedTuple):
    """What drives the label in one region."""

    log_odds: np.ndarray  # for every row, whether it is in the region or not
    columns: list[int]  # those behind the log-odds, and those that define the region

    def with_column(self, column: int) -> "_Cause":
        return _Cause(self.log_odds, [*self.columns, column])


def _normal(rng: np.random.Generator, rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table of standard normal values, and the same as `x`."""
    x = rng.standard_normal((columns, rows))
    names = [f"x{place + 1}" for place in range(columns)]
    return pd.DataFrame(x.T, columns=names), x


def _labelled(rng: np.random.Generator, X: pd.DataFrame, region: np.ndarray, causes: list[_Cause]) -> LocalSample:
    """Draw each row's label from the cause whose number is the row's `region`."""
    chances = expit(np.choose(region, [cause.log_odds for cause in causes]))
    y = rng.random(len(X)) < chances
    region_masks = np.array([np.isin(range(X.shape[1]), cause.columns) for cause in causes])
    return LocalSample(X, y, chances, region_masks[region])


def syn(name: str, rng: np.random.Generator, rows: int, columns: int) -> LocalSample:
    """One of INVASE's problems, Syn1 to Syn6."""
    X, x = _normal(rng, rows, columns)
    every_cause = [_Cause(-values, relevant) for values, relevant in syn_rules(x)]
    causes = [every_cause[number] for number in SYN[name]]
    if len(causes) == 1:
        return _labelled(rng, X, np.zeros(rows, int), causes)
    region = (x[_SYN_SWITCH] >= 0).astype(int)
    return _labelled(rng, X, region, [cause.with_column(_SYN_SWITCH) for cause in causes])


def _three_causes(x: np.ndarray) -> list[_Cause]:
    """A sum, a product and a bowl, for regions that are split on the first column."""
    return [
        _Cause(2 * (x[2] - x[3]), [0, 2, 3]),
        _Cause(3 * x[4] * x[5], [0, 4, 5]),
        _Cause(2 * (x[6] ** 2 - 1) + 2 * x[7], [0, 6, 7]),
    ]


def _three_regions(rng: np.random.Generator, rows: int) -> LocalSample:
    X, x = _normal(rng, rows, _COLUMNS)
    region = np.digitize(x[0], [-0.5, 0.5])
    return _labelled(rng, X, region, _three_causes(x))


def _split_on_category(rng: np.random.Generator, rows: int) -> LocalSample:
    X, x = _normal(rng, rows, _COLUMNS)
    X["x1"] = rng.choice([*"abcde"], rows)
    region = X.x1.isin(["b", "e"]).to_numpy(int)
    return _labelled(rng, X, region, _three_causes(x)[:2])


def _split_inside_split(rng: np.random.Generator, rows: int) -> LocalSample:
    X, x = _normal(rng, rows, _COLUMNS)
    region = np.where(x[0] < -0.3, 0, 1 + (x[1] > 0))
    outer, *inner = _three_causes(x)
    return _labelled(rng, X, region, [outer, *(cause.with_column(1) for cause in inner)])


def _steep_sum(x: np.ndarray) -> _Cause:
    return _Cause(5 * x[0] + 2 * x[1] + x[2] + x[3], [0, 1, 2, 3])


def _products(x: np.ndarray) -> _Cause:
    return _Cause(2 * x[0] * x[1] + x[2] * np.sign(x[3]), [0, 1, 2, 3])


def _weak_effects(x: np.ndarray) -> _Cause:
    effects = 0.8 ** np.arange(10)
    return _Cause(effects @ x[:10] - 2, list(range(10)))


def _one_region(cause_of: Callable[[np.ndarray], _Cause], rng: np.random.Generator, rows: int) -> LocalSample:
    X, x = _normal(rng, rows, _COLUMNS)
    return _labelled(rng, X, np.zeros(rows, int), [cause_of(x)])


LocalProblem = Callable[[np.random.Generator, int], LocalSample]  # draws so many rows
WITH_REGIONS: dict[str, LocalProblem] = {
    "three regions": _three_regions,
    "a split on a category": _split_on_category,
    "a split inside a split": _split_inside_split,
}
WITHOUT_REGIONS: dict[str, LocalProblem] = {
    "one region: a steep sum": partial(_one_region, _steep_sum),
    "one region: products": partial(_one_region, _products),
    "one region: weak effects": partial(_one_region, _weak_effects),
}
