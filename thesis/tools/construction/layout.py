"""How tables are joined: a tree whose root is the main table."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

MAIN = ""  # the main table's name, which no related table may take

Columns = str | Sequence[str]  # one name, or several that make a key together


class Link(NamedTuple):
    """A related table's columns `key` hold the values of its parent's columns `parent_key`."""

    parent: str
    parent_key: tuple[str, ...]
    key: tuple[str, ...]
    lookup: bool = False  # a record of the parent has at most one match, whose columns it gains


class Layout(NamedTuple):
    """The tree of tables, and the columns by which their records are cut."""

    key: tuple[str, ...]  # of the main table
    links: dict[str, Link]  # of each related table, with parents before their children
    cutoff: str | None  # a column of the main table
    times: dict[str, str]  # the time column of each related table that has one
    dated: bool  # whether times are dates, and not numbers
    same_day: bool | None  # whether the records of the cut-off's own day count. With None, those known to be earlier
    dating: tuple[str, ...] = ()  # the look-up tables whose time is also that of the records which point to them
    exact: tuple[str, ...] = ()  # the tables whose times stand for no period, however regular they are

    @property
    def row(self) -> list[str]:
        """The columns that identify a row of the main table: its key and its cut-off."""
        columns = self.key if self.cutoff is None else (*self.key, self.cutoff)
        return list(dict.fromkeys(columns))

    @property
    def queried(self) -> list[str]:
        """The tables that queries are about: all but the look-up tables."""
        return [MAIN, *(table for table, link in self.links.items() if not link.lookup)]

    @property
    def time_columns(self) -> dict[str, str]:
        """Like `times`, with the cut-off as the main table's time."""
        return {} if self.cutoff is None else {MAIN: self.cutoff, **self.times}

    def path(self, table: str) -> list[str]:
        """The tables from the main one, which is left out, down to this one."""
        if table == MAIN:
            return []
        return [*self.path(self.links[table].parent), table]

    def home(self, table: str) -> str:
        """The table itself or, for a look-up table, the one whose records gain its columns."""
        while table != MAIN and self.links[table].lookup:
            table = self.links[table].parent
        return table

    def lookups_of(self, table: str) -> list[str]:
        """The look-up tables whose columns a table's own records gain, with parents before their children."""
        return [other for other, link in self.links.items() if link.lookup and self.home(other) == table]

    def is_cut(self, table: str) -> bool:
        """Whether a related table has a time, or takes one from a table that it is joined to.

        A look-up table only describes a record, and may have been written at any time, so it takes none from above.
        """
        if table in self.times or any(table in self.path(lookup) for lookup in self.dating):
            return True
        link = self.links[table]
        return not link.lookup and self.home(link.parent) != MAIN and self.is_cut(self.home(link.parent))

    def cut_by(self, table: str) -> list[str]:
        """The tables in which a record must have a match to count: those of its path, and those that date them."""
        path = self.path(table)
        dating = [lookup for lookup in self.dating if self.home(lookup) in path]
        return [*path, *(step for lookup in dating for step in self.path(lookup))]

    def visible(self, table: str) -> list[str]:
        """The other tables whose columns a record has: those above it, and their look-up tables."""
        homes = {table, *(step for step in self.path(table) if not self.links[step].lookup)}
        return [other for other in self.links if other != table and self.home(other) in homes]

    def source(self, table: str, name: str) -> tuple[str, str]:
        """The table and the column behind a record's column. Another table's is named TABLE.COLUMN."""
        candidates = [other for other in self.visible(table) if name.startswith(f"{other}.")]
        if not candidates:
            return table, name
        source = max(candidates, key=len)
        return source, name.removeprefix(f"{source}.")

    def as_plain_data(self) -> dict[str, Any]:
        links = {table: tuple(link) for table, link in self.links.items()}
        return self._asdict() | {"links": links}


def layout_from(key: Columns, links: Mapping[str, Any], **rest: Any) -> Layout:
    """The inverse of `Layout.as_plain_data`, also after JSON has made lists of its tuples."""
    tree = {}
    for table, (parent, parent_key, table_key, lookup) in links.items():
        tree[table] = Link(parent, names(parent_key), names(table_key), lookup)
    layout = Layout(names(key), tree, **rest)
    return layout._replace(dating=tuple(layout.dating), exact=tuple(layout.exact))


def names(columns: Columns) -> tuple[str, ...]:
    """One name or several, as a tuple of text."""
    if isinstance(columns, list | tuple):
        return tuple(map(str, columns))
    return (str(columns),)


def full_name(table: str, column: str) -> str:
    """TABLE.COLUMN. A column of the main table goes by its name alone."""
    return column if table == MAIN else f"{table}.{column}"


def table_label(table: str) -> str:
    """How a table is called in the middle of a sentence."""
    return "the main table" if table == MAIN else repr(table)


def describe(table: str, columns: Columns) -> str:
    """The start of a sentence about a column, or about a key of several."""
    key = names(columns)
    subject = f"The column {key[0]!r}" if len(key) == 1 else f"The key {key}"
    return f"{subject} of {table_label(table)}"
