"""`RelatedTables`: a main table and its related tables, as a user gives them."""

import copy
import warnings
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from thesis.common.pickling import Versioned, public_in
from thesis.common.schema import ColumnType
from thesis.tools.construction import arguments
from thesis.tools.construction.column_types import is_dated
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, Columns, Layout, layout_from, names
from thesis.tools.construction.records import types_as_plain_data, types_from


class UnmatchedKeysWarning(UserWarning):
    """Records whose key is not in the main table, or whose time is missing, are left out."""


class _Rows:
    """Some rows of joined tables. A pickle holds only the arguments and the rows, and joins them again."""

    def _hold(self, joined: JoinedTables, main: pd.DataFrame) -> None:
        self._joined = joined
        self.main = main
        self.related = {name: frame for name, frame in joined.frames.items() if name != MAIN}

    def __copy__(self) -> Self:
        """Without this, a copy would be made as a pickle is, by joining again."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        joined = self._joined
        of_subclass = {name: value for name, value in vars(self).items() if name not in ("_joined", "main", "related")}
        return {
            "attributes": of_subclass,
            "frames": joined.frames,
            "layout": joined.layout.as_plain_data(),
            "timeless": sorted(joined.timeless),
            "types": types_as_plain_data(joined.given_types),
            "rows": joined.rows,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state["attributes"])
        frames = state["frames"]
        layout = layout_from(**state["layout"])
        given_types = types_from(state["types"])
        whole = JoinedTables(frames, layout, set(state["timeless"]), given_types, left_out=[])
        self._hold(whole.take(state["rows"]), frames[MAIN].iloc[state["rows"]])


@public_in("thesis.construction")
class RelatedTables(Versioned, _Rows):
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
        The column with each main row's cut-off. Only records whose `time` is known to be before it count for that
        row. Queries then see each date as its age at the cut-off. Both hold dates, or both numbers.
    links : dict, optional
        For a table that points to another related table, that parent and its key: `{"lines": ("orders", "order")}`.
    lookups : dict, optional
        For a table that describes what a parent's column names: `{"products": ("lines", "product")}`. The parent's
        records gain its columns. The parent None is the main table.
    timeless : list of str, optional
        What is known whatever the cut-off: tables that have no time, and columns that were set in advance, such as
        "invoices.due". A column of the main table goes by its own name. Any other table without a time takes its
        parent's, unless it is a look-up table. Failing that, `fit` refuses it.
    same_day : bool, optional
        True says that records dated on the cut-off's day, and not after it, came before it. False drops all of that
        day. By default, only those count whose time of day shows that they were earlier.
    exact : list of str, optional
        Tables whose times are exact though they are regular, such as payments on the first of each month. Otherwise
        such a time is taken for its whole period, and counts from the end of that.
    types : dict, optional
        For tables that `read_table` has read, their `types`: `{None: customers.types, "orders": orders.types}`.
        The table None is the main one. A column that is not listed is typed by its values. `to_sql` then reads
        each column as its file writes it.

    Examples
    --------
    >>> import pandas as pd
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
        exact: Collection[str] = (),
        types: Mapping[Any, Mapping[str, ColumnType]] | None = None,
    ) -> None:
        frames = arguments.checked_frames(main, related)
        given_types = arguments.checked_types(frames, types)
        timeless = {timeless} if isinstance(timeless, str) else set(timeless)
        cutoff = None if cutoff is None else str(cutoff)
        layout = Layout(
            key=names(key),
            times=arguments.checked_times(frames, time, cutoff, timeless),
            links=arguments.checked_links(frames, key, foreign_key, links, lookups),
            cutoff=cutoff,
            dated=cutoff is not None and is_dated(frames[MAIN][cutoff], given_types[MAIN].get(cutoff)),
            same_day=None if same_day is None else bool(same_day),
            exact=arguments.checked_exact(frames, exact),
        )
        arguments.check_timeless(frames, layout, timeless)
        arguments.check_column_names(frames, layout)

        left_out: list[str] = []
        try:
            joined = JoinedTables(frames, layout, timeless, given_types, left_out)
        finally:  # the records that one join leaves out may explain why the next fails
            for message in left_out:
                warnings.warn(message, UnmatchedKeysWarning, stacklevel=2)
        self._hold(joined, frames[MAIN])

    def __len__(self) -> int:
        return len(self.main)

    @property
    def shape(self) -> tuple[int, int]:
        """That of the main table."""
        return self.main.shape

    def __getitem__(self, rows: Any) -> Self:
        """Some rows of the main table, by position or mask. The related tables are shared."""
        places = np.atleast_1d(np.arange(len(self))[rows])
        part = copy.copy(self)
        part._hold(self._joined.take(places), self.main.iloc[places])
        return part

    def __repr__(self) -> str:
        counts = [f"{name}: {self._joined.count_records(name):,} records" for name in self.related]
        return f"RelatedTables({len(self):,} rows; {'; '.join(counts)})"


def joined_of(tables: RelatedTables) -> JoinedTables:
    """The joined tables behind the public face."""
    return tables._joined


def holding(tables: RelatedTables, joined: JoinedTables) -> RelatedTables:
    """The same face before other joined tables, which have the same rows."""
    twin = copy.copy(tables)
    twin._hold(joined, tables.main)
    return twin
