"""Today's selectors, from their own packages, behind one signature. Each may use every core.

A selector takes (X, y, count, seconds, seed) and returns up to `count` columns, best first. Fewer mean that it
ran out of time. Only the two wrappers can be stopped; the benchmark marks any other overrun as late.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import lasso_path
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import scale

from thesis.evaluation import baselines
from thesis.selection.estimator import FuseSelector

Selector = Callable[[np.ndarray, np.ndarray, int, float, int], np.ndarray]
FAST_ITERATIONS = 256


class UnsupportedError(Exception):
    """The selector does not take this kind of target."""


def _numeric(y: np.ndarray) -> bool:
    return y.dtype.kind == "f"


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-np.nan_to_num(scores), kind="stable")[:count]


def fuse(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int, **options: Any) -> np.ndarray:
    return np.argsort(FuseSelector(count, n_jobs=-1, random_state=seed, **options).fit(X, y).ranking_)[:count]


def _anova(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    return _best((f_regression if _numeric(y) else f_classif)(X, y)[0], count)


def _forest(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    return baselines.forest(X, y, count, seed, trees=1000, jobs=-1)


def _lasso(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    if _numeric(y) or len(np.unique(y)) == 2:
        return baselines.lasso(X, y.astype(float), count)
    targets = scale(np.equal.outer(y, np.unique(y)).astype(float))  # many classes: the multi-task Lasso
    sizes = np.abs(lasso_path(scale(X), targets, eps=1e-2)[1]).sum(axis=0)
    return np.lexsort((-sizes[:, -1], -(sizes > 0).sum(axis=1)))[:count]


def _relief(name: str, X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    import fast_select

    if _numeric(y):
        raise UnsupportedError
    options = {"n_neighbors": 10} if name == "ReliefF" else {}
    return _best(getattr(fast_select, name)(count, backend="cpu", **options).fit(X, y).feature_importances_, count)


def _mrmr(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    import mrmr

    select = mrmr.mrmr_regression if _numeric(y) else mrmr.mrmr_classif
    return np.array(select(pd.DataFrame(X), pd.Series(y), K=count, show_progress=False))


def _stopped(kind: Any, seconds: float) -> Any:
    """A subclass whose `fit` or `split` raises TimeoutError once the time is up."""
    deadline, method = time.perf_counter() + seconds, "split" if hasattr(kind, "split") else "fit"

    def checked(self: Any, *args: Any, **kwargs: Any) -> Any:
        if time.perf_counter() > deadline:
            raise TimeoutError
        return getattr(kind, method)(self, *args, **kwargs)

    return type(kind.__name__, (kind,), {method: checked})


def _forward(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    """scikit-learn's `SequentialFeatureSelector` keeps no order of entry, so this is its loop."""
    model = KNeighborsRegressor() if _numeric(y) else KNeighborsClassifier()
    folds = (KFold if _numeric(y) else StratifiedKFold)(3, shuffle=True, random_state=seed)
    Z, order, deadline = scale(X), list[int](), time.perf_counter() + seconds
    while len(order) < count:
        scores = {}
        for feature in sorted(set(range(X.shape[1])) - set(order)):
            if time.perf_counter() > deadline:
                return np.array(order, int)
            scores[feature] = cross_val_score(model, Z[:, sorted([*order, feature])], y, cv=folds).mean()
        order.append(max(scores, key=scores.__getitem__))
    return np.array(order, int)


def _boruta(X: np.ndarray, y: np.ndarray, count: int, seconds: float, seed: int) -> np.ndarray:
    """Boruta ties all the features that it confirms; their mean importance orders them."""
    from boruta import BorutaPy

    kind = _stopped(RandomForestRegressor if _numeric(y) else RandomForestClassifier, seconds)
    forest = kind(max_depth=7, max_features="sqrt", n_jobs=-1)
    try:
        boruta = BorutaPy(forest, n_estimators=100, max_iter=25, random_state=seed).fit(X, y)
    except (TimeoutError, ValueError) as error:  # Boruta rewraps what its forest raises
        if not isinstance(error.__context__ or error, TimeoutError):
            raise
        return np.zeros(0, int)
    return np.lexsort((-np.nanmean(boruta.importance_history_, axis=0), boruta.ranking_))[:count]


SELECTORS: dict[str, Selector] = {
    "FUSE": fuse,
    "FUSE, fast": partial(fuse, max_iter=FAST_ITERATIONS),
    "ANOVA": _anova,
    "Random Forest": _forest,
    "Lasso": _lasso,
    "Forward k-NN": _forward,
    "ReliefF": partial(_relief, "ReliefF"),
    "MultiSURF": partial(_relief, "MultiSURF"),
    "Boruta": _boruta,
    "mRMR": _mrmr,
}
