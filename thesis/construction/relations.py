"""A main table and its related tables, joined by a key."""

import copy
import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from thesis.common.spelling import nearest
from thesis.construction.records import AGE, SECONDS_PER_DAY, Records, Types, convert
from thesis.core import schema
from thesis.core.schema import NUMBER, ColumnType, type_of

MAIN = ""  # the main table's name, which no related table may take


class UnmatchedKeysWarning(UserWarning):
    """Records whose key is not in the main table, or whose time is missing, are left out."""


class Layout(NamedTuple):
    """How the tables are joined."""

    key: str
    foreign_keys: dict[str, str]  # of each related table
    cutoff: str | None
    times: dict[str, str]  # of the related tables that have a time column
    dated: bool  # whether times are dates, and not numbers


class RelatedTables:
    """A main table with a row for each example, and tables of records that point to it by a key.

    It is indexed like the main table's rows, so scikit-learn's splitters, searches and pipelines take it as X.

    Parameters
    ----------
    main : DataFrame
        Without the target. Its columns, but for the key and the cut-off, compete with the constructed features.
    related : dict of DataFrames
        By name, as features and SQL will call them.
    key : str
        The main table's key. A key may repeat only with different cut-offs.
    foreign_key : str or dict, optional
        The column that holds the key in the related tables, or in each by name. By default it is `key` too.
    time : str or dict, optional
        The column that dates a record, in every related table that has it, or in each by name.
    cutoff : str, optional
        With `time`: the main table's column after which a record does not count for that row. Queries then see the
        time column as the record's age at the cut-off. Both hold dates, or both numbers.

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
        key: str,
        *,
        foreign_key: str | Mapping[str, str] | None = None,
        time: str | Mapping[str, str] | None = None,
        cutoff: str | None = None,
    ) -> None:
        if not isinstance(related, Mapping) or not related or not all(isinstance(n, str) and n for n in related):
            raise ValueError('related must be a dictionary of tables by name, such as {"orders": orders}.')
        if (time is None) != (cutoff is None):
            raise ValueError(
                "Give both time (a column of the related tables) and cutoff (of the main one), or neither."
            )
        self.main = as_frame(main, "The main table")
        self.related = {name: as_frame(table, f"The table {name!r}") for name, table in related.items()}
        key, cutoff = str(key), None if cutoff is None else str(cutoff)
        foreign_keys = dict.fromkeys(related, key) | self._by_table(foreign_key, "foreign_key")
        dated = cutoff is not None and type_of(self._column(MAIN, cutoff)).kind != NUMBER
        self.layout = Layout(key, foreign_keys, cutoff, self._by_table(time, "time"), dated)
        self._key_codes, keys = pd.factorize(self._complete(key))
        self._cutoffs = np.zeros(len(self.main))
        if cutoff is not None:
            self._complete(cutoff)
            self._cutoffs = self._times(MAIN, cutoff)
        self._refuse_repeats()
        self._record_times = {name: self._times(name, column) for name, column in self.layout.times.items()}
        self._joins = {name: self._join(name, pd.Index(keys)) for name in self.related}

    def __len__(self) -> int:
        return len(self.main)

    @property
    def shape(self) -> tuple[int, int]:
        return self.main.shape

    def __getitem__(self, rows: Any) -> Self:
        """Some rows of the main table, by position or mask. The related tables are shared."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        part = copy.copy(self)
        part.main = self.main.iloc[rows]
        part._key_codes = self._key_codes[rows]
        part._cutoffs = self._cutoffs[rows]
        return part

    def __repr__(self) -> str:
        tables = "; ".join(f"{name}: {self.count_records(name):,} records" for name in self.related)
        return f"RelatedTables({len(self):,} rows; {tables})"

    def count_records(self, table: str) -> int:
        """How many records of a related table have the rows' keys, before or after their cut-offs."""
        return int(np.diff(self._joins[table][1])[self._key_codes].sum())

    def compare_keys(self, table: str) -> str:
        """A sentence that shows some keys of each side, for when they do not match."""
        theirs, ours = self._column(table, self.layout.foreign_keys[table]), self.main[self.layout.key]
        return (
            f"{describe(table, theirs.name)} holds {_examples(theirs)}; the main table's key holds {_examples(ours)}."
        )

    def kinds(self) -> dict[str, dict[str, str]]:
        """For each table, the kind of each column that queries may read."""
        return {table: {name: own.kind for name, own in types.items()} for table, types in self.types().items()}

    def types(self) -> dict[str, Types]:
        """As `kinds`, with what else it takes to read each column again."""
        layout, found = self.layout, {}
        for table, frame in {MAIN: self.main, **self.related}.items():
            hidden = (layout.key, layout.cutoff) if table == MAIN else (layout.foreign_keys[table],)
            found[table] = {
                name: ColumnType(AGE) if name == layout.times.get(table) else type_of(column)
                for name, column in frame.items()
                if name not in hidden
            }
        return found

    def records(self, table: str, types: Types) -> Records:
        """These columns of the records that count for each row."""
        owner = positions = np.arange(len(self))
        if table != MAIN:
            owner, positions = self._positions(table)
        found = {}
        for name, own in types.items():
            if own.kind == AGE:
                found[name] = self._ages(table, name, owner, positions)
            else:
                found[name] = convert(self._column(table, name).iloc[positions], own, describe(table, name))
        return Records(found, owner, len(self))

    def _positions(self, table: str) -> tuple[np.ndarray, np.ndarray]:
        """For each record that counts: its row, and its position in the related table."""
        if table not in self.related:
            raise ValueError(f"The related table {table!r}, which was given to fit, is missing.")
        order, start = self._joins[table]
        sizes = np.diff(start)[self._key_codes]
        owner = np.repeat(np.arange(len(self)), sizes)
        positions = order[np.arange(len(owner)) + (start[self._key_codes] - (np.cumsum(sizes) - sizes))[owner]]
        if table in self._record_times:
            known = self._record_times[table][positions] <= self._cutoffs[owner]
            return owner[known], positions[known]
        return owner, positions

    def _ages(self, table: str, name: str, owner: np.ndarray, positions: np.ndarray) -> np.ndarray:
        cutoffs, times = self._cutoffs[owner], self._record_times[table][positions]
        if not self.layout.dated:
            return cutoffs - times
        return np.subtract(*np.floor(schema.seconds_since_1970(np.array([cutoffs, times])))) / SECONDS_PER_DAY

    def _by_table(self, given: str | Mapping[str, str] | None, parameter: str) -> dict[str, str]:
        if given is None:
            return {}
        if isinstance(given, Mapping):
            if unknown := [name for name in given if name not in self.related]:
                raise ValueError(f"{parameter} names {unknown[0]!r}, but the related tables are {list(self.related)}.")
            return {name: str(column) for name, column in given.items()}
        holders = [name for name, table in self.related.items() if str(given) in table.columns]
        return dict.fromkeys(holders or self.related, str(given))  # with no holder, `_column` will raise

    def _column(self, table: str, name: str) -> pd.Series:
        frame = self.main if table == MAIN else self.related[table]
        if name not in frame.columns:
            where = "The main table" if table == MAIN else f"The table {table!r}"
            raise ValueError(f"{where} has no column {name!r}. {nearest(name, frame.columns)}")
        return frame[name]

    def _complete(self, name: str) -> pd.Series:
        column = self._column(MAIN, name)
        if missing := column.isna().sum():
            raise ValueError(f"{describe(MAIN, name)} is missing in {missing:,} of its rows.")
        return column

    def _times(self, table: str, name: str) -> np.ndarray:
        column, label = self._column(table, name), describe(table, name)
        if self.layout.dated:
            return schema.as_dates(column, label)
        if column.notna().any() and type_of(column).kind != NUMBER:
            raise ValueError(f"{label} must hold numbers, since the cut-off does.")
        return convert(column, ColumnType(NUMBER), label)

    def _refuse_repeats(self) -> None:
        repeated = pd.DataFrame({"key": self._key_codes, "cutoff": self._cutoffs}).duplicated().to_numpy()
        if repeated.any():
            examples = _examples(self.main[self.layout.key][repeated])
            what = "a key" if self.layout.cutoff is None else "a key with the same cut-off"
            raise ValueError(
                f"{describe(MAIN, self.layout.key)} repeats {what} in {repeated.sum():,} of its rows: {examples}. "
                "Keep one row for each key, or give each a cut-off of its own."
            )

    def _join(self, table: str, keys: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """The records of key k are at the positions order[start[k] : start[k + 1]]."""
        column = self._column(table, self.layout.foreign_keys[table])
        codes = keys.get_indexer(column)
        known = column.dropna()
        if (
            len(keys)
            and len(known)
            and (codes < 0).all()
            and isinstance(keys[0], str) != isinstance(known.iloc[0], str)
        ):
            raise ValueError(f"No key matches. {self.compare_keys(table)} Give both the same type.")
        if unmatched := np.sum(codes < 0):
            message = (
                f"{unmatched:,} of the {len(column):,} records of {table!r} have a key that is missing or not in the "
                f"main table, and are left out: {_examples(column[codes < 0])}."
            )
            if len(column) > 1 and column.is_unique:
                message += f" If {column.name!r} is the records' own identifier, name the key with foreign_key."
            warnings.warn(message, UnmatchedKeysWarning, stacklevel=3)
        if table in self._record_times and (undated := np.isnan(self._record_times[table]).sum()):
            message = f"{undated:,} of the records of {table!r} have no time, and are left out."
            warnings.warn(message, UnmatchedKeysWarning, stacklevel=3)
        return np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes + 1, minlength=len(keys) + 1))


def describe(table: str, column: Any) -> str:
    return f"The column {column!r} of " + ("the main table" if table == MAIN else repr(table))


def _examples(keys: pd.Series | pd.Index) -> str:
    distinct = keys.drop_duplicates()
    return ", ".join(map(repr, distinct.to_numpy(object)[:3].tolist())) + " and more" * (len(distinct) > 3)


def as_frame(table: Any, label: str) -> pd.DataFrame:
    """A pandas or polars table as a DataFrame whose columns have distinct names that are text."""
    if not schema.is_frame(table):
        raise ValueError(f"{label} must be a DataFrame, not a {type(table).__name__}.")
    table = schema.as_pandas(table)
    names = [str(name) for name in table.columns.tolist()]
    if len(set(names)) < len(names):
        raise ValueError(f"{label} has more than one column named {Counter(names).most_common(1)[0][0]!r}.")
    if names != table.columns.tolist():
        table = table.copy(deep=False)
        table.columns = pd.Index(names)
    return table
