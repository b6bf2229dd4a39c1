"""Clocks, memory gauges and the machine's name, for the benchmarks."""

import contextlib
import ctypes
import multiprocessing
import os
import platform
import re
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

MEGABYTE = 1e6


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.processor() or platform.machine()}, {os.cpu_count()} cores"


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        started = time.perf_counter()
        result = work(*args)
        return result, round(time.perf_counter() - started, 6)


def watched(work: Callable[..., Any], *args: Any) -> tuple[Any, float, float, float]:
    """The result, the seconds, and this process's resident megabytes before and at their sampled peak."""
    import psutil

    with contextlib.suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)  # or memory freed by earlier work would hide what this work takes
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(0.01):
            samples.append(process.memory_info().rss)

    threading.Thread(target=sample, daemon=True).start()
    try:
        result, seconds = timed(work, *args)
    finally:
        done.set()
    return result, seconds, round(samples[0] / MEGABYTE, 1), round(max(samples) / MEGABYTE, 1)


def in_new_process(work: Callable[..., Any], *args: Any) -> Any:
    """So that the memory measured is this work's alone, with the interpreter's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *args).result()
