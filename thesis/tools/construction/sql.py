"""Queries as one SELECT statement. Names are quoted identifiers and values are literals, whatever they hold.

Each related table is read once, in three steps: its records with their columns converted, then what a record
needs to know of its row's other records, and then a line for each row.
"""

from thesis.common.schema import ORDERED, ColumnType
from thesis.tools.construction.column_types import BACKWARD, Clock
from thesis.tools.construction.dialects import Dialect, real
from thesis.tools.construction.features import Features
from thesis.tools.construction.grammar.queries import MISSING, ZERO_IF_EMPTY, Condition, Operand, Prototype, Query
from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.notations import as_typed, unreadable
from thesis.tools.construction.sql_columns import RecordsSql

_TERMS_PER_BRACKET = 50  # SQLite refuses an expression over 1,000 deep, and a bare sum is as deep as it is long
_FUNCTIONS = {"sum": "SUM", "mean": "AVG", "min": "MIN", "max": "MAX"}
_COMPARISONS = ("<=", ">", "<", "=")  # the operators that SQL writes as we do


class UnreadableError(ValueError):
    """A column is written in a way that no statement reads as `transform` does."""


def select(features: Features, main: str, dialect_name: str, typed: bool = False) -> str:
    """A statement that gives the key, the cut-off if there is one, and the features, for each row of `main`.

    `FuseConstructor.to_sql` describes the arguments.
    """
    dialect = Dialect(dialect_name)
    if typed:
        types = {table: {name: as_typed(one) for name, one in of.items()} for table, of in features.types.items()}
        features = features._replace(types=types)
    for table, names in features.columns_read().items():
        for name in sorted(names):
            refuse_unreadable(table, name, features.types[table][name])

    top = _MainQueries(MAIN, features, dialect)
    subqueries: dict[str, _Subquery] = {}
    row = [top.records.stored(MAIN, name) for name in features.layout.row]
    outputs = list(row)
    for number, (name, query) in enumerate(features.queries.items(), 1):
        if query.table == MAIN:
            value = top.value(query)
        else:
            if query.table not in subqueries:
                alias = f"t{len(subqueries) + 1}"
                subqueries[query.table] = _Subquery(query.table, features, dialect, alias)
            value = subqueries[query.table].add(query, f"f{number}")
        value = top.compared_and_filled(query, value)
        outputs.append(f"{value} AS {dialect.output_name(name, number)}")

    lines = [*_select(outputs), *top.records.from_clause(main)]
    for subquery in subqueries.values():
        lines += subquery.left_join(row, main)
    lines.append(f"ORDER BY {', '.join(row)}")
    return "\n".join(lines)


def refuse_unreadable(table: str, name: str, column_type: ColumnType) -> None:
    if how := unreadable(column_type):
        raise UnreadableError(
            f"{describe(table, name)} is written {how}, which the SQL cannot read. Write it plainly, or leave it out. "
            "If the database holds it as dates, or as numbers of seconds for a duration, give typed=True or --typed."
        )


class _Queries:
    """What the queries of every table need: its columns, and tests on them."""

    def __init__(self, table: str, features: Features, dialect: Dialect) -> None:
        self.features = features
        self.dialect = dialect
        self.records = RecordsSql(table, features, dialect)

    def column(self, name: str, as_text: bool = True) -> str:
        return self.records.converted(name, as_text)

    def test(self, condition: Condition) -> str:
        """A category is read as text, unless it is compared with a number."""
        is_number = isinstance(condition.value, int | float)
        column = self.column(condition.column, as_text=not is_number)
        if condition.operator == MISSING:
            return f"{column} IS NULL"
        operator = condition.operator if condition.operator in _COMPARISONS else "<>"
        return f"{column} {operator} {self.dialect.literal(condition.value)}"


class _MainQueries(_Queries):
    """The outer SELECT, in which a row is its only record."""

    def value(self, query: Query) -> str:
        if not query.conditions:
            return self.column(str(query.column))
        tests = [self.test(condition) for condition in query.conditions]
        return f"CASE WHEN {' AND '.join(tests)} THEN 1 ELSE 0 END"

    def compared_and_filled(self, query: Query, value: str) -> str:
        """The last steps of any table's query: its comparison with a column of the row, and its fill."""
        if query.versus:
            operator, name = query.versus
            other = self.column(name)
            value = f"{value} - {other}" if operator == "-" else f"{value} / NULLIF({other}, 0)"
        if query.fill is not None:
            value = f"COALESCE({value}, {self.dialect.literal(query.fill)})"
        return value


