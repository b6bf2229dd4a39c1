"""The rows under the header, brought to one width, without comments and repeats of the header."""

import re
from collections.abc import Iterable, Iterator

from thesis.tables.errors import TableError, listed
from thesis.tables.layout.grid import Line
from thesis.tables.layout.head import NUMERAL, count_filled
from thesis.tables.names import tidy
from thesis.tables.request import KEEP_LINES, ReadRequest

_WORDS_OF_PROSE = 4
_FOOTER = re.compile(
    r"(?i)((grand )?total|sum|rows|records|count|exported|generated|created|printed|source|note|page)\b"
)
_PLAIN_FOOTER = re.compile(  # no sample is called so, as one may be called Page
    r"(?i)((grand )?total|rows|records|exported|generated|printed)( (on|at|by)\b.*|:.*)?|(source|notes?):.*"
)


def padded(row: list[str], width: int) -> list[str]:
    """The row with empty cells added, up to `width`."""
    return row + [""] * (width - len(row))


def _tidied(row: list[str]) -> list[str]:
    return [tidy(cell) for cell in row]


def _is_note(row: list[str], n_filled: int, width: int) -> bool:
    """Whether a row of the wrong width is a comment or a lone remark."""
    if row[0].startswith("#") and not row[0][1:].isdigit():
        return True
    if n_filled != 1 or width < 2:
        return False
    # A lone number is a line that was cut short. In a table of two columns, so may a lone word be.
    return (width > 2 and not NUMERAL.fullmatch(row[0])) or count_filled(row[:width]) == 0


def _refuse_unsplit_row(number: int, row: list[str], width: int) -> None:
    """One cell may be a whole row: with another separator, or within quotation marks."""
    for separator in "\t;|,":
        cells = row[0].split(separator)
        is_prose = separator == "," and ", " in row[0] and not any(NUMERAL.fullmatch(cell) for cell in cells[:-1])
        if len(cells) == width and not is_prose and not row[0].startswith("#"):
            raise TableError(
                f"Line {number} is one value, but would be a row if it were split at {separator!r}. "
                "Write it as the other lines are, or delete it."
            )


def _refuse_extra_values(number: int, row: list[str], width: int) -> None:
    if count_filled(row[width:]):
        raise TableError(
            f"Line {number} has {len(row)} values, but the table has {width} columns. "
            "Look for a separator inside a value, or give --separator or --header-line."
        )


def _ends_early(row: list[str], header: list[str] | None, width: int) -> bool:
    """Whether a row lacks columns, other than those that the header leaves unnamed."""
    if len(row) >= width:
        return False
    return not header or count_filled(header[len(row) :]) > 0


def _doubt_about_short_row(number: int, row: list[str], width: int, request: ReadRequest) -> TableError | None:
    """Nothing shows which values a short row lacks, so those that it has could belong to any column."""
    if request.separator == " " and any(map(NUMERAL.fullmatch, row)):
        return TableError(
            f"Line {number} has {len(row)} values for {width} columns, and spaces do not show which are "
            "missing. Write NA for them, and put names that hold spaces in quotes."
        )
    if request.separator != " " and not request.keep_lines:
        return TableError(
            f"Line {number} has {len(row)} values for {width} columns, so they may have shifted. Correct it. "
            f"If short lines only lack their last values, {KEEP_LINES}."
        )
    return None


def _is_remark(row: list[str], sample: list[str]) -> bool:
    """Whether a short row is prose that happens to hold a separator, as in `Source: the lab, 2020`.

    A sample that was cut short may start with prose too, but it has no word where a whole `sample` has a number.
    """
    if sum(1 for cell in row if NUMERAL.fullmatch(cell)) > 1:
        return False
    if _PLAIN_FOOTER.fullmatch(row[0]):
        return True
    is_prose = ": " in row[0] or len(row[0].split()) >= _WORDS_OF_PROSE or _FOOTER.match(row[0]) is not None
    under_numbers = [cell for cell, above in zip(row, sample, strict=False) if NUMERAL.fullmatch(above)]
    return is_prose and any(cell and not NUMERAL.fullmatch(cell) for cell in under_numbers)


def body_rows(rows: Iterable[Line], header: list[str] | None, width: int, request: ReadRequest) -> Iterator[Line]:
    """Rows of `width` cells. Once they are all consumed, notices tell which lines were skipped or padded."""
    names = _tidied(header or [])
    skipped_lines = []
    short_lines = []
    last_sample: list[str] = []
    doubt_about_remark = None  # it is one only if no sample follows it
    for number, row in rows:
        may_be_header = header and row[-1] == header[-1] and row[0] == header[0]  # spares tidying every row
        if may_be_header and _tidied(row) == names:
            skipped_lines.append(number)
            continue
        if len(row) != width:
            n_filled = count_filled(row)
            if n_filled == 0:
                continue
            if _is_note(row, n_filled, width):
                _refuse_unsplit_row(number, row, width)
                skipped_lines.append(number)
                continue
            _refuse_extra_values(number, row, width)
            if _ends_early(row, header, width):
                doubt = _doubt_about_short_row(number, row, width, request)
                if doubt and _is_remark(row, last_sample) and not request.keep_lines:
                    doubt_about_remark = doubt_about_remark or doubt
                    skipped_lines.append(number)
                    continue
                if doubt:
                    raise doubt
                short_lines.append(number)
            row = padded(row[:width], width)
        if any(row):
            last_sample = row
        if doubt_about_remark and count_filled(row):
            raise doubt_about_remark
        yield number, row

    if skipped_lines:
        request.notices.append(f"Skipped notes or repeated headers, on line(s) {listed(skipped_lines)}.")
    if short_lines:
        request.notices.append(f"Line(s) {listed(short_lines)} end early; their last values count as missing.")
