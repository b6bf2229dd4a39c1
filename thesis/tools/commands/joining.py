"""The files of `thesis construct` and `thesis apply`, read and joined."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from thesis.common.schema import is_code
from thesis.tables.labels import as_keys
from thesis.tables.names import exact_matches, pattern_matches
from thesis.tables.reader import Table, TableError, column_named, read_table
from thesis.tables.request import Remark
from thesis.tools.commands import reading
from thesis.tools.commands.links import Plan, stem
from thesis.tools.construction.instances import INSTANCES
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.relations import RelatedTables

Options = dict[str, dict[str, list[str]]]  # for each table, `read_table`'s keywords that name columns


class Joined(NamedTuple):
    X: RelatedTables
    y: pd.Series | None
    groups: pd.Series | None
    main_name: str  # what the SQL calls the main table


def read_files(args: argparse.Namespace, files: dict[str, Path], plan: Plan, options: Options) -> dict[str, Table]:
    """The main file, and the related ones by name. Keys are read as they are written."""

    def read(table: str, split: Callable[[str], list[str]]) -> Table:
        own: dict[str, Any] = {"categorical": [], "keep": [], **options[table]}
        keys = [name for key in plan.keys_in(table) for name in split(key)]
        own["categorical"] = [*own["categorical"], *keys]
        own["keep"] = [*own["keep"], *keys, *filter(None, [plan.times.get(table)])]
        if table == MAIN:
            return reading.read(args, **own, records=not files)
        return read_table(files[table], **reading.dialect(args), **own, records=True)

    tables = {}
    for table, path in {MAIN: args.file, **files}.items():
        try:
            try:
                tables[table] = read(table, lambda key: key.split(","))
            except TableError:
                if not any("," in key for key in plan.keys_in(table)):
                    raise
                tables[table] = read(table, lambda key: [key])  # the comma is part of a column's name
        except TableError as error:
            if table == MAIN and not (files and any(options[MAIN].values())):
                raise
            raise TableError(f"In {path.name}: {error}\n{_advice(table, list(files))}") from error
        _mark_codes(tables[table], options[table].get("numeric", []))
    return tables


def _advice(table: str, related: list[str]) -> str:
    if table == MAIN:
        return f"An option names a column of a related table as {related[0]}.COLUMN."
    return (
        f"An option names a column of this file as {table}.COLUMN. If its records point to another related table, give "
        f"--link {table}.COLUMN=PARENT.COLUMN, or --lookup if it describes one of that table's columns. If they point "
        f"to the main one under another name, give --foreign-key. If they have no time, give --timeless {table}."
    )


def _mark_codes(table: Table, numeric: list[str]) -> None:
    """Say which long numbers the constructor will take for names, unless --numeric says that they are quantities."""
    for name in [name for name, column in table.X.select_dtypes("number").items() if is_code(column)]:
        if any(exact_matches(given, [name]) or pattern_matches(given, [name]) for given in numeric):
            table.X[name] = table.X[name].astype("Float64")
        else:
            table.notices.append(f"{Remark.CODES.value[0]}: {name!r}. {Remark.CODES.value[1]}")
            table.columns.loc[table.columns.column == name, "type"] = "category"


def _columns(key: str, table: Table) -> list[str]:
    """A key of several columns has commas between them."""
    names = list(table.X.columns)
    return [column_named(name, names) for name in ([key] if exact_matches(key, names) else key.split(","))]


def with_roles(table: Table, name: str, plan: Plan, groups: str | None) -> Table:
    """A table with its keys and its time marked in `columns`."""
    marked = {column: "key" for key in plan.keys_in(name) for column in _columns(key, table)}
    roles = {"cut-off": plan.times.get(MAIN), "groups": groups} if name == MAIN else {"time": plan.times.get(name)}
    marked |= {column_named(column, table.X.columns): role for role, column in roles.items() if column}
    return table._replace(
        columns=table.columns.assign(role=table.columns.column.map(marked).fillna(table.columns.role))
    )


def _frame(table: Table, keys: list[str]) -> pd.DataFrame:
    """With its keys as text. Times that had a zone have one again, so that a time without one can be told from them."""
    frame = table.X.copy(deep=False)
    for name in {name for key in keys for name in _columns(key, table)}:
        frame[name] = as_keys(frame[name])
    for name in table.columns.column[table.columns.note.str.contains(Remark.ZONES.value[0])]:
        if name in frame and frame[name].dtype.kind == "M":
            frame[name] = frame[name].dt.tz_localize("UTC")
    return frame


def join(args: argparse.Namespace, tables: dict[str, Table], plan: Plan) -> Joined:
    """Without related tables, the main file is taken to hold the instances of bags, each with its bag's target."""
    frames = {name: _frame(table, plan.keys_in(name)) for name, table in tables.items()}
    main, key, y, groups = frames.pop(MAIN), _columns(plan.key, tables[MAIN]), tables[MAIN].y, None
    if args.groups:
        name = column_named(args.groups, main.columns)
        groups = main[name] if name in key else main.pop(name)
    if not frames:
        return _join_bags(main, key, y, groups)
    foreign_keys = {name: _columns(own, tables[name]) for name, own in plan.own.items()}
    for name in frames.keys() - plan.parents.keys():
        _refuse_wrong_key(name, frames[name][foreign_keys[name]], main[key], name in plan.named)
    parents: dict[bool, dict[str, Any]] = {False: {}, True: {}}
    for name, (parent, theirs, lookup) in plan.parents.items():
        parents[lookup][name] = (parent, _columns(theirs, tables[parent]))
    times = {name: column_named(time, tables[name].X.columns) for name, time in plan.times.items()}
    cutoff = times.pop(MAIN, None)
    joins = {"foreign_key": foreign_keys, "links": parents[False], "lookups": parents[True]}
    cut = {"time": times or None, "cutoff": cutoff, "timeless": plan.timeless, "same_day": plan.same_day}
    return Joined(RelatedTables(main, frames, key, **joins, **cut), y, groups, stem(args.file))  # type: ignore[arg-type]


