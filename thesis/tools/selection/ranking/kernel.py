"""The usual order of the columns: forward selection for a Gaussian kernel, and further down for a ridge.

The kernel sees curves and interactions, as the thesis's neighbours and its SVM do. Both models are heavily
penalised, so with few rows a column's own effect counts for most, and with many, what it adds to the others.
The constants were chosen on development tables, where halving or doubling one changes the loss by less than its noise.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from thesis.tools.core.fold import Fold, means_by
from thesis.tools.core.ordering import interleave_classes, joined, top
from thesis.tools.core.terms import Term

_ROWS = 2000  # rare classes first. They give a correlation to about 0.02
_LANDMARKS = 128  # rows whose kernels stand in for those of all (Nyström's method). A fold gets half as many
_GRID = 8  # values in a standard deviation, to which the kernel rounds
_GAMMA, _UNSEEN = 0.25, 3  # the kernel is exp(-γ d² / (columns + 3)), so the first few columns act almost linearly
_NOISE = 2.0  # the variance that the kernel leaves to noise, as a multiple of its own
_MOST_DETAIL = 4  # more classes lie in smaller regions, so γ rises and the noise falls, by up to this factor
_RIDGE_ROWS, _LEAST_RIDGE = 150, 0.03  # the ridge's penalty, in a column's variances, is 150 / rows + 0.03
_RIDGE_SHARE = 0.5  # of its gain, which is added to the kernel's
_SHORTLIST = 4  # columns from each source, for which the kernel is fitted at each step
_KERNEL_STEPS, _STEPS = 16, 100  # beyond these, the order hardly matters to any model
_ROWS_FOR_TREES = 300  # for each output. With more, the trees' gains are steadier than the ridge's
_COPY = 0.9995  # the correlation of one column with another in other units

Prediction = tuple[set[int], np.ndarray]  # a term's columns, and what it predicts


class Ridge:
    """What each of the columns of Z would add, kept up to date by a pivoted Cholesky factorisation."""

    def __init__(self, Z: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> None:
        self.Z, self.share, self.penalty = Z, weight / weight.sum(), _LEAST_RIDGE + _RIDGE_ROWS / weight.sum()
        self.left, self.variance = Z.T @ (Y * self.share[:, None]), np.full(Z.shape[1], 1 + self.penalty)
        self.factors, self.is_spent = np.zeros((0, Z.shape[1])), np.zeros(Z.shape[1], bool)

    @property
    def gains(self) -> np.ndarray:
        return (self.left**2).sum(axis=1) / self.variance

    def add(self, f: int) -> None:
        """Its exact copies are spent with it."""
        correlations, pivot = self.Z[:, f] * self.share @ self.Z, np.sqrt(self.variance[f])
        factor = (correlations - self.factors[:, f] @ self.factors) / pivot
        self.left -= np.outer(factor, self.left[f] / pivot)
        self.variance, self.factors = np.maximum(self.variance - factor**2, self.penalty), np.r_[self.factors, [factor]]
        self.is_spent |= np.abs(correlations) >= _COPY
        self.is_spent[f] = True


class Kernel:
    """A Gaussian process on some columns of Z. A term takes part once all its columns do."""

    def __init__(self, Z: np.ndarray, Y: np.ndarray, weight: np.ndarray, terms: list[Prediction], marks: int) -> None:
        self.Z, self.root, self.terms, self.chosen = Z, np.sqrt(weight)[:, None], terms, list[int]()
        self.detail = np.clip(Y.shape[1] - 1, 1, _MOST_DETAIL)
        self.Y, self.marks, self.distances = Y * self.root, Z[:marks], np.zeros((len(Z), min(len(Z), marks)))
        self.squares, self.gaps = Z**2, cache(self._gaps)

    def _gaps(self, f: int) -> tuple[np.ndarray, np.ndarray]:
        """The squared gaps from a column's few rounded values to the landmarks, and each row's place among those."""
        values, place = np.unique(np.rint(self.Z[:, f] * _GRID) / _GRID, return_inverse=True)
        return (values[:, None] - values[place[: len(self.marks)]]) ** 2, place

    def _fit(self, gaussian: np.ndarray, columns: set[int]) -> tuple[float, np.ndarray, np.ndarray]:
        """The log-evidence for each cell of Y, the features, and their Cholesky factor."""
        kernel = gaussian + 1
        for members, prediction in self.terms:
            if members <= columns:
                kernel += prediction @ prediction[: len(self.marks)].T
        prior = _NOISE / self.detail * (kernel[: len(self.marks)] + 1e-6 * np.eye(kernel.shape[1]))
        kernel *= self.root
        factor = np.linalg.cholesky(kernel.T @ kernel + prior)
        explained = (solve_triangular(factor, kernel.T @ self.Y, lower=True, check_finite=False) ** 2).sum()
        flexibility = 2 * np.log(np.diag(factor) / np.diag(np.linalg.cholesky(prior))).sum() / (self.root**2).sum()
        return -np.log((self.Y**2).sum() - explained + 1e-9) - flexibility, kernel, factor

    def gains(self, moves: Callable[[np.ndarray], list[tuple[int, ...]]]) -> dict[tuple[int, ...], float]:
        """What each move gains for each column that it adds. `moves` lists them, given each column's slope."""
        gamma, chosen = _GAMMA * self.detail / (len(self.chosen) + 1 + _UNSEEN), set(self.chosen)
        gaussian, marks = np.exp(-gamma * self.distances), self.marks
        before, kernel, factor = self._fit(gaussian, chosen)
        coefficients = cho_solve((factor, True), kernel.T @ self.Y)
        pull = (self.Y - kernel @ coefficients) * self.root @ coefficients.T * gaussian
        slopes = 2 * (pull.T @ self.Z * marks).sum(axis=0)
        slopes -= pull.sum(axis=1) @ self.squares + pull.sum(axis=0) @ marks**2
        gains = {}
        for move in moves(slopes):
            after = math.prod((np.exp(-gamma * gaps)[place] for gaps, place in map(self.gaps, move)), start=gaussian)
            gains[move] = (self._fit(after, chosen.union(move))[0] - before) / len(move)
        return gains

    def add(self, f: int) -> None:
        self.chosen.append(f)
        gaps, place = self.gaps(f)
        self.distances += gaps[place]


