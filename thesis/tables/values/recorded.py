"""A column read by the record of an earlier file, so that no value depends on which other rows stand beside it."""

from typing import Any

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError
from thesis.tables.layout.grid import is_one_of
from thesis.tables.names import tidy
from thesis.tables.request import Remark
from thesis.tables.values.durations import read_durations
from thesis.tables.values.measurements import read_measurements
from thesis.tables.values.number_columns import check_one_scale
from thesis.tables.values.numerals import NO_TEXT, TRUE, Kind, Numerals, signs
from thesis.tables.values.text_table import TextColumn
from thesis.tables.values.time_columns import by_row, refuse_doubts
from thesis.tables.values.times import DateOptions, Times, read_compact, read_dates

AS_IN_TRAINING = "Write it as it was then. If it means the same, give --reread COLUMN."


def _holds_levels(record: ColumnType) -> bool:
    return record.kind in (schema.CATEGORY, schema.ORDERED, schema.NUMERAL) and not record.holds_codes


def is_stored_as_recorded(dtype: Any, record: ColumnType) -> bool:
    """Whether a column that its format stores with this dtype needs no reading."""
    if record.kind == schema.DATE:
        return bool(dtype.kind == "M")
    if record.notation == schema.DURATION:
        return bool(dtype.kind == "m")
    if _holds_levels(record) or record.unit or record.missing:
        return False
    return bool(dtype.kind in "iuf" or (dtype.kind == "b" and _holds_truths(record)))


def _holds_truths(record: ColumnType) -> bool:
    return record.kind == schema.FLAG or record.notation == schema.TRUTH


def read_as_recorded(column: TextColumn) -> Any:
    """The values of a column that `types` lists."""
    record = column.table.request.types[column.name]
    if _holds_levels(record):
        return _levels(column, record)
    is_marked = is_one_of(column.table.grid.spellings.take(column.cells), record.missing)
    present = column.rows_with(Kind.VALUE) & ~is_marked
    if record.kind == schema.DATE or record.notation == schema.DURATION:
        return _times(column, record, present)
    return _numbers(column, record, present)


def _refuse(column: TextColumn, rows: np.ndarray, in_training: str, remedy: str = AS_IN_TRAINING) -> None:
    if rows.any():
        raise TableError(f"{column.holds(rows)}, but in training it held {in_training}. {remedy}")


def _levels(column: TextColumn, record: ColumnType) -> pd.Categorical:
    text = pd.Series(column.text(np.ones(len(column.cells), bool)), dtype=object)
    levels = {level for _, level in record.spellings}
    gaps = {"", *map(tidy, record.missing), *(NO_TEXT - levels - set(record.levels))}
    return pd.Categorical(text.mask(text.isin(gaps) | column.rows_with(Kind.DECLARED)))


def _times(column: TextColumn, record: ColumnType, present: np.ndarray) -> np.ndarray:
    is_date = record.kind == schema.DATE
    if not present.any():
        return np.full(len(present), "NaT", "datetime64[us]" if is_date else "timedelta64[us]")
    places, spellings = pd.factorize(column.text(present))
    if is_date:
        times = _dates(column, record, spellings)
    else:
        times = Times(read_durations(pd.Series(spellings, dtype=object), record.order)[0], [])
    refuse_doubts(column, times)
    if Remark.ZONES in times.remarks:
        column.remark(Remark.ZONES, present)

    values = by_row(times, places, present)
    order = f" in the order {record.order}" if record.order else ""
    remedy = "Correct it, or give --missing VALUE or --date-order ORDER."
    _refuse(column, present & np.isnat(values), f"dates{order}" if is_date else "durations", remedy)
    if times.record.grain.months > record.grain.months:
        _refuse(column, present, "finer dates")
    return values


def _dates(column: TextColumn, record: ColumnType, spellings: np.ndarray) -> Times:
    """The record's order holds only for dates that are written as they were. Others must show theirs."""
    request = column.table.request
    options = DateOptions(request.date_order or record.order, request.first_year or record.first_year or None)
    if times := read_compact(spellings, options, expected=True):
        was_compact = not _separators(record.notation.partition(" ")[0]) and record.order
        if was_compact or request.date_order or times.record.notation == "yyyymmdd":
            return times
    times = read_dates(spellings, options)
    layouts = [one.notation.partition(" ")[0] for one in (record, times.record)]
    if set(layouts) <= set(schema.DATE_LAYOUTS) and _separators(layouts[0]) != _separators(layouts[1]):
        return read_dates(spellings, options._replace(order=request.date_order))
    return times


