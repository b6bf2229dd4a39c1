"""The last test of each claim, which asks three things that the search for claims could not afford to.

- Does it stand beside a rich model of the other claimed columns? A sum of simple effects leaves part of a curved or
  joint effect unexplained, and any column that is correlated with its causes picks up that remainder. The test errs by
  the product of two misfits: of the target, and of the column itself (Shah and Peters, 2020). This model follows both.
- If it passed narrowly, does it stand beside each unclaimed look-alike? It may have been named in place of one.
- Do rows that lie close together share their residuals? Replicates that are too loose to be found as subjects do.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.dependence import ranks_to_compare
from thesis.tools.core.numerics import LEAST_VARIANCE
from thesis.tools.core.ordering import top
from thesis.tools.core.replicates import nearest_rows
from thesis.tools.core.significance import whitened
from thesis.tools.core.terms import ComparedPair, Term
from thesis.tools.selection.evidence.additive import Additive, has_few_groups, indicators, shapes_of
from thesis.tools.selection.evidence.likeness import NEAR_COPY
from thesis.tools.selection.evidence.rich_model import RichModel

_ALIKE = 0.3  # the correlation from which a column could be named in place of another
_DECISIVE = 2  # times the bar's logarithm. Behind so strong an effect, a look-alike that was its cause would have won
_MOST_RIVALS = 3
_LEVEL_AGAINST_RIVALS = 0.05  # the claim has passed its own bar, so this test need not count all the columns
_DISTANCES = 25_000_000  # bounds the number of rows whose neighbours are found
_NEIGHBOURS = 12
_SHARE_NEAR = 0.4  # of loose replicates, only about this share are among a row's nearest
_ROWS_PER_NEIGHBOUR = 8
_CLEARLY = 2.0  # standard errors


class Confirmation:
    """Tests claimed columns, each beside the rest and the `included` ones. `table` is the user's."""

    def __init__(
        self, dataset: Dataset, table: Any, included: list[int], terms: Sequence[Term], log_p_alone: np.ndarray
    ) -> None:
        self.dataset = dataset
        self.rich = RichModel(dataset, table)
        self.included = included
        self.terms = terms
        self.log_p_alone = log_p_alone

    def run(self, claims: dict[int, float], bar: Callable[[int], float]) -> list[int]:
        """The `claims` that stand, given their log p-values so far. Among k claims, each must be below `bar(k)`.

        The weakest is tested first, so that a true column is not tested beside its own neighbours for long.
        """
        standing = sorted(claims, key=claims.__getitem__)
        log_p = {}
        for column in standing[::-1]:
            others = [*self.included, *(other for other in standing if other != column)]
            log_p[column] = self._log_p(column, others)
            is_narrow = log_p[column] >= _DECISIVE * bar(len(standing))
            if log_p[column] >= bar(len(standing)) or (is_narrow and not self._beats_its_rivals(column, others)):
                standing.remove(column)
        while standing and max(log_p[column] for column in standing) >= bar(len(standing)):
            standing.remove(max(standing, key=log_p.__getitem__))
        return standing

    def _beats_its_rivals(self, column: int, others: list[int]) -> bool:
        """Each in turn. Together, a few noisy measures of one hidden cause leave nothing even for the best of them."""
        bar = math.log(_LEVEL_AGAINST_RIVALS)
        return all(self._log_p(column, [*others, rival]) < bar for rival in self._rivals(column, others))

    def _rivals(self, column: int, others: list[int]) -> list[int]:
        """The unclaimed columns that resemble this one and bear on the target, short of making it a near copy.

        A family of near copies, or of mixtures of a few columns, has one claim, which any member may hold.
        """
        dataset = self.dataset
        n_rows, n_columns = len(dataset.rows), len(dataset.columns)
        tested = self.rich.normal_scores(column)
        correlations = np.abs(dataset.linear_effects(tested[:, None])[:, 0]) / n_rows
        correlations[[column, *others]] = 0
        is_alike = correlations > max(_ALIKE, np.sqrt(2 * np.log(n_columns) / n_rows))
        threats = is_alike * correlations * np.sqrt(1 - self.log_p_alone)

        rivals: list[int] = []
        for rival in top(threats.round(6), 2 * _MOST_RIVALS):
            if is_alike[rival] and len(rivals) < _MOST_RIVALS:
                lines = [self.rich.normal_scores(other)[None] for other in (*others, *rivals, rival)]
                if Additive(dataset, lines).unexplained(tested).var() > 1 - NEAR_COPY**2:
                    rivals.append(rival)
        return rivals

    def _log_p(self, column: int, others: list[int]) -> float:
        """The best of the column's tests, alone and in each of its terms, corrected for that choice."""
        model = Additive(self.dataset, self.rich.effects(column, others), has_few_groups(self.dataset))
        terms = [term for term in self.terms if column in term.columns]
        tests = [model.test_columns([column])[0], *(_log_p_in_term(model, term, column) for term in terms)]
        log_p = min(min(tests) + math.log(len(tests)), 0.0)
        z_score = special.ndtri_exp(log_p - math.log(2)) / np.sqrt(self._inflation(model, column))
        return float(special.log_ndtr(z_score) + math.log(2))

    @cached_property
    def _neighbours(self) -> np.ndarray:
        dataset = self.dataset
        n_rows = len(dataset.rows)
        ranks = ranks_to_compare(dataset.encoded, dataset.rows, dataset.columns)
        return nearest_rows(ranks, _DISTANCES // n_rows, min(_NEIGHBOURS, n_rows // _ROWS_PER_NEIGHBOUR))

    def _inflation(self, model: Additive, column: int) -> float:
        """The design effect of the rows' nearest neighbours, if they clearly share what the column leaves too."""
        if self.dataset.groups is not None or self.dataset.times is not None:  # the test has allowed for these
            return 1.0
        residuals = model.residuals.T * model.weight
        directions, _ = whitened(model.unexplained(np.vstack(shapes_of(self.dataset, column))))
        residuals -= residuals @ directions.T @ directions
        shared, error = _with_neighbours(residuals, self._neighbours)
        if shared <= _CLEARLY * error:
            return 1.0
        alike, _ = _with_neighbours(model.unexplained(self.rich.normal_scores(column))[None], self._neighbours)
        return 1 + shared / _SHARE_NEAR * max(alike, 0) / self._neighbours.shape[1]


def _with_neighbours(values: np.ndarray, neighbours: np.ndarray) -> tuple[float, float]:
    """The sum of a row's correlations with its `neighbours`, in `values` (any, n); and its standard error."""
    values = values - values.mean(axis=1, keepdims=True)
    variance = values.var(axis=1).sum() + LEAST_VARIANCE
    products = (values[:, : len(neighbours)] * values[:, neighbours].sum(axis=2)).sum(axis=0) / variance
    return float(products.mean()), float(products.std() * np.sqrt(2 / len(products)))  # neighbours are often mutual


def _log_p_in_term(model: Additive, term: Term, column: int) -> float:
    """Whether the column, beyond what the others say of it, matters within the cells of the term's other columns."""
    if isinstance(term.columns, ComparedPair):
        return float(model.test(indicators(term.cells)[None])[0])
    place = term.columns.index(column)
    surprises = model.unexplained(indicators(term.parts[place]))[1:]
    partners = term._replace(parts=np.delete(term.parts, place, axis=0))
    guesses = surprises[:, None] * indicators(partners.cells)
    return float(model.test(guesses.reshape(1, -1, guesses.shape[-1]))[0]) if guesses.size else 0.0
