"""How often the selector is confident when there is nothing to find, on clean and on dirty tables."""

from collections.abc import Callable
from functools import partial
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
_ROWS = 300
_COLUMNS = 10


class Noise(NamedTuple):
    """A table whose columns say nothing of the target."""

    X: Any
    y: np.ndarray
    groups: np.ndarray | None = None
    parameters: dict[str, Any] | None = None  # of the selector


def _plain(rng: Generator, rows: int = _ROWS, columns: int = _COLUMNS) -> Noise:
    """Gaussian columns, and two classes of equal size."""
    return Noise(rng.standard_normal((rows, columns)), rng.permutation(rows) % 2)


def _very_few_rows(rng: Generator) -> Noise:
    return _plain(rng, rows=int(rng.integers(4, 6)))


def _tiny_class(rng: Generator) -> Noise:
    noise = _plain(rng)
    class_size = rng.choice([1, 3, 10])
    noise.y[:class_size] = 2
    return noise


def _duplicated(rng: Generator, share: float) -> Noise:
    noise = _plain(rng)
    repeated = np.arange(int(share * _ROWS))
    rows = rng.permutation(np.concatenate([np.arange(_ROWS), repeated]))
    return Noise(noise.X[rows], noise.y[rows])


def _rare_positives(rng: Generator) -> Noise:
    X = rng.integers(0, 2, (20_000, _COLUMNS))
    X[:, 0] = 1  # a constant
    return Noise(X, rng.permutation(len(X)) < 100)


def _mostly_zeros(rng: Generator) -> Noise:
    X = _plain(rng).X
    amount = rng.exponential(size=_ROWS)
    is_nonzero = rng.permutation(_ROWS) < 9
    return Noise(X, np.where(is_nonzero, amount, 0.0))


def _count_as_target(rng: Generator) -> Noise:
    return Noise(_plain(rng).X, rng.poisson(2, _ROWS))


def _rare_values(rng: Generator) -> Noise:
    X = rng.random((_ROWS, 3 * _COLUMNS)) < 0.02
    return Noise(X, rng.permutation(_ROWS) < 20)


def _random_walks(rng: Generator) -> Noise:
    walks = rng.standard_normal((1000, 31)).cumsum(axis=0)
    return Noise(walks[:, 1:], walks[:, 0], parameters={"cv": TimeSeriesSplit()})


def _text(rng: Generator) -> Noise:
    """Numbers written as text, one stray mark among them, and a code with nearly as many levels as there are rows."""
    noise = _plain(rng)
    table = pd.DataFrame(noise.X.round(3)).astype(str).add_prefix("x")
    table.iloc[rng.integers(_ROWS), 0] = "?"
    table["code"] = [f"id{number}" for number in rng.integers(0, _ROWS, _ROWS)]
    return Noise(table, noise.y)


def _subjects(rng: Generator) -> Noise:
    """Each subject has one class, and ten rows that resemble each other."""
    n_subjects = 40
    subject = np.repeat(np.arange(n_subjects), 10)
    centres = rng.standard_normal((n_subjects, _COLUMNS))
    X = centres[subject] + 0.3 * rng.standard_normal((len(subject), _COLUMNS))
    return Noise(X, subject % 2, groups=subject)


def _ancestry(rng: Generator) -> Noise:
    """The target depends on the population alone, whose allele frequencies differ."""
    population = rng.integers(0, 3, 2 * _ROWS)
    frequencies = rng.uniform(0.1, 0.9, (3, _COLUMNS))
    genotypes = rng.binomial(2, frequencies[population])
    y = rng.random(len(population)) < 0.2 + 0.3 * population
    return Noise(np.column_stack([population, genotypes]), y, parameters={"include": [0]})


KINDS: dict[str, Callable[[Generator], Noise]] = {
    "clean": _plain,
    "40 rows, 1,000 columns": partial(_plain, rows=40, columns=1000),
    "4 or 5 rows": _very_few_rows,
    "a class of 1 to 10 rows": _tiny_class,
    "100 positives in 20,000 binary rows": _rare_positives,
    "every row twice": partial(_duplicated, share=1.0),
    "30% of the rows twice": partial(_duplicated, share=0.3),
    "a target that is 97% zeros": _mostly_zeros,
    "a count as the target": _count_as_target,
    "rare values in the columns": _rare_values,
    "numbers as text, and a code": _text,
    "random walks, time-aware cv": _random_walks,
    "40 subjects, with groups": _subjects,
    "ancestry, population included": _ancestry,
}


def _plan(scale: Scale) -> list[Row]:
    return [{"kind": kind, "run": run} for kind, run in product(KINDS, range(RUNS(scale)))]


def _run(unit: Row, seed: int) -> list[Row]:
    noise = KINDS[unit["kind"]](np.random.default_rng(seed))
    selector = FuseSelector(random_state=seed, **(noise.parameters or {}))
    fit_seconds(selector, noise.X, noise.y, noise.groups)
    return [{"confident": selector.beats_chance_, "selected": int(selector.support_.sum())}]


NOISE = Study("selector-noise", VERSION, _plan, _run, checks=1)
