"""Whether a target of whole numbers counts something or names classes. Held-out rows decide.

The differences between the target's levels are of two kinds: *smooth* ones, which follow the levels' order, and the
*rough* rest. Of a quantity, the columns predict the smooth ones alone. The order of classes means nothing to the
columns, so they predict rough ones too, however the classes are coded.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from thesis.tools.core import inputs
from thesis.tools.core.dataset import Dataset, make_dataset
from thesis.tools.core.encoding import Encoded
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.numerics import LEAST_VARIANCE, TINY
from thesis.tools.core.ordering import top
from thesis.tools.core.splits import Split, default_folds
from thesis.tools.core.target import may_be_codes, too_many_for_classes
from thesis.tools.core.threads import ParallelMap

_CELLS_READ = 4_000_000  # bounds the time to about a tenth of a second
_MOST_ROWS = 4000
_LEVELS_READ = 8  # of a category, the commonest
_WITNESSES = 20  # in each fold, so many columns predict: those that go best with the differences in its training rows
_RIDGE = 0.5  # times the rows; heavy, since the witnesses were picked for fitting those rows
_LEVELS_PER_DEGREE = 3  # a smooth difference is a polynomial, with a degree for so many levels
_MOST_DEGREES = 6
# The most that may be rough, of all that is predicted of a quantity. Classes have half or more, and a quantity has some
# if it is predicted so well that its middle levels can be told from its outer ones.
_ROUGH_SHARE = 0.3
_ROUGH_SHARE_OF_COUNTS = 0.45
_EVIDENT = 2.5  # the z-score from which a prediction counts
_MANY_LEVELS = 7  # from which uneven sizes suggest a count
_TAIL = 10  # times as many rows in the commonest of many levels as in the rarest
_LEAST_LEVELS = 4  # three classes lose little, even if they have an order


class _Predicted(NamedTuple):
    variance: float  # explained in held-out rows, summed over differences that each have a variance of 1
    z_score: float


def read_target(data: Inputs, encoded: Encoded, task: str, parallel_map: ParallelMap = map) -> np.ndarray:
    """The target as floats for regression, and otherwise as class numbers from 0. `encoded` is the whole table."""
    if task == "auto" and is_in_doubt(data.y):
        task = task_by_columns(data, encoded, parallel_map)
    return inputs.target_as_numbers(data.y, len(data.y), task)


def is_in_doubt(y: pd.Series) -> bool:
    """Whether a target's values could as well be classes as a quantity."""
    if y.dtype.kind not in "iuf":
        return False
    values, counts = np.unique(y.to_numpy(float), return_counts=True)
    if len(values) < _LEAST_LEVELS or (values % 1).any() or 2 * len(values) > len(y):
        return False
    return may_be_codes(values) or not too_many_for_classes(counts)


def task_by_columns(data: Inputs, encoded: Encoded, parallel_map: ParallelMap = map) -> str:
    """The task of a target that `is_in_doubt`. No seed of the user's changes it."""
    dataset = make_dataset(data, encoded, data.y.to_numpy(float), seed=0, parallel_map=parallel_map)
    return "regression" if _is_quantity(dataset) else "classification"


def _is_quantity(dataset: Dataset) -> bool:
    """Where the columns predict nothing, the number and the sizes of the levels decide, which no coding changes."""
    _, level = np.unique(dataset.target, return_inverse=True)
    units = np.arange(len(level)) if dataset.groups is None else dataset.groups
    units_in_level = np.bincount(np.unique(np.c_[level, units], axis=0)[:, 0])

    rows = np.arange(min(len(level), _MOST_ROWS, max(_CELLS_READ // len(units_in_level), 2)))
    columns = _columns(dataset, rows)
    splits = default_folds(dataset, rows)
    differences = _differences(level[rows])

    looks_like_counts = _look_like_counts(units_in_level)
    most_rough = _ROUGH_SHARE_OF_COUNTS if looks_like_counts else _ROUGH_SHARE
    for witnesses in (columns, _standardised(np.abs(columns))):  # if no line predicts anything, a bend may
        smooth, rough = (_predicted(witnesses, of_one_kind, splits) for of_one_kind in differences)
        follows_order = rough.variance < most_rough * (smooth.variance + rough.variance)
        if (smooth if follows_order else rough).z_score > _EVIDENT:
            return bool(follows_order)
    return looks_like_counts


def _look_like_counts(sizes: np.ndarray) -> bool:
    """Whether levels of these sizes are more usual for a quantity than for classes."""
    has_tail = len(sizes) >= _MANY_LEVELS and sizes.max() >= _TAIL * sizes.min()
    return bool(has_tail or too_many_for_classes(sizes))


def _columns(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """(rows, any) standardised columns, with an indicator for each common level of a category."""
    read = dataset.columns[: math.ceil(_CELLS_READ / len(rows))]
    columns = [dataset.encoded.codes[np.ix_(read, dataset.rows[rows])]]
    for level in dataset.categories.values():
        common = np.argsort(-np.bincount(level), kind="stable")[:_LEVELS_READ]
        columns.append(common[:, None] == level[rows])
    return _standardised(np.vstack(columns).T.astype(float))


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / np.sqrt(values.var(axis=0) + LEAST_VARIANCE)


def _differences(level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smooth and the rough differences between levels, as uncorrelated columns (rows, any) of variance 1."""
    _, level, counts = np.unique(level, return_inverse=True, return_counts=True)
    shares = counts / len(level)
    normal_scores = special.ndtri(np.cumsum(shares) - shares / 2)
    degree = int(np.clip(len(counts) // _LEVELS_PER_DEGREE, 1, _MOST_DEGREES))
    polynomials = np.vander(normal_scores, degree + 1, increasing=True)
    basis, _ = np.linalg.qr(polynomials * np.sqrt(shares)[:, None], mode="complete")
    differences = (basis / np.sqrt(shares)[:, None])[level]
    return differences[:, 1 : degree + 1], differences[:, degree + 1 :]


def _predicted(columns: np.ndarray, differences: np.ndarray, splits: list[Split]) -> _Predicted:
    """How well a ridge regression on a few `columns` predicts some `differences` in held-out rows."""
    predictions = np.zeros_like(differences)
    for train, test in splits:
        targets = differences[train] - differences[train].mean(axis=0)
        products = columns[train].T @ targets
        witnesses = top((products**2).sum(axis=1).round(6), _WITNESSES)
        values = columns[:, witnesses] - columns[:, witnesses][train].mean(axis=0)
        gram = values[train].T @ values[train] + _RIDGE * len(train) * np.eye(len(witnesses))
        predictions[test] = values[test] @ np.linalg.solve(gram, products[witnesses])
    by_row = (predictions * differences).sum(axis=1)
    total = max(by_row.sum(), 0.0)
    variance = total**2 / max((predictions**2).sum(), TINY) / len(by_row)
    return _Predicted(variance, z_score=total / np.sqrt(max((by_row**2).sum(), TINY)))
