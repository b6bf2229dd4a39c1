"""What a study is: a plan of independent units, and the function that computes one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from thesis.data.named import CATALOGUE
from thesis.runner.profiles import Scale
from thesis.runner.store import Row, digest


@dataclass(frozen=True, eq=False)
class ByMethod:
    """A `compute` whose first argument is the function that the unit names under "method".

    An edit to one of the `methods` then leaves the rows of the others as they are.
    """

    compute: Callable[[Any, Row, int], list[Row]]
    methods: Mapping[str, Any]

    def of(self, method: str) -> Callable[[Row, int], list[Row]]:
        return partial(self.compute, self.methods.get(method))

    def __call__(self, unit: Row, seed: int) -> list[Row]:
        return self.compute(self.methods[unit["method"]], unit, seed)


@dataclass(frozen=True)
class Study:
    """A plan of independent units of work, whose rows are stored and can be checked.

    - `name`: the stem of its file in the store.
    - `version`: a number that enters each unit's key, and so its seed. An edit to the code is seen without it.
    - `plan`: the parameters of each unit. A unit names its data set, if any, under "data".
    - `compute`: turns a unit (with the run's "seed" added) and the unit's own seed into rows.
    - `checks`: how many stored units `make figures` and `make test` compute again.
    - `volatile`: columns that depend on the machine, which that check ignores.
    - `tolerance`: how far another number may move in that check; libraries round differently on other CPUs.
    - `mode`: "processes"; "threads", if the units release the GIL and share caches; "alone", if they are timed;
      or "local", for processes that never go to a cluster, since their CPU times must come from one machine.
    - `checkable`: which units give the same rows on any machine; by default, all.
    - `cover`: a field of the units, such as "method". The check then takes one unit for each of its values.
    - `shortened`: a cheaper unit that gives, with the same seed, some of a unit's rows. The check computes that.
    - `after`: an earlier study, and a function that narrows this one's plan by that one's rows, as in a race.
    - `labels`: for a column, the names that `Run.rows` gives in place of some that are stored.
    """

    name: str
    version: int
    plan: Callable[[Scale], list[Row]]
    compute: Callable[[Row, int], list[Row]]
    checks: int = 2
    volatile: tuple[str, ...] = ("seconds",)
    tolerance: float = 1e-9
    mode: str = "processes"
    checkable: Callable[[Row], bool] = bool
    cover: str | None = None
    shortened: Callable[[Row], Row] | None = None
    after: "tuple[Study, Callable[[list[Row], pd.DataFrame, Scale], list[Row]]] | None" = None
    labels: dict[str, dict[str, str]] = field(default_factory=dict, compare=False)

    def key(self, unit: Row) -> str:
        entry = CATALOGUE.get(unit.get("data", ""))
        return digest([self.name, self.version, unit, entry and entry.checksum])

    def seed(self, unit: Row) -> int:
        """It depends on the unit's key alone, never on order or worker."""
        return int(self.key(unit)[:8], 16)

    def run(self, unit: Row) -> tuple[Row, list[Row]]:
        return unit, self.compute(unit, self.seed(unit))

    def for_checking(self) -> "Study":
        """The same study, with each unit shortened if it can be."""
        return replace(self, compute=partial(_shortened, self.compute, self.shortened)) if self.shortened else self


def _shortened(
    compute: Callable[[Row, int], list[Row]], shorten: Callable[[Row], Row], unit: Row, seed: int
) -> list[Row]:
    return compute(shorten(unit), seed)
