"""The model of one region: the mean of boosted trees, which find steps, and of a Gaussian kernel, which is smooth."""

import warnings
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline

from thesis.common import schema
from thesis.tools.core.numerics import NEGLIGIBLE, held_out_means, means_by, principal_axes
from thesis.tools.core.target import outputs_of

_MOST_LEVELS = 16  # of a category, the most frequent, that get an input of their own
_EFFECTS = 3  # inputs that hold the levels' means of the target, if a category has more levels than that
_PRIOR_ROWS = 5.0  # pull the mean of a rare level towards that of all rows
PARTS = 5  # of the training rows, each of which gets its levels' means from the others
_QUANTILES = 101  # of a number: every percentile
_TAIL = 0.002  # a number's values map to the normal quantiles from this to 1 less this, which are finite
_FLAG = 2.0  # the height of an indicator. One that splits the rows evenly then varies as much as a number
_LANDMARKS = 128  # rows that span the kernel
# Each round of boosting grows a tree for each class, so many classes get fewer rounds, with longer steps.
_TREES = 400  # in all, besides those of the least rounds
_LEAST_ROUNDS = 10
_MOST_ROUNDS = 100
_TOTAL_RATE = 6  # the learning rate times the rounds
_LEAF_ROWS = 20  # the least, given enough rows
_LEAF_ROWS_OF_CLASSES = 5  # classes have no outliers, and a few rows can show an exception to a rule


class _CategoryReader(NamedTuple):
    """Turns a category into an indicator for each of its frequent levels and, if it has more, into their effects."""

    kind: str
    levels: tuple[Any, ...]  # as in `schema.ColumnType`
    frequent: list[str]
    effects: list[dict[str, float]]  # by level, for each of a few directions of the target

    def inputs(self, values: pd.Series) -> list[np.ndarray]:
        names = schema.as_levels(values)
        effects = [names.map(effect).to_numpy(float, na_value=0.0) for effect in self.effects]
        return self.indicators(names) + effects

    def indicators(self, names: pd.Series) -> list[np.ndarray]:
        return [_FLAG * (names == level).to_numpy(bool) for level in self.frequent]


class _NumberReader(NamedTuple):
    """Puts a number on a normal scale, by its rank. If some training row lacked it, an indicator marks the gaps."""

    kind: str
    levels: tuple[Any, ...]  # as in `schema.ColumnType`
    quantiles: np.ndarray
    has_missing: bool

    def inputs(self, values: pd.Series) -> list[np.ndarray]:
        quantile_scores = special.ndtri(np.linspace(_TAIL, 1 - _TAIL, len(self.quantiles)))
        distinct, place = np.unique(self.quantiles, return_inverse=True)
        distinct_scores = np.bincount(place, quantile_scores) / np.bincount(place)  # ties share their mean score

        numbers = schema.as_numbers(values, schema.ColumnType(self.kind, self.levels))
        known = np.isfinite(numbers)
        scores = np.where(known, np.interp(numbers, distinct, distinct_scores), 0)
        return [scores, _FLAG * ~known] if self.has_missing else [scores]


_ColumnReader = _CategoryReader | _NumberReader


_FittedReader = tuple[_ColumnReader, list[np.ndarray]]  # with the inputs of the training rows


def _fit_category_reader(values: pd.Series, target: np.ndarray, weight: np.ndarray, part: np.ndarray) -> _FittedReader:
    """A training row gets its level's effects from other rows, or the models would trust them too much."""
    names = schema.as_levels(values)
    counts = names.value_counts()
    reader = _CategoryReader(schema.CATEGORY, (), counts.index[:_MOST_LEVELS].tolist(), effects=[])
    if len(counts) <= _MOST_LEVELS:
        return reader, reader.indicators(names)

    level, _ = pd.factorize(names, use_na_sentinel=False)
    outputs = outputs_of(target)
    outputs = outputs - np.average(outputs, axis=0, weights=weight)
    outputs = outputs / np.sqrt(outputs.var(axis=0).sum())
    outputs = outputs @ principal_axes(means_by(level, outputs, weight, _PRIOR_ROWS), _EFFECTS)
    is_named = names.notna().to_numpy()
    means = means_by(level, outputs, weight, _PRIOR_ROWS)[is_named]
    effects = [dict(zip(names[is_named], effect.tolist(), strict=True)) for effect in means.T]
    held_out = held_out_means(level, outputs, weight, part, _PRIOR_ROWS) * is_named[:, None]
    return reader._replace(effects=effects), [*reader.indicators(names), *held_out.T]


def _fit_number_reader(values: pd.Series) -> _FittedReader:
    column_type = schema.type_of(values)
    numbers = schema.as_numbers(values, column_type)
    known = numbers[np.isfinite(numbers)]
    quantiles = np.quantile(known if len(known) else [0.0], np.linspace(0, 1, _QUANTILES))
    reader = _NumberReader(column_type.kind, column_type.levels, quantiles, has_missing=len(known) < len(numbers))
    return reader, reader.inputs(values)


