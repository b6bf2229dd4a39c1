"""Find the header among a file's first rows, and gather the rows under it.

`at` is a row's position among the first rows, as in `head.py`.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from thesis.tables.errors import LayoutError, NoRowsError, TableError, check_size, listed
from thesis.tables.layout.body import body_rows, padded
from thesis.tables.layout.grid import Grid, Line, collect
from thesis.tables.layout.head import COMPARED_ROWS, HEAD_ROWS, NUMERAL, Head, count_filled, names_target
from thesis.tables.names import exact_matches, tidy
from thesis.tables.request import ReadRequest

_MAX_HEAD_CELLS = 1 << 20  # after so many cells, three rows are enough to find the header among
_COMMENTED_HEADERS = ("# ", "#FID", "#IID")  # as NumPy and PLINK start a header


class _Header(NamedTuple):
    names: list[str]  # of the columns
    row: list[str] | None  # as the file writes it, if it has one
    body_start: int  # the position of the first row of data


def _first_lines(rows: Iterator[Line], start: int) -> list[Line]:
    """Consume the first rows that are not empty, from line `start` on: fewer of them if they are wide."""
    lines = []
    n_cells = 0
    for number, row in rows:
        check_size(1, len(row))
        if number >= start and count_filled(row):
            lines.append((number, row))
            n_cells += len(row)
        if len(lines) == HEAD_ROWS or (len(lines) > 2 and n_cells > _MAX_HEAD_CELLS):
            break
    if len(lines) < 2:
        raise NoRowsError([tidy(cell) for _, row in lines for cell in row])
    return lines


def _padded_lines(lines: Iterable[Line], width: int) -> Iterator[Line]:
    for number, row in lines:
        yield number, padded(row, width)


def _refuse_single_column(head: Head, request: ReadRequest) -> None:
    needs_two_columns = request.target is not None or request.labels
    if needs_two_columns and max(head.filled) < 2:
        raise TableError(
            "The table has one column only. If its separator is unusual, give --separator. "
            "If each row was saved as one cell, split them first (in a spreadsheet: Data, Text to Columns)."
        )


def _first_row_of_data(head: Head, wide: list[int]) -> int:
    for at, row in enumerate(head.rows):
        if len(row) == head.usual_width and head.filled[at] > 1:
            return at
    return wide[0]


def _rows_naming_target(head: Head, wide: list[int], target: str | None) -> list[int]:
    """The rows that have the target's name as a cell, other than titles."""
    naming = []
    for at, row in enumerate(head.rows):
        is_title = head.filled[at] == 1 and row[0] and at not in wide
        if not is_title and names_target(row, target):
            naming.append(at)
    return naming


def _header_candidates(head: Head, wide: list[int], naming: list[int], target: str | None) -> list[int]:
    """The rows that may be the header: those above the first row of data, up to a full row that names the target."""
    candidates: list[int] = []
    for at in sorted({*wide, *naming}):
        is_data = head.is_data(at, target) and head.fullness(at) > head.usual_filled / 2
        if not is_data:
            candidates.append(at)
        elif candidates or len(head.rows[at]) == head.usual_width:
            break  # the data have begun; an earlier row of another width belongs to the text above the table
        is_surely_header = at in naming and head.fullness(at) == head.usual_filled
        if is_surely_header or len(candidates) > COMPARED_ROWS:
            break
    return candidates


def _no_header_error(head: Head, at: int) -> TableError:
    number = head.line_numbers[at]
    row = head.rows[at]
    examples = listed([tidy(cell) for cell in row[:4]])
    return LayoutError(
        f"Line {number} looks like data, not like a header: {examples}.",
        f"Give --no-header, which names the columns 1 to {len(row)}, or else --header-line {number}.",
    )


def _refuse_samples_in_columns(head: Head, header: int, naming: list[int], target: str | None) -> None:
    """Refuse a table with a row of the target's values, unless the header is another row and names the target."""
    target_row = next((at for at in naming if head.holds_target(at, target)), None)
    if target_row is None:
        return
    if header == target_row or header not in naming:
        number = head.line_numbers[target_row]
        raise LayoutError(
            f"The values of {target!r} seem to run along line {number}.",
            f"Give --transpose if the samples are in columns, or else --header-line {number}.",
        )


