"""Compute units on this machine's cores or on a Dask cluster, and hand each back as it ends."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from thesis.common.optional import UnavailableError
from thesis.runner.edits import EditedCodeError, todays_code
from thesis.runner.fingerprint import is_ours
from thesis.runner.origin import origin
from thesis.runner.parameters import read
from thesis.runner.store import Row
from thesis.runner.study import Study


class Result(NamedTuple):
    unit: Row
    rows: list[Row]
    origin: Row
    lacking: str | None = None  # why this machine cannot compute the unit


def jobs() -> int:
    """The cores to use, as joblib counts them: -1 is all."""
    count = read("THESIS_JOBS", os.environ.get("THESIS_JOBS"), "int")
    if count == 0:
        raise ValueError("THESIS_JOBS must be a number of cores, not 0.")
    return count or -1


def _run(study: Study, unit: Row) -> Result:
    """One unit, with the origin of the worker that computes it, and its cost there."""
    source, wall, cpu = origin(), time.perf_counter(), time.thread_time()
    try:
        _, rows = study.run(unit)
    except UnavailableError as error:
        return Result(unit, [], {}, str(error))
    cost = {"seconds": round(time.perf_counter() - wall, 2), "cpu_seconds": round(time.thread_time() - cpu, 2)}
    return Result(unit, rows, source | cost)


def _run_elsewhere(study: Study, unit: Row, code: str) -> Result:
    """A worker of a cluster has its own copy of the package, which may lack an edit."""
    if is_ours(study.compute) and todays_code(study)(unit) != code:
        raise EditedCodeError(f"A worker has other code for {study.name!r}. Install this copy there, and restart it.")
    return _run(study, unit)


def compute(study: Study, units: list[Row], jobs: int, scheduler: str | None) -> Iterator[Result]:
    """Timed studies always run here, one unit after another, so that their figures come from one machine."""
    if study.mode == "alone":
        yield from (_run(study, unit) for unit in units)
    elif scheduler and study.mode != "local":
        yield from _on_cluster(study, units, scheduler)
    else:
        backend = "threading" if study.mode == "threads" else "loky"
        with threadpool_limits(1), parallel_config(backend):
            parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            yield from parallel(delayed(_run)(study, unit) for unit in units)


def compute_mixed(tasks: list[tuple[Study, Row]], jobs: int, meanwhile: Callable[[], object]) -> Iterator[Result]:
    """A few units of many studies, in order. They share this machine's cores with `meanwhile`, so that none idles."""
    with threadpool_limits(1):
        parallel = Parallel(jobs, return_as="generator", batch_size=1, pre_dispatch="all")
        results = parallel(delayed(_run)(*task) for task in tasks)
        try:
            meanwhile()
            for result in results:  # noqa: UP028 - `yield from` would close them before the line below can
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # after a failure, joblib would advise on the tasks left
                results.close()


def _on_cluster(study: Study, units: list[Row], scheduler: str) -> Iterator[Result]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError("A scheduler needs Dask: install this package's 'cluster' extra.") from error
    with Client(scheduler, timeout=10) as client:
        today = todays_code(study)
        futures = [client.submit(_run_elsewhere, study, unit, today(unit), pure=False) for unit in units]
        for future in as_completed(futures):
            yield future.result()  # if its worker has died since, this waits for another to redo it
            future.release()
