"""A model that adds up the columns' separate effects, and the test of what a column adds to it.

An effect is an array (any, n) of functions of one column, which the model fits by least squares.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from thesis.tools.core.binning import MISSING, merge_bins
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import LEAST_VARIANCE
from thesis.tools.core.significance import log_p_values

ROWS_PER_EFFECT = 4  # with fewer rows for each fitted function, too little of the target is left to test
_STEPS = 8  # ranges into which a number is cut; they can follow a curve of up to three waves
_MOST_LEVELS = 256  # only so many of a category's commonest levels get an effect
_ROWS_PER_LEVEL = 3  # a rarer level is fitted exactly, and says nothing of other rows
_LEVEL_SHARES = (0.5, 0.25, 0.25)  # of the test's level, for line, bend and steps; most effects are nearly lines
_SHAPE_IS_NEEDED = math.log(0.05)  # below this log p-value, a model takes a column's bend or steps too
_CELLS_AT_ONCE = 1 << 16  # columns are tested in blocks of about this many cells
_FEW_GROUPS = 25  # across fewer groups than this, even a strong effect cannot be significant
_LEAST_EIGENVALUE = 1e-9  # a direction with less variance only repeats the other effects
_LEAST_SLACK = 0.01  # of 1 - leverage, so that a row that is fitted exactly keeps a finite residual
_ROUNDING = 1e-8  # a remainder below this share of a sum of squares is rounding error


def indicators(level: np.ndarray) -> np.ndarray:
    """(levels, n) an indicator for each level that is not too rare, commonest first."""
    counts = np.bincount(level)
    n_common = np.clip(np.sum(counts >= _ROWS_PER_LEVEL), 1, _MOST_LEVELS)
    common = np.argsort(-counts, kind="stable")[:n_common]
    return (common[:, None] == level).astype(float)


def lines(dataset: Dataset, columns: list[int]) -> np.ndarray:
    """(columns, 1, n) each column's standardised values."""
    return dataset.codes(columns).astype(float)[:, None]


def _bends(dataset: Dataset, columns: list[int]) -> np.ndarray:
    """(columns, 1, n) a U over each column's quantiles."""
    bins = dataset.binned.bins[columns]
    counts = dataset.binned.counts[columns]
    quantiles = (counts.cumsum(axis=1) - counts / 2) / bins.shape[1]  # at the middle of each bin
    return np.take_along_axis(np.cos(2 * np.pi * quantiles), bins, axis=1)[:, None]


def _steps(dataset: Dataset, columns: list[int]) -> np.ndarray:
    """(columns, steps, n) an indicator for each range of a column, and one for its missing values."""
    step_of_bin = np.array([merge_bins(counts, _STEPS) for counts in dataset.binned.counts[columns]])
    step = np.take_along_axis(step_of_bin, dataset.binned.bins[columns], axis=1)
    is_missing = dataset.encoded.ranks[dataset.columns[columns]][:, dataset.rows] == MISSING
    step = np.where(is_missing, step.max() + 1, step)
    return (step[:, None] == np.arange(step.max() + 1)[:, None]).astype(float)


def shapes(dataset: Dataset, columns: list[int]) -> list[np.ndarray]:
    """The shapes that the columns' effects may take, each as an array (columns, any, n).

    Numbers have three: a line, a bend and steps. A category must be passed alone, and has one: its levels.
    """
    if columns[0] in dataset.categories:
        return [indicators(dataset.categories[columns[0]])[None]]
    return [lines(dataset, columns), _bends(dataset, columns), _steps(dataset, columns)]


def shapes_of(dataset: Dataset, column: int) -> list[np.ndarray]:
    """The `shapes` of one column, each as an effect (any, n). The simplest comes first."""
    return [shape[0] for shape in shapes(dataset, [column])]


def has_few_groups(dataset: Dataset) -> bool:
    """Whether the rows come in so few groups that an effect must also be sought within them."""
    return dataset.groups is not None and dataset.groups.max() < _FEW_GROUPS


