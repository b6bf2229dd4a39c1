"""The options that say how a file is read, for every command that takes one."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thesis.tables.reader import Table


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "docs/select.md says how files are read, and gives the limits on their size."
    add = parser.add_argument
    add("file", type=Path, help="a CSV, TSV, Excel or Parquet table, with a row for each sample")
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--show-columns", action="store_true", help="print how each column was read, and stop")
    add = parser.add_argument_group("the file, where it cannot speak for itself").add_argument
    add("--sheet", metavar="NAME")
    add("--separator", metavar="CHARACTER")
    add("--encoding", metavar="NAME")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    add("--missing", action="append", default=[], metavar="VALUE", help="this value means missing; repeatable")
    add(
        "--categorical",
        action="append",
        default=[],
        metavar="COLUMN",
        help="its values are labels; repeatable",
    )
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave this column out; repeatable")


def read(args: argparse.Namespace) -> "Table":
    """The table in `args.file`. The columns of `--include` and `--groups` are never set aside."""
    from thesis.tables.reader import read_table

    return read_table(
        args.file,
        args.target,
        sheet=args.sheet,
        separator="\t" if args.separator in ("\\t", "tab") else args.separator,
        encoding=args.encoding,
        decimal=args.decimal,
        missing=tuple(args.missing),
        categorical=tuple(args.categorical + [args.groups] * bool(args.groups)),
        ignore=tuple(args.ignore),
        keep=tuple(args.include),
    )


def show_columns(table: "Table") -> None:
    print(table.columns.to_string(index=False))
