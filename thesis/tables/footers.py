"""Rows among the data that are no samples: empty rows, notes, totals and other summaries."""

import numpy as np

from thesis.tables.errors import listed
from thesis.tables.grid import Grid, is_one_of, matches
from thesis.tables.numerals import Kind, Numerals
from thesis.tables.request import Request

_TOTAL = r"(grand |sub-? ?)?tota(ls?|le|al|ux)|sum|summe|somme|suma|gesamt\w*|zwischensumme|итого|всего|合計|合计|总计"
_CENTRE = r"mean|averages?|avg|median|overall|mittelwert|durchschnitt|moyenne|promedio|среднее"
_SPREAD = (
    r"min(imum)?|max(imum)?|s\.?d|st\.? ?dev\w*|std\.?( dev\w*)?|standard deviation|sem?|var(iance)?|count|n|range"
)
_MAX_FOOTER = 20  # rows
_SUMMED_COLUMNS = 50  # enough to tell a total from a coincidence


def _labelled(grid: Grid, labels: np.ndarray, is_word: np.ndarray, words: str) -> np.ndarray:
    """The rows whose label is one of `words`, as in `Total`, `Total:`, `Mean (n=12)` or `North total`."""
    rows, found = np.flatnonzero(is_word), np.zeros(len(labels), bool)
    pattern = rf"(?i)^(.* )?({words})( ?[(:].*|\.| of .*| all.*| général| general)?$"
    found[rows] = matches(grid.spellings.take(labels[rows]), pattern)
    return found


def _adds_up(row: np.ndarray, sums: np.ndarray, least: int) -> bool:
    """Whether most of a row's numbers, and at least `least`, are the given sums, to within rounding."""
    compared = ~np.isnan(row) & (sums != 0)
    equal = np.isclose(row[compared], sums[compared], rtol=1e-3, atol=0).sum()
    return bool(equal >= least and equal > compared.sum() / 2)


def _totals(values: np.ndarray, called_total: np.ndarray) -> np.ndarray:
    """The rows that sum all the others, or those since the last total. Only the last row needs no label for it."""
    found = np.zeros(len(values), bool)
    running = np.nancumsum(np.where(called_total[:, None], 0, values), axis=0)
    previous, start = 0.0, 0
    for row in np.flatnonzero(called_total):
        section = row - start > 1 and _adds_up(values[row], running[row] - previous, 1)
        found[row] = section or _adds_up(values[row], running[-1], 1)
        previous, start = running[row], row + 1
    if len(values) > 5 and not called_total[-1]:
        largest = np.fmax.reduce(np.abs(values[:-1]), axis=0)  # a sum of one term proves nothing
        found[-1] = _adds_up(values[-1], running[-2], 2) and (np.abs(values[-1]) > 2 * largest).any()
    return found


def without_footers(grid: Grid, numerals: Numerals, request: Request) -> Grid:
    filled = ~is_one_of(grid.spellings, [""])[grid.cells]
    if not (used := filled.any(axis=1)).all():
        grid, filled = grid.take_rows(used), filled[used]
    if not len(grid.lines):
        return grid
    count, first = filled.sum(axis=1), filled.argmax(axis=1)
    labels = grid.cells[np.arange(len(first)), first]
    is_word = numerals.kind[labels] & Kind.WORD > 0
    width = int(filled.any(axis=0).sum())

    # A lone word is a note, unless it may be the key of a row that has no other value.
    notes = (count == 1) & is_word & (np.median(count) > 2)
    if request.target is None:
        notes[notes] = matches(grid.spellings.take(labels[notes]), r"[\s:]")
    called_total = _labelled(grid, labels, is_word, _TOTAL)
    core = called_total | _labelled(grid, labels, is_word, _CENTRE)
    summary = core | _labelled(grid, labels, is_word, _SPREAD)

    start = len(labels)  # of the footer, whose labels occur nowhere above it
    while start > max(2, len(labels) - _MAX_FOOTER):
        row = start - 1
        no_number = not (numerals.kind[grid.cells[row]] & Kind.NUMBER).any()
        remark = no_number and count[row] <= width / 2 and " " in grid.text(labels[row : row + 1])[0]
        if not (summary[row] or notes[row] or remark):
            break
        above = grid.spellings.take(grid.cells[:row, first[row]])
        if not notes[row] and is_one_of(above, [grid.spellings[labels[row]].as_py()]).any():
            break
        notes[row] |= remark
        start = row
    if core[start:].any():  # alone, `Max` may be a name
        notes[start:] = True

    rest = np.flatnonzero(~notes)
    cells = grid.cells[rest, :_SUMMED_COLUMNS]
    with np.errstate(over="ignore", invalid="ignore"):
        for reading in (numerals.point, numerals.comma) if len(rest) else ():
            notes[rest] |= _totals(reading[cells], called_total[rest])
    if not notes.any():
        return grid
    request.notices.append(f"Skipped notes or totals, on line(s) {listed(grid.lines[notes])}.")
    return grid.take_rows(~notes)
