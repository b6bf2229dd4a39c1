"""Sets that are linear in their queries, for numeric targets.

One cut cannot tell a count from its relatives, such as a maximum that is high in the same rows. Least squares can.
"""

from collections.abc import Callable, Iterable

import numpy as np

from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.table import Coded
from thesis.tools.construction.search.sets import LINE, MOST_ROUNDS, QuerySet, SetScorer, best_of

_TAIL = 0.01  # of a query, at each end, is pulled in, or one outlier would be all that there is to explain
_CHUNK = 128  # queries scored at once
_SPANNED = 1e-9  # with this share of its variance left beside the others, a query adds only rounding errors


def _standardised(grammar: Grammar, queries: np.ndarray, train: np.ndarray) -> np.ndarray:
    """A row for each of some queries of one table, with a mean of 0 and a length of 1 on the training rows."""
    values = grammar.tables[queries[0, 0]].values(queries).astype(float)
    missing = np.isnan(values)
    means = np.nansum(values, axis=1) / np.maximum(np.sum(~missing, axis=1), 1)
    values = np.where(missing, means[:, None], values)
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], axis=1, method="nearest", keepdims=True)
    values = values.clip(low, high) - low
    values -= values[:, train].mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(values[:, train], axis=1, keepdims=True)
    return values / np.where(lengths > 0, lengths, 1)


def _basis(grammar: Grammar, queries: Iterable[Coded], train: np.ndarray) -> np.ndarray:
    """Rows that span the queries, and are orthonormal on the training rows (Gram and Schmidt)."""
    basis = np.zeros((0, len(train)))
    for query in queries:
        row = _standardised(grammar, np.array([query]), train)[0]
        row -= (basis @ (row * train)) @ basis
        if (variance := row @ (row * train)) > _SPANNED:
            basis = np.vstack([basis, row / np.sqrt(variance)])
    return basis


def _line(scorer: SetScorer, queries: tuple[Coded, ...]) -> QuerySet:
    """The set that is linear in these queries."""
    gain = np.sum((_basis(scorer.grammar, queries, scorer.train) @ scorer.residual) ** 2)
    cost = sum(scorer.cost(query) for query in queries)
    return QuerySet(queries, (LINE,) * len(queries), float(scorer.evidence(gain)), cost)


def _replaced(scorer: SetScorer, found: QuerySet, place: int, candidates: np.ndarray) -> QuerySet:
    """The set, or a better one with one of the candidates in that place."""
    if len(candidates) == 0:
        return found
    grammar, train, others = scorer.grammar, scorer.train, found.without(place).queries
    basis = _basis(grammar, others, train) * train
    explained = basis @ scorer.residual
    left, gains = scorer.residual - explained @ basis, []
    for start in range(0, len(candidates), _CHUNK):
        rows = _standardised(grammar, candidates[start : start + _CHUNK], train)
        variances = 1 - np.sum((rows @ basis.T) ** 2, axis=1)
        gains.append((rows @ left) ** 2 / np.where(variances > _SPANNED, variances, np.inf))
    costs = grammar.tables[candidates[0, 0]].costs(candidates)
    merits = scorer.evidence(np.concatenate(gains) + explained @ explained) - costs
    best = tuple(candidates[merits.round(4).argmax()].tolist())
    if best in scorer.known or best in others:
        return found
    return best_of(found, _line(scorer, (*others[:place], best, *others[place:])))


def straightened(scorer: SetScorer, found: QuerySet, time_is_up: Callable[[], bool]) -> QuerySet:
    """The set, or a better one that is linear: its new queries, each grown for as long as that improves the fit."""
    line = _line(scorer, tuple(query for query in found.queries if query not in scorer.known))
    for _ in range(MOST_ROUNDS):
        before = line
        for place in range(len(line.queries)):
            if not time_is_up():
                line = _replaced(scorer, line, place, scorer.grammar.steps(line.queries[place]).queries)
        line = best_of(line, *(_line(scorer, line.without(place).queries) for place in range(len(line.queries))))
        if line is before:
            break
    return best_of(found, line) if line.queries else found
