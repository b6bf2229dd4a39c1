"""The thesis's protocol on any data and any rankers (slides 43 and 44)."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from tqdm import tqdm

from thesis.common.checks import check_count
from thesis.common.seeds import draw_seed
from thesis.evaluation.judge import Judge
from thesis.evaluation.rankers import ITERATIONS, Ranker, thesis_rankers
from thesis.evaluation.splits import FOLDS, split_rows
from thesis.evaluation.two_class import filled, two_class_data
from thesis.fuse.reward import M

SIZES = (1, 2, 5, 10, 20, 35, 50, 75, 100, 125, 150, 200)  # to 200, as on slides 46 and 47


def default_sizes(n_features: int) -> tuple[int, ...]:
    """`SIZES`, cut off at all the features. A narrow table gets every size up to 10."""
    sizes = (*range(1, 11), *SIZES) if n_features <= 20 else SIZES
    return tuple(sorted({min(size, n_features) for size in sizes}))


def curve_mean(values: ArrayLike, sizes: Sequence[int]) -> np.ndarray:
    """The mean over every size from the first to the last, with straight lines between those given on the last axis."""
    values = np.asarray(values, float)
    return np.trapezoid(values, sizes) / (sizes[-1] - sizes[0]) if len(sizes) > 1 else values[..., 0]


def _ranking(name: str, ranker: Ranker, X: np.ndarray, y: np.ndarray, count: int) -> np.ndarray:
    try:
        ranking = np.asarray(ranker(X, y))
    except Exception as error:
        error.add_note(f"This was raised by the ranker {name!r}.")
        raise
    if ranking.ndim != 1 or ranking.dtype.kind not in "iu":
        raise ValueError(f"The ranker {name!r} must return column indices, best first, not {ranking.dtype} values.")
    are_indices = np.all((ranking >= 0) & (ranking < X.shape[1])) and len(np.unique(ranking)) == len(ranking)
    if len(ranking) < count or not are_indices:
        raise ValueError(
            f"The ranker {name!r} must return at least {count} different indices below {X.shape[1]}, and nothing else. "
            "A selector's ranking_ holds each column's rank: np.argsort(ranking_) gives the indices."
        )
    return ranking[:count]


def error_curves(
    X: Any,
    y: ArrayLike,
    rankers: Mapping[str, Ranker] | None = None,
    *,
    sizes: Iterable[int] | None = None,
    splits: Any = FOLDS,
    iterations: int = ITERATIONS,
    k: int | None = None,
    m: int = M,
    random_state: int | np.random.RandomState | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """The test error of a tuned Gaussian SVM against the number of top-ranked features.

    Ranking, scaling, tuning and the filling of missing values all happen inside each training fold.

    Parameters
    ----------
    X : array or DataFrame
        A column of text becomes a column for each level, before the rankers see it.
    y : array of two classes
    rankers : dict, optional
        From a name to a function `(X, y) -> indices, best first`, which gets floats, and labels of -1 and +1.
        By default the thesis's six: `D-FUSE^R`, `C-FUSE^R`, `RAND^R`, `CFS`, `Random Forest` and `Lasso`.
    sizes : list of int, optional
        By default from 1 to 200, or to the number of columns.
    splits : int, scikit-learn splitter, or list of (train, test) indices
        A number takes that many folds from repeated 5-fold cross-validation. The thesis has 50. They are the folds of
        the stored results whose seed is `random_state`.
    iterations, k, m : int
        Of the three default searches.
    random_state, n_jobs, verbose
        As in scikit-learn. The jobs are threads, and do not change the result.

    Returns
    -------
    DataFrame
        The columns `method`, `split`, `size` and `error`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> rows = error_curves(X, X[:, 0] * X[:, 1] > 0, {"in order": lambda X, y: range(4)}, sizes=[1, 2])
    >>> (rows.groupby("size").error.mean() < 0.15).tolist()
    [False, True]
    """
    values, labels = two_class_data(X, y)
    n_features, seed = values.shape[1], draw_seed(random_state)
    fold_seed = int(random_state) if isinstance(random_state, Integral) else seed  # as in the studies
    sizes = list(default_sizes(n_features) if sizes is None else sizes)
    if not sizes:
        raise ValueError("sizes must hold at least one number of columns.")
    for size in sizes:
        check_count(size, "Each of sizes", most=n_features)
    if rankers is not None and not (isinstance(rankers, Mapping) and rankers and all(map(callable, rankers.values()))):
        raise ValueError("rankers must be a dict from a name to a function (X, y) -> indices.")
    check_count(iterations, "iterations")
    if isinstance(splits, Integral):
        folds = [split_rows(labels, split, fold_seed) for split in range(int(splits))]
    else:
        folds = list(splits.split(values, labels) if hasattr(splits, "split") else splits)
    if not folds:
        raise ValueError(f"splits must give at least one split, not {splits!r}.")

    def one_split(split: int, train: np.ndarray, test: np.ndarray) -> list[tuple[str, int, int, float]]:
        judge, rows = Judge(filled(values, train), labels, train, test), []
        methods = rankers or thesis_rankers(n_features, max(sizes), seed + split, iterations, k=k, m=m)
        for name, ranker in methods.items():
            top = _ranking(name, ranker, judge.X[train], labels[train], max(sizes))
            rows += [(name, split, size, judge.error(top[:size])) for size in sizes]
        return rows

    parallel = Parallel(n_jobs, prefer="threads", return_as="generator")
    results = parallel(delayed(one_split)(split, *map(np.asarray, fold)) for split, fold in enumerate(folds))
    rows = [row for own in tqdm(results, "splits", len(folds), disable=not verbose) for row in own]
    return pd.DataFrame(rows, columns=["method", "split", "size", "error"])
