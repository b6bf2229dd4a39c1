"""Delimited text: its encoding, its separator and its rows."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

import charset_normalizer

from thesis.tables import errors
from thesis.tables.errors import TableError, check_size, listed
from thesis.tables.formats import FORMATS
from thesis.tables.grid import Line
from thesis.tables.header import HEAD_ROWS, names_target
from thesis.tables.request import Request

_BLOCK = 1 << 20
_SEPARATORS = "\t;|, "  # of two that fit equally, the earlier is less likely to be part of a value
_NUMBER_WITH_COMMA = r"[-+]?(\d+(\.\d{3})*,\d+|\d{1,3}(,\d{3})+(\.\d+)?)"
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# What spreadsheets save "plain" text as, in the order in which they are tried.
_LEGACY = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"]
_LEGACY += ["cp932", "gb18030", "cp949", "cp950", "mac_roman", "cp850", "cp866", "koi8_r"]


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(_BLOCK), b"")


def _legacy_encoding(sample: bytes, target: str | None) -> str:
    """The encoding in which the target's name occurs, or else the one that suits the words with accents."""
    if target and not target.isascii():
        for encoding in _LEGACY:
            if target.casefold() in sample.decode(encoding, "replace").casefold():
                return encoding
    # Lone accented letters are Western European; runs of them are another script, which a detector can tell.
    words = [word for word in dict.fromkeys(re.split(rb"[\0-\x2f;]+", sample)) if not word.isascii()]
    if not any(re.search(rb"[\x80-\xff]{3}|[\x81\x8d\x8f\x90\x9d]", word) for word in words):  # those five are unused
        return "cp1252"
    guess = charset_normalizer.from_bytes(b" ".join(words[:2000]), cp_isolation=_LEGACY).best()
    return guess.encoding if guess else "cp1252"


def find_encoding(path: Path, request: Request) -> str:
    head = next(_blocks(path), b"")
    encoding = request.encoding or next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    even, odd = head[:200:2].count(0), head[1:200:2].count(0)
    if encoding is None and max(even, odd) > len(head[:200]) / 8 and min(even, odd) < max(even, odd) / 4:
        encoding = "utf-16-le" if odd > even else "utf-16-be"
    if encoding is None and len(re.findall(rb"[\0-\x08\x0e-\x19]", head[:4096].rstrip(b"\0"))) > 8:
        raise TableError(f"The file's format is unknown. The formats that can be read are {FORMATS}.")
    block = head
    try:
        b" ".decode(encoding or "utf-8", "ignore")  # refuses the codecs that are not for text, such as hex
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")()
        for block in _blocks(path):
            decoder.decode(block)
        decoder.decode(b"", final=True)
    except (UnicodeError, LookupError) as error:
        if encoding:
            raise TableError(f"The file is not text in {encoding} ({error}). Try --encoding.") from error
        encoding = _legacy_encoding(head + block, request.target)
        request.notices.append(f"The file is not UTF-8, and was read as {encoding}. --encoding overrules that.")
    return encoding or "utf-8"


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding, errors="replace") as file:
        for line in iter(lambda: file.readline(errors.MAX_LINE), ""):
            if len(line) == errors.MAX_LINE:
                raise TableError(f"A line is longer than the limit of {errors.MAX_LINE:,} characters.")
            yield line.lstrip("\ufeff").rstrip("\x1a\0")


def count_lines(path: Path, encoding: str) -> int:
    with path.open(encoding=encoding, errors="replace") as file:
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


def _rows(lines: Iterable[str], separator: str, quote: str, padded: bool, request: Request) -> Iterator[Line]:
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


def text_rows(path: Path, request: Request) -> tuple[Iterator[Line], int]:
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
