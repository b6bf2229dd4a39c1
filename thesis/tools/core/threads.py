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
    """Finding them takes longer than a small fit."""
    return ThreadpoolController()


def one_thread(library: str) -> AbstractContextManager[object]:
    """For "blas", in the whole process; for "openmp", in the calling thread."""
    return _libraries().select(user_api=library).limit(limits=1)


class _QuietBlas:
    """BLAS on one thread, from the first of some overlapping fits to the last. Its own threads would only spin."""

    lock, limit, fits = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.fits:
                self.limit.enter_context(one_thread("blas"))
            self.fits += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.fits -= 1
            if not self.fits:
                self.limit.close()


QUIET_BLAS = _QuietBlas()


def threads(count: int) -> ThreadPoolExecutor:
    """A pool whose threads have the caller's configuration of scikit-learn."""
    return ThreadPoolExecutor(count, initializer=partial(set_config, **get_config()))
