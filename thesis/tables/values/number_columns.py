"""Whether a doubtful column holds numbers, and the values of all the columns that do."""

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common.identifiers import words_of
from thesis.common.schema import DECLARED, NUMBER, ColumnType
from thesis.tables.errors import TableError
from thesis.tables.request import Remark
from thesis.tables.values.decimal_mark import decimal_commas
from thesis.tables.values.measurements import try_measurements
from thesis.tables.values.notation import missing_spellings, number_notations
from thesis.tables.values.numerals import Kind, signs
from thesis.tables.values.text_table import FEW_VALUES, MOSTLY, REMEDIES, TextColumn, TextTable, TypedColumns

_TYPOS = 0.02  # among few distinct numbers, a larger share of words may be a level of its own
_FEW_WORDS = 2  # beside many distinct numbers, so few distinct words are marks such as BLQ, however frequent
_LEAST_PADDED = 3  # cells
_SLIPS = 0.1  # of the cells that hold one number
_LEVEL = 0.01
_CODE_WORDS = {"code", "icd", "dx", "diag", "diagnosis", "version", "ver", "release", "section", "chapter", "class"}
_MULTIPLES = ("%", "‰", "k", "K", "M", "B", "bn", "mn", "Mio")  # these change the scale of the number before them
_OTHER_SCALE = 100  # a factor between the numbers with a unit and those without
_WITH_POINT = ColumnType(NUMBER, decimal=".")  # one record serves all such columns, of which there may be a million


def _words_are_faults(column: TextColumn, n_distinct_words: int) -> bool:
    """Whether a column of numbers and words is a quantity with faults in it, rather than a category."""
    n_words = column.rows_with(Kind.TEXT).sum()
    share = n_words / (n_words + column.rows_with(Kind.NUMBER).sum())
    words_are_rare = share < 1 - MOSTLY
    if column.count_distinct_numbers() > FEW_VALUES:
        return words_are_rare or n_distinct_words <= _FEW_WORDS
    return words_are_rare and (share <= _TYPOS or n_words == 1)


def _check_category(column: TextColumn) -> None:
    """Refuse a column with words that is meant to hold numbers, and remark on one that might be."""
    words = column.rows_with(Kind.TEXT)
    levels = set(column.table.grid.text(np.unique(column.cells[words])))
    if _words_are_faults(column, len(levels)):
        raise TableError(f"{column.holds(words)}, among numbers. {REMEDIES}")
    n_like_numbers = sum(level.lstrip("<>=-+$€£ ")[:1].isdigit() for level in levels)
    if column.has(Kind.NUMBER) or n_like_numbers > max(FEW_VALUES, MOSTLY * len(levels)):
        column.remark(Remark.MIXED, words)


def is_numeric(column: TextColumn) -> bool:
    """Decide on a column that the user declares numeric, or that has digits but not plain numbers alone."""
    if column.has(Kind.DIGITS):
        try_measurements(column)
    if column.is_declared_numeric:
        if not column.has(Kind.NUMBER):
            raise TableError(f"Column {column.name!r} holds no number, so it cannot be --numeric.")
        return True
    if column.has(Kind.CODE) and not column.has(Kind.POINT | Kind.COMMA):
        column.remark(Remark.CODES, column.rows_with(Kind.CODE))
        return False
    if column.has(Kind.TEXT):
        _check_category(column)
        return False
    return not (column.has(Kind.PADDED) and _zeros_tell_codes_apart(column))


def _zeros_tell_codes_apart(column: TextColumn) -> bool:
    """Whether 250.1 and 250.10 are two codes: by the column's name, or since other numbers never get such a zero.

    In a quantity the zero is a slip, or the habit of one source, which adds it wherever it can.
    """
    numbers = column.rows_with(Kind.NUMBER)
    if column.position in column.table.measured or column.has(Kind.DRESSED):
        return False
    values = column.numerals().point
    has_code_name = not _CODE_WORDS.isdisjoint(words_of(column.name))
    values_repeat = len(np.unique(values[numbers])) < numbers.sum() / 2
    padded = pd.Series(values[column.rows_with(Kind.PADDED)])
    padded_repeat = len(padded) > _LEAST_PADDED * padded.nunique()
    if not (has_code_name or values_repeat or padded_repeat) or (values < 0).any():
        return False
    places = pd.Series(column.text(numbers), values[numbers], object).str.partition(".")[2].str.len()
    places = places[places > 0]
    is_padded = places > places.groupby(level=0).transform("min")
    if not is_padded.any():
        return False
    are_codes = has_code_name or _is_padded_by_value(places, is_padded)
    column.remark(Remark.CODES if are_codes else Remark.MERGED, column.rows_with(Kind.PADDED))
    return are_codes


