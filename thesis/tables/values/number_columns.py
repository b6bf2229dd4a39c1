"""Whether a doubtful column holds numbers, and the values of all the columns that do."""

import numpy as np
import pandas as pd

from thesis.common.schema import NUMBER, ColumnType
from thesis.tables.errors import TableError
from thesis.tables.request import Remark
from thesis.tables.values.decimal_mark import decimal_commas
from thesis.tables.values.measurements import try_measurements
from thesis.tables.values.notation import missing_spellings, number_notations
from thesis.tables.values.numerals import Kind, signs
from thesis.tables.values.text_table import FEW_VALUES, MOSTLY, REMEDIES, TextColumn, TextTable, TypedColumns

_TYPOS = 0.02  # among few distinct numbers, a larger share of words may be a level of its own
_FEW_WORDS = 2  # beside many distinct numbers, so few distinct words are marks such as BLQ, however frequent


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
    return True


def _check_signs(column: TextColumn, values: np.ndarray) -> str:
    """The column's currency or percent sign. Several are refused, and percentages beside bare numbers announced."""
    numbers = column.rows_with(Kind.NUMBER)
    cell_signs = signs(column.table.grid.spellings.take(column.cells))
    used = [sign for sign in dict.fromkeys(cell_signs[numbers]) if sign]
    if len(used) > 1 and not column.is_declared_numeric:
        first, second = (cell_signs == sign for sign in used[:2])
        raise TableError(f"{column.holds(first)}, but also {column.example(second)}. {REMEDIES}")
    if used == ["%"]:
        bare = numbers & (cell_signs == "") & (values != 0)
        if bare.any():
            column.remark(Remark.PERCENT, bare)
    return used[0] if used else ""


def _check_padding(column: TextColumn, values: np.ndarray) -> None:
    """Announce that 250.1 and 250.10 count as equal, where values repeat so often that they may be codes."""
    if column.count_distinct_numbers() >= column.rows_with(Kind.NUMBER).sum() / 2:
        return
    padded = column.rows_with(Kind.PADDED)
    merged = padded & np.isin(values, values[~padded])
    if merged.any():
        column.remark(Remark.MERGED, merged)


def _check_numbers(column: TextColumn, values: np.ndarray) -> str:
    """Announce or refuse what reading a column as numbers has glossed over. Returns the column's unit, if any."""
    if column.has(Kind.MARK | Kind.TEXT):
        column.remark(Remark.MARKS, column.rows_with(Kind.MARK | Kind.TEXT))
    sign = _check_signs(column, values) if column.has(Kind.SIGNED) else ""
    if column.has(Kind.PADDED):
        _check_padding(column, values)
    measured = column.table.measured.get(column.position)
    if measured is not None and measured.unit:
        return measured.unit
    return sign


def read_numbers(table: TextTable, numeric: np.ndarray) -> TypedColumns:
    """The columns in the mask `numeric`, as floats."""
    positions = np.flatnonzero(numeric)
    names = table.names[positions]
    by_comma = decimal_commas(table, numeric)[positions]
    cells = table.cells_by_column(positions)
    values = table.numerals.point[cells]
    values[by_comma] = table.numerals.comma[cells[by_comma]]

    measured = np.isin(positions, list(table.measured))
    needs_checks = measured | table.having(Kind.MARK | Kind.TEXT | Kind.SIGNED | Kind.PADDED)[positions]
    units = {}
    for i in np.flatnonzero(needs_checks).tolist():
        column = table.column(positions[i])
        values[i] = column.numerals().values(by_comma[i])
        units[i] = _check_numbers(column, values[i])

    # Only the columns with a spelled gap, or with more than plain numbers, need a record.
    spellings = table.grid.spellings
    absent = np.isnan(values)
    missing = missing_spellings(spellings, cells, absent)
    dressed = np.flatnonzero(measured | by_comma | table.having(Kind.DRESSED)[positions])
    found = number_notations(spellings, cells[dressed], ~absent[dressed], by_comma[dressed])
    notations = dict(zip(dressed.tolist(), found, strict=True))
    types = {}
    for i in missing.keys() | notations.keys():
        notation = notations.get(i, "")
        types[names[i]] = ColumnType(NUMBER, notation=notation, unit=units.get(i, ""), missing=missing.get(i, ()))
    return TypedColumns(pd.DataFrame(values.T, columns=names, copy=False), types)
