"""Queries as one SELECT statement. Names are quoted identifiers and values are literals, whatever they hold.

Each related table is read once, in three steps: its records with their columns converted, then what a record needs
to know of its row's other records, and then a line for each row.
"""

from thesis.common.schema import CATEGORY, DATE, FLAG, NUMERAL, ORDERED
from thesis.tools.construction.dialects import Dialect, identifier
from thesis.tools.construction.features import Features
from thesis.tools.construction.grammar.queries import MISSING, ZERO_IF_EMPTY, Condition, Operand, Prototype, Query
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.records import AGE, DUE, SECONDS_PER_DAY

_TERMS_PER_BRACKET = 50  # SQLite refuses an expression more than 1,000 deep, and an unbracketed sum is as deep as long
_MICROSECONDS = 10**6


class _Table:
    """The SQL of one table's queries. `m` is a row of the main table, and `r1`, `r2`... are the related tables."""

    def __init__(self, table: str, features: Features, dialect: Dialect) -> None:
        self.table, self.features, self.layout, self.dialect = table, features, features.layout, dialect
        self.columns: dict[str, str] = {}  # each expression that converts a column, and its short name
        self.windows: dict[str, str] = {}  # the same for those over a row's records
        self.read = {table}  # the tables whose columns are used
        self.added: dict[str, dict[str, str]] = {}  # to each stored table: the long expressions of its times, by name

    def alias(self, table: str) -> str:
        return "m" if table == MAIN else f"r{list(self.layout.links).index(table) + 1}"

    def stored(self, table: str, column: str) -> str:
        return f"{self.alias(table)}.{identifier(column)}"

    def add(self, table: str, expression: str) -> str:
        own = self.added.setdefault(table, {})
        return own.setdefault(expression, f"_time_{len(own) + 1}")

    def microseconds(self, table: str, column: str) -> str:
        text, form = identifier(column), self.form(table, column)
        text = self.add(table, self.dialect.as_iso(text, form)) if "y" in form else text
        return f"{self.alias(table)}.{self.add(table, self.dialect.microseconds(text, form))}"

    def source(self, table: str, name: str) -> str:
        source = identifier(name)
        for expression, added in self.added.get(table, {}).items():
            source = f"(SELECT *, {expression} AS {added} FROM {source} AS r)"
        return f"{source} AS {self.alias(table)}"

    def form(self, table: str, column: str) -> str:
        return self.features.forms.get(table, {}).get(column, "")

    def time(self, table: str, column: str) -> str:
        if self.layout.dated:
            return self.microseconds(table, column)
        return self.dialect.number(self.stored(table, column), self.form(table, column))

    def is_known(self, time: str) -> str:
        cutoff = self.time(MAIN, str(self.layout.cutoff))
        if self.layout.same_day:
            return f"{time} <= {cutoff}"
        return f"{time} < {_floor(cutoff, _MICROSECONDS * SECONDS_PER_DAY) if self.layout.dated else cutoff}"

    def converted(self, name: str, as_text: bool) -> str:
        source, column_type = self.layout.source(self.table, name), self.features.types[self.table][name]
        kind, levels, missing = column_type.kind, column_type.levels, column_type.missing
        stored, form, dialect = self.stored(*source), self.form(*source), self.dialect
        self.read.add(source[0])
        if kind == ORDERED:
            tests = [f"{self._level(stored, level)} = {dialect.literal(level)}" for level in levels]
            return f"CASE {' '.join(f'WHEN {test} THEN {k}' for k, test in enumerate(tests))} END"
        if kind == CATEGORY and as_text:
            return dialect.text(stored, missing)
        if kind in (CATEGORY, FLAG):
            return dialect.number(stored, "truth")
        if kind == NUMERAL:
            return f"CASE WHEN {dialect.text(stored, ('', *missing))} IS NOT NULL THEN {dialect.number(stored)} END"
        if kind == DATE:
            return _days(_floor(self.microseconds(*source), _MICROSECONDS))
        if kind not in (AGE, DUE):
            return dialect.number(stored, form)
        cutoff, time = self.time(MAIN, str(self.layout.cutoff)), self.time(*source)
        seconds = f"{_floor(cutoff, _MICROSECONDS)} - {_floor(time, _MICROSECONDS)}"
        age = _days(seconds) if self.layout.dated else f"({cutoff} - {time})"
        is_cut = kind == DUE or self.layout.times.get(source[0]) == source[1]
        return age if is_cut else f"CASE WHEN {self.is_known(time)} THEN {age} END"

    def _level(self, stored: str, level: object) -> str:
        return self.dialect.number(stored, "truth") if isinstance(level, int | float) else self.dialect.text(stored)

    def column(self, name: str, as_text: bool = True) -> str:
        """A category is read as text, unless it is compared with a number."""
        expression = self.converted(name, as_text)
        if self.table == MAIN:
            return expression
        return self.columns.setdefault(expression, f"c{len(self.columns) + 1}")

    def least(self, value: str) -> str:
        """The least value among the row's records."""
        return self.windows.setdefault(f"MIN({value})", f"w{len(self.windows) + 1}")

    def condition(self, condition: Condition) -> str:
        column = self.column(condition.column, not isinstance(condition.value, int | float))
        if condition.operator == MISSING:
            return f"{column} IS NULL"
        operator = condition.operator if condition.operator in ("<=", ">", "<", "=") else "<>"
        return f"{column} {operator} {self.dialect.literal(condition.value)}"

    def operand(self, operand: Operand) -> str:
        if isinstance(operand, Condition):
            test = self.condition(operand)
            return f"CASE WHEN {test} THEN {_real('1')} WHEN NOT {test} THEN 0 END"
        if not isinstance(operand, Prototype):
            return self.column(operand)
        squares = []
        for name, *numbers in zip(*vars(operand).values(), strict=True):
            value, scale, mean = map(self.dialect.literal, numbers)
            gap = f"((COALESCE({_real(self.column(name))}, {mean}) - ({value})) / {scale})"
            squares.append(f"{gap} * {gap}")
        brackets = [squares[i : i + _TERMS_PER_BRACKET] for i in range(0, len(squares), _TERMS_PER_BRACKET)]
        return "(" + " + ".join(f"({' + '.join(bracket)})" for bracket in brackets) + f") / {len(squares)}"

    def aggregate(self, query: Query) -> str:
        tests = list(map(self.condition, query.conditions))
        if self.table == MAIN:
            return f"CASE WHEN {' AND '.join(tests)} THEN 1 ELSE 0 END" if tests else self.column(str(query.column))

        def passed(value: str, *more: str) -> str:
            return f"CASE WHEN {' AND '.join([*tests, *more])} THEN {value} END" if tests or more else value

        if query.column is None:
            forms = {"count": "COUNT({})", "exists": "MAX({})", "share": _real("COUNT({})") + " / COUNT(*)"}
            return forms[query.aggregate].format(passed("1"))
        x = self.operand(query.column)
        if query.aggregate == "distinct":
            return f"COUNT(DISTINCT {passed(x)})"
        if self.features.types[self.table].get(str(query.column), [""])[0] == ORDERED:
            x = _real(x)
        if query.aggregate in ("sum", "mean", "min", "max"):
            return f"{'AVG' if query.aggregate == 'mean' else query.aggregate.upper()}({passed(x)})"
        if query.clock is None:
            above = f"({passed(x)} - {self.least(passed(x))})"
            return f"SQRT(AVG({above} * {above}) - AVG({above}) * AVG({above}))"
        clock, sign = self.column(query.clock[0]), query.clock[1] * (-1 if query.aggregate == "last" else 1)
        time = passed(f"-{clock}" if sign < 0 else clock, f"{x} IS NOT NULL")
        time = f"({time} - {self.least(time)})"
        if query.aggregate != "trend":
            return f"AVG(CASE WHEN {time} = 0 THEN {x} END)"
        x = passed(x, f"{clock} IS NOT NULL")
        x = f"({x} - {self.least(x)})"
        variance = f"AVG({time} * {time}) - AVG({time}) * AVG({time})"
        return f"(AVG({time} * {x}) - AVG({time}) * AVG({x})) / NULLIF({variance}, 0)"

    def joins(self, main: str) -> list[str]:
        """The FROM clause, with the tables that have been read so far and those above them."""
        needed, lines = {step for table in self.read for step in self.layout.path(table)}, []
        for table, link in self.layout.links.items():
            if table in needed:
                pairs = zip(link.own, link.theirs, strict=True)
                tests = [f"{self.stored(table, own)} = {self.stored(link.parent, theirs)}" for own, theirs in pairs]
                if table in self.layout.times:
                    tests.append(self.is_known(self.time(table, self.layout.times[table])))
                lines.append(f"{'LEFT ' * link.lookup}JOIN {self.source(table, table)} ON {' AND '.join(tests)}")
        return [f"FROM {self.source(MAIN, main)}", *lines]

    def grouped(self, values: list[str], row: list[str], main: str) -> list[str]:
        keys = ", ".join(f"k{i}" for i in range(len(row)))
        read = [f"{name} AS k{i}" for i, name in enumerate(row)] + [f"{a} AS {b}" for a, b in self.columns.items()]
        lines = [*_select(read), *self.joins(main)]
        if self.windows:
            windows = [f"{value} OVER (PARTITION BY {keys}) AS {name}" for value, name in self.windows.items()]
            lines = [*_select(["r.*", *windows]), "FROM (", *_indented(lines), ") AS r"]
        return [*_select([keys, *values]), "FROM (", *_indented(lines), ") AS r", f"GROUP BY {keys}"]