def _is_padded_by_value(places: pd.Series, is_padded: pd.Series) -> bool:
    """Whether some number often gets a last zero, and another never does. Both are indexed by the cells' values."""
    twins = places.index[is_padded].unique()
    has_twin = places.index.isin(twins)
    n_padded = is_padded.sum() - len(twins)  # one cell of each spelling only shows that there is a twin
    share_padded = n_padded / max(has_twin.sum() - 2 * len(twins), 1)
    if n_padded < _LEAST_PADDED or share_padded < _SLIPS:
        return False
    never_padded = places[~has_twin & (places < places[is_padded].max())].index.value_counts()
    if never_padded.empty:
        return places.index.nunique() == 1
    chance = (1 - min(share_padded, 0.5)) ** never_padded.max()
    return bool(chance * (len(never_padded) + len(twins)) < _LEVEL)


def _check_signs(column: TextColumn, cell_signs: np.ndarray) -> str:
    """The column's currency or percent sign. Several are refused, unless the user calls the column numeric."""
    used = [sign for sign in dict.fromkeys(cell_signs[column.rows_with(Kind.NUMBER)]) if sign]
    if len(used) > 1 and not column.is_declared_numeric:
        first, second = (cell_signs == sign for sign in used[:2])
        raise TableError(f"{column.holds(first)}, but also {column.example(second)}. {REMEDIES}")
    return " ".join(used)


def check_one_scale(column: TextColumn, values: np.ndarray, units: np.ndarray, unit: str, is_declared: bool) -> None:
    """Refuse 25% beside 0.24, and 1.2k beside 900. `units` has that of each cell."""
    bare = (units == "") & (np.abs(values) > 0)
    dressed = (units != "") & (np.abs(values) > 0)
    if not bare.any() or not dressed.any():
        return
    ratio = np.median(np.abs(values[bare])) / np.median(np.abs(values[dressed]))
    is_currency = unit != "%" and bool(signs(pa.array([unit]))[0])  # accountants give its sign to the totals only
    if is_currency or (unit not in _MULTIPLES and 1 / _OTHER_SCALE < ratio < _OTHER_SCALE):
        return
    if not is_declared:
        raise TableError(
            f"{column.holds(units == unit)}, but also {column.example(bare)}, which may be on another scale. "
            "Write them alike. If they are on one scale, give --numeric COLUMN."
        )
    column.remark(Remark.PERCENT, bare)


def _check_numbers(column: TextColumn, values: np.ndarray) -> str:
    """Announce or refuse what reading a column as numbers has glossed over. Returns the column's unit, if any."""
    if column.has(Kind.MARK | Kind.TEXT):
        column.remark(Remark.MARKS, column.rows_with(Kind.MARK | Kind.TEXT))
    measured = column.table.measured.get(column.position)
    unit, units = "", None
    if column.has(Kind.SIGNED):
        units = signs(column.table.grid.spellings.take(column.cells))
        unit = _check_signs(column, units)
    if measured is not None and measured.unit:
        unit, units = measured.unit, measured.units
    if units is not None:
        check_one_scale(column, values, units, unit, column.is_declared_numeric)
    return unit


def read_numbers(table: TextTable, numeric: np.ndarray) -> TypedColumns:
    """The columns in the mask `numeric`, as floats."""
    positions = np.flatnonzero(numeric)
    names = table.names[positions]
    by_comma = decimal_commas(table, numeric)[positions]
    cells = table.cells_by_column(positions)
    values = table.numerals.point[cells]
    values[by_comma] = table.numerals.comma[cells[by_comma]]

    measured = np.isin(positions, list(table.measured))
    needs_checks = measured | table.having(Kind.MARK | Kind.TEXT | Kind.SIGNED)[positions]
    units = {}
    for i in np.flatnonzero(needs_checks).tolist():
        column = table.column(positions[i])
        values[i] = column.numerals().values(by_comma[i])
        units[i] = _check_numbers(column, values[i])

    spellings = table.grid.spellings
    absent = np.isnan(values)
    missing = missing_spellings(spellings, cells, absent)
    dressed = np.flatnonzero(measured | by_comma | table.having(Kind.DRESSED)[positions])
    found = number_notations(spellings, cells[dressed], ~absent[dressed], by_comma[dressed])
    notations = dict(zip(dressed.tolist(), found, strict=True))
    declared = set(np.flatnonzero(table.named(table.roles.numeric)[positions]).tolist())
    shows_mark = table.having(Kind.POINT | Kind.COMMA | Kind.AMBIGUOUS_SEPARATOR)[positions]
    types = dict.fromkeys(names[shows_mark].tolist(), _WITH_POINT)
    for i in missing.keys() | notations.keys() | declared:
        notation = f"{notations.get(i, '')} {DECLARED if i in declared else ''}".strip()
        types[names[i]] = ColumnType(
            NUMBER,
            notation=notation,
            unit=units.get(i, ""),
            missing=missing.get(i, ()),
            decimal="," if by_comma[i] else "." if shows_mark[i] else "",
        )
    return TypedColumns(pd.DataFrame(values.T, columns=names, copy=False), types)
