"""The clock of a fit: when to stop, and how Ctrl-C reaches its threads."""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
from numba.core import event

from thesis.tools.core.threads import QUIET_BLAS, ParallelMap, threads

_CLOSING_SECONDS = 0.3  # kept back for ranking what the search found, or a quarter of a shorter budget
_SECONDS_AFTER_CTRL_C = 1.0  # about as long as one waits before pressing it again
_ANNOUNCEMENT = "fuse-thesis is compiling its loops. That can take a minute, and the result is kept for later runs."


class Budget(event.Listener):
    """Says when to stop, and carries Ctrl-C to the threads. Compiling is announced, and is not counted."""

    announced = "THESIS_COMPILE_QUIETLY" in os.environ  # once in a process, and never under `thesis figures`

    def __init__(self, seconds: float | None = None, parallel_map: ParallelMap = map) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self.map = parallel_map
        self.reserved = min(0.25 * self.seconds, _CLOSING_SECONDS)
        self.cut_short = False  # whether some stage had to end early
        self._started = time.perf_counter()
        self._compiling_since = 0.0
        self._compilers = 0  # a function compiles its callees, so these nest

    def elapsed(self) -> float:
        return (self._compiling_since if self._compilers else time.perf_counter()) - self._started

    def reserve(self, seconds: float) -> None:
        """Keep more time back for the closing work, but at most half of the budget."""
        self.reserved = max(self.reserved, min(seconds, 0.5 * self.seconds))

    def interrupt(self) -> None:
        """End the search at once, and leave a moment for the closing work."""
        self.reserved = max(self.reserved, _SECONDS_AFTER_CTRL_C)
        self.seconds = min(self.seconds, self.elapsed() + _SECONDS_AFTER_CTRL_C)

    def time_is_up(self, share: float = 1.0) -> bool:
        """Whether a stage must end that may use this share of the time for searching."""
        is_up = self.elapsed() >= share * (self.seconds - self.reserved)
        self.cut_short |= is_up
        return is_up

    def is_overdue(self) -> bool:
        """Whether even the closing work must be cut short."""
        return self.elapsed() >= self.seconds + _CLOSING_SECONDS

    def on_start(self, _: event.Event) -> None:
        if not Budget.announced:
            Budget.announced = True
            print(_ANNOUNCEMENT, file=sys.stderr, flush=True)
        if not self._compilers:
            self._compiling_since = time.perf_counter()
        self._compilers += 1

    def on_end(self, _: event.Event) -> None:
        if self._compilers == 1:
            self._started += time.perf_counter() - self._compiling_since
        self._compilers = max(0, self._compilers - 1)


@contextmanager
def spending(seconds: float | None = None, n_jobs: int | None = 1) -> Iterator[Budget]:
    """The budget of one fit, whose `map` runs on `n_jobs` threads."""
    jobs = min(joblib.effective_n_jobs(n_jobs), os.cpu_count() or 1)
    with QUIET_BLAS, threads(jobs) as pool:
        budget = Budget(seconds, map if jobs == 1 else pool.map)
        with event.install_listener("numba:compile", budget):
            yield budget
