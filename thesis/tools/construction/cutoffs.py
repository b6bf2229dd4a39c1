"""Tables and times that cannot be cut safely. Each is refused, with its remedy."""

from collections.abc import Iterator

import numpy as np

from thesis.common.compact_dates import compact_format
from thesis.common.schema import Grain
from thesis.tools.construction.arrays import dates_of
from thesis.tools.construction.column_types import has_zone_in_part
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, describe, full_name
from thesis.tools.construction.records import AGE, SECONDS_PER_DAY


def check_times(tables: JoinedTables) -> None:
    """Refuse a table without a time, and times that cannot be compared with the cut-off."""
    layout = tables.layout
    for table in layout.links:
        if table not in layout.times and table not in tables.timeless:
            _check_table_without_time(tables, table)
    for table, name in layout.time_columns.items():
        if not layout.dated:
            _check_numbers(tables, table, name)
        elif has_zone_in_part(tables.frames[table][name]):
            raise ValueError(f"{describe(table, name)} has a time zone in some cells only. Give all of them theirs.")
        else:
            refuse_one_zone(tables, table)


def _check_table_without_time(tables: JoinedTables, table: str) -> None:
    remedy = (
        f"Name its time with time= or --time {table}.COLUMN. If all of it was known before any cut-off, "
        f"say so with timeless= or --timeless {table}."
    )
    for name, column_type in tables.types[table].items():
        if column_type.kind == AGE:
            dates = dates_of(tables, table, name, tables.locate(table))
            if n_late := np.sum(dates.times > dates.cutoffs):
                finding = f"{describe(table, name)} has {n_late:,} dates after their row's cut-off"
                raise ValueError(f"{finding}, and the table has no time of its own. {remedy}")
    if not tables.layout.is_cut(table):
        raise ValueError(f"The table {table!r} has no time, so what came after the cut-off would leak in. {remedy}")


def refuse_one_zone(tables: JoinedTables, table: str) -> None:
    """Refuse a table's time if only it or only the cut-off has a time zone."""
    if bool(tables.time_types[table].zone) != bool(tables.time_types[MAIN].zone) and len(tables.frames[table]):
        raise ValueError(
            f"{describe(table, tables.layout.times[table])} and the cut-off {tables.layout.cutoff!r} do not both have "
            "a time zone, so later records could leak in. Give both their zone: with dt.tz_localize, or in a file "
            "as in 2024-03-31T09:00+02:00."
        )


def _check_numbers(tables: JoinedTables, table: str, name: str) -> None:
    """Numbers that spell dates give wrong ages, and those that count days do not show when a month ends."""
    if table == MAIN:
        return
    times = np.r_[tables.times(table, name), tables.cutoffs]
    distinct = np.unique(times[~np.isnan(times)])
    if date_format := compact_format(distinct):
        raise ValueError(
            f"{describe(table, name)} holds numbers such as {int(distinct[0])}, which spell dates. Make dates of "
            f"them and of the cut-off, as with pandas.to_datetime(column, format={date_format!r})."
        )
    if tables.time_types[table].grain.months:
        raise ValueError(
            f"{describe(table, name)} holds numbers that stand for months, and a month counts only from its end. "
            "Make dates of them and of the cut-off, as with pandas.to_datetime(column, unit=..., origin=...)."
        )


def about_records_left_out(tables: JoinedTables) -> Iterator[str]:
    """A sentence for each table that loses records which are not themselves dated after the cut-off."""
    layout = tables.layout
    for table, n_doubtful in tables.n_doubtful.items():
        if not n_doubtful:
            continue
        subject = describe(table, layout.times[table])
        if period := _period_of(tables.time_types[table].grain, layout.dated):
            yield (
                f"{subject} seems to date records by their {period}, so each counts from the end of that, and "
                f"{n_doubtful:,} are left out. If the times are exact, give exact= or --exact {table}."
            )
        elif layout.same_day is None:
            yield (
                f"{subject} does not show that {n_doubtful:,} records came before their cut-off, so they are left "
                "out. If they did, give same_day=True or --same-day keep."
            )
    for lookup in layout.dating:
        home = layout.home(lookup)
        if tables.n_late[lookup] and layout._replace(dating=()).is_cut(home):
            link = layout.links[lookup]
            yield (
                f"{tables.n_late[lookup]:,} records of {home!r} point to a row of {lookup!r} that came after their "
                "cut-off, and are left out. If they were complete before it, give timeless= or "
                f"--timeless {full_name(link.parent, link.parent_key[0])}."
            )


def _period_of(grain: Grain, is_dated: bool) -> str | None:
    """The name of a period that was guessed from how regular the times are."""
    if grain.months:
        return {1: "month", 3: "quarter", 12: "year"}.get(grain.months, "period")
    if is_dated and grain.span > SECONDS_PER_DAY:
        return "week"
    is_at_noon = is_dated and grain.span == SECONDS_PER_DAY / 2
    was_converted = 0 in grain.midnights and len(grain.midnights) > 1
    return "day" if is_at_noon or was_converted else None
