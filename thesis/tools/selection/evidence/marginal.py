"""What each column explains alone: a quick measure to rank by, a proper test, and whether there is any signal."""

import math

import numpy as np
from scipy import special

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import Fold
from thesis.tools.core.numerics import TINY, sums_by
from thesis.tools.core.ordering import top
from thesis.tools.core.scoring import BoostedCV, CVResult
from thesis.tools.core.significance import SIGNIFICANCE_LEVEL
from thesis.tools.selection.evidence.additive import Additive, has_few_groups

CONSTANT = -1.0  # the strength of a column that does not vary; any other column's is at least 0
_OUTPUTS_AT_ONCE = 64  # folds share one pass over the table, up to this many outputs in all
_TESTED = 5  # the strongest columns, which are enough to say whether there is any signal


def marginal_strengths(dataset: Dataset, folds: list[Fold], given: list[np.ndarray]) -> list[np.ndarray]:
    """For each fold, (d,) what each column explains alone in the training rows, beyond the `given` effects.

    A line is fitted to a number, and a mean to each level of a category. Noise gets 1 on average.
    """
    outputs = Additive(dataset, given).unexplained(dataset.outputs.T).T
    folds_at_once = max(1, _OUTPUTS_AT_ONCE // outputs.shape[1])
    strengths = []
    for start in range(0, len(folds), folds_at_once):
        strengths += _strengths_in_one_pass(dataset, folds[start : start + folds_at_once], outputs)
    return strengths


def _strengths_in_one_pass(dataset: Dataset, folds: list[Fold], outputs: np.ndarray) -> list[np.ndarray]:
    n_rows, n_outputs = outputs.shape
    contrasts = np.zeros((n_rows, len(folds), n_outputs))  # held-out rows stay 0
    for index, fold in enumerate(folds):
        contrasts[fold.train, index] = _unit_contrasts(outputs[fold.train], fold.weight)
    products = dataset.linear_effects(contrasts.reshape(n_rows, -1))
    of_lines = (products**2).reshape(-1, len(folds), n_outputs).sum(axis=2)  # (d, folds)

    strengths = []
    for index, fold in enumerate(folds):
        strength = of_lines[:, index].copy()
        for column, level in dataset.categories.items():
            strength[column] = _strength_of_category(level[fold.train], contrasts[fold.train, index])
        strength[dataset.binned.n_bins < 2] = CONSTANT
        strengths.append(strength)
    return strengths


def _unit_contrasts(outputs: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The weighted deviations of the outputs from their mean, scaled so that their squares sum to 1."""
    contrasts = (outputs - np.average(outputs, axis=0, weights=weight)) * weight[:, None]
    contrasts -= contrasts.mean(axis=0)
    return contrasts / np.sqrt(max((contrasts**2).sum(), TINY))


def _strength_of_category(level: np.ndarray, contrasts: np.ndarray) -> float:
    """The chi-square of the levels' means, shifted to the scale of one degree of freedom, which a line has."""
    counts = np.bincount(level)
    sums = sums_by(level, contrasts, len(counts))
    chi_square = ((sums**2).sum(axis=1) / np.maximum(counts, 1)).sum() * len(level)
    degrees = max(int(np.count_nonzero(counts)) - 1, 1)
    return max(0.0, np.sqrt(chi_square) - np.sqrt(degrees) + 1) ** 2


def marginal_log_p(dataset: Dataset, given: list[np.ndarray], columns: list[int]) -> np.ndarray:
    """Each column's log p-value, adjusted for the `given` effects only.

    With few groups it is the better of two tests, across and within the groups, corrected for that choice.
    """
    log_p = Additive(dataset, given).test_columns(columns)
    if not has_few_groups(dataset):
        return log_p
    within_groups = Additive(dataset, given, within_groups=True).test_columns(columns)
    return np.minimum(log_p, within_groups) + math.log(2)


def shows_signal(cv: BoostedCV, model: CVResult, strengths: np.ndarray, given: list[np.ndarray]) -> bool:
    """Whether the `model` of all columns, or one column alone, predicts better than chance, beyond the included."""
    if _model_beats_chance(cv, model, is_adjusted=bool(given)):
        return True
    log_p = marginal_log_p(cv.dataset, given, top(strengths, _TESTED))
    return bool(log_p.min() < math.log(SIGNIFICANCE_LEVEL / len(strengths)))  # Bonferroni's bar


def _model_beats_chance(cv: BoostedCV, model: CVResult, is_adjusted: bool) -> bool:
    """In held-out rows, the model must beat the mean, or else a model of the included columns."""
    if not is_adjusted:
        return cv.p_value(model.predictions) < SIGNIFICANCE_LEVEL
    baseline = cv.score_columns(cv.included)
    by_chance = -special.ndtri(SIGNIFICANCE_LEVEL) * cv.standard_error(model, baseline)
    return model.score - baseline.score > max(by_chance, cv.tolerance(1.0))
