"""From a data set and its residuals to the problem that the tree search solves."""

from typing import NamedTuple

import numpy as np

from thesis.compute.neighbours import LARGEST_NORM, Points, make_points
from thesis.core.dataset import Dataset
from thesis.core.encoding import SCALE
from thesis.core.ordering import interleave_classes

_MOST_ROWS = 3000  # searched for neighbours, rare classes first; an iteration's time grows with them
_LEAST_NEIGHBOURS, _MOST_NEIGHBOURS = 5, 15  # the thesis's value, and where picking them begins to dominate the time
_ONE_HOT = 8  # a category with more levels gets twice this many random signs
_MISSING = 1.5  # standard deviations between a missing value and the mean
_LARGEST_SQUARE = 15  # of one feature's codes, in variances: a clipped number and its mark of missing, with room
_RAMP = 50  # ranks that differ by this much are simply different
_SPREAD_PAIRS = 256  # of rows, which estimate a column's spread to about 5%
_SPREAD_FLOOR = 0.02  # of the largest squared difference, so that one rare value cannot look like evidence


class Problem(NamedTuple):
    """n rows and d features."""

    points: Points
    label: np.ndarray  # (n,) the class, by which draws of rows are stratified
    value: np.ndarray  # (n,) the standardised residual
    ranks: np.ndarray  # uint8 (n, d)
    cap: np.ndarray  # uint8 (d,) differences of ranks are clipped to this, so 1 means "equal or not"
    spread: np.ndarray  # (d,) the standard deviation of one pair's contrast for a useless feature


def _coordinates(dataset: Dataset, f: int) -> np.ndarray:
    """(any, n) in standard deviations. Two levels are about as far apart as two classes of a binary column."""
    if f not in dataset.categories:
        numbers, missing = dataset.codes([f]) / SCALE, dataset.ranks(f) == 0
        return np.vstack([numbers, _MISSING * missing]) if missing.any() else numbers
    level = dataset.categories[f]
    if level.max() < _ONE_HOT:
        return np.sqrt(2) * np.eye(level.max() + 1)[:, level]
    return np.random.default_rng(0).choice([-1, 1], (2 * _ONE_HOT, level.max() + 1))[:, level] / np.sqrt(_ONE_HOT)


def make_problem(dataset: Dataset, columns: np.ndarray, residuals: np.ndarray, k: int | None = None) -> Problem:
    """The problem's feature f is the data set's column `columns[f]`."""
    rows = np.sort(interleave_classes(dataset.label)[:_MOST_ROWS])
    scale = min(SCALE, np.floor(np.sqrt(LARGEST_NORM / len(columns) / _LARGEST_SQUARE)))
    codes = [np.rint(scale * _coordinates(dataset, f)[:, rows]).astype(np.int16) for f in columns.tolist()]
    usual = min(int(np.clip(np.sqrt(len(rows)) / 3, _LEAST_NEIGHBOURS, _MOST_NEIGHBOURS)), max(1, len(rows) // 3))
    groups = None if dataset.groups is None else dataset.groups[rows]
    points = make_points(np.vstack(codes), np.cumsum([0, *map(len, codes)]), min(k or usual, len(rows) - 1), groups)

    ranks = np.ascontiguousarray(dataset.encoded.ranks[np.ix_(dataset.columns[columns], dataset.rows[rows])].T)
    has_levels = (dataset.binned.levels[columns] <= 3) | np.isin(columns, list(dataset.categories))
    cap = np.where(has_levels, 1, _RAMP).astype(np.uint8)
    gaps = np.minimum(np.abs(np.diff(ranks[:_SPREAD_PAIRS].astype(np.int16), axis=0)), cap)
    spread = np.sqrt(2 * ((gaps**2).mean(axis=0) - gaps.mean(axis=0) ** 2) + _SPREAD_FLOOR * cap.astype(float) ** 2)
    value = residuals[rows] - residuals[rows].mean()
    return Problem(points, dataset.label[rows], value / max(value.std(), 1e-300), ranks, cap, spread)
