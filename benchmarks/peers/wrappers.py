"""Wrapper rewards: how well a model on a subset of the columns predicts a training row that is left out."""

import numpy as np
from scipy import linalg

from thesis.compute.scaling import standardise

MODELS = ("neighbours", "linear")
_NEIGHBOURS = 5  # the thesis's k, and scikit-learn's default
_PENALTY = 1.0  # of the ridge classifier; scikit-learn's default
_SIZE_WEIGHT = 0.01  # of the share of columns left out: enough to prefer the smaller of two equally good subsets
_STEPS = 256  # in a standard deviation. Values are whole numbers, so that distances are exact on any CPU


def _balanced_accuracy(y: np.ndarray, votes: np.ndarray) -> float:
    rows = np.bincount(y)
    return float(np.mean(np.bincount(y, votes.argmax(axis=1) == y)[rows > 0] / rows[rows > 0]))


class Wrapper:
    """Call it with a subset for its reward. `error` refits on the training rows, and tests on the others."""

    def __init__(self, model: str, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> None:
        self.votes = {"neighbours": self._neighbours, "linear": self._ridge}[model]
        self.train, self.test = (np.rint(_STEPS * standardise(X[rows], X[train])).T.copy() for rows in (train, test))
        y = np.unique(y, return_inverse=True)[1]
        self.y, self.y_test, self.classes = y[train], y[test], np.eye(y.max() + 1)[y[train]]

    def __call__(self, subset: np.ndarray) -> float:
        accuracy = _balanced_accuracy(self.y, self.votes(self.train[subset].T, None))
        return (1 - _SIZE_WEIGHT) * accuracy + _SIZE_WEIGHT * (1 - len(subset) / len(self.train))

    def error(self, subset: np.ndarray) -> float:
        return 1 - _balanced_accuracy(self.y_test, self.votes(self.train[subset].T, self.test[subset].T))

    def _neighbours(self, Z: np.ndarray, new: np.ndarray | None) -> np.ndarray:
        """Equal distances go to the earlier row, so the rows must be shuffled."""
        distances = (Z if new is None else new) @ Z.T
        distances *= -2
        distances += (Z * Z).sum(axis=1) + np.arange(len(Z)) / 2 ** len(Z).bit_length()
        if new is None:
            np.fill_diagonal(distances, np.inf)
        return self.classes[distances.argpartition(_NEIGHBOURS)[:, :_NEIGHBOURS]].sum(axis=1)

    def _ridge(self, Z: np.ndarray, new: np.ndarray | None) -> np.ndarray:
        """Least squares on the classes' indicators. One fit gives every left-out prediction, by the leverages."""
        Z = (Z - (centre := Z.mean(axis=0))) / _STEPS
        if Z.shape[1] < len(Z):
            solved = linalg.inv(Z.T @ Z + _PENALTY * np.eye(Z.shape[1])) @ Z.T
        else:
            solved = Z.T @ linalg.inv(Z @ Z.T + _PENALTY * np.eye(len(Z)))
        votes = (Z if new is None else (new - centre) / _STEPS) @ (solved @ self.classes) + self.classes.mean(axis=0)
        if new is not None:
            return votes
        leverage = np.einsum("ij,ji->i", Z, solved) + 1 / len(Z)
        return self.classes - (self.classes - votes) / (1 - leverage[:, None])
