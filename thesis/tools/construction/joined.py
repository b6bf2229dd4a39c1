"""The tables, joined and cut: which records count for each row of the main table.

This is settled once, for all rows. Any part of the rows then finds its records without another join.
"""

import copy
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType, Grain
from thesis.tools.construction import keys
from thesis.tools.construction.column_types import type_of_time, types_of_table
from thesis.tools.construction.frames import Frames, column_in, columns_in
from thesis.tools.construction.grains import grain_of
from thesis.tools.construction.layout import MAIN, Layout, describe, full_name
from thesis.tools.construction.records import AGE, DUE, Types
from thesis.tools.construction.times import is_known, read_times

# For the records of one table: their positions in that table, and in each table whose columns they gain.
# A look-up that found nothing has the position -1.
Positions = dict[str, np.ndarray]

_MOST_RECORDS = 0.5  # a look-up table that fewer of the records point to does not date their table


class Located(NamedTuple):
    """The records of one table that count for some rows. Those of one row are adjacent."""

    owner: np.ndarray  # the row of each record
    positions: Positions


class _Stored(NamedTuple):
    """`Located` for all rows, in less memory. Row i has the records from starts[i] to starts[i + 1]."""

    starts: np.ndarray
    positions: Positions


class JoinedTables:
    """Some `rows` of the main table, with their records. All else is shared with other parts of the rows.

    A sentence is added to `left_out` for each reason why records are left out, even if an error follows.
    """

    def __init__(
        self,
        frames: Frames,
        layout: Layout,
        timeless: Collection[str],
        given_types: dict[str, Types],
        left_out: list[str],
    ) -> None:
        self.frames = frames
        self.layout = layout
        self.timeless = timeless
        self.given_types = given_types
        self.rows = np.arange(len(frames[MAIN]))
        self.is_screened = False
        self._types: dict[str, Types] = {}

        self._times = {MAIN: np.zeros(len(self.rows))}  # of each record. The main table's are the cut-offs
        for table, name in layout.time_columns.items():
            self._times[table] = self._read_times(table, name)
        self.time_types: dict[str, ColumnType] = {}
        for table in sorted(layout.time_columns, key=lambda table: -len(frames[table])):  # the largest shows most
            self.time_types[table] = self._type_of_time(table)
        self._key_codes = self._checked_key_codes()

        joins = {table: self._join(table, left_out) for table in layout.links}
        self._uncut_counts = {table: self._count_uncut(table, joins) for table in layout.links}
        self._misspelt = {table: join.misspelt for table, join in joins.items()}
        self._n_keys_unmatched = {table: join.n_keys_if_none_match for table, join in joins.items()}
        self.layout = layout._replace(dating=self._dating_lookups(joins))
        self._cut_all(joins)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, places: np.ndarray) -> Self:
        """The rows at these places among `rows`."""
        part = copy.copy(self)
        part.rows = self.rows[places]
        return part

    def screened(self, types: dict[str, Types]) -> Self:
        """The same rows, with the types that `screening` has settled."""
        part = copy.copy(self)
        part._types = types
        part.is_screened = True
        return part

    def cut_as(self, layout: Layout, types: dict[str, Types]) -> Self:
        """The same rows, cut by the rules of a fit. New tables may be too small to show how coarse their times are."""
        part = self.screened(types)
        part.layout = self.layout._replace(same_day=layout.same_day, dating=layout.dating)
        part.time_types = {table: types[table][name] for table, name in layout.time_columns.items()}
        if layout.cutoff is not None and part._rules() != self._rules():
            part._cut_all({table: self._join(table, left_out=[]) for table in self.layout.links})
        return part

    def _rules(self) -> tuple[object, ...]:
        times = {table: (time.grain, time.zone) for table, time in self.time_types.items() if table != MAIN}
        return self.layout, times

    @property
    def types(self) -> dict[str, Types]:
        """Of the columns stored in each table. They are found on first use: `transform` needs none."""
        for table, frame in self.frames.items():
            if table not in self._types and not self.is_screened:
                given = self.given_types[table].copy()
                if table in self.time_types:
                    given[self.layout.time_columns[table]] = self.time_types[table]
                self._types[table] = types_of_table(table, frame, given, self.layout, self.timeless)
        return self._types

    @property
    def cutoffs(self) -> np.ndarray:
        """Each row's cut-off, or 0 if there is none."""
        return self._times[MAIN][self.rows]

    @property
    def subjects(self) -> np.ndarray:
        """A number from 0 for each row, shared by rows with one key."""
        return pd.factorize(self._key_codes[self.rows])[0]

    def holds_times(self, table: str, name: str) -> bool:
        """Whether a column is one that `times` reads."""
        return name == self.layout.time_columns.get(table) or self.types[table][name].kind in (AGE, DUE)

    def times(self, table: str, name: str) -> np.ndarray:
        """A whole column as dates in UTC, or as numbers if the cut-off is one."""
        if name == self.layout.time_columns.get(table):
            return self._times[table]
        return self._read_times(table, name)

    def locate(self, table: str) -> Located:
        """The records of a table that count for the rows. A look-up table's are those of its home."""
        stored = self._records[self.layout.home(table)]
        owner, members = keys.members_of(stored.starts, self.rows)
        positions = {name: of_all[members] for name, of_all in stored.positions.items()}
        return Located(owner, positions)

    def count_records(self, table: str) -> int:
        """How many records of a related table the rows reach, before or after their cut-offs."""
        return int(self._uncut_counts[table][self.rows].sum())

    def refuse_unused_tables(self) -> None:
        """Refuse a table of which no record counts for any row, among `rows` or not."""
        for table, link in self.layout.links.items():
            if len(self.frames[table]) == 0:
                raise ValueError(f"The table {table!r} has no records: all the bags are empty.")
            if not self._uncut_counts[table].any():
                raise ValueError(f"No key matches. {keys.compare(self.frames, table, link)}")
            self.refuse_wrong_keys(table)
            has_to_match = not link.lookup or table in self.layout.dating
            if table in self.layout.times and has_to_match and not self._n_known[table]:
                raise ValueError(f"Every record of {table!r} is dated after its row's cut-off, or may be.")

    def refuse_wrong_keys(self, table: str, least_keys: int = 1) -> None:
        """Refuse keys that are written in two ways; and no match at all, if each side has `least_keys`."""
        if self._n_keys_unmatched[table] >= least_keys:
            raise ValueError(f"No key matches. {keys.compare(self.frames, table, self.layout.links[table])}")
        if self._misspelt[table]:
            raise ValueError(self._misspelt[table])

    def _read_times(self, table: str, name: str) -> np.ndarray:
        return read_times(column_in(self.frames, table, name), self.layout, describe(table, name))

    def _type_of_time(self, table: str) -> ColumnType:
        name = self.layout.time_columns[table]
        column = self.frames[table][name]
        column_type = type_of_time(table, column, self.given_types[table].get(name), self.layout)
        grain = grain_of(column, self._times[table], column_type, self.usual_grain, table in self.layout.exact)
        return column_type._replace(grain=grain)

    @property
    def usual_grain(self) -> Grain:
        """The coarsest by which a related table is dated."""
        grains = [time.grain for table, time in self.time_types.items() if table != MAIN]
        return max(grains, key=lambda grain: (grain.months, grain.span), default=Grain())

    def _checked_key_codes(self) -> np.ndarray:
        """A number for each row's key, once the keys and cut-offs are known to tell the rows apart."""
        for name, column in columns_in(self.frames, MAIN, self.layout.row).items():
            n_missing = column.isna().sum()
            if n_missing:
                raise ValueError(f"{describe(MAIN, str(name))} is missing in {n_missing:,} of its rows.")
        key = columns_in(self.frames, MAIN, self.layout.key)
        keys.refuse_rounded(MAIN, key)
        codes, _ = keys.key_codes(key, key[:0])
        repeated = pd.DataFrame({"key": codes, "cutoff": self._times[MAIN]}).duplicated()
        if repeated.any():
            what = "a key" if self.layout.cutoff is None else "a key with the same cut-off"
            raise ValueError(
                f"{describe(MAIN, self.layout.key)} repeats {what} in {repeated.sum():,} of its rows: "
                f"{keys.some_of(key[repeated])}. Keep one row for each key, or give each a cut-off of its own."
            )
        return codes

    def _join(self, table: str, left_out: list[str]) -> keys.Join:
        join, unmatched = keys.join(self.frames, table, self.layout.links[table])
        if unmatched:
            left_out.append(unmatched)
        n_undated = np.isnan(self._times[table]).sum() if table in self.layout.times else 0
        if n_undated:
            left_out.append(f"{n_undated:,} of the records of {table!r} have no time, and are left out.")
        return join

    def _count_uncut(self, table: str, joins: dict[str, keys.Join]) -> np.ndarray:
        """How many records of a table each row reaches, whatever their times."""
        counts = np.ones(len(self.frames[table]), np.int64)
        for step in reversed(self.layout.path(table)):
            counts = joins[step].totals(counts)
        return counts

    def _dating_lookups(self, joins: dict[str, keys.Join]) -> tuple[str, ...]:
        """The look-up tables that give a time to every record, or to most of those that have no other.

        Any other tells of an event that only some records meet, such as a refund. To drop those would give it away.
        """
        layout = self.layout._replace(dating=())
        dating: list[str] = []
        for lookup in (table for table in layout.links if table in layout.times):
            home, link = layout.home(lookup), layout.links[lookup]
            is_vouched_for = any(full_name(link.parent, name) in self.timeless for name in link.parent_key)
            if not link.lookup or home == MAIN or is_vouched_for:
                continue
            has_time = ~np.isnan(self._times[lookup])
            for step in reversed(layout.path(lookup)[len(layout.path(home)) :]):
                has_time = joins[step].totals(has_time) > 0
            has_other_time = home in self.timeless or layout._replace(dating=tuple(dating)).is_cut(home)
            if has_time.all() or (not has_other_time and has_time.mean() > _MOST_RECORDS):
                dating.append(lookup)
        return tuple(dating)

    def _cut_all(self, joins: dict[str, keys.Join]) -> None:
        self._records: dict[str, _Stored] = {}
        self._n_known: dict[str, int] = {}  # of the matches in each table that has a time
        self.n_late: dict[str, int] = {}  # of those whose time has not passed
        self.n_doubtful: dict[str, int] = {}  # those among them that are not dated after the cut-off
        rows = np.arange(len(self.frames[MAIN]))
        self._descend(MAIN, Located(rows, {MAIN: rows}), joins)

    def _descend(self, table: str, records: Located, joins: dict[str, keys.Join]) -> None:
        """Store a table's records with their look-ups, and go on to the tables that point to them."""
        links = self.layout.links
        attached = [other for other, link in links.items() if self.layout.home(link.parent) == table]
        children = [other for other in attached if not links[other].lookup]

        for lookup in self.layout.lookups_of(table):
            places, matches = self._cut(lookup, joins[lookup], records)
            records.positions[lookup] = np.full(len(records.owner), -1)
            records.positions[lookup][places] = matches
            if lookup in self.layout.dating:
                positions = {name: of_all[places] for name, of_all in records.positions.items()}
                records = Located(records.owner[places], positions)
        starts = np.searchsorted(records.owner, np.arange(len(self.frames[MAIN]) + 1))
        narrowed = {name: _narrowed(positions) for name, positions in records.positions.items()}
        self._records[table] = _Stored(starts, narrowed)

        for child in children:
            places, matches = self._cut(child, joins[child], records)
            gained = [name for name in self.layout.visible(child) if name in records.positions]
            positions = {name: records.positions[name][places] for name in gained}
            positions[child] = matches
            self._descend(child, Located(records.owner[places], positions), joins)

    def _cut(self, table: str, join: keys.Join, parents: Located) -> tuple[np.ndarray, np.ndarray]:
        """The matches of the `parents` in a table that were known by their row's cut-off, as `Join.matches`."""
        places, matches = join.matches(parents.positions[self.layout.links[table].parent])
        if table not in self.layout.times:
            return places, matches
        cutoffs = self._times[MAIN][parents.owner[places]]
        times = self._times[table][matches]
        known = is_known(times, cutoffs, self.time_types[table], self.layout)
        self._n_known[table] = int(known.sum())
        self.n_late[table] = int(np.sum(~known & ~np.isnan(times)))
        self.n_doubtful[table] = int(np.sum((times <= cutoffs) & ~known))
        return places[known], matches[known]


def _narrowed(positions: np.ndarray) -> np.ndarray:
    """The positions as 32-bit integers, which take half the memory, if they fit."""
    fits = positions.max(initial=0) <= np.iinfo(np.int32).max
    return positions.astype(np.int32) if fits else positions
