"""The rows of delimited text, such as CSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np

from thesis.tables import errors
from thesis.tables.errors import TableError, check_size
from thesis.tables.formats.decoding import count_lines, find_encoding, read_lines
from thesis.tables.formats.dialect import TextDialect, find_dialect, find_separator
from thesis.tables.layout.grid import Line
from thesis.tables.layout.head import HEAD_ROWS, NUMERAL
from thesis.tables.request import KEEP_LINES, ReadRequest

_MAX_SAMPLE_SIZE = 1 << 20  # characters, after which three lines are enough to show the dialect
_MOST_LINES = 0.7  # of those in a quoted value, which must be alike if they are rows
_LINES_BY_CHANCE = 5  # of prose, that each have as many commas as a row
_COMMENT_MARKS = ("# ", "##", "#\n")


def _declared_separator(path: Path, encoding: str) -> str | None:
    """The separator in a first line such as `sep=;`, which is Excel's convention."""
    first_line = next(read_lines(path, encoding), "")
    declaration = re.fullmatch(r'"?sep=(.)"?[,;\t]*\n', first_line)
    if declaration is None or declaration[1] == '"':
        return None
    return declaration[1]


def _count_leading_comments(path: Path, encoding: str) -> int:
    comments = takewhile(lambda line: line.startswith(_COMMENT_MARKS), read_lines(path, encoding))
    return sum(1 for _ in comments)


def _lines_from(path: Path, encoding: str, start: int) -> Iterator[str]:
    """The file's lines. Those before number `start` are emptied, so that the others keep their numbers."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        yield line if number >= start else ""


def _sample(lines: Iterable[str]) -> list[str]:
    """The first lines that are not empty: fewer of them if they are long."""
    sample = []
    size = 0
    for line in lines:
        if line.strip():
            sample.append(line)
            size += len(line)
        if len(sample) == HEAD_ROWS or (len(sample) > 2 and size > _MAX_SAMPLE_SIZE):
            break
    return sample


def _repair(lines: Iterable[str], dialect: TextDialect) -> Iterator[str]:
    r"""The lines without the liberties that a strict parser refuses: padding after a quote, and R's `\"`."""
    separator = re.escape(dialect.separator)
    padded_quote = re.compile(rf'(?<=[^"{separator}])" +(?={separator}|$)')
    escaped_quote = re.compile(rf'\\"[^"{separator}\n]')
    split_at_spaces = dialect.separator == " "
    for line in lines:
        # Each `in` spares nearly all lines the slower regular expression.
        if '\\"' in line and escaped_quote.search(line):
            line = line.replace('\\"', '""')
        if split_at_spaces and dialect.padded:
            line = line.replace("\t", " ").rstrip() + "\n"
        elif not split_at_spaces and '" ' in line:
            line = padded_quote.sub('"', line)
        yield line


def _hides_rows(row: list[str], separator: str, is_spaced: bool) -> bool:
    """Whether the lines of a quoted value look like rows of the table, as they do after a stray quotation mark.

    The lines of prose have commas here and there, with a space after each, and no number in a fixed place.
    """
    text = separator.join(row)
    lines = [line.split(separator) for line in text.split("\n") if line]
    fitting = [cells for cells in lines if len(cells) == len(lines[0])]
    if len(lines[0]) < max(len(row), 2) or len(fitting) < max(2, _MOST_LINES * len(lines)):
        return False
    are_numbers = np.array([[bool(NUMERAL.fullmatch(cell.strip())) for cell in cells] for cells in fitting])
    may_be_prose = f"{separator} " in text and not is_spaced and len(fitting) <= _LINES_BY_CHANCE
    return are_numbers.mean(axis=0).max() > _MOST_LINES or not may_be_prose


def _parse(lines: Iterable[str], dialect: TextDialect, request: ReadRequest) -> Iterator[Line]:
    """The rows that are not empty, each with the number of the line on which it starts."""
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    start = 1
    try:
        for row in reader:
            spans_lines = reader.line_num > start
            if spans_lines and not request.keep_lines and _hides_rows(row, dialect.separator, request.is_spaced):
                raise TableError(
                    f"A quoted value runs from line {start} to line {reader.line_num}, which look like rows of their "
                    f"own. Look for a stray quotation mark. If there is none, {KEEP_LINES}."
                )
            if row:
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"Line {start}: {error}. Look for a stray quotation mark.") from error


def text_rows(path: Path, request: ReadRequest) -> tuple[Iterator[Line], int]:
    """The rows of a delimited file, and about how many there are. It sets `request.separator`."""
    encoding = find_encoding(path, request)
    height = count_lines(path, encoding)
    check_size(height, 1)
    csv.field_size_limit(max(csv.field_size_limit(), errors.MAX_LINE))

    start = request.header_line or 1
    declared = _declared_separator(path, encoding)
    if declared is not None:
        request.separator = request.separator or declared
        start = max(start, 2)
    if request.header_line is None:  # of a long run of comments, only the end may be the header
        start = max(start, _count_leading_comments(path, encoding) - 1)

    sample = _sample(_lines_from(path, encoding, start))
    request.separator, width = find_separator(sample, request)
    check_size(height, width)
    dialect = find_dialect(sample, request.separator)
    request.is_spaced = request.separator != " " and all(
        f"{request.separator} " in line for line in sample[:1] + sample[-3:]
    )
    lines = _repair(_lines_from(path, encoding, start), dialect)
    return _parse(lines, dialect, request), height
