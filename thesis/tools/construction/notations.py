"""The SQL that reads a column as its file writes it, by the reader's record.

A column may have a type of the database, or be text as loaded from a CSV file. Every expression here takes both.
"""

import math
import re
from collections.abc import Callable, Iterable

from thesis.common import schema
from thesis.common.compact_dates import FIRST_YEAR
from thesis.common.schema import ColumnType
from thesis.tables.layout.grid import BLANKS
from thesis.tables.values.numerals import FALSE, TRUE
from thesis.tools.construction.dialects import Dialect, as_text

# The notations that the SQL cannot read, each with words that finish "The column is written ...".
_UNREADABLE = {
    schema.DURATION: "as durations",
    schema.MONTH_NAMES: "with the names of months",
    schema.PERIODS: "as months or quarters",
    schema.CLOCK: "with times of day that are not in ISO format",
    schema.MIXED: "in too many ways",
}
_ORNATE = {schema.THOUSANDS, schema.BOUNDS, schema.PLUS, schema.AFFIXED}
_MOST_NESTED = 5  # calls within calls, of which SQLite takes only so many
_IN_GROUPS = " \xa0\u202f\u2009'’"  # between thousands, beside the point or the comma
_AROUND = '<>≤≥~="+)'  # a number, where they do not change it


def unreadable(column_type: ColumnType) -> str | None:
    """How a column is written, if the statement cannot read it so."""
    for notation in column_type.notation.split():
        if notation in _UNREADABLE:
            return _UNREADABLE[notation]
    if sum(map(_has_digit, column_type.missing)) >= schema.MOST_SPELLINGS:
        return "with too many marks for a missing value"
    return None


def as_typed(column_type: ColumnType) -> ColumnType:
    """The record of a column of numbers or times, once a database holds it with its own type."""
    if column_type.kind in (schema.CATEGORY, schema.ORDERED, schema.FLAG) or not unreadable(column_type):
        return column_type
    return column_type._replace(notation="", unit="", decimal="", missing=(), padded=False)


