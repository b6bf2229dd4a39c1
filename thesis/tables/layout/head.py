"""The first rows of a file, and what each of them looks like: a header, a row of units, or data.

A row is judged by comparing each of its cells with the values under it. `at` is a row's position among the first rows.
"""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

import numpy as np

from thesis.tables.layout.grid import Line
from thesis.tables.names import tidy
from thesis.tables.values.numerals import NO_NUMBER

HEAD_ROWS = 200  # rows among which the header is sought
COMPARED_ROWS = 60  # rows under a row with which it is compared
_COMPARED_COLUMNS = 100  # from each end of a row
_MAX_EXTRA_HEADERS = 5  # exports add up to three: labels, units or types, and keys
_ROWS_PER_LEVEL = 4  # a column holds levels if, on average, each of its values occurs this often
_SAMPLES_PER_CLASS = 3  # the same for a row that may hold the target's classes
_MIN_SAMPLES_ACROSS = 5  # fewer cells beside the target's name do not show that they are its values
_MIN_UNEVEN_STEPS = 8  # data seldom rise or fall so many times in a row by chance
_MIN_LABELS_ABOVE_LEVELS = 3  # a row of data may well have one or two rare levels

NUMERAL = re.compile(r"[-+−(<>$€£ ]*[.,]?\d[-+\d.,:/ %€)]*([eE][-+]?\d+|T[\d:.+Z-]+)?")  # dates and times too
_PLAIN_NUMBER = re.compile(r"\d{1,9}(\.\d+)?")


def names_target(row: list[str], target: str | None) -> bool:
    """Whether a cell of the row is the target's name, in any case. The first cell may start with a comment mark."""
    if target is None or not row:
        return False
    wanted = tidy(target).casefold()
    if wanted not in tidy(" ".join(row)).casefold():  # much the quicker test, on a wide row
        return False
    if tidy(row[0]).lstrip("# ").casefold() == wanted:
        return True
    return any(tidy(cell).casefold() == wanted for cell in set(row))


def count_filled(row: list[str]) -> int:
    """The number of cells that are not blank."""
    stripped = list(map(str.strip, row))
    return len(row) - stripped.count("")


def _compared_cells(row: list[str], columns: list[int]) -> list[str]:
    return [tidy(row[column]) if column < len(row) else "" for column in columns]


@dataclass
class _Votes:
    """How many cells of a row compare in each way with the values under them."""

    alike: int = 0  # the cell is one of those values, or a number above numbers, as in a row of data
    above_numbers: int = 0  # it is a word above numbers, as in a header
    above_levels: int = 0  # it is a word above a few other words that repeat, which suggests a header
    numeric_columns: int = 0  # those values are mostly numbers, whatever the cell is


