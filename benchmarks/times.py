"""How long the thesis's studies take from nothing, and two reruns."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pandas as pd

from thesis.bags.diagram import phase_diagram
from thesis.common.home import HOME
from thesis.evaluation.curves import error_curves
from thesis.evaluation.rankers import fuse
from thesis.runner.execute import notebooks_named
from thesis.runner.forecast import RETIMED, cost_of, in_words, kind_of
from thesis.runner.origin import machine
from thesis.runner.profiles import Scale
from thesis.runner.run import COMMITTED
from thesis.runner.store import Row
from thesis.runner.study import ByMethod, Study
from thesis.studies.catalogue import BY_SLIDE, REPRODUCTION

from . import measure

_SAMPLE = 6  # units of each study that are timed, in equal numbers from each kind of unit, and at least two from each
_CORES = 2
_QUICKEST = "kernel-views"
_RERUNS: dict[str, Row] = {"07": {"data": "arcene", "c_prime": 0}, "02": {"P_m": 5}}  # as in docs/running.md


def _sample(study: Study) -> list[Row]:
    """The store is in the order of the keys, which is a random one."""
    kinds = defaultdict[str, list[Row]](list)
    for record in COMMITTED.records(study.name).values():
        kinds[kind_of(record["unit"])].append(record)
    records = [record for kind in kinds.values() for record in kind[: max(2, _SAMPLE // len(kinds))]]
    units = [{"method": study.name, "key": record["key"], "unit": record["unit"]} for record in records]
    return [unit | {"data": unit["unit"]["data"]} if "data" in unit["unit"] else unit for unit in units]


def _samples(scale: Scale) -> list[Row]:
    studies = [study for study in REPRODUCTION if scale.profile == "thesis" or study.name == _QUICKEST]
    return [unit for study in studies for unit in _sample(study)]


@cache
def _warm_up() -> None:
    """Load the compiled code, which a whole study would do only once."""
    phase_diagram(step=100, couples=1, train_bags=4, test_bags=2)
    X = np.random.default_rng(0).normal(size=(30, 2))
    error_curves(X, X[:, 0] > 0, {"FUSE": partial(fuse, seed=0, iterations=2)}, sizes=[1], splits=1)


def _time_unit(compute: Callable[[Row, int], list[Row]], unit: Row, seed: int) -> list[Row]:
    _warm_up()
    own = unit["unit"] | {name: unit[name] for name in ("data",) if name in unit}  # a stand-in, if the data are absent
    return [{"seconds": measure.timed(compute, own, int(unit["key"][:8], 16))[1], "machine": machine()}]


def _reruns(scale: Scale) -> list[Row]:
    return [{"notebook": number, "parameters": given, "profile": scale.profile} for number, given in _RERUNS.items()]


def _time_rerun(unit: Row, seed: int) -> list[Row]:
    """Plain papermill in an empty folder, with the loops already compiled."""
    _warm_up()
    (notebook,) = notebooks_named(HOME / "notebooks", unit["notebook"])
    command = [sys.executable, "-m", "papermill", str(notebook), "rerun.ipynb"]
    for name, value in {**unit["parameters"], "profile": unit["profile"], "output": "rerun"}.items():
        command += ["-p", name, str(value)]
    environment = {name: value for name, value in os.environ.items() if name == "THESIS_DATA" or "THESIS" not in name}
    with tempfile.TemporaryDirectory() as folder:
        rerun = partial(subprocess.run, command, cwd=folder, env=environment, capture_output=True, check=True)
        return [{"seconds": measure.timed(rerun)[1], "machine": machine()}]


def _from_nothing(studies: list[Study], retimed: dict[str, float]) -> float:
    seconds = 0.0
    for study in studies:
        cost, cores = cost_of(study, COMMITTED, retimed), 1 if study.mode == "alone" else _CORES
        if cost:
            seconds += sum(cost(record["unit"]) for record in COMMITTED.records(study.name).values()) / cores
    return seconds


def study_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The time on two cores of each slide's own study, and of all those that its verdicts and our additions need."""
    retimed, found = dict(zip(rows["key"], rows["seconds"], strict=True)), []
    for slide, studies in BY_SLIDE.items():
        times = (in_words(_from_nothing(some, retimed)) for some in (studies[:1], studies))
        found.append((slide, f"`{studies[0].name}`", *times))
    own = _from_nothing([studies[0] for studies in BY_SLIDE.values()], retimed)
    found.append(("all", "", in_words(own), in_words(_from_nothing(REPRODUCTION, retimed))))
    return pd.DataFrame(found, columns=["slide", "its study", "time", "with the slide's other studies"])


def rerun_table(rows: pd.DataFrame) -> pd.DataFrame:
    given = [", ".join(f"{name} = {value}" for name, value in _RERUNS[number].items()) for number in rows["notebook"]]
    table = {"notebook": rows["notebook"], "with": given, "time": rows["seconds"].map(in_words)}
    return pd.DataFrame(table | {"machine": rows["machine"]})


_COMPUTE = ByMethod(_time_unit, {study.name: study.compute for study in REPRODUCTION})
STUDY_TIMES = Study(RETIMED, 1, _samples, _COMPUTE, checks=0, mode="local")
RERUN_TIMES = Study("rerun-times", 1, _reruns, _time_rerun, checks=0, mode="alone")
