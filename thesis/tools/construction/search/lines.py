"""Sets that are linear in their queries, for numeric targets.

One cut cannot tell a count from its relatives, such as a maximum that is high in the same rows. Least squares can.
"""

from collections.abc import Callable, Iterable

import numpy as np

from thesis.tools.construction.grammar.aggregates import TABLE
from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.table import CodedQuery
from thesis.tools.construction.search.sets import LINE, MOST_ROUNDS, QuerySet, SetScorer, best_of

_TAIL = 0.01  # this share of a query's values is clipped at each end, so that no outlier decides the fit
_CHUNK = 128  # queries scored at once
_SPANNED = 1e-9  # with this share of its variance left beside the others, a query adds only rounding errors
_DECIMALS = 4  # merits are compared to so many, so that the rounding errors of a matrix product break no tie


def linear_if_better(scorer: SetScorer, found: QuerySet, time_is_up: Callable[[], bool]) -> QuerySet:
    """The set, or a better one that is linear: its new queries, each grown for as long as that improves the fit."""
    new_queries = tuple(query for query in found.queries if query not in scorer.known)
    line = _line(scorer, new_queries)
    for _ in range(MOST_ROUNDS):
        better = _grown(scorer, line, time_is_up)
        if better is line:
            break
        line = better
    return best_of(found, line) if line.queries else found


def _line(scorer: SetScorer, queries: tuple[CodedQuery, ...]) -> QuerySet:
    """The set that is linear in these queries."""
    basis = _basis(scorer.grammar, queries, scorer.train)
    gain = np.sum((basis @ scorer.residual) ** 2)
    cost = sum(scorer.cost(query) for query in queries)
    cuts = (LINE,) * len(queries)
    return QuerySet(queries, cuts, float(scorer.evidence(gain)), cost)


def _grown(scorer: SetScorer, line: QuerySet, time_is_up: Callable[[], bool]) -> QuerySet:
    """Each query takes its best step in the grammar, beside the others. Then one that no longer pays is dropped."""
    places = range(len(line.queries))
    for place in places:
        if not time_is_up():
            steps = scorer.grammar.steps(line.queries[place])
            line = _replaced(scorer, line, place, steps.queries)
    smaller = [_line(scorer, line.without(place).queries) for place in places]
    return best_of(line, *smaller)


def _replaced(scorer: SetScorer, line: QuerySet, place: int, candidates: np.ndarray) -> QuerySet:
    """The set, or a better one with one of the candidates in that place. They are all queries of one table."""
    if len(candidates) == 0:
        return line
    others = line.without(place).queries
    table = scorer.grammar.tables[candidates[0, TABLE]]
    merits = scorer.evidence(_gains_beside(scorer, others, candidates)) - table.costs(candidates)
    best = tuple(candidates[merits.round(_DECIMALS).argmax()].tolist())
    if best in scorer.known or best in others:
        return line
    return best_of(line, _line(scorer, (*others[:place], best, *others[place:])))


def _gains_beside(scorer: SetScorer, others: tuple[CodedQuery, ...], candidates: np.ndarray) -> np.ndarray:
    """The sum of squares that each candidate explains together with the `others`."""
    basis = _basis(scorer.grammar, others, scorer.train) * scorer.train
    coordinates = basis @ scorer.residual
    unexplained = scorer.residual - coordinates @ basis
    added = []
    for start in range(0, len(candidates), _CHUNK):
        vectors = _standardised(scorer.grammar, candidates[start : start + _CHUNK], scorer.train)
        variances_left = 1 - np.sum((vectors @ basis.T) ** 2, axis=1)
        variances_left = np.where(variances_left > _SPANNED, variances_left, np.inf)
        added.append((vectors @ unexplained) ** 2 / variances_left)
    return np.concatenate(added) + coordinates @ coordinates


def _basis(grammar: Grammar, queries: Iterable[CodedQuery], train: np.ndarray) -> np.ndarray:
    """Vectors that span the queries, and are orthonormal on the training rows (Gram and Schmidt)."""
    basis = np.zeros((0, len(train)))
    for query in queries:
        vector = _standardised(grammar, np.array([query]), train)[0]
        vector -= (basis @ (vector * train)) @ basis
        variance_left = vector @ (vector * train)
        if variance_left > _SPANNED:
            basis = np.vstack([basis, vector / np.sqrt(variance_left)])
    return basis


def _standardised(grammar: Grammar, queries: np.ndarray, train: np.ndarray) -> np.ndarray:
    """A vector for each of some queries of one table, with a mean of 0 and a length of 1 on the training rows."""
    table = grammar.tables[queries[0, TABLE]]
    values = table.values(queries).astype(float)
    missing = np.isnan(values)
    means = np.nansum(values, axis=1) / np.maximum(np.sum(~missing, axis=1), 1)
    values = np.where(missing, means[:, None], values)

    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], axis=1, method="nearest", keepdims=True)
    values = values.clip(low, high) - low  # so that a constant becomes exactly 0
    values -= values[:, train].mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(values[:, train], axis=1, keepdims=True)
    return values / np.where(lengths > 0, lengths, 1)