class Head:
    """The first rows of a file that are not empty. The later half of them shows what the table's rows are like."""

    def __init__(self, lines: list[Line]) -> None:
        self.line_numbers = [number for number, _ in lines]
        self.rows = [row for _, row in lines]
        self.filled = [count_filled(row) for row in self.rows]

        half = len(lines) // 2
        widths = Counter(len(row) for row in self.rows[half:])
        self.usual_width = widths.most_common(1)[0][0]
        self.usual_filled = median(self.filled[half:])

        last = self.usual_width - 1
        columns = [column for column in range(last + 1) if min(column, last - column) < _COMPARED_COLUMNS]
        self._cells = [_compared_cells(row, columns) for row in self.rows]

    def is_wide(self, at: int) -> bool:
        """Whether a row has enough values to belong to the table, unlike a title."""
        if self.filled[at] == 1:
            return self.usual_filled == 1
        return self.filled[at] > max(1, self.usual_filled / 2)

    def fullness(self, at: int) -> float:
        """A row's number of values, up to the usual one. A header may leave its first column unnamed at no loss."""
        lacks_corner = not self.rows[at][0].strip() or self.has_row_names(at)
        return min(self.filled[at] + lacks_corner, self.usual_filled)

    def has_row_names(self, at: int) -> bool:
        """Whether the rows under this one start with a name that has no heading, as R writes them."""
        body = self.rows[at + 1 :]
        width = len(self.rows[at]) + 1
        if not all(len(row) == width for row in body):
            return False
        if not any(row[-1] for row in body):  # then each row merely ends with a separator
            return False
        row_names = {row[0] for row in body}
        return len(row_names) == len(body)

    def is_data(self, at: int, target: str | None) -> bool:
        """Whether a row is like those under it, and so is no header."""
        votes = self._votes(at)
        if votes.above_numbers or votes.alike <= votes.above_levels:
            return False
        row = self.rows[at]
        if target and not NUMERAL.fullmatch(target) and names_target(row, target):
            # The target's name marks a header, unless other rows have it too, so that it is a value.
            others = (other for other in self.rows[at + 1 :] if other != row)
            return votes.alike > 1 and any(names_target(other, target) for other in others)
        return not self._is_scale(at)

    def holds_target(self, at: int, target: str | None) -> bool:
        """Whether a row has the target's name in its first cell, and what look like its values in the others."""
        values = [cell for cell in self._cells[at][1:] if cell]
        if len(values) < _MIN_SAMPLES_ACROSS or not names_target(self.rows[at][:1], target):
            return False
        if len(set(values)) <= len(values) / _SAMPLES_PER_CLASS:
            return True
        # In the very first row, numbers are more likely to be the names of columns.
        return at > 0 and all(map(NUMERAL.fullmatch, values)) and not self._is_scale(at)

    def count_extra_headers(self, at: int) -> int:
        """How many rows under the header describe the columns further, as units or types do."""
        count = 0
        for row in range(at + 1, len(self.rows) - 1)[:_MAX_EXTRA_HEADERS]:
            votes = self._votes(row)
            describes = votes.above_numbers > 0 or votes.above_levels >= _MIN_LABELS_ABOVE_LEVELS
            continues = count > 0 and votes.numeric_columns > 0  # as a row that only marks the key does
            if votes.alike or not (describes or continues):
                break
            count += 1
        return count

    def _votes(self, at: int) -> _Votes:
        cells = self._cells[at]
        following = self._cells[at + 1 : at + 1 + COMPARED_ROWS]
        below = [row for row in following if row != cells]  # a header may be repeated
        if self.has_row_names(at):
            cells = ["", *cells[:-1]]
        votes = _Votes()
        for column, cell in enumerate(cells):
            values = [row[column] for row in below if row[column].lower() not in NO_NUMBER]
            n_numerals = sum(1 for value in values if NUMERAL.fullmatch(value))
            is_numeric = n_numerals > len(values) / 2
            if is_numeric:
                votes.numeric_columns += 1
            if cell.lower() in NO_NUMBER:
                continue
            if cell in values or (is_numeric and NUMERAL.fullmatch(cell)):
                votes.alike += 1
            elif is_numeric:
                votes.above_numbers += 1
            elif 0 < len(set(values)) <= len(values) / _ROWS_PER_LEVEL:
                votes.above_levels += 1
        return votes

    def _is_scale(self, at: int) -> bool:
        """Whether a row's numbers run in order, as positions, years or wavelengths do."""
        cells = self._cells[at]
        columns = [column for column, cell in enumerate(cells) if _PLAIN_NUMBER.fullmatch(cell)]
        if all(self._recurs_below(at, column) for column in columns):
            return False
        steps = np.diff([float(cells[column]) for column in columns])
        rises_evenly = len(steps) > 1 and steps[0] > 0 and (steps == steps[0]).all()
        is_monotonic = (steps > 0).all() or (steps < 0).all()
        return bool(rises_evenly or (is_monotonic and len(steps) >= _MIN_UNEVEN_STEPS))

    def _recurs_below(self, at: int, column: int) -> bool:
        cell = self._cells[at][column]
        return any(row[column] == cell for row in self._cells[at + 1 :])
