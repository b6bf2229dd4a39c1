"""Peak memory of whole processes, and how the selector's cost grows with the table."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from thesis.bags import averaging_kernel
from thesis.evaluation import measure
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.selection.estimator import FuseSelector
from thesis.studies.hyperparameters.units import Q
from thesis.studies.protocol import BEST, DATA, ITERATIONS, dataset

SIZE_DIVISOR = Knob("size_divisor", 1, 10)  # shrinks the problems


def _plan(scale: Scale) -> list[Row]:
    divisor = SIZE_DIVISOR(scale)
    units: list[Row] = [
        {"what": "search", "data": name, "search": search, "q": q, "iterations": ITERATIONS(scale) // divisor}
        for name, search, q in product(DATA, ("D-FUSE", "C-FUSE"), Q)
        if divisor == 1 or (search, q) == ("D-FUSE", Q[-1])
    ]
    tall = [(rows // divisor, 100) for rows in (10_000, 100_000)]
    wide = [(500, columns // divisor) for columns in (10_000, 100_000)]
    units += [{"what": "selector", "rows": rows, "columns": columns} for rows, columns in tall + wide]
    return [*units, {"what": "gram", "bags": 2000 // divisor}]


def _measure(unit: Row, seed: int) -> list[Row]:
    """The peak includes the interpreter and the data. Seconds are the processor's, so other work adds little."""
    rng = np.random.default_rng(seed)
    work: Callable[[], object]
    if unit["what"] == "search":
        data, best = dataset(unit["data"]), BEST[unit["search"]][unit["data"].removeprefix("generated-")]
        search = PublishedSearch(training_set(data.X, data.y), make_parameters(**{**best, "q": unit["q"]}), seed)
        work = partial(search.run, unit["iterations"])
    elif unit["what"] == "selector":
        FuseSelector(max_iter=8).fit(np.eye(40)[np.arange(40) % 2], np.arange(40) % 2)
        X = rng.standard_normal((unit["rows"], unit["columns"]))
        work = partial(FuseSelector(random_state=seed).fit, X, X[:, 0] + X[:, 1] * X[:, 2] > 0)
    else:
        work = partial(averaging_kernel, list(rng.random((unit["bags"], 50, 10))), gamma=0.6)
    started = time.process_time()
    peak = measure.watched(work)[3]
    return [{"megabytes": peak, "seconds": round(time.process_time() - started, 2), "machine": measure.machine()}]


MEMORY = Study("memory", 1, _plan, partial(measure.in_new_process, _measure), checks=0, mode="alone")
