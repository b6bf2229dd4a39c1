"""A scikit-learn regressor of bags."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.svm import SVR
from sklearn.utils.validation import check_array

from thesis.bags.container import listed
from thesis.bags.kernels import KernelFunction
from thesis.bags.machine import BagMachine
from thesis.common.pickling import Versioned, public_in


@public_in("thesis.bags")
class BagRegressor(Versioned, RegressorMixin, BagMachine):
    """Support vector regression on a kernel between bags. The target is standardised, so its unit does not matter.

    Parameters
    ----------
    kernel, gamma, norm, C, standardize
        As for `BagClassifier`. For a target that is a total over the instances, give `norm=None`.
    epsilon : float
        The error that costs nothing, in standard deviations of the target.

    Examples
    --------
    >>> bags = [[[0.0], [0.1]], [[0.0], [5.0]], [[5.1], [5.0]]]
    >>> BagRegressor(C=10, epsilon=0.01).fit(bags, [0, 50, 100]).predict([[[0.1], [5.0]]]).round(-1)
    array([50.])
    """

    def __init__(
        self,
        kernel: str | KernelFunction = "averaging",
        *,
        gamma: float | str = "scale",
        norm: str | None = "size",
        C: float = 1.0,
        epsilon: float = 0.1,
        standardize: bool = True,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.norm = norm
        self.C = C
        self.epsilon = epsilon
        self.standardize = standardize

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> "BagRegressor":
        bags = listed(X)
        target = check_array(self._check_target(bags, y), dtype=float, ensure_2d=False, input_name="y")
        gram = self._fit_kernel(bags)
        self.target_mean_ = float(target.mean())
        self.target_scale_ = float(target.std()) or 1.0
        self.svm_ = SVR(kernel="precomputed", C=self.C, epsilon=self.epsilon)
        self.svm_.fit(gram, (target - self.target_mean_) / self.target_scale_)
        return self

    def _decide(self, rows: np.ndarray) -> np.ndarray:
        return self.target_mean_ + self.target_scale_ * self.svm_.predict(rows)

    def predict(self, X: Iterable[ArrayLike]) -> np.ndarray:
        return self._decide(self.propositionalize(X) / self.spread_)
