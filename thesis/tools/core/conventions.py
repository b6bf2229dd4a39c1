"""Some of scikit-learn's conventions that our estimators keep by hand, since they take any kind of table."""

from collections import Counter
from typing import Any

import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from thesis.common.labels import needs_aligning
from thesis.tools.core.inputs import index_of


class PipelineStep(TransformerMixin):
    """A transformer that refuses a `y` in another order, which the next step would match by position."""

    def _keys(self, X: Any, y: Any) -> pd.Index | None:
        """The keys of the rows, by which `y` may be indexed."""
        return index_of(X)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit to the rows, and transform them. `y` must be in their order."""
        if needs_aligning(self._keys(X, y), y, "y"):
            raise ValueError(
                "y is indexed by key, in another order than the rows, and a pipeline's next step goes by position. "
                "Pass y.loc[keys], with the rows' keys."
            )
        return super().fit_transform(X, y, **fit_params)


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
