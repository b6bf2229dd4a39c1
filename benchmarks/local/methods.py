"""The methods that the studies of local selection compare, and the score by which all are judged."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from thesis.tools.local.estimator import LocalSelector
from thesis.tools.local.predictor import PARTS, fit_predictor

from ..peers import selectors

_NEIGHBOURS = 15
# The shapes among which the decision tree's is cross-validated
_LEAF_SIZES = (5, 20, 80)
_DEPTHS = range(2, 13)
_TREE_FOLDS = 3


def score(y: np.ndarray, predictions: np.ndarray) -> float:
    """R², or the mean AUC of each class against the others."""
    if selectors.is_quantity(y):
        return round(r2_score(y, predictions), 4)
    aucs = [roc_auc_score(y == label, predictions[:, int(label)]) for label in np.unique(y)]
    return round(np.mean(aucs), 4)


def fit_local(X: Any, y: np.ndarray, seed: int, max_cost: float | None = None, costs: Any = None) -> LocalSelector:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return LocalSelector(costs=costs, max_cost=max_cost, random_state=seed).fit(X, y)


def fit_global(X: Any, y: np.ndarray, seed: int) -> Any:
    """`FuseSelector`, which selects one subset for all rows."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return selectors.fuse_selector(seed).fit(X, y)


def predict_from_subset(subset: Any, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> np.ndarray:
    """One subset for all rows gets the model that `LocalSelector` gives to a region."""
    n_classes = 0 if selectors.is_quantity(y) else y.max() + 1
    columns = [pd.Series(X[:, place]) for place in subset]
    test_columns = [pd.Series(X_test[:, place]) for place in subset]
    model = fit_predictor(columns, y, np.ones(len(y)), n_classes, np.arange(len(y)) % PARTS)
    return model.predict(test_columns, len(X_test))


def neighbours_in_regions(local: LocalSelector, X: Any, y: np.ndarray, X_test: Any) -> np.ndarray:
    """Each test row's mean of its nearest training rows, among those of its region and in that region's columns."""
    regions = local.apply(X)
    test_regions = local.apply(X_test)
    test_masks = local.masks(X_test)
    points, test_points = _standardised(X, X_test)
    outputs = _outputs(y)
    predictions = _mean_for_all(outputs, len(X_test))
    for region in np.unique(test_regions):
        members = regions == region
        asked = test_regions == region
        mask = test_masks[asked][0]
        if mask.any():
            known = points[members][:, mask]
            predictions[asked] = _neighbours_mean(known, outputs[members], test_points[asked][:, mask])
    return predictions


def neighbours_in_subset(subset: np.ndarray, X: Any, y: np.ndarray, X_test: Any) -> np.ndarray:
    """Each test row's mean of its nearest training rows, among all of them and in one subset of the columns."""
    points, test_points = _standardised(X, X_test)
    outputs = _outputs(y)
    mask = np.isin(range(X.shape[1]), subset)
    if not mask.any():
        return _mean_for_all(outputs, len(X_test))
    return _neighbours_mean(points[:, mask], outputs, test_points[:, mask])


def _outputs(y: np.ndarray) -> np.ndarray:
    """A quantity, or an indicator of each class."""
    if selectors.is_quantity(y):
        return y[:, None]
    labels = y.astype(int)
    return np.eye(labels.max() + 1)[labels]


def _standardised(X: Any, X_test: Any) -> tuple[np.ndarray, np.ndarray]:
    scaler = StandardScaler().fit(np.asarray(X))
    return scaler.transform(np.asarray(X)), scaler.transform(np.asarray(X_test))


def _mean_for_all(outputs: np.ndarray, n_rows: int) -> np.ndarray:
    """The prediction for rows that read no column."""
    return np.tile(outputs.mean(axis=0), (n_rows, 1))


def _neighbours_mean(points: np.ndarray, outputs: np.ndarray, test_points: np.ndarray) -> np.ndarray:
    model = KNeighborsRegressor(min(_NEIGHBOURS, len(points)))
    return model.fit(points, outputs).predict(test_points)


def mean_cost(tree: Any, X: np.ndarray, costs: np.ndarray) -> float:
    """What a row pays on average for the distinct columns on its path through a decision tree."""
    node_tests_column = tree.tree_.feature[:, None] == np.arange(X.shape[1])
    row_reads_column = (tree.decision_path(X) @ node_tests_column) > 0
    return float((row_reads_column @ costs).mean())


def columns_read(tree: DecisionTreeRegressor, X: np.ndarray) -> float:
    return mean_cost(tree, X, costs=np.ones(X.shape[1]))


def fit_tree(X: np.ndarray, y: np.ndarray, budget: float, seed: int) -> DecisionTreeRegressor:
    """The depth and the size of a leaf are cross-validated, among those at which a row reads no more than `budget`."""
    outputs = _outputs(y)
    allowed = []
    for leaf_size in _LEAF_SIZES:
        for depth in _DEPTHS:
            tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf_size, random_state=seed)
            tree.fit(X, outputs)
            has_stopped_growing = depth > _DEPTHS[0] and tree.get_depth() < depth
            if has_stopped_growing or columns_read(tree, X) > budget:
                break
            allowed.append({"max_depth": [depth], "min_samples_leaf": [leaf_size]})

    folds = KFold(_TREE_FOLDS, shuffle=True, random_state=seed)
    tree = DecisionTreeRegressor(random_state=seed)
    search = GridSearchCV(tree, allowed, scoring="neg_mean_squared_error", cv=folds)
    return search.fit(X, outputs).best_estimator_
