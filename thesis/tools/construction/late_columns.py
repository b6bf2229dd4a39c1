"""A date after the cut-off shows that its record was written to later. This finds what else may have been.

Such a column is hidden until that date has passed: in the records where it is late, and in those where it is missing.
If it were hidden only where the date is late, its absence would tell that the date will come.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from thesis.common.identifiers import has_word
from thesis.tables.errors import listed
from thesis.tools.construction.arrays import Dates, dates_of
from thesis.tools.construction.grains import grain_of
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, describe, full_name
from thesis.tools.construction.marks import LEAST_RECORDS, LIFT, has_mark, marks_the_end
from thesis.tools.construction.records import AGE, ASIDE, SECONDS_PER_DAY, Categories, Types, convert
from thesis.tools.construction.times import EARLIEST_ZONE, ages, is_known

_OVERWRITTEN = re.compile(r"last.*|latest|recent|updat.*|.*modif.*|chang.*|edit(ed)?|refresh.*|sync(ed)?|touched")
_DUE = re.compile(r"due|expir.*|deadline|matur.*|renew.*|scheduled|planned|promised|expected|estimated")
_ENTERED = re.compile(r"created|creation|entered|inserted|loaded|ingested|imported|reported|recorded|logged")
_EARLY = np.datetime64("1970-01-02")  # programs write the start of their own calendar for a date that is missing
_NEVER = np.timedelta64(50 * 365, "D")  # after the cut-off: a date such as 9999-12-31 says that there is no end yet
_FEW_ROWS = 0.1  # of the rows or records: so many late dates are strays, and the user is not asked about them
_LEAST_LATE = 30  # records. With fewer, those whose date has passed are examined too
_CERTAIN_LIFT = 50  # of a mark in another table, where a true cause of the end is more likely
_MOST_CORRELATED = 10_000  # records
_DETERMINED = 0.99  # the correlation of a number that was computed from the date


def add_grains(tables: JoinedTables, types: dict[str, Types]) -> None:
    """Complete, in place, the records of the dates by which no table is cut."""
    for table, columns in types.items():
        for name, column_type in columns.items():
            if column_type.kind != AGE or name == tables.layout.times.get(table):
                continue
            column, times = tables.frames[table][name], tables.times(table, name)
            grain = grain_of(column, times, column_type, tables.usual_grain, table in tables.layout.exact)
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
        for date in sorted({date for key in hidden_keys for date in key.known_with}):
            if link.lookup and date[0] != table:
                _hide(types[table], list(types[table]), date)


def _hide(columns: Types, names: list[str], date: tuple[str, str]) -> None:
    for name in names:
        columns[name] = columns[name]._replace(known_with=(*columns[name].known_with, date))


def _suspects(tables: JoinedTables, types: dict[str, Types], table: str) -> list[str]:
    """The columns that have no time of their own, and that the user has not vouched for."""
    suspects = []
    for name, column_type in types[table].items():
        is_time = tables.holds_times(table, name)
        if not is_time and column_type.kind != ASIDE and full_name(table, name) not in tables.timeless:
            suspects.append(name)
    return suspects


def _hide_with_date(tables: JoinedTables, types: dict[str, Types], table: str, name: str) -> Iterator[str]:
    located = tables.locate(table)
    positions = located.positions[table]
    dates = dates_of(tables, table, name, located)
    is_open = (positions >= 0) & _is_open(dates)
    is_dated = (positions >= 0) & ~is_open
    is_late = is_dated & ~is_known(*dates, types[table][name], tables.layout)
    if not is_late.any():
        return

    finding = f"{describe(table, name)} has {is_late.sum():,} dates that are after their row's cut-off, or may be"
    if_due = f"If they were set in advance, give timeless= or --timeless {full_name(table, name)}"
    remedy = f"Leave it out, with any column that was written with it. {if_due}."
    is_surely_late = (is_late & (dates.times > dates.cutoffs)).any()
    are_many = is_late.mean() > _FEW_ROWS
    is_overwritten = has_word(name, _OVERWRITTEN)
    if is_overwritten and (is_surely_late or are_many):
        raise ValueError(f"{finding}. It seems to be overwritten, so even its absence tells of the future. {remedy}")

    if table != MAIN and is_surely_late and has_word(name, _ENTERED):
        raise ValueError(
            f"{finding}. It seems to say when a record was entered, so those were not yet known. "
            f"Make it the table's time, with time= or --time {full_name(table, name)}. {if_due}."
        )
    _refuse_early_mark(describe(table, name), dates.times[is_dated])

    suspects = _suspects(tables, types, table)
    unended = np.unique(positions[is_open])
    if is_overwritten or has_word(name, _DUE):
        hidden = []
    elif len(unended) >= LEAST_RECORDS:  # they show what a record holds before its date is filled in
        ended = np.unique(positions[is_late if is_late.sum() >= _LEAST_LATE else is_dated])
        found = _marking(tables, table, suspects, ended, unended) + _computed(tables, table, suspects, name, ended)
        hidden = [other for other in suspects if other in found]
        yield from _hide_in_joined_tables(tables, types, table, name)
        _refuse_marked_rows(tables, types, table, name, located.owner[is_late], located.owner[is_open])
        _refuse_late_children(tables, table, name, positions[is_late], unended)
    elif table in tables.timeless or (table == MAIN and not is_surely_late):
        hidden = []
    elif table == MAIN and are_many:
        raise ValueError(f"{finding}. No row lacks it, so nothing shows what was written later. {remedy}")
    else:
        hidden = suspects
        _refuse_late_children(tables, table, name, positions[is_late], unended)
    _hide(types[table], hidden, (table, name))
    yield f"{finding}, and they count as missing. {if_due}.{_about_hidden(table, hidden)}"


def _refuse_early_mark(subject: str, dates: np.ndarray) -> None:
    """If an early date stands for none, a late one that is hidden would be told from it."""
    counts = pd.Series(dates[dates < _EARLY]).value_counts()
    if len(counts) and counts.iloc[0] >= max(LEAST_RECORDS, _FEW_ROWS * len(dates)):
        raise ValueError(
            f"{subject} seems to have {counts.index[0]:%Y-%m-%d} for no date, and so would show which dates are late. "
            "Make that value missing, as --missing VALUE does for a file."
        )


def _hide_in_joined_tables(tables: JoinedTables, types: dict[str, Types], table: str, name: str) -> Iterator[str]:
    """An order's lines may get a reason when the order gets its date of return."""
    for other in tables.layout.queried:
        if table not in tables.layout.visible(other):
            continue
        located = tables.locate(other)
        dates = dates_of(tables, table, name, located)
        is_open = _is_open(dates)
        is_late = ~is_open & ~is_known(*dates, types[table][name], tables.layout)
        late, unended = (np.unique(located.positions[other][chosen]) for chosen in (is_late, is_open))
        if min(len(late), len(unended)) < LEAST_RECORDS:
            continue
        keys = {key for link in tables.layout.links.values() if link.parent == other for key in link.parent_key}
        suspects = [suspect for suspect in _suspects(tables, types, other) if suspect not in keys]
        hidden = []
        for suspect in suspects:
            if has_mark(_converted(tables, other, suspect, np.r_[late, unended]), len(late), _CERTAIN_LIFT):
                hidden.append(suspect)
        _hide(types[other], hidden, (table, name))
        if hidden:
            yield f"{describe(table, name)} has dates after the cut-off.{_about_hidden(other, hidden)}"


