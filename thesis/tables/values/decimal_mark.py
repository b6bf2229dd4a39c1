"""Which columns of numbers have a decimal comma. A column's cells settle that or, failing them, the other columns'."""

import numpy as np

from thesis.tables.errors import TableError
from thesis.tables.request import Remark
from thesis.tables.values.numerals import Kind
from thesis.tables.values.text_table import FEW_VALUES, REMEDIES, TextColumn, TextTable

_LEAST_HUNDRED = 100  # the smallest number that has three digits


def _check_given_mark(table: TextTable, numeric: np.ndarray, mark: str) -> None:
    """Refuse a number that has the other mark. In a column that is declared numeric, it counts as missing."""
    other = Kind.COMMA if mark == "." else Kind.POINT
    for column in table.columns(numeric & table.having(other)):
        misfits = column.rows_with(other)
        if not column.is_declared_numeric:
            raise TableError(f"{column.holds(misfits)}, which does not fit the decimal mark. {REMEDIES}")
        column.remark(Remark.MARKS, misfits)


def _both_marks_error(column: TextColumn) -> TableError:
    with_comma = column.holds(column.rows_with(Kind.COMMA))
    with_point = column.example(column.rows_with(Kind.POINT))
    return TableError(f"{with_comma}, but also {with_point}. Use one decimal mark in a column.")


def _file_has_decimal_comma(table: TextTable, comma_columns: np.ndarray) -> bool:
    """Whether the columns that need a decimal comma speak for the whole file.

    A few values such as `2,3` may be lists of choices, unless semicolons separate the cells. They get a remark.
    """
    if table.request.separator == ";":
        return bool(comma_columns.any())
    convinced = False
    for column in table.columns(comma_columns):
        if column.count_distinct_numbers() > FEW_VALUES:
            convinced = True
        elif column.has(Kind.HAS_COMMA):
            column.remark(Remark.COMMA, column.rows_with(Kind.HAS_COMMA))
    return convinced


def _belies_the_file(column: TextColumn, decimal_comma: bool) -> bool:
    """Whether the file's mark gives unlikely values: beside 992 and 871, 2,228 is hardly a little over two."""
    values = column.numerals().values(decimal_comma)
    hundreds = np.unique(values[column.rows_with(Kind.HUNDREDS)])
    ambiguous = values[column.rows_with(Kind.AMBIGUOUS_SEPARATOR)]
    return len(hundreds) > 1 and np.abs(ambiguous).min() < _LEAST_HUNDRED


def _ambiguity_error(column: TextColumn) -> TableError:
    ambiguous = column.holds(column.rows_with(Kind.AMBIGUOUS_SEPARATOR))
    return TableError(f"{ambiguous}, which may be thousands or decimals. Give --decimal . or --decimal ,")


def decimal_commas(table: TextTable, numeric: np.ndarray) -> np.ndarray:
    """Which of the table's columns have a decimal comma. Only those in the mask `numeric` have a say."""
    given = table.request.decimal
    if given:
        _check_given_mark(table, numeric, given)
        return np.full(len(numeric), given == ",")

    point_columns = numeric & table.having(Kind.POINT)
    comma_columns = numeric & table.having(Kind.COMMA)
    with_both = table.columns(point_columns & comma_columns)
    if with_both:
        raise _both_marks_error(with_both[0])

    file_has_comma = _file_has_decimal_comma(table, comma_columns)
    comma_is_possible = table.request.separator == ";" or (numeric & table.having(Kind.HAS_COMMA)).any()
    file_has_one_mark = point_columns.any() != file_has_comma or not comma_is_possible

    undecided = numeric & table.having(Kind.AMBIGUOUS_SEPARATOR) & ~point_columns & ~comma_columns
    if undecided.any() and not file_has_one_mark:
        raise _ambiguity_error(table.column(int(undecided.argmax())))
    for column in table.columns(undecided & table.having(Kind.HUNDREDS)):
        if _belies_the_file(column, file_has_comma):
            raise _ambiguity_error(column)
    return comma_columns | (undecided & file_has_comma)
