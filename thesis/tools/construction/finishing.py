"""The search's choices as queries that need none of its data: their form, fill and names."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.rounding import roundest
from thesis.tools.construction.choices import ChosenQuery
from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.queries import ZERO_IF_EMPTY, Condition, Prototype, Query
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.search.cuts import WIDTH, is_above
from thesis.tools.construction.search.sets import QuerySet

_COUNTING = ("count", "exists", "distinct")  # the aggregates whose values are whole numbers
_FILL_MARGIN = 0.25  # of the range of a query's values: the furthest that its fill lies outside them


class Finished(NamedTuple):
    queries: dict[str, Query]  # by name
    summary: pd.DataFrame  # the constructor's `features_`
    prototypes: pd.DataFrame  # the constructor's `prototypes_`


def finish(choices: list[ChosenQuery], grammar: Grammar, fill_missing: bool) -> Finished:
    """Put the chosen queries in their final form, and name them. Of two with one name, the first stays."""
    queries: dict[str, Query] = {}
    prototypes: list[Prototype] = []
    set_numbers: dict[QuerySet, int] = {}
    lines = []
    for choice, query in zip(choices, _final_forms(choices, grammar, fill_missing), strict=True):
        if isinstance(query.column, Prototype) and query.column not in prototypes:
            prototypes.append(query.column)
        table = grammar.table_of(choice.query)
        name = query.name(table.types, prototypes)
        if name in queries:
            continue
        queries[name] = query
        set_number = set_numbers.setdefault(choice.found, len(set_numbers) + 1)
        owners = table.records.owner[query.covered(table.records)]
        lines.append((name, set_number, query.fill, len(np.unique(owners)), len(owners)))

    summary = pd.DataFrame(lines, columns=["feature", "set", "fill", "rows", "records"])
    return Finished(queries, summary.astype({"fill": float}), _prototype_table(prototypes))


def _prototype_table(prototypes: list[Prototype]) -> pd.DataFrame:
    records = [dict(zip(prototype.columns, prototype.values, strict=True)) for prototype in prototypes]
    return pd.DataFrame(records, pd.RangeIndex(1, len(prototypes) + 1, name="prototype"))


def _final_forms(choices: list[ChosenQuery], grammar: Grammar, fill_missing: bool) -> list[Query]:
    """A query for each choice, with its fill.

    Extremes are restated as existences only if all the features then count records. Beside one continuous
    feature, a forest would split each cell of an existence again and again, and so fit the labels' noise.
    """
    queries = []
    as_counts = []
    for choice in choices:
        table = grammar.table_of(choice.query)
        query = table.decoded(choice.query)
        if query.aggregate in ZERO_IF_EMPTY and not query.versus:
            queries.append(query)
            if query.aggregate in _COUNTING:
                as_counts.append(query)
            continue

        values = query.values(table.records, table.main)
        cut = choice.found.cuts[choice.found.queries.index(choice.query)]
        above = is_above(grammar.codes(choice.query), cut)
        if choice.is_step and len(query.conditions) < grammar.most_tests:
            existence = _as_existence(query, values, above)
            if existence:
                as_counts.append(existence)
        if fill_missing:
            query = replace(query, fill=_fill(query, values, missing_above=cut >= WIDTH))
        queries.append(query)
    return as_counts if len(as_counts) == len(queries) else queries


def _as_existence(query: Query, values: np.ndarray, above: np.ndarray) -> Query | None:
    """A maximum above t says that a record above t exists. That form shows t, and has no noise to fit.

    `above` says which rows the search put above its cut. Returns None if no existence says the same.
    """
    is_extreme = query.aggregate in ("min", "max") and not query.versus and query.table != MAIN
    if not is_extreme or not isinstance(query.column, str):
        return None
    is_maximum = query.aggregate == "max"
    exists = above if is_maximum else ~above
    known = ~np.isnan(values)
    low = values[known & ~above]
    high = values[known & above]
    if (exists & ~known).any() or len(low) == 0 or len(high) == 0:
        return None
    threshold = roundest(low.max(keepdims=True), high.min(keepdims=True))[0]
    test = Condition(query.column, ">" if is_maximum else "<=", float(threshold))
    return Query(query.table, "exists", None, (*query.conditions, test))


def _fill(query: Query, values: np.ndarray, missing_above: bool) -> float:
    """A round number just outside a query's training values, on the side where the search put missing ones."""
    missing = np.isnan(values)
    if missing.all():
        return 0.0
    if not missing.any():
        if query.table == MAIN:  # nothing is known of a row that lacks this value, so it is made ordinary
            return float(np.quantile(values, 0.5, method="lower"))
        missing_above = query.aggregate == "min"
    known = values[~missing]
    fill = -_round_number_below(-known) if missing_above else _round_number_below(known)
    return fill + 0.0  # which turns -0.0 into 0.0


def _round_number_below(values: np.ndarray) -> float:
    lowest = values.min(keepdims=True)
    scale = np.ptp(values) or abs(lowest[0]) or 1  # equal values have no range, and zeros have no size
    return float(roundest(lowest - _FILL_MARGIN * scale, lowest)[0])