def _separators(layout: str) -> set[str]:
    return set(layout).intersection("-/.")


def _numbers(column: TextColumn, record: ColumnType, present: np.ndarray) -> np.ndarray:
    is_declared = schema.DECLARED in record.notation.split()
    found = read_measurements(column)
    mark = _decimal_mark(column, record, found.numerals, present)
    values = np.where(present, found.numerals.values(mark == ","), np.nan)
    if _holds_truths(record):
        truths = present & column.rows_with(Kind.TRUTH)
        values[truths] = [word.lower() in TRUE for word in column.text(truths)]
    if record.spellings:
        _refuse(column, present & ~np.isin(values, [0, 1]) & column.rows_with(Kind.NUMBER), "words for yes and no")

    is_unread = present & np.isnan(values)
    has_other_mark = is_unread & ~np.isnan(found.numerals.any_value())
    _refuse(column, has_other_mark, f"numbers with the decimal mark {mark!r}", "Correct it, or give --decimal.")
    if not is_declared:
        _refuse(column, is_unread, "numbers", "Correct it, or give --missing VALUE.")

    is_number = ~np.isnan(values)
    cell_signs = signs(column.table.grid.spellings.take(column.cells))
    units = np.where(is_number, np.where(found.units == "", cell_signs, found.units), "")
    before = f"numbers in {record.unit!r}" if record.unit else "numbers without a unit"
    known_units = record.unit.split() or [""]
    _refuse(column, ~np.isin(units, ["", *known_units]), before)
    if not np.isin(units, known_units).any():
        _refuse(column, is_number & (values != 0), before)
    check_one_scale(column, values, units, record.unit, is_declared)
    return values


def _decimal_mark(column: TextColumn, record: ColumnType, numerals: Numerals, present: np.ndarray) -> str:
    """The user's, or the only one that the cells allow, or else the record's. Failing that, the file must show it."""
    table = column.table
    kinds = np.bitwise_or.reduce(numerals.kind[present], initial=0)
    is_in_doubt = kinds & Kind.AMBIGUOUS_SEPARATOR and not kinds & (Kind.POINT | Kind.COMMA)
    if table.request.decimal:
        return table.request.decimal
    if not is_in_doubt:
        shown = [mark for mark, kind in ((".", Kind.POINT), (",", Kind.COMMA)) if kinds & kind]
        return shown[0] if len(shown) == 1 else record.decimal or "."

    numeric = ~table.having(Kind.TEXT) & ~table.named(table.roles.categorical)
    ambiguous = present & (numerals.kind & Kind.AMBIGUOUS_SEPARATOR > 0)
    if record.decimal:
        if _belies_the_record(column, record, ambiguous, numeric):
            _refuse(column, ambiguous, f"numbers with the decimal mark {record.decimal!r}", "Give --decimal.")
        return record.decimal
    has_point, has_comma = ((numeric & table.having(kind)).any() for kind in (Kind.POINT, Kind.COMMA))
    if has_point == has_comma:
        _refuse(column, ambiguous, "no decimal mark or separator between thousands", "Give --decimal.")
    return "," if has_comma else "."


def _belies_the_record(column: TextColumn, record: ColumnType, ambiguous: np.ndarray, numeric: np.ndarray) -> bool:
    """Whether cells such as 3.750 may now have the other decimal mark, by themselves or by the file's other columns."""
    table = column.table
    same, other = (Kind.POINT, Kind.COMMA) if record.decimal == "." else (Kind.COMMA, Kind.POINT)
    has_other_mark = {name for name, one in table.request.types.items() if one.decimal not in ("", record.decimal)}
    if (numeric & table.having(same)).any():
        return False
    if (numeric & table.having(other) & ~table.named(has_other_mark)).any():
        return True
    is_grouped = any(record.decimal not in text for text in column.text(ambiguous))
    if is_grouped:
        return schema.THOUSANDS not in record.notation.split()
    return record.decimal == "." and table.request.separator == ";"
