"""What follows from the way in which a table was sorted. Rows that are merely sorted are still independent."""

import numpy as np

from thesis.tools.core.binning import MISSING, RANKS
from thesis.tools.core.numerics import NEGLIGIBLE, broken_lines, means_by

_TURNS = 0.1  # a sort key steps back so seldom for each step forward
_MOST_KEYS = 6
_ROWS_PER_CELL = 3  # with fewer, any column seems to be sorted within the cells
_MOST_CELLS = 16  # that get a mean of their own. More would hide a series that is sorted by its year and month
_ROWS_PER_LEVEL = 30  # with fewer, cells and a key's values get no means of their own
_MOST_SLOPES = 64  # bounds the time, where a sorted target has thousands of levels
_TREND_DEGREE = 3
_KNOTS = 8  # of the broken line by which a column may follow a sort key


def comes_in_runs(level: np.ndarray) -> bool:
    """Whether the rows of each level follow one another, as in a table that is sorted by it."""
    return bool(np.count_nonzero(np.diff(level)) == len(np.unique(level)) - 1)


def runs_of(target: np.ndarray) -> np.ndarray:
    """A number for each level of a target whose levels come one after another, as sorted classes do; or else 0."""
    levels, level = np.unique(target, return_inverse=True)
    return level * (len(levels) * _ROWS_PER_CELL <= len(target) and comes_in_runs(level))


def beyond_trend(columns: np.ndarray) -> np.ndarray:
    """What is left of `columns` (any, n) beside a smooth trend, such as a sort by something outside the table gives."""
    trends, _ = np.linalg.qr(np.vander(np.linspace(-1, 1, columns.shape[1]), _TREND_DEGREE + 1))
    return columns - columns @ trends @ trends.T


def sort_keys(candidates: np.ndarray, outer: np.ndarray) -> list[np.ndarray]:
    """Those of the `candidates` (any, n) by which the rows are sorted, from the outermost, within the runs of `outer`.

    A cell is a run of rows that agree in the keys so far. The next key is sorted within each cell.
    """
    steps = np.sign(np.diff(candidates))
    is_measured = (candidates[:, 1:] != MISSING) & (candidates[:, :-1] != MISSING)  # blanks go to either end
    in_one_cell = np.diff(outer) == 0
    keys: list[np.ndarray] = []
    while len(keys) < _MOST_KEYS and np.mean(~in_one_cell) * _ROWS_PER_CELL < 1:
        rises, falls = (((steps == sign) & is_measured & in_one_cell).sum(axis=1) for sign in (1, -1))
        onward, back = np.maximum(rises, falls), np.minimum(rises, falls)
        is_sorted = (onward > 0) & (back <= 1 + _TURNS * onward)
        if not is_sorted.any():
            break
        key = np.lexsort((onward, back, ~is_sorted))[0]
        keys.append(candidates[key])
        in_one_cell &= steps[key] == 0
    return keys


def beyond_keys(columns: np.ndarray, keys: list[np.ndarray], label: np.ndarray) -> np.ndarray:
    """What is left of `columns` (any, n) beside the effects of the `keys` and of the classes in `label`."""
    cell = label
    effects = [_effect(key) for key in keys]
    for key in keys:
        distinct, finer = np.unique(np.c_[cell, key], axis=0, return_inverse=True)
        if len(distinct) > min(_MOST_CELLS * len(np.unique(label)), len(key) / _ROWS_PER_LEVEL):
            effects.append((np.arange(_MOST_SLOPES)[: cell.max() + 1, None] == cell) * key)  # a slope in each cell
            break
        cell = finer.ravel()
    values = np.vstack([columns, *effects]).T
    values = values - means_by(cell, values, np.ones(len(cell)))
    remainder, design = np.split(values, [len(columns)], axis=1)
    if effects:
        remainder = remainder - design @ np.linalg.lstsq(design, remainder, rcond=NEGLIGIBLE)[0]
    return remainder.T


def _effect(key: np.ndarray) -> np.ndarray:
    """(any, n) an indicator for each value of a key, which may be a category; or a broken line, if it has many."""
    values = np.unique(key)
    if len(values) < RANKS / 2 and len(values) * _ROWS_PER_LEVEL <= len(key):
        return (values[:, None] == key).astype(float)
    return broken_lines(key, _KNOTS)
