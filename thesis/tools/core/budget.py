"""The clock of a fit: when to stop, and how Ctrl-C reaches its threads."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
from numba.core import event

from thesis.tools.core.threads import QUIET_BLAS, ParallelMap, thread_pool

_CLOSING_SECONDS = 0.3  # kept back for ranking what the search found
_CLOSING_SHARE = 0.25  # of a budget too short to spare those seconds
_MOST_RESERVED_SHARE = 0.5  # of the budget, so that the search always gets the other half
_SECONDS_AFTER_CTRL_C = 1.0  # about as long as one waits before pressing it again
_ANNOUNCEMENT = "fuse-thesis is compiling its loops. That can take a minute, and the result is kept for later runs."


class Budget(event.Listener):
    """Says when to stop. Every thread of a fit asks it, which is how Ctrl-C reaches them.

    Its `seconds` are shared between the search and the closing work, for which `reserved` of them are kept back. It
    listens to numba, so that compiling is announced to the user and is not counted.
    """

    announced = "THESIS_COMPILE_QUIETLY" in os.environ  # once in a process, and never under `thesis figures`

    def __init__(self, seconds: float | None = None, parallel_map: ParallelMap = map) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self.map = parallel_map
        self.reserved = min(_CLOSING_SHARE * self.seconds, _CLOSING_SECONDS)
        self.cut_short = False  # whether some stage had to end early
        self._started = time.perf_counter()
        self._compiling_since = 0.0
        self._compilations = 0  # under way. A function compiles its callees, so these nest

    def elapsed(self) -> float:
        """The seconds since the start. The clock stands still while numba compiles."""
        now = self._compiling_since if self._compilations else time.perf_counter()
        return now - self._started

    def reserve(self, seconds: float) -> None:
        """Keep more time back for the closing work, but at most half of the budget."""
        affordable = min(seconds, _MOST_RESERVED_SHARE * self.seconds)
        self.reserved = max(self.reserved, affordable)

    def interrupt(self) -> None:
        """End the search at once, and leave a moment for the closing work."""
        self.reserved = max(self.reserved, _SECONDS_AFTER_CTRL_C)
        self.seconds = min(self.seconds, self.elapsed() + _SECONDS_AFTER_CTRL_C)

    def time_is_up(self, share: float = 1.0) -> bool:
        """Whether a stage must end, given the `share` of the search's time by which it should be done."""
        search_seconds = self.seconds - self.reserved
        is_up = self.elapsed() >= share * search_seconds
        if is_up:
            self.cut_short = True
        return is_up

    def is_overdue(self) -> bool:
        """Whether even the closing work must be cut short."""
        return self.elapsed() >= self.seconds + _CLOSING_SECONDS

    def on_start(self, _: event.Event) -> None:
        """Numba calls this when it begins to compile a function."""
        if not Budget.announced:
            Budget.announced = True
            print(_ANNOUNCEMENT, file=sys.stderr, flush=True)
        if not self._compilations:
            self._compiling_since = time.perf_counter()
        self._compilations += 1

    def on_end(self, _: event.Event) -> None:
        """Numba calls this when it has finished one."""
        if self._compilations == 1:
            self._started += time.perf_counter() - self._compiling_since
        self._compilations = max(0, self._compilations - 1)


@contextmanager
def fit_budget(seconds: float | None = None, n_jobs: int | None = 1) -> Iterator[Budget]:
    """The budget of one fit, whose `map` runs on `n_jobs` threads."""
    n_threads = min(joblib.effective_n_jobs(n_jobs), os.cpu_count() or 1)
    with QUIET_BLAS, thread_pool(n_threads) as pool:
        parallel_map: ParallelMap = map if n_threads == 1 else pool.map
        budget = Budget(seconds, parallel_map)
        with event.install_listener("numba:compile", budget):
            yield budget