class ColumnSql:
    """One stored column. A long expression is handed to `named`, which returns a short name for it."""

    def __init__(self, stored: str, record: ColumnType, dialect: Dialect, named: Callable[[str], str]) -> None:
        self.stored = stored
        self.record = record
        self.notations = record.notation.split()
        self.dialect = dialect
        self.named = named

    def _trimmed(self) -> str:
        text = as_text(self.stored)
        if self.record.padded:
            return self.named(f"TRIM({text}, {self.dialect.literal(BLANKS)})")
        return f"TRIM({text})"

    def _without(self, text: str, marks: Iterable[str]) -> str:
        marks = list(marks)
        if len(marks) > 1:
            return f"CASE WHEN {text} NOT IN {self.dialect.listed(marks)} THEN {text} END"
        return f"NULLIF({text}, {self.dialect.literal(marks[0])})" if marks else text

    def _without_point_zero(self, text: str) -> str:
        return self.named(f"CASE WHEN {text} LIKE '%.0' THEN substr({text}, 1, length({text}) - 2) ELSE {text} END")

    def level(self) -> str:
        """As text, tidied as the reader does. Only a column in which some text means missing is trimmed."""
        if not self.record.missing and not self.record.padded:
            return as_text(self.stored)
        text = self._trimmed()
        untidy = [(spelling, level) for spelling, level in self.record.spellings if spelling != level]
        if any("\n" in spelling for spelling, _ in untidy):
            text = self._replaced(text, {"\r\n": "\n", "\r": "\n"})
        if untidy:
            literal = self.dialect.literal
            cases = " ".join(f"WHEN {literal(spelling)} THEN {literal(level)}" for spelling, level in untidy)
            text = self.named(f"CASE {text} {cases} ELSE {text} END")
        if schema.POINT_ZERO in self.notations:
            text = self._without_point_zero(text)
        return self._without(text, self.record.missing)

    def number(self, may_be_truth: bool = False) -> str:
        """As a double, without its marks for missing values."""
        # A mark such as -999 is compared as a number, since a database may spell it -999.0. But a mark of 0 is
        # neither the word no nor 0 kg, so where cells are more than a number, it is compared as text.
        has_comma = self.record.decimal == "," or schema.COMMA in self.notations
        has_bare_numbers = not (self.record.spellings or self.record.unit or schema.PLUS in self.notations)
        marked_numbers = []
        other_marks = []
        for mark in filter(_has_digit, self.record.missing):  # other marks read as null anyway
            number = _as_number(mark)
            if number is None or not has_bare_numbers or (has_comma and "." in mark):
                other_marks.append(mark)
            else:
                marked_numbers.append(number)

        stored = self._trimmed() if self.record.padded else self.stored
        if other_marks:
            stored = f"CASE WHEN {self._trimmed()} NOT IN {self.dialect.listed(other_marks)} THEN {stored} END"
        if self.record.unit or _ORNATE.intersection(self.notations):
            stored = self._undressed(as_text(stored), has_comma)
        elif has_comma:
            stored = f"REPLACE({as_text(stored)}, ',', '.')"
        value = self.dialect.number(stored)
        if may_be_truth or schema.TRUTH in self.notations:
            word = f"LOWER({self._trimmed()})"
            yes = f"WHEN {word} IN {self.dialect.listed([*TRUE, 't'])} THEN 1.0"
            no = f"WHEN {word} IN {self.dialect.listed([*FALSE, 'f'])} THEN 0.0"
            value = f"CASE {yes} {no} ELSE {value} END"
        for number in dict.fromkeys(marked_numbers):
            value = f"NULLIF({value}, {self.dialect.literal(number)})"
        return value

    def _undressed(self, text: str, has_comma: bool) -> str:
        """Text such as `($1,250.00)` or `<1.4 mg` as a plain number. One that the database has understood stays."""
        changes: dict[str, str] = {}
        for unit in sorted(self.record.unit.split(), key=len, reverse=True):
            is_word = unit[-1].isalpha() or len(unit) > 1
            changes |= dict.fromkeys([f"{unit}s.", f"{unit}s", f"{unit}.", unit] if is_word else [unit], "")
        changes |= dict.fromkeys(_IN_GROUPS + ("." if has_comma else ","), "")
        changes |= {",": "."} if has_comma else {}
        changes |= dict.fromkeys("(−–", "-")
        bare = self.named(f"TRIM({self._replaced(text, changes)}, {self.dialect.literal(_AROUND)})")
        signed = f"CASE WHEN {bare} LIKE '%-' THEN '-' || RTRIM({bare}, '-') ELSE {bare} END"
        return self.named(f"CASE WHEN {self.dialect.is_text(self.stored)} THEN {signed} ELSE {text} END")

    def _replaced(self, text: str, changes: dict[str, str]) -> str:
        for count, (old, new) in enumerate(changes.items(), 1):
            text = f"REPLACE({text}, {self.dialect.literal(old)}, {self.dialect.literal(new)})"
            if count % _MOST_NESTED == 0:
                text = self.named(text)
        return text

    def microseconds(self) -> str:
        """A date, as a whole number of microseconds since 1970."""
        date = self._trimmed() if self.record.padded else self.stored
        if marks := list(filter(_has_digit, self.record.missing)):
            date = self.named(self._without(self._trimmed(), marks))
        if self.notations and self.notations[0] in schema.DATE_LAYOUTS:
            date = self._as_iso(as_text(date), self.notations[0])
        if self.record.zone:
            text = self._replaced(as_text(date), {" +": "+", " -": "-", " Z": "Z"})
            date = self.named(f"CASE WHEN length({text}) = 10 THEN {text} || 'T00:00:00Z' ELSE {text} END")
        return self.named(self.dialect.microseconds(date, zoned=bool(self.record.zone)))

    def _as_iso(self, text: str, layout: str) -> str:
        """A date in a layout such as "dd/mm/yyyy", with any time after it, as ISO text. ISO text stays as it is."""
        date = text
        if layout.isalpha():  # it may have been loaded as a number, and lost its first zeros or gained a last
            text = self._without_point_zero(text)
            n_lost = f"CASE WHEN length({text}) < {len(layout)} THEN {len(layout)} - length({text}) ELSE 0 END"
            date = f"(substr('000', 1, {n_lost}) || {text})"
        is_unpadded = schema.UNPADDED in self.notations
        if is_unpadded:
            for place in sorted(layout.index(letter) for letter in "dm"):
                date = self._with_two_digits(date, place)

        def field(letter: str) -> str:
            return f"substr({date}, {layout.index(letter) + 1}, {layout.count(letter)})"

        year = field("y")
        if layout.count("y") == 2:
            century, first = divmod(self.record.first_year or FIRST_YEAR, 100)
            year = f"CASE WHEN {year} < '{first:02}' THEN '{century + 1}' ELSE '{century}' END || {year}"
        iso = f"{year} || '-' || {field('m')} || '-' || {field('d')} || substr({date}, {len(layout) + 1})"
        is_iso = f"{text} LIKE '____-__-__%' AND substr({text}, 10, 1) NOT IN (' ', 'T')"
        date = self.named(f"CASE WHEN {is_iso} THEN {text} ELSE {self.dialect.if_digit(text, iso)} END")
        return self._with_two_digits(date, len("yyyy-mm-dd ")) if is_unpadded else date

    def _with_two_digits(self, text: str, place: int) -> str:
        """The text with a zero before the digit at `place`, from 0, unless another digit follows that."""
        field = f"substr({text}, {place + 1}, 2)"
        is_short = f"length({field}) = 1 OR substr({field}, 2) IN ('/', '.', '-', ' ', 'T', ':')"
        padded = f"substr({text}, 1, {place}) || '0' || substr({text}, {place + 1})"
        return self.named(f"CASE WHEN {is_short} THEN {padded} ELSE {text} END")


def _has_digit(text: str) -> bool:
    return re.search(r"\d", text) is not None


def _as_number(spelling: str) -> float | None:
    try:
        number = float(spelling)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
