"""The protocol of slides 43, 44 and 62: the data, the splits, the searches and their settings."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from sklearn.utils import Bunch

from thesis.data import generated, named
from thesis.evaluation import rankers
from thesis.evaluation.judge import Judge
from thesis.evaluation.splits import split_rows
from thesis.evaluation.two_class import filled
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import K, M
from thesis.fuse.search import PublishedSearch
from thesis.runner.parameters import read
from thesis.runner.profiles import Knob, Scale
from thesis.runner.store import Row
from thesis.runner.study import Study

ITERATIONS = Knob("iterations", rankers.ITERATIONS, 10_000)
SPLITS = Knob("splits", 50, 2)  # ten times 5-fold cross-validation (slide 44)
DRAWS = Knob("draws", 20, 2)  # fresh problems from Madelon's recipe
NEIGHBOURS = Knob("k", K, K)
DRAWN_ROWS = Knob("m", M, M, least=2)

DATA = ("madelon", "arcene", "colon")
RECIPE = "madelon-recipe"  # in place of a data set: each split is of a problem of its own, drawn by that recipe
CHALLENGE = -1  # the split of the NIPS 2003 challenge: its training rows against its validation rows

# Slide 62 gives q, and C-FUSE's c_e. Where it says "any", or nothing, we take the middle of its grid:
# c = c' = 100, and for D-FUSE c_e = 1, the bonus's weight in UCB1-tuned. No result of ours chose them.
_D = {"heuristic": "discrete", "c_e": 1.0, "c_prime": 100.0}
_C = {"heuristic": "continuous", "c_e": 1e-2, "c": 100.0, "c_prime": 100.0}
BEST: dict[str, dict[str, Row]] = {
    "D-FUSE": {"madelon": {**_D, "q": 0.999}, "arcene": {**_D, "q": 0.9}, "colon": {**_D, "q": 0.99999}},
    "C-FUSE": {
        "madelon": {**_C, "q": 0.9, "c_prime": 0.0},
        "arcene": {**_C, "q": 0.9},
        "colon": {**_C, "q": 0.99999},
    },
    "RAND": {name: {"heuristic": "random"} for name in DATA},
}
_CONSTANTS = {"D-FUSE": ("q", "c_e", "c_prime", "b"), "C-FUSE": ("q", "c_e", "c", "c_prime"), "RAND": ()}
_SMALLER_CLASS = {"madelon": 0.5, RECIPE: 0.5, "arcene": 88 / 200, "colon": 22 / 62}  # to judge rows without the data

_named = lru_cache(maxsize=4)(named.load)
USER_TABLES: dict[str, Bunch] = {}  # which only this process has
_lock = threading.Lock()


def dataset(name: str) -> Bunch:
    return USER_TABLES[name] if name in USER_TABLES else _named(name)


@lru_cache(maxsize=4)
def _drawn(draw: int, seed: int) -> Bunch:
    return Bunch(**generated.madelon(seed=int(np.random.SeedSequence([seed, draw]).generate_state(1)[0])))


def data_of(unit: Row) -> Bunch:
    """The rows that a unit splits."""
    return _drawn(unit["split"], unit["seed"]) if unit["data"] == RECIPE else dataset(unit["data"])


def guessing_error(name: str) -> float:
    """The error of always naming the larger class."""
    if name in _SMALLER_CLASS:
        return _SMALLER_CLASS[name]
    return float(np.unique(dataset(name).y, return_counts=True)[1].min() / len(dataset(name).y))


def reward_options(scale: Scale) -> Row:
    """k and m, where they are not the defaults."""
    return {knob.name: knob(scale) for knob in (NEIGHBOURS, DRAWN_ROWS) if knob(scale) != knob.thesis}


def constants(search: str, scale: Scale) -> Row:
    """The constants that a reader has set, among those that this search uses."""
    given = {name: scale.overrides[name] for name in _CONSTANTS[search] if name in scale.overrides}
    make_parameters(**given)  # it refuses an impossible value, by name
    return {name: float(value) for name, value in given.items()}


def chosen(name: str, known: Sequence[str], scale: Scale) -> list[str]:
    """Those of `known` that a parameter names, in a list or between commas; all by default. Case and ^R are ignored."""

    def folded(text: object) -> str:
        return re.sub(r"\^r|ᴿ|[\W_]", "", str(text).casefold())

    given = scale.overrides.get(name, known)
    wanted = set(map(folded, read(name, given, "list[str]") or []))
    if not wanted or wanted - set(map(folded, known)):
        raise ValueError(f"{name} must name some of {', '.join(known)}, not {given!r}.")
    return [one for one in known if folded(one) in wanted]


def settings_for(search: str, data: str, scale: Scale) -> Row:
    """The settings of "D-FUSE", "C-FUSE" or "RAND" on a data set."""
    data = "madelon" if data == RECIPE else data
    known = BEST[search].get(data) or rankers.default_settings(dataset(data).X.shape[1])[search]
    return known | constants(search, scale) | reward_options(scale)


def rows_of(data: Bunch, split: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The training and test rows of a split."""
    if split == CHALLENGE:
        return np.flatnonzero(data.split == 0), np.flatnonzero(data.split == 1)
    return split_rows(data.y, split, seed)


@lru_cache(maxsize=10)  # units come split by split, so few are in use at once
def _judge(name: str, split: int, seed: int) -> Judge:
    data = data_of({"data": name, "split": split, "seed": seed})
    train, test = rows_of(data, split, seed)
    return Judge(filled(data.X, train), data.y, train, test)


def judge_of(unit: Row) -> Judge:
    """The one judge of a unit's split, shared by all methods in this process."""
    with _lock:
        return _judge(unit["data"], unit["split"], unit["seed"])


def new_search(judge: Judge, settings: Row, seed: int) -> PublishedSearch:
    """The published algorithm on the judge's training rows."""
    return rankers.new_search(judge.X[judge.train], judge.y[judge.train], seed, **settings)


def redrawn(study: Study, plan: Callable[[Scale], list[Row]] | None = None) -> Study:
    """The same study on freshly drawn problems. Its other name gives its units other seeds."""
    return replace(study, name=f"{study.name}-draws", plan=plan or study.plan, checks=min(study.checks, 1))
