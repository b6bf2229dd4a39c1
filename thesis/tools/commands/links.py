"""The options that say how files are joined and cut, sorted out by table."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

from thesis.tools.construction.layout import MAIN

_SAME_DAY = {"keep": True, "drop": False, None: None}


class Parent(NamedTuple):
    """The table to which --link or --lookup joins another."""

    table: str
    key: str
    lookup: bool


class Plan(NamedTuple):
    """How the files are joined and cut. Columns are as the user typed them, with commas within a key."""

    key: str  # of the main table
    foreign_keys: dict[str, str]  # of each related table
    parents: dict[str, Parent]  # of the tables that have --link or --lookup
    named: list[str]  # the tables whose key the user named
    times: dict[str, str]  # the main table's is the cut-off
    timeless: list[str]
    same_day: bool | None
    exact: list[str]

    def keys_in(self, table: str) -> list[str]:
        """A table's key, and those by which other tables are joined to it."""
        key = self.foreign_keys.get(table, self.key)
        return [key, *(parent.key for parent in self.parents.values() if parent.table == table)]


def plan_from(parents: dict[str, Any], **rest: Any) -> Plan:
    """From the fields of a plan, after JSON has made lists of its tuples."""
    return Plan(parents={table: Parent(*fields) for table, fields in parents.items()}, **rest)


def stem(path: Path) -> str:
    """The name of a file's table, unless the user gives one."""
    return path.name.partition(".")[0] or "table"


def related_files(args: argparse.Namespace) -> dict[str, Path]:
    """Each related table's file, by the name that it has in NAME=FILE, or else by the file's."""
    files: dict[str, Path] = {}
    taken = {stem(args.file).casefold()}
    for text in args.related:
        name, _, path = text.partition("=")
        if not path or not name or Path(text).exists():
            name = stem(Path(text))
            path = text
        if name.casefold() in taken:
            raise ValueError(f"Two tables would be named {name!r}. Name one with --related NAME=FILE.")
        taken.add(name.casefold())
        files[name] = Path(path)
    return files


def _table_and_column(text: str, tables: list[str]) -> tuple[str, str]:
    """The two parts of TABLE.COLUMN. If it starts with none of the `tables`, the table is MAIN."""
    candidates = [table for table in tables if text.startswith(f"{table}.")]
    if not candidates:
        return MAIN, text
    table = max(candidates, key=len)
    return table, text.removeprefix(f"{table}.")


def by_table(values: list[str], tables: list[str]) -> dict[str, list[str]]:
    """The columns that a repeatable option names. Those not written TABLE.COLUMN go under MAIN."""
    columns: dict[str, list[str]] = {table: [] for table in (MAIN, *tables)}
    for value in values:
        table, column = _table_and_column(value, tables)
        columns[table].append(column)
    return columns


def plan_of(args: argparse.Namespace, tables: list[str]) -> Plan:
    """The plan that the options of `thesis construct` give for these related tables."""
    _check_options(args, tables)
    named_keys = by_table(args.foreign_key, tables)
    parents = {}
    for flag, texts in (("--link", args.link), ("--lookup", args.lookup)):
        for text in texts:
            table, key, parent = _parse_link(text, flag, tables, stem(args.file))
            if table in parents:
                raise ValueError(f"{table!r} is joined twice. To use one file twice, give it two names in --related.")
            named_keys[table] = [key]
            parents[table] = parent

    foreign_keys = {}
    named = []
    for table in tables:
        keys = named_keys[table] or named_keys[MAIN]  # a key without a table is for all of them
        foreign_keys[table] = keys[0] if keys else args.key
        if keys:
            named.append(table)
    return Plan(
        key=args.key,
        foreign_keys=foreign_keys,
        parents=parents,
        named=named,
        times=_times(args, tables),
        timeless=args.timeless,
        same_day=_SAME_DAY[args.same_day],
        exact=args.exact,
    )


def _check_options(args: argparse.Namespace, tables: list[str]) -> None:
    lacks_cutoff = args.time and not args.cutoff
    lacks_time = args.cutoff and not args.time and not args.timeless
    if lacks_cutoff or lacks_time:
        raise ValueError("Give both --time (a column of the related files) and --cutoff (of the main one), or neither.")
    if not tables and (args.time or args.foreign_key or args.link or args.lookup):
        raise ValueError(
            "--time, --foreign-key and the joins name columns of related files. Give those with --related."
        )
    if args.target.casefold() in args.key.casefold().split(","):
        raise ValueError(f"{args.target!r} is the target, so it cannot also be the key.")


def _parse_link(text: str, flag: str, tables: list[str], main: str) -> tuple[str, str, Parent]:
    """The table, its key and its parent, from TABLE.COLUMN=PARENT.COLUMN. `main` names the main table."""
    left, _, right = text.partition("=")
    table, key = _table_and_column(left, [*tables, main])
    parent, parent_key = _table_and_column(right, [*tables, main])
    if table not in tables or parent == MAIN or not key or not parent_key:
        raise ValueError(
            f"{flag} takes TABLE.COLUMN=PARENT.COLUMN, not {text!r}. "
            f"The related tables are {', '.join(tables)}, and the main one is {main}."
        )
    return table, key, Parent(MAIN if parent == main else parent, parent_key, lookup=flag == "--lookup")


def sharing_time(args: argparse.Namespace, tables: list[str]) -> list[str]:
    """The tables whose time the user has named only by a column for all of them."""
    if "time" not in args:
        return []
    named_times = by_table(args.time, tables)
    return [table for table in tables if not named_times[table]]


def _times(args: argparse.Namespace, tables: list[str]) -> dict[str, str]:
    """The cut-off, and each table's time. One without a table is for all that are not timeless."""
    named_times = by_table(args.time, tables)
    times = {MAIN: args.cutoff} if args.cutoff else {}
    for table in tables:
        if named_times[table]:
            times[table] = named_times[table][0]
        elif named_times[MAIN] and table not in args.timeless:
            times[table] = named_times[MAIN][0]
    return times
