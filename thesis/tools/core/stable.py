"""Columns that hardly change between the rows of one subject, such as a height, among others that do.

Two such columns put the rows into lumps: far more pairs share a cell of a fine grid than their broad relation explains.
"""

from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from thesis.tools.core.binning import RANKS
from thesis.tools.core.copies import equal_pairs
from thesis.tools.core.numerics import sums_by
from thesis.tools.core.ordering import top
from thesis.tools.core.target import is_numeric, outputs_of

_SUSPECTS = 12  # the columns that go best with the target. A stable one does harm only if it passes for a cause
_RANGES = 16  # in which a column is compared with the target
_BROAD_CELLS = 4  # along each column
_ALIKE = 0.6  # beyond this correlation, a broad grid does not describe two columns
_LUMPY = 1.4  # times the pairs that the broad grid explains
_CLEARLY = 5  # standard deviations of that count


def stable_columns(ranks: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Those of `ranks` (d, n) that form lumps with another. Each has many values."""
    if len(ranks) < 2:
        return ranks[:0]
    outputs = rankdata(target)[:, None] if is_numeric(target) else outputs_of(target)
    outputs = outputs - outputs.mean(axis=0)
    suspects = ranks[top(np.array([_association(column, outputs) for column in ranks]), _SUSPECTS)].astype(np.int64)
    are_alike = np.abs(np.corrcoef(suspects)) > _ALIKE
    stable = set()
    for first, second in combinations(range(len(suspects)), 2):
        if not are_alike[first, second] and _are_lumpy(suspects[first], suspects[second]):
            stable |= {first, second}
    return suspects[sorted(stable)].astype(np.uint8)


def _cells(ranks: np.ndarray, count: int) -> np.ndarray:
    return ranks.astype(np.int64) * count // (RANKS + 1)


def _association(column: np.ndarray, outputs: np.ndarray) -> float:
    cells = _cells(column, _RANGES)
    squares = (sums_by(cells, outputs, _RANGES) ** 2).sum(axis=1)
    return round(float(squares @ (1 / np.bincount(cells, minlength=_RANGES).clip(min=1))), 6)


def _are_lumpy(first: np.ndarray, second: np.ndarray) -> bool:
    """The rows are shuffled, so to move `second` on by one row within each broad cell breaks every lump."""
    count = int(min(np.sqrt(len(first)), RANKS))
    broad = (_cells(first, _BROAD_CELLS) * _BROAD_CELLS + _cells(second, _BROAD_CELLS)).astype(np.uint8)
    order = np.argsort(broad, kind="stable")
    across, down = _cells(first[order], count) * count, _cells(second[order], count)
    by_chance = equal_pairs(across + np.roll(down, 1))
    return bool(equal_pairs(across + down) > max(_LUMPY * by_chance, by_chance + _CLEARLY * np.sqrt(2 * by_chance)))
