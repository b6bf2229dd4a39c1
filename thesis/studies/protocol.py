"""The protocol of slides 43, 44 and 62: the splits, the methods and their settings."""

import threading
from functools import lru_cache

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.utils import Bunch

from thesis.data import named
from thesis.evaluation.judge import Judge
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set
from thesis.fuse.search import PublishedSearch
from thesis.runner.profiles import Knob
from thesis.runner.store import Row

ITERATIONS = Knob("iterations", 200_000, 10_000)  # of a search (slide 44)
RUNS = Knob("runs", 5, 2)  # seeds of a search whose split is fixed
DATA = ("madelon", "arcene", "colon")
CHALLENGE = -1  # the split of the NIPS 2003 challenge: its training rows against its validation rows

# Slide 62 gives q, and C-FUSE's c_e. Where it says "any", or nothing, we take the middle of its grid:
# c = c' = 100, and for D-FUSE c_e = 1, which is UCB1-tuned as first published. No result of ours chose them.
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

dataset = lru_cache(maxsize=4)(named.load)
_lock = threading.Lock()


def rows_of(data: Bunch, split: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Training and test rows. Splits 0 to 4 are one stratified 5-fold cross-validation, 5 to 9 the next."""
    if split == CHALLENGE:
        return np.flatnonzero(data.split == 0), np.flatnonzero(data.split == 1)
    state = int(np.random.SeedSequence([seed, split // 5]).generate_state(1)[0])
    strata = np.zeros(len(data.y)) if data.y.dtype.kind == "f" else data.y
    return list(StratifiedKFold(5, shuffle=True, random_state=state).split(data.X, strata))[split % 5]


@lru_cache(maxsize=200)
def _judge(name: str, split: int, seed: int) -> Judge:
    data = dataset(name)
    return Judge(data.X, data.y, *rows_of(data, split, seed))


def judge_of(unit: Row) -> Judge:
    """The one judge of a unit's split, shared by all methods and studies in this process."""
    with _lock:
        return _judge(unit["data"], unit["split"], unit["seed"])


def new_search(judge: Judge, settings: Row, seed: int) -> PublishedSearch:
    """The published algorithm on the judge's training rows."""
    return PublishedSearch(training_set(judge.X[judge.train], judge.y[judge.train]), make_parameters(**settings), seed)
