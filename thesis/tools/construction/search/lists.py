"""A list of queries that each say something of their own, as an analyst would write one: the rival of the sets.

Evidence and costs are on the scale of a chi-squared statistic, as those of the sets are.
"""

from typing import NamedTuple

import numpy as np

from thesis.tools.construction.grammar.aggregates import AGGREGATE, EXISTS, TABLE
from thesis.tools.construction.grammar.pool import Candidates
from thesis.tools.construction.grammar.table import CUT_COST, CodedQuery, as_coded
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import NEGLIGIBLE
from thesis.tools.core.significance import squared_z_scores

ALIKE = 0.9  # a rank correlation above which a query adds little to one that is already a feature
# Each query of the list takes up only this share of what it explains, which leaves room for others on the same cause.
# With few rows none is surely the best, and together they predict better than any one.
_STEP = 0.2
_LEAST_EVIDENCE = 4.0  # two standard errors
_MARGIN = 2.0  # of evidence, which cuts the chance that noise gets there to about a third
_DWARFED = 8  # a query with this many times less evidence than the first hardly matters, so its bar is higher
# Decimals to which numbers are compared, so that the rounding errors of a matrix product decide nothing
_EVIDENCE_DECIMALS = 6
_CORRELATION_DECIMALS = 9


class QueryList(NamedTuple):
    queries: list[CodedQuery]
    predictions: np.ndarray  # (rows, outputs) of a line through their ranks


def is_alike(correlations: np.ndarray) -> np.ndarray:
    """Whether queries whose ranks have these correlations say much the same."""
    return np.abs(correlations).round(_CORRELATION_DECIMALS) >= ALIKE


def find_list(
    offered: Candidates, given: list[np.ndarray], dataset: Dataset, train: np.ndarray, most: int, wary: bool
) -> QueryList:
    """Forward stagewise regression on ranks. It takes a new query while one has evidence, up to `most`.

    `given` are the codes of the features that it must go beyond. `_Admission` says what it means to be `wary`.
    """
    fit = _StagewiseFit(offered.codes, dataset, train)
    n_outputs = dataset.outputs.shape[1]
    costs = offered.costs - CUT_COST * (offered.queries[:, AGGREGATE] != EXISTS)  # a line cuts nothing
    admission = _Admission(offered.queries[:, TABLE], costs, n_outputs, wary)
    if given:
        for ranks in _standardised(np.array(given, float), train):
            fit.take_fully(ranks)
            admission.exclude(fit.resembling(ranks[train]))

    taken: list[int] = []
    while len(taken) < most:
        slopes, evidence = fit.slopes_and_evidence()
        eligible = admission.eligible(evidence)
        if len(eligible):
            # The log of the odds that a query is a cause, and of what it would then bring.
            promise = evidence - costs + 2 * np.log(evidence + NEGLIGIBLE)
            best = eligible[promise[eligible].argmax()]
            admission.admit(best, evidence[best], is_first=not taken)
            admission.exclude(fit.resembling(fit.train_ranks[best]))
            taken.append(best)
        elif taken and evidence[taken].max() >= n_outputs:  # more than noise has on average, so there is more to take
            best = taken[evidence[taken].argmax()]
        else:
            break
        fit.take_step(best, slopes[best])
    return QueryList(as_coded(offered.queries[taken]), fit.predictions())


class _StagewiseFit:
    """A linear fit of the target to the ranks of some queries, which is built up in small steps."""

    def __init__(self, codes: np.ndarray, dataset: Dataset, train: np.ndarray) -> None:
        self.dataset = dataset
        self.train = train
        self.ranks = _standardised(codes.astype(float), train)  # (queries, rows)
        self.train_ranks = self.ranks[:, train]
        self.train_squares = self.train_ranks**2
        self.target = _standardised(dataset.outputs.T, train)  # (outputs, rows)
        self.fitted = np.zeros_like(self.target)

    def _residual(self) -> np.ndarray:
        return (self.target - self.fitted)[:, self.train]

    def slopes_and_evidence(self) -> tuple[np.ndarray, np.ndarray]:
        """The slopes (queries, outputs) of the residual on each query, and their squared z-scores, summed."""
        residual = self._residual()
        slopes = self.train_ranks @ residual.T
        variances = self.train_squares @ residual.T**2
        variances_if_independent = (residual**2).mean(axis=1)
        evidence = squared_z_scores(slopes, variances, variances_if_independent).sum(axis=1)
        return slopes, evidence.round(_EVIDENCE_DECIMALS)

    def take_step(self, query: int, slopes: np.ndarray) -> None:
        self.fitted += _STEP * np.outer(slopes, self.ranks[query])

    def take_fully(self, ranks: np.ndarray) -> None:
        """Add all that some standardised ranks explain of the residual."""
        slopes = self._residual() @ ranks[self.train]
        self.fitted += np.outer(slopes, ranks)

    def resembling(self, train_ranks: np.ndarray) -> np.ndarray:
        """Which queries are like the one that has these standardised ranks in the training rows."""
        return is_alike(self.train_ranks @ train_ranks)

    def predictions(self) -> np.ndarray:
        """(rows, outputs): the fit, brought back to the target's own scale by weighted least squares."""
        outputs = self.dataset.outputs
        design = np.c_[np.ones(len(outputs)), self.fitted.T]
        root_weight = np.sqrt(self.dataset.weight[self.train])[:, None]
        coefficients = np.linalg.lstsq(design[self.train] * root_weight, outputs[self.train] * root_weight)[0]
        return design @ coefficients


class _Admission:
    """Says which queries have shown enough evidence, at any step so far, to join the list.

    If it is `wary`, the first query of a table must show more than the best of as many useless ones would. In any
    case, one that is dwarfed by the first of the list must clearly do so among the queries of all tables.
    """

    def __init__(self, tables: np.ndarray, costs: np.ndarray, n_outputs: int, wary: bool) -> None:
        n_queries = len(tables)
        self.tables = tables
        self.n_outputs = n_outputs
        self.is_free = np.ones(n_queries, bool)  # unlike all that is taken
        self.most_shown = np.zeros(n_queries)
        self.clear_bar = np.maximum(2 * np.log(n_queries + 1), costs) + 2 * _MARGIN
        self.general_bar = np.full(n_queries, _LEAST_EVIDENCE)
        self.table_bar = np.zeros(n_queries)
        if wary:
            n_in_table = np.bincount(tables)[tables]
            self.table_bar = np.maximum(2 * np.log(n_in_table), costs) + _MARGIN

    def eligible(self, evidence: np.ndarray) -> np.ndarray:
        """Note the evidence of one more step, and return the places of the queries that may join."""
        self.most_shown = np.maximum(self.most_shown, evidence)
        bar = np.maximum(self.table_bar, self.general_bar) + self.n_outputs - 1  # noise gains 1 from each output
        return np.flatnonzero(self.is_free & (self.most_shown > bar))

    def admit(self, query: int, evidence: float, is_first: bool) -> None:
        if is_first:
            dwarfed_below = max(evidence / _DWARFED, _LEAST_EVIDENCE)
            self.general_bar = np.minimum(self.clear_bar, dwarfed_below)
        self.table_bar[self.tables == self.tables[query]] = 0

    def exclude(self, is_excluded: np.ndarray) -> None:
        self.is_free &= ~is_excluded


def _standardised(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Each vector of `values` (any, rows) with a mean of 0 and a length of 1 on the training rows."""
    centred = values - values[:, train].mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred[:, train], axis=1, keepdims=True)
    return centred / np.maximum(lengths, NEGLIGIBLE)
