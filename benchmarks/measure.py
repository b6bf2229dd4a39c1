"""Clocks and memory gauges, for the benchmarks."""

import os
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

MEGABYTE = 1e6
_SAMPLE_SECONDS = 0.01  # less than it takes to fill 100 MB, so that no large array is missed


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result of `work(*args)`, and the seconds that it took by the clock on the wall."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        started = time.perf_counter()
        result = work(*args)
        return result, round(time.perf_counter() - started, 6)


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def cpu_timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result of `work(*args)` with BLAS and OpenMP on one thread, and its CPU seconds, subprocesses included."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        started = _cpu_seconds()
        result = work(*args)
        return result, round(_cpu_seconds() - started, 4)


def watched(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The result of `work(*args)`, and the sampled peak of this process's resident megabytes meanwhile."""
    import psutil

    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            samples.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        result = work(*args)
    finally:
        done.set()
    return result, round(max(*samples, process.memory_info().rss) / MEGABYTE, 1)


def in_new_process(work: Callable[..., Any], *args: Any) -> Any:
    """So that the memory measured is this work's alone, with the interpreter's."""
    with ProcessPoolExecutor(1) as pool:  # not the standard one, which cannot start from a notebook
        return pool.submit(work, *args).result()
