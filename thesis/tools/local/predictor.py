"""The model of one region: the mean of boosted trees, which find steps, and of a Gaussian kernel, which is smooth."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from thesis.common import schema

Predictor = dict[str, Any]  # plain data and scikit-learn's models, so that a pickle names none of our classes

_LEVELS = 16  # of a category, the most frequent, that get a column of their own
_LANDMARKS = 128  # rows that span the kernel
_TREES = 400  # in all, and at most 100 for one class


def _reader(values: pd.Series) -> tuple[Any, ...]:
    """A column's type, and then its levels, or its quantiles."""
    own = schema.type_of(values)
    if own.kind == schema.CATEGORY:
        return own.kind, own.levels, schema.as_text(values).value_counts().index[:_LEVELS].tolist()
    numbers = schema.as_numbers(values, own)
    known = numbers[np.isfinite(numbers)]
    return (
        own.kind,
        own.levels,
        np.quantile(known if len(known) else [0.0], np.linspace(0, 1, 101)),
        len(known) < len(numbers),
    )


def _inputs(readers: list[tuple[Any, ...]], columns: list[pd.Series]) -> np.ndarray:
    """Each number on a normal scale, with a flag where it is missing; and a flag for each level."""
    parts = []
    for (kind, levels, marks, *gaps), values in zip(readers, columns, strict=True):
        if kind == schema.CATEGORY:
            parts += [2.0 * (schema.as_text(values) == level).to_numpy(bool) for level in marks]
        else:
            numbers = schema.as_numbers(values, schema.ColumnType(kind, levels))
            distinct, place = np.unique(marks, return_inverse=True)
            normal = np.bincount(place, special.ndtri(np.linspace(0.002, 0.998, len(marks)))) / np.bincount(place)
            known = np.isfinite(numbers)
            parts += [np.where(known, np.interp(numbers, distinct, normal), 0), *[2.0 * ~known] * gaps[0]]
    return np.column_stack([np.zeros(len(columns[0])), *parts])


def fit(columns: list[pd.Series], target: np.ndarray, weight: np.ndarray, classes: int) -> Predictor:
    """`target` holds floats, or class numbers below `classes`."""
    weight, seen = weight / weight.mean(), np.unique(target)
    mean = np.bincount(target, weight, classes) / len(target) if classes else np.average(target, weights=weight)
    predictor: Predictor = {"mean": mean, "scale": target.std(), "readers": list(map(_reader, columns)), "models": []}
    if not columns or len(seen) < 2:
        return predictor
    X = _inputs(predictor["readers"], columns)
    rounds = min(100, _TREES // max(len(seen) * bool(classes), 1) + 10)
    trees = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
        learning_rate=6 / rounds,
        max_iter=rounds,
        max_leaf_nodes=int(np.clip(np.sqrt(len(X)) / 5, 4, 31)),
        min_samples_leaf=int(np.clip(len(X) // 20, 2, 20)),
        l2_regularization=1.0,
        early_stopping=False,
        random_state=0,
    )
    kernel = Nystroem(gamma=0.5 / max(X.var(axis=0).sum(), 1e-9), n_components=min(len(X), _LANDMARKS), random_state=0)
    line = LogisticRegression(C=10, max_iter=200) if classes else Ridge(0.1)
    y = target if classes else (target - mean) / predictor["scale"]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        line.fit(kernel.fit_transform(X), y, sample_weight=weight)
    return predictor | {"models": [trees.fit(X, y, sample_weight=weight), make_pipeline(kernel, line)]}


def predict(predictor: Predictor, columns: list[pd.Series], rows: int) -> np.ndarray:
    """A number for each row, or the chance of each class."""
    mean, models = predictor["mean"], predictor["models"]
    if not models:
        return np.broadcast_to(mean, (rows, *np.shape(mean)))
    X = _inputs(predictor["readers"], columns)
    if not np.ndim(mean):
        return mean + predictor["scale"] * np.mean([model.predict(X) for model in models], axis=0)
    chances = np.zeros((rows, len(mean)))
    chances[:, models[0].classes_] = np.mean([model.predict_proba(X) for model in models], axis=0)
    return chances
