"""Rows among the data that are no samples: empty rows, notes, totals and other summaries."""

import numpy as np

from thesis.tables.errors import listed
from thesis.tables.grid import Grid, is_one_of, matches
from thesis.tables.numerals import Kind, Numerals
from thesis.tables.request import Request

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
_ROUNDING = 1e-3  # of a total, relative to its size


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


def _agreeing(row: np.ndarray, expected: np.ndarray) -> tuple[int, int]:
    """How many of a row's numbers are as expected, and how many could be compared."""
    compared = np.isfinite(row) & np.isfinite(expected) & (expected != 0)
    equal = np.abs(row - expected) <= _ROUNDING * np.abs(expected)
    return int((equal & compared).sum()), int(compared.sum())


def _computed_rows(values: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """The rows that hold the sum or the mean of all the samples, or of those since the last such row."""
    found = np.zeros(len(values), bool)
    few = labelled.sum() <= _UNLABELLED  # among many, one will agree in a single column by chance
    samples = np.where(labelled[:, None], np.nan, values)
    total, count, start = np.nansum(samples, axis=0), np.isfinite(samples).sum(axis=0), 0
    for row in np.flatnonzero(labelled)[:_MAX_SECTIONS]:
        section, start = samples[start:row], row + 1
        expected = [total, total / count] if few else [total]
        if len(section) > 1:
            expected.append(np.nansum(section, axis=0))
        for equal, compared in (_agreeing(values[row], each) for each in expected):
            found[row] |= 2 * equal > compared and (equal > 1 or few)
    for end in range(max(_FEW_ROWS + 1, len(values) - _UNLABELLED), len(values)):
        above = samples[:end]
        total, count = np.nansum(above, axis=0), np.isfinite(above).sum(axis=0)
        for row in range(end, len(values)):
            new = ~(above == values[row]).any(axis=0)  # a constant column equals its mean, and proves nothing
            for expected_row in (total, total / count):
                equal, compared = _agreeing(values[row], expected_row)
                found[row] |= equal == compared and _agreeing(values[row][new], expected_row[new])[0] > 1
    return found


def without_footers(grid: Grid, numerals: Numerals, request: Request) -> Grid:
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

    rest, labelled = np.flatnonzero(~skipped), core.any(axis=1)
    cells = grid.cells[rest, :_SUMMED_COLUMNS]
    commas = (numerals.kind & (Kind.COMMA | Kind.TORN)).any()
    with np.errstate(all="ignore"):
        for reading in (numerals.point, numerals.comma)[: 1 + int(commas)]:
            skipped[rest] |= _computed_rows(reading[cells], labelled[rest])
    doubtful = np.flatnonzero(labelled & ~skipped)
    if 0 < len(doubtful) <= _UNLABELLED and len(first) > _MAX_FOOTER:
        example = grid.example(doubtful[0], labels.columns[doubtful[0], core[doubtful[0]].argmax()])
        request.notices.append(f"The row with {example} was kept as a sample. If it is a summary, delete it.")
    if not skipped.any():
        return grid
    request.notices.append(f"Skipped notes or totals, on line(s) {listed(grid.lines[skipped])}.")
    return grid.take_rows(~skipped)
