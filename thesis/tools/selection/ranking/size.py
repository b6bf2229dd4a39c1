"""How many columns to keep. Each fold orders the columns on its training rows, and its held-out rows score them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from thesis.tools.core.numerics import NEGLIGIBLE, TINY
from thesis.tools.core.scoring import SubsetScorer
from thesis.tools.selection.evidence.likeness import NEAR_COPY, correlations
from thesis.tools.selection.evidence.weighing import ColumnEvidence
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking.user_scorer import SubsetError

# The sizes that are tried, beyond the included columns: 1, 2, 3, 4, 6, 8, 11, 16 and so on.
_GRID = np.unique(np.rint(np.sqrt(2) ** np.arange(30))).astype(int)
_LARGEST_SIZE = 256  # or a quarter of the rows: the trees cannot show that more columns than this are needed
_PROOF = 2.0  # standard errors by which more columns must win, if they show no signal themselves
_PRECISE = 1.75  # the standard error, in tolerances, at which the scores count as much as the columns' evidence
_MOST_BEYOND = 8  # the reported curve goes on to twice the kept size, but by at most about so many columns


class SizeScore(NamedTuple):
    """The cross-validated score of each fold's first `size` columns."""

    size: int
    score: float
    standard_error: float


class SizeCurve:
    """Scores the first columns of each fold's order, at the sizes that are asked for. `order` is that of all rows."""

    def __init__(
        self, discovery: Discovery, scorer: SubsetScorer, fold_orders: list[np.ndarray], order: np.ndarray
    ) -> None:
        self.dataset = discovery.dataset
        self.terms = discovery.terms
        self.budget = discovery.budget
        self.scorer = scorer
        self.fold_orders = fold_orders
        self.order = order
        self.n_included = len(discovery.cv.included)
        self.n_columns = len(order)
        self._results: dict[int, Any] = {}

    def choose(self, evidence: ColumnEvidence) -> int:
        """Start from the columns that show signal, and cut their number as far as the scores allow."""
        most = self._extend(self._count_signals(evidence))
        sizes = self._sizes_up_to(most)
        for size in sizes:  # this is the slow part, so the clock is read before each size
            if self.budget.is_overdue():
                return most
            self._result(size)
        return self._cut(sizes)

    def scores_around(self, kept: int) -> list[SizeScore]:
        """The scores of some sizes up to a little beyond `kept`, and of all columns."""
        sizes = {max(kept, 1), self.n_columns}
        if not self.budget.is_overdue():
            beyond = kept + min(kept, _MOST_BEYOND) + 1
            sizes.update(self._sizes_up_to(min(beyond, self.n_columns)))
        scores = []
        for size in sorted(sizes):
            try:
                scores.append(SizeScore(size, *self.scorer.shown(self._result(size))))
            except SubsetError:
                if size >= kept:  # fewer may be too few for the user's model, as for a PCA
                    raise
        return scores

    def _result(self, size: int) -> Any:
        """The scorer's result for this size, which is computed once."""
        if size not in self._results:
            subsets = [order[:size].tolist() for order in self.fold_orders]
            self._results[size] = self.scorer.score(subsets, self.terms)
        return self._results[size]

    def _sizes_up_to(self, most: int) -> list[int]:
        sizes = {self.n_included, *(self.n_included + _GRID).tolist(), most}
        return sorted(size for size in sizes if 0 < size <= most)

    def _loss(self, size: int, larger_size: int) -> float:
        """In standard errors, what `size` columns lose against more, beyond what is not worth having."""
        small = self._result(size)
        large = self._result(larger_size)
        loss = large.score - small.score - self.scorer.tolerance(large.score)
        least_error = NEGLIGIBLE * self.scorer.tolerance(large.score) + TINY  # a user's score may have any unit
        with np.errstate(over="ignore"):
            return loss / np.float64(self.scorer.standard_error(small, large) + least_error)

    @property
    def _limit(self) -> int:
        """The most columns that are ever chosen."""
        n_rows = len(self.dataset.rows)
        beyond_included = min(n_rows, max(_LARGEST_SIZE, n_rows // 4))
        return min(self.n_columns, self.n_included + beyond_included)

    def _count_signals(self, evidence: ColumnEvidence) -> int:
        """The number of columns that are included or may matter, with near copies counted once.

        Among more columns than rows a lack of evidence says little, so if none shows signal there, any may matter.
        """
        included = self.order[: self.n_included]
        others = self.order[self.n_included :]
        signals = others[evidence.may_matter[others]]
        if len(signals) == 0 and self.n_columns > len(self.dataset.rows):
            signals = others
        columns = [*included, *signals][: self._limit]
        with_earlier = np.tril(correlations(self.dataset, columns), -1)
        is_near_copy = (with_earlier[self.n_included :] >= NEAR_COPY).any(axis=1)
        return max(1, len(columns) - int(is_near_copy.sum()))

    def _extend(self, size: int) -> int:
        """Take larger sizes for as long as the scores prove the present one to be too small."""
        larger_sizes = [larger for larger in self._sizes_up_to(self._limit) if larger > size]
        for larger in larger_sizes:
            if self.budget.is_overdue():
                break
            if max(self._loss(size, larger), self._loss(size, self.n_columns)) < _PROOF:
                break
            size = larger
        return size

    def _cut(self, sizes: list[int]) -> int:
        """Come down from the last of the rising `sizes`, on a logarithmic scale.

        Each step between two sizes is given up in proportion to the chance that it is needless, so no lucky fold
        decides. The noisier the scores are, the less they may cut from the columns that show signal.
        """
        worst_losses = []
        for index, size in enumerate(sizes):
            larger_sizes = [*sizes[index + 1 :], self.n_columns]
            worst_losses.append(max(self._loss(size, larger) for larger in larger_sizes))
        # A step up is needed only if every smaller size falls short too.
        chance_needed = np.minimum.accumulate(special.ndtr(worst_losses))[:-1]

        largest = self._result(sizes[-1])
        errors = np.array([self.scorer.standard_error(self._result(size), largest) for size in sizes[:-1]])
        precise_error = _PRECISE * self.scorer.tolerance(largest.score) + TINY
        trust = (precise_error / np.hypot(precise_error, errors)) ** 2

        log_cut = (trust * (1 - chance_needed)) @ np.diff(np.log(sizes))
        return round(sizes[-1] * np.exp(-log_cut))
