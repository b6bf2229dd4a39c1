"""Find the header among a file's first rows, and gather the rows under it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from statistics import median

import numpy as np

from thesis.tables.errors import TableError, check_size, listed
from thesis.tables.layout.grid import Grid, Line, collect
from thesis.tables.names import exact_matches, tidy
from thesis.tables.request import ReadRequest
from thesis.tables.values.numerals import NO_NUMBER

HEAD_ROWS = 200  # rows among which the header is sought
_HEAD_CELLS = 1 << 20  # or fewer, if they are wide
_COMPARED_COLUMNS = 100  # from each end of a row, to judge what kind of row it is
_COMPARED_ROWS = 60
_MAX_EXTRA_HEADERS = 5  # exports add up to three: labels, units or types, and keys
_NUMERAL = re.compile(r"[-+−(<>$€£ ]*[.,]?\d[-+\d.,:/ %€)]*([eE][-+]?\d+|T[\d:.+Z-]+)?")  # dates and times too


def names_target(row: list[str], target: str | None) -> bool:
    if target is None or not row:
        return False
    wanted = tidy(target).casefold()
    if wanted not in tidy(" ".join(row)).casefold():  # much the quicker test, on a wide row
        return False
    return tidy(row[0]).lstrip("# ").casefold() == wanted or any(tidy(cell).casefold() == wanted for cell in set(row))


def _filled(row: list[str]) -> int:
    return len(row) - list(map(str.strip, row)).count("")


class _Head:
    """The first rows of a file, and what each looks like beside the rows under it."""

    def __init__(self, lines: list[Line]) -> None:
        self.rows = [row for _, row in lines]
        self.filled = [_filled(row) for row in self.rows]
        self.usual = median(self.filled[len(lines) // 2 :])
        self.length = Counter(map(len, self.rows[len(lines) // 2 :])).most_common(1)[0][0]
        self.columns = [j for j in range(self.length) if min(j, self.length - 1 - j) < _COMPARED_COLUMNS]
        self.cells = [[tidy(row[j]) if j < len(row) else "" for j in self.columns] for row in self.rows]

    def has_row_names(self, at: int) -> bool:
        """Whether the rows under `at` start with a name that has no heading, as R writes them."""
        body, width = self.rows[at + 1 :], len(self.rows[at]) + 1
        fits = all(len(row) == width for row in body) and any(row[-1] for row in body)
        return fits and len({row[0] for row in body}) == len(body)

    def votes(self, at: int) -> Counter[str]:
        """How many cells of a row are a word above numbers, a word above other levels, or like those under them."""
        own, votes = self.cells[at], Counter[str]()
        below = [row for row in self.cells[at + 1 : at + 1 + _COMPARED_ROWS] if row != own]
        if self.has_row_names(at):
            own = ["", *own[:-1]]
        for j, cell in enumerate(own):
            values = [row[j] for row in below if row[j].lower() not in NO_NUMBER]
            numeric = sum(1 for value in values if _NUMERAL.fullmatch(value)) > len(values) / 2
            votes["numeric columns"] += numeric
            if cell.lower() in NO_NUMBER:
                continue
            if cell in values or (numeric and _NUMERAL.fullmatch(cell)):
                votes["alike"] += 1
            elif numeric:
                votes["above numbers"] += 1
            elif 0 < len(set(values)) <= len(values) / 4:
                votes["above levels"] += 1
        return votes

    def is_scale(self, at: int) -> bool:
        """Whether a row's numbers run in order, as positions, years or wavelengths do."""
        own = self.cells[at]
        found = {j: float(cell) for j, cell in enumerate(own) if re.fullmatch(r"\d{1,9}(\.\d+)?", cell)}
        steps = np.diff(list(found.values()))
        if all(any(row[j] == own[j] for row in self.cells[at + 1 :]) for j in found):
            return False
        even = len(steps) > 1 and steps[0] > 0 and (steps == steps[0]).all()
        return bool(even or (len(steps) > 7 and ((steps > 0).all() or (steps < 0).all())))

    def is_data(self, at: int, target: str | None) -> bool:
        votes = self.votes(at)
        if votes["above numbers"] or votes["alike"] <= votes["above levels"]:
            return False
        if target and not _NUMERAL.fullmatch(target) and names_target(self.rows[at], target):
            others = (row for row in self.rows[at + 1 :] if row != self.rows[at])
            return votes["alike"] > 1 and any(names_target(row, target) for row in others)
        return not self.is_scale(at)

    def holds_target(self, at: int, target: str | None) -> bool:
        """Whether a row has the target's name in its first cell, and what look like its values in the others."""
        others = [cell for cell in self.cells[at][1:] if cell]
        if len(others) < 5 or not names_target(self.rows[at][:1], target):
            return False
        numbers = all(map(_NUMERAL.fullmatch, others)) and not self.is_scale(at)
        return (numbers and at > 0) or len(set(others)) <= len(others) / 3

    def extra_headers(self, at: int) -> int:
        """How many rows under the header describe the columns further, as units or types do."""
        count = 0
        while count < _MAX_EXTRA_HEADERS and at + count + 2 < len(self.rows):
            votes = self.votes(at + count + 1)
            describes = votes["above numbers"] or votes["above levels"] > 2 or (count and votes["numeric columns"])
            if votes["alike"] or not describes:
                break
            count += 1
        return count


