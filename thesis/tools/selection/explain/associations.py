"""How closely each column follows each of the selected ones, whether they hold numbers or categories."""

import numpy as np

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import NEGLIGIBLE, TINY, sums_by
from thesis.tools.selection.evidence.additive import shapes_of

_MOST_LEVELS = 64  # only so many of a selected category's commonest levels are compared


def associations(dataset: Dataset, chosen: list[int]) -> np.ndarray:
    """(d, chosen) from 0 to 1: the correlation of numbers, and the correlation ratio where a category takes part."""
    association = np.zeros((len(dataset.columns), len(chosen)))
    for index, column in enumerate(chosen):
        values = shapes_of(dataset, column)[0][:_MOST_LEVELS].T  # (n, any) its line, or its levels' indicators
        centred = values - values.mean(axis=0)
        association[:, index] = _correlations(dataset, centred)
        for category, level in dataset.categories.items():
            association[category, index] = _correlation_ratio(level, centred)
    return association


def _correlations(dataset: Dataset, centred: np.ndarray) -> np.ndarray:
    """(d,) the root of the share of the variance of `centred` (n, any) that a line in each column explains."""
    explained = (dataset.linear_effects(centred) ** 2).sum(axis=1)
    total = len(centred) * max((centred**2).sum(), NEGLIGIBLE)
    return np.sqrt(np.minimum(explained / total, 1.0))


def _correlation_ratio(level: np.ndarray, centred: np.ndarray) -> float:
    """The root of the share of the variance of `centred` (n, any) that the levels' means explain, beyond chance."""
    n_rows = len(level)
    counts = np.bincount(level)
    n_levels = np.count_nonzero(counts)
    if n_levels >= n_rows / 2:  # so many levels nearly name the rows, and would explain anything
        return 0.0
    between_levels = (sums_by(level, centred, len(counts)) ** 2 / np.maximum(counts, 1)[:, None]).sum()
    unexplained = 1 - between_levels / max((centred**2).sum(), TINY)
    adjusted = unexplained * (n_rows - 1) / (n_rows - n_levels)  # as in the adjusted R²
    return float(np.sqrt(max(1 - adjusted, 0.0)))
