"""How the files spell the columns that features read, so that the SQL runs on those files as they are."""

import argparse
import sqlite3
import warnings
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.tables.reader import Table
from thesis.tools.commands import joining
from thesis.tools.commands.links import Plan
from thesis.tools.construction.dialects import Dialect
from thesis.tools.construction.features import Features
from thesis.tools.construction.instances import INSTANCES
from thesis.tools.construction.layout import MAIN, describe

_SPELLINGS = 2000  # of each column, that are tried
_DATES = [
    separator.join(year if part == "y" else 2 * part for part in order)
    for order, year, separator in product(("ymd", "dmy", "mdy"), ("yyyy", "yy"), ("", "/", ".", "-"))
]


def columns_read(features: Features) -> dict[str, set[str]]:
    """By table, with the times by which records are cut. The instances of bags are in the main file."""
    layout = features.layout
    found: dict[str, set[str]] = {table: set() for table in (MAIN, *layout.links)}
    sources = [layout.source(table, name) for table, types in features.types_read().items() for name in types]
    for table, name in [*sources, *layout.times.items(), *[(MAIN, str(layout.cutoff))] * bool(layout.cutoff)]:
        found[table].add(name)
    return found


def as_written(
    features: Features, args: argparse.Namespace, files: dict[str, Path], plan: Plan, tables: dict[str, Table]
) -> Features:
    """The features, knowing the files' words for a missing level and their forms of numbers and dates.

    Each form is tried in SQLite on the column's own text. If none gives what the reader read, there is a warning.
    """
    used, forms = columns_read(features), {table: own.copy() for table, own in features.forms.items()}
    place = {table: table if files else MAIN for table in used if files or table == INSTANCES}
    options = {file: {"categorical": sorted(used[table]), "keep": sorted(used[table])} for table, file in place.items()}
    texts = joining.read_files(args, files, plan, {file: own | {"ignore": ["*"]} for file, own in options.items()})
    missing: dict[tuple[str, str], tuple[str, ...]] = {}
    for table, name in sorted((own, name) for own in place for name in used[own]):
        text, read = texts[place[table]].X[name].astype(object), tables[place[table]].X[name]
        missing[table, name] = ("", *sorted({*map(str, text[read.isna()].dropna()), *args.missing}))
        if read.dtype.kind in "fMm" and (read := read[~text.duplicated() & text.notna()][:_SPELLINGS]).count():
            form = _form(text[read.index].tolist(), read, forms.get(table, {}).get(name, ""))
            forms.setdefault(table, {})[name] = form or ""
            if form is None:
                warnings.warn(
                    f"{describe(table, name)} is written like {text[read.dropna().index[0]]!r}, or has marks for "
                    "missing values, that the SQL cannot read. Load it as plain numbers or ISO dates, with nulls.",
                    stacklevel=1,
                )
    types = {
        table: {
            name: own._replace(missing=missing.get(features.layout.source(table, name), own.missing))
            if own.kind == schema.CATEGORY
            else own
            for name, own in columns.items()
        }
        for table, columns in features.types.items()
    }
    return features._replace(types=types, forms=forms)


def _form(spellings: list[str], read: pd.Series, usual: str) -> str | None:
    dated, dialect = read.dtype.kind == "M", Dialect("sqlite")
    expected = schema.as_numbers(read) * (1e6 if dated else 1)
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame({"x": spellings}).to_sql("t", database)
        for form in [usual, *(_DATES if dated else ["truth", "comma"])]:
            text = dialect.as_iso("x", form) if "y" in form else "x"
            value = dialect.microseconds(text) if dated else dialect.number(text, form)
            found = np.array(database.execute(f"SELECT {value} FROM t").fetchall(), float)[:, 0]
            if np.allclose(found, expected, rtol=1e-12, atol=0, equal_nan=True):
                return form
    return None
