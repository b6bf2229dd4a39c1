"""A list of queries that each say something of their own, as an analyst would write one: the rival of the sets."""

from typing import NamedTuple

import numpy as np

from thesis.tools.construction.grammar.aggregates import AGGREGATE, EXISTS, TABLE
from thesis.tools.construction.grammar.pool import Candidates
from thesis.tools.construction.grammar.table import CUT_COST, Coded
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.significance import squares

ALIKE = 0.9  # a rank correlation above which a query adds little to one that is already a feature
# Each query of the list takes up only this share of what it explains, which leaves room for others on the same cause.
# With few rows none is surely the best, and together they predict better than any one.
_SHARE = 0.2
_LEAST = 4.0  # evidence, on the scale of a chi-squared statistic: two standard errors
_MARGIN = 2.0  # of evidence, which cuts the chance that noise gets there to about a third
_DWARFED = 8  # times less evidence than the first query's: too little to matter, so it gets no benefit of the doubt


class QueryList(NamedTuple):
    queries: list[Coded]
    predictions: np.ndarray  # (rows, outputs) of a line through their ranks


def _unit(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Each line with a mean of 0 and a length of 1 on the training rows."""
    values = values - values[:, train].mean(axis=1, keepdims=True)
    return values / np.maximum(np.linalg.norm(values[:, train], axis=1, keepdims=True), 1e-9)


def find_list(
    offered: Candidates, given: list[np.ndarray], dataset: Dataset, train: np.ndarray, most: int, wary: bool
) -> QueryList:
    """Forward stagewise regression on ranks, beyond the `given` ones. It takes a new query while one has evidence.

    If it is `wary`, the first query of a table must show more than the best of as many useless ones would. One that
    is dwarfed by the first of the list must clearly do so among those of all tables.
    """
    queries, codes, costs = offered
    ranks, left = _unit(codes.astype(float), train), _unit(dataset.outputs.T, train)
    fitted, own, free, taken = np.zeros_like(left), ranks[:, train], np.ones(len(queries), bool), list[int]()
    costs = costs - CUT_COST * (queries[:, AGGREGATE] != EXISTS)  # a line cuts nothing
    of_table = np.bincount(queries[:, TABLE])[queries[:, TABLE]]
    own_squares, least = own**2, (np.maximum(2 * np.log(of_table), costs) + _MARGIN) * wary
    clear, floor = np.maximum(2 * np.log(len(queries) + 1), costs) + 2 * _MARGIN, np.full(len(queries), _LEAST)
    for known in _unit(np.array(given, float), train) if given else ():
        fitted += np.outer((left - fitted)[:, train] @ known[train], known)
        free &= np.abs(own @ known[train]).round(9) < ALIKE
    shown = np.zeros(len(queries))  # the most evidence that each has had
    while len(taken) < most:
        residual = (left - fitted)[:, train]
        slopes = own @ residual.T
        evidence = squares(slopes, own_squares @ residual.T**2, (residual**2).mean(axis=1)).sum(axis=1).round(6)
        shown = np.maximum(shown, evidence)
        if len(eligible := np.flatnonzero(free & (shown > np.maximum(least, floor) + len(left) - 1))):
            # The log of the odds that it is a cause, and of what it would then bring.
            best = eligible[(evidence - costs + 2 * np.log(evidence + 1e-9))[eligible].argmax()]
            floor = floor if taken else np.minimum(clear, max(evidence[best] / _DWARFED, _LEAST))
            taken.append(best)
            free &= np.abs(own @ own[best]).round(9) < ALIKE
            least[queries[:, TABLE] == queries[best, TABLE]] = 0
        elif not taken or evidence[best := taken[evidence[taken].argmax()]] < len(left):
            break
        fitted += _SHARE * np.outer(slopes[best], ranks[best])
    found = list(map(tuple, queries[taken].tolist()))
    root, design = np.sqrt(dataset.weight[train])[:, None], np.c_[np.ones(len(dataset.rows)), fitted.T]
    return QueryList(found, design @ np.linalg.lstsq(design[train] * root, dataset.outputs[train] * root)[0])
