"""Which of the chosen columns matter only together: what they explain beyond a sum of their separate effects.

The sum may pass through any rising curve. So a logistic model, ordered or not, a threshold on a sum, or a product of
positive effects has no interaction. No one fit finds every such curve, so a group must stand out from each of two.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression, Ridge

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import means_by
from thesis.tools.core.scoring import best_slope
from thesis.tools.core.screen import Group
from thesis.tools.core.splits import Split
from thesis.tools.core.terms import Residuals, Term
from thesis.tools.selection.additive import shapes
from thesis.tools.selection.ranking.claims import LEAST_GAIN, leading_groups

_MOST_COLUMNS = 32  # of the chosen ones, best first
_KNOTS = 6  # of each column's broken line: enough for a U or a step
_RIDGE_ROWS = 3.0  # the weight by which each cell's mean, and each effect in the plain fit, is shrunk
_LIGHT = 0.1  # the other fit's penalty, which leaves a category's rare levels their effects


class Interaction(NamedTuple):
    columns: tuple[int, ...]
    gain: float  # the share of the target's variance that the group's cells explain in held-out rows
    p_value: float


def _normal_scores(values: np.ndarray) -> np.ndarray:
    return special.ndtri(stats.rankdata(values) / (len(values) + 1))


def _basis(dataset: Dataset, column: int) -> np.ndarray:
    """(n, any) functions of one column: an indicator for each level, or a broken line through its quantiles."""
    bins, levels = dataset.binned.bins[column], dataset.binned.levels[column]
    if column in dataset.categories or levels <= _KNOTS:
        return shapes(dataset, [column])[-1][0].T
    x = _normal_scores(dataset.ranks(column) * 4096.0 + dataset.codes([column])[0])
    knots = np.unique(np.quantile(x, np.linspace(0, 1, _KNOTS)))
    return np.column_stack([*(np.interp(x, knots, peak) for peak in np.eye(len(knots))), bins == 0, x > 0])


def _additive_residuals(dataset: Dataset, basis: np.ndarray, splits: list[Split], linked: bool) -> np.ndarray:
    """(n, outputs) what a rising curve of a sum over `basis` leaves unexplained in held-out rows.

    The sum is fitted by least squares. If `linked`, classes get a logistic model, and a quantity its normal scores.
    """
    outputs = _normal_scores(dataset.target)[:, None] if linked and dataset.regression else dataset.outputs
    weight = dataset.weight / dataset.weight.mean()
    mean, predictions = np.average(outputs, axis=0, weights=weight), np.zeros_like(outputs)
    for train, test in splits:
        if linked and not dataset.regression and np.ptp(outputs[train], axis=0).all():
            model = LogisticRegression(C=1 / _LIGHT, tol=1e-3, max_iter=1000)
            totals = model.fit(basis[train], dataset.target[train], weight[train]).predict_proba(basis)[:, -len(mean) :]
        else:
            model = Ridge(_LIGHT if linked else _RIDGE_ROWS).fit(basis[train], outputs[train], weight[train])
            totals = model.predict(basis).reshape(outputs.shape)
        for c, (total, output) in enumerate(zip(totals.round(6).T, outputs.T, strict=True)):
            curve = IsotonicRegression(out_of_bounds="clip").fit(total[train], output[train], weight[train])
            predictions[test, c] = curve.predict(total[test])
    change, truth = predictions - mean, outputs - mean
    return truth - min(best_slope(change, truth, weight), 1) * change  # only what holds on new rows is subtracted


def _gain(dataset: Dataset, term: Term, left: np.ndarray, splits: list[Split]) -> float:
    """The share of the target's variance that the cells' means explain of what is `left`, in held-out rows."""
    weight, means = dataset.weight / dataset.weight.mean(), np.zeros_like(left)
    for train, test in splits:
        means[test] = means_by(term.cells, left, weight * np.isin(np.arange(len(left)), train), _RIDGE_ROWS)[test]
    variance = weight @ (dataset.outputs - np.average(dataset.outputs, axis=0, weights=weight)) ** 2
    return float((weight @ (left**2 - (left - means) ** 2)).sum() / variance.sum())


def find_interactions(
    dataset: Dataset, chosen: list[int], found: Sequence[Group], splits: list[Split]
) -> list[Interaction]:
    """Test the groups that the search `found`, and the best pairs, triples and quadruples of the `chosen` columns.

    Smaller groups come first, and each joins the sum once it is admitted. `splits` must hold out every row once.
    """
    chosen = [f for f in chosen if dataset.binned.levels[f] > 1][:_MOST_COLUMNS]
    if len(chosen) < 2:
        return []
    basis, interactions = np.hstack([_basis(dataset, f) for f in chosen]).astype(float), []
    lefts = [_additive_residuals(dataset, basis, splits, False)]
    for first in leading_groups(Residuals(dataset, lefts[0]), chosen, [g for g in found if set(g) <= set(chosen)]):
        lefts += [_additive_residuals(dataset, basis, splits, linked) for linked in (False, True)[len(lefts) :]]
        tests = [Residuals(dataset, left).test(first.columns) for left in lefts]
        term = Residuals(dataset, lefts[0]).recut(tests[0])
        gains = [_gain(dataset, term, left, splits) for left in lefts]
        if all(test.significant for test in tests) and min(gains) >= LEAST_GAIN:
            interactions.append(Interaction(term.columns, gains[0], math.exp(max(test.log_p for test in tests))))
            basis, lefts = np.c_[basis, term.cells[:, None] == np.unique(term.cells)], []
    return sorted(interactions, key=lambda interaction: -interaction.gain)
