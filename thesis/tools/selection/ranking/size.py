"""How many columns to keep. Each fold orders the columns on its training rows, and its held-out rows score them."""

from functools import cache

import numpy as np
from scipy import special

from thesis.tools.core.scoring import SubsetScorer
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking import evidence

_GRID = np.unique(np.rint(np.sqrt(2) ** np.arange(30))).astype(int)  # of sizes, beyond the included columns
_LARGEST_SIZE = 256  # or a quarter of the rows: the trees cannot show that more columns than this are needed
_PROOF = 2.0  # standard errors by which more columns must win, if they show no signal of their own
_PRECISE = 1.75  # the standard error, in tolerances, at which the scores count as much as the columns' evidence


class SizeCurve:
    """The cross-validated score of the first columns of each fold's order, at the sizes that are asked for."""

    def __init__(self, discovery: Discovery, scorer: SubsetScorer, orders: list[np.ndarray]) -> None:
        self.scorer, self.order, self.dataset = scorer, orders[-1], discovery.dataset
        self.is_late, self.included = discovery.budget.is_overdue, len(discovery.cv.included)
        self.at = cache(lambda size: scorer.score([own[:size].tolist() for own in orders[:-1]], discovery.terms))

    def _sizes(self, most: int) -> list[int]:
        sizes = {self.included, *(self.included + _GRID).tolist(), most}
        return sorted(size for size in sizes if 0 < size <= most)

    def _loss(self, size: int, more: int) -> float:
        """In standard errors, what `size` columns lose against `more`, beyond what is not worth having."""
        small, large = self.at(size), self.at(more)
        loss = large.score - small.score - self.scorer.tolerance(large.score)
        return loss / (self.scorer.standard_error(small, large) + 1e-9)

    def _most(self, found: evidence.Evidence) -> int:
        """The columns that may matter, near copies counted once; and more, while the scores prove that to be too few.

        Among more columns than rows, a lack of evidence says little, so then as many are allowed as there are rows.
        """
        columns, rows = len(self.order), len(self.dataset.rows)
        limit = min(columns, self.included + min(rows, max(_LARGEST_SIZE, rows // 4)))
        others = self.order[self.included :]
        signals = (
            others[found.may_matter[others]] if found.may_matter[others].any() else others[: columns * (columns > rows)]
        )
        first = [*self.order[: self.included], *signals][:limit]
        likeness = np.tril(evidence.correlations(self.dataset, first), -1)[self.included :]
        most = max(1, len(first) - int((likeness >= evidence.NEAR_COPY).any(axis=1).sum()))
        for more in self._sizes(limit):
            if more > most:
                if self.is_late() or max(self._loss(most, more), self._loss(most, columns)) < _PROOF:
                    break
                most = more
        return most

    def choose(self, found: evidence.Evidence) -> int:
        """Each step up in size is taken in proportion to the chance that it is needed, so no lucky fold decides.

        The noisier the scores are, the less they may cut from the columns that show signal.
        """
        most, columns = self._most(found), len(self.order)
        sizes = self._sizes(most)
        for size in sizes:
            if self.is_late():
                return most
            self.at(size)
        losses = [max(self._loss(size, more) for more in [*sizes[k + 1 :], columns]) for k, size in enumerate(sizes)]
        needed = np.minimum.accumulate(special.ndtr(losses))[:-1]
        errors = np.array([self.scorer.standard_error(self.at(size), self.at(most)) for size in sizes[:-1]])
        tolerance = _PRECISE * self.scorer.tolerance(self.at(most).score) + 1e-12
        trust = tolerance**2 / (tolerance**2 + errors**2)
        return round(most * np.exp(-trust * (1 - needed) @ np.diff(np.log(sizes))))

    def rows(self, kept: int) -> list[tuple[int, float, float]]:
        """The size, score and standard error of some sizes up to a little beyond `kept`, and of all columns."""
        sizes = [] if self.is_late() else self._sizes(min(kept + min(kept, 8) + 1, len(self.order)))
        return [(size, *self.scorer.shown(self.at(size))) for size in sorted({*sizes, kept or 1, len(self.order)})]
