"""The arguments of `RelatedTables`, which documents them, checked and put in one form."""

from collections.abc import Collection, Mapping
from typing import Any

from thesis.common.schema import KINDS, ColumnType
from thesis.common.spelling import nearest
from thesis.tools.construction.frames import Frames, as_frame, column_in
from thesis.tools.construction.layout import MAIN, Columns, Layout, Link, describe, full_name, names
from thesis.tools.construction.records import Types


def checked_frames(main: Any, related: Any) -> Frames:
    is_by_name = isinstance(related, Mapping) and all(isinstance(name, str) and name for name in related)
    if not is_by_name or not related:
        raise ValueError('related must be a dictionary of tables by name, such as {"orders": orders}.')
    frames = {MAIN: as_frame(main, "The main table")}
    for name, table in related.items():
        frames[name] = as_frame(table, f"The table {name!r}")
    return frames


def checked_types(frames: Frames, types: Any) -> dict[str, Types]:
    """The types that are given, with an entry for every table."""
    checked: dict[str, Types] = {table: {} for table in frames}
    if types is None:
        return checked
    usage = 'types must hold a ColumnType for each table and column, as in {"orders": table.types}.'
    if not isinstance(types, Mapping):
        raise ValueError(usage)
    for given_name, columns in types.items():
        table = MAIN if given_name is None else given_name
        if table != MAIN:
            _check_is_related(frames, table, "types")
        if not isinstance(columns, Mapping):
            raise ValueError(usage)
        for name, column_type in columns.items():
            if not isinstance(column_type, ColumnType):
                raise ValueError(usage)
            if column_type.kind not in KINDS:
                raise ValueError(f"The kind of {name!r} must be one of {', '.join(KINDS)}, not {column_type.kind!r}.")
            checked[table][str(name)] = column_type
    return checked


def checked_links(frames: Frames, key: Columns, foreign_key: Any, links: Any, lookups: Any) -> dict[str, Link]:
    """Each related table's link to its parent, with parents before their children."""
    links = _parents_by_table(frames, links, "links")
    lookups = _parents_by_table(frames, lookups, "lookups")
    related = _related(frames)
    direct = [table for table in related if table not in links and table not in lookups]
    foreign_keys = _columns_by_table(frames, foreign_key, "foreign_key", direct)

    unordered = {}
    for table in related:
        pair = lookups.get(table, links.get(table, (None, key)))
        is_pair = isinstance(pair, list | tuple) and len(pair) == 2
        if not is_pair or (table in links and table in lookups):
            raise ValueError(f"The table {table!r} needs one pair (parent table, its column), in links or in lookups.")
        parent = MAIN if pair[0] is None else pair[0]
        parent_key = names(pair[1])
        table_key = names(foreign_keys.get(table, parent_key))
        unordered[table] = Link(parent, parent_key, table_key, lookup=table in lookups)
        _check_link(table, unordered[table], related)
    return _parents_first(unordered)


def _check_link(table: str, link: Link, related: list[str]) -> None:
    if link.parent not in (MAIN, *related):
        raise ValueError(f"{table!r} is joined to {link.parent!r}, which is not in {related}. None is the main table.")
    if len(link.key) != len(link.parent_key) or not link.key:
        raise ValueError(f"{describe(table, link.key)} cannot match {link.parent_key}: the numbers of columns differ.")


def _parents_first(links: dict[str, Link]) -> dict[str, Link]:
    waiting = dict(links)
    ordered = {}
    while waiting:
        ready = [table for table, link in waiting.items() if link.parent not in waiting]
        if not ready:
            raise ValueError(f"The tables {list(waiting)} are joined in a circle, which never reaches the main table.")
        for table in ready:
            ordered[table] = waiting.pop(table)
    return ordered


def checked_times(frames: Frames, time: Any, cutoff: Any, timeless: Collection[str]) -> dict[str, str]:
    """The time column of each related table that has one."""
    lacks_cutoff = time is not None and cutoff is None
    lacks_time = cutoff is not None and time is None and not timeless
    if lacks_cutoff or lacks_time:
        raise ValueError("Give both time (a column of the related tables) and cutoff (of the main one), or neither.")
    if cutoff is not None:
        column_in(frames, MAIN, str(cutoff))
    candidates = [table for table in _related(frames) if table not in timeless]
    times = _columns_by_table(frames, time, "time", candidates)
    return {table: str(column) for table, column in times.items()}


def checked_exact(frames: Frames, exact: Collection[str]) -> tuple[str, ...]:
    tables = (exact,) if isinstance(exact, str) else tuple(exact)
    for table in tables:
        _check_is_related(frames, table, "exact")
    return tables


def check_timeless(frames: Frames, layout: Layout, timeless: Collection[str]) -> None:
    known = _related(frames)
    for table, frame in frames.items():
        known += [full_name(table, name) for name in frame.columns]
    unknown = [str(name) for name in timeless if name not in known]
    if unknown:
        name = min(unknown)
        raise ValueError(f"timeless names {name!r}, which is no table or TABLE.COLUMN. {nearest(name, known)}")
    timed = [table for table in timeless if table in layout.times]
    if timed:
        raise ValueError(f"The table {min(timed)!r} cannot both have a time and be timeless.")


def check_column_names(frames: Frames, layout: Layout) -> None:
    """Refuse a column named TABLE.COLUMN in a table whose records gain the columns of TABLE."""
    for table in layout.queried:
        if not layout.visible(table):
            continue
        for name in frames[table].columns:
            source, _ = layout.source(table, name)
            if source != table:
                raise ValueError(f"{describe(table, name)} could be mistaken for a joined table's. Rename it.")


def _related(frames: Frames) -> list[str]:
    return [table for table in frames if table != MAIN]


def _check_is_related(frames: Frames, table: Any, parameter: str) -> None:
    related = _related(frames)
    if table not in related:
        raise ValueError(f"{parameter} names {table!r}, but the related tables are {related}.")


def _by_table(frames: Frames, given: Mapping[str, Any], parameter: str) -> dict[str, Any]:
    for table in given:
        _check_is_related(frames, table, parameter)
    return dict(given)


def _parents_by_table(frames: Frames, given: Any, parameter: str) -> dict[str, Any]:
    if not given:
        return {}
    if not isinstance(given, Mapping):
        raise ValueError(f'{parameter} must be a dictionary, such as {{"lines": ("orders", "order")}}.')
    return _by_table(frames, given, parameter)


def _columns_by_table(frames: Frames, given: Any, parameter: str, candidates: list[str]) -> dict[str, Any]:
    """A dictionary as it is, or the columns `given` for those of the `candidates` that have them.

    If no table has them, they go to every candidate, so that the first is later refused by name.
    """
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return _by_table(frames, given, parameter)
    wanted = set(names(given))
    holders = [table for table in candidates if wanted <= set(frames[table].columns)]
    return dict.fromkeys(holders or candidates, given)
