"""Rows among the data that are no samples: empty rows, notes, totals and other summaries."""

from itertools import compress

import numpy as np

from thesis.tables.errors import TableError, listed
from thesis.tables.layout.grid import Grid, is_one_of, matches
from thesis.tables.layout.head import NUMERAL
from thesis.tables.layout.sums import FEW_LABELS, labelled_sums, summarise, unlabelled_sums
from thesis.tables.names import exact_matches
from thesis.tables.request import KEEP_LINES, ReadRequest
from thesis.tables.values.numerals import Kind, Numerals

# The words with which people label a row of summaries.
_TOTAL = r"(grand |sub-? ?)?tota(ls?|le|al|ux)|sum|summe|somme|suma|gesamt\w*|zwischensumme|итого|всего|合計|合计|总计"
_CENTRE = r"mean|averages?|avg|median|overall|mittelwert|durchschnitt|moyenne|promedio|среднее"
_SPREAD = r"min(imum)?|max(imum)?|s\.?d|st\.? ?dev\w*|std\.?( dev\w*)?|standard deviation|sem?|var(iance)?|range|cv|iqr"
_OTHER = r"count|n|q[13]|[257][05] ?%"

_LABEL_COLUMNS = 3  # a row's label is among its first cells
_MAX_FOOTER = 20  # rows
_SUMMED_COLUMNS = 50  # enough to tell a total from a coincidence
_COMPARED_ROWS = 200  # from the top, which show what a sample is like
_NEARLY_ALL = 0.9
_FAR_BEYOND = 2  # times the largest
_MORE_WORDS = 3  # than usual: one name is seldom so much longer than another


class _RowLabels:
    """The first cells of each row, from its first that is not empty, and which of them name a summary.

    The arrays are (rows, `_LABEL_COLUMNS`).
    """

    def __init__(self, grid: Grid, numerals: Numerals, first_filled: np.ndarray) -> None:
        self._grid = grid
        self._numerals = numerals
        last_column = len(grid.names) - 1
        self.columns = np.minimum(first_filled[:, None] + np.arange(_LABEL_COLUMNS), last_column)
        self.cells = np.take_along_axis(grid.cells, self.columns, axis=1)
        self.names_total = self._name_one_of(f"{_TOTAL}|{_CENTRE}")  # a sum or an average

        # The other words, such as `N` or `Range`, are common as values, so they count only in the first cell.
        self.names_summary = self.names_total.copy()
        self.names_summary[:, 0] |= self._name_one_of(f"{_SPREAD}|{_OTHER}")[:, 0]

    def _name_one_of(self, words: str) -> np.ndarray:
        """Which cells are one of `words`, as in `Total`, `Total:`, `Mean (n=12)` or `North total`."""
        kinds = self._numerals.kind
        is_label = np.zeros(len(kinds), bool)
        is_label[self.cells] = True
        is_text = (kinds & (Kind.WORD | Kind.SIGNED)) > 0  # a quartile, such as `25%`, is a number with a sign
        candidates = np.flatnonzero(is_label & is_text)
        pattern = rf"(?i)^(.* )?({words})( ?[(:].*|\.| of .*| all.*| général| general)?$"
        is_match = np.zeros(len(kinds), bool)
        is_match[candidates] = matches(self._grid.spellings.take(candidates), pattern)
        return is_match[self.cells]

    def is_new(self, row: int, position: int) -> bool:
        """Whether a label occurs nowhere above it. A level of an ordinary column would."""
        spellings = self._grid.spellings
        label = spellings[int(self.cells[row, position])].as_py()
        above = spellings.take(self._grid.cells[:row, self.columns[row, position]])
        return not is_one_of(above, [label]).any()

    def is_new_summary(self, row: int) -> bool:
        """Whether a row is labelled as a summary, by a word that occurs nowhere above it."""
        positions = np.flatnonzero(self.names_summary[row])
        return len(positions) > 0 and self.is_new(row, positions[0])


