"""The threads of a fit, and those of the libraries below it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache, partial
from typing import Any

from sklearn import get_config, set_config
from threadpoolctl import ThreadpoolController

ParallelMap = Callable[..., Iterator[Any]]  # the built-in `map`, or a thread pool's


@cache
def _libraries() -> ThreadpoolController:
    """The loaded libraries that have threads. Finding them takes longer than a small fit, so it is done once."""
    return ThreadpoolController()


def one_thread(library: str) -> AbstractContextManager[object]:
    """Limit a library to one thread: "blas" in the whole process, or "openmp" in the calling thread."""
    return _libraries().select(user_api=library).limit(limits=1)


class _QuietBlas:
    """Keeps BLAS on one thread during a fit, where more of its threads would only spin.

    The limit holds for the whole process, and fits may overlap. So the first to begin sets it, and the last to end
    lifts it.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.limit = ExitStack()
        self.running_fits = 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.running_fits:
                self.limit.enter_context(one_thread("blas"))
            self.running_fits += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.running_fits -= 1
            if not self.running_fits:
                self.limit.close()


QUIET_BLAS = _QuietBlas()


def thread_pool(count: int) -> ThreadPoolExecutor:
    """A pool whose threads have the caller's configuration of scikit-learn."""
    return ThreadPoolExecutor(count, initializer=partial(set_config, **get_config()))
