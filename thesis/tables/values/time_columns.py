"""Whether a column holds dates or durations, and its values if it does."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError
from thesis.tables.layout.grid import matches
from thesis.tables.names import NATIVE
from thesis.tables.request import DOUBTS, Remark
from thesis.tables.values.notation import missing_spellings
from thesis.tables.values.numerals import Kind
from thesis.tables.values.text_table import MOSTLY, TextColumn, TextTable
from thesis.tables.values.times import DateOptions, Times, looks_like_time, read_compact, read_times

_PROBED_CELLS = 20  # spread over a column, which tell whether it is worth reading as times
_PROBED_ROWS = 10  # from the top, which rule out compact dates in most columns
_MAY_BE_COMPACT = rf"^{NATIVE}?\d{{6}}(\d\d)?(\.0|[ T].*)?$"


class TimeColumn(NamedTuple):
    values: np.ndarray  # datetime64 or timedelta64, with NaT where a value is missing
    type: ColumnType


def by_row(times: Times, places: np.ndarray, present: np.ndarray) -> np.ndarray:
    """A value for each row. `places` has, for each `present` row, the place of its spelling in `times`."""
    values = np.full(len(present), "NaT", times.values.dtype)
    values[present] = times.values[places]
    return values


def _options(column: TextColumn) -> DateOptions:
    request = column.table.request
    return DateOptions(request.date_order, request.first_year, column.name)


def refuse_doubts(column: TextColumn, times: Times) -> None:
    for doubt in set(times.remarks).intersection(DOUBTS):
        raise TableError(
            f"{column.holds(column.rows_with(Kind.VALUE))}. {doubt.assumption} are not read. {doubt.remedy}"
        )


def _accept(column: TextColumn, times: Times, values: np.ndarray) -> TimeColumn:
    """Doubtful dates are all missing, and so are set aside. If the user has asked for them, they are refused."""
    roles = column.table.roles
    if column.name == roles.target or column.name in roles.keep:
        refuse_doubts(column, times)
    for remark in times.remarks:
        column.remark(remark, column.rows_with(Kind.VALUE))
    cells = column.cells[np.newaxis]  # as a table of one column
    absent = np.isnat(values)[np.newaxis]
    missing = missing_spellings(column.table.grid.spellings, cells, absent)
    return TimeColumn(values, times.record._replace(missing=missing.get(0, ())))


def _mostly_look_like_times(text: np.ndarray) -> bool:
    probes = text[:: max(1, len(text) // _PROBED_CELLS)]
    return sum(map(looks_like_time, probes)) >= len(probes) / 2


def try_times(column: TextColumn) -> TimeColumn | None:
    """A column as dates or durations, if most of it is."""
    present = column.rows_with(Kind.VALUE)
    text = column.text(present)
    if not _mostly_look_like_times(text):
        return None
    places, spellings = pd.factorize(text)
    times = read_times(spellings, _options(column))
    values = by_row(times, places, present)

    unread = present & np.isnat(values)
    if not unread.any() or not set(DOUBTS).isdisjoint(times.remarks):
        return _accept(column, times, values)
    like_times = np.array([looks_like_time(spelling) for spelling in spellings])
    if like_times[places].mean() < MOSTLY:
        column.remark(Remark.MIXED, unread)
        return None
    raise TableError(
        f"{column.holds(unread)}, which does not fit its other dates or times. "
        "Correct it, or give --missing VALUE, --date-order ORDER, --categorical COLUMN or --ignore COLUMN."
    )


def _try_compact(column: TextColumn) -> TimeColumn | None:
    present = column.rows_with(Kind.VALUE)
    (first,) = column.table.grid.text(column.cells[present][:1])  # the probed rows may all have been empty
    if not re.match(r"\d{6}", first):
        return None
    places, spellings = pd.factorize(column.text(present))
    expected = column.name in column.table.roles.keep
    times = read_compact(spellings, _options(column), expected)
    if times is None:
        return None
    return _accept(column, times, by_row(times, places, present))


def compact_date_columns(table: TextTable, candidates: np.ndarray) -> dict[int, TimeColumn]:
    """Those of the columns in the mask `candidates` that hold dates such as 970103, by position."""
    cells = table.grid.cells[:_PROBED_ROWS]
    present = table.cell_kinds[:_PROBED_ROWS] & Kind.VALUE > 0
    fits = matches(table.grid.spellings.take(cells.ravel()), _MAY_BE_COMPACT).reshape(cells.shape)
    plausible = candidates & table.having(Kind.VALUE) & (fits == present).all(axis=0)
    found = {}
    for column in table.columns(plausible):
        dates = _try_compact(column)
        if dates is not None:
            found[column.position] = dates
    return found