def _find_header(head: _Head, lines: list[Line], request: ReadRequest) -> int:
    """The position of the header, or of the first row of data if there is no header."""
    if request.header_line:
        if lines[0][0] != request.header_line:
            raise TableError(f"Line {request.header_line} is empty, so it cannot be the header.")
        return 0
    wide = [i for i, filled in enumerate(head.filled) if filled > max(1, head.usual / 2) or (filled == 1 == head.usual)]
    wide = wide or [0]
    if request.no_header:
        return next((i for i, row in enumerate(head.rows) if len(row) == head.length and head.filled[i] > 1), wide[0])

    def fullness(i: int) -> float:
        corner = not head.rows[i][0].strip() or head.has_row_names(i)
        return min(head.filled[i] + corner, head.usual)

    if request.transpose:
        return max(wide, key=fullness)
    named = [i for i, filled in enumerate(head.filled) if filled > 1 or i in wide or not head.rows[i][0]]
    named = [i for i in named if names_target(head.rows[i], request.target)]
    candidates: list[int] = []
    for i in sorted({*wide, *named}):
        if head.is_data(i, request.target) and fullness(i) > head.usual / 2:
            if candidates or len(head.rows[i]) == head.length:
                break
        else:
            candidates.append(i)
        if len(candidates) > _COMPARED_ROWS or (i in named and fullness(i) == head.usual):
            break
    if not candidates:
        number, row = lines[wide[0]]
        raise TableError(
            f"Line {number} looks like data, not like a header: {listed([tidy(cell) for cell in row[:4]])}. "
            f"Give --no-header, which names the columns 1 to {len(row)}, or else --header-line {number}."
        )
    at = max(candidates, key=lambda i: (i in named, fullness(i)))
    if (across := next((i for i in named if head.holds_target(i, request.target)), None)) is not None and (
        at == across or at not in named
    ):
        raise TableError(
            f"The values of {request.target!r} seem to run along line {lines[across][0]}. "
            f"Give --transpose if the samples are in columns, or else --header-line {lines[across][0]}."
        )
    return at


def _header_cells(head: _Head, at: int, extra: int, target: str | None) -> list[str]:
    """The names. Where a heading spans several columns, those come from the row under it."""
    names = [tidy(cell) for cell in head.rows[at]]
    commented = names[0].startswith("#") and target is not None and not exact_matches(target, names)
    if commented or names[0].startswith(("# ", "#FID", "#IID")):  # as NumPy and PLINK write a header
        names[0] = names[0].lstrip("# ")
    if head.has_row_names(at):
        return ["", *names]
    if extra and any(not name and under for name, under in zip(names[1:], head.rows[at + 1][1:], strict=False)):
        lower = [tidy(cell) for cell in head.rows[at + 1]]
        names = [(lower[j] if j < len(lower) else "") or name for j, name in enumerate(names)]
    return names


