"""The features that a user gets: in which form, with what for nothing, under which names, and as plain data."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from thesis.common.rounding import roundest
from thesis.common.schema import ColumnType
from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.queries import ZERO_IF_EMPTY, Condition, Prototype, Query
from thesis.tools.construction.layout import MAIN, Layout, layout_from
from thesis.tools.construction.pipeline import Choice
from thesis.tools.construction.records import Types
from thesis.tools.construction.relations import RelatedTables
from thesis.tools.construction.search.cuts import WIDTH, is_above


class Features(NamedTuple):
    """All that is needed to compute the features of new rows."""

    queries: dict[str, Query]  # by name
    types: dict[str, Types]  # by table
    layout: Layout
    forms: dict[str, dict[str, str]]  # by table and column: how a database may hold it, as `dialects` names that

    def values(self, tables: RelatedTables) -> np.ndarray:
        self._check_layout(tables.layout)
        records = {table: tables.records(table, types) for table, types in self.types_read().items()}
        columns = [query.values(records[query.table], records[MAIN]) for query in self.queries.values()]
        return np.array(columns).reshape(len(columns), len(tables)).T

    def types_read(self) -> dict[str, Types]:
        """Of the columns that the queries read."""
        found: dict[str, Types] = {MAIN: {}}
        for query in self.queries.values():
            found.setdefault(query.table, {}).update({name: self.types[query.table][name] for name in query.columns})
            if query.versus:
                found[MAIN][query.versus[1]] = self.types[MAIN][query.versus[1]]
        return found

    def _check_layout(self, new: Layout) -> None:
        old = self.layout
        for table, types in self.types_read().items():
            for source in {table, *(old.source(table, name)[0] for name in types)}:
                for step in old.path(source):
                    if step not in new.links:
                        raise ValueError(f"The related table {step!r}, which was given to fit, is missing.")
                    before, now = old.links[step], new.links[step]
                    if (before.parent, before.lookup) != (now.parent, now.lookup):
                        raise ValueError(f"The table {step!r} is not joined as it was in fit.")
        if new.times != old.times:
            raise ValueError(f"The time columns were {old.times} in fit, and are {new.times} now.")
        if new.same_day != old.same_day:
            raise ValueError(f"same_day was {old.same_day} in fit, and is {new.same_day} now.")

    def as_plain_data(self) -> dict[str, Any]:
        """Dictionaries and tuples, whose pickle names none of our classes."""
        return {
            "queries": {name: asdict(query) for name, query in self.queries.items()},
            "types": {
                table: {name: own._asdict() for name, own in types.items()} for table, types in self.types.items()
            },
            "layout": self.layout.as_plain_data(),
            "forms": self.forms,
        }


def from_plain_data(data: dict[str, Any]) -> Features:
    def query(column: Any, conditions: tuple[dict[str, Any], ...], **rest: Any) -> Query:
        if isinstance(column, dict):
            column = (Condition if "operator" in column else Prototype)(**column)
        return Query(column=column, conditions=tuple(Condition(**test) for test in conditions), **rest)

    queries = {name: query(**fields) for name, fields in data["queries"].items()}
    types = {table: {name: ColumnType(**one) for name, one in own.items()} for table, own in data["types"].items()}
    return Features(queries, types, layout_from(**data["layout"]), data["forms"])


def finish(choices: list[Choice], grammar: Grammar, fill_missing: bool) -> list[Query]:
    """Queries that need none of the search's data.

    Extremes are restated as existences only if all the features then count records. Beside one continuous feature, a
    forest would split each cell of an existence again and again, and so fit the labels' noise.
    """
    queries, restated = [], []
    for choice in choices:
        table = grammar.tables[choice.query[0]]
        query = table.decoded(choice.query)
        values, cut = (
            query.values(table.records, table.main),
            choice.found.cuts[choice.found.queries.index(choice.query)],
        )
        if query.aggregate in ZERO_IF_EMPTY and not query.versus:
            restated.append(query if query.aggregate in ("count", "exists", "distinct") else None)
        else:
            takes_a_test = choice.is_step and len(query.conditions) < grammar.most_tests
            above = is_above(grammar.codes(choice.query), cut)
            restated.append(_as_existence(query, values, above) if takes_a_test else None)
            query = replace(query, fill=_fill(query, values, cut >= WIDTH)) if fill_missing else query
        queries.append(query)
    return list(filter(None, restated)) if all(restated) else queries


def _as_existence(query: Query, values: np.ndarray, above: np.ndarray) -> Query | None:
    """A maximum above t says that a record above t exists. That form shows t, and gives a model no noise to fit."""
    if (
        query.table == MAIN
        or query.aggregate not in ("min", "max")
        or query.versus
        or not isinstance(query.column, str)
    ):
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
    if missing.all():
        return 0.0
    if query.table == MAIN and not missing.any():  # nothing is known of such a row, so it is made ordinary
        return float(np.quantile(values, 0.5, method="lower"))
    above = missing_above if missing.any() else query.aggregate == "min"
    signed = -values[~missing] if above else values[~missing]
    low = signed.min(keepdims=True)
    margin = (np.ptp(signed) or abs(low[0]) or 1) / 4
    return float(roundest(low - margin, low)[0]) * (-1 if above else 1) + 0.0
