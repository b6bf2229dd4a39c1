"""What differs between SQLite, DuckDB and PostgreSQL: how a stored value becomes a number, a text or a time.

A column may have a type of the database, or be text as loaded from a CSV file. Its `ColumnType` says how such
text is written. In every method, `stored` is the SQL expression that gives the stored value.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from thesis.common import schema
from thesis.common.compact_dates import FIRST_YEAR
from thesis.common.rounding import number_text
from thesis.common.schema import ColumnType
from thesis.tables.values.numerals import FALSE, TRUE

DIALECTS = ("sqlite", "duckdb", "postgresql")
MICROSECONDS = 10**6  # in a second
_LONGEST_NAME = 63  # bytes, after which PostgreSQL cuts a name
_EXACT_DIGITS = 15  # DuckDB reads a number without an exponent as a decimal, and rounds a longer one twice
_HAS_DIGIT = {"sqlite": "GLOB '*[0-9]*'", "duckdb": "SIMILAR TO '.*[0-9].*'", "postgresql": "~ '[0-9]'"}

# The notations that no dialect reads, each with words that finish "The column is written ...".
_UNREADABLE = {
    schema.THOUSANDS: "with a separator between thousands",
    schema.BOUNDS: "with bounds before its numbers",
    schema.AFFIXED: "with signs or brackets around its numbers",
    schema.DURATION: "as durations",
    schema.MONTH_NAMES: "with the names of months",
    schema.PERIODS: "as months or quarters",
    schema.CLOCK: "with times of day that are not in ISO format",
    schema.MIXED: "in no fixed layout",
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
        null_character = "char(0)" if self.name == "sqlite" else "chr(0)"
        parts = ["'" + part.replace("'", "''") + "'" for part in str(value).split("\0")]
        return f" || {null_character} || ".join(parts)

    def unreadable(self, column_type: ColumnType) -> str | None:
        """How a column is written, if the statement cannot read it so."""
        notations = column_type.notation.split()
        for notation in notations:
            if notation in _UNREADABLE:
                return _UNREADABLE[notation]
        if self.name == "sqlite":  # it reads the number at the start of a text, and ignores the rest
            return None
        if schema.PLUS in notations:
            return "with a plus after some numbers"
        if column_type.unit:
            return f"with the unit {column_type.unit!r}"
        return None

    def text(self, stored: str, missing: Sequence[str] = ()) -> str:
        """A value as text. If some spellings mean `missing`, they become null, and all others are trimmed."""
        text = f"CAST({stored} AS TEXT)"
        if not missing:
            return text
        if len(missing) == 1:
            return f"NULLIF(TRIM({text}), {self.literal(missing[0])})"
        return f"CASE WHEN TRIM({text}) NOT IN {self._list(missing)} THEN TRIM({text}) END"

    def without_marks(self, stored: str, missing: Sequence[str]) -> str:
        """Null for the marks of a missing number or time that hold a digit. Other marks read as null anyway."""
        marks = [mark for mark in missing if re.search(r"\d", mark)]
        if not marks:
            return stored
        return f"CASE WHEN TRIM({self.text(stored)}) NOT IN {self._list(marks)} THEN {stored} END"

    def quantity(self, stored: str, column_type: ColumnType) -> str:
        """A column of numbers, in its notation and without its marks for missing values."""
        notations = column_type.notation.split()
        decimal_comma = schema.COMMA in notations
        # A mark such as -999 is compared as a number, since a database may spell it -999.0. But a mark of 0 is
        # neither the word no nor 0 kg, so where cells are more than a number, it is compared as text.
        has_bare_numbers = not (column_type.spellings or column_type.unit or schema.PLUS in notations)
        marked_numbers = []
        other_marks = []
        for mark in column_type.missing:
            number = _as_number(mark)
            if number is None or not has_bare_numbers or (decimal_comma and "." in mark):
                other_marks.append(mark)
            else:
                marked_numbers.append(number)

        stored = self.without_marks(stored, other_marks)
        is_truth = schema.TRUTH in notations
        value = self.truth_or_number(stored) if is_truth else self.number(stored, decimal_comma)
        for number in dict.fromkeys(marked_numbers):
            value = f"NULLIF({value}, {self.literal(number)})"
        return value

    def number(self, stored: str, decimal_comma: bool = False) -> str:
        """A value as a double. It is cast to text first, which turns a 4-byte 0.3 into 0.3.

        SQLite is spared that: it has no such numbers, and its text loses digits.
        """
        text = stored if self.name == "sqlite" else self.text(stored)
        if decimal_comma:
            text = f"REPLACE({text}, ',', '.')"
        return self._if_digit(text, f"CAST({text} AS DOUBLE PRECISION)")

    def truth_or_number(self, stored: str) -> str:
        """1 or 0 for a Boolean or for a word such as yes, and otherwise the number."""
        word = f"LOWER(TRIM({self.text(stored)}))"
        yes = f"WHEN {word} IN {self._list([*TRUE, 't'])} THEN 1.0"
        no = f"WHEN {word} IN {self._list([*FALSE, 'f'])} THEN 0.0"
        return f"CASE {yes} {no} ELSE {self.number(stored)} END"

    def microseconds(self, stored: str, zoned: bool) -> str:
        """An ISO date as a whole number of microseconds since 1970. A time without a zone is in UTC."""
        if self.name == "sqlite":
            return _sqlite_microseconds(stored)
        text = self.text(stored)
        timestamp = "TIMESTAMPTZ" if zoned else "TIMESTAMP"
        time = self._if_digit(text, f"CAST({text} AS {timestamp})")
        if self.name == "duckdb":
            return f"epoch_us({time})"
        return f"CAST(EXTRACT(EPOCH FROM {time}) * {MICROSECONDS} AS BIGINT)"

    def as_iso(self, stored: str, layout: str) -> str:
        """A date in a layout such as "dd/mm/yyyy", with any time after it, as ISO text.

        One that the database has already understood stays as it is.
        """
        text = self.text(stored)
        # Without separators it may have been loaded as a number, and lost its first zeros.
        date = _zero_padded(text, len(layout)) if layout.isalpha() else text

        def field(letter: str) -> str:
            return f"substr({date}, {layout.index(letter) + 1}, {layout.count(letter)})"

        year = field("y")
        if layout.count("y") == 2:
            year = f"CASE WHEN {year} < '{FIRST_YEAR % 100}' THEN '20' ELSE '19' END || {year}"
        time = f"substr({text}, {len(layout) + 1})"
        iso = f"{year} || '-' || {field('m')} || '-' || {field('d')} || {time}"
        return f"CASE WHEN {text} LIKE '____-__-__%' THEN {text} ELSE {self._if_digit(text, iso)} END"

    def _list(self, words: Sequence[str]) -> str:
        return f"({', '.join(map(self.literal, words))})"

    def _if_digit(self, text: str, value: str) -> str:
        """`value` if `text` holds a digit. So an empty cell, or a word such as NA, is missing."""
        return f"CASE WHEN {text} {_HAS_DIGIT[self.name]} THEN {value} END"


def _as_number(spelling: str) -> float | None:
    try:
        number = float(spelling)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _zero_padded(text: str, width: int) -> str:
    n_lost = f"CASE WHEN length({text}) < {width} THEN {width} - length({text}) ELSE 0 END"
    return f"(substr('000', 1, {n_lost}) || {text})"


def _sqlite_microseconds(text: str) -> str:
    """SQLite's functions round to a thousandth of a second, so the fraction is read apart."""
    seconds_end = len("2024-03-31 09:05:30")
    to_the_second = f"substr({text}, 1, {seconds_end})"
    zone = f"ltrim(substr({text}, {seconds_end + 1}), '.0123456789')"
    fraction = f"('0' || substr({text}, {seconds_end + 1}, {len('.123456')}))"
    seconds = f"strftime('%s', {to_the_second} || {zone})"
    return f"({seconds} * {MICROSECONDS} + CAST(round({fraction} * {MICROSECONDS}) AS INTEGER))"
