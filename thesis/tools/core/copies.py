"""Rows that are copies of one another, beyond coincidence."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.core.encoding import Encoded

_COLUMNS_READ = 256  # enough to tell copies from coincidences
_LEAST_DISTINCT = 0.2  # a table with a smaller share of distinct rows is a table of counts, whose repeats are data


class Copies(NamedTuple):
    """Two numberings of the rows, in each of which rows that are alike share a number."""

    same_columns: np.ndarray  # (n,) alike in every column
    same_row: np.ndarray  # (n,) alike in the target and the group too


def _varied_columns(encoded: Encoded) -> np.ndarray:
    """The first columns that are not constant."""
    return np.flatnonzero(np.ptp(encoded.ranks, axis=1))[:_COLUMNS_READ]


def equal_pairs(numbers: np.ndarray) -> float:
    """How many pairs of rows have the same number."""
    counts = np.bincount(numbers).astype(float)
    return float((counts * (counts - 1)).sum() / 2)


def _crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each row, shared by the rows that agree in both of these numberings."""
    numbers, _ = pd.factorize(first * (second.max() + 1) + second)
    return numbers


def far_more(count: float, by_chance: float) -> bool:
    """Whether a count is more than twice what chance would give, by three standard deviations of a Poisson count."""
    return bool(count > 2 * by_chance + 3 * np.sqrt(by_chance))


def copied_rows(encoded: Encoded, target: np.ndarray, groups: np.ndarray | None) -> Copies | None:
    """The copies among the rows; or None, unless there are far more than independent columns would give by chance."""
    n = len(target)
    same_columns, _ = pd.factorize(encoded.row_hashes)
    n_repeats = n - 1 - same_columns.max()
    if n_repeats == 0:
        return None
    same_target, _ = pd.factorize(target)
    same_row = _crossed(same_columns, same_target)
    if groups is not None:
        same_row = _crossed(same_row, groups)

    n_pairs = n * (n - 1) / 2
    agreement = [equal_pairs(encoded.ranks[f]) / n_pairs for f in _varied_columns(encoded)]
    same_columns_by_chance = n_pairs * np.prod(agreement)
    same_rows_by_chance = same_columns_by_chance * equal_pairs(same_target) / n_pairs
    if not far_more(equal_pairs(same_row), same_rows_by_chance):
        return None
    is_table_of_counts = same_columns.max() < _LEAST_DISTINCT * n and same_columns_by_chance >= 1
    if is_table_of_counts:
        return None
    return Copies(same_columns, same_row)
