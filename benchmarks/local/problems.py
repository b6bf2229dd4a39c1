"""Generated problems in which each row's relevant columns are known."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from ..designs import SYN, syn_rules

_COLUMNS = 30  # of the problems with regions


class Local(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    chances: np.ndarray  # of y = 1
    masks: np.ndarray  # which columns matter in each row


def _mixed(
    rng: np.random.Generator, X: pd.DataFrame, region: np.ndarray, rules: list[tuple[np.ndarray, list[int]]]
) -> Local:
    """Each region has its log-odds, and the columns behind them."""
    chances = expit(np.choose(region, [odds for odds, _ in rules]))
    masks = np.array([np.isin(range(X.shape[1]), columns) for _, columns in rules])[region]
    return Local(X, rng.random(len(X)) < chances, chances, masks)


def _normal(rng: np.random.Generator, rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    x = rng.standard_normal((columns, rows))
    return pd.DataFrame(x.T, columns=[f"x{f + 1}" for f in range(columns)]), x


def syn(name: str, rng: np.random.Generator, rows: int, columns: int) -> Local:
    (X, x), parts = _normal(rng, rows, columns), SYN[name]
    rules = [(-syn_rules(x)[part][0], syn_rules(x)[part][1] + [10] * (len(parts) - 1)) for part in parts]
    return _mixed(rng, X, (x[10] >= 0) * (len(parts) - 1), rules)


def _regions(rng: np.random.Generator, rows: int, kind: str) -> Local:
    """A sum, a product and a bowl, each in a region of its own."""
    X, x = _normal(rng, rows, _COLUMNS)
    rules = [(2 * (x[2] - x[3]), [0, 2, 3]), (3 * x[4] * x[5], [0, 4, 5]), (2 * (x[6] ** 2 - 1) + 2 * x[7], [0, 6, 7])]
    if kind == "category":
        X["x1"] = rng.choice([*"abcde"], rows)
        return _mixed(rng, X, X.x1.isin(["b", "e"]).to_numpy(int), rules[:2])
    if kind == "nested":
        inner = [(odds, [*columns, 1]) for odds, columns in rules[1:]]
        return _mixed(rng, X, np.where(x[0] < -0.3, 0, 1 + (x[1] > 0)), [rules[0], *inner])
    return _mixed(rng, X, np.digitize(x[0], [-0.5, 0.5]), rules)


def _everywhere(rng: np.random.Generator, rows: int, odds: Callable[[np.ndarray], np.ndarray], true: int) -> Local:
    X, x = _normal(rng, rows, _COLUMNS)
    return _mixed(rng, X, np.zeros(rows, int), [(odds(x), list(range(true)))])


Problem = Callable[[np.random.Generator, int], Local]
WITH_REGIONS: dict[str, Problem] = {
    "three regions": partial(_regions, kind="thirds"),
    "a split on a category": partial(_regions, kind="category"),
    "a split inside a split": partial(_regions, kind="nested"),
}
WITHOUT: dict[str, Problem] = {
    "one region: a steep sum": partial(_everywhere, odds=lambda x: 5 * x[0] + 2 * x[1] + x[2] + x[3], true=4),
    "one region: products": partial(_everywhere, odds=lambda x: 2 * x[0] * x[1] + x[2] * np.sign(x[3]), true=4),
    "one region: weak effects": partial(_everywhere, odds=lambda x: 0.8 ** np.arange(10) @ x[:10] - 2, true=10),
}