def _header_under_comments(head: Head, target: str | None) -> int | None:
    """The first row without a comment mark, if it is a header. cBioPortal describes the columns above it."""
    at = next((at for at, row in enumerate(head.rows) if not row[0].startswith("#")), 0)
    if at == 0 or len(head.rows[at]) != len(head.rows[at - 1]) or head.fullness(at) < head.usual_filled:
        return None
    is_header = names_target(head.rows[at], target) if target else at > 1
    return at if is_header and not head.is_data(at, target) and not head.holds_target(at, target) else None


def _find_start(head: Head, request: ReadRequest) -> int:
    """The position of the header, or of the first row of data if there is no header."""
    if request.header_line:
        if head.line_numbers[0] != request.header_line:
            raise TableError(f"Line {request.header_line} is empty, so it cannot be the header.")
        return 0
    wide = [at for at in range(len(head.rows)) if head.is_wide(at)] or [0]
    if request.no_header:
        return _first_row_of_data(head, wide)
    if request.transpose:
        return max(wide, key=head.fullness)

    under_comments = _header_under_comments(head, request.target)
    if under_comments is not None:
        return under_comments
    naming = _rows_naming_target(head, wide, request.target)
    candidates = _header_candidates(head, wide, naming, request.target)
    if not candidates:
        raise _no_header_error(head, wide[0])
    header = max(candidates, key=lambda at: (at in naming, head.fullness(at)))
    _refuse_samples_in_columns(head, header, naming, request.target)
    return header


def _names_in(row: list[str], target: str | None) -> list[str]:
    """The names in a header, without a comment mark before the first."""
    names = [tidy(cell) for cell in row]
    mark_may_hide_target = names[0].startswith("#") and target is not None and not exact_matches(target, names)
    if mark_may_hide_target or names[0].startswith(_COMMENTED_HEADERS):
        names[0] = names[0].lstrip("# ")
    return names


def _with_subheadings(names: list[str], row_below: list[str]) -> list[str]:
    """The names from the row below, if a heading spans several columns and so leaves some of them unnamed."""
    pairs = list(zip(names, padded(row_below, len(names)), strict=False))
    has_spanning_heading = any(below and not name for name, below in pairs[1:])
    if not has_spanning_heading:
        return names
    return [tidy(below) or name for name, below in pairs]


def _read_header(head: Head, at: int, request: ReadRequest) -> _Header:
    """The names in a row, taking account of further header rows under it."""
    n_extra = 0 if request.transpose else head.count_extra_headers(at)
    body_start = at + 1 + n_extra
    names = _names_in(head.rows[at], request.target)
    if head.has_row_names(at):
        names = ["", *names]
    elif n_extra:
        names = _with_subheadings(names, head.rows[at + 1])

    if n_extra:
        skipped = listed(head.line_numbers[at + 1 : body_start])
        request.notices.append(f"Skipped line(s) {skipped}, which describe the columns and hold no data.")
    was_guessed = not request.transpose and not request.header_line
    if was_guessed and all(NUMERAL.fullmatch(name) for name in names if name):
        number = head.line_numbers[at]
        request.notices.append(f"The numbers on line {number} were read as names. If not, give --no-header.")
    return _Header(names, head.rows[at], body_start)


def _number_columns(head: Head, at: int) -> _Header:
    """Names by position, from 1, for a table that has no header."""
    width = max(head.usual_width, len(head.rows[at]))
    names = [str(position) for position in range(1, width + 1)]
    return _Header(names, row=None, body_start=at)


def grid_under_header(rows: Iterable[Line], request: ReadRequest, *, height: int = 0, ragged: bool = False) -> Grid:
    """The table in `rows`, whose number is about `height`, if that is known.

    If they are `ragged`, as a sheet's are, the empty cells at their ends have been left off.
    """
    later_lines = iter(rows)
    first_lines = _first_lines(later_lines, start=request.header_line or 1)
    if ragged:
        width = max((len(row) for _, row in first_lines if count_filled(row) > 1), default=1)
        check_size(len(first_lines), width)
        first_lines = list(_padded_lines(first_lines, width))
        later_lines = _padded_lines(later_lines, width)
    head = Head(first_lines)
    _refuse_single_column(head, request)

    start = _find_start(head, request)
    if start > 0:
        number = head.line_numbers[start]
        request.notices.append(f"The table starts on line {number}; the text above it was skipped.")
    header = _number_columns(head, start) if request.no_header else _read_header(head, start, request)
    check_size(height, len(header.names))
    lines = chain(first_lines[header.body_start :], later_lines)
    return collect(header.names, body_rows(lines, header.row, len(header.names), request))
