"""Queries as one SELECT statement. Names are quoted identifiers and values are literals, whatever they hold.

It is standard SQL, but for dates, which go through SQLite's `strftime` and `julianday`.
"""

from typing import Any

from thesis.construction.grammar.queries import MISSING, Condition, Prototype, Query, number_text
from thesis.construction.records import AGE, SECONDS_PER_DAY, Types
from thesis.construction.relations import MAIN, Layout
from thesis.core.schema import DATE, NUMERAL, ORDERED

_TERMS_PER_BRACKET = 50  # SQLite refuses an expression more than 1,000 deep, and an unbracketed sum is as deep as long


def identifier(name: str) -> str:
    if "\0" in name:
        raise ValueError(f"SQL cannot name {name!r}, which holds a null character.")
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any) -> str:
    if isinstance(value, int):  # True is 1
        return str(int(value))
    if isinstance(value, float):
        return number_text(value)
    return " || char(0) || ".join("'" + part.replace("'", "''") + "'" for part in str(value).split("\0"))


def _seconds(reference: str) -> str:
    return f"CAST(strftime('%s', {reference}) AS INTEGER)"


class _Expressions:
    """The SQL of one table's queries. `m` is a row of the main table, and `r` one of its records."""

    def __init__(self, table: str, types: Types, layout: Layout) -> None:
        self.table = table
        self.types = types
        self.layout = layout

    def column(self, name: str) -> str:
        reference = f"{'m' if self.table == MAIN else 'r'}.{identifier(name)}"
        kind, levels = self.types[name]
        if kind == ORDERED:
            return (
                f"CASE {reference} {' '.join(f'WHEN {literal(level)} THEN {k}' for k, level in enumerate(levels))} END"
            )
        if kind == NUMERAL:
            spelled = f"CAST({reference} AS DOUBLE PRECISION)"
            return f"CASE WHEN {reference} NOT IN ({', '.join(map(literal, ['', *levels]))}) THEN {spelled} END"
        if kind == DATE:
            return f"({_seconds(reference)} / {SECONDS_PER_DAY}.0)"
        if kind != AGE:
            return reference
        cutoff = f"m.{identifier(str(self.layout.cutoff))}"
        if self.layout.dated:
            return f"(({_seconds(cutoff)} - {_seconds(reference)}) / {SECONDS_PER_DAY}.0)"
        return f"({cutoff} - {reference})"

    def condition(self, condition: Condition) -> str:
        column = self.column(condition.column)
        if condition.operator == MISSING:
            return f"{column} IS NULL"
        return f"{column} {condition.operator.replace('!=', '<>')} {literal(condition.value)}"

    def distance(self, prototype: Prototype) -> str:
        squares = []
        for name, value, scale, mean in zip(*vars(prototype).values(), strict=True):
            gap = f"((COALESCE({self.column(name)}, {mean!r}) - ({value!r})) / {scale!r})"
            squares.append(f"{gap} * {gap}")
        brackets = [squares[i : i + _TERMS_PER_BRACKET] for i in range(0, len(squares), _TERMS_PER_BRACKET)]
        return "(" + " + ".join(f"({' + '.join(bracket)})" for bracket in brackets) + f") / {len(squares)}"

    def query(self, query: Query) -> str:
        tests = " AND ".join(map(self.condition, query.conditions))
        if self.table == MAIN:
            value = f"CASE WHEN {tests} THEN 1 ELSE 0 END" if tests else self.column(str(query.column))
        else:
            value = self._aggregate(query, tests)
        return value if query.fill is None else f"COALESCE({value}, {literal(query.fill)})"

    def _aggregate(self, query: Query, tests: str) -> str:
        # A row without records is joined to one of nulls, which must pass no test.
        key = f"r.{identifier(self.layout.foreign_keys[self.table])}"
        if query.column is None:
            count = f"COUNT(CASE WHEN {tests} THEN {key} END)" if tests else f"COUNT({key})"
            if query.aggregate == "share":
                return f"COALESCE(1.0 * {count} / NULLIF(COUNT({key}), 0), 0)"
            return f"CASE WHEN {count} > 0 THEN 1 ELSE 0 END" if query.aggregate == "exists" else count
        if isinstance(query.column, Prototype):
            value = self.distance(query.column)
            tests = " AND ".join(filter(None, [f"{key} IS NOT NULL", tests]))
        else:
            value = self.column(query.column)
        if tests:
            value = f"CASE WHEN {tests} THEN {value} END"
        if query.aggregate == "sum":
            return f"COALESCE(SUM(1.0 * {value}), 0)"
        return f"{'AVG' if query.aggregate == 'mean' else query.aggregate.upper()}({value})"


def select(queries: dict[str, Query], types: dict[str, Types], layout: Layout, main: str) -> str:
    """A statement that gives the key, the cut-off if there is one, and the named queries, for each row of `main`.

    Each related table is joined and grouped once, in a subquery of its own.
    """
    row = [f"m.{identifier(name)}" for name in (layout.key, layout.cutoff) if name is not None]
    tables = [table for table in layout.foreign_keys if any(query.table == table for query in queries.values())]
    outputs = list(row)
    inner: dict[str, list[str]] = {table: [f"{name} AS k{i}" for i, name in enumerate(row)] for table in tables}
    for number, (name, query) in enumerate(queries.items(), 1):
        value = _Expressions(query.table, types[query.table], layout).query(query)
        if query.table != MAIN:
            inner[query.table].append(f"{value} AS f{number}")
            value = f"t{tables.index(query.table) + 1}.f{number}"
        outputs.append(f"{value} AS {identifier(name)}")
    lines = ["SELECT", "  " + ",\n  ".join(outputs), f"FROM {identifier(main)} AS m"]
    for number, table in enumerate(tables, 1):
        match = f"r.{identifier(layout.foreign_keys[table])} = {row[0]}"
        if table in layout.times:
            time = f"r.{identifier(layout.times[table])}"
            match += f" AND julianday({time}) <= julianday({row[1]})" if layout.dated else f" AND {time} <= {row[1]}"
        lines += [
            "JOIN (",
            "  SELECT",
            "    " + ",\n    ".join(inner[table]),
            f"  FROM {identifier(main)} AS m LEFT JOIN {identifier(table)} AS r ON {match}",
            f"  GROUP BY {', '.join(row)}",
            f") AS t{number} ON " + " AND ".join(f"t{number}.k{i} = {name}" for i, name in enumerate(row)),
        ]
    return "\n".join([*lines, f"ORDER BY {', '.join(row)}"])
