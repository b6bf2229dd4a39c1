"""The ways in which a fact from after the cut-off can get past it. Each is refused or named, with its remedy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.compact_dates import compact_format
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, describe, full_name
from thesis.tools.construction.records import AGE

_LEAST_PERIODS = 3  # distinct dates, all on the first of a month, that show records to be dated by the month


class _TimeColumn(NamedTuple):
    """One column of times."""

    label: str  # which starts a sentence about it
    column: np.ndarray  # all its values
    counted: np.ndarray  # its values in the records that count for the rows
    cutoffs: np.ndarray  # of the row of each of those records


def possible_leaks(tables: JoinedTables, about_same_day: bool) -> Iterator[str]:
    """A sentence on each possible leak. Records of the cut-off's day are named only if `about_same_day`."""
    if tables.layout.cutoff is None:
        return
    yield from _about_late_dates(tables, MAIN)
    for table in tables.layout.links:
        if table not in tables.layout.times and table not in tables.timeless:
            yield _about_uncut_table(tables, table)
        else:
            yield from _about_late_dates(tables, table)
        if table in tables.layout.times:
            yield from _about_time(tables, table, about_same_day)


def _time_column(tables: JoinedTables, table: str, name: str) -> _TimeColumn:
    column = tables.times(table, name)
    records = tables.locate(table)
    positions = records.positions[table]
    found = positions >= 0
    cutoffs = tables.cutoffs[records.owner[found]]
    return _TimeColumn(describe(table, name), column, column[positions[found]], cutoffs)


def _late_dates(tables: JoinedTables, table: str) -> Iterator[tuple[str, str]]:
    """Each column with dates after the cut-off in records that count, and the start of a sentence on it."""
    if not tables.layout.dated:
        return
    for name, column_type in tables.types[table].items():
        if column_type.kind == AGE and name != tables.layout.times.get(table):
            times = _time_column(tables, table, name)
            n_late = np.sum(times.counted > times.cutoffs)
            if n_late:
                yield name, f"{times.label} has {n_late:,} dates after their row's cut-off"


def _about_late_dates(tables: JoinedTables, table: str) -> Iterator[str]:
    for name, finding in _late_dates(tables, table):
        yield (
            f"{finding}. They were not known then, so they count as missing; ignore any column that "
            "was filled in with them. If they were set in advance, give timeless= or "
            f"--timeless {full_name(table, name)}."
        )


def _about_uncut_table(tables: JoinedTables, table: str) -> str:
    """A table without a time may leak. One that holds a late date does, and is refused."""
    remedy = (
        f"Name its time with time= or --time {table}.COLUMN, "
        f"or say that it has none with timeless= or --timeless {table}."
    )
    first_late = next(_late_dates(tables, table), None)
    if first_late:
        _, finding = first_late
        raise ValueError(f"{finding}, and the table is not cut. {remedy}")
    return f"The table {table!r} is not cut, so records from after the cut-off would leak in. {remedy}"


def _about_time(tables: JoinedTables, table: str, about_same_day: bool) -> Iterator[str]:
    """Say so if the column by which a table is cut may be in another zone, or is too coarse to cut exactly."""
    times = _time_column(tables, table, tables.layout.times[table])
    distinct = np.asarray(pd.Series(times.column).dropna().unique())
    if tables.layout.dated:
        yield from _about_zones(tables, table)
        n_same_month = _count_in_same_month(times, distinct)
        if n_same_month:
            yield (
                f"{times.label} gives months, and {n_same_month:,} records are of the cut-off's own month. "
                "If they cover all of it, they leak: date each by the day on which it was complete."
            )
            return
        are_whole_days = (distinct == distinct.astype("datetime64[D]")).all()
        cutoff_days = times.cutoffs.astype("datetime64[D]")
    else:
        yield from _about_compact_dates(times.label, distinct)
        are_whole_days = not (distinct % 1).any()
        cutoff_days = times.cutoffs

    n_same_day = np.sum(times.counted == cutoff_days)
    if about_same_day and are_whole_days and n_same_day:
        yield (
            f"{times.label} has no time of day, and {n_same_day:,} records are dated on their cut-off's "
            "own day. They count, but may have come after it. Leave them out with same_day=False or "
            "--same-day drop, or confirm them with same_day=True or --same-day keep."
        )


def _about_zones(tables: JoinedTables, table: str) -> Iterator[str]:
    time = tables.layout.times[table]
    cutoff = tables.layout.time_columns[MAIN]
    if bool(tables.types[table][time].zone) != bool(tables.types[MAIN][cutoff].zone):
        yield (
            f"{describe(table, time)} and the cut-off {cutoff!r} do not both have a time zone. "
            "The one without is taken to be in UTC; if it is local time, later records may leak in. "
            "Give both their zone, as with dt.tz_localize."
        )


def _count_in_same_month(times: _TimeColumn, distinct: np.ndarray) -> int:
    """How many records are dated by the month of their cut-off, if the column gives only months."""
    if len(distinct) < _LEAST_PERIODS or (distinct != distinct.astype("datetime64[M]")).any():
        return 0
    return int(np.sum(times.counted == times.cutoffs.astype("datetime64[M]")))


def _about_compact_dates(label: str, distinct: np.ndarray) -> Iterator[str]:
    if date_format := compact_format(distinct):
        yield (
            f"{label} holds numbers such as {int(distinct[0])}, which look like dates. As numbers they give "
            "wrong ages: convert them and the cut-off with "
            f"pandas.to_datetime(column, format={date_format!r})."
        )
