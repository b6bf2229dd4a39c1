"""Which of the chosen columns matter only together: what they explain beyond a sum of their separate effects.

The sum may pass through any rising curve. So a logistic model, a threshold on a sum, or a product of positive
effects has no interaction.
"""

import math
from collections.abc import Sequence
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from sklearn.isotonic import IsotonicRegression

from thesis.core.binning import merged
from thesis.core.budget import Budget
from thesis.core.dataset import Dataset
from thesis.core.fold import sums_by
from thesis.core.screen import Group, best_groups
from thesis.core.splits import Split
from thesis.core.terms import Residuals, Term

_MOST_COLUMNS = 32  # of the chosen ones, best first
_MOST_IN_FOURS = 16  # of those, among which quadruples are tried
_TESTED = 12  # of the best groups of each size
_KNOTS = 6  # of each column's broken line: enough for a U or a step
_MOST_LEVELS = 32  # the commonest of a category, which get an effect each
_RIDGE_ROWS = 3.0  # the weight by which each effect, and each cell's mean, is shrunk
_LEAST_GAIN = 0.01  # of the target's variance. Less is significant in a large table, yet changes no prediction much


class Interaction(NamedTuple):
    columns: tuple[int, ...]
    gain: float  # the share of the target's variance that the group's cells explain in held-out rows
    p_value: float


def _basis(dataset: Dataset, column: int) -> np.ndarray:
    """(n, any) functions of one column: an indicator for each level, or a broken line through its quantiles."""
    if column in dataset.categories:
        level = dataset.categories[column]
        return level[:, None] == np.argsort(-np.bincount(level), kind="stable")[:_MOST_LEVELS]
    bins, levels = dataset.binned.bins[column], dataset.binned.levels[column]
    if levels <= _KNOTS:
        return bins[:, None] == np.arange(levels)
    x = dataset.codes([column])[0].astype(float)
    knots = np.unique(np.quantile(x, np.linspace(0, 1, _KNOTS)))
    half = merged(dataset.binned.counts[column], 2)[bins]
    return np.column_stack([*(np.interp(x, knots, peak) for peak in np.eye(len(knots))), bins == 0, half])


def additive_residuals(
    dataset: Dataset, columns: list[int], splits: list[Split], terms: Sequence[Term] = ()
) -> np.ndarray:
    """(n, outputs) what the columns' separate effects, and those of `terms`, leave unexplained in held-out rows."""
    cells = [term.cells[:, None] == np.unique(term.cells) for term in terms]
    basis = np.column_stack([*(_basis(dataset, f) for f in columns), *cells]).astype(float)
    weight, predictions = dataset.weight / dataset.weight.mean(), np.zeros_like(dataset.outputs)
    for train, test in splits:
        x = basis - np.average(basis[train], axis=0, weights=weight[train])
        weighted = x[train].T * weight[train]
        effects = np.linalg.solve(
            weighted @ x[train] + _RIDGE_ROWS * np.eye(x.shape[1]), weighted @ dataset.outputs[train]
        )
        for c, (total, output) in enumerate(zip((x @ effects).round(6).T, dataset.outputs.T, strict=True)):
            curve = IsotonicRegression(out_of_bounds="clip").fit(total[train], output[train], weight[train])
            predictions[test, c] = curve.predict(total[test])
    mean = np.average(dataset.outputs, axis=0, weights=weight)
    change, truth = predictions - mean, dataset.outputs - mean
    slope = (weight[:, None] * change * truth).sum() / max((weight[:, None] * change**2).sum(), 1e-300)
    return truth - min(max(slope, 0.0), 1.0) * change  # effects that do not hold on new rows are not subtracted


def _held_out_means(term: Term, residuals: np.ndarray, weight: np.ndarray, splits: list[Split]) -> np.ndarray:
    means, size = np.zeros_like(residuals), term.cells.max() + 1
    for train, test in splits:
        sums = sums_by(term.cells[train], np.c_[weight[train], weight[train, None] * residuals[train]], size)
        means[test] = (sums[:, 1:] / (sums[:, :1] + _RIDGE_ROWS))[term.cells[test]]
    return means


def find_interactions(
    dataset: Dataset, chosen: list[int], found: list[Group], splits: list[Split]
) -> list[Interaction]:
    """Test the groups that the search `found`, and the best pairs, triples and quadruples of the `chosen` columns.

    Smaller groups come first, and each is judged on what the earlier ones leave. `splits` must hold out every row once.
    """
    chosen = [f for f in chosen if dataset.binned.levels[f] > 1][:_MOST_COLUMNS]
    if len(chosen) < 2:
        return []
    left, weight = additive_residuals(dataset, chosen, splits), dataset.weight / dataset.weight.mean()
    variance = weight @ ((dataset.outputs - np.average(dataset.outputs, axis=0, weights=weight)) ** 2).sum(axis=1)
    residuals = Residuals(dataset, left)
    widths = _MOST_COLUMNS, _MOST_COLUMNS, _MOST_IN_FOURS
    groups = {group for group in found if set(group) <= set(chosen)}
    for values in residuals.weighted.T:
        for _, alike in groupby(best_groups(dataset, values, chosen, widths, Budget()), len):
            groups.update(islice(alike, _TESTED))
    interactions, admitted = [], list[Term]()
    for first in sorted(map(residuals.test, sorted(groups)), key=lambda term: (len(term.columns), term.log_p)):
        if not first.significant or not (term := residuals.test(first.columns)).significant:
            continue
        if any(set(known.columns) & set(term.columns) for known in admitted):
            # Through the curve, a known group's effect depends on every other effect. That is no new interaction.
            refitted = Residuals(dataset, additive_residuals(dataset, chosen, splits, admitted))
            if not refitted.test(term.columns).significant:
                continue
        term = residuals.recut(term)
        after = left - _held_out_means(term, left, weight, splits)
        gain = weight @ (left**2 - after**2).sum(axis=1) / variance
        if gain >= _LEAST_GAIN:
            interactions.append(Interaction(term.columns, float(gain), math.exp(term.log_p)))
            admitted.append(term)
            residuals.remove(term)
            left = after
    return sorted(interactions, key=lambda interaction: -interaction.gain)
