"""`thesis apply`: the features that `thesis construct` saved, computed for new files."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from thesis.common.spelling import escape_controls
from thesis.tools.commands import links, reading
from thesis.tools.commands.outputs import check_output, printing_warnings
from thesis.tools.construction.layout import MAIN

if TYPE_CHECKING:
    from thesis.tools.commands.files import ColumnOptions
    from thesis.tools.construction.features import Features


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The files are joined, cut and read as when the features were saved, unless an option says otherwise."
    )
    add = parser.add_argument
    add("saved", type=Path, metavar="FEATURES.json", help="written by thesis construct --save")
    add("file", type=Path, help="the main table, which needs no target")
    add("--related", action="append", default=[], metavar="[NAME=]FILE", help="each table, under its old name")
    add("--output", type=Path, required=True, metavar="FILE.csv", help="or .parquet: each row's key and features")
    reading.declare_dialect(parser)


def run(args: argparse.Namespace) -> None:
    # These load pandas and numba, which `thesis --help` must not wait for.
    from thesis.tools.commands import files, joining, saved

    related = links.related_files(args)
    features, plan, remembered = saved.load(args.saved)
    check_output(args.output, [".csv", ".parquet"], [args.file, args.saved, *related.values()])
    if related.keys() != plan.foreign_keys.keys():
        raise ValueError(
            f"The features need the related tables {list(plan.foreign_keys)}, not {list(related)}. "
            "Give each as --related NAME=FILE."
        )

    given = {name: value for name, value in vars(args).items() if value is not None}
    args = argparse.Namespace(**remembered | given, target=None, groups=None, categorical=[])
    tables = files.read_files(args, related, plan, _column_options(features, plan))
    for notice in files.notices_of(args, related, tables):
        print(escape_controls(notice), file=sys.stderr)

    plan = plan._replace(named=list(related))  # the keys were accepted when the features were built
    with printing_warnings([]):
        X = joining.join(args, tables, plan).X
        saved.write_values(args.output, features, X, None)
    print(escape_controls(f"Wrote {len(features.queries)} features of {len(X):,} rows to {args.output}."))


def _column_options(features: "Features", plan: links.Plan) -> dict[str, "ColumnOptions"]:
    """For each file, the options that read the columns that the features need, and no others."""
    from thesis.tools.construction.instances import INSTANCES

    related = list(plan.foreign_keys)
    options = {}
    for table, names in features.columns_read().items():
        options[table] = {"keep": sorted(names), "ignore": ["*"], "categorical": []}
    timeless_columns = [name for name in plan.timeless if name not in related]
    for table, names_in_table in links.by_table(timeless_columns, related).items():
        options[table]["keep"] += names_in_table
    # A level such as 12 must stay text, even where the new file has no 12A.
    for table, name in features.columns_tested_as_text():
        options[table]["categorical"].append(name)
    return options if related else {MAIN: options[INSTANCES]}
