"""Which of the chosen columns matter only together: what they explain beyond a sum of their separate effects.

The sum may pass through any rising curve. So a logistic model, ordered or not, a threshold on a sum, or a product of
positive effects has no interaction. No one fit finds every such curve, so a group must stand out from each of two.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression, Ridge

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import means_by
from thesis.tools.core.scoring import best_slope
from thesis.tools.core.screen import Group
from thesis.tools.core.splits import Split
from thesis.tools.core.terms import Residuals, Term
from thesis.tools.selection.evidence.additive import shapes_of
from thesis.tools.selection.evidence.groups import LEAST_GAIN, significant_groups

_MOST_COLUMNS = 32  # only the best of the chosen columns are examined
_KNOTS = 6  # of each column's broken line: enough for a U or a step
_RIDGE_ROWS = 3.0  # the weight by which each cell's mean, and each effect in the plain fit, is shrunk
_LIGHT_PENALTY = 0.1  # of the linked fit, which so leaves a category's rare levels their effects
_RANK_SCALE = 4096.0  # it exceeds the span of a column's codes, so they only break ties between equal ranks


class Interaction(NamedTuple):
    columns: tuple[int, ...]
    gain: float  # the share of the target's variance that the group's cells explain in held-out rows
    p_value: float


def find_interactions(
    dataset: Dataset, chosen: list[int], found: Sequence[Group], splits: list[Split]
) -> list[Interaction]:
    """Test the groups that the search `found`, and the best pairs, triples and quadruples of the `chosen` columns.

    Smaller groups come first, and each joins the sum once it is admitted. `splits` must hold out every row once.
    """
    chosen = [column for column in chosen if dataset.binned.n_bins[column] > 1][:_MOST_COLUMNS]
    if len(chosen) < 2:
        return []
    basis = np.hstack([_basis(dataset, column) for column in chosen]).astype(float)
    model = _SumOfEffects(dataset, basis, splits)
    known = [group for group in found if set(group) <= set(chosen)]

    interactions = []
    for candidate in significant_groups(Residuals(dataset, model.plain_residuals), chosen, known):
        plain = Residuals(dataset, model.plain_residuals)
        linked = Residuals(dataset, model.linked_residuals)
        plain_test = plain.test(candidate.columns)
        linked_test = linked.test(candidate.columns)
        if not (plain_test.significant and linked_test.significant):
            continue
        term = plain.recut(plain_test)
        gain = model.gain(term, model.plain_residuals)
        if min(gain, model.gain(term, model.linked_residuals)) >= LEAST_GAIN:
            p_value = math.exp(max(plain_test.log_p, linked_test.log_p))
            interactions.append(Interaction(term.columns, gain, p_value))
            model = model.with_term(term)
    return sorted(interactions, key=lambda interaction: -interaction.gain)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    return special.ndtri(stats.rankdata(values) / (len(values) + 1))


def _basis(dataset: Dataset, column: int) -> np.ndarray:
    """(n, any) functions of one column: an indicator for each level, or a broken line through its quantiles."""
    if column in dataset.categories or dataset.binned.n_bins[column] <= _KNOTS:
        return shapes_of(dataset, column)[-1].T
    values = _normal_scores(dataset.ranks(column) * _RANK_SCALE + dataset.codes([column])[0])
    knots = np.unique(np.quantile(values, np.linspace(0, 1, _KNOTS)))
    tents = [np.interp(values, knots, heights) for heights in np.eye(len(knots))]  # each peaks at one knot
    in_first_bin = dataset.binned.bins[column] == 0  # which holds the missing values, if there are any
    in_upper_half = values > 0
    return np.column_stack([*tents, in_first_bin, in_upper_half])


class _SumOfEffects:
    """Two fits of a rising curve of a sum over `basis` (n, any), and what each leaves unexplained in held-out rows."""

    def __init__(self, dataset: Dataset, basis: np.ndarray, splits: list[Split]) -> None:
        self.dataset = dataset
        self.basis = basis
        self.splits = splits
        self.weight = dataset.weight / dataset.weight.mean()

    def with_term(self, term: Term) -> "_SumOfEffects":
        """The same model, with an effect for each of the term's cells."""
        in_cell = term.cells[:, None] == np.unique(term.cells)
        return _SumOfEffects(self.dataset, np.hstack([self.basis, in_cell]), self.splits)

    @cached_property
    def plain_residuals(self) -> np.ndarray:
        """(n, outputs) where the sum is fitted to the outputs by least squares."""
        return self._residuals(self.dataset.outputs, self._plain_sums)

    @cached_property
    def linked_residuals(self) -> np.ndarray:
        """(n, outputs) where classes get a logistic model, and a quantity is replaced by its normal scores."""
        outputs = self.dataset.outputs
        if self.dataset.regression:
            outputs = _normal_scores(self.dataset.target)[:, None]
        return self._residuals(outputs, self._linked_sums)

    def gain(self, term: Term, residuals: np.ndarray) -> float:
        """The share of the target's variance that the term's cells explain of the residuals, in held-out rows."""
        predictions = np.zeros_like(residuals)
        for train, test in self.splits:
            training_weight = np.zeros_like(self.weight)
            training_weight[train] = self.weight[train]
            predictions[test] = means_by(term.cells, residuals, training_weight, _RIDGE_ROWS)[test]
        explained = self.weight @ (residuals**2 - (residuals - predictions) ** 2)
        outputs = self.dataset.outputs
        total = self.weight @ (outputs - np.average(outputs, axis=0, weights=self.weight)) ** 2
        return float(explained.sum() / total.sum())

    def _residuals(self, outputs: np.ndarray, fit_sums: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        predictions = np.zeros_like(outputs)
        for train, test in self.splits:
            sums = fit_sums(outputs, train).round(6)  # the last bits differ between CPUs, and would break ties
            for index in range(outputs.shape[1]):
                curve = IsotonicRegression(out_of_bounds="clip")
                curve.fit(sums[train, index], outputs[train, index], self.weight[train])
                predictions[test, index] = curve.predict(sums[test, index])
        mean = np.average(outputs, axis=0, weights=self.weight)
        change = predictions - mean
        truth = outputs - mean
        shrinkage = min(best_slope(change, truth, self.weight), 1)  # only what holds on new rows is subtracted
        return truth - shrinkage * change

    def _plain_sums(self, outputs: np.ndarray, train: np.ndarray, penalty: float = _RIDGE_ROWS) -> np.ndarray:
        """(n, outputs) the predictions for all rows of a ridge that is fitted to the training rows."""
        model = Ridge(penalty).fit(self.basis[train], outputs[train], self.weight[train])
        return model.predict(self.basis).reshape(outputs.shape)

    def _linked_sums(self, outputs: np.ndarray, train: np.ndarray) -> np.ndarray:
        """The same from a logistic model, where the training rows hold every class, and else from a light ridge."""
        has_every_class = not self.dataset.regression and np.ptp(outputs[train], axis=0).all()
        if not has_every_class:
            return self._plain_sums(outputs, train, _LIGHT_PENALTY)
        model = LogisticRegression(C=1 / _LIGHT_PENALTY, tol=1e-3, max_iter=1000)
        model.fit(self.basis[train], self.dataset.target[train], self.weight[train])
        return model.predict_proba(self.basis)[:, -outputs.shape[1] :]  # two classes have one output
