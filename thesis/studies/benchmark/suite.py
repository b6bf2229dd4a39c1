"""The benchmark's data sets, and a judge for each kind of target."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial

import numpy as np
from sklearn import datasets
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR
from sklearn.utils import Bunch

from thesis.data import generated
from thesis.evaluation.judge import COSTS, FOLDS, GAMMAS, Judge
from thesis.studies import protocol


def _with_probes(name: str, copies: int, seed: int) -> generated.Arrays:
    """One of scikit-learn's bundled sets, with shuffled copies of its columns."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    rng = np.random.default_rng(seed)
    X = np.hstack([X, *(rng.permuted(X, axis=0) for _ in range(copies))])
    order = rng.permutation(X.shape[1])
    return {"X": X[:, order], "y": y, "real": np.argsort(order)[: X.shape[1] // (copies + 1)]}


_MADE: dict[str, Callable[..., generated.Arrays]] = {
    "breast cancer": partial(_with_probes, "breast_cancer", 1),
    "wine": partial(_with_probes, "wine", 3),
    "digits": partial(_with_probes, "digits", 1),
    "diabetes": partial(_with_probes, "diabetes", 4),
    "parity 2": partial(generated.parity, 1000, 100, 2),
    "parity 3": partial(generated.parity, 1000, 50, 3),
    "parity 4": partial(generated.parity, 1000, 30, 4),
    "two loci": partial(generated.epistasis, 1600, 100),
    "redundant": partial(generated.redundant, 1000, 100),
    "linear": partial(generated.linear, 1000, 100),
    "friedman": partial(generated.friedman, 1000, 50),
}
SUITE = (*protocol.DATA, *_MADE)


@lru_cache(maxsize=2)
def problem(name: str, seed: int) -> Bunch:
    return Bunch(**_MADE[name](seed=seed)) if name in _MADE else protocol.dataset(name)


class LibraryJudge(Judge):
    """Part of the grid, by scikit-learn, for many classes and for regression, where the error is 1 - R²."""

    def error(self, subset: Iterable[int]) -> float:
        if self.y.dtype.kind != "f":
            return super().error(subset)
        truth = self.y[self.test]
        return float(np.mean((self.predict(subset) - truth) ** 2) / truth.var())

    def _fit_predict(self, Z: np.ndarray) -> np.ndarray:
        y, n = self.y[self.train], len(self.train)
        regression = y.dtype.kind == "f"
        grid = {"gamma": [gamma / Z.shape[1] for gamma in GAMMAS[:3]], "C": COSTS[::2]}
        search = GridSearchCV(SVR() if regression else SVC(), grid, cv=FOLDS - 2)
        if regression:
            return search.fit(Z[:n], (y - y.mean()) / y.std()).predict(Z[n:]) * y.std() + y.mean()
        return search.fit(Z[:n], y).predict(Z[n:])


@lru_cache(maxsize=10)
def judge_for(name: str, split: int, seed: int) -> Judge:
    data = problem(name, seed)
    kind = Judge if len(np.unique(data.y)) == 2 else LibraryJudge
    return kind(data.X, data.y, *protocol.rows_of(data, split, seed))


def recall(data: Bunch, chosen: np.ndarray) -> float | None:
    """Of the true features that so many columns could hold, the share found. Copies count once, where known.

    In a bundled set, the true features are all those that are not probes.
    """
    truth = data.get("relevant", data.get("real"))
    if truth is None:
        return None
    family = data.get("family", np.arange(len(truth)))
    return len(set(family[np.isin(truth, chosen)])) / min(len(chosen), len(set(family)))