class Additive:
    """Least squares of the data set's outputs on some `effects`.

    With `within_groups`, each group of rows gets an effect too, and the tests take its rows as independent.
    """

    def __init__(self, dataset: Dataset, effects: Sequence[np.ndarray] = (), within_groups: bool = False) -> None:
        self.dataset = dataset
        self.within_groups = within_groups
        self.weight = dataset.given_weight / dataset.given_weight.mean()
        if within_groups and dataset.groups is not None:
            effects = [indicators(dataset.groups), *effects]
        self.basis = self._orthonormal_basis(effects)
        leverage = (self.basis**2).sum(axis=0) * self.weight
        slack = np.maximum(1 - leverage, _LEAST_SLACK)
        self.residuals = (self.unexplained(dataset.outputs.T) / slack).T  # (n, outputs), leaving one row out

    def _orthonormal_basis(self, effects: Sequence[np.ndarray]) -> np.ndarray:
        """(rank, n) functions that span the effects and a constant."""
        design = np.vstack([np.ones(len(self.weight)), *effects])
        design /= np.sqrt(design**2 @ self.weight + LEAST_VARIANCE)[:, None]
        eigenvalues, axes = np.linalg.eigh((design * self.weight) @ design.T)
        is_kept = eigenvalues > _LEAST_EIGENVALUE
        return (axes[:, is_kept] / np.sqrt(eigenvalues[is_kept])).T @ design

    def unexplained(self, values: np.ndarray) -> np.ndarray:
        """What the effects do not explain of `values` (..., n). It is exactly 0 where they explain it all."""
        flat = values.reshape(-1, values.shape[-1])
        coefficients = flat @ (self.basis * self.weight).T
        remainder = flat - coefficients @ self.basis
        is_real = (remainder**2).sum(axis=1) > _ROUNDING * (flat**2).sum(axis=1)
        return (remainder * is_real[:, None]).reshape(values.shape)

    @cached_property
    def _weighted_residuals(self) -> np.ndarray:
        return self.unexplained(self.residuals.T).T * self.weight[:, None]

    def test(self, guesses: np.ndarray) -> np.ndarray:
        """The log p-value of what each candidate's `guesses` (candidates, any, n) add to the model.

        The guesses first lose what the effects explain of them, as the target has.
        """
        guesses = self.unexplained(guesses)
        return log_p_values(self.dataset, guesses, self._weighted_residuals, by_group=not self.within_groups)

    def test_columns(self, columns: Sequence[int]) -> np.ndarray:
        """The log p-value of each column's best shape, corrected for the choice among its shapes."""
        log_p: dict[int, float] = {}
        for block in self._blocks(columns):
            log_p.update(zip(block, self._test_block(block), strict=True))
        return np.array([log_p[column] for column in columns])

    def _blocks(self, columns: Sequence[int]) -> list[list[int]]:
        """The numeric columns a few at a time, and then each category alone."""
        numbers = [column for column in columns if column not in self.dataset.categories]
        categories = [[column] for column in columns if column in self.dataset.categories]
        width = max(1, _CELLS_AT_ONCE // len(self.weight))
        return [numbers[start : start + width] for start in range(0, len(numbers), width)] + categories

    def _test_block(self, block: list[int]) -> np.ndarray:
        log_p = np.array([self.test(guesses) for guesses in shapes(self.dataset, block)])  # (shapes, columns)
        if len(log_p) > 1:
            log_p -= np.log(_LEVEL_SHARES)[:, None]
        return log_p.min(axis=0).clip(max=0)


def needed_effect(dataset: Dataset, effects: Sequence[np.ndarray], column: int) -> np.ndarray:
    """The effect with which a column joins `effects`: its simplest shape, and each other one that adds to that."""
    effect, *other_shapes = shapes_of(dataset, column)
    for shape in other_shapes:
        model = Additive(dataset, [*effects, effect])
        if model.test(shape[None])[0] < _SHAPE_IS_NEEDED:
            effect = np.vstack([effect, shape])
    return effect


def included_effects(dataset: Dataset, included: list[int]) -> list[np.ndarray]:
    """The effects that every test is adjusted for. If all columns are included, nothing is adjusted for."""
    effects: list[np.ndarray] = []
    if len(included) < len(dataset.columns):
        for column in included:
            effects.append(needed_effect(dataset, effects, column))
    return effects