def _body(rows: Iterable[Line], header: list[str] | None, width: int, request: ReadRequest) -> Iterator[Line]:
    """Rows of `width` cells, without comments and repeats of the header."""
    skipped, short, names = [], [], [tidy(cell) for cell in header or []]
    for number, row in rows:
        if header and row[-1] == header[-1] and row[0] == header[0] and [tidy(cell) for cell in row] == names:
            skipped.append(number)
            continue
        if len(row) != width:
            filled = _filled(row)
            if not filled:
                continue
            if row[0].startswith("#") or (filled == 1 and width > 1 and (width > 2 or _filled(row[:width]) == 0)):
                skipped.append(number)
                continue
            if _filled(row[width:]):
                raise TableError(
                    f"Line {number} has {len(row)} values, but the table has {width} columns. "
                    "Look for a separator inside a value, or give --separator or --header-line."
                )
            if len(row) < width and (not header or _filled(header[len(row) :])):
                if request.separator == " " and any(map(_NUMERAL.fullmatch, row)):
                    raise TableError(
                        f"Line {number} has {len(row)} values for {width} columns, and spaces do not show which are "
                        "missing. Write NA for them, and put names that hold spaces in quotes."
                    )
                short.append(number)
            row = row[:width] + [""] * (width - len(row))
        yield number, row
    if skipped:
        request.notices.append(f"Skipped notes or repeated headers, on line(s) {listed(skipped)}.")
    if short:
        request.notices.append(f"Line(s) {listed(short)} end early; their last values count as missing.")


def _padded(rows: Iterable[Line], width: int) -> Iterator[Line]:
    return ((number, row + [""] * (width - len(row))) for number, row in rows)


def grid_under_header(rows: Iterable[Line], request: ReadRequest, *, height: int = 0, ragged: bool = False) -> Grid:
    """The table in `rows`, whose number is about `height`, if that is known.

    If they are `ragged`, as a sheet's are, the empty cells at their ends have been left off.
    """
    rows, lines, size = iter(rows), list[Line](), 0
    for number, row in rows:
        check_size(1, len(row))
        if number >= (request.header_line or 1) and _filled(row):
            lines.append((number, row))
            size += len(row)
        if len(lines) == HEAD_ROWS or (len(lines) > 2 and size > _HEAD_CELLS):
            break
    if len(lines) < 2:
        raise TableError("The file has no rows of data.")
    if ragged:
        width = max((len(row) for _, row in lines if _filled(row) > 1), default=1)
        check_size(len(lines), width)
        lines, rows = list(_padded(lines, width)), _padded(rows, width)
    head = _Head(lines)
    if head.usual < 2 and max(head.filled) < 2 and (request.target is not None or request.labels):
        raise TableError(
            "The table has one column only. If its separator is unusual, give --separator. "
            "If each row was saved as one cell, split them first (in a spreadsheet: Data, Text to Columns)."
        )
    at = _find_header(head, lines, request)
    if at:
        request.notices.append(f"The table starts on line {lines[at][0]}; the text above it was skipped.")
    if request.no_header:
        header, first = None, at
        names = [str(position) for position in range(1, max(head.length, len(head.rows[at])) + 1)]
    else:
        extra = 0 if request.transpose else head.extra_headers(at)
        header, names, first = head.rows[at], _header_cells(head, at, extra, request.target), at + 1 + extra
        if extra:
            numbers = [number for number, _ in lines[at + 1 : first]]
            request.notices.append(f"Skipped line(s) {listed(numbers)}, which describe the columns and hold no data.")
        if not request.transpose and not request.header_line and all(map(_NUMERAL.fullmatch, filter(None, names))):
            request.notices.append(f"The numbers on line {lines[at][0]} were read as names. If not, give --no-header.")
    check_size(height, len(names))
    return collect(names, _body(chain(lines[first:], rows), header, len(names), request))
