"""What differs between SQLite, DuckDB and PostgreSQL: how a stored value becomes a number, a text or a time.

A column may have its own type, or be text as loaded from a CSV file. Its `form` says how it was written, if that is
not the usual way: "truth", "comma", "zoned", or the layout of a date, such as "dd/mm/yyyy".
"""

from collections.abc import Sequence
from typing import Any

from thesis.common.rounding import number_text
from thesis.tables.values.numerals import FALSE, TRUE
from thesis.tables.values.times import FIRST_YEAR

DIALECTS = ("sqlite", "duckdb", "postgresql")
_LONGEST_NAME = 63  # bytes, after which PostgreSQL cuts a name
_EXACT_DIGITS = 15  # DuckDB reads a number without an exponent as a decimal, and a longer one is then rounded twice


def identifier(name: str) -> str:
    if "\0" in name:
        raise ValueError(f"SQL cannot name {name!r}, which holds a null character.")
    return '"' + name.replace('"', '""') + '"'


class Dialect:
    def __init__(self, name: str) -> None:
        if name not in DIALECTS:
            raise ValueError(f"dialect must be one of {', '.join(DIALECTS)}, not {name!r}.")
        self.name = name

    def output_name(self, name: str, number: int) -> str:
        """A name too long for PostgreSQL is cut, and ends in the feature's number, so that no two are alike."""
        if self.name == "postgresql" and len(name.encode()) > _LONGEST_NAME:
            end = f"~{number}"
            name = name.encode()[: _LONGEST_NAME - len(end)].decode(errors="ignore") + end
        return identifier(name)

    def literal(self, value: Any) -> str:
        if isinstance(value, int):  # True is 1
            return str(int(value))
        if isinstance(value, float):
            text = number_text(value)
            return text + "e0" * (len(text) > _EXACT_DIGITS and "e" not in text)
        null = " || char(0) || " if self.name == "sqlite" else " || chr(0) || "
        return null.join("'" + part.replace("'", "''") + "'" for part in str(value).split("\0"))

    def _one_of(self, words: Sequence[str]) -> str:
        return f"({', '.join(map(self.literal, words))})"

    def text(self, stored: str, missing: Sequence[str] = ()) -> str:
        """Where some text means `missing`, spaces around a level do not count either."""
        text = f"CAST({stored} AS TEXT)"
        if len(missing) > 1:
            return f"CASE WHEN TRIM({text}) NOT IN {self._one_of(missing)} THEN TRIM({text}) END"
        return f"NULLIF(TRIM({text}), {self.literal(missing[0])})" if missing else text

    def _if_digit(self, text: str, value: str) -> str:
        """So that an empty cell, or a word such as NA, is missing."""
        test = {"sqlite": "GLOB '*[0-9]*'", "duckdb": "SIMILAR TO '.*[0-9].*'", "postgresql": "~ '[0-9]'"}
        return f"CASE WHEN {text} {test[self.name]} THEN {value} END"

    def number(self, stored: str, form: str = "") -> str:
        """By way of text, which turns a 4-byte 0.3 into 0.3. SQLite has no such numbers, and its text loses digits."""
        text = stored if self.name == "sqlite" else self.text(stored)
        text = f"REPLACE({text}, ',', '.')" if form == "comma" else text
        number = self._if_digit(text, f"CAST({text} AS DOUBLE PRECISION)")
        if form != "truth":
            return number
        word = f"LOWER(TRIM({self.text(stored)}))"
        yes, no = self._one_of([*TRUE, "t"]), self._one_of([*FALSE, "f"])
        return f"CASE WHEN {word} IN {yes} THEN 1.0 WHEN {word} IN {no} THEN 0.0 ELSE {number} END"

    def microseconds(self, stored: str, form: str = "") -> str:
        """Since 1970, as a whole number. A time without a zone is in UTC."""
        text = stored if self.name == "sqlite" else self.text(stored)
        if self.name == "sqlite":  # its functions round to a thousandth of a second, so the fraction is kept apart
            rest = f"substr({text}, 20)"
            seconds = f"strftime('%s', substr({text}, 1, 19) || ltrim({rest}, '.0123456789'))"
            return f"({seconds} * 1000000 + CAST(round(('0' || substr({text}, 20, 7)) * 1000000) AS INTEGER))"
        time = self._if_digit(text, f"CAST({text} AS TIMESTAMP{'TZ' * (form == 'zoned')})")
        return f"epoch_us({time})" if self.name == "duckdb" else f"CAST(EXTRACT(EPOCH FROM {time}) * 1000000 AS BIGINT)"

    def as_iso(self, stored: str, layout: str) -> str:
        """A date in this layout, with any time after it. One that the database has understood stays as it is."""
        whole = text = self.text(stored)
        if layout.isalpha():  # loaded as a number, it may have lost its first zeros
            lost = f"substr('000', 1, CASE WHEN length({text}) < {len(layout)} THEN {len(layout)} - length({text}) "
            whole = f"({lost}ELSE 0 END) || {text})"
        year, month, day = (f"substr({whole}, {layout.index(part) + 1}, {layout.count(part)})" for part in "ymd")
        if layout.count("y") == 2:
            year = f"CASE WHEN {year} < '{FIRST_YEAR % 100}' THEN '20' ELSE '19' END || {year}"
        iso = f"{year} || '-' || {month} || '-' || {day} || substr({text}, {len(layout) + 1})"
        return f"CASE WHEN {text} LIKE '____-__-__%' THEN {text} ELSE {self._if_digit(text, iso)} END"
