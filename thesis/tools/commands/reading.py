"""The options that say how a file is read, for every command that takes one."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thesis.common.spelling import escape_controls

if TYPE_CHECKING:
    from thesis.tables.reader import Table

# These options have the names of `read_table`'s keywords.
_DIALECT = ("separator", "encoding", "decimal", "date_order", "first_year", "keep_lines", "missing")  # of one source
_LAYOUT = ("sheet", "no_header", "header_line", "transpose")  # true of later files of the same kind
_COLUMNS = ("labels", "id", "labels_id", "numeric", "ignore")  # true of this file only
_WIDEST_CELL = 64  # a longer cell of --show-columns overflows, rather than widen every line


def _declare_layout(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the layout of the file").add_argument
    add("--no-header", action="store_true", help="the first row is data; columns are named by position, from 1")
    add("--header-line", type=int, metavar="N", help="the names are on this line")
    add("--transpose", action="store_true", help="the file has a column for each sample")
    add(
        "--labels",
        type=Path,
        metavar="FILE",
        help="take the target from this file, matching the samples' identifiers",
    )
    add("--id", metavar="COLUMN", help="the column of identifiers; with --transpose, of the features' names")
    add("--labels-id", metavar="COLUMN", help="the same in the file of labels")


def declare_dialect(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("its dialect, which is detected unless given").add_argument
    add("--sheet", metavar="NAME", help="of a workbook")
    add("--separator", metavar="CHARACTER", help="or 'tab' or 'space'")
    add("--encoding", metavar="NAME", help="such as cp1251")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ','")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/03")
    add("--first-year", type=int, metavar="YEAR", help="of the hundred that years of two digits name")
    add("--keep-lines", action="store_true", default=None, help="take short lines and doubtful totals for samples")
    add("--missing", action="append", default=[], metavar="VALUE", help="this value means missing; repeatable")


def _declare_columns(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("its columns (repeatable; COLUMN may be a pattern, such as 'call*')")

    def add_repeatable(flag: str, metavar: str, purpose: str) -> None:
        group.add_argument(flag, action="append", default=[], metavar=metavar, help=purpose)

    add_repeatable("--categorical", "COLUMN", "its values are labels, as they are written")
    add_repeatable("--numeric", "COLUMN", "its values are numbers, and other text in it is missing")
    add_repeatable("--ignore", "COLUMN", "leave it out")


def declare(parser: argparse.ArgumentParser) -> None:
    """Add the file, its target, and all the options for reading it."""
    parser.epilog = "docs/select.md says how files are read, and gives the limits on their size."
    add = parser.add_argument
    add(
        "file",
        type=Path,
        help="CSV or other text, Excel, Parquet, Feather, Stata, ARFF, JSON or PLINK; may be packed",
    )
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--show-columns", action="store_true", help="print how each column was read, and stop")
    _declare_layout(parser)
    declare_dialect(parser)
    _declare_columns(parser)


def _values(args: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names}


def remembered(args: argparse.Namespace) -> dict[str, Any]:
    """The options by which later files of the same kind are read."""
    return _values(args, _DIALECT + _LAYOUT)


def dialect(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_table` that also suit other files from the same source."""
    return _values(args, _DIALECT)


def read(args: argparse.Namespace, **overrides: Any) -> "Table":
    """The table in `args.file`. The columns of `--include` and `--groups`, if there are any, are never set aside."""
    from thesis.tables.reader import read_table  # it loads pandas, which `--help` must not wait for

    declared = [name for name in _LAYOUT + _COLUMNS if name in args]  # not every command has them all
    groups = [args.groups] if getattr(args, "groups", None) else []
    options = dialect(args) | _values(args, declared)
    options["categorical"] = args.categorical + groups
    options["keep"] = getattr(args, "include", []) + groups
    options.update(overrides)
    return read_table(args.file, args.target, **options)


def _aligned_column(name: str, values: list[Any]) -> list[str]:
    """A heading and its values as text, padded to one width."""
    cells = [name, *(escape_controls(str(value)) for value in values)]
    width = min(_WIDEST_CELL, max(len(cell) for cell in cells))
    return [cell.ljust(width) for cell in cells]


def show_columns(table: "Table") -> None:
    """Print the notices to standard error, and how each column was read to standard output."""
    n_rows, n_features = table.X.shape
    print(f"{n_rows:,} rows, {n_features:,} features.", file=sys.stderr)
    for notice in table.notices:
        print(notice, file=sys.stderr)
    columns = [_aligned_column(name, values.tolist()) for name, values in table.columns.items()]
    for cells in zip(*columns, strict=True):
        print("  ".join(cells).rstrip())
