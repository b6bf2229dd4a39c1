"""How tables are joined: a tree whose root is the main table."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

MAIN = ""  # the main table's name, which no related table may take

Columns = str | Sequence[str]  # one name, or several that make a key together


class Link(NamedTuple):
    """A table's columns `own` hold the values of the columns `theirs` of its parent."""

    parent: str
    theirs: tuple[str, ...]
    own: tuple[str, ...]
    lookup: bool = False  # a record of the parent has at most one match, whose columns it gains


class Layout(NamedTuple):
    key: tuple[str, ...]
    links: dict[str, Link]  # of each related table, with parents before their children
    cutoff: str | None
    times: dict[str, str]  # of the related tables that have a time column
    dated: bool  # whether times are dates, and not numbers
    same_day: bool = True  # whether the records of the cut-off's own day count

    @property
    def row(self) -> list[str]:
        """The columns that identify a row of the main table."""
        return list(dict.fromkeys([*self.key, *([] if self.cutoff is None else [self.cutoff])]))

    @property
    def queried(self) -> list[str]:
        """The tables that queries are about: all but the look-up tables."""
        return [MAIN, *(table for table, link in self.links.items() if not link.lookup)]

    def path(self, table: str) -> list[str]:
        """The tables from the main one, which is left out, down to this one."""
        return [] if table == MAIN else [*self.path(self.links[table].parent), table]

    def home(self, table: str) -> str:
        """The table itself or, for a look-up table, the one whose records gain its columns."""
        return self.home(self.links[table].parent) if table != MAIN and self.links[table].lookup else table

    def visible(self, table: str) -> list[str]:
        """The other tables whose columns a record has: those above it, and the look-up tables of any of these."""
        homes = {table, *(step for step in self.path(table) if not self.links[step].lookup)}
        return [other for other in self.links if other != table and self.home(other) in homes]

    def source(self, table: str, name: str) -> tuple[str, str]:
        """The table and the column behind a record's column. That of another table is named TABLE.COLUMN."""
        other = max((other for other in self.visible(table) if name.startswith(f"{other}.")), key=len, default=None)
        return (table, name) if other is None else (other, name[len(other) + 1 :])

    def as_plain_data(self) -> dict[str, Any]:
        return self._asdict() | {"links": {table: tuple(link) for table, link in self.links.items()}}


def layout_from(key: Columns, links: Mapping[str, Any], **rest: Any) -> Layout:
    """From `Layout.as_plain_data`, also after JSON has made lists of its tuples."""
    own = {table: Link(up, names(theirs), names(own), lookup) for table, (up, theirs, own, lookup) in links.items()}
    return Layout(names(key), own, **rest)


def names(columns: Columns) -> tuple[str, ...]:
    return tuple(map(str, columns)) if isinstance(columns, list | tuple) else (str(columns),)


def describe(table: str, columns: Columns) -> str:
    """The start of a sentence about a column, or a key of several."""
    own = names(columns)
    what = f"The column {own[0]!r}" if len(own) == 1 else f"The key {own}"
    return f"{what} of " + ("the main table" if table == MAIN else repr(table))


def linked(
    tables: list[str],
    key: tuple[str, ...],
    foreign_keys: Mapping[str, Columns],
    links: Mapping[str, Any],
    lookups: Mapping[str, Any],
) -> dict[str, Link]:
    """Each table's link, parents first. `RelatedTables` documents the arguments."""
    waiting, found = {}, dict[str, Link]()
    for table in tables:
        given = lookups.get(table, links.get(table, (None, key)))
        if not isinstance(given, list | tuple) or len(given) != 2 or (table in links and table in lookups):
            raise ValueError(f"The table {table!r} needs one pair (parent table, its column), in links or in lookups.")
        parent, theirs = MAIN if given[0] is None else given[0], names(given[1])
        own = names(foreign_keys.get(table, theirs))
        if parent not in (MAIN, *tables):
            raise ValueError(f"{table!r} is joined to {parent!r}, which is not in {tables}. None is the main table.")
        if len(own) != len(theirs) or not own:
            raise ValueError(f"{describe(table, own)} cannot match {theirs}: the numbers of columns differ.")
        waiting[table] = Link(parent, theirs, own, table in lookups)
    while waiting:
        if not (ready := [table for table, link in waiting.items() if link.parent not in waiting]):
            raise ValueError(f"The tables {list(waiting)} are joined in a circle, which never reaches the main table.")
        found |= {table: waiting.pop(table) for table in ready}
    return found
