"""FuseSelector and today's selectors behind one signature, each on one thread. docs/benchmark.md gives their settings.

A ranker takes (X, y, sizes, seed) and returns `max(sizes)` columns. Its answer at each of `sizes` is a prefix of
those. A target of floats is a quantity, and any other holds classes.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import MultiTaskLasso

from thesis.common.optional import imported
from thesis.evaluation import baselines
from thesis.tools.selection.estimator import FuseSelector

Ranker = Callable[[np.ndarray, np.ndarray, Sequence[int], int], np.ndarray]

TREES = 300  # three times scikit-learn's default, for steadier importances
ROUNDS = 100  # LightGBM's default
_RELIEF_NEIGHBOURS = 10  # Kononenko's advice
# TuRF drops a tenth of the columns in each round, its package's default, at the cost of ten passes of ReliefF.
# Where one pass compares more values than this, which takes seconds, it drops half.
_TURF_LARGE_PASS = 2e9
_BORUTA_DEPTH = 7  # the deepest that its authors advise, and the best for interactions
_BORUTA_ROUNDS = 25  # of its default 100. Later rounds only settle columns far down the ranking
_MRMR_LEAST_CORRELATION = 0.001  # as in the package mrmr-selection, so that no score is divided by zero


class UnsupportedError(Exception):
    """The method does not take this kind of target."""


def is_quantity(y: np.ndarray) -> bool:
    return y.dtype.kind == "f"


def _descending(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-np.nan_to_num(scores), kind="stable")


def _f_scores(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.nan_to_num((f_regression if is_quantity(y) else f_classif)(X, y)[0])


def fuse_selector(seed: int, **options: Any) -> FuseSelector:
    """The default selector. It finds out for itself what kind of target it is given."""
    return FuseSelector(random_state=seed, **options)


def fuse(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, **options: Any) -> np.ndarray:
    """The ranking of a whole default fit, which also chooses a size and validates it."""
    selector = fuse_selector(seed, **options).fit(X, y)
    return np.argsort(selector.ranking_, kind="stable")[: max(sizes)]


def anova(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int) -> np.ndarray:
    return _descending(_f_scores(X, y))[: max(sizes)]


def forest(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, trees: int = TREES) -> np.ndarray:
    return baselines.forest(X, y, max(sizes), seed, trees=trees)


def lasso(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int) -> np.ndarray:
    """Order of entry on the path; for more than two classes, on the multi-task Lasso's, with a task for each."""
    count = max(sizes)
    if is_quantity(y) or len(np.unique(y)) == 2:
        return baselines.lasso(X, y.astype(float), count)
    Z = np.asfortranarray(baselines.unit_columns(X))
    targets = baselines.unit_columns(np.equal.outer(y, np.unique(y)).astype(float))
    strength = np.linalg.norm(Z.T @ targets, axis=1)
    model = MultiTaskLasso(fit_intercept=False, warm_start=True)
    steps_active = np.zeros(X.shape[1], int)
    for alpha in strength.max() / len(y) * np.geomspace(1, 1e-3, 100):  # the grid of scikit-learn's lasso_path
        weights = np.linalg.norm(model.set_params(alpha=alpha).fit(Z, targets).coef_, axis=0)
        steps_active += weights > 0
        if np.count_nonzero(weights) >= count:
            break
    return np.lexsort((-strength, -weights, -steps_active))[:count]


def mrmr(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int) -> np.ndarray:
    """Greedily, the F score over the mean absolute correlation with the columns chosen so far.

    This is the default rule of the package mrmr-selection, which takes minutes on a wide table. A test holds
    the two to the same answer.
    """
    relevance, Z = _f_scores(X, y), baselines.unit_columns(X)
    chosen = [int(np.argmax(relevance))]
    redundancy = np.zeros(X.shape[1])
    while len(chosen) < max(sizes):
        redundancy += np.maximum(np.abs(Z[:, chosen[-1]] @ Z), _MRMR_LEAST_CORRELATION)
        with np.errstate(over="ignore"):  # a column that separates the classes has the largest float as its score
            scores = relevance / redundancy
        scores[chosen] = -1
        chosen.append(int(np.argmax(scores)))
    return np.array(chosen)


def lightgbm(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, rounds: int = ROUNDS) -> np.ndarray:
    """Total gain. The columns that no tree uses follow by their F score."""
    package = imported("lightgbm")
    classes = 2 if is_quantity(y) else len(np.unique(y))
    # Each class gets a tree in each round, so a wide table of many classes takes a minute unless columns are sampled.
    column_share = 0.2 if classes > 2 and X.shape[1] > 1000 else 1.0
    model = (package.LGBMRegressor if is_quantity(y) else package.LGBMClassifier)(
        n_estimators=rounds,
        importance_type="gain",
        colsample_bytree=column_share,
        min_child_samples=int(np.clip(len(y) // classes // 2, 3, 20)),  # the default, 20, cannot isolate a small class
        max_bin=63,  # a quarter of the default: quicker, and ample for a few thousand rows
        random_state=seed,
        n_jobs=1,
        verbose=-1,
    )
    return np.lexsort((-_f_scores(X, y), -model.fit(X, y).feature_importances_))[: max(sizes)]


def _relief_estimator(name: str, y: np.ndarray) -> Any:
    if is_quantity(y):
        raise UnsupportedError("classes only")
    options = {"n_neighbors": _RELIEF_NEIGHBOURS} if name == "ReliefF" else {}
    return getattr(imported("fast_select"), name)(1, backend="cpu", n_jobs=1, **options)


def relief(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, name: str = "ReliefF") -> np.ndarray:
    return _descending(_relief_estimator(name, y).fit(X, y).feature_importances_)[: max(sizes)]


def turf(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int, share: float | None = None) -> np.ndarray:
    """ReliefF again and again, without the worst `share` of the columns, down to each size in turn."""
    TuRF = imported("fast_select").TuRF
    if share is None:
        share = 0.5 if len(X) * X.size > _TURF_LARGE_PASS else 0.1
    kept = np.arange(X.shape[1])
    sizes_survived = np.zeros(X.shape[1])
    for size in sorted(sizes, reverse=True):
        kept = kept[TuRF(_relief_estimator("ReliefF", y), size, share).fit(X[:, kept], y).top_features_]
        sizes_survived[kept] += 1
    return _descending(sizes_survived)[: max(sizes)]


def boruta(X: np.ndarray, y: np.ndarray, sizes: Sequence[int], seed: int) -> np.ndarray:
    """Boruta ties all the features that it confirms; their mean importance orders them."""
    BorutaPy = imported("boruta").BorutaPy
    forest_of = RandomForestRegressor if is_quantity(y) else RandomForestClassifier
    trees = forest_of(max_depth=_BORUTA_DEPTH, max_features="sqrt")
    fitted = BorutaPy(trees, n_estimators=100, max_iter=_BORUTA_ROUNDS, random_state=seed).fit(X, y)
    return np.lexsort((-np.nanmean(fitted.importance_history_, axis=0), fitted.ranking_))[: max(sizes)]


RANKERS: dict[str, Ranker] = {
    "FUSE": fuse,
    "ANOVA": anova,
    "Random Forest": forest,
    "Lasso": lasso,
    "mRMR": mrmr,
    "LightGBM": lightgbm,
    "TuRF": turf,
    "ReliefF": relief,
    "MultiSURF": partial(relief, name="MultiSURF"),
    "Boruta": boruta,
}
