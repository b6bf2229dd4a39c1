"""From a grid of text to typed columns: numbers, measurements, times, truth values and categories."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError
from thesis.tables.layout.grid import Grid, is_one_of, matches
from thesis.tables.names import tidy
from thesis.tables.request import ReadRequest, Remark, Roles
from thesis.tables.values import notation
from thesis.tables.values.measurements import read_measurements
from thesis.tables.values.numerals import NO_TEXT, TRUE, Kind, Numerals, signs
from thesis.tables.values.times import looks_like_time, read_compact, read_times

_FEW_VALUES = 10  # a column with more distinct numbers is taken for a quantity
_MOSTLY = 0.8  # a column with this share of numbers or dates is meant to hold nothing else
_FEW_UNITS = 3  # with more different endings, values such as 12A are codes
_TYPOS = 0.02  # among few distinct numbers, a larger share of words may be a level of its own
_PROBED_ROWS = 10
_WORDS = Kind.WORD | Kind.TRUTH
_REMEDIES = "Correct it, or give --missing VALUE, --numeric COLUMN, --categorical COLUMN or --ignore COLUMN."


def _positions(mask: np.ndarray) -> list[int]:
    return np.flatnonzero(mask).tolist()


class _Typer:
    """Decides what each column is. Plain columns are handled together, and only the others one by one."""

    def __init__(self, grid: Grid, numerals: Numerals, roles: Roles, request: ReadRequest) -> None:
        self.grid, self.numerals, self.roles, self.request = grid, numerals, roles, request
        self.kinds = numerals.kind[grid.cells]
        self.union = np.bitwise_or.reduce(self.kinds, axis=0)
        self.measured: dict[int, Numerals] = {}  # columns whose words gave numbers, with an entry for each row
        self.typed: dict[int, Any] = {}  # columns of times, which are complete
        self.units: dict[int, str] = {}
        self.types: dict[str, ColumnType] = {}

    def record_times(self, j: int, written: str) -> None:
        values, cells = self.typed[j], self.grid.cells.T[[j]]
        missing = notation.missing_spellings(self.grid.spellings, cells, np.isnat(values)[None]).get(0, ())
        kind = schema.DATE if values.dtype.kind == "M" else schema.NUMBER
        self.types[self.grid.names[j]] = ColumnType(kind, notation=written, missing=missing)

    def rows_with(self, kind: np.uint16, j: int) -> np.ndarray:
        return self.kinds[:, j] & kind > 0

    def remark(self, j: int, remark: Remark, rows: np.ndarray) -> None:
        self.request.remark(self.grid.names[j], remark, self.grid.example(rows.argmax(), j))

    def holds(self, j: int, rows: np.ndarray) -> str:
        """The start of a message about the first of some rows."""
        return f"Column {self.grid.names[j]!r} holds {self.grid.example(rows.argmax(), j)}"

    def readings(self, j: int) -> Numerals:
        """What each cell of a column is."""
        cells = self.grid.cells[:, j]
        return self.measured.get(j) or Numerals(
            self.numerals.point[cells], self.numerals.comma[cells], self.kinds[:, j].copy()
        )

    def distinct_numbers(self, j: int) -> int:
        values = np.fmax(*self.readings(j)[:2])
        return len(np.unique(values[~np.isnan(values)]))

    def try_times(self, j: int) -> bool:
        """Read a column as dates or durations, if most of it is."""
        present = self.rows_with(_WORDS | Kind.NUMBER, j)
        text = self.grid.text(self.grid.cells[present, j])
        probes = text[:: max(1, len(text) // 20)]
        if sum(map(looks_like_time, probes)) < len(probes) / 2:
            return False
        inverse, spellings = pd.factorize(text)
        times = read_times(spellings, self.request.date_order)
        values = np.full(len(present), "NaT", times.values.dtype)
        values[present] = times.values[inverse]
        unread, name = present & np.isnat(values), self.grid.names[j]
        if Remark.SWAPPABLE in times.remarks:
            if name == self.roles.target or name in self.roles.keep:
                raise TableError(
                    f"{self.holds(j, present)}, where day and month could be swapped. "
                    "Give --date-order dmy or --date-order mdy."
                )
        elif unread.any() and np.array(list(map(looks_like_time, spellings)))[inverse].mean() < _MOSTLY:
            self.remark(j, Remark.MIXED, unread)
            return False
        elif unread.any():
            raise TableError(
                f"{self.holds(j, unread)}, which does not fit its other dates or times. "
                "Correct it, or give --missing VALUE, --date-order ORDER, --categorical COLUMN or --ignore COLUMN."
            )
        for remark in times.remarks:
            self.remark(j, remark, present)
        self.typed[j] = values
        self.record_times(j, times.notation)
        return True

    def try_compact_dates(self, open_columns: np.ndarray) -> None:
        """Read those of some columns that hold dates such as 970103. A few rows rule out most columns at once."""
        cells, present = self.grid.cells[:_PROBED_ROWS], self.kinds[:_PROBED_ROWS] & (_WORDS | Kind.NUMBER) > 0
        fits = matches(self.grid.spellings.take(cells.ravel()), r"^\x01?\d{6}(\d\d)?(\.0|[ T].*)?$").reshape(
            cells.shape
        )
        for j in _positions(open_columns & (fits == present).all(axis=0) & (self.union & (_WORDS | Kind.NUMBER) > 0)):
            rows = self.rows_with(_WORDS | Kind.NUMBER, j)
            if not re.match(r"\d{6}", self.grid.text(self.grid.cells[rows, j][:1])[0]):
                continue
            inverse, spellings = pd.factorize(self.grid.text(self.grid.cells[rows, j]))
            if times := read_compact(spellings, self.request.date_order, self.grid.names[j] in self.roles.keep):
                self.typed[j] = np.full(len(rows), "NaT", times.values.dtype)
                self.typed[j][rows] = times.values[inverse]
                self.remark(j, Remark.COMPACT, rows)
                self.record_times(j, times.notation)

    def try_measurements(self, j: int, forced: bool) -> None:
        """Turn `<1.4`, `3+` and `71 kg` into numbers, where the column as a whole supports that."""
        rows = np.flatnonzero(self.rows_with(Kind.DIGITS, j))
        found = read_measurements(self.grid.text(self.grid.cells[rows, j]))
        point, comma, kinds = self.readings(j)
        bounded, units = np.zeros(len(kinds), bool), np.full(len(kinds), "", object)
        point[rows], comma[rows], kinds[rows] = found.numerals
        bounded[rows], units[rows] = found.bounded, found.units
        values, present = np.fmax(point, comma), self.rows_with(_WORDS | Kind.NUMBER, j).sum()
        if not forced and np.isfinite(values).sum() <= _MOSTLY * present:
            return
        exact = np.unique(values[~bounded & np.isfinite(values)])
        names = [unit for unit in dict.fromkeys(units) if unit]
        if len(names) > 1:
            if forced or (len(exact) > _FEW_VALUES and len(names) <= _FEW_UNITS):
                raise TableError(
                    f"{self.holds(j, units == names[0])}, but also {self.grid.example((units == names[1]).argmax(), j)}"
                    ". Use one unit in a column, or give --categorical COLUMN or --ignore COLUMN."
                )
            if len(names) <= _FEW_UNITS:
                self.remark(j, Remark.MIXED, units != "")
            return
        brackets = len(exact) < 2 or (len(exact) <= _FEW_VALUES and np.isin(values[bounded], exact).any())  # <1, 1, 2
        typos = 0 < (units != "").sum() < present / 2  # 3a
        if (brackets or typos) and not forced:
            return
        for remark, where in ((Remark.BOUNDS, bounded), (Remark.UNITS, units != "")):
            if where.any():
                self.remark(j, remark, where)
        self.kinds[:, j] = kinds & ~Kind.CODE
        self.union[j] = np.bitwise_or.reduce(self.kinds[:, j])
        self.measured[j] = Numerals(point, comma, kinds)
        self.units[j] = names[0] if names else ""

    def is_numeric(self, j: int) -> bool:
        """Decide on a column that has digits, but not plain numbers alone."""
        forced = self.grid.names[j] in self.roles.numeric
        if self.union[j] & Kind.DIGITS:
            if not forced and self.try_times(j):
                return False
            self.try_measurements(j, forced)
        words, numbers = self.rows_with(_WORDS, j), self.rows_with(Kind.NUMBER, j)
        if forced:
            if not numbers.any():
                raise TableError(f"Column {self.grid.names[j]!r} holds no number, so it cannot be --numeric.")
            return True
        if self.union[j] & Kind.CODE and not self.union[j] & (Kind.POINT | Kind.COMMA):
            self.remark(j, Remark.CODES, self.rows_with(Kind.CODE, j))
            return False
        if not words.any():
            return True
        levels = set(self.grid.text(np.unique(self.grid.cells[words, j])))
        share, many = words.sum() / (words.sum() + numbers.sum()), self.distinct_numbers(j) > _FEW_VALUES
        rare = share < 1 - _MOSTLY and (many or share <= _TYPOS or words.sum() == 1)
        if rare or (many and len(levels) <= 2):
            raise TableError(f"{self.holds(j, words)}, among numbers. {_REMEDIES}")
        numeric_starts = sum(level.lstrip("<>=-+$€£ ")[:1].isdigit() for level in levels)
        if numbers.any() or numeric_starts > max(_FEW_VALUES, _MOSTLY * len(levels)):
            self.remark(j, Remark.MIXED, words)
        self.measured.pop(j, None)
        return False

    def decimal_commas(self, numeric: np.ndarray) -> np.ndarray:
        """Which columns have a decimal comma. A column's own cells settle that; failing those, the other columns'."""
        request = self.request
        point, comma, ambiguous = (
            (self.union & kind > 0) & numeric for kind in (Kind.POINT, Kind.COMMA, Kind.AMBIGUOUS_SEPARATOR)
        )
        if request.decimal:
            for j in _positions(comma if request.decimal == "." else point):
                wrong = self.rows_with(Kind.COMMA if request.decimal == "." else Kind.POINT, j)
                if self.grid.names[j] not in self.roles.numeric:
                    raise TableError(f"{self.holds(j, wrong)}, which does not fit the decimal mark. {_REMEDIES}")
                self.remark(j, Remark.MARKS, wrong)
            return np.full(len(numeric), request.decimal == ",")
        for j in _positions(point & comma):
            raise TableError(
                f"{self.holds(j, self.rows_with(Kind.COMMA, j))}, but also "
                f"{self.grid.example(self.rows_with(Kind.POINT, j).argmax(), j)}. Use one decimal mark in a column."
            )
        convincing = comma.copy()  # a few values such as `2,3` may be lists of choices
        for j in _positions(comma) if request.separator != ";" else ():
            if self.distinct_numbers(j) <= _FEW_VALUES:
                convincing[j] = False
                if self.union[j] & Kind.HAS_COMMA:
                    self.remark(j, Remark.COMMA, self.rows_with(Kind.HAS_COMMA, j))
        any_comma = request.separator == ";" or (self.union[numeric] & Kind.HAS_COMMA).any()
        known, by_comma = point.any() != convincing.any() or not any_comma, convincing.any()
        undecided = ambiguous & ~point & ~comma
        for j in _positions(undecided & ((self.union & Kind.HUNDREDS > 0) | (not known))):
            # Beside 992 and 871, reading 2,228 as a little over two would be a guess.
            rows, hundreds = self.rows_with(Kind.AMBIGUOUS_SEPARATOR, j), self.rows_with(Kind.HUNDREDS, j)
            values = self.readings(j)[int(by_comma)]
            if not known or (len(np.unique(values[hundreds])) > 1 and np.abs(values[rows]).min() < 100):
                raise TableError(
                    f"{self.holds(j, rows)}, which may be thousands or decimals. Give --decimal . or --decimal ,"
                )
        return comma | (undecided & by_comma)

    def check_numbers(self, j: int, values: np.ndarray) -> None:
        """Announce or refuse what reading a column as numbers has glossed over."""
        if self.union[j] & (Kind.MARK | _WORDS):
            self.remark(j, Remark.MARKS, self.rows_with(Kind.MARK | _WORDS, j))
        numbers = self.rows_with(Kind.NUMBER, j)
        if self.union[j] & Kind.SIGNED:
            sign = signs(self.grid.spellings.take(self.grid.cells[:, j]))
            used = [each for each in dict.fromkeys(sign[numbers]) if each]
            if len(used) > 1 and self.grid.names[j] not in self.roles.numeric:
                other = self.grid.example((sign == used[1]).argmax(), j)
                raise TableError(f"{self.holds(j, sign == used[0])}, but also {other}. {_REMEDIES}")
            self.units[j] = self.units.get(j) or next(iter(used), "")
            if used == ["%"] and (bare := numbers & (sign == "") & (values != 0)).any():
                self.remark(j, Remark.PERCENT, bare)
        if self.union[j] & Kind.PADDED and self.distinct_numbers(j) < numbers.sum() / 2:
            padded = self.rows_with(Kind.PADDED, j)
            if (merged := padded & np.isin(values, values[~padded])).any():
                self.remark(j, Remark.MERGED, merged)

    def numbers(self, numeric: np.ndarray) -> np.ndarray:
        """The values of the columns in the mask `numeric`, as (columns, rows)."""
        by_comma, positions = self.decimal_commas(numeric)[numeric], np.flatnonzero(numeric)
        cells = self.grid.cells.T[positions]
        values = self.numerals.point[cells]
        values[by_comma] = self.numerals.comma[cells[by_comma]]
        careful = self.union[positions] & (Kind.MARK | _WORDS | Kind.SIGNED | Kind.PADDED) > 0
        for i in _positions(careful | np.isin(positions, list(self.measured))):
            values[i] = self.readings(positions[i])[int(by_comma[i])]
            self.check_numbers(positions[i], values[i])
        absent = np.isnan(values)
        missing = notation.missing_spellings(self.grid.spellings, cells, absent)
        dressed = by_comma | (self.union[positions] & Kind.DRESSED > 0) | np.isin(positions, list(self.measured))
        written = notation.number_notations(self.grid.spellings, cells[dressed], ~absent[dressed], by_comma[dressed])
        notations = dict(zip(_positions(dressed), written, strict=True))
        for i in missing.keys() | notations.keys():
            self.types[self.grid.names[positions[i]]] = ColumnType(
                schema.NUMBER, (), notations.get(i, ""), self.units.get(positions[i], ""), "", missing.get(i, ())
            )
        return values

    def truths(self, positions: np.ndarray) -> np.ndarray:
        cells = self.grid.cells.T[positions]
        if not cells.size:
            return np.empty(cells.shape)
        true = is_one_of(pc.utf8_lower(self.grid.spellings), TRUE)
        present = self.numerals.kind[cells] & Kind.TRUTH > 0
        missing = notation.missing_spellings(self.grid.spellings, cells, ~present)
        for i, words in notation.distinct_spellings(self.grid.spellings, cells, present).items():
            pairs = tuple((word, float(word.lower() in TRUE)) for word in sorted(words))
            self.types[self.grid.names[positions[i]]] = ColumnType(
                schema.NUMBER, notation=schema.TRUTH, missing=missing.get(i, ()), spellings=pairs
            )
        return np.where(present, true[cells], np.nan)

    def na_is_level(self, j: int, text: np.ndarray, na_among_numbers: bool) -> bool:
        """NA is North America among codes such as EU, and R's missing value in a file that has it among numbers."""
        others = set(text[self.rows_with(_WORDS, j)])
        genotypes = set("".join(others)) <= set("ACGT")
        if not genotypes and all(re.fullmatch(r"[A-Z]{2}", word) for word in others):
            return True
        return not na_among_numbers and self.grid.names[j] != self.roles.target

    def categories(self, positions: np.ndarray, na_among_numbers: bool) -> np.ndarray:
        """The text of some columns, as (columns, rows), with NaN where it is missing."""
        cells = self.grid.cells.T[positions]
        text = self.grid.text(cells)
        if not cells.size:
            return text
        absent = (is_one_of(self.grid.spellings, [""]) | (self.numerals.kind & Kind.DECLARED > 0))[cells]
        doubtful = is_one_of(self.grid.spellings, NO_TEXT)[cells] & ~absent
        for i in _positions(doubtful.any(axis=1)):
            j, name = positions[i], self.grid.names[positions[i]]
            if self.union[j] & Kind.NUMBER and not self.union[j] & _WORDS:
                absent[i] |= doubtful[i]
            elif name not in self.roles.categorical:
                na = self.rows_with(Kind.NA, j)
                if na.any() and self.na_is_level(j, text[i], na_among_numbers):
                    self.remark(j, Remark.LEVEL, na)
                    doubtful[i] &= ~na
                if doubtful[i].any():
                    self.remark(j, Remark.NOT_LEVEL, doubtful[i])
                absent[i] |= doubtful[i]
        text[absent] = np.nan
        missing = notation.missing_spellings(self.grid.spellings, cells, absent)
        untidy = notation.untidy_levels(self.grid.spellings, cells, ~absent)
        plain = ColumnType(schema.CATEGORY)
        self.types.update((self.grid.names[j], plain) for j in positions)
        for i in missing.keys() | untidy.keys():
            words = sorted(untidy.get(i, ()))
            self.types[self.grid.names[positions[i]]] = ColumnType(
                schema.CATEGORY,
                notation=schema.MIXED if len(words) > schema.MOST_SPELLINGS else "",
                missing=missing.get(i, ()),
                spellings=tuple((word, tidy(word)) for word in words[: schema.MOST_SPELLINGS]),
            )
        return text