def _real(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _floor(whole: str, unit: int) -> str:
    """Down to a multiple of `unit`, also below zero, where SQL's remainder is negative."""
    return f"({whole} - ({whole} % {unit} + {unit}) % {unit})"


def _days(microseconds: str) -> str:
    return f"({_real(microseconds)} / {_MICROSECONDS * SECONDS_PER_DAY})"


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _select(values: list[str]) -> list[str]:
    return ["SELECT", *_indented([f"{value}," for value in values[:-1]] + values[-1:])]


def select(features: Features, main: str, dialect: str) -> str:
    """A statement that gives the key, the cut-off if there is one, and the features, for each row of `main`."""
    engine = Dialect(dialect)
    tables = {table: _Table(table, features, engine) for table in features.layout.queried}
    top, inner = tables[MAIN], dict[str, list[str]]()
    row = [top.stored(MAIN, name) for name in features.layout.row]
    outputs = list(row)
    for number, (name, query) in enumerate(features.queries.items(), 1):
        value = tables[query.table].aggregate(query)
        if query.table != MAIN:
            inner.setdefault(query.table, []).append(f"{value} AS f{number}")
            value = f"t{list(inner).index(query.table) + 1}.f{number}"
            value = f"COALESCE({value}, 0)" if query.aggregate in ZERO_IF_EMPTY else value
        if query.versus:
            other = top.column(query.versus[1])
            value = f"{value} - {other}" if query.versus[0] == "-" else f"{value} / NULLIF({other}, 0)"
        value = value if query.fill is None else f"COALESCE({value}, {engine.literal(query.fill)})"
        outputs.append(f"{value} AS {engine.output_name(name, number)}")
    lines = [*_select(outputs), *top.joins(main)]
    for number, (table, values) in enumerate(inner.items(), 1):
        match = " AND ".join(f"t{number}.k{i} = {name}" for i, name in enumerate(row))
        lines += ["LEFT JOIN (", *_indented(tables[table].grouped(values, row, main)), f") AS t{number} ON {match}"]
    return "\n".join([*lines, f"ORDER BY {', '.join(row)}"])
