"""The SQL that joins and cuts the stored tables, and converts their columns, as `joined` and `arrays` do."""

from thesis.common import schema
from thesis.tools.construction.dialects import MICROSECONDS, Dialect, identifier
from thesis.tools.construction.features import Features
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.records import AGE, DUE, SECONDS_PER_DAY

_MICROSECONDS_PER_DAY = MICROSECONDS * SECONDS_PER_DAY


class RecordsSql:
    """The records of one table. `m` is a row of the main table, and `r1`, `r2`... are the related tables.

    It notes the tables and the times that its expressions read, so `from_clause` is written after them.
    """

    def __init__(self, table: str, features: Features, dialect: Dialect) -> None:
        self.table = table
        self.layout = features.layout
        self.types = features.types
        self.dialect = dialect
        self._tables_read = {table}
        # The expression of a time is long, so it becomes a column of its table: these are their names.
        self._added_columns: dict[str, dict[str, str]] = {}

    def stored(self, table: str, column: str) -> str:
        return f"{self._alias(table)}.{identifier(column)}"

    def converted(self, name: str, as_text: bool) -> str:
        """A column of the records as queries see it. A category is text if `as_text`, or else a number."""
        table, column = self.layout.source(self.table, name)
        self._tables_read.add(table)
        column_type = self.types[table][column]
        kind = column_type.kind
        stored = self.stored(table, column)

        if kind == schema.ORDERED:
            return self._rank(stored, column_type.levels)
        if kind == schema.CATEGORY and as_text:
            return self.dialect.text(stored, column_type.missing)
        if kind in (schema.CATEGORY, schema.FLAG):
            return self.dialect.truth_or_number(stored)
        if kind == schema.NUMERAL:
            text = self.dialect.text(stored, ("", *column_type.missing))
            return f"CASE WHEN {text} IS NOT NULL THEN {self.dialect.number(stored)} END"
        if kind == schema.DATE:
            return _in_days(_floor(self._microseconds(table, column), MICROSECONDS))
        if kind in (AGE, DUE):
            return self._age(table, column, kind)
        return self.dialect.quantity(stored, column_type)

    def from_clause(self, main: str) -> list[str]:
        """The lines that join the tables read so far, and those above them. `main` names the main table."""
        needed = set()
        for table in self._tables_read:
            needed.update(self.layout.path(table))
        joins = [self._join(table) for table in self.layout.links if table in needed]
        return [f"FROM {self._source(MAIN, main)}", *joins]

    def _join(self, table: str) -> str:
        link = self.layout.links[table]
        tests = []
        for column, parent_column in zip(link.key, link.parent_key, strict=True):
            tests.append(f"{self.stored(table, column)} = {self.stored(link.parent, parent_column)}")
        if table in self.layout.times:
            tests.append(self._is_known(self._time(table, self.layout.times[table])))
        join = "LEFT JOIN" if link.lookup else "JOIN"
        return f"{join} {self._source(table, table)} ON {' AND '.join(tests)}"

    def _alias(self, table: str) -> str:
        if table == MAIN:
            return "m"
        return f"r{list(self.layout.links).index(table) + 1}"

    def _source(self, table: str, stored_name: str) -> str:
        """A stored table with the columns that were added to it. Each may read those before it."""
        source = identifier(stored_name)
        for expression, name in self._added_columns.get(table, {}).items():
            source = f"(SELECT *, {expression} AS {name} FROM {source} AS r)"
        return f"{source} AS {self._alias(table)}"

    def _add_column(self, table: str, expression: str) -> str:
        added = self._added_columns.setdefault(table, {})
        return added.setdefault(expression, f"_time_{len(added) + 1}")

    def _rank(self, stored: str, levels: tuple[object, ...]) -> str:
        """The place of a value among the levels of an ordered category."""
        cases = []
        for rank, level in enumerate(levels):
            is_number = isinstance(level, int | float)
            value = self.dialect.truth_or_number(stored) if is_number else self.dialect.text(stored)
            cases.append(f"WHEN {value} = {self.dialect.literal(level)} THEN {rank}")
        return f"CASE {' '.join(cases)} END"

    def _microseconds(self, table: str, column: str) -> str:
        column_type = self.types[table][column]
        date = identifier(column)
        unmarked = self.dialect.without_marks(date, column_type.missing)
        if unmarked != date:
            date = self._add_column(table, unmarked)
        if column_type.notation in schema.DATE_LAYOUTS:
            date = self._add_column(table, self.dialect.as_iso(date, column_type.notation))
        microseconds = self.dialect.microseconds(date, zoned=bool(column_type.zone))
        return f"{self._alias(table)}.{self._add_column(table, microseconds)}"

    def _time(self, table: str, column: str) -> str:
        """A time in microseconds, or as it is if times are numbers."""
        if self.layout.dated:
            return self._microseconds(table, column)
        return self.dialect.quantity(self.stored(table, column), self.types[table][column])

    def _cutoff(self) -> str:
        return self._time(MAIN, self.layout.time_columns[MAIN])

    def _is_known(self, time: str) -> str:
        """The rule of `times.is_known`."""
        cutoff = self._cutoff()
        if self.layout.same_day:
            return f"{time} <= {cutoff}"
        if self.layout.dated:
            return f"{time} < {_floor(cutoff, _MICROSECONDS_PER_DAY)}"
        return f"{time} < {cutoff}"

    def _age(self, table: str, column: str, kind: str) -> str:
        cutoff = self._cutoff()
        time = self._time(table, column)
        if self.layout.dated:
            age = _in_days(f"{_floor(cutoff, MICROSECONDS)} - {_floor(time, MICROSECONDS)}")
        else:
            age = f"({cutoff} - {time})"
        is_cut_by_join = self.layout.times.get(table) == column
        if kind == DUE or is_cut_by_join:
            return age
        return f"CASE WHEN {self._is_known(time)} THEN {age} END"


def real(value: str) -> str:
    """The value as a double, so that SQL does not divide it as a whole number."""
    return f"CAST({value} AS DOUBLE PRECISION)"


def _floor(whole: str, unit: int) -> str:
    """Down to a multiple of `unit`, also below zero, where SQL's remainder is negative."""
    return f"({whole} - ({whole} % {unit} + {unit}) % {unit})"


def _in_days(microseconds: str) -> str:
    return f"({real(microseconds)} / {_MICROSECONDS_PER_DAY})"
