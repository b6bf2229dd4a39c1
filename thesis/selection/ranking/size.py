"""How many columns to keep. Each fold orders the columns on its training rows, and its held-out rows score them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from thesis.core.scoring import SubsetScorer
from thesis.selection.proposers.discovery import Discovery
from thesis.selection.ranking import evidence

_CAUTION = 1.0  # standard errors by which a subset must be shown to lose little against any larger one
_SAFE_LOSS = 2.0  # tolerances: what "little" means there, the standard error included
_SLACK = 1.0  # standard errors by which the best of many sizes is taken to be lucky
_PRECISION = 4  # the size is sought to one part in this many
_EVERY_SIZE = 4  # up to here, all sizes are scored
_STEPS = (1, 2, 3, 5, 7, 10, 15, 31, *(4**power - 1 for power in range(3, 16)))  # large sizes cost most, differ least
_LARGEST_SIZE = 256  # or a quarter of the rows: the trees cannot show that more columns than this are needed
_MOST_UNCHECKED = 64  # columns kept on their evidence alone, when time runs out before the sizes are compared
_CLEAR = 0.01  # the false discovery rate at which some column left out shows that more should be kept
_DOUBTFUL = 0.1  # the rate at which the others are then kept too


class SizeCurve:
    """The held-out score of the first columns of each fold's order, computed at the sizes that are asked for."""

    def __init__(self, discovery: Discovery, scorer: SubsetScorer, orders: list[np.ndarray]) -> None:
        """No size between `largest` and all columns is considered, nor all of them if they are twice as many."""
        self.scorer, self.orders, self.terms, self.dataset = scorer, orders, discovery.terms, discovery.dataset
        self.time_is_up = discovery.budget.is_overdue
        self.smallest, self.columns = max(1, len(discovery.cv.included)), len(orders[0])
        largest = len(discovery.cv.included) + max(_LARGEST_SIZE, len(self.dataset.rows) // 4)
        self.largest = largest if self.columns > 2 * largest else self.columns
        self.results: dict[int, Any] = {}

    def at(self, size: int) -> Any:
        if size not in self.results:
            self.results[size] = self.scorer.score([order[:size].tolist() for order in self.orders[:-1]], self.terms)
        return self.results[size]

    def _best(self) -> Any:
        return max(self.results.values(), key=lambda result: result.score)

    def _near_best(self, size: int) -> bool:
        result, best = self.at(size), self._best()
        allowed = max(self.scorer.tolerance(best.score), _SLACK * self.scorer.standard_error(result, best))
        return best.score - result.score <= allowed

    def _safe(self, size: int) -> bool:
        result = self.at(size)
        rival = max(
            (other for more, other in self.results.items() if more > size), key=lambda t: t.score, default=result
        )
        loss = rival.score - result.score + _CAUTION * self.scorer.standard_error(result, rival)
        return self._near_best(size) and loss <= _SAFE_LOSS * self.scorer.tolerance(rival.score)

    def _smallest(self, good: Callable[[int], bool]) -> int:
        """By bisection, below the smallest good size that has been scored."""
        high = next((size for size in sorted(self.results) if size <= self.largest and good(size)), self.largest)
        low = max((size for size in self.results if size < high), default=high)
        while high - low > max(1, high // _PRECISION) and not self.time_is_up():
            middle = (low + high) // 2
            low, high = (low, middle) if good(middle) else (middle, high)
        return high

    def choose(self, own: np.ndarray, scores: np.ndarray) -> int:
        """The fewest columns that score well; more where that is safer, but none that looks like noise or a copy.

        Sizes grow until one is safe and twice as many columns do no better. `own` and `scores` are z-scores.
        """
        order, size = self.orders[-1], self.smallest
        self.at(self.columns)
        while size <= self.largest:
            if self.time_is_up():
                return _extended(self.smallest, _MOST_UNCHECKED, scores[order])
            self.at(size)
            if any(self._safe(fewer) for fewer in list(self.results) if max(2 * fewer, _EVERY_SIZE) <= size):
                break
            size = self.smallest + next(step for step in _STEPS if self.smallest + step > size)
        least, safe = self._smallest(self._near_best), self._smallest(self._safe)
        if safe <= least:
            return least
        copies = evidence.correlations(self.dataset, order[:least].tolist()).max(axis=1) >= evidence.NEAR_COPY
        return _extended(least, safe, np.where(copies, 0.0, own)[order])

    def rows(self, kept: int) -> list[tuple[int, float, float]]:
        """The size, score and standard error of every size tried, among them `kept`, powers of 2 below it, and all."""
        powers = [2**power for power in range(kept.bit_length()) if 2**power >= self.smallest]
        for size in [kept, self.columns, *(powers if not (self.results or self.time_is_up()) else [])]:
            self.at(size)
        return [(size, one.score, self.scorer.standard_error(one)) for size, one in sorted(self.results.items())]


def _extended(least: int, most: int, z_in_order: np.ndarray) -> int:
    """A size between these two that takes in the columns which do not look like noise, if some clearly do not."""
    rates = stats.false_discovery_control(2 * special.ndtr(-z_in_order[least:]))[: max(most - least, 0)]
    if not (rates < _CLEAR).any():
        return least
    return least + int(np.flatnonzero(rates < _DOUBTFUL).max()) + 1
