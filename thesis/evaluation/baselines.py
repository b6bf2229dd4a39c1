"""Two of the thesis's baselines (slide 44). Each returns the indices of its first `count` features, best first."""

import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from thesis.compute.scaling import standardise


def unit_columns(X: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, whose dot products are correlations. A constant column becomes 0."""
    return standardise(X) / np.sqrt(len(X))


def forest(X: np.ndarray, y: np.ndarray, count: int, seed: int, trees: int, jobs: int = 1) -> np.ndarray:
    """Gini importance; for a numeric target, variance reduction with a third of the columns at each split."""
    model = RandomForestRegressor(max_features=1 / 3) if y.dtype.kind == "f" else RandomForestClassifier()
    model.set_params(n_estimators=trees, random_state=seed, n_jobs=jobs).fit(X, y)
    return np.argsort(-model.feature_importances_, kind="stable")[:count]


def lasso(X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    """Order of first entry on the path. It ends at about one feature a row; the rest follow by correlation.

    Copies of a column stay off the path, which they would derail at a point that depends on the CPU's rounding.
    """
    Z, target = unit_columns(X), unit_columns(y)
    correlation = (target @ Z).round(12)
    distinct = np.sort(np.unique((Z * np.where(correlation < 0, -1, 1)).round(9), axis=1, return_index=True)[1])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a sum of other columns is dropped from the path
        # Below this penalty the residual is rounding noise, and the order would depend on the CPU.
        path = lars_path(Z[:, distinct], target * len(y), method="lasso", max_iter=3 * count, alpha_min=1e-4)[2] != 0
    entry = np.full(X.shape[1], path.shape[1])
    entry[distinct] = np.where(path.any(axis=1), path.argmax(axis=1), path.shape[1])
    return np.lexsort((-np.abs(correlation), entry))[:count]