class _RowJudge:
    """The tests that tell notes and summaries from samples, in a grid that has no empty row."""

    def __init__(self, grid: Grid, numerals: Numerals, filled: np.ndarray) -> None:
        self._grid = grid
        self._numerals = numerals
        self._labels = _RowLabels(grid, numerals, first_filled=filled.argmax(axis=1))
        self._first_cells = self._labels.cells[:, 0]
        self._labelled_as_total = np.asarray(self._labels.names_total.any(axis=1))
        self._n_filled = filled.sum(axis=1)
        self._usual_filled = np.median(self._n_filled)

    def lone_notes(self, has_target: bool) -> np.ndarray:
        """The rows that hold one cell of text, where most rows hold more than two."""
        is_word = (self._numerals.kind[self._first_cells] & Kind.WORD) > 0
        is_note = (self._n_filled == 1) & is_word & (self._usual_filled > 2)
        if not has_target:  # the text may then be the key of a row that has no other value
            for row in np.flatnonzero(is_note).tolist():
                is_note[row] = self._is_phrase(row)
        return is_note

    def footer(self, lone_notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The notes that end the table, and the rows among them that are labelled as summaries.

        It walks up from the last row, until it meets a sample.
        """
        n_rows = len(lone_notes)
        is_note = np.zeros(n_rows, bool)
        is_summary = np.zeros(n_rows, bool)
        for row in reversed(range(max(2, n_rows - _MAX_FOOTER), n_rows)):
            if self._reads_as_note(row) and self._labels.is_new(row, 0) and not self.has_level(row):
                is_note[row] = True
            elif not lone_notes[row]:
                if not self._labels.is_new_summary(row):
                    break
                is_summary[row] = True
        # Summaries go only if a sum or an average is among them. Alone, `Max` may be a sample's name.
        return is_note, is_summary & self._labels.names_total[is_summary, 0].any()

    def _is_phrase(self, row: int) -> bool:
        """Whether a row's first cell is like `Source: the lab`, or has far more words than those above it."""
        text = self._grid.text(self._first_cells[row : row + 1])[0]
        if ": " in text or " " not in text:
            return ": " in text or text.endswith(":")
        others = self._grid.cells[:_COMPARED_ROWS, self._labels.columns[row, 0]]
        if np.mean(self._numerals.kind[others] & Kind.NUMBER > 0) > _NEARLY_ALL:
            return True
        usual = np.median([len(other.split()) for other in self._grid.text(others)])
        return bool(len(text.split()) >= usual + _MORE_WORDS)

    def _reads_as_note(self, row: int) -> bool:
        """Whether a row is like `Source: the lab`, or is a phrase in a half-empty row that has no number."""
        text = self._grid.text(self._first_cells[row : row + 1])[0]
        n_filled = self._n_filled[row]
        if ": " in text and n_filled < self._usual_filled:
            return True
        return n_filled <= self._usual_filled / 2 and not self.has_number(row) and self._is_phrase(row)

    def _with_top_rows(self, row: int) -> np.ndarray:
        """The cells of a row, and under them those of the rows that it is compared with."""
        return self._grid.cells[[row, *range(min(row, _COMPARED_ROWS))]]

    def has_number(self, row: int) -> bool:
        return bool((self._numerals.kind[self._grid.cells[row]] & Kind.NUMBER).any())

    def has_level(self, row: int) -> bool:
        """Whether a row has a word or a date in a column where the rows above have such, beside its label."""
        is_word = self._numerals.kind[self._with_top_rows(row)] & Kind.TEXT > 0
        is_word[0, self._labels.columns[row, 0]] = False
        for column in np.flatnonzero(is_word[0] & is_word[1:].any(axis=0)):
            (word,) = self._grid.text(self._grid.cells[row, [column]])
            above = self._grid.spellings.take(self._grid.cells[:row, column])
            if NUMERAL.fullmatch(word) or is_one_of(above, [word]).any():
                return True
        return False

    def is_like_a_total(self, row: int, target: str | None) -> bool:
        """Whether a row lacks the target; or lacks some usual value, and has a number beyond all those above it."""
        has_value = self._numerals.kind[self._with_top_rows(row)] & Kind.VALUE > 0
        lacks = ~has_value[0] & (has_value[1:].mean(axis=0) > _NEARLY_ALL)
        if target and exact_matches(target, list(compress(self._grid.names, ~has_value[0]))):
            return True
        sizes = np.nan_to_num(np.abs(self._numerals.any_value()[self._grid.cells[: row + 1]]))
        return bool(lacks.any() and (sizes[-1] > _FAR_BEYOND * sizes[:-1].max(axis=0)).any())

    def sums_among(self, rows: np.ndarray) -> np.ndarray:
        """Which of these rows hold the sum or the mean of others, under either decimal mark."""
        readings = [self._numerals.point]
        if (self._numerals.kind & (Kind.COMMA | Kind.AMBIGUOUS_SEPARATOR)).any():
            readings.append(self._numerals.comma)
        cells = self._grid.cells[rows, :_SUMMED_COLUMNS]
        adds_up = np.zeros(len(rows), bool)
        with np.errstate(all="ignore"):  # a column may have no number at all
            for reading in readings:
                values = reading[cells]
                adds_up |= labelled_sums(values, self._labelled_as_total[rows])
                adds_up |= unlabelled_sums(values)
        return adds_up

    def summarises(self, rows: list[int], is_sample: np.ndarray) -> bool:
        """Whether any of these rows holds the sum, the mean or the median of the samples, under either decimal mark."""
        cells = self._grid.cells[:, :_SUMMED_COLUMNS]
        is_sample = is_sample & ~self._labelled_as_total
        readings = (self._numerals.point, self._numerals.comma)
        with np.errstate(all="ignore"):
            return any(summarise(reading[cells[rows]], reading[cells[is_sample]]) for reading in readings)

    def label(self, row: int) -> str:
        return self._grid.example(row, self._labels.columns[row, self._labels.names_summary[row].argmax()])

    def doubtful_total(self, skipped: np.ndarray) -> str | None:
        """The label and the place of a row that is kept though it is called a total, if few rows of many are."""
        rows = np.flatnonzero(self._labelled_as_total & ~skipped)
        if not 0 < len(rows) <= FEW_LABELS or len(skipped) <= _MAX_FOOTER:
            return None
        return self.label(rows[0])


def _true_summaries(judge: _RowJudge, labelled: np.ndarray, is_data: np.ndarray, request: ReadRequest) -> np.ndarray:
    """Those of the last rows that are `labelled` as summaries and are such. A customer may be called Total."""
    rows = [row for row in np.flatnonzero(labelled).tolist() if not judge.has_level(row)]
    is_summary = np.zeros_like(labelled)
    if request.keep_lines or not rows:
        return is_summary
    data_rows = np.flatnonzero(is_data)
    adds_up = judge.summarises(rows, is_data & ~labelled) or labelled[data_rows[judge.sums_among(data_rows)]].any()
    for row in rows:
        if not adds_up and not judge.has_number(row):
            continue
        if not adds_up and not judge.is_like_a_total(row, request.target):
            raise TableError(
                f"The row with {judge.label(row)} is labelled as a summary, but its numbers are not those of the rows "
                f"above. If it is one, delete it. If it is a sample, {KEEP_LINES}."
            )
        is_summary[row] = True
    return is_summary


def without_footers(grid: Grid, numerals: Numerals, request: ReadRequest) -> Grid:
    """The rows that are samples. A notice lists the others, unless they are empty."""
    filled = ~is_one_of(grid.spellings, [""])[grid.cells]
    has_value = filled.any(axis=1)
    if not has_value.all():
        grid = grid.take_rows(has_value)
        filled = filled[has_value]
    if len(grid.lines) < 2:
        return grid

    judge = _RowJudge(grid, numerals, filled)
    lone_notes = judge.lone_notes(has_target=request.target is not None)
    end_notes, summaries = judge.footer(lone_notes)
    skipped = lone_notes | end_notes
    skipped |= _true_summaries(judge, summaries, ~skipped, request)
    remaining = np.flatnonzero(~skipped)
    skipped[remaining] = judge.sums_among(remaining)

    doubtful = judge.doubtful_total(skipped)
    if doubtful is not None:
        request.notices.append(f"The row with {doubtful} was kept as a sample. If it is a summary, delete it.")
    if not skipped.any():
        return grid
    request.notices.append(f"Skipped notes or totals, on line(s) {listed(grid.lines[skipped])}.")
    return grid.take_rows(~skipped)
