"""A model that adds up the columns' separate effects, and the test of what a column adds to it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from thesis.tools.core.binning import merged
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.significance import log_p_values

_STEPS = 8  # ranges of a number, which follow a curve of up to three waves
_MOST_LEVELS = 256  # the commonest of a category, which get an effect each
_ROWS_PER_LEVEL = 3  # a rarer level is fitted exactly, and says nothing of other rows
_SHARES = (0.5, 0.25, 0.25)  # of the test's level, for a line, a bend and steps. Most effects are nearly lines
_BLOCK = 1 << 16  # cells that are tested at once


def indicators(level: np.ndarray) -> np.ndarray:
    """(levels, n) of the levels that are not too rare."""
    counts = np.bincount(level)
    common = np.argsort(-counts, kind="stable")[: np.clip(np.sum(counts >= _ROWS_PER_LEVEL), 1, _MOST_LEVELS)]
    return (common[:, None] == level).astype(float)


def shapes(dataset: Dataset, columns: Sequence[int]) -> list[np.ndarray]:
    """The guesses (columns, any, n) of each shape. A category must come alone, and has one shape: its levels."""
    if columns[0] in dataset.categories:
        return [indicators(dataset.categories[columns[0]])[None]]
    bins, counts = dataset.binned.bins[columns], dataset.binned.counts[columns]
    middles = (counts.cumsum(axis=1) - counts / 2) / bins.shape[1]
    bend = np.take_along_axis(np.cos(2 * np.pi * middles), bins, axis=1)
    step = np.take_along_axis(np.array([merged(own, _STEPS) for own in counts]), bins, axis=1)
    step = np.where(dataset.encoded.ranks[dataset.columns[columns]][:, dataset.rows] == 0, step.max() + 1, step)
    steps = (step[:, None] == np.arange(step.max() + 1)[:, None]).astype(float)  # missing values have their own
    return [dataset.codes(list(columns)).astype(float)[:, None], bend[:, None], steps]


class Additive:
    """Least squares of `outputs` (n, any) on some `effects`, each (any, n). Its residuals leave one row out."""

    def __init__(
        self, dataset: Dataset, outputs: np.ndarray, effects: Sequence[np.ndarray] = (), within: bool = False
    ) -> None:
        """To test `within` groups is to give each an effect of its own, and to take their rows as independent."""
        self.dataset, self.weight, self.within = dataset, dataset.given_weight / dataset.given_weight.mean(), within
        levels = [indicators(dataset.groups)] if within and dataset.groups is not None else []
        x = np.vstack([np.ones(len(outputs)), *levels, *effects])
        x /= np.sqrt(x**2 @ self.weight + 1e-12)[:, None]
        values, axes = np.linalg.eigh(x * self.weight @ x.T)
        self.basis = (axes[:, values > 1e-9] / np.sqrt(values[values > 1e-9])).T @ x
        leverage = (self.basis**2).sum(axis=0) * self.weight
        self.residuals = (self.left(outputs.T) / np.maximum(1 - leverage, 0.01)).T

    def left(self, x: np.ndarray) -> np.ndarray:
        """What the effects do not explain of x (..., n). Rounding makes it exactly 0 if they explain it all."""
        flat = x.reshape(-1, x.shape[-1])
        left = flat - flat @ (self.basis * self.weight).T @ self.basis
        return (left * ((left**2).sum(axis=1) > 1e-8 * (flat**2).sum(axis=1))[:, None]).reshape(x.shape)

    @cached_property
    def _weighted(self) -> np.ndarray:
        return self.left(self.residuals.T).T * self.weight[:, None]

    def test(self, guesses: np.ndarray) -> np.ndarray:
        """The log p-value of each candidate's `guesses`. They lose what the effects explain, as the target has."""
        return log_p_values(self.dataset, self.left(guesses), self._weighted, by_group=not self.within)

    def test_columns(self, columns: Sequence[int]) -> np.ndarray:
        """The log p-value of each column's best shape, which pays for the choice."""
        numbers = [f for f in columns if f not in self.dataset.categories]
        step, found = max(1, _BLOCK // len(self.weight)), dict[int, float]()
        blocks = [numbers[start : start + step] for start in range(0, len(numbers), step)]
        for block in blocks + [[f] for f in columns if f in self.dataset.categories]:
            tests = [self.test(guesses) for guesses in shapes(self.dataset, block)]
            shares = _SHARES if len(tests) > 1 else (1.0,)
            found.update(zip(block, np.min(tests - np.log(shares)[:, None], axis=0).clip(max=0), strict=True))
        return np.array([found[f] for f in columns])