class _Subquery(_Queries):
    """The queries of one related table, with a line for each row that has records."""

    def __init__(self, table: str, features: Features, dialect: Dialect, alias: str) -> None:
        super().__init__(table, features, dialect)
        self.alias = alias
        self._columns: dict[str, str] = {}  # step 1: the short name of each converted column
        self._windows: dict[str, str] = {}  # step 2: that of each expression over all the row's records
        self._aggregates: list[str] = []  # step 3

    def add(self, query: Query, name: str) -> str:
        """Compute a query under this name, and return its value as the outer SELECT reads it."""
        self._aggregates.append(f"{self._aggregate(query)} AS {name}")
        value = f"{self.alias}.{name}"
        return f"COALESCE({value}, 0)" if query.aggregate in ZERO_IF_EMPTY else value

    def left_join(self, row: list[str], main: str) -> list[str]:
        """The lines that join the queries' values to the rows, which the columns `row` identify."""
        key = {f"k{place}": column for place, column in enumerate(row)}
        key_names = ", ".join(key)

        columns = [f"{column} AS {name}" for name, column in key.items()]
        columns += [f"{column} AS {name}" for column, name in self._columns.items()]
        lines = [*_select(columns), *self.records.from_clause(main)]
        if self._windows:
            over = f"OVER (PARTITION BY {key_names})"
            windows = [f"{window} {over} AS {name}" for window, name in self._windows.items()]
            lines = _select_from(["r.*", *windows], lines)
        lines = [*_select_from([key_names, *self._aggregates], lines), f"GROUP BY {key_names}"]

        match = " AND ".join(f"{self.alias}.{name} = {column}" for name, column in key.items())
        return ["LEFT JOIN (", *_indented(lines), f") AS {self.alias} ON {match}"]

    def column(self, name: str, as_text: bool = True) -> str:
        converted = super().column(name, as_text)
        return self._columns.setdefault(converted, f"c{len(self._columns) + 1}")

    def _aggregate(self, query: Query) -> str:
        tests = [self.test(condition) for condition in query.conditions]
        if query.column is None:
            return _counted(query.aggregate, _where("1", tests))
        value = self._operand(query.column)
        if query.aggregate == "distinct":
            return f"COUNT(DISTINCT {_where(value, tests)})"

        if self._is_rank(query.table, query.column):
            value = real(value)
        if query.aggregate in _FUNCTIONS:
            return f"{_FUNCTIONS[query.aggregate]}({_where(value, tests)})"
        if query.clock is None:  # of the aggregates that remain, only the spread needs no clock
            shifted = self._above_least(_where(value, tests))
            return f"SQRT({_covariance(shifted, shifted)})"
        return self._in_time(query.aggregate, value, query.clock, tests)

    def _is_rank(self, table: str, operand: Operand) -> bool:
        """Whether an operand is an ordered category, whose ranks SQL would divide as whole numbers."""
        return isinstance(operand, str) and self.features.type_of(table, operand).kind == ORDERED

    def _in_time(self, aggregate: str, value: str, clock: Clock, tests: list[str]) -> str:
        """The first or the last value, or the trend. For the last, time is counted backwards."""
        clock_name, direction = clock
        clock_column = self.column(clock_name)
        if aggregate == "last":
            direction = -direction
        time = f"-{clock_column}" if direction == BACKWARD else clock_column
        elapsed = self._above_least(_where(time, [*tests, f"{value} IS NOT NULL"]))
        if aggregate != "trend":
            return f"AVG(CASE WHEN {elapsed} = 0 THEN {value} END)"
        shifted = self._above_least(_where(value, [*tests, f"{clock_column} IS NOT NULL"]))
        return f"({_covariance(elapsed, shifted)}) / NULLIF({_covariance(elapsed, elapsed)}, 0)"

    def _above_least(self, value: str) -> str:
        """A value less the least among its row's records, so that equal values vary by exactly 0."""
        least = self._windows.setdefault(f"MIN({value})", f"w{len(self._windows) + 1}")
        return f"({value} - {least})"

    def _operand(self, operand: Operand) -> str:
        if isinstance(operand, Condition):
            test = self.test(operand)
            return f"CASE WHEN {test} THEN {real('1')} WHEN NOT {test} THEN 0 END"
        if isinstance(operand, Prototype):
            return self._distance(operand)
        return self.column(operand)

    def _distance(self, prototype: Prototype) -> str:
        squares = []
        for place, name in enumerate(prototype.columns):
            value = self.dialect.literal(prototype.values[place])
            scale = self.dialect.literal(prototype.scales[place])
            mean = self.dialect.literal(prototype.means[place])
            gap = f"((COALESCE({real(self.column(name))}, {mean}) - ({value})) / {scale})"
            squares.append(f"{gap} * {gap}")
        brackets = []
        for start in range(0, len(squares), _TERMS_PER_BRACKET):
            brackets.append(f"({' + '.join(squares[start : start + _TERMS_PER_BRACKET])})")
        return f"({' + '.join(brackets)}) / {len(squares)}"


def _where(value: str, tests: list[str]) -> str:
    """The value in the records that pass the tests, and null, which aggregates skip, in the others."""
    return f"CASE WHEN {' AND '.join(tests)} THEN {value} END" if tests else value


def _counted(aggregate: str, passed: str) -> str:
    """A count, a share or an existence. `passed` is 1 or null for each record."""
    if aggregate == "exists":
        return f"MAX({passed})"
    count = f"COUNT({passed})"
    return f"{real(count)} / COUNT(*)" if aggregate == "share" else count


def _covariance(first: str, second: str) -> str:
    return f"AVG({first} * {second}) - AVG({first}) * AVG({second})"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _select(values: list[str]) -> list[str]:
    with_commas = [f"{value}," for value in values[:-1]]
    return ["SELECT", *_indented([*with_commas, values[-1]])]


def _select_from(values: list[str], inner: list[str]) -> list[str]:
    return [*_select(values), "FROM (", *_indented(inner), ") AS r"]