def _standardised(x: np.ndarray, weight: np.ndarray, axis: int | None) -> np.ndarray:
    x = x - weight @ x / weight.sum()
    variance = weight @ x**2 / weight.sum()
    return x / np.sqrt((variance if axis == 0 else variance.sum()) + 1e-12)


def forward(
    fold: Fold, pool: list[int], first: int, terms: Sequence[Term], gains: np.ndarray, is_late: Callable[[], bool]
) -> tuple[list[int], list[int]]:
    """The best columns of `pool` in order, from its `first` few on; and their exact copies. `gains` are the trees'.

    Many classes keep their true shares here: to weight up the small ones would leave few effective rows.
    """
    label = fold.dataset.label[fold.train]
    rows = np.sort(interleave_classes(label)[:_ROWS])
    weight = (fold.weight if len(fold.mean) == 1 else fold.dataset.given_weight[fold.train])[rows]
    weight = weight * np.bincount(label)[label[rows]] / np.bincount(label[rows])[label[rows]]
    weight *= weight.sum() / (weight**2).sum()  # they add up to the effective number of rows
    Z, Y = _standardised(fold.codes(pool, rows).T, weight, 0), _standardised(fold.outputs[rows], weight, None)
    predictions = [
        (set(map(pool.index, term.columns)), means_by(term.cells[fold.train[rows]], Y, weight, _NOISE))
        for term in terms
    ]
    ridge, shares = Ridge(Z, Y, weight), gains[pool] / (gains.sum() + 1e-9)
    kernel = Kernel(Z, Y, weight, predictions, _LANDMARKS // 2 if len(fold.test) else _LANDMARKS)
    tried: list[tuple[int, ...]] = []

    def best(values: np.ndarray, count: int) -> list[int]:
        return [f for f in top(np.where(ridge.is_spent, -np.inf, values.round(9)), count) if not ridge.is_spent[f]]

    def moves(slopes: np.ndarray) -> list[tuple[int, ...]]:
        """What the ridge, the kernel and the trees favour; the last runners-up; the trees' pair; each term's rest."""
        singles = joined(*(best(values, _SHORTLIST) for values in (ridge.gains, slopes, shares)))
        rests = [tuple(sorted(members - {*kernel.chosen}, key=lambda f: -shares[f])) for members, _ in predictions]
        listed = dict.fromkeys([*zip(singles), *tried[:_SHORTLIST], tuple(best(shares, 2)), *rests])
        return [move for move in listed if move and not ridge.is_spent[list(move)].any()]

    move, is_rising = tuple(range(first)), True
    while True:
        for f in move:
            ridge.add(f)
            kernel.add(f)
        if ridge.is_spent.all() or len(kernel.chosen) >= first + _STEPS:
            break
        if is_rising and len(kernel.chosen) < first + _KERNEL_STEPS and not is_late():
            found, linear = kernel.gains(moves), _RIDGE_SHARE * ridge.gains
            move, *tried = sorted(found, key=lambda move: -round(found[move] + linear[list(move)].mean(), 9))
            is_rising = found[move] > 0
        else:
            move = tuple(best(ridge.gains + (len(label) / Y.shape[1] / _ROWS_FOR_TREES) ** 2 * shares, 1))
    copies = set(np.flatnonzero(ridge.is_spent)) - set(kernel.chosen)
    return [pool[f] for f in kernel.chosen], [pool[f] for f in copies]
