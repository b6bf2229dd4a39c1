"""How a delimited file separates and quotes its values, as its first lines show."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from thesis.tables import errors
from thesis.tables.errors import TableError, check_size
from thesis.tables.layout.head import names_target
from thesis.tables.request import ReadRequest

_SEPARATORS = "\t;|, "  # of two that fit equally, the earlier is less likely to be part of a value
_NUMBER_WITH_COMMA = r"[-+]?(\d+(\.\d{3})*,\d+|\d{1,3}(,\d{3})+(\.\d+)?)"
_QUOTATION_OR_NUMBER = re.compile(rf'"[^"]*"|(?<!\S){_NUMBER_WITH_COMMA}(?!\S)')


class TextDialect(NamedTuple):
    separator: str
    quote: str
    padded: bool  # whether spaces before a value only line the columns up


class _Fit(NamedTuple):
    """How well a separator splits some lines. Two fits are compared field by field, and the greater is better."""

    has_header: bool  # a row of about the usual width has the target's name as a cell
    is_table: bool  # several rows have the usual width, and the separator is credible
    regular_rows: int  # how many rows have that width
    is_space: bool  # a credible space wins a tie, since the other separators then stand inside values


def _has_other_separator(line: str) -> bool:
    """Whether a line that is split at spaces would keep another separator, outside quotes and numbers."""
    remainder = _QUOTATION_OR_NUMBER.sub("", line)
    return bool(re.search("[\t;|,]", remainder))


def _try_separator(sample: list[str], separator: str, target: str | None) -> tuple[_Fit, int]:
    """How well a separator splits the lines into rows of one width, and that width."""
    widths: Counter[int] = Counter()
    header_width = 0
    for row in csv.reader(sample, delimiter=separator, skipinitialspace=True):
        if len(row) < 2:
            continue
        widths[len(row)] += 1
        if len(row) <= errors.MAX_COLUMNS and names_target(row, target):
            header_width = max(header_width, len(row))
    width, regular_rows = widths.most_common(1)[0] if widths else (1, 0)

    # Values often hold spaces, so a space must split all lines alike, and some line must have no other separator.
    credible = True
    if separator == " ":
        credible = regular_rows == len(sample) and not all(map(_has_other_separator, sample))
    fit = _Fit(
        has_header=regular_rows > 1 and 2 * header_width > width,
        is_table=regular_rows > 1 and credible,
        regular_rows=regular_rows,
        is_space=credible and separator == " ",
    )
    return fit, width


def find_separator(sample: list[str], request: ReadRequest) -> tuple[str, int]:
    """The user's separator or else the one that fits best, and the number of columns that it gives."""
    for line in sample:  # a line with too many values is refused before it is split
        check_size(1, max(line.count(separator) for separator in _SEPARATORS if separator != " "))
    target = None if request.no_header else request.target
    candidates = request.separator or _SEPARATORS
    fits: dict[str, _Fit] = {}
    widths: dict[str, int] = {}
    try:
        for separator in candidates:
            fits[separator], widths[separator] = _try_separator(sample, separator, target)
    except csv.Error as error:
        raise TableError(f"The first lines cannot be split: {error}. Look for a stray quotation mark.") from error
    best = max(candidates, key=lambda separator: fits[separator])
    return best, widths[best]


def _spaces_are_single(sample: list[str]) -> bool:
    """Whether two spaces enclose an empty value, rather than line the columns up.

    They do if the rows have one width when empty values are counted, and several widths when they are not.
    """
    rows = list(csv.reader(sample, delimiter=" "))
    widths = {len(row) for row in rows}
    filled_widths = {len(row) - row.count("") for row in rows}
    return len(widths) == 1 and len(filled_widths) > 1


def find_dialect(sample: list[str], separator: str) -> TextDialect:
    """The quotation mark and the padding that go with a separator."""
    first_line = sample[0] if sample else ""
    single_quotes = separator != "'" and f"'{separator}'" in first_line
    padded = separator != " " or not _spaces_are_single(sample)
    return TextDialect(separator, quote="'" if single_quotes else '"', padded=padded)
