"""The time budget of a fit, which also carries Ctrl-C to the threads that do the work."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event

ParallelMap = Callable[..., Iterator[Any]]  # the built-in `map`, or a thread pool's

_CLOSING_SECONDS = 0.3  # kept back for ranking what the search found, or a quarter of a shorter budget
_ANNOUNCEMENT = "FUSE is compiling its loops. That can take a minute, and the result is kept for later runs."


class Clock(event.Listener):
    """Says when to stop. While it listens to numba, it announces compiling and does not count that time."""

    announced = False  # in this process

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = math.inf if seconds is None else seconds
        self.reserved = min(0.25 * self.seconds, _CLOSING_SECONDS)
        self._started = time.perf_counter()
        self._compiling_since = 0.0
        self._compilers = 0  # a function compiles its callees, so these nest

    def elapsed(self) -> float:
        return (self._compiling_since if self._compilers else time.perf_counter()) - self._started

    def reserve(self, seconds: float) -> None:
        """Keep more time back for the closing work, but at most half of the budget."""
        self.reserved = max(self.reserved, min(seconds, 0.5 * self.seconds))

    def interrupt(self) -> None:
        self.seconds = min(self.seconds, self.elapsed())

    def due(self) -> bool:
        """Whether searching must end."""
        return self.elapsed() >= self.seconds - self.reserved

    def late(self) -> bool:
        """Whether even the closing work must be cut short."""
        return self.elapsed() >= self.seconds + _CLOSING_SECONDS

    def on_start(self, _: event.Event) -> None:
        if not Clock.announced:
            Clock.announced = True
            print(_ANNOUNCEMENT, file=sys.stderr, flush=True)
        if not self._compilers:
            self._compiling_since = time.perf_counter()
        self._compilers += 1

    def on_end(self, _: event.Event) -> None:
        if self._compilers == 1:
            self._started += time.perf_counter() - self._compiling_since
        self._compilers = max(0, self._compilers - 1)
