"""`thesis apply`: the features that `thesis construct` saved, computed for new files."""

import argparse
import sys
from pathlib import Path

from thesis.common.spelling import escape_controls
from thesis.tools.commands import links, reading
from thesis.tools.commands.outputs import check_output, printing_warnings


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The files are joined, cut and read as when the features were saved, unless an option says otherwise. "
        "What does not fit is refused."
    )
    add = parser.add_argument
    add("saved", type=Path, metavar="FEATURES.json", help="written by thesis construct --save")
    add("file", type=Path, help="the main table, which needs no target")
    add("--related", action="append", default=[], metavar="[NAME=]FILE", help="each table, under its old name")
    add("--output", type=Path, required=True, metavar="FILE.csv", help="or .parquet: each row's key and features")
    purpose = "read its numbers or dates afresh, since they mean the same though they are written otherwise"
    add("--reread", action="append", default=[], metavar="[TABLE.]COLUMN", help=f"{purpose}; repeatable")
    purpose = "the same, as numbers on one scale, with any other text missing"
    add("--numeric", action="append", default=[], metavar="[TABLE.]COLUMN", help=f"{purpose}; repeatable")
    reading.declare_dialect(parser)


def run(args: argparse.Namespace) -> None:
    # These load pandas and numba, which `thesis --help` must not wait for.
    from thesis.tools.commands import files, joining, rereading, saved

    related = links.related_files(args)
    features, plan, remembered = saved.load(args.saved)
    check_output(args.output, [".csv", ".parquet"], [args.file, args.saved, *related.values()])
    if related.keys() != plan.foreign_keys.keys():
        raise ValueError(
            f"The features need the related tables {list(plan.foreign_keys)}, not {list(related)}. "
            "Give each as --related NAME=FILE."
        )

    given = {name: value for name, value in vars(args).items() if value is not None}
    for name in ("missing", "reread"):
        given[name] = [*remembered.get(name, []), *given[name]]
    args = argparse.Namespace(**remembered | given, target=None, groups=None, categorical=[])
    options = rereading.column_options(features, list(related), args.reread, args.numeric)
    tables = files.read_files(args, related, plan, options)
    for notice in files.notices_of(args, related, tables):
        print(escape_controls(notice), file=sys.stderr)

    with printing_warnings([]):
        X = joining.join(args, tables, plan, is_new=False).X
        rereading.refuse_misfits(features, X)
        saved.write_values(args.output, features, X, None)
    print(escape_controls(f"Wrote {len(features.queries)} features of {len(X):,} rows to {args.output}."))