def _stored_reader(fields: tuple[Any, ...]) -> _ColumnReader:
    kind = fields[0]
    return _CategoryReader(*fields) if kind == schema.CATEGORY else _NumberReader(*fields)


def _side_by_side(inputs: list[list[np.ndarray]], n_rows: int) -> np.ndarray:
    """The inputs of all columns, after one of zeros, so that there is one even if no category has a level."""
    return np.column_stack([np.zeros(n_rows), *chain(*inputs)])


class RegionPredictor(NamedTuple):
    """A fitted model, with all that it needs to read the columns of new rows."""

    mean: Any  # of a numeric target, or an array with the share of each class
    scale: float  # the standard deviation of a numeric target, in units of which the models predict
    readers: list[_ColumnReader]
    models: list[Any]  # scikit-learn's. There are none without columns, or if the target is constant

    def predict(self, columns: list[pd.Series], n_rows: int) -> np.ndarray:
        """A number for each row, or the chance of each class."""
        if not self.models:
            return np.broadcast_to(self.mean, (n_rows, *np.shape(self.mean)))
        X = _side_by_side([reader.inputs(values) for reader, values in zip(self.readers, columns, strict=True)], n_rows)
        is_regression = np.ndim(self.mean) == 0
        if is_regression:
            return self.mean + self.scale * np.mean([model.predict(X) for model in self.models], axis=0)
        seen_classes = self.models[0].classes_
        chances = np.zeros((n_rows, len(self.mean)))
        chances[:, seen_classes] = np.mean([model.predict_proba(X) for model in self.models], axis=0)
        return chances

    def as_plain_data(self) -> dict[str, Any]:
        """Containers, arrays and scikit-learn's models, whose pickle names none of our classes."""
        return self._asdict() | {"readers": [tuple(reader) for reader in self.readers]}

    @classmethod
    def from_plain_data(cls, data: dict[str, Any]) -> Self:
        readers = [_stored_reader(fields) for fields in data["readers"]]
        return cls(data["mean"], data["scale"], readers, data["models"])


def fit_predictor(
    columns: list[pd.Series], target: np.ndarray, weight: np.ndarray, n_classes: int, part: np.ndarray
) -> RegionPredictor:
    """`target` holds class numbers below `n_classes` or, if that is 0, floats. `part` is as in `held_out_means`."""
    weight = weight / weight.mean()
    is_regression = n_classes == 0
    mean = _mean_target(target, weight, n_classes)
    scale = target.std()
    if not columns or len(np.unique(target)) < 2:
        return RegionPredictor(mean, scale, readers=[], models=[])

    readers, inputs = [], []
    for values in columns:
        if schema.type_of(values).kind == schema.CATEGORY:
            reader, column_inputs = _fit_category_reader(values, target, weight, part)
        else:
            reader, column_inputs = _fit_number_reader(values)
        readers.append(reader)
        inputs.append(column_inputs)
    X = _side_by_side(inputs, len(target))
    y = (target - mean) / scale if is_regression else target
    models = [_fit_trees(X, y, weight, is_regression), _fit_kernel(X, y, weight, is_regression)]
    return RegionPredictor(mean, scale, readers, models)


def _mean_target(target: np.ndarray, weight: np.ndarray, n_classes: int) -> Any:
    """The mean of a numeric target, or the share of each class. The weights have a mean of 1."""
    if n_classes == 0:
        return np.average(target, weights=weight)
    return np.bincount(target, weight, n_classes) / len(target)


def _fit_trees(X: np.ndarray, y: np.ndarray, weight: np.ndarray, is_regression: bool) -> Any:
    """Boosted trees, whose leaves grow in number and in size with the rows."""
    trees_per_round = 1 if is_regression else len(np.unique(y))
    rounds = min(_MOST_ROUNDS, _TREES // trees_per_round + _LEAST_ROUNDS)
    booster = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
    trees = booster(
        learning_rate=_TOTAL_RATE / rounds,
        max_iter=rounds,
        max_leaf_nodes=int(np.clip(np.sqrt(len(X)) / 5, 4, 31)),
        min_samples_leaf=int(np.clip(len(X) // 20, 2, _LEAF_ROWS if is_regression else _LEAF_ROWS_OF_CLASSES)),
        l2_regularization=1.0,
        early_stopping=False,
        random_state=0,
    )
    return trees.fit(X, y, sample_weight=weight)


def _fit_kernel(X: np.ndarray, y: np.ndarray, weight: np.ndarray, is_regression: bool) -> Pipeline:
    """A linear model on an approximate Gaussian kernel, which is as wide as the rows are spread."""
    variance = max(X.var(axis=0).sum(), NEGLIGIBLE)  # so that constant inputs still give it a width
    kernel = Nystroem(gamma=0.5 / variance, n_components=min(len(X), _LANDMARKS), random_state=0)
    linear = Ridge(alpha=0.1) if is_regression else LogisticRegression(C=10, max_iter=200)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        linear.fit(kernel.fit_transform(X), y, sample_weight=weight)
    return make_pipeline(kernel, linear)
