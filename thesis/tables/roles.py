"""Which columns the user's options mean, and the contents of a file once its columns have those roles."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError, listed
from thesis.tables.names import column_named, distinct, exact_matches, pattern_matches
from thesis.tables.request import ReadRequest


class Roles(NamedTuple):
    """A file's columns under distinct names, and those among them that the options name."""

    names: list[str]
    target: str | None
    categorical: set[str]
    numeric: set[str]
    ignore: set[str]
    keep: set[str]


def _find_target(names: list[str], request: ReadRequest) -> str | None:
    if request.target is None:
        return None
    try:
        return column_named(request.target, names)
    except TableError as error:
        if request.target.isdigit() and not request.no_header:
            raise TableError(f"{error} If the file has no header, --no-header numbers its columns.") from None
        raise


def _columns_meant(given: Sequence[str], names: list[str], spared: set[str | None], request: ReadRequest) -> set[str]:
    """The columns that an option's names and patterns stand for. A pattern does not stand for those in `spared`."""
    found = set()
    for name in given:
        if exact_matches(name, names):
            found.add(column_named(name, names))
        elif matches := pattern_matches(name, names):
            found.update(match for match in matches if match not in spared)
        elif not request.for_labels and not pattern_matches(name, request.other_names):
            other_names = list(dict.fromkeys(request.other_names))
            column_named(name, names + other_names)  # it raises, with a hint, unless the name is one of the others
    return found


def _spelled_as(names: list[str], recorded: Iterable[str]) -> list[str]:
    """The names, with those that an earlier file had in another case as they were there."""
    spellings = {match: name for name in recorded for match in exact_matches(name, names)}
    return [spellings.get(name, name) for name in names]


def assign_roles(names: list[str], request: ReadRequest) -> Roles:
    """Make a file's names distinct, and find the columns that each option names."""
    names = _spelled_as(names, request.types)
    target = _find_target(names, request)
    unique = distinct(names)
    renamed = [new for old, new in zip(names, unique, strict=True) if old and new != old]
    if renamed:
        request.notices.append(f"Repeated column names were numbered: {listed(renamed)}.")

    keep = _columns_meant(request.keep, unique, {target}, request)
    ignore = _columns_meant(request.ignore, unique, {target}, request) - keep
    if target in keep | ignore:
        raise TableError(f"{target!r} is the target, so it cannot also be included, ignored or used for groups.")

    categorical = _columns_meant(request.categorical, unique, {target}, request)
    numeric = _columns_meant(request.numeric, unique, {target, *categorical}, request)
    both = sorted(categorical & numeric)
    if both:
        raise TableError(f"{listed(both)} cannot be both --categorical and --numeric.")
    if request.id is not None:
        identifier = column_named(request.id, unique)
        if identifier != target and identifier not in keep:
            categorical.add(identifier)
    return Roles(names=unique, target=target, categorical=categorical, numeric=numeric, ignore=ignore, keep=keep)


class Contents(NamedTuple):
    """One file's typed columns, before any is set aside."""

    frame: pd.DataFrame
    roles: Roles
    written: Callable[[str], np.ndarray]  # a column's cells as the file spells them, to join on
    identifier: str | None = None  # the column that names the samples, where the layout tells
    genotypes: np.ndarray | None = None  # float16 (SNPs, samples), for the last of `roles.names`; not in `frame`
    notes: Sequence[str] = ()  # columns that describe the samples, beside the measurements
    types: Mapping[str, ColumnType] = MappingProxyType({})  # how columns are written; plain numbers need no entry
