"""How often the selector is confident when there is nothing to find, on clean and on dirty tables."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.model_selection import TimeSeriesSplit

from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.tools.selection import VERSION
from thesis.tools.selection.estimator import FuseSelector

from .common import fit_seconds

RUNS = Knob("noise_runs", 15, 1)  # of each kind
_ROWS, _COLUMNS = 300, 10


class Noise(NamedTuple):
    X: Any
    y: np.ndarray
    groups: np.ndarray | None = None
    parameters: dict[str, Any] | None = None


def _plain(rng: Generator, rows: int = _ROWS, columns: int = _COLUMNS) -> Noise:
    return Noise(rng.standard_normal((rows, columns)), rng.permutation(rows) % 2)


def _tiny_class(rng: Generator) -> Noise:
    X, y = _plain(rng)[:2]
    y[: rng.choice([1, 3, 10])] = 2
    return Noise(X, y)


def _duplicated(rng: Generator, share: float) -> Noise:
    X, y = _plain(rng)[:2]
    rows = rng.permutation(np.r_[np.arange(_ROWS), np.arange(int(share * _ROWS))])
    return Noise(X[rows], y[rows])


def _rare_positives(rng: Generator) -> Noise:
    X = rng.integers(0, 2, (20_000, _COLUMNS))
    X[:, 0] = 1
    return Noise(X, rng.permutation(len(X)) < 100)


def _random_walks(rng: Generator) -> Noise:
    walks = rng.standard_normal((1000, 31)).cumsum(axis=0)
    return Noise(walks[:, 1:], walks[:, 0], parameters={"cv": TimeSeriesSplit()})


def _text(rng: Generator) -> Noise:
    X, y = _plain(rng)[:2]
    table = pd.DataFrame(X.round(3)).astype(str).add_prefix("x")
    table.iloc[rng.integers(_ROWS), 0] = "?"
    return Noise(table.assign(code=[f"id{i}" for i in rng.integers(0, _ROWS, _ROWS)]), y)


def _subjects(rng: Generator) -> Noise:
    subject = np.repeat(np.arange(40), 10)
    X = rng.standard_normal((40, _COLUMNS))[subject] + 0.3 * rng.standard_normal((len(subject), _COLUMNS))
    return Noise(X, subject % 2, subject)


def _ancestry(rng: Generator) -> Noise:
    """The target depends on the population alone, whose allele frequencies differ."""
    population = rng.integers(0, 3, 2 * _ROWS)
    snps = rng.binomial(2, rng.uniform(0.1, 0.9, (3, _COLUMNS))[population])
    y = rng.random(len(population)) < 0.2 + 0.3 * population
    return Noise(np.c_[population, snps], y, parameters={"include": [0]})


KINDS: dict[str, Callable[[Generator], Noise]] = {
    "clean": _plain,
    "40 rows, 1,000 columns": lambda rng: _plain(rng, 40, 1000),
    "4 or 5 rows": lambda rng: _plain(rng, int(rng.integers(4, 6))),
    "a class of 1 to 10 rows": _tiny_class,
    "100 positives in 20,000 binary rows": _rare_positives,
    "every row twice": lambda rng: _duplicated(rng, 1.0),
    "30% of the rows twice": lambda rng: _duplicated(rng, 0.3),
    "a target that is 97% zeros": lambda rng: Noise(
        _plain(rng).X, rng.exponential(size=_ROWS) * (rng.permutation(_ROWS) < 9)
    ),
    "a count as the target": lambda rng: Noise(_plain(rng).X, rng.poisson(2, _ROWS)),
    "rare values in the columns": lambda rng: Noise(
        rng.random((_ROWS, 3 * _COLUMNS)) < 0.02, rng.permutation(_ROWS) < 20
    ),
    "numbers as text, and a code": _text,
    "random walks, time-aware cv": _random_walks,
    "40 subjects, with groups": _subjects,
    "ancestry, population included": _ancestry,
}


def _plan(scale: Scale) -> list[Row]:
    return [{"kind": kind, "run": run} for kind, run in product(KINDS, range(RUNS(scale)))]


def _run(unit: Row, seed: int) -> list[Row]:
    X, y, groups, parameters = KINDS[unit["kind"]](np.random.default_rng(seed))
    selector = FuseSelector(random_state=seed, **(parameters or {}))
    fit_seconds(selector, X, y, groups)
    return [{"confident": selector.beats_chance_, "selected": int(selector.support_.sum())}]


NOISE = Study("selector-noise", VERSION, _plan, _run, checks=1)
