"""From a grid of text to typed columns: numbers, measurements, times, truth values and categories."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.schema import NUMBER, ColumnType
from thesis.tables.layout.grid import Grid
from thesis.tables.request import ReadRequest
from thesis.tables.roles import Roles
from thesis.tables.values.number_columns import is_numeric, read_numbers
from thesis.tables.values.numerals import Kind, Numerals
from thesis.tables.values.recorded import read_as_recorded
from thesis.tables.values.text_table import TextTable, TypedColumns
from thesis.tables.values.time_columns import TimeColumn, compact_date_columns, try_times
from thesis.tables.values.word_columns import read_categories, read_truths


class _Sorted(NamedTuple):
    """Each column is in one of three masks, or among the times."""

    numeric: np.ndarray
    truth: np.ndarray
    textual: np.ndarray
    times: dict[int, TimeColumn]  # by position; they are read already, since only that tells what they are


def _plainly_numeric(table: TextTable, ignored: np.ndarray) -> np.ndarray:
    """The columns without words. One with nothing but marks, such as "-", is text.

    So is an ignored one whose decimal mark or currency might be refused, or might sway the other columns.
    """
    only_marks = table.having(Kind.MARK) & ~table.having(Kind.NUMBER | Kind.DIGITS)
    troublesome = ignored & table.having(Kind.COMMA | Kind.AMBIGUOUS_SEPARATOR | Kind.SIGNED)
    if table.request.decimal == ",":
        troublesome |= ignored & table.having(Kind.POINT)
    return ~table.having(Kind.TEXT) & ~only_marks & ~troublesome


def _sort_columns(table: TextTable) -> _Sorted:
    """Decide what each column is."""
    roles = table.roles
    categorical = table.named(roles.categorical)
    declared_numeric = table.named(roles.numeric)
    ignored = table.named(roles.ignore)
    examined = ~categorical & ~ignored

    is_target = table.names == roles.target
    times = compact_date_columns(table, examined & ~declared_numeric & ~is_target)
    examined[list(times)] = False

    numeric = ~categorical & _plainly_numeric(table, ignored)
    digits_beside_more = table.having(Kind.NUMBER | Kind.DIGITS) & table.having(Kind.TEXT | Kind.CODE | Kind.PADDED)
    for column in table.columns(examined & (declared_numeric | digits_beside_more)):
        may_hold_times = column.has(Kind.DIGITS) and not column.is_declared_numeric
        found = try_times(column) if may_hold_times else None
        if found is None:
            numeric[column.position] = is_numeric(column)
        else:
            times[column.position] = found
    numeric[list(times)] = False

    only_truth = table.column_kinds & Kind.VALUE == Kind.TRUTH
    truth = ~categorical & ~numeric & only_truth
    textual = ~numeric & ~truth
    textual[list(times)] = False
    return _Sorted(numeric, truth, textual, times)


def _frames_of_the_rest(table: TextTable, columns: _Sorted, text: np.ndarray) -> list[pd.DataFrame]:
    """A frame of plain text, and one of the columns that each have a dtype of their own: times and codes.

    Codes are text with numbers in it, or that the user calls categorical. The dtype category keeps anything from
    taking them for numbers.
    """
    names = table.names[columns.textual]
    coded = (table.named(table.roles.categorical) | table.having(Kind.NUMBER))[columns.textual]
    words = pd.DataFrame(text[~coded].T, columns=names[~coded], dtype=object)
    times = {table.names[position]: column.values for position, column in columns.times.items()}
    codes = {name: pd.Categorical(values) for name, values in zip(names[coded], text[coded], strict=True)}
    return [words, pd.DataFrame(times | codes)]


def typed_columns(grid: Grid, numerals: Numerals, roles: Roles, request: ReadRequest) -> TypedColumns:
    """The columns of `grid`, whose names must be distinct. Ignored ones are not examined for faults."""
    table = TextTable(grid, numerals, roles, request)
    if not request.types:
        return _with_padding(_typed_afresh(table), grid, request)
    recorded = table.named(set(request.types))
    values = {column.name: read_as_recorded(column) for column in table.columns(recorded)}
    others = grid._replace(names=table.names[~recorded].tolist(), cells=grid.cells[:, ~recorded])
    typed = TypedColumns(pd.DataFrame(), {})
    if others.names:
        typed = _typed_afresh(TextTable(others, numerals, roles, request))
    return typed._replace(frame=pd.concat([typed.frame, pd.DataFrame(values)], axis=1)[grid.names])


def _with_padding(typed: TypedColumns, grid: Grid, request: ReadRequest) -> TypedColumns:
    """Note in their records which columns have blanks around some cells, since a database may keep those."""
    if not request.is_spaced and not len(grid.padded):
        return typed
    is_padded = np.zeros(len(grid.spellings), bool)
    is_padded[grid.padded] = True
    for position in np.flatnonzero(request.is_spaced | is_padded[grid.cells].any(axis=0)):
        name = grid.names[position]
        typed.types[name] = typed.types.get(name, ColumnType(NUMBER))._replace(padded=True)
    return typed


def _typed_afresh(table: TextTable) -> TypedColumns:
    grid = table.grid
    has_digits = table.having(Kind.NUMBER | Kind.DIGITS)
    columns = _sort_columns(table)

    numbers = read_numbers(table, columns.numeric)
    quantities = (columns.numeric & has_digits) | columns.truth
    na_among_numbers = bool((quantities & table.having(Kind.NA)).any())
    categories = read_categories(table, columns.textual, na_among_numbers)
    truths = read_truths(table, columns.truth)

    types = numbers.types | truths.types | categories.types
    for position, column in columns.times.items():
        types[grid.names[position]] = column.type
    frames = [numbers.frame, truths.frame, *_frames_of_the_rest(table, columns, categories.text)]
    frames = [frame for frame in frames if frame.shape[1]]
    if len(frames) == 1:  # joining would copy it
        return TypedColumns(frames[0], types)
    return TypedColumns(pd.concat(frames, axis=1)[grid.names], types)
