"""A scikit-learn classifier of bags."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from thesis.bags.container import packed
from thesis.bags.kernels import BagKernel, KernelFunction
from thesis.common.pickling import Versioned


def spread(gram: np.ndarray) -> float:
    """The bags' variance in feature space. Averaged kernels are tiny; divided by this, C has its usual range."""
    return max(float(gram.diagonal().mean() - gram.mean()), 1e-12)


class BagClassifier(Versioned, ClassifierMixin, BaseEstimator):
    """A support vector machine on a kernel between bags. `X` is a list of 2-D arrays, one for each bag.

    Parameters
    ----------
    kernel : "averaging", "mean-embedding", "min-max", "max-similarity", or a function
        `kernel(bags, other)` takes two lists of 2-D arrays, standardised if `standardize` says so, and returns a
        matrix with a row for each of `bags` and a column for each of `other`.
    gamma : float or "scale"
        Of the Gaussian kernel on instances; "scale" is one over the number of features.
    norm : "size", "feature" or None
        Of the averaging kernel.
    C : float
        The SVM's penalty, on the kernel divided by the training bags' variance in feature space.
    standardize : bool
        Whether to standardise each feature on the training instances.
    class_weight : dict, "balanced" or None

    Examples
    --------
    >>> rings = [[[0.0], [5.0]], [[5.1]], [[0.0], [1.0]], [[0.9]]]
    >>> BagClassifier().fit(rings, ["opens", "opens", "no", "no"]).predict([[[4.9]]]).tolist()
    ['opens']
    """

    def __init__(
        self,
        kernel: str | KernelFunction = "averaging",
        *,
        gamma: float | str = "scale",
        norm: str | None = "size",
        C: float = 1.0,
        standardize: bool = True,
        class_weight: dict[Any, float] | str | None = None,
    ) -> None:
        self.kernel, self.gamma, self.norm, self.C = kernel, gamma, norm, C
        self.standardize, self.class_weight = standardize, class_weight

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> "BagClassifier":
        bags, labels = packed(X), column_or_1d(y, warn=True)
        if len(labels) != len(bags.sizes):
            raise ValueError(f"There are {len(bags.sizes)} bags but {len(labels)} labels.")
        check_classification_targets(labels)
        if len(np.unique(labels)) < 2:
            raise ValueError("y has one class only; at least two are needed.")
        self.n_features_in_ = bags.z.shape[1]
        self.scaler_ = StandardScaler(with_mean=self.standardize, with_std=self.standardize).fit(bags.z)
        gamma: Any = 1 / self.n_features_in_ if self.gamma == "scale" else self.gamma
        self.kernel_ = BagKernel(self.kernel, bags._replace(z=self.scaler_.transform(bags.z)), gamma, self.norm)
        self.spread_ = spread(self.kernel_.gram)
        self.svm_ = SVC(kernel="precomputed", C=self.C, class_weight=self.class_weight)
        self.classes_ = self.svm_.fit(self.kernel_.gram / self.spread_, labels).classes_
        return self

    def propositionalize(self, X: Iterable[ArrayLike]) -> np.ndarray:
        """Each bag as the vector of its kernel values with the training bags (slide 10)."""
        check_is_fitted(self, "classes_")
        bags = packed(X, width=self.n_features_in_)
        return self.kernel_(bags._replace(z=self.scaler_.transform(bags.z)))

    def decision_function(self, X: Iterable[ArrayLike]) -> np.ndarray:
        rows = self.propositionalize(X) / self.spread_
        return self.svm_.decision_function(rows)

    def predict(self, X: Iterable[ArrayLike]) -> np.ndarray:
        rows = self.propositionalize(X) / self.spread_
        return self.svm_.predict(rows)
