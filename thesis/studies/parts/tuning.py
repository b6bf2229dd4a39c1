"""D-FUSE^R with q tuned for each table, over slide 62's three values, inside the training rows alone."""

import math

import numpy as np

from thesis.evaluation.judge import Judge
from thesis.evaluation.rankers import fuse
from thesis.evaluation.splits import FOLDS, split_rows
from thesis.runner.profiles import Scale
from thesis.runner.store import Row
from thesis.runner.study import Study
from thesis.studies.hyperparameters.settings import Q
from thesis.studies.parts.methods import FUSE
from thesis.studies.parts.units import BOTH, errors_of, first_fold, is_small, judges, repeats, tops_of
from thesis.studies.protocol import ITERATIONS

TUNED = f"{FUSE}, q tuned"
_VALIDATION_ROWS = 200  # a short table needs more inner folds than a long one to hold out so many


def _ranked(judge: Judge, q: float, iterations: int, seed: int) -> list[np.ndarray]:
    """The tops of a search on the judge's training rows."""
    ranking = fuse(judge.X[judge.train], judge.y[judge.train], seed, iterations, q=q)
    return tops_of(ranking, judge.X.shape[1])


def best_q(X: np.ndarray, y: np.ndarray, iterations: int, seed: int) -> float:
    """The q whose tops have the lowest mean error on inner folds of these rows. A tie goes to the smaller."""
    folds = min(FOLDS, math.ceil(_VALIDATION_ROWS * FOLDS / len(y)))
    errors = np.zeros(len(Q))
    for fold in range(folds):
        judge = Judge(X, y, *split_rows(y, fold, seed))
        errors += [np.mean([judge.error(top) for top in _ranked(judge, q, iterations, seed + fold)]) for q in Q]
    return Q[np.argmin(errors.round(9))]


def _tuned(unit: Row, seed: int) -> list[Row]:
    rows = []
    for fold, judge in judges(unit):
        q = best_q(judge.X[judge.train], judge.y[judge.train], unit["iterations"], seed + fold)
        tops = _ranked(judge, q, unit["iterations"], seed + fold)
        errors, balanced = zip(*(errors_of(judge, top) for top in tops), strict=True)
        rows.append({"ranking": TUNED, "fold": fold, "q": q, "errors": errors, "balanced": balanced})
    return rows


def _plan(scale: Scale) -> list[Row]:
    return [{**one, "iterations": ITERATIONS(scale)} for one in repeats(BOTH, scale)]


TUNED_Q = Study("tuned-q", 1, _plan, _tuned, checks=1, checkable=is_small, shortened=first_fold)
