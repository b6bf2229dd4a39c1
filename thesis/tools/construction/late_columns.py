"""A date after the cut-off shows that its record was written to later. This finds what else may have been.

Such a column is hidden until that date has passed: in the records where it is late, and in those where it is missing.
If it were hidden only where the date is late, its absence would tell that the date will come.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from thesis.tables.errors import listed
from thesis.tools.construction.arrays import dates_of
from thesis.tools.construction.grains import grain_of
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, describe, full_name
from thesis.tools.construction.records import AGE, ASIDE, DUE, SECONDS_PER_DAY, Categories, Types, convert
from thesis.tools.construction.times import EARLIEST_ZONE, ages, is_known

_OVERWRITTEN = re.compile(r"(?i)(^|[\W_])(last|latest|recent)|updat|modif|chang|edited|refresh|synced")
_NEVER = np.timedelta64(50 * 365, "D")  # after the cut-off: a date such as 9999-12-31 says that there is no end yet
_LEAST_OPEN = 10  # records without the date, which show what a record holds before it is filled in
_LEAST_LATE = 30  # records. With fewer, those whose date has passed are examined too
_MOST_VALUES = 64  # of a column, which are examined one by one
_LIFT = 10  # a value marks the date if it is so many times as frequent with it as without it, or the reverse
_LEVEL = 1e-3  # the chance that any value of a column does so by luck
_DETERMINED = 0.99  # the correlation of a number that was computed from the date


def add_grains(tables: JoinedTables, types: dict[str, Types]) -> None:
    """Complete, in place, the records of the dates by which no table is cut."""
    for table, columns in types.items():
        for name, column_type in columns.items():
            if column_type.kind != AGE or name == tables.layout.times.get(table):
                continue
            grain = grain_of(tables.frames[table][name], tables.times(table, name), column_type, tables.usual_months)
            if bool(column_type.zone) != bool(tables.time_types[MAIN].zone):  # it may be in any zone
                grain = grain._replace(span=max(grain.span, SECONDS_PER_DAY) + EARLIEST_ZONE)
            columns[name] = column_type._replace(grain=grain)


def hide_late_columns(tables: JoinedTables, types: dict[str, Types]) -> Iterator[str]:
    """Set `known_with` in the `types`, with a sentence for each column of dates that has late ones."""
    layout = tables.layout
    for table, columns in types.items():
        for name in [name for name, column_type in columns.items() if column_type.kind == AGE]:
            if name != layout.times.get(table):
                yield from _hide_with_date(tables, types, table, name)
        link = layout.links.get(table)
        if link is not None and link.lookup and table in layout.times and table not in layout.dating:
            yield from _hide_with_lookup(tables, types, table)
    for table, link in layout.links.items():  # what a hidden key looks up is hidden too
        hidden_keys = [types[link.parent][name] for name in link.parent_key if name in types[link.parent]]
        for date in {date for key in hidden_keys for date in key.known_with if date[0] != table}:
            _hide(types[table], list(types[table]) if link.lookup else [], date)


def _hide(columns: Types, names: list[str], date: tuple[str, str]) -> None:
    for name in names:
        columns[name] = columns[name]._replace(known_with=(*columns[name].known_with, date))


def _suspects(tables: JoinedTables, types: dict[str, Types], table: str) -> list[str]:
    """The columns that have no time of their own, and that the user has not vouched for."""
    suspects = []
    for name, column_type in types[table].items():
        is_time = _holds_times(tables, table, name)
        if not is_time and column_type.kind != ASIDE and full_name(table, name) not in tables.timeless:
            suspects.append(name)
    return suspects


def _hide_with_date(tables: JoinedTables, types: dict[str, Types], table: str, name: str) -> Iterator[str]:
    located = tables.locate(table)
    positions = located.positions[table]
    dates = dates_of(tables, table, name, located)
    is_open = (positions >= 0) & (np.isnat(dates.times) | (dates.times > dates.cutoffs + _NEVER))
    is_dated = (positions >= 0) & ~is_open
    is_late = is_dated & ~is_known(*dates, types[table][name], tables.layout)
    if not is_late.any():
        return
    is_surely_late = (is_late & (dates.times > dates.cutoffs)).any()
    finding = f"{describe(table, name)} has {is_late.sum():,} dates that are after their row's cut-off, or may be"
    if_due = f"If they were set in advance, give timeless= or --timeless {full_name(table, name)}"
    if _OVERWRITTEN.search(name):
        raise ValueError(
            f"{finding}. It seems to be overwritten, so even its absence would tell of the future. "
            f"Leave it out, with any column that changed when it did. {if_due}."
        )

    suspects = _suspects(tables, types, table)
    open_records = np.unique(positions[is_open])
    if len(open_records) >= _LEAST_OPEN:
        ended = np.unique(positions[is_late if is_late.sum() >= _LEAST_LATE else is_dated])
        marking = _marking(tables, table, suspects, ended, open_records)
        hidden = [other for other in suspects if other in marking or _is_computed(tables, table, other, name, ended)]
    elif table in tables.timeless or (table == MAIN and not is_surely_late):
        hidden = []
    elif table == MAIN and suspects:
        raise ValueError(
            f"{finding}, and nothing shows whether {listed(suspects)} were filled in with them. "
            f"Leave it out, with any column that was. {if_due}."
        )
    else:
        hidden = suspects
    _hide(types[table], hidden, (table, name))
    yield f"{finding}, and they count as missing. {if_due}.{_about_hidden(table, hidden)}"


def _hide_with_lookup(tables: JoinedTables, types: dict[str, Types], lookup: str) -> Iterator[str]:
    """The key of a later event, such as a refund, tells that it will come."""
    link = tables.layout.links[lookup]
    if not tables.n_late[lookup]:
        return
    located = tables.locate(lookup)
    positions = np.unique(located.positions[link.parent])
    positions = positions[positions >= 0]
    has_key = tables.frames[link.parent][list(link.parent_key)].notna().all(axis=1).to_numpy()[positions]
    suspects = _suspects(tables, types, link.parent)
    hidden = [name for name in suspects if name in link.parent_key]
    if np.sum(~has_key) >= _LEAST_OPEN:
        others = [name for name in suspects if name not in hidden]
        hidden += _marking(tables, link.parent, others, positions[has_key], positions[~has_key])
    _hide(types[link.parent], hidden, (lookup, tables.layout.times[lookup]))
    if len(hidden) > len(link.parent_key):
        yield f"Some rows of {lookup!r} are dated after the cut-off.{_about_hidden(link.parent, hidden)}"


def _about_hidden(table: str, hidden: list[str]) -> str:
    if not hidden:
        return ""
    return (
        f" What may have been filled in with them is missing until they have passed: {listed(hidden)}. "
        f"List a column that was known before in the same way, as {full_name(table, hidden[0])}."
    )


def _marking(tables: JoinedTables, table: str, names: list[str], ended: np.ndarray, unended: np.ndarray) -> list[str]:
    """The columns with a value that tells the records that have `ended` from the others nearly for certain."""
    marking = []
    for name in names:
        values = tables.frames[table][name].iloc[np.r_[ended, unended]]
        column = convert(values, tables.types[table][name], describe(table, name))
        codes = column.codes if isinstance(column, Categories) else pd.factorize(column)[0]
        if _has_mark(codes + 1, len(ended)):  # to be missing is a value too
            marking.append(name)
    return marking


def _has_mark(codes: np.ndarray, n_ended: int) -> bool:
    """`codes` number the values, and the first `n_ended` are of the records that have ended."""
    totals = np.bincount(codes)
    in_ended = np.bincount(codes[:n_ended], minlength=len(totals))
    frequent = np.argsort(-totals, kind="stable")[:_MOST_VALUES]
    # A column that is filled in with many different values is marked by not having the usual one.
    totals = np.r_[totals[frequent], len(codes) - totals[frequent]]
    in_ended = np.r_[in_ended[frequent], n_ended - in_ended[frequent]]
    for counts, size in ((in_ended, n_ended), (totals - in_ended, len(codes) - n_ended)):
        is_lifted = counts / size > _LIFT * (totals - counts) / (len(codes) - size)
        chances = hypergeom.sf(counts[is_lifted] - 1, len(codes), totals[is_lifted], size)
        if (chances < _LEVEL / len(totals)).any():
            return True
    return False


def _is_computed(tables: JoinedTables, table: str, name: str, date: str, ended: np.ndarray) -> bool:
    """Whether a number follows from the date, or from the time between another date and it, as a duration does."""
    numbers = convert(tables.frames[table][name].iloc[ended], tables.types[table][name], describe(table, name))
    if isinstance(numbers, Categories) or len(ended) < _LEAST_OPEN:
        return False
    ends = tables.times(table, date)[ended]
    starts = [np.full(len(ends), ends[0])]
    for other in tables.types[table]:
        if other != date and _holds_times(tables, table, other):
            starts.append(tables.times(table, other)[ended])
    spans = pd.DataFrame([ages(start, ends, tables.layout) for start in starts]).T
    correlations = spans.assign(numbers=numbers).corr(min_periods=_LEAST_OPEN).numbers.drop("numbers")
    return bool((correlations.abs() > _DETERMINED).any())


def _holds_times(tables: JoinedTables, table: str, name: str) -> bool:
    return tables.types[table][name].kind in (AGE, DUE) or name == tables.layout.time_columns.get(table)
