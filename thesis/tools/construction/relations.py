"""A main table and its related tables, joined by keys and cut at a time."""

import copy
import warnings
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from thesis.common import schema
from thesis.common.pickling import public_in
from thesis.common.schema import CATEGORY, DATE, NUMBER, ColumnType
from thesis.common.spelling import nearest
from thesis.tools.construction import cutoffs, keys
from thesis.tools.construction.layout import MAIN, Columns, Layout, describe, linked, names
from thesis.tools.construction.records import AGE, DUE, SECONDS_PER_DAY, Records, Types, convert, is_zoned, type_of
from thesis.tools.core.notices import SelectionWarning


class UnmatchedKeysWarning(UserWarning):
    """Records whose key is not in the main table, or whose time is missing, are left out."""


@public_in("thesis.construction")
class RelatedTables:
    """A main table with a row for each example, and tables of records that point to it, or to each other, by a key.

    It is indexed like the main table's rows, so scikit-learn's splitters, searches and pipelines take it as X.

    Parameters
    ----------
    main : DataFrame
        Without the target. Its columns, but for the key and the cut-off, compete with the constructed features.
    related : dict of DataFrames
        By name, as features and SQL will call them.
    key : str or list of str
        The main table's key. A key may repeat only with different cut-offs.
    foreign_key : str, list of str or dict, optional
        The columns that hold the key in the related tables, or in each by name. By default they have the key's names.
    time : str or dict, optional
        The column that dates a record, in every related table that has it, or in each by name.
    cutoff : str, optional
        With `time`: the main table's column after which a record does not count for that row. Queries then see each
        date as its age at the cut-off. Both hold dates, or both numbers.
    links : dict, optional
        For a table that points to another related table, that parent and its key: `{"lines": ("orders", "order")}`.
    lookups : dict, optional
        For a table that describes what a parent's column names: `{"products": ("lines", "product")}`. The parent's
        records gain its columns. The parent None is the main table.
    timeless : list of str, optional
        What is known whatever the cut-off: tables that have no time, and dates that were set in advance, such as
        "invoices.due". A date of the main table goes by its own name.
    same_day : bool, optional
        Whether records dated on the day of the cut-off count. By default they do, with a warning if they lack a time
        of day, since they may then have come after it.

    Examples
    --------
    >>> customers = pd.DataFrame({"id": [1, 2, 3], "age": [34, 51, 27]})
    >>> orders = pd.DataFrame({"id": [1, 1, 3], "amount": [20.0, 55.0, 8.0]})
    >>> RelatedTables(customers, {"orders": orders}, key="id")[:2]
    RelatedTables(2 rows; orders: 2 records)
    """

    def __init__(
        self,
        main: pd.DataFrame,
        related: Mapping[str, pd.DataFrame],
        key: Columns,
        *,
        foreign_key: Columns | Mapping[str, Columns] | None = None,
        time: str | Mapping[str, str] | None = None,
        cutoff: str | None = None,
        links: Mapping[str, tuple[str | None, Columns]] | None = None,
        lookups: Mapping[str, tuple[str | None, Columns]] | None = None,
        timeless: Collection[str] = (),
        same_day: bool | None = None,
    ) -> None:
        if not isinstance(related, Mapping) or not related or not all(isinstance(n, str) and n for n in related):
            raise ValueError('related must be a dictionary of tables by name, such as {"orders": orders}.')
        if (time is None) != (cutoff is None) and (cutoff is None or not timeless):
            raise ValueError(
                "Give both time (a column of the related tables) and cutoff (of the main one), or neither."
            )
        self.main = as_frame(main, "The main table")
        self.related = {name: as_frame(table, f"The table {name!r}") for name, table in related.items()}
        self.timeless = {timeless} if isinstance(timeless, str) else set(timeless)
        self._frames, self._rows = {MAIN: self.main, **self.related}, np.arange(len(self.main))
        self._types: dict[str, Types] = {}  # filled when first asked for, and shared with every part
        links, lookups = self._by_table(links or {}, "links", []), self._by_table(lookups or {}, "lookups", [])
        direct = [name for name in related if name not in links and name not in lookups]
        tree = linked(list(related), names(key), self._by_table(foreign_key, "foreign_key", direct), links, lookups)
        timed = self._by_table(time, "time", [name for name in related if name not in self.timeless])
        cutoff = None if cutoff is None else str(cutoff)
        dated = cutoff is not None and schema.type_of(self.column(MAIN, cutoff)).kind != NUMBER
        times = {name: str(column) for name, column in timed.items()}
        self.layout = Layout(names(key), tree, cutoff, times, dated, same_day is None or bool(same_day))
        self._check_names()
        self._cutoffs = np.zeros(len(self.main)) if cutoff is None else self.times(MAIN, cutoff)
        self._key_codes = self._checked_key()
        self._record_times = {name: self.times(name, column) for name, column in times.items()}
        self._joins: dict[str, keys.Join] = {}
        for name, link in tree.items():
            sides = self._columns(link.parent, link.theirs), self._columns(name, link.own)
            self._joins[name], said = keys.join(name, link, *sides)
            if name in times and (undated := np.isnan(self._record_times[name]).sum()):
                said.append(f"{undated:,} of the records of {name!r} have no time, and are left out.")
            for message in said:
                warnings.warn(message, UnmatchedKeysWarning, stacklevel=2)
        for doubt in cutoffs.doubts(self, same_day is None):
            warnings.warn(doubt, SelectionWarning, stacklevel=2)

    def __len__(self) -> int:
        return len(self.main)

    @property
    def shape(self) -> tuple[int, int]:
        return self.main.shape

    def __getitem__(self, rows: Any) -> Self:
        """Some rows of the main table, by position or mask. The related tables are shared."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        part = copy.copy(self)
        part.main, part._rows = self.main.iloc[rows], self._rows[rows]
        return part

    def __repr__(self) -> str:
        tables = "; ".join(f"{name}: {self.count_records(name):,} records" for name in self.related)
        return f"RelatedTables({len(self):,} rows; {tables})"

    @property
    def whole(self) -> Self:
        """With all the rows of the main table, of which these may be a part."""
        whole = copy.copy(self)
        whole.main, whole._rows = self._frames[MAIN], np.arange(len(self._cutoffs))
        return whole

    @property
    def subjects(self) -> np.ndarray:
        """A number from 0 for each row, shared by rows with one key."""
        return pd.factorize(self._key_codes[self._rows])[0]

    @property
    def cutoffs(self) -> np.ndarray:
        return self._cutoffs[self._rows]

    def count_records(self, table: str) -> int:
        """How many records of a related table the rows reach, before or after their cut-offs."""
        parent = self.layout.links[table].parent
        return int(self._joins[table].sizes(self.positions(parent, cut=False)[1][parent]).sum())

    def compare_keys(self, table: str) -> str:
        """A sentence that shows some keys of each side, for when they do not match."""
        link = self.layout.links[table]
        return keys.compare(table, link, self._columns(link.parent, link.theirs), self._columns(table, link.own))

    def kinds(self) -> dict[str, dict[str, str]]:
        """For each table, the kind of each column that queries may read."""
        return {table: {name: own.kind for name, own in types.items()} for table, types in self.types().items()}

    def types(self) -> dict[str, Types]:
        """As `kinds`, with what else it takes to read each column again."""
        found = {}
        for table in self.layout.queried:
            found[table] = self.own_types(table).copy()
            for other in self.layout.visible(table):
                found[table] |= {f"{other}.{name}": own for name, own in self.own_types(other).items()}
        return found

    def own_types(self, table: str) -> Types:
        """Of one table, without the columns that it gains from others. Keys are no features."""
        if table not in self._types:
            layout, below = self.layout, [link for link in self.layout.links.values() if link.parent == table]
            hidden = {*(layout.row if table == MAIN else layout.links[table].own)}
            hidden |= {name for link in below if not link.lookup for name in link.theirs}
            types = {name: type_of(column) for name, column in self._frames[table].items() if name not in hidden}
            for name, own in types.items():
                if own.kind == DATE and layout.dated:
                    types[name] = ColumnType(DUE if cutoffs.full_name(table, name) in self.timeless else AGE)
                elif any(name in link.theirs for link in below):
                    types[name] = ColumnType(CATEGORY, missing=("",))
            self._types[table] = types | ({layout.times[table]: ColumnType(AGE)} if table in layout.times else {})
        return self._types[table]

    def forms(self) -> dict[str, dict[str, str]]:
        """For each table, the columns that a database may hold in a form of their own, as `dialects` names it."""
        found: dict[str, dict[str, str]] = {}
        for table, frame in self._frames.items():
            for name, column in frame.items():
                own = self.own_types(table).get(name, ColumnType(DATE))
                if own.kind in (DATE, AGE, DUE) and is_zoned(column):
                    found.setdefault(table, {})[name] = "zoned"
                elif own.kind == NUMBER and column.head(100).dropna().isin([0, 1]).all():
                    found.setdefault(table, {})[name] = "truth"
        return found

    def clock(self, table: str) -> tuple[str, int] | None:
        """What orders a table's records, as `Query.clock`: its time, that of a table above it, or its first date."""
        for step in reversed(self.layout.path(table)):
            if step in self.layout.times and step in (table, *self.layout.visible(table)):
                return ("" if step == table else f"{step}.") + self.layout.times[step], -1
        dates = [(name, own.kind) for name, own in self.types()[table].items() if own.kind in (DATE, AGE)]
        return (dates[0][0], 1 if dates[0][1] == DATE else -1) if dates and table != MAIN else None

    def records(self, table: str, types: Types) -> Records:
        """These columns of the records that count for each row."""
        (owner, positions), found = self.positions(table, self.layout.visible(table)), {}
        for name, own in types.items():
            source, column = self.layout.source(table, name)
            if own.kind in (AGE, DUE):
                found[name] = self._ages(_taken(self.times(source, column), positions[source]), owner, own.kind)
            else:
                values = _taken(self.column(source, column).array, positions[source])
                found[name] = convert(pd.Series(values), own, describe(source, column))
        return Records(found, owner, len(self))

    def positions(
        self, table: str, others: Collection[str] = (), cut: bool = True
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each record's row, and its position in each table above it or in `others`. A failed look-up gives -1."""
        owner, found = np.arange(len(self)), {MAIN: self._rows}
        for step in dict.fromkeys([*self.layout.path(table), *others]):
            link = self.layout.links[step]
            place, matches = self._joins[step].matches(found[link.parent])
            if cut and step in self._record_times:
                known = self.is_known(self._record_times[step][matches], owner[place])
                place, matches = place[known], matches[known]
            if link.lookup:
                found[step] = np.full(len(owner), -1)
                found[step][place] = matches
            else:
                owner, found = owner[place], {name: at[place] for name, at in found.items()} | {step: matches}
        return owner, found

    def is_known(self, times: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Whether each time had come by the cut-off of its row."""
        limits = self.cutoffs[rows]
        if self.layout.same_day:
            return times <= limits
        return times < (limits.astype("datetime64[D]") if self.layout.dated else limits)

    def _ages(self, times: np.ndarray, owner: np.ndarray, kind: str) -> np.ndarray:
        ends = np.array([self.cutoffs[owner], times])
        ages = np.subtract(*np.floor(schema.seconds_since_1970(ends))) if self.layout.dated else np.subtract(*ends)
        ages = ages / SECONDS_PER_DAY if self.layout.dated else ages
        return ages if kind == DUE else np.where(self.is_known(times, owner), ages, np.nan)

    def column(self, table: str, name: str) -> pd.Series:
        """A whole column, also of the rows that this part of the main table lacks."""
        if name not in self._frames[table].columns:
            where = "The main table" if table == MAIN else f"The table {table!r}"
            raise ValueError(f"{where} has no column {name!r}. {nearest(name, self._frames[table].columns)}")
        return self._frames[table][name]

    def times(self, table: str, name: str) -> np.ndarray:
        """A whole column as dates in UTC, or as numbers if the cut-off is one."""
        column, label = self.column(table, name), describe(table, name)
        if self.layout.dated:
            return schema.as_dates(column, label)
        if column.notna().any() and schema.type_of(column).kind != NUMBER:
            raise ValueError(f"{label} must hold numbers, since the cut-off does.")
        return convert(column, ColumnType(NUMBER), label)

    def _columns(self, table: str, columns: Collection[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self.column(table, name).array for name in columns})

    def _by_table(self, given: Any, parameter: str, candidates: list[str]) -> dict[str, Any]:
        """A dictionary as it is, or the name of a column for those of the `candidates` that have it."""
        if given is None:
            return {}
        if isinstance(given, Mapping):
            if unknown := [name for name in given if name not in self.related]:
                raise ValueError(f"{parameter} names {unknown[0]!r}, but the related tables are {list(self.related)}.")
            return dict(given)
        if parameter in ("links", "lookups"):
            raise ValueError(f'{parameter} must be a dictionary, such as {{"lines": ("orders", "order")}}.')
        holders = [name for name in candidates if set(names(given)) <= set(self.related[name].columns)]
        return dict.fromkeys(holders or candidates, given)  # with no holder, `column` will raise

    def _check_names(self) -> None:
        columns = [(table, name) for table, frame in self._frames.items() for name in frame.columns]
        known = [*self.related, *(cutoffs.full_name(*column) for column in columns)]
        for name in sorted(map(str, self.timeless.difference(known))):
            raise ValueError(f"timeless names {name!r}, which is no table or TABLE.COLUMN. {nearest(name, known)}")
        for table in sorted(self.timeless.intersection(self.layout.times)):
            raise ValueError(f"The table {table!r} cannot both have a time and be timeless.")
        for table, name in columns if any(map(self.layout.visible, self.layout.queried)) else ():
            if table in self.layout.queried and self.layout.source(table, name)[0] != table:
                raise ValueError(f"{describe(table, name)} could be mistaken for a joined table's. Rename it.")

    def _checked_key(self) -> np.ndarray:
        key = self._columns(MAIN, self.layout.key)
        for name, missing in self._columns(MAIN, self.layout.row).isna().sum().items():
            if missing:
                raise ValueError(f"{describe(MAIN, str(name))} is missing in {missing:,} of its rows.")
        keys.refuse_rounded(MAIN, key)
        codes = keys.key_codes(key, key[:0])[0]
        if (repeated := pd.DataFrame({"key": codes, "cutoff": self._cutoffs}).duplicated()).any():
            what = "a key" if self.layout.cutoff is None else "a key with the same cut-off"
            raise ValueError(
                f"{describe(MAIN, self.layout.key)} repeats {what} in {repeated.sum():,} of its rows: "
                f"{keys.examples(key[repeated])}. Keep one row for each key, or give each a cut-off of its own."
            )
        return codes


def _taken(values: Any, positions: np.ndarray) -> Any:
    """The position -1 gives a missing value. Whole numbers that may be long codes do not become floats for it."""
    if not (positions < 0).any():
        return values.take(positions)
    values = values.astype(object) if values.dtype.kind in "iu" else values
    return pd.api.extensions.take(values, positions, allow_fill=True)


def as_frame(table: Any, label: str) -> pd.DataFrame:
    """A pandas or polars table as a DataFrame whose columns have distinct names that are text."""
    if not schema.is_frame(table):
        raise ValueError(f"{label} must be a DataFrame, not a {type(table).__name__}.")
    frame = schema.as_pandas(table)
    for name in () if frame is table else frame.select_dtypes("float64"):
        if frame[name].abs().max() >= 2**53:  # whole numbers beside a null have been rounded on the way
            frame[name] = pd.Series(pa.array(table[name]).to_pylist(), dtype=object)
    own = [str(name) for name in frame.columns.tolist()]
    if len(set(own)) < len(own):
        raise ValueError(f"{label} has more than one column named {Counter(own).most_common(1)[0][0]!r}.")
    if own != frame.columns.tolist():
        frame = frame.copy(deep=False)
        frame.columns = pd.Index(own)
    return frame
