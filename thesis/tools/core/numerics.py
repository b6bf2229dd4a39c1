"""Arithmetic that all the tools use: floors for divisors that may be zero, sums by level, and principal axes."""

import numpy as np

TINY = 1e-300  # for a divisor in the user's units, which may be of any size
NEGLIGIBLE = 1e-9  # for a weight or a sum of squares on a known scale, where one row counts for about 1 or more
LEAST_VARIANCE = 1e-12  # is added to a variance, so that a constant is standardised to 0, and not to 0 / 0
LEAST_ERROR = 1e-12  # is added to a standard error, so that two equal scores differ by 0 of them

_AXIS_DECIMALS = 6  # an axis is rounded, since its last bits differ from one CPU to another


def sums_by(level: np.ndarray, values: np.ndarray, n_levels: int) -> np.ndarray:
    """The sums of the rows of `values` (n, outputs) in each level, of shape (levels, outputs)."""
    return np.column_stack([np.bincount(level, column, n_levels) for column in values.T])


def means_by(level: np.ndarray, values: np.ndarray, weight: np.ndarray, prior: float = NEGLIGIBLE) -> np.ndarray:
    """For each row, the weighted mean of `values` (n, outputs) in its level, shrunk by a `prior` weight of zeros."""
    totals = sums_by(level, np.c_[weight, weight[:, None] * values], level.max() + 1)
    weights, sums = totals[:, :1], totals[:, 1:]
    return (sums / (weights + prior))[level]


def held_out_means(
    level: np.ndarray, values: np.ndarray, weight: np.ndarray, part: np.ndarray, prior: float
) -> np.ndarray:
    """As `means_by`, but a row's mean comes from the other parts only. `part` numbers the folds of the rows, from 0.

    Wherever levels are ordered or chosen by what their rows show, this is what may be judged on those same rows.
    """
    weighted = np.c_[weight, weight[:, None] * values]
    _, cell = np.unique(level.astype(np.int64) * (part.max() + 1) + part, return_inverse=True)
    in_level = sums_by(level, weighted, level.max() + 1)[level]
    in_own_part = sums_by(cell, weighted, cell.max() + 1)[cell]
    others = in_level - in_own_part
    return others[:, 1:] / (others[:, :1] + prior)


def broken_lines(values: np.ndarray, n_knots: int) -> np.ndarray:
    """(knots, n) functions that span the broken lines in `values`, with knots at even steps of their quantiles."""
    knots = np.unique(np.quantile(values, np.linspace(0, 1, n_knots)))
    return np.array([np.interp(values, knots, corner) for corner in np.eye(len(knots))])


def principal_axes(values: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` directions in which the rows of `values` (n, outputs) vary most, as columns.

    The direction of least variance is never among them: the indicators of many classes sum to 1, so it has none.
    """
    n_outputs = values.shape[1]
    if n_outputs == 1:
        return np.ones((1, 1))
    _, rising_axes = np.linalg.eigh(np.einsum("ia,ib->ab", values, values))
    n_axes = min(count, n_outputs - 1)
    axes = rising_axes[:, ::-1][:, :n_axes]
    # An axis has no sign of its own, so its largest entry is made positive.
    largest = np.abs(axes).round(_AXIS_DECIMALS).argmax(axis=0)
    signs = np.sign(axes[largest, np.arange(axes.shape[1])])
    return np.round(axes * signs, _AXIS_DECIMALS)
