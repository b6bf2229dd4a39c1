"""Weka's ARFF. SciPy's reader lacks text attributes, sparse rows and letters beyond ASCII."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from thesis.tables.errors import TableError, check_size
from thesis.tables.formats.decoding import count_lines, find_encoding, read_lines
from thesis.tables.layout.grid import Grid, Line, collect
from thesis.tables.names import NATIVE, tidy
from thesis.tables.request import ReadRequest

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_VALUE = re.compile(rf"{_QUOTED}|[^\s,{{}}]+")
_VALUE_WITH_SPACES = re.compile(rf"{_QUOTED}|%|[^\s,{{}}](?:[^\s,{{}}]|\s++(?=[^,{{}}%]))*+")  # only commas end one
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+(?P<name>{_QUOTED}|[^\s{{]+)\s*(?P<type>.+)")
_WEIGHT = re.compile(r"(?<=\S)\s*,\s*\{[\d.eE+-]+\}\s*(%.*)?$")
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")
_POSITION = re.compile(r"\d{1,9}")
_WEIGHTS_NOTICE = "Some rows have a weight in braces. The weights were not used."

_JAVA_PART = re.compile(r"'(?P<literal>[^']*)'|([A-Za-z])\2*")  # of a date's pattern: quoted text, or a field
_STRPTIME_FIELDS = {  # by Java's name for each
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "EEE": "%a",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "a": "%p",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "Z": "%z",
    "X": "%z",
    "XXX": "%z",
    "z": "%Z",
}


@dataclass
class _Declarations:
    """What the file declares of its attributes."""

    names: list[str] = field(default_factory=list)
    defaults: list[str] = field(default_factory=list)  # the value of each that a sparse row leaves out
    nominal: list[int] = field(default_factory=list)  # positions
    numeric: list[int] = field(default_factory=list)
    date_patterns: dict[int, str] = field(default_factory=dict)  # by position, as Java writes them

    def add(self, name: str, declared_type: str) -> None:
        position = len(self.names)
        lower = declared_type.lower()
        default = ""
        if lower.startswith("{"):
            self.nominal.append(position)
            levels = _values(declared_type, _VALUE_WITH_SPACES if "," in lower else _VALUE)
            default = levels[0] if levels else ""
        elif lower.startswith("date"):
            words = _values(declared_type[len("date") :])
            if words:
                self.date_patterns[position] = " ".join(words)
        elif lower.startswith(("numeric", "real", "integer")):
            self.numeric.append(position)
            default = "0"
        self.names.append(name)
        self.defaults.append(default)


def _unescaped(escape: re.Match[str]) -> str:
    return " " if escape[1] in "nrt" else escape[1]


def _unquoted(value: str) -> str:
    """A value as a cell, which is empty if it is missing."""
    if value[0] in "'\"" and len(value) > 1:
        return re.sub(r"\\(.)", _unescaped, value[1:-1])
    return "" if value == "?" else value


def _values(text: str, pattern: re.Pattern[str] = _VALUE) -> list[str]:
    """The values on a line, up to a comment."""
    values = pattern.findall(text)
    if "%" in text:
        values = list(takewhile(lambda value: not value.startswith("%"), values))
    return [_unquoted(value) for value in values]


def _strptime_part(part: re.Match[str]) -> str:
    return _STRPTIME_FIELDS.get(part[0], part["literal"] or part[0])


def _iso_date(text: str, java_pattern: str, line_number: int) -> str:
    """A date in ISO format, from the pattern that the header declares. A missing one stays empty."""
    if not text:
        return ""
    try:
        return datetime.strptime(text, _JAVA_PART.sub(_strptime_part, java_pattern)).isoformat()
    except (ValueError, re.error) as error:
        message = f"Line {line_number} holds {text!r}, which is not a date of the form {java_pattern!r}."
        raise TableError(message) from error


def _sparse_row(line: str, defaults: list[str], line_number: int) -> list[str]:
    """From pairs of a position and a value, as in {0 2.5, 3 yes}."""
    items = _values(line.rpartition("}")[0])
    positions = items[::2]
    values = items[1::2]
    in_range = all(_POSITION.fullmatch(position) and int(position) < len(defaults) for position in positions)
    if len(positions) != len(values) or not in_range:
        raise TableError(f"Line {line_number} is not a valid sparse row.")
    row = defaults.copy()
    for position, value in zip(positions, values, strict=True):
        row[int(position)] = value
    return row


def _dense_row(line: str, n_attributes: int, line_number: int) -> list[str]:
    """Spaces separate values as commas do, unless that gives too many."""
    row = _values(line)
    if len(row) > n_attributes and "," in line:
        row = _values(line, _VALUE_WITH_SPACES)
    if len(row) != n_attributes:
        raise TableError(f"Line {line_number} has {len(row)} values, but there are {n_attributes} attributes.")
    return row


def _without_weight(line: str, notices: list[str]) -> str:
    weight = _WEIGHT.search(line) if "{" in line[1:] else None
    if weight is None:
        return line
    if _WEIGHTS_NOTICE not in notices:
        notices.append(_WEIGHTS_NOTICE)
    return line[: weight.start()]


def _rows(lines: Iterator[tuple[int, str]], header: _Declarations, notices: list[str]) -> Iterator[Line]:
    for number, weighted_line in lines:
        line = _without_weight(weighted_line, notices)
        if line.startswith("{"):
            row = _sparse_row(line, header.defaults, number)
        else:
            row = _dense_row(line, len(header.names), number)
        for position in header.numeric:
            if _NUMBER.fullmatch(row[position]):
                row[position] = NATIVE + row[position]
        for position, pattern in header.date_patterns.items():
            row[position] = _iso_date(row[position], pattern, number)
        yield number, row


def _read_header(lines: Iterator[tuple[int, str]]) -> tuple[_Declarations, int]:
    """Take the lines up to @data. Returns what they declare, and the number of the last."""
    header = _Declarations()
    for number, line in lines:
        if line.lower().startswith("@data") and header.names:
            return header, number
        attribute = _ATTRIBUTE.match(line)
        if attribute:
            if attribute["type"].lower().startswith("relational"):
                raise TableError(f"Line {number} declares a relational attribute; only flat ARFF files can be read.")
            header.add(tidy(_unquoted(attribute["name"])), attribute["type"])
            check_size(1, len(header.names))
        elif not line.lower().startswith("@relation"):
            raise TableError(f"Line {number} of the ARFF header is not an attribute.")
    raise TableError("The ARFF file has no @data section.")


def _numbered_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, each with its number."""
    for number, raw_line in enumerate(read_lines(path, encoding), 1):
        line = raw_line.strip()
        if line and not line.startswith("%"):
            yield number, line


def read_arff(path: Path, request: ReadRequest) -> tuple[Grid, list[int]]:
    """The cells, and the positions of the nominal attributes."""
    encoding = find_encoding(path, request)
    n_lines = count_lines(path, encoding)
    check_size(n_lines, 1)
    lines = _numbered_lines(path, encoding)
    header, n_header_lines = _read_header(lines)
    check_size(n_lines - n_header_lines, len(header.names))
    return collect(header.names, _rows(lines, header, request.notices)), header.nominal
