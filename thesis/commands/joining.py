"""The files of `thesis construct`, read and joined."""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from thesis.commands import reading
from thesis.construction.instances import INSTANCES
from thesis.construction.relations import RelatedTables
from thesis.tables.reader import Table, TableError, column_named, read_table

_COLUMN_OPTIONS = ("categorical", "numeric", "ignore")


class Joined(NamedTuple):
    X: RelatedTables
    y: pd.Series
    groups: pd.Series | None
    main_name: str  # what the SQL calls the main table


def related_files(args: argparse.Namespace) -> dict[str, Path]:
    """Each related table's file, by its name: the one given as NAME=FILE, or else the file's own."""
    files: dict[str, Path] = {}
    for text in args.related:
        name, _, path = text.partition("=")
        if not path or not name or Path(text).exists():
            name, path = _stem(Path(text)), text
        if name.casefold() in map(str.casefold, [_stem(args.file), *files]):
            raise ValueError(f"Two tables would be named {name!r}. Name one with --related NAME=FILE.")
        files[name] = Path(path)
    return files


def _stem(path: Path) -> str:
    return path.name.partition(".")[0] or "table"


def _own(values: list[str], table: str | None, tables: list[str]) -> list[str]:
    """The values of a repeatable option that are written TABLE.COLUMN for this table. With None, those for no table."""
    if table is None:
        return [value for value in values if not any(value.startswith(f"{name}.") for name in tables)]
    return [value.removeprefix(f"{table}.") for value in values if value.startswith(f"{table}.")]


def _column(values: list[str], table: str, tables: list[str]) -> str | None:
    """The column that `--foreign-key` or `--time` gives for this table, or for all."""
    return next(iter(_own(values, table, tables) + _own(values, None, tables)), None)


def read_files(args: argparse.Namespace) -> tuple[Table, dict[str, Table]]:
    """The main file, and the related ones by name. Keys are read as they are written."""
    files = related_files(args)
    names = list(files)
    if bool(args.time) != bool(args.cutoff):
        raise ValueError("Give both --time (a column of the related files) and --cutoff (of the main one), or neither.")
    if not files and (args.time or args.foreign_key):
        raise ValueError("--time and --foreign-key name columns of related files. Give those with --related.")

    def options(table: str | None, labels: list[str | None], kept: str | None) -> dict[str, Any]:
        found = {option: _own(getattr(args, option), table, names) for option in _COLUMN_OPTIONS}
        return found | {"categorical": [*found["categorical"], *filter(None, labels)], "keep": [kept] if kept else []}

    if args.key.casefold() == args.target.casefold():
        raise ValueError(f"{args.target!r} is the target, so it cannot also be the key.")
    try:
        main = reading.read(args, **options(None, [args.key, args.groups], args.cutoff))
    except TableError as error:
        if names and any(options(None, [], None).values()):
            advice = f"An option names a column of a related table as {names[0]}.COLUMN."
            raise TableError(f"In {args.file.name}: {error}\n{advice}") from error
        raise
    related = {}
    for name, path in files.items():
        own = options(name, [_column(args.foreign_key, name, names) or args.key], _column(args.time, name, names))
        try:
            related[name] = read_table(path, **reading.dialect(args), **own)
        except TableError as error:
            advice = f"An option names a column of this file as {name}.COLUMN; its key is given by --foreign-key."
            raise TableError(f"In {path.name}: {error}\n{advice}") from error
    return main, related


def with_roles(args: argparse.Namespace, table: Table, name: str | None) -> Table:
    """The main table, or the related one of this name, with its key and its time marked in `columns`."""
    roles = {"key": args.key, "cut-off": args.cutoff, "groups": args.groups}
    if name is not None:
        names = list(related_files(args))
        roles = {"key": _column(args.foreign_key, name, names) or args.key, "time": _column(args.time, name, names)}
    marked = {column_named(column, table.X.columns): role for role, column in roles.items() if column}
    return table._replace(
        columns=table.columns.assign(role=table.columns.column.map(marked).fillna(table.columns.role))
    )


def _as_keys(column: pd.Series) -> pd.Series:
    """Keys as text. Programs write 7 as 7.0 in a column that has a blank, and that is still the key 7."""
    codes, keys = pd.factorize(column)
    spelled = pd.Series(map(str, keys), dtype=object).str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return pd.Series(spelled.reindex(codes).to_numpy(object), column.index, object)


def join(args: argparse.Namespace, main: Table, related: dict[str, Table]) -> Joined:
    """Without related tables, the main file is taken to hold the instances of bags, each with its bag's target."""
    key, names = column_named(args.key, main.X.columns), list(related)
    frame, y = main.X.copy(deep=False), main.y
    frame[key] = _as_keys(frame[key])
    groups = None
    if args.groups:
        name = column_named(args.groups, frame.columns)
        groups = frame[name] if name == key else frame.pop(name)
    if not related:
        return _join_bags(frame, key, y, groups)
    tables, foreign_keys, times = {}, {}, {}
    for name, table in related.items():
        tables[name] = table.X.copy(deep=False)
        foreign_keys[name] = column_named(_column(args.foreign_key, name, names) or key, table.X.columns)
        tables[name][foreign_keys[name]] = _as_keys(table.X[foreign_keys[name]])
        keys = tables[name][foreign_keys[name]]
        if not _column(args.foreign_key, name, names) and keys.is_unique and not keys.isin(frame[key]).all():
            raise ValueError(
                f"The column {keys.name!r} of {name!r} never repeats and has keys that the main file lacks, so it may "
                f"be the records' own identifier. Name the key with --foreign-key {name}.COLUMN, even if it is this."
            )
        if time := _column(args.time, name, names):
            times[name] = column_named(time, table.X.columns)
    cutoff = column_named(args.cutoff, frame.columns) if args.cutoff else None
    X = RelatedTables(frame, tables, key, foreign_key=foreign_keys, time=times or None, cutoff=cutoff)
    if groups is None and frame[key].duplicated().any():  # one key at several cut-offs
        groups = frame[key]
    return Joined(X, y, groups, _stem(args.file))


def _join_bags(instances: pd.DataFrame, key: str, y: pd.Series, groups: pd.Series | None) -> Joined:
    first = ~instances[key].duplicated()
    if first.all():
        raise ValueError(f"No value of {key!r} repeats, so the file holds no bags. Give their records with --related.")
    for column in (y,) if groups is None else (y, groups):
        if (mixed := column.groupby(instances[key]).nunique() > 1).any():
            raise ValueError(f"The bag {mixed.idxmax()!r} has more than one value of {column.name!r}.")
    X = RelatedTables(instances.loc[first, [key]], {INSTANCES: instances}, key)
    return Joined(X, y[first], None if groups is None else groups[first], "bags")
