"""Joining the tables that `thesis construct` and `thesis apply` have read."""

import argparse
from typing import NamedTuple

import pandas as pd

from thesis.common.schema import POINT_ZERO, ColumnType
from thesis.tables.keys import as_keys
from thesis.tables.reader import Table, column_named
from thesis.tools.commands.files import key_columns
from thesis.tools.commands.links import Plan, stem
from thesis.tools.construction.instances import INSTANCES
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.relations import RelatedTables

_LEAST_OVERLAP = 0.5  # the share of either side's keys that match, below which two kinds of "id" are unrelated


class ConstructorInputs(NamedTuple):
    """What the constructor is given."""

    X: RelatedTables
    y: pd.Series | None
    groups: pd.Series | None
    main_name: str  # what the SQL calls the main table


def join(args: argparse.Namespace, tables: dict[str, Table], plan: Plan, is_new: bool = True) -> ConstructorInputs:
    """Without related tables, the main file is taken to hold the instances of bags, each with its bag's target.

    Unless the plan `is_new`, its keys were accepted when the features were built, and these say what is timeless.
    """
    related = {name: _frame(table, plan.keys_in(name)) for name, table in tables.items()}
    main = related.pop(MAIN)
    types = {name: _types(table, args.missing, plan.keys_in(name)) for name, table in tables.items()}
    key = key_columns(plan.key, tables[MAIN])
    y = tables[MAIN].y
    groups = None
    if args.groups:
        name = column_named(args.groups, main.columns)
        groups = main[name] if name in key else main.pop(name)
    if not related:
        return _join_bags(main, types[MAIN], key, y, groups)

    foreign_keys = {name: key_columns(typed, tables[name]) for name, typed in plan.foreign_keys.items()}
    for name, frame in related.items():
        if is_new and name not in plan.parents:
            _refuse_wrong_key(name, frame[foreign_keys[name]], main[key], is_named=name in plan.named)
    times = {name: column_named(time, tables[name].X.columns) for name, time in plan.times.items()}
    cutoff = times.pop(MAIN, None)
    if cutoff is not None and not times and not plan.timeless:
        raise ValueError("No related file has the column of --time. Name each table's time as TABLE.COLUMN.")
    X = RelatedTables(
        main,
        related,
        key,
        foreign_key=foreign_keys,
        time=times or None,
        cutoff=cutoff,
        links=_parents(plan, tables, lookup=False),
        lookups=_parents(plan, tables, lookup=True),
        timeless=plan.timeless if is_new else [name for name in plan.timeless if name in related],
        same_day=plan.same_day,
        exact=plan.exact,
        types=types,
    )
    return ConstructorInputs(X, y, groups, stem(args.file))


def _frame(table: Table, keys: list[str]) -> pd.DataFrame:
    """A table with its keys as text. Times that had a zone get one again, so that the output shows it."""
    frame = table.X.copy(deep=False)
    key_names = set()
    for key in keys:
        key_names.update(key_columns(key, table))
    for name in key_names:
        frame[name] = as_keys(frame[name])
    for name, column_type in table.types.items():
        if column_type.zone and name in frame and frame[name].dtype.kind == "M":
            frame[name] = frame[name].dt.tz_localize(column_type.zone)
    return frame


def _types(table: Table, missing: list[str], keys: list[str]) -> dict[str, ColumnType]:
    """A table's types. What the user declared `missing` is so in later data too, even if this file lacks it."""
    types = {}
    for name, column_type in table.types.items():
        spellings = sorted({*column_type.missing, *missing})
        types[name] = column_type._replace(missing=tuple(spellings))
    for name in {name for key in keys for name in key_columns(key, table)} & types.keys():
        distinct = pd.Series(table.X[name].dropna().unique())
        if (as_keys(distinct) != distinct.astype(object)).any():
            types[name] = types[name]._replace(notation=POINT_ZERO)
    return types


def _parents(plan: Plan, tables: dict[str, Table], lookup: bool) -> dict[str, tuple[str, list[str]]]:
    """The `lookups` of `RelatedTables`, or its `links`."""
    parents = {}
    for name, parent in plan.parents.items():
        if parent.lookup == lookup:
            parents[name] = (parent.table, key_columns(parent.key, tables[parent.table]))
    return parents


def _refuse_wrong_key(table: str, foreign_key: pd.DataFrame, main_key: pd.DataFrame, is_named: bool) -> None:
    """Numbers that count different things overlap, so a wrong key would match some rows in silence."""
    keys = foreign_key.iloc[:, 0]
    main_keys = main_key.iloc[:, 0]
    if _identify_other_things(str(keys.name), str(main_keys.name)) and _seldom_match(keys, main_keys):
        raise ValueError(
            f"Most values of {keys.name!r} in {table!r} are no {main_keys.name!r} of the main file, so it "
            "seems to name something else. Give the table that it points to with --related, and "
            f"--link {table}.{keys.name}=PARENT.COLUMN. The parent may be the main table, by its file's name."
        )
    if is_named or foreign_key.shape[1] > 1:
        return
    if len(keys) > 1 and keys.is_unique and not keys.isin(main_keys).all():
        raise ValueError(
            f"The column {keys.name!r} of {table!r} never repeats and has keys that the main file lacks, "
            f"so it may be the records' own identifier. Name the key with --foreign-key {table}.COLUMN, "
            "even if it is this; or give --lookup, if the table describes the rows."
        )


def _identify_other_things(first: str, second: str) -> bool:
    """Whether two names are like `disp_id` and `account_id`."""
    names = [first.casefold(), second.casefold()]
    if not all(name.endswith("id") for name in names):
        return False
    things = [name.removesuffix("id").rstrip("_ ") for name in names]
    return all(things) and things[0] != things[1]


def _seldom_match(first: pd.Series, second: pd.Series) -> bool:
    return bool(first.isin(second).mean() < _LEAST_OVERLAP and second.isin(first).mean() < _LEAST_OVERLAP)


def _join_bags(
    instances: pd.DataFrame,
    types: dict[str, ColumnType],
    key: list[str],
    y: pd.Series | None,
    groups: pd.Series | None,
) -> ConstructorInputs:
    """The main table gets the first row of each bag, with its key alone."""
    is_first = ~instances.duplicated(key)
    if y is not None:
        if is_first.all():
            raise ValueError(
                f"No value of {','.join(key)!r} repeats, so the file holds no bags. Give their records with --related."
            )
        y = _one_for_each_bag(y, instances[key], is_first)
    if groups is not None:
        groups = _one_for_each_bag(groups, instances[key], is_first)
    X = RelatedTables(instances.loc[is_first, key], {INSTANCES: instances}, key, types={INSTANCES: types})
    return ConstructorInputs(X, y, groups, "bags")


def _one_for_each_bag(column: pd.Series, keys: pd.DataFrame, is_first: pd.Series) -> pd.Series:
    is_mixed = column.groupby([keys[name] for name in keys]).nunique() > 1
    if is_mixed.any():
        raise ValueError(f"The bag {is_mixed.idxmax()!r} has more than one value of {column.name!r}.")
    return column[is_first]
