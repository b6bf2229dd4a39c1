"""How many columns to keep. Each fold orders the columns on its training rows, and its held-out rows score them."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

_CAUTION = 1.0  # standard errors by which a subset must be shown to lose little against any larger one
_SAFE_LOSS = 2.0  # tolerances: what "little" means there, the standard error included
_SLACK = 1.0  # standard errors by which the best of many sizes is taken to be lucky
_PRECISION = 4  # the size is sought to one part in this many
_EVERY_SIZE = 4  # up to here, all sizes are scored
_STEPS = (1, 2, 3, 5, 7, 10, 15, 31, *(4**power - 1 for power in range(3, 16)))  # large sizes cost most, differ least


class Referee(Protocol):
    """What cross-validates subsets: the boosted trees, or the user's own model. A trial has a `score`."""

    def standard_error(self, trial: Any, other: Any = None) -> float: ...

    def tolerance(self, score: float) -> float: ...


class Size(NamedTuple):
    least: int  # the fewest columns that score about as well as the best size
    safe: int  # the fewest that are also shown to lose little against more columns, or all


class Curve:
    """The held-out score of the first columns of each fold's order, computed at the sizes that are asked for."""

    def __init__(
        self, referee: Referee, trial_at: Callable[[int], Any], smallest: int, columns: int, largest: int
    ) -> None:
        """No size between `largest` and all `columns` is considered, nor all of them if they are twice as many."""
        self.referee, self.trial_at = referee, trial_at
        self.smallest, self.columns = smallest, columns
        self.largest = largest if columns > 2 * largest else columns
        self.trials: dict[int, Any] = {}

    def at(self, size: int) -> Any:
        if size not in self.trials:
            self.trials[size] = self.trial_at(size)
        return self.trials[size]

    def _best(self) -> Any:
        return max(self.trials.values(), key=lambda trial: trial.score)

    def _near_best(self, size: int) -> bool:
        trial, best = self.at(size), self._best()
        allowed = max(self.referee.tolerance(best.score), _SLACK * self.referee.standard_error(trial, best))
        return best.score - trial.score <= allowed

    def _safe(self, size: int) -> bool:
        trial = self.at(size)
        rival = max((other for more, other in self.trials.items() if more > size), key=lambda t: t.score, default=trial)
        loss = rival.score - trial.score + _CAUTION * self.referee.standard_error(trial, rival)
        return self._near_best(size) and loss <= _SAFE_LOSS * self.referee.tolerance(rival.score)

    def _smallest(self, good: Callable[[int], bool], hurry: Callable[[], bool]) -> int:
        """By bisection, below the smallest good size that has been scored."""
        high = next((size for size in sorted(self.trials) if size <= self.largest and good(size)), self.largest)
        low = max((size for size in self.trials if size < high), default=high)
        while high - low > max(1, high // _PRECISION) and not hurry():
            middle = (low + high) // 2
            low, high = (low, middle) if good(middle) else (middle, high)
        return high

    def choose(self, hurry: Callable[[], bool]) -> Size | None:
        """Score growing sizes until one is safe and twice as many columns do no better. None if time runs out."""
        self.at(self.columns)
        size = self.smallest
        while size <= self.largest:
            if hurry():
                return None
            self.at(size)
            if any(self._safe(fewer) for fewer in list(self.trials) if max(2 * fewer, _EVERY_SIZE) <= size):
                break
            size = self.smallest + next(step for step in _STEPS if self.smallest + step > size)
        least = self._smallest(self._near_best, hurry)
        return Size(least, max(least, self._smallest(self._safe, hurry)))

    def rows(self) -> list[tuple[int, float, float]]:
        """The size, score and standard error of every trial so far."""
        return [(size, trial.score, self.referee.standard_error(trial)) for size, trial in sorted(self.trials.items())]
