"""Compute units on this machine's cores or on a Dask cluster, and hand each back as it ends."""

import time
from collections.abc import Callable, Iterator

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from thesis.runner.origin import origin
from thesis.runner.store import Row
from thesis.runner.study import Study

Result = tuple[Row, list[Row], Row]  # a unit, its rows, and their origin


def _run(study: Study, unit: Row) -> Result:
    """One unit, with the origin of the worker that computes it, and its cost there."""
    source, wall, cpu = origin(), time.perf_counter(), time.thread_time()
    _, rows = study.run(unit)
    cost = {"seconds": round(time.perf_counter() - wall, 2), "cpu_seconds": round(time.thread_time() - cpu, 2)}
    return unit, rows, source | cost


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
        results = Parallel(jobs, return_as="generator", batch_size=1)(delayed(_run)(*task) for task in tasks)
        meanwhile()
        yield from results


def _on_cluster(study: Study, units: list[Row], scheduler: str) -> Iterator[Result]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError("A scheduler needs Dask: install this package's 'cluster' extra.") from error
    with Client(scheduler, timeout=10) as client:
        futures = [client.submit(_run, study, unit, pure=False) for unit in units]
        for future in as_completed(futures):
            yield future.result()  # if its worker has died since, this waits for another to redo it
            future.release()
