"""The options that say how a file is read, for every command that takes one."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thesis.common.spelling import escape_controls

if TYPE_CHECKING:
    from thesis.tables.reader import Table

_DIALECT = ("separator", "encoding", "decimal", "date_order", "missing")
_LAYOUT = ("sheet", "no_header", "header_line", "transpose", "labels", "id", "labels_id", "numeric", "ignore")
_WIDEST = 64  # a longer cell of --show-columns overflows, rather than widen every line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "docs/select.md says how files are read, and gives the limits on their size."
    add = parser.add_argument
    add("file", type=Path, help="CSV or other text, Excel, Parquet, Feather, Stata, ARFF, JSON or PLINK; may be packed")
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--show-columns", action="store_true", help="print how each column was read, and stop")

    add = parser.add_argument_group("the layout of the file").add_argument
    add("--no-header", action="store_true", help="the first row is data; columns are named by position, from 1")
    add("--header-line", type=int, metavar="N", help="the names are on this line")
    add("--transpose", action="store_true", help="the file has a column for each sample")
    add("--labels", type=Path, metavar="FILE", help="take the target from this file, matching the samples' identifiers")
    add("--id", metavar="COLUMN", help="the column of identifiers; with --transpose, of the features' names")
    add("--labels-id", metavar="COLUMN", help="the same in the file of labels")

    declare_dialect(parser)

    add = parser.add_argument_group("its columns (repeatable; COLUMN may be a pattern, such as 'call*')").add_argument
    for flag, metavar, purpose in (
        ("--missing", "VALUE", "this value means missing"),
        ("--categorical", "COLUMN", "its values are labels, as they are written"),
        ("--numeric", "COLUMN", "its values are numbers, and other text in it is missing"),
        ("--ignore", "COLUMN", "leave it out"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=purpose)


def declare_dialect(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("its dialect, which is detected unless given").add_argument
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--separator", metavar="CHARACTER", help="or 'tab' or 'space'")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/03")


def remembered(args: argparse.Namespace) -> dict[str, Any]:
    """The options by which later files of the same kind are read."""
    return {name: getattr(args, name) for name in (*_DIALECT, "sheet", "no_header", "header_line", "transpose")}


def dialect(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_table` that also suit other files from the same source."""
    return {name: getattr(args, name) for name in _DIALECT}


def read(args: argparse.Namespace, **overrides: Any) -> "Table":
    """The table in `args.file`. The columns of `--include` and `--groups`, if there are any, are never set aside."""
    from thesis.tables.reader import read_table

    groups = [args.groups] if getattr(args, "groups", None) else []
    options = dialect(args) | {name: getattr(args, name) for name in _LAYOUT if name in args}
    options |= {"categorical": args.categorical + groups, "keep": getattr(args, "include", []) + groups}
    return read_table(args.file, args.target, **options | overrides)


def show_columns(table: "Table") -> None:
    """Print the notices to standard error, and how each column was read to standard output."""
    print(f"{len(table.X):,} rows, {table.X.shape[1]:,} features.", *table.notices, sep="\n", file=sys.stderr)
    columns = [[name, *map(escape_controls, map(str, cells.tolist()))] for name, cells in table.columns.items()]
    widths = [min(_WIDEST, max(map(len, column))) for column in columns]
    for row in zip(*columns, strict=True):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
