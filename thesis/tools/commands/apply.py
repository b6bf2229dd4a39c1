"""`thesis apply`: the features that `thesis construct` saved, computed for new files."""

import argparse
import sys
from pathlib import Path

from thesis.common.spelling import escape_controls
from thesis.tools.commands import links, reading
from thesis.tools.commands.outputs import check_output, printing_warnings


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
    from thesis.common.schema import CATEGORY
    from thesis.tools.commands import joining, saved, written
    from thesis.tools.construction.layout import MAIN

    files, (features, plan, options) = links.related_files(args), saved.load(args.saved)
    check_output(args.output, [".csv", ".parquet"], [args.file, args.saved, *files.values()])
    if files.keys() != plan.own.keys():
        raise ValueError(
            f"The features need the related tables {list(plan.own)}, not {list(files)}. "
            "Give each as --related NAME=FILE."
        )
    given = {name: value for name, value in vars(args).items() if value is not None}
    args = argparse.Namespace(**options | given, target=None, groups=None, categorical=[])
    columns = {
        table: {"keep": sorted(names), "ignore": ["*"]} for table, names in written.columns_read(features).items()
    }
    for table, names in links.by_table([name for name in plan.timeless if name not in files], list(files)).items():
        columns[table]["keep"] += names
    for query in features.queries.values():  # a level such as 12 stays text, even where the new file has no 12A
        for test in query.tests:
            if features.types[query.table][test.column].kind == CATEGORY and isinstance(test.value, str):
                table, name = features.layout.source(query.table, test.column)
                columns[table].setdefault("categorical", []).append(name)
    tables = joining.read_files(args, files, plan, columns if files else {MAIN: columns.popitem()[1]})
    for path, source in zip([args.file, *files.values()], tables.values(), strict=True):
        for notice in source.notices:
            print(escape_controls(f"{path.name}: {notice}"), file=sys.stderr)
    with printing_warnings([]):
        X = joining.join(args, tables, plan._replace(named=list(files))).X
        saved.write_values(args, features, X, None)
    print(escape_controls(f"Wrote {len(features.queries)} features of {len(X):,} rows to {args.output}."))
