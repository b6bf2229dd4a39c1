"""Delimited text: its encoding, its separator and its rows."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TextIO

import chardetng_py
import webencodings

from thesis.tables import errors
from thesis.tables.errors import TableError, check_size, listed
from thesis.tables.formats.signatures import FORMATS
from thesis.tables.layout.grid import Line
from thesis.tables.layout.header import HEAD_ROWS, names_target
from thesis.tables.request import ReadRequest

_BLOCK = 1 << 20
_SEPARATORS = "\t;|, "  # of two that fit equally, the earlier is less likely to be part of a value
_NUMBER_WITH_COMMA = r"[-+]?(\d+(\.\d{3})*,\d+|\d{1,3}(,\d{3})+(\.\d+)?)"
_SAMPLED = 1 << 16  # bytes that the detector is given at once


def _guess_encoding(path: Path) -> webencodings.Encoding:
    """What chardetng makes of the file, up to the first block that is not ASCII.

    From there on, it would take as long as all the rest of the reading.
    """
    detector = chardetng_py.EncodingDetector()
    with path.open("rb") as file:
        while block := file.read(_SAMPLED) + file.readline(_SAMPLED):
            beyond_ascii = detector.feed(block, last=not file.peek())
            if beyond_ascii:
                break
    name = detector.guess(tld=None, allow_utf8=True)
    return webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))  # Thai has Python's name


def find_encoding(path: Path, request: ReadRequest) -> str:
    """Python's name for the file's encoding: the user's, or that of a byte-order mark, or else the detector's."""
    if request.encoding:
        return request.encoding
    with path.open("rb") as file:
        first_line, encoding = webencodings.decode(file.readline(_SAMPLED), _guess_encoding(path))
    if "\0" in first_line.rstrip("\0"):
        raise TableError(
            f"The file's format is unknown. The formats that can be read are {FORMATS}. "
            "If it is text in UTF-32, or in UTF-16 without a byte-order mark, give --encoding."
        )
    name = encoding.codec_info.name
    if name != "utf-8":
        request.notices.append(f"The file is not UTF-8, and was read as {name}. --encoding overrules that.")
    return name


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except (UnicodeError, LookupError) as error:
        raise TableError(f"The file is not text in {encoding} ({error}). Try --encoding.") from error


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with _opened(path, encoding) as file:
        for line in iter(lambda: file.readline(errors.MAX_LINE), ""):
            if len(line) == errors.MAX_LINE:
                raise TableError(f"A line is longer than the limit of {errors.MAX_LINE:,} characters.")
            yield line.lstrip("\ufeff").rstrip("\x1a\0")


def count_lines(path: Path, encoding: str) -> int:
    with _opened(path, encoding) as file:
        return sum(block.count("\n") for block in iter(lambda: file.read(_BLOCK), ""))


def _sample(lines: Iterable[str], first_line: int) -> list[str]:
    """The first lines that are not empty: fewer of them if they are long."""
    sample, size = [], 0
    for number, line in enumerate(lines, 1):
        if number >= first_line and line.strip():
            sample.append(line)
            size += len(line)
        if len(sample) == HEAD_ROWS or (len(sample) > 2 and size > _BLOCK):
            break
    return sample


def _other_separator(line: str) -> bool:
    """Whether a line that is split at spaces would keep another separator, outside quotes and numbers."""
    return bool(re.search("[\t;|,]", re.sub(rf'"[^"]*"|(?<!\S){_NUMBER_WITH_COMMA}(?!\S)', "", line)))


def _fit(sample: list[str], separator: str, target: str | None) -> tuple[tuple[bool, bool, int, bool], int]:
    """How well a separator splits the lines into rows of one width, and that width."""
    widths, named = Counter[int](), []
    for row in csv.reader(sample, delimiter=separator, skipinitialspace=True):
        if len(row) > 1:
            widths[len(row)] += 1
            named += [len(row)] * (len(row) <= errors.MAX_COLUMNS and names_target(row, target))
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    credible = separator != " " or (count == len(sample) and sum(map(_other_separator, sample)) < count)
    fit = count > 1 and 2 * max(named, default=0) > width, count > 1 and credible, count, credible and separator == " "
    return fit, width


def _spaces_are_single(sample: list[str]) -> bool:
    """Whether two spaces enclose an empty value, rather than line the columns up."""
    rows = list(csv.reader(sample, delimiter=" "))
    return len(set(map(len, rows))) == 1 < len({len(row) - row.count("") for row in rows})


def _repaired(lines: Iterable[str], separator: str, padded: bool) -> Iterator[str]:
    """Lines without the liberties that a strict parser refuses: padding after a quote, and R's `\\"`."""
    end = re.escape(separator)
    padding, escaped = re.compile(rf'(?<=[^"{end}])" +(?={end}|$)'), re.compile(rf'\\"[^"{end}\n]')
    for line in lines:
        if '\\"' in line and escaped.search(line):
            line = line.replace('\\"', '""')
        if separator == " " and padded:
            line = line.replace("\t", " ").rstrip() + "\n"
        elif separator != " " and '" ' in line:
            line = padding.sub('"', line)
        yield line


def _rows(lines: Iterable[str], separator: str, quote: str, padded: bool, request: ReadRequest) -> Iterator[Line]:
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=padded, strict=True)
    start, swallowed = 1, []
    try:
        for row in reader:
            if reader.line_num > start and sum(cell.count(separator) for cell in row) >= len(row) - 1 > 0:
                swallowed.append(start)
            if row:
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise TableError(f"Line {start}: {error}. Look for a stray quotation mark.") from error
    if swallowed:
        request.notices.append(
            f"A quoted value runs over several lines, from line(s) {listed(swallowed)}. "
            "If it should not, look for a stray quotation mark."
        )


def text_rows(path: Path, request: ReadRequest) -> tuple[Iterator[Line], int]:
    """The rows of a delimited file, and about how many there are. It sets `request.separator`."""
    encoding, first_line = find_encoding(path, request), request.header_line or 1
    height = count_lines(path, encoding)
    check_size(height, 1)
    csv.field_size_limit(max(csv.field_size_limit(), errors.MAX_LINE))
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*\n', next(read_lines(path, encoding), ""))
    if declared and declared[1] != '"':
        request.separator, first_line = request.separator or declared[1], max(2, first_line)
    if request.header_line is None:  # of a long run of comments, only the last may be the header
        comments = takewhile(lambda line: line.startswith(("# ", "##", "#\n")), read_lines(path, encoding))
        first_line = max(first_line, sum(1 for _ in comments) - 1)
    sample = _sample(read_lines(path, encoding), first_line)
    for line in sample:
        check_size(1, max(map(line.count, _SEPARATORS.strip(" "))))
    target = None if request.no_header else request.target
    try:
        fits = {separator: _fit(sample, separator, target) for separator in request.separator or _SEPARATORS}
    except csv.Error as error:
        raise TableError(f"The first lines cannot be split: {error}. Look for a stray quotation mark.") from error
    separator = request.separator = max(fits, key=lambda separator: fits[separator][0])
    check_size(height, fits[separator][1])
    single_quotes = separator != "'" and any(f"'{separator}'" in line for line in sample[:1])
    lines = (line if number >= first_line else "" for number, line in enumerate(read_lines(path, encoding), 1))
    padded = separator != " " or not _spaces_are_single(sample)
    quote = "'" if single_quotes else '"'
    return _rows(_repaired(lines, separator, padded), separator, quote, padded, request), height
