"""The features that a user gets: in which form, with what for nothing, under which names, and as plain data."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from thesis.construction.grammar.pool import Grammar
from thesis.construction.grammar.queries import Condition, Prototype, Query
from thesis.construction.grammar.thresholds import roundest
from thesis.construction.pipeline import Choice
from thesis.construction.records import Types
from thesis.construction.relations import MAIN, Layout, RelatedTables
from thesis.construction.search.cuts import WIDTH, is_above
from thesis.core.schema import ColumnType


class Features(NamedTuple):
    """All that is needed to compute the features of new rows."""

    queries: dict[str, Query]  # by name
    types: dict[str, Types]  # by table
    layout: Layout

    def values(self, tables: RelatedTables) -> np.ndarray:
        if tables.layout.times != self.layout.times:
            raise ValueError(f"The time columns were {self.layout.times} in fit, and are {tables.layout.times} now.")
        out = np.empty((len(tables), len(self.queries)))
        for table, types in self.types.items():
            own = {i: query for i, query in enumerate(self.queries.values()) if query.table == table}
            if own:
                records = tables.records(table, {name: types[name] for q in own.values() for name in q.columns})
                for i, query in own.items():
                    out[:, i] = query.values(records)
        return out

    def as_plain_data(self) -> dict[str, Any]:
        """Dictionaries and tuples, whose pickle names none of our classes."""
        return {
            "queries": {name: asdict(query) for name, query in self.queries.items()},
            "types": {table: {name: tuple(own) for name, own in types.items()} for table, types in self.types.items()},
            "layout": self.layout._asdict(),
        }


def from_plain_data(data: dict[str, Any]) -> Features:
    def query(column: Any, conditions: tuple[dict[str, Any], ...], **rest: Any) -> Query:
        column = Prototype(**column) if isinstance(column, dict) else column
        return Query(column=column, conditions=tuple(Condition(**test) for test in conditions), **rest)

    queries = {name: query(**fields) for name, fields in data["queries"].items()}
    types = {table: {name: ColumnType(*one) for name, one in own.items()} for table, own in data["types"].items()}
    return Features(queries, types, Layout(**data["layout"]))


def finish(choice: Choice, grammar: Grammar, fill_missing: bool) -> Query:
    """A query that needs none of the search's data."""
    table = grammar.tables[choice.query[0]]
    query = table.decoded(choice.query)
    if query.aggregate not in ("mean", "min", "max"):
        return query
    values = query.values(table.records)
    cut = choice.found.cuts[choice.found.queries.index(choice.query)]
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
