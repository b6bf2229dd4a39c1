"""Speed, as a ratio to a rival in the same run. The two take turns, and every round is kept."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from thesis.compute.scaling import standardise
from thesis.data import generated, named, public
from thesis.evaluation import baselines
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.origin import machine
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.protocol import BEST, CHALLENGE, dataset, rows_of
from thesis.tools.selection.estimator import FuseSelector

from .. import measure
from ..comparison.methods import LABELS, file_fields, method_fields

ROUNDS = Knob("rounds", 3, 1)
TIMED_ITERATIONS = Knob("timed_iterations", 200_000, 500)
TIMED_SNPS = Knob("timed_snps", 4000, 500)
_LIBRARY_REWARDS = 20  # subsets of a search that scikit-learn scores too
_NEIGHBOURS = 5  # the thesis's k
_CONTROL_TREES = 40

Work = Callable[[], object]


def _alternately(ours: Work, rival: Work, rounds: int) -> list[Row]:
    return [{"ours": measure.timed(ours)[1], "rival": measure.timed(rival)[1]} for _ in range(rounds)]


def _library_reward(Z: np.ndarray, y: np.ndarray, subset: np.ndarray, queries: np.ndarray) -> float:
    columns = Z[:, subset]
    near = NearestNeighbors(n_neighbors=_NEIGHBOURS + 1).fit(columns).kneighbors(columns[queries])[1]
    return roc_auc_score(y[queries], (y[near[:, 1:]] > 0).sum(axis=1))


def _training_rows(name: str) -> tuple[np.ndarray, np.ndarray]:
    data = dataset(name)
    train = rows_of(data, CHALLENGE if "split" in data else 0, 0)[0]
    return data.X[train], data.y[train]


def _iteration(unit: Row) -> list[Row]:
    """Seconds for a whole iteration of ours, against the reward alone by scikit-learn, on the same subsets."""
    X, y = _training_rows(unit["data"])
    problem, Z = training_set(X, y), standardise(X)
    parameters = make_parameters(**BEST[unit["search"]][unit["data"].removeprefix(named.STAND_IN)])
    PublishedSearch(problem, parameters, 0).run(2)  # compiles
    rows = []
    for seed in range(unit["rounds"]):
        search, seconds = measure.timed(PublishedSearch(problem, parameters, seed).run, unit["iterations"])
        rng = np.random.default_rng(seed)
        subsets = [search.tree.subset(index) for index in rng.choice(unit["iterations"], _LIBRARY_REWARDS)]
        queries = rng.choice(len(y), problem.m, replace=False)
        library = [measure.timed(_library_reward, Z, y, subset, queries)[1] for subset in subsets if len(subset)]
        rows.append({"ours": seconds / unit["iterations"], "rival": np.mean(library)})
    return rows


def _threads(unit: Row) -> list[Row]:
    """Two threads against one. A forest does the same, to show what this machine's second core can give."""
    if "snps" in unit:
        problem = generated.epistasis(columns=unit["snps"])
        X, y = problem["X"].astype(np.int8), problem["y"]
    else:
        X, y = _training_rows(unit["data"])

    def fit(jobs: int) -> None:
        if unit["method"] == "FUSE":
            FuseSelector(n_jobs=jobs, random_state=0).fit(X, y)
        else:
            baselines.forest(X, y, 1, 0, trees=_CONTROL_TREES, jobs=jobs)

    fit(2)  # compiles
    return _alternately(partial(fit, 2), partial(fit, 1), unit["rounds"])


def _first_answer(unit: Row) -> list[Row]:
    """`thesis select` in a new process, first with no compiled code on disk, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        if unit["data"].startswith(named.STAND_IN):
            problem = generated.masked(891, 10)
            pd.DataFrame(problem["X"]).assign(Survived=problem["y"]).to_csv(Path(folder, "table.csv"), index=False)
        else:
            Path(folder, "table.csv").write_bytes(public.read(unit["data"]))
        program = "import sys; from thesis.cli import main; sys.exit(main())"
        command = [sys.executable, "-c", program, "select", "table.csv", "--target", "Survived"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(Path(folder, "cache"))}
        select = partial(subprocess.run, command, cwd=folder, env=environment, capture_output=True, check=True)
        return _alternately(select, select, 1)


def _plan(scale: Scale) -> list[Row]:
    rounds, selector = {"rounds": ROUNDS(scale)}, method_fields("FUSE")
    madelon = {"data": "madelon", **rounds}
    searches = (("D-FUSE", "madelon"), ("C-FUSE", "madelon"), ("C-FUSE", "arcene"), ("D-FUSE", "colon"))
    common = {"what": "iteration", "iterations": TIMED_ITERATIONS(scale), **rounds}
    units: list[Row] = [{**common, "search": search, "data": data} for search, data in searches]
    units += [
        {"what": "threads", **selector, **madelon},
        {"what": "threads", **selector, "snps": TIMED_SNPS(scale), **rounds},
        {"what": "threads", "method": "Random Forest", **madelon},
    ]
    if scale.profile == "thesis":  # compiling cannot be scaled down
        units.append({"what": "first answer", **selector, **file_fields(public.FILES["titanic"])})
    return units


_RACES = {"iteration": _iteration, "threads": _threads, "first answer": _first_answer}


def _speed(unit: Row, seed: int) -> list[Row]:
    with threadpool_limits(1):
        return [{**row, "machine": machine()} for row in _RACES[unit["what"]](unit)]


SPEED = Study("speed", 2, _plan, _speed, checks=0, mode="alone", labels=LABELS)
