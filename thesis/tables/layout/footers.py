"""Rows among the data that are no samples: empty rows, notes, totals and other summaries."""

from collections.abc import Iterator

import numpy as np

from thesis.tables.errors import listed
from thesis.tables.layout.grid import Grid, is_one_of, matches
from thesis.tables.request import ReadRequest
from thesis.tables.values.numerals import Kind, Numerals

_TOTAL = r"(grand |sub-? ?)?tota(ls?|le|al|ux)|sum|summe|somme|suma|gesamt\w*|zwischensumme|итого|всего|合計|合计|总计"
_CENTRE = r"mean|averages?|avg|median|overall|mittelwert|durchschnitt|moyenne|promedio|среднее"
_SPREAD = r"min(imum)?|max(imum)?|s\.?d|st\.? ?dev\w*|std\.?( dev\w*)?|standard deviation|sem?|var(iance)?|range|cv|iqr"
_OTHER = r"count|n|q[13]|[257][05] ?%"
_LABEL_COLUMNS = 3  # a row's label is among its first cells
_MAX_FOOTER = 20  # rows
_MAX_SECTIONS = 5000  # with more, `average` is a level of an ordinary column
_UNLABELLED = 2  # rows at the end that are checked even without a label: a sum and a mean
_FEW_ROWS = 5  # among no more, a row may well equal the sum of the others by chance
_SUMMED_COLUMNS = 50  # enough to tell a total from a coincidence
_SUM_ROUNDING = 1e-3  # relative to the sum
_MEAN_ROUNDING = 1e-2  # relative to the standard deviation


class _Labels:
    """The first cells of each row, from its first that is not empty."""

    def __init__(self, grid: Grid, first: np.ndarray) -> None:
        self.grid = grid
        self.columns = np.minimum(first[:, None] + np.arange(_LABEL_COLUMNS), len(grid.names) - 1)
        self.cells = np.take_along_axis(grid.cells, self.columns, axis=1)

    def naming(self, words: str, numerals: Numerals) -> np.ndarray:
        """Which of them is one of `words`, as in `Total`, `Total:`, `Mean (n=12)` or `North total`."""
        text = np.zeros(len(numerals.kind), bool)
        text[self.cells] = True
        text &= numerals.kind & (Kind.WORD | Kind.SIGNED) > 0
        pattern = rf"(?i)^(.* )?({words})( ?[(:].*|\.| of .*| all.*| général| general)?$"
        text[text] = matches(self.grid.spellings.take(np.flatnonzero(text)), pattern)
        return text[self.cells]

    def is_new(self, row: int, which: int) -> bool:
        """Whether a label occurs nowhere above it, as a level of an ordinary column would."""
        above = self.grid.spellings.take(self.grid.cells[:row, self.columns[row, which]])
        return not is_one_of(above, [self.grid.spellings[int(self.cells[row, which])].as_py()]).any()


