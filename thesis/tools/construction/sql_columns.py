"""The SQL that joins and cuts the stored tables, and converts their columns, as `joined` and `arrays` do."""

import re
from functools import partial

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.tools.construction import sql_times
from thesis.tools.construction.dialects import Dialect, floor, identifier, real
from thesis.tools.construction.features import Features
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.notations import ColumnSql
from thesis.tools.construction.records import AGE, DUE
from thesis.tools.construction.times import DAY, MICROSECONDS

_PLAIN_KEY = ColumnType(schema.CATEGORY)


class RecordsSql:
    """The records of one table. `m` is a row of the main table, and `r1`, `r2`... are the related tables.

    It notes the tables that its expressions read, so `from_clause` is written after them.
    """

    def __init__(self, table: str, features: Features, dialect: Dialect) -> None:
        self.table = table
        self.layout = features.layout
        self.types = features.types
        self.dialect = dialect
        self._tables_read = {table}
        # What is read of a stored column alone becomes a column of its table: these are their names.
        self._added_columns: dict[str, dict[str, str]] = {}

    def stored(self, table: str, column: str) -> str:
        return f"{self._alias(table)}.{identifier(column)}"

    def converted(self, name: str, as_text: bool) -> str:
        """A column of the records as queries see it. A category is text if `as_text`, or else a number."""
        table, column = self.layout.source(self.table, name)
        self._tables_read.add(table)
        value = self._value(table, column, as_text)
        for date_table, date in self.types[table][column].known_with:
            self._tables_read.add(date_table)
            value = f"CASE WHEN {self._is_known(date_table, date)} THEN {value} END"
        return value

    def _value(self, table: str, name: str, as_text: bool) -> str:
        column_type = self.types[table][name]
        kind = column_type.kind
        if kind == schema.DATE:
            return _in_days(floor(self._microseconds(table, name), MICROSECONDS))
        if kind in (AGE, DUE):
            return self._age(table, name, kind)

        # A plain column is read where it is used, which keeps the statement short.
        is_plain = not (column_type.unit or column_type.padded or column_type.spellings or column_type.notation)
        column = self._column(table, name, column_type)
        if is_plain:
            column.stored = self.stored(table, name)
        if kind == schema.ORDERED:
            value = self._rank(column, column_type.levels)
        elif kind == schema.CATEGORY and as_text and not column_type.holds_codes:
            value = column.level()
        else:
            value = column.number(may_be_truth=kind in (schema.CATEGORY, schema.FLAG))
        return value if is_plain else self._added(table, value)

    def from_clause(self, main: str) -> list[str]:
        """The lines that join the tables read so far, and those that cut them. `main` names the main table."""
        needed = set(self.layout.cut_by(self.table))
        for table in self._tables_read:
            needed.update(self.layout.path(table))
        tests = {table: self._join_tests(table) for table in self.layout.links if table in needed}
        lines = [f"FROM {self._source(MAIN, main)}"]
        for table, of_table in tests.items():
            is_optional = self.layout.links[table].lookup and table not in self.layout.dating
            lines.append(f"{'LEFT JOIN' if is_optional else 'JOIN'} {self._source(table, table)} ON {of_table}")
        return lines

    def _join_tests(self, table: str) -> str:
        link = self.layout.links[table]
        tests = []
        for name, parent_name in zip(link.key, link.parent_key, strict=True):
            sides = [(table, name), (link.parent, parent_name)]
            records = [self.types[side].get(column, _PLAIN_KEY) for side, column in sides]
            if any(map(_is_written_loosely, records)):
                keys = [self._tidied_key(*side, record) for side, record in zip(sides, records, strict=True)]
            else:
                keys = [self.stored(side, column) for side, column in sides]
            tests.append(" = ".join(keys))
        if table in self.layout.times:
            tests.append(self._is_known(table, self.layout.times[table]))
        return " AND ".join(tests)

    def _tidied_key(self, table: str, name: str, record: ColumnType) -> str:
        return self._added(table, self._column(table, name, record).level())

    def _alias(self, table: str) -> str:
        if table == MAIN:
            return "m"
        return f"r{list(self.layout.links).index(table) + 1}"

    def _source(self, table: str, stored_name: str) -> str:
        """A stored table with the columns that were added to it. Each may read those before it."""
        source = identifier(stored_name)
        in_steps = _in_steps(self._added_columns.get(table, {}))
        steps = []
        for number, columns in enumerate(in_steps, 1):
            # Steps that are merged compute a column anew at each mention, except in DuckDB. But after six that are
            # not, SQLite takes the table for tiny, and joins it without an index. So every second one is kept apart.
            is_apart = self.dialect.name != "duckdb" and (len(in_steps) - number) % 2 == 0
            once = "MATERIALIZED " if is_apart else ""
            steps.append(f"_step_{number} AS {once}(SELECT *, {', '.join(columns)} FROM {source} AS r)")
            source = f"_step_{number}"
        if steps:  # one after another, since SQLite's parser takes only so many brackets within brackets
            source = f"(WITH {', '.join(steps)} SELECT * FROM {source})"
        return f"{source} AS {self._alias(table)}"

    def _named(self, table: str, expression: str) -> str:
        added = self._added_columns.setdefault(table, {})
        return added.setdefault(expression, f"_read_{len(added) + 1}")

    def _added(self, table: str, expression: str) -> str:
        """An expression over a table's own columns, as the joined tables read it."""
        return f"{self._alias(table)}.{self._named(table, expression)}"

    def _column(self, table: str, name: str, record: ColumnType) -> ColumnSql:
        return ColumnSql(f"r.{identifier(name)}", record, self.dialect, partial(self._named, table))

    def _rank(self, column: ColumnSql, levels: tuple[object, ...]) -> str:
        """The place of a value among the levels of an ordered category."""
        cases = []
        for rank, level in enumerate(levels):
            if isinstance(level, int | float):
                test = f"{column.number(may_be_truth=True)} = {self.dialect.literal(level)}"
            else:
                test = f"TRIM({column.level()}) = {self.dialect.literal(str(level).strip())}"
            cases.append(f"WHEN {test} THEN {rank}")
        return f"CASE {' '.join(cases)} END"

    def _microseconds(self, table: str, name: str) -> str:
        return f"{self._alias(table)}.{self._column(table, name, self.types[table][name]).microseconds()}"

    def _time_within(self, table: str, name: str) -> str:
        """The name of a time within its table: in microseconds, or as it is if times are numbers."""
        column = self._column(table, name, self.types[table][name])
        return column.microseconds() if self.layout.dated else self._named(table, column.number())

    def _time(self, table: str, name: str) -> str:
        return f"{self._alias(table)}.{self._time_within(table, name)}"

    def _cutoff(self) -> str:
        return self._time(MAIN, self.layout.time_columns[MAIN])

    def _is_known(self, table: str, name: str) -> str:
        end = sql_times.end_of(self._time_within(table, name), self.types[table][name], self.layout, self.dialect)
        return sql_times.is_known(self._time(table, name), self._added(table, end), self._cutoff(), self.layout)

    def _age(self, table: str, name: str, kind: str) -> str:
        cutoff = self._cutoff()
        time = self._time(table, name)
        if self.layout.dated:
            age = _in_days(f"{floor(cutoff, MICROSECONDS)} - {floor(time, MICROSECONDS)}")
        else:
            age = f"({cutoff} - {time})"
        is_cut_by_join = self.layout.times.get(table) == name
        if kind == DUE or is_cut_by_join:
            return age
        return f"CASE WHEN {self._is_known(table, name)} THEN {age} END"


def _in_steps(added: dict[str, str]) -> list[list[str]]:
    """The added columns, each in the first step after those that it reads."""
    step_of: dict[str, int] = {}
    steps: list[list[str]] = []
    for expression, name in added.items():
        step_of[name] = 1 + max((step_of.get(read, -1) for read in re.findall(r"_read_\d+", expression)), default=-1)
        if step_of[name] == len(steps):
            steps.append([])
        steps[step_of[name]].append(f"{expression} AS {name}")
    return steps


def _is_written_loosely(key: ColumnType) -> bool:
    """Whether some keys are equal only once the reader has tidied them."""
    is_untidy = any(spelling != level for spelling, level in key.spellings)
    return key.padded or is_untidy or schema.POINT_ZERO in key.notation.split()


def _in_days(microseconds: str) -> str:
    return f"({real(microseconds)} / {DAY})"
