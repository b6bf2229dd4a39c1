"""Some of scikit-learn's conventions that our estimators keep by hand, since they take any kind of table."""

from collections import Counter
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data


def validate_columns(estimator: BaseEstimator, X: Any, table: Any, reset: bool) -> None:
    """Let scikit-learn record the number and the names of the columns, or check them against its record.

    `X` is what the user passed, and `table` is its checked form, which serves if X has no named columns.
    """
    validate_data(estimator, X if hasattr(X, "columns") else table, reset=reset, skip_check_array=True)


def check_column_order(X: Any, fitted_labels: list[Any]) -> None:
    """Refuse the columns of `fit` in another order. scikit-learn only checks the order of names that are text."""
    labels = list(getattr(X, "columns", []))
    if labels != fitted_labels and Counter(labels) == Counter(fitted_labels):
        raise ValueError("X has the columns that it had in fit, in another order. Pass them in the same order.")


def transform_output(estimator: BaseEstimator) -> str:
    """What `transform` must return, by `set_output` or the global setting: "default", "pandas" or "polars"."""
    config = getattr(estimator, "_sklearn_output_config", {})
    return config.get("transform", get_config()["transform_output"])