def typed_columns(
    grid: Grid, numerals: Numerals, roles: Roles, request: ReadRequest
) -> tuple[pd.DataFrame, dict[str, ColumnType]]:
    """The columns of `grid`, whose names must be distinct. Ignored ones are not examined for faults."""
    typer, names = _Typer(grid, numerals, roles, request), np.array(grid.names, object)
    union = typer.union
    declared, forced, ignored = (
        np.array([name in chosen for name in grid.names], bool)
        for chosen in (roles.categorical, roles.numeric, roles.ignore)
    )
    typer.try_compact_dates(~declared & ~forced & ~ignored & (names != roles.target))
    ignored[list(typer.typed)] = True
    has_words, has_digits = union & _WORDS > 0, union & (Kind.NUMBER | Kind.DIGITS) > 0
    numeric = ~declared & ~has_words & (has_digits | (union & Kind.MARK == 0))
    numeric &= ~ignored | (union & (Kind.COMMA | Kind.AMBIGUOUS_SEPARATOR | Kind.SIGNED) == 0)
    for j in _positions((forced | has_digits & (has_words | (union & Kind.CODE > 0))) & ~declared & ~ignored):
        numeric[j] = typer.is_numeric(j)
    numeric[list(typer.typed)] = False
    truth = ~declared & ~numeric & (union & (_WORDS | Kind.NUMBER) == Kind.TRUTH)
    textual = ~numeric & ~truth
    textual[list(typer.typed)] = False

    values = typer.numbers(numeric)
    na_among_numbers = bool((union[(numeric & has_digits) | truth] & Kind.NA).any())
    text = typer.categories(np.flatnonzero(textual), na_among_numbers)
    coded = (declared | (union & Kind.NUMBER > 0))[textual]  # as a category, so that nothing takes them for numbers
    singles = {names[j]: column for j, column in typer.typed.items()}
    singles |= {name: pd.Categorical(row) for name, row in zip(names[textual][coded], text[coded], strict=True)}
    parts = [
        pd.DataFrame(values.T, columns=names[numeric], copy=False),
        pd.DataFrame(typer.truths(np.flatnonzero(truth)).T, columns=names[truth]),
        pd.DataFrame(text[~coded].T, columns=names[textual][~coded], dtype=object),
        pd.DataFrame(singles),
    ]
    parts = [part for part in parts if part.shape[1]]
    return (parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)[grid.names]), typer.types
