"""The features that a user gets: their values for new rows, and themselves as plain data."""

from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from thesis.common.identifiers import LEAST_TELLING
from thesis.common.schema import CATEGORY, ColumnType, Grain
from thesis.tools.construction.arrays import read_records
from thesis.tools.construction.cutoffs import refuse_one_zone
from thesis.tools.construction.grammar.queries import Condition, Prototype, Query
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, Layout, layout_from
from thesis.tools.construction.records import Records, Types, types_as_plain_data, types_from
from thesis.tools.construction.relations import RelatedTables, joined_of


class Features(NamedTuple):
    """All that is needed to compute the features of new rows."""

    queries: dict[str, Query]  # by name
    types: dict[str, Types]  # of the columns that are stored in each table, as fit saw them
    layout: Layout

    def values(self, tables: RelatedTables) -> np.ndarray:
        """(rows, features). Each column is read as the type that it had in fit."""
        joined = joined_of(tables)
        self._check_layout(joined)
        joined = joined.cut_as(self.layout, self.types)
        records = {}
        for table, types in self._types_read().items():
            records[table] = read_records(joined, table, types)
        columns = [query.values(records[query.table], records[MAIN]) for query in self.queries.values()]
        return np.array(columns).reshape(len(columns), len(tables)).T

    def with_levels(self, records: dict[str, Records]) -> "Features":
        """The same, knowing all the levels of each small category that is tested, as these `records` have them."""
        types = {table: columns.copy() for table, columns in self.types.items()}
        for query in self.queries.values():
            for test in query.tests:
                table, name = self.layout.source(query.table, test.column)
                column = records[query.table].columns[test.column]
                is_text = isinstance(test.value, str) and types[table][name].kind == CATEGORY
                if is_text and len(column.levels) <= LEAST_TELLING:
                    types[table][name] = types[table][name]._replace(levels=tuple(map(str, column.levels)))
        return self._replace(types=types)

    def type_of(self, table: str, name: str) -> ColumnType:
        """The type of a column of a table's records, which they may have gained from another table."""
        source, stored_name = self.layout.source(table, name)
        return self.types[source][stored_name]

    def columns_read(self) -> dict[str, set[str]]:
        """For each table, the stored columns that the queries read, with the times that cut or hide them."""
        columns: dict[str, set[str]] = {table: set() for table in (MAIN, *self.layout.links)}
        for table, types in self._types_read().items():
            for name, column_type in types.items():
                for source, stored_name in (self.layout.source(table, name), *column_type.known_with):
                    columns[source].add(stored_name)
        for table, name in self.layout.time_columns.items():
            columns[table].add(name)
        return columns

    def _types_read(self) -> dict[str, Types]:
        """For the main table and each that is queried: the columns of its records that the queries read."""
        read: dict[str, Types] = {MAIN: {}}
        for query in self.queries.values():
            types = read.setdefault(query.table, {})
            for name in query.columns:
                if name not in types:
                    types[name] = self.type_of(query.table, name)
            if query.versus:
                _, other = query.versus
                read[MAIN][other] = self.type_of(MAIN, other)
        return read

    def _check_layout(self, joined: JoinedTables) -> None:
        """Refuse tables that are not joined and timed as they were in fit."""
        old, new = self.layout, joined.layout
        for table in self.tables_needed():
            if table not in new.links:
                raise ValueError(f"The related table {table!r}, which was given to fit, is missing.")
            before, now = old.links[table], new.links[table]
            if before.parent != now.parent or before.lookup != now.lookup:
                raise ValueError(f"The table {table!r} is not joined as it was in fit.")
            joined.refuse_wrong_keys(table, least_keys=LEAST_TELLING)
        if new.times != old.times or (new.cutoff is None) != (old.cutoff is None):
            raise ValueError(f"The time columns were {old.time_columns} in fit, and are {new.time_columns} now.")
        if new.dated != old.dated:
            raise ValueError(f"The cut-off must hold {'dates' if old.dated else 'numbers'}, as it did in fit.")
        if new.same_day not in (None, old.same_day):
            raise ValueError(f"same_day was {old.same_day} in fit, and is {new.same_day} now.")
        for table, name in old.times.items():
            if self.types[table][name].grain != Grain():  # a fit that knew no grains did not look at zones either
                refuse_one_zone(joined, table)

    def tables_needed(self) -> list[str]:
        """The related tables that the queries read or are cut by, each after the tables above it."""
        needed = []
        for table, types in self._types_read().items():
            needed += self.layout.cut_by(table)
            for name, column_type in types.items():
                for source, _ in (self.layout.source(table, name), *column_type.known_with):
                    needed += self.layout.path(source)
        return list(dict.fromkeys(needed))

    def as_plain_data(self) -> dict[str, Any]:
        """Dictionaries and tuples, whose pickle names none of our classes."""
        return {
            "queries": {name: asdict(query) for name, query in self.queries.items()},
            "types": types_as_plain_data(self.types),
            "layout": self.layout.as_plain_data(),
        }


def from_plain_data(data: dict[str, Any]) -> Features:
    """The inverse of `Features.as_plain_data`."""
    queries = {name: _query_from(**fields) for name, fields in data["queries"].items()}
    return Features(queries, types_from(data["types"]), layout_from(**data["layout"]))


def _query_from(column: Any, conditions: tuple[dict[str, Any], ...], **rest: Any) -> Query:
    if isinstance(column, dict):
        column = Condition(**column) if "operator" in column else Prototype(**column)
    tests = tuple(Condition(**fields) for fields in conditions)
    return Query(column=column, conditions=tests, **rest)
