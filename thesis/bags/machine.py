"""What the classifier and the regressor of bags share: a support vector machine on a kernel between bags."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, column_or_1d

from thesis.bags.container import Bags, bag_names, first_names, listed, packed
from thesis.bags.kernels import BagKernel, KernelFunction
from thesis.common.labels import in_order_of

_CHUNK = 2048  # instances scored at once, which bounds the memory of `instance_scores`


def spread(gram: np.ndarray) -> float:
    """The bags' variance in feature space. Averaged kernels are tiny; divided by this, C has its usual range."""
    return max(float(gram.diagonal().mean() - gram.mean()), 1e-12)


class BagMachine(BaseEstimator):
    """A subclass fits `svm_`, and gives `_decide`."""

    kernel: str | KernelFunction
    gamma: float | str
    norm: str | None
    standardize: bool

    def __getstate__(self) -> dict[str, Any]:
        kernel = {"kernel_": self.kernel_.as_plain_data()} if hasattr(self, "kernel_") else {}
        return super().__getstate__() | kernel

    def __setstate__(self, state: dict[str, Any]) -> None:
        kernel = {"kernel_": BagKernel.from_plain_data(state["kernel_"])} if "kernel_" in state else {}
        super().__setstate__(state | kernel)

    def _decide(self, rows: np.ndarray) -> np.ndarray:
        """The machine's output for rows of the kernel, divided by `spread_`."""
        raise NotImplementedError

    def _check_target(self, bags: list[Any], y: ArrayLike) -> np.ndarray:
        target = column_or_1d(in_order_of(bag_names(bags), y, "y"), warn=True)
        if len(target) != len(bags):
            raise ValueError(f"There are {len(bags)} bags but {len(target)} labels.")
        return target

    def _fit_kernel(self, X: list[Any]) -> np.ndarray:
        """Learn the scaling and the kernel, and return the training bags' matrix, divided by `spread_`."""
        bags = packed(X)
        self.n_features_in_ = bags.z.shape[1]
        if names := first_names(X):
            self.feature_names_in_ = np.fromiter(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.scaler_ = StandardScaler(with_mean=self.standardize, with_std=self.standardize).fit(bags.z)
        gamma: Any = 1 / self.n_features_in_ if self.gamma == "scale" else self.gamma
        self.kernel_ = BagKernel(self.kernel, bags._replace(z=self.scaler_.transform(bags.z)), gamma, self.norm)
        self.spread_ = spread(self.kernel_.gram)
        return self.kernel_.gram / self.spread_

    def _scaled(self, X: Iterable[ArrayLike]) -> Bags:
        check_is_fitted(self, "svm_")
        X = listed(X)
        bags = packed(X, width=self.n_features_in_, names=list(getattr(self, "feature_names_in_", [])))
        if not self.kernel_.train.has_symbols:
            bags = bags._replace(symbol=np.zeros(len(bags.z), int))
        elif any(getattr(bag, "symbols", None) is None for bag in X):
            raise ValueError("The training bags had symbols, from the generator, and these have none.")
        return bags._replace(z=self.scaler_.transform(bags.z))

    def propositionalize(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """Each bag as the vector of its kernel values with the training bags (slide 10)."""
        bags = self._scaled(X)
        return self.kernel_(bags)

    def instance_scores(self, X: Iterable[ArrayLike]) -> list[np.ndarray]:
        """For each bag, a score for each instance: the output for a bag that holds that instance alone.

        The output is `decision_function` for a classifier, and `predict` for a regressor. The highest score marks the
        instance that pushes the bag's output up most. With the default kernel and norm, and two classes or a number,
        a bag's output is exactly the mean of its scores.
        """
        bags, scores = self._scaled(X), []
        for start in range(0, len(bags.z), _CHUNK):
            z, symbol = bags.z[start : start + _CHUNK], bags.symbol[start : start + _CHUNK]
            scores.append(self._decide(self.kernel_.of_instances(z, symbol) / self.spread_))
        return np.split(np.concatenate(scores), bags.start[1:-1])
