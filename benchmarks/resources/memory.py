"""Peak memory of whole processes, with the interpreter and the data."""

from collections.abc import Callable
from functools import partial

import numpy as np

from thesis.bags import averaging_kernel
from thesis.data import public
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import BEST, ITERATIONS, dataset
from thesis.tools.selection.estimator import FuseSelector

from .. import measure
from ..comparison.epistasis import genotypes
from ..comparison.methods import file_fields, method_fields

SIZE_DIVISOR = Knob("size_divisor", 1, 20)  # shrinks the problems


def _plan(scale: Scale) -> list[Row]:
    divisor, selector, model = SIZE_DIVISOR(scale), method_fields("FUSE"), public.PAIR_MODELS[0]
    pair = {**file_fields(public.gametes_file(model, 0)), "model": model, "replicate": 0}
    return [
        {"what": "search", "data": "arcene", "search": "D-FUSE", "iterations": ITERATIONS(scale) // divisor},
        {"what": "selector", "rows": 100_000 // divisor, "columns": 100, **selector},
        {"what": "selector", "rows": 500, "columns": 100_000 // divisor, **selector},
        {"what": "genotypes", "snps": 50_000 // divisor, **pair, **selector},
        {"what": "gram", "bags": 1000 // divisor},
    ]


def _selector_row(X: np.ndarray, y: np.ndarray, relevant: np.ndarray, seed: int) -> Row:
    """The peak of a default fit, and whether it ranks the true columns first."""
    (selector, seconds), peak = measure.watched(measure.cpu_timed, FuseSelector(random_state=seed).fit, X, y)
    found = set(np.argsort(selector.ranking_)[: len(relevant)]) == set(relevant)
    return {"megabytes": peak, "data_megabytes": X.nbytes / measure.MEGABYTE, "found": found, "seconds": seconds}


def _measure(unit: Row, seed: int) -> list[Row]:
    rng = np.random.default_rng(seed)
    if unit["what"] == "selector":
        X = rng.standard_normal((unit["rows"], unit["columns"]))
        return [_selector_row(X, X[:, 0] + X[:, 1] * X[:, 2] > 0, np.arange(3), seed)]
    if unit["what"] == "genotypes":
        data = genotypes(unit)
        return [_selector_row(data.X, data.y, data.relevant, seed)]
    work: Callable[[], object]
    if unit["what"] == "search":
        data = dataset(unit["data"])
        search = PublishedSearch(training_set(data.X, data.y), make_parameters(**BEST[unit["search"]]["arcene"]), seed)
        X, work = data.X, partial(search.run, unit["iterations"])
    else:
        X = rng.random((unit["bags"], 50, 10))
        work = partial(averaging_kernel, list(X), gamma=0.6)
    (_, seconds), peak = measure.watched(measure.cpu_timed, work)
    return [{"megabytes": peak, "data_megabytes": X.nbytes / measure.MEGABYTE, "seconds": seconds}]


MEMORY = Study("memory", 2, _plan, partial(measure.in_new_process, _measure), checks=0, mode="alone")
