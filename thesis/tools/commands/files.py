"""Reading the files of `thesis construct` and `thesis apply`."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

from thesis.tables.errors import NoColumnError, NoRowsError
from thesis.tables.names import exact_matches, tidy
from thesis.tables.reader import Table, TableError, column_named, read_table
from thesis.tables.request import Remark
from thesis.tools.commands import reading
from thesis.tools.commands.links import Plan, sharing_time
from thesis.tools.construction.layout import MAIN

ColumnOptions = dict[str, Any]  # those keywords of `read_table` that name columns


def read_files(
    args: argparse.Namespace, files: dict[str, Path], plan: Plan, options: dict[str, ColumnOptions]
) -> dict[str, Table]:
    """The main file, and the related `files`, by the names of their tables.

    A time that was named for all tables is taken out of the `plan` for those that lack it.
    """
    tables = {}
    for name, path in {MAIN: args.file, **files}.items():
        try:
            table = _read_with_keys(args, files, name, plan, options[name])
        except TableError as error:
            names_columns = any(options[MAIN].values())
            if name == MAIN and not (files and names_columns):  # the advice would not apply
                raise
            advice = _advice(name, list(files))
            if options[name].get("types"):  # the joins were settled when the features were built
                advice = "An option names a column of a related table as TABLE.COLUMN."
            raise TableError(f"In {path.name}: {error}\n{advice}") from error
        _announce_codes(table)
        tables[name] = table
    return tables


def _read_with_keys(
    args: argparse.Namespace, files: dict[str, Path], name: str, plan: Plan, options: ColumnOptions
) -> Table:
    """A comma in a key separates its columns or, failing that, is part of a column's name."""
    keys = plan.keys_in(name)
    times = [plan.times[name]] if plan.times.get(name) else []
    split_keys = ",".join(keys).split(",")
    try:
        return _read(args, files, name, _keeping(options, split_keys, times))
    except NoColumnError as error:
        if name in sharing_time(args, list(files)) and times and tidy(times[0]) == error.name:
            del plan.times[name]
            return _read_with_keys(args, files, name, plan, options)
        if split_keys == keys:
            raise
        return _read(args, files, name, _keeping(options, keys, times))


def _keeping(options: ColumnOptions, keys: list[str], times: list[str]) -> ColumnOptions:
    """Keys are read as they are written, and neither they nor times are ever set aside."""
    categorical = [*options.get("categorical", []), *keys]
    keep = [*options.get("keep", []), *keys, *times]
    types = {name: record for name, record in options.get("types", {}).items() if not exact_matches(name, keys)}
    return options | {"categorical": categorical, "keep": keep, "types": types}


def _read(args: argparse.Namespace, files: dict[str, Path], name: str, options: ColumnOptions) -> Table:
    if name == MAIN:
        holds_bags = not files
        return reading.read(args, records=holds_bags, **options)
    try:
        return read_table(files[name], records=True, **reading.dialect(args) | options)
    except NoRowsError as error:
        if not all(exact_matches(column, error.names) for column in options["keep"]):
            raise
        return Table(pd.DataFrame(columns=error.names, dtype=float), None, [], pd.DataFrame())


def _advice(name: str, related: list[str]) -> str:
    if name == MAIN:
        return f"An option names a column of a related table as {related[0]}.COLUMN."
    return (
        f"An option names a column of this file as {name}.COLUMN. If its records point to another "
        f"related table, give --link {name}.COLUMN=PARENT.COLUMN, or --lookup if it describes one of "
        "that table's columns. If they point to the main one under another name, give --foreign-key. "
        f"If they have no time, give --timeless {name}."
    )


def _announce_codes(table: Table) -> None:
    """Tell the user which columns of numbers the constructor will take for categories."""
    for name in table.X:
        if name in table.types and table.types[name].holds_codes and table.X[name].dtype.kind != "O":
            table.notices.append(f"{Remark.CODES.assumption}: {name!r}. {Remark.CODES.remedy}")
            table.columns.loc[table.columns.column == name, "type"] = "category"


def notices_of(args: argparse.Namespace, files: dict[str, Path], tables: dict[str, Table]) -> list[str]:
    """The reader's notices, each after the name of its file."""
    notices = []
    for name, path in {MAIN: args.file, **files}.items():
        notices += [f"{path.name}: {notice}" for notice in tables[name].notices]
    return notices


def key_columns(key: str, table: Table) -> list[str]:
    """The columns of a key as the user typed it, with commas between them."""
    names = list(table.X.columns)
    parts = [key] if exact_matches(key, names) else key.split(",")
    return [column_named(part, names) for part in parts]


def with_roles(table: Table, name: str, plan: Plan, groups: str | None) -> Table:
    """A table whose `columns` show its keys, its time or cut-off, and its groups."""
    roles: dict[str, str] = {}
    for key in plan.keys_in(name):
        roles |= dict.fromkeys(key_columns(key, table), "key")
    if time := plan.times.get(name):
        roles[column_named(time, table.X.columns)] = "cut-off" if name == MAIN else "time"
    if groups and name == MAIN:
        roles[column_named(groups, table.X.columns)] = "groups"
    columns = table.columns
    return table._replace(columns=columns.assign(role=columns.column.map(roles).fillna(columns.role)))
