"""Compute units on this machine's cores or on a Dask cluster, and hand each back as it ends."""

from collections.abc import Iterator

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from thesis.runner.store import Row
from thesis.runner.study import Result, Study


def compute(study: Study, units: list[Row], jobs: int, scheduler: str | None) -> Iterator[Result]:
    """Timed studies always run here, one unit after another, so that their figures come from one machine."""
    if study.mode == "alone":
        yield from map(study.run, units)
    elif scheduler and study.mode != "local":
        yield from _on_cluster(study, units, scheduler)
    else:
        backend = "threading" if study.mode == "threads" else "loky"
        with threadpool_limits(1), parallel_config(backend):
            parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
            yield from parallel(delayed(study.run)(unit) for unit in units)


def compute_mixed(tasks: list[tuple[Study, Row]], jobs: int) -> Iterator[Result]:
    """A few units of many studies, in order. They share this machine's cores, which one study's few would not fill."""
    with threadpool_limits(1):
        yield from Parallel(jobs, return_as="generator", batch_size=1)(delayed(s.run)(unit) for s, unit in tasks)


def _on_cluster(study: Study, units: list[Row], scheduler: str) -> Iterator[Result]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError("A scheduler needs Dask: install this package's 'cluster' extra.") from error
    with Client(scheduler, timeout=10) as client:
        futures = [client.submit(study.run, unit, pure=False) for unit in units]
        for future in as_completed(futures):
            yield future.result()  # if its worker has died since, this waits for another to redo it
            future.release()
