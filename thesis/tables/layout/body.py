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


def _refuse_short_row(number: int, row: list[str], width: int, request: ReadRequest) -> None:
    """Nothing shows which values a short row lacks, so those that it has could belong to any column."""
    if request.separator == " ":
        if any(map(NUMERAL.fullmatch, row)):
            raise TableError(
                f"Line {number} has {len(row)} values for {width} columns, and spaces do not show which are "
                "missing. Write NA for them, and put names that hold spaces in quotes."
            )
    elif not request.keep_lines:
        raise TableError(
            f"Line {number} has {len(row)} values for {width} columns, so they may have shifted. Correct it. "
            f"If short lines only lack their last values, {KEEP_LINES}."
        )


def _is_remark(row: list[str]) -> bool:
    """Whether a short row is prose that happens to hold a separator, as in `Source: the lab, 2020`."""
    is_prose = ": " in row[0] or len(row[0].split()) >= _WORDS_OF_PROSE or _FOOTER.match(row[0]) is not None
    return is_prose and sum(1 for cell in row if NUMERAL.fullmatch(cell)) < 2


def body_rows(rows: Iterable[Line], header: list[str] | None, width: int, request: ReadRequest) -> Iterator[Line]:
    """Rows of `width` cells. Once they are all consumed, notices tell which lines were skipped or padded."""
    names = _tidied(header or [])
    skipped_lines = []
    short_lines = []
    remarks: list[Line] = []  # they are such only if no sample follows them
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
                if _is_remark(row) and not request.keep_lines:
                    remarks.append((number, row))
                    continue
                _refuse_short_row(number, row, width, request)
                short_lines.append(number)
            row = padded(row[:width], width)
        if remarks and count_filled(row):
            _refuse_short_row(*remarks[0], width, request)
        yield number, row

    skipped_lines += [number for number, _ in remarks]
    if skipped_lines:
        request.notices.append(f"Skipped notes or repeated headers, on line(s) {listed(sorted(skipped_lines))}.")
    if short_lines:
        request.notices.append(f"Line(s) {listed(short_lines)} end early; their last values count as missing.")
