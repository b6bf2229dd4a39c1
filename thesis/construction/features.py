"""From the search's terms to the features that a user gets: which ones, in which form, and with what for nothing."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from thesis.construction.boosting import TermSum
from thesis.construction.cuts import WIDTH, is_above
from thesis.construction.grammar import Coded, Grammar
from thesis.construction.queries import Condition, Query
from thesis.construction.tables import MAIN
from thesis.construction.terms import Term
from thesis.construction.thresholds import roundest

_ALIKE = 0.9  # a rank correlation above which a query adds little to one that is already a feature
_SURE = 0.9  # merit as a share of evidence, from which a term's cuts rest on hundreds of rows


class Choice(NamedTuple):
    query: Coded
    term: Term  # in which it was found
    is_step: bool  # whether one cut says all that it has to say


def choose(model: TermSum, reserve: Iterable[Term], most: int) -> list[Choice]:
    """The model's features, and then those queries of `reserve` that are unlike all before them, up to `most`."""
    choices = []
    for query, term in model.features.items():
        is_step = model.has_classes and len(model.cuts[query]) == 1 and term.merit > _SURE * term.evidence
        choices.append(Choice(query, term, is_step))
    ranks = [_ranks(model.grammar, choice.query) for choice in choices]
    for term in reserve:
        for query in term.queries:
            if len(choices) >= most:
                return choices
            own = _ranks(model.grammar, query)
            if np.ptp(own) and np.abs(np.corrcoef(own, ranks)[0, 1:]).max().round(9) < _ALIKE:
                choices.append(Choice(query, term, False))
                ranks.append(own)
    return choices


def _ranks(grammar: Grammar, query: Coded) -> np.ndarray:
    return rankdata(grammar.codes(query))


def finish(choice: Choice, grammar: Grammar, fill_missing: bool) -> Query:
    """A query that needs none of the search's data."""
    table = grammar.tables[choice.query[0]]
    query = table.decoded(choice.query)
    if query.aggregate not in ("mean", "min", "max"):
        return query
    values = query.values(table.records)
    cut = choice.term.cuts[choice.term.queries.index(choice.query)]
    takes_a_test = choice.is_step and len(query.conditions) < grammar.most_tests
    if takes_a_test and (existence := _as_existence(query, values, is_above(grammar.codes(choice.query), cut))):
        return existence
    return replace(query, fill=_fill(query, values, cut >= WIDTH)) if fill_missing else query


def _as_existence(query: Query, values: np.ndarray, above: np.ndarray) -> Query | None:
    """A maximum above t says that a record above t exists. That form shows t, and gives a model no noise to fit."""
    if query.table == MAIN or query.aggregate == "mean" or not isinstance(query.column, str):
        return None
    known, exists = ~np.isnan(values), above if query.aggregate == "max" else ~above
    low, high = values[known & ~above], values[known & above]
    if (exists & ~known).any() or len(low) == 0 or len(high) == 0:
        return None
    threshold = float(roundest(low.max(keepdims=True), high.min(keepdims=True))[0])
    test = Condition(query.column, ">" if query.aggregate == "max" else "<=", threshold)
    return Query(query.table, "exists", None, (*query.conditions, test))


def _fill(query: Query, values: np.ndarray, missing_above: bool) -> float:
    """A round number just outside a query's training values, on the side where the search put the missing ones."""
    missing = np.isnan(values)
    if query.table == MAIN and not missing.any():  # nothing is known of such a row, so it is made ordinary
        return float(np.quantile(values, 0.5, method="lower"))
    above = missing_above if missing.any() else query.aggregate == "min"
    signed = -values[~missing] if above else values[~missing]
    low = signed.min(keepdims=True)
    margin = (np.ptp(signed) or abs(low[0]) or 1) / 4
    return float(roundest(low - margin, low)[0]) * (-1 if above else 1) + 0.0