def _refuse_wrong_key(table: str, own: pd.DataFrame, theirs: pd.DataFrame, is_named: bool) -> None:
    """Numbers that count different things overlap, so a wrong key would match some rows in silence."""
    (name, keys), (key, rows) = next(own.items()), next(theirs.items())
    stems = [str(column).casefold().removesuffix("id").rstrip("_ ") for column in (name, key)]
    of_other_things = all(stems) and stems[0] != stems[1] and all(str(c).casefold()[-2:] == "id" for c in (name, key))
    if of_other_things and keys.isin(rows).mean() < 0.5 and rows.isin(keys).mean() < 0.5:
        raise ValueError(
            f"Most values of {name!r} in {table!r} are no {key!r} of the main file, so it seems to name something "
            f"else. Give the table that it points to with --related, and --link {table}.{name}=PARENT.COLUMN. The "
            "parent may be the main table, by its file's name."
        )
    if not is_named and own.shape[1] == 1 and keys.is_unique and len(keys) > 1 and not keys.isin(rows).all():
        raise ValueError(
            f"The column {name!r} of {table!r} never repeats and has keys that the main file lacks, so it may be the "
            f"records' own identifier. Name the key with --foreign-key {table}.COLUMN, even if it is this; or give "
            "--lookup, if the table describes the rows."
        )


def _join_bags(instances: pd.DataFrame, key: list[str], y: pd.Series | None, groups: pd.Series | None) -> Joined:
    first = ~instances.duplicated(key)
    if first.all() and y is not None:
        shown = ",".join(key)
        raise ValueError(
            f"No value of {shown!r} repeats, so the file holds no bags. Give their records with --related."
        )
    for column in (column for column in (y, groups) if column is not None):
        if (mixed := column.groupby([instances[name] for name in key]).nunique() > 1).any():
            raise ValueError(f"The bag {mixed.idxmax()!r} has more than one value of {column.name!r}.")
    X = RelatedTables(instances.loc[first, key], {INSTANCES: instances}, key)
    return Joined(X, None if y is None else y[first], None if groups is None else groups[first], "bags")