class _Sums:
    """The sum and the mean of some rows, and whether another row holds one of them."""

    def __init__(self, rows: np.ndarray) -> None:
        count = np.isfinite(rows).sum(axis=0)
        total = np.nansum(rows, axis=0)
        spread = np.sqrt(np.nansum((rows - total / count) ** 2, axis=0) / count)
        self.expected = [(total, _SUM_ROUNDING * np.abs(total)), (total / count, _MEAN_ROUNDING * spread)]

    def agreement(self, row: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For the sum, then the mean: the columns that agree, and those that could be compared."""
        for value, tolerance in self.expected:
            compared = np.isfinite(row) & (tolerance > 0)
            yield compared & (np.abs(row - value) <= tolerance), compared

    def mostly_match(self, row: np.ndarray) -> bool:
        return any(2 * equal.sum() > compared.sum() for equal, compared in self.agreement(row))


def _labelled_sums(values: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The labelled rows that hold the sum or the mean of all the samples, or of those since the last label."""
    found, rows = np.zeros(len(values), bool), np.flatnonzero(labelled)
    if not 0 < len(rows) <= _MAX_SECTIONS:
        return found
    whole, start = _Sums(values[~labelled]), 0
    for row in rows.tolist():
        long_enough = row - start > (1 if len(rows) > _UNLABELLED else _FEW_ROWS)
        found[row] = whole.mostly_match(values[row]) or (
            long_enough and _Sums(values[start:row]).mostly_match(values[row])
        )
        start = row + 1
    # Where `average` is a level of an ordinary column, some of its rows add up by chance, but not nearly all.
    return found & (len(rows) <= _UNLABELLED or found.sum() > 0.8 * len(rows))


def _unlabelled_sums(values: np.ndarray) -> np.ndarray:
    """The last rows, if in every column they hold the sum or the mean of those above."""
    found = np.zeros(len(values), bool)
    for end in range(max(_FEW_ROWS + 1, len(values) - _UNLABELLED), len(values)):
        sums = _Sums(values[:end])
        for row in range(end, len(values)):
            new = ~(values[:end] == values[row]).any(axis=0)  # a value that samples have too proves little
            found[row] |= any(
                (equal == compared).all() and (equal & new).sum() > 1 for equal, compared in sums.agreement(values[row])
            )
    return found


def without_footers(grid: Grid, numerals: Numerals, request: ReadRequest) -> Grid:
    filled = ~is_one_of(grid.spellings, [""])[grid.cells]
    if not (used := filled.any(axis=1)).all():
        grid, filled = grid.take_rows(used), filled[used]
    if len(grid.lines) < 2:
        return grid
    count, labels = filled.sum(axis=1), _Labels(grid, filled.argmax(axis=1))
    usual, first = np.median(count), labels.cells[:, 0]

    # A lone word is a note, unless it may be the key of a row that has no other value.
    skipped = (count == 1) & (numerals.kind[first] & Kind.WORD > 0) & (usual > 2)
    if request.target is None:
        skipped[skipped] = matches(grid.spellings.take(first[skipped]), r"[\s:]")
    core = labels.naming(f"{_TOTAL}|{_CENTRE}", numerals)
    summary = core | labels.naming(f"{_SPREAD}|{_OTHER}", numerals)
    summary[:, 1:] = core[:, 1:]

    start = len(first)  # of the footer
    while start > max(2, len(first) - _MAX_FOOTER):
        row = start - 1
        text = grid.text(first[row : row + 1])[0]
        wordy = " " in text and count[row] <= usual / 2 and not (numerals.kind[grid.cells[row]] & Kind.NUMBER).any()
        if (wordy or (": " in text and count[row] < usual)) and labels.is_new(row, 0):
            skipped[row] = True
        elif not (skipped[row] or (summary[row].any() and labels.is_new(row, summary[row].argmax()))):
            break
        start = row
    if core[start:, 0].any():  # alone, `Max` may be a name
        skipped[start:] = True

    rest, labelled = np.flatnonzero(~skipped), np.asarray(core.any(axis=1))
    cells = grid.cells[rest, :_SUMMED_COLUMNS]
    commas = (numerals.kind & (Kind.COMMA | Kind.AMBIGUOUS_SEPARATOR)).any()
    with np.errstate(all="ignore"):
        for reading in (numerals.point, numerals.comma)[: 1 + int(commas)]:
            values = reading[cells]
            skipped[rest] |= _labelled_sums(values, labelled[rest]) | _unlabelled_sums(values)
    doubtful = np.flatnonzero(labelled & ~skipped)
    if 0 < len(doubtful) <= _UNLABELLED and len(first) > _MAX_FOOTER:
        example = grid.example(doubtful[0], labels.columns[doubtful[0], core[doubtful[0]].argmax()])
        request.notices.append(f"The row with {example} was kept as a sample. If it is a summary, delete it.")
    if not skipped.any():
        return grid
    request.notices.append(f"Skipped notes or totals, on line(s) {listed(grid.lines[skipped])}.")
    return grid.take_rows(~skipped)
