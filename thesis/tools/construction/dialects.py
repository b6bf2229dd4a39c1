"""What differs between SQLite, DuckDB and PostgreSQL: names, literals, types and the calendar.

In every method, `stored` is the SQL expression that gives a stored value.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from thesis.common.rounding import number_text
from thesis.tools.construction.times import MICROSECONDS

DIALECTS = ("sqlite", "duckdb", "postgresql")
_LONGEST_NAME = 63  # bytes, after which PostgreSQL cuts a name
_EXACT_DIGITS = 15  # DuckDB reads a number without an exponent as a decimal, and rounds a longer one twice
_HAS_DIGIT = {"sqlite": "GLOB '*[0-9]*'", "duckdb": "~ '(?s).*[0-9].*'", "postgresql": "~ '[0-9]'"}
_IS_TEXT = {
    "sqlite": "typeof({}) = 'text'",
    "duckdb": "typeof({}) = 'VARCHAR'",
    "postgresql": "CAST(pg_typeof({}) AS TEXT) IN ('text', 'character varying', 'character')",
}


def identifier(name: str) -> str:
    """The name of a table or a column, quoted."""
    if "\0" in name:
        raise ValueError(f"SQL cannot name {name!r}, which holds a null character.")
    return '"' + name.replace('"', '""') + '"'


class Dialect:
    """Writes the expressions that differ between the databases."""

    def __init__(self, name: str) -> None:
        if name not in DIALECTS:
            raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {name!r}.")
        self.name = name

    def output_name(self, name: str, number: int) -> str:
        """A name too long for PostgreSQL is cut, and ends in the feature's number, so that no two are alike."""
        if self.name == "postgresql" and len(name.encode()) > _LONGEST_NAME:
            end = f"~{number}"
            start = name.encode()[: _LONGEST_NAME - len(end)]
            name = start.decode(errors="ignore") + end
        return identifier(name)

    def literal(self, value: Any) -> str:
        if isinstance(value, int):
            return str(int(value))  # True is 1
        if isinstance(value, float):
            text = number_text(value)
            needs_exponent = len(text) > _EXACT_DIGITS and "e" not in text
            return f"{text}e0" if needs_exponent else text
        function = "char" if self.name == "sqlite" else "chr"  # an editor or a terminal would change what is not seen
        parts = []
        for is_printable, characters in groupby(str(value), str.isprintable):
            if is_printable:
                parts.append("'" + "".join(characters).replace("'", "''") + "'")
            else:
                parts += [f"{function}({ord(character)})" for character in characters]
        return f"({' || '.join(parts)})" if len(parts) > 1 else "".join(parts) or "''"

    def listed(self, words: Sequence[str]) -> str:
        return f"({', '.join(map(self.literal, words))})"

    def is_text(self, stored: str) -> str:
        return _IS_TEXT[self.name].format(stored)

    def if_digit(self, text: str, value: str) -> str:
        """`value` if `text` holds a digit. So an empty cell, or a word such as NA, is missing."""
        return f"CASE WHEN {text} {_HAS_DIGIT[self.name]} THEN {value} END"

    def number(self, stored: str) -> str:
        """A value as a double. It is cast to text first, which turns a 4-byte 0.3 into 0.3.

        SQLite is spared that: it has no such numbers, and its text loses digits.
        """
        text = stored if self.name == "sqlite" else as_text(stored)
        return self.if_digit(text, real(text))

    def microseconds(self, stored: str, zoned: bool) -> str:
        """An ISO date as a whole number of microseconds since 1970. A time without a zone is in UTC."""
        if self.name == "sqlite":
            return _sqlite_microseconds(stored)
        text = as_text(stored)
        timestamp = "TIMESTAMPTZ" if zoned else "TIMESTAMP"
        time = self.if_digit(text, f"CAST({text} AS {timestamp})")
        if self.name == "duckdb":
            return f"epoch_us({time})"
        return f"CAST(EXTRACT(EPOCH FROM {time}) * {MICROSECONDS} AS BIGINT)"

    def month_start(self, microseconds: str, months_later: int) -> str:
        """The start of the month of a time, or of a later month. Both are in microseconds since 1970."""
        if self.name == "sqlite":
            modifiers = f"'unixepoch', 'start of month', '+{months_later} months'"
            return (
                f"(strftime('%s', {floor(microseconds, MICROSECONDS)} / {MICROSECONDS}, {modifiers}) * {MICROSECONDS})"
            )
        later = f"INTERVAL '{months_later} months'"
        if self.name == "duckdb":
            return f"epoch_us(date_trunc('month', make_timestamp({microseconds})) + {later})"
        time = f"TIMESTAMP 'epoch' + {microseconds} * INTERVAL '1 microsecond'"
        return f"CAST(EXTRACT(EPOCH FROM date_trunc('month', {time}) + {later}) * {MICROSECONDS} AS BIGINT)"


def as_text(stored: str) -> str:
    return f"CAST({stored} AS TEXT)"


def real(value: str) -> str:
    """The value as a double, so that SQL does not divide it as a whole number."""
    return f"CAST({value} AS DOUBLE PRECISION)"


def floor(whole: str, unit: int) -> str:
    """Down to a multiple of `unit`, also below zero, where SQL's remainder is negative."""
    return f"({whole} - ({whole} % {unit} + {unit}) % {unit})"


def _sqlite_microseconds(text: str) -> str:
    """SQLite's functions round to a thousandth of a second, so the fraction is read apart."""
    seconds_end = len("2024-03-31 09:05:30")
    to_the_second = f"substr({text}, 1, {seconds_end})"
    zone = f"ltrim(substr({text}, {seconds_end + 1}), '.0123456789')"
    fraction = f"('0' || substr({text}, {seconds_end + 1}, {len('.123456')}))"
    seconds = f"strftime('%s', {to_the_second} || {zone})"
    return f"({seconds} * {MICROSECONDS} + CAST(round({fraction} * {MICROSECONDS}) AS INTEGER))"
