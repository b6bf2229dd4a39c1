"""The ways in which a fact from after the cut-off can get past it. Each is refused or named, with its remedy."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.records import AGE, is_zoned

if TYPE_CHECKING:
    from thesis.tools.construction.relations import RelatedTables

_LEAST_PERIODS = 3  # distinct dates, all on the first of a month, that show records to be dated by the month
_LEAST_COMPACT = 10  # distinct numbers, all valid as dates such as 970103, that cannot be so by chance


def full_name(table: str, column: str) -> str:
    """As `timeless` names a column."""
    return column if table == MAIN else f"{table}.{column}"


def doubts(tables: "RelatedTables", about_same_day: bool) -> Iterator[str]:
    layout = tables.layout
    if layout.cutoff is None:
        return
    for table in (MAIN, *layout.links):
        uncut = table != MAIN and table not in layout.times and table not in tables.timeless
        remedy = f"Name its time with time= or --time {table}.COLUMN, or say that it has none with timeless= or "
        remedy += f"--timeless {table}."
        for name, count in _late_dates(tables, table):
            late = f"{describe(table, name)} has {count:,} dates after their row's cut-off"
            if uncut:
                raise ValueError(f"{late}, and the table is not cut. {remedy}")
            yield (
                f"{late}. They were not known then, so they count as missing; ignore any column that was filled in "
                f"with them. If they were set in advance, give timeless= or --timeless {full_name(table, name)}."
            )
        if uncut:
            yield f"The table {table!r} is not cut, so records from after the cut-off would leak in. {remedy}"
        if table in layout.times:
            yield from _about_time(tables, table, about_same_day)


def _reached(tables: "RelatedTables", table: str, name: str, cut: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """A column's times in the records that the rows reach, and the row of each."""
    owner, positions = tables.positions(table, cut=cut)
    found = positions[table] >= 0
    return tables.times(table, name)[positions[table][found]], owner[found]


def _late_dates(tables: "RelatedTables", table: str) -> Iterator[tuple[str, int]]:
    for name, own in tables.own_types(table).items() if tables.layout.dated else ():
        if own.kind == AGE and name != tables.layout.times.get(table):
            times, rows = _reached(tables, table, name)
            if count := int(np.sum(times > tables.cutoffs[rows])):
                yield name, count


def _about_time(tables: "RelatedTables", table: str, about_same_day: bool) -> Iterator[str]:
    name, cutoff, dated = tables.layout.times[table], str(tables.layout.cutoff), tables.layout.dated
    label, (times, rows) = describe(table, name), _reached(tables, table, name)
    limits, whole = tables.cutoffs[rows], pd.Series(tables.times(table, name)).dropna().unique()
    if not dated:
        compact = whole[:1000].astype(np.int64).astype(str)
        form = "%Y%m%d" if len(compact) and len(compact[0]) == 8 else "%y%m%d"
        valid = pd.to_datetime(compact, format=form, errors="coerce").notna() & (whole[:1000] > 100_000)
        if len(whole) >= _LEAST_COMPACT and valid.all():
            yield (
                f"{label} holds numbers such as {compact[0]}, which look like dates. As numbers they give wrong ages: "
                f"convert them and the cut-off with pandas.to_datetime(column, format={form!r})."
            )
        coarse, same_day = not (whole % 1).any(), times == limits
    else:
        if is_zoned(tables.column(table, name)) != is_zoned(tables.column(MAIN, cutoff)):
            yield (
                f"{label} and the cut-off {cutoff!r} do not both have a time zone. The one without is taken to be in "
                "UTC; if it is local time, later records may leak in. Give both their zone, as with dt.tz_localize."
            )
        whole = np.asarray(whole)
        monthly = len(whole) >= _LEAST_PERIODS and (whole == whole.astype("datetime64[M]")).all()
        if monthly and (count := np.sum(times == limits.astype("datetime64[M]"))):
            yield (
                f"{label} gives months, and {count:,} records are of the cut-off's own month. If they cover all of "
                "it, they leak: date each by the day on which it was complete."
            )
            return
        coarse, same_day = (whole == whole.astype("datetime64[D]")).all(), times == limits.astype("datetime64[D]")
    if about_same_day and coarse and same_day.any():
        yield (
            f"{label} has no time of day, and {same_day.sum():,} records are dated on their cut-off's own day. They "
            "count, but may have come after it. Leave them out with same_day=False or --same-day drop, or confirm "
            "them with same_day=True or --same-day keep."
        )