def _is_open(dates: Dates) -> np.ndarray:
    return np.isnat(dates.times) | (dates.times > dates.cutoffs + _NEVER)


def _refuse_marked_rows(
    tables: JoinedTables, types: dict[str, Types], table: str, date: str, late: np.ndarray, unended: np.ndarray
) -> None:
    """The main table may have a status that follows the end of a record. `late` and `unended` are their rows."""
    late, unended = np.unique(late), np.setdiff1d(unended, late)
    if table == MAIN or min(len(late), len(unended)) < _LEAST_LATE:
        return
    positions = tables.rows[np.r_[late, unended]]
    for name in _suspects(tables, types, MAIN):
        is_hidden = types[MAIN][name].known_with
        if not is_hidden and has_mark(_converted(tables, MAIN, name, positions), len(late), _CERTAIN_LIFT):
            raise ValueError(
                f"{describe(MAIN, name)} tells which rows have a {date!r} of {table!r} after their cut-off, as if it "
                f"had been written then. Leave it out. If it was known before, give timeless= or --timeless {name}."
            )


def _refuse_late_children(tables: JoinedTables, table: str, name: str, late: np.ndarray, unended: np.ndarray) -> None:
    """Records that take their time from this table may have come with its late date, unless `unended` have such too."""
    layout = tables.layout
    for child, link in layout.links.items():
        is_dated_by_table = link.parent == table and not link.lookup and child not in layout.times
        if not is_dated_by_table or child in tables.timeless or set(layout.lookups_of(child)) & set(layout.dating):
            continue
        parents = tables.locate(child).positions[table]
        n_of_late, n_of_unended = (np.isin(parents, records).sum() for records in (late, unended))
        is_shown_earlier = len(unended) >= LEAST_RECORDS and LIFT * n_of_unended / len(unended) > n_of_late / len(late)
        if n_of_late and not is_shown_earlier:
            raise ValueError(
                f"The records of {child!r} have no time, and may have come with {name!r} of {table!r}, which is after "
                f"the cut-off for {n_of_late:,} of them. Name their time with time= or --time {child}.COLUMN. If they "
                f"came with their row of {table!r}, give timeless= or --timeless {child}."
            )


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
    if np.sum(~has_key) >= LEAST_RECORDS:
        others = [name for name in suspects if name not in hidden]
        hidden += _marking(tables, link.parent, others, positions[has_key], positions[~has_key])
    elif hidden and tables.layout.home(lookup) != MAIN and link.parent not in tables.timeless:
        hidden = suspects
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


def _converted(tables: JoinedTables, table: str, name: str, positions: np.ndarray) -> Categories | np.ndarray:
    return convert(tables.frames[table][name].iloc[positions], tables.types[table][name], describe(table, name))


def _marking(tables: JoinedTables, table: str, names: list[str], ended: np.ndarray, unended: np.ndarray) -> list[str]:
    positions = np.r_[ended, unended]
    return [name for name in names if marks_the_end(_converted(tables, table, name, positions), len(ended))]


def _computed(tables: JoinedTables, table: str, names: list[str], date: str, ended: np.ndarray) -> list[str]:
    """The numbers that follow from the date, or from the time between another date and it, as a duration does."""
    ended = ended[:: 1 + len(ended) // _MOST_CORRELATED]
    ends = tables.times(table, date)[ended]
    starts = [np.full(len(ends), ends[0])]
    for other in tables.types[table]:
        if other != date and tables.holds_times(table, other):
            starts.append(tables.times(table, other)[ended])
    spans = pd.DataFrame(np.transpose([ages(start, ends, tables.layout) for start in starts]))

    computed = []
    for name in names:
        numbers = _converted(tables, table, name, ended)
        if not isinstance(numbers, Categories):
            correlations = spans.assign(numbers=numbers).corr(min_periods=LEAST_RECORDS).numbers.drop("numbers")
            if (correlations.abs() > _DETERMINED).any():
                computed.append(name)
    return computed
