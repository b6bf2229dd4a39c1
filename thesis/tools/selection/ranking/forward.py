"""The usual order of the columns: forward selection for a Gaussian kernel, and further down for a ridge.

Both models are heavily penalised. So with few rows a column's effect alone counts for most, and with many, what it
adds to the others. The constants here and in both models were chosen on development tables, where halving or
doubling one changes the loss by less than its noise.
"""

from collections.abc import Callable, Sequence

import numpy as np

from thesis.tools.core.fold import Fold
from thesis.tools.core.numerics import LEAST_VARIANCE, NEGLIGIBLE, means_by
from thesis.tools.core.ordering import top, without_repeats
from thesis.tools.core.sampling import sample_rows
from thesis.tools.core.terms import Term
from thesis.tools.selection.ranking.kernel import NOISE, GrowingKernel, TermPrediction
from thesis.tools.selection.ranking.ridge import GrowingRidge

_MOST_ROWS = 2000  # rare classes are taken first; so many rows give a correlation to about 0.02
_LANDMARKS = 128  # of the kernel on all rows; a fold gets half as many
_RIDGE_SHARE = 0.5  # this share of the ridge's gain is added to the kernel's
_SHORTLIST = 4  # at each step, the kernel is fitted for so many columns from each source
_KERNEL_STEPS = 16  # columns that the kernel chooses
_STEPS = 100  # columns that are ordered in all; beyond them, the order hardly matters to any model
_ROWS_FOR_TREES = 300  # with more rows for each output, the trees' gains are steadier than the ridge's
_DECIMALS = 9  # gains are rounded before they are compared, since their last bits differ between CPUs

Move = tuple[int, ...]  # columns that are added in one step


class ForwardSelection:
    """Orders the columns of `pool` on a fold's training rows. `tree_gains` (d,) are those of the boosted trees.

    The models and the moves number the columns by their positions in the pool.
    """

    def __init__(self, fold: Fold, pool: list[int], terms: Sequence[Term], tree_gains: np.ndarray) -> None:
        rows, weight = _sample_rows(fold)
        Z = _standardised_columns(fold.codes(pool, rows).T, weight)
        Y = _standardised_outputs(fold.outputs[rows], weight)
        predictions = []
        for term in terms:
            members = {pool.index(column) for column in term.columns}
            cell_means = means_by(term.cells[fold.train[rows]], Y, weight, NOISE)
            predictions.append(TermPrediction(members, cell_means))
        n_landmarks = _LANDMARKS // 2 if len(fold.test) else _LANDMARKS

        self.pool = pool
        self.ridge = GrowingRidge(Z, Y, weight)
        self.kernel = GrowingKernel(Z, Y, weight, predictions, n_landmarks)
        self.tree_shares = tree_gains[pool] / (tree_gains.sum() + NEGLIGIBLE)
        self.tree_weight = (len(fold.train) / Y.shape[1] / _ROWS_FOR_TREES) ** 2
        self.runners_up: list[Move] = []  # of the kernel's last step

    def run(self, n_included: int, is_overdue: Callable[[], bool]) -> None:
        """Take the pool's first `n_included` columns, then the kernel's choices while they help, then the ridge's."""
        self._add(tuple(range(n_included)))
        while self._can_grow(n_included + _KERNEL_STEPS) and not is_overdue():
            gain = self._kernel_step()
            if not gain > 0:
                break
        while self._can_grow(n_included + _STEPS):
            self._ridge_step()

    @property
    def chosen(self) -> list[int]:
        """The data set's columns that were added, in order."""
        return [self.pool[position] for position in self.kernel.chosen]

    @property
    def copies(self) -> list[int]:
        """The data set's columns that were passed over as exact copies of chosen ones."""
        is_copy = self.ridge.is_spent.copy()
        is_copy[self.kernel.chosen] = False
        return [self.pool[position] for position in np.flatnonzero(is_copy)]

    def _can_grow(self, most: int) -> bool:
        return len(self.kernel.chosen) < most and not self.ridge.is_spent.all()

    def _add(self, move: Move) -> None:
        for position in move:
            self.ridge.add(position)
            self.kernel.add(position)

    def _kernel_step(self) -> float:
        """Make the move that the kernel and the ridge together like best, and return the kernel's gain from it."""
        current = self.kernel.fit()
        moves = self._shortlist(self.kernel.slopes(current))
        kernel_gains = {move: self.kernel.gain(current, move) for move in moves}
        ridge_gains = _RIDGE_SHARE * self.ridge.gains

        def merit(move: Move) -> float:
            return round(kernel_gains[move] + ridge_gains[list(move)].mean(), _DECIMALS)

        ranked = sorted(moves, key=merit, reverse=True)
        best = ranked[0]
        self.runners_up = ranked[1:]
        self._add(best)
        return kernel_gains[best]

    def _ridge_step(self) -> None:
        merits = self.ridge.gains + self.tree_weight * self.tree_shares
        self._add(tuple(self._best_unspent(merits, 1)))

    def _shortlist(self, slopes: np.ndarray) -> list[Move]:
        """The moves that are worth a fit of the kernel, each listed once."""
        favourites = without_repeats(
            self._best_unspent(self.ridge.gains, _SHORTLIST),
            self._best_unspent(slopes, _SHORTLIST),
            self._best_unspent(self.tree_shares, _SHORTLIST),
        )
        moves: list[Move] = [(position,) for position in favourites]
        moves += self.runners_up[:_SHORTLIST]
        moves.append(tuple(self._best_unspent(self.tree_shares, 2)))  # the trees' best two may only work as a pair
        for term in self.kernel.terms:
            missing = term.columns - set(self.kernel.chosen)
            moves.append(tuple(sorted(missing, key=lambda position: -self.tree_shares[position])))
        return [move for move in dict.fromkeys(moves) if self._is_possible(move)]

    def _is_possible(self, move: Move) -> bool:
        return len(move) > 0 and not self.ridge.is_spent[list(move)].any()

    def _best_unspent(self, values: np.ndarray, count: int) -> list[int]:
        is_spent = self.ridge.is_spent
        best = top(np.where(is_spent, -np.inf, values.round(_DECIMALS)), count)
        return [position for position in best if not is_spent[position]]


def _sample_rows(fold: Fold) -> tuple[np.ndarray, np.ndarray]:
    """Some of the training rows, and weights for them that add up to their effective number.

    Many classes keep their true shares here: to weight up the small ones would leave few effective rows.
    """
    rows, counts = sample_rows(fold.dataset.label[fold.train], _MOST_ROWS)
    has_many_classes = len(fold.mean) > 1
    weight = fold.dataset.given_weight[fold.train] if has_many_classes else fold.weight
    weight = weight[rows] * counts
    weight *= weight.sum() / (weight**2).sum()
    return rows, weight


def _weighted_mean(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return weight @ values / weight.sum()


def _standardised_columns(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Centred, with a variance of 1 in each column."""
    centred = values - _weighted_mean(values, weight)
    return centred / np.sqrt(_weighted_mean(centred**2, weight) + LEAST_VARIANCE)


def _standardised_outputs(outputs: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Centred, with variances that sum to 1."""
    centred = outputs - _weighted_mean(outputs, weight)
    return centred / np.sqrt(_weighted_mean(centred**2, weight).sum() + LEAST_VARIANCE)
