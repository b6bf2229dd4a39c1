"""`thesis construct`: from related files to a few readable features, their values and their SQL."""

import argparse
from pathlib import Path

from thesis.common.spelling import escape_controls
from thesis.tools.commands import links, reading
from thesis.tools.commands.outputs import check_output
from thesis.tools.construction.layout import MAIN

_SUFFIXES = {"output": [".csv", ".parquet"], "sql": [".sql"], "save": [".json"], "report": [".html", ".htm"]}


def declare(parser: argparse.ArgumentParser) -> None:
    reading.declare(parser)
    parser.epilog = (
        "--categorical, --numeric and --ignore name a column of a related table as TABLE.COLUMN. "
        "A key of several columns has commas between them. docs/construct.md describes the features, "
        "and docs/select.md how files are read."
    )
    _declare_tables(parser)
    _declare_results(parser)
    _declare_search(parser)


def _declare_tables(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the tables").add_argument
    add("--key", required=True, metavar="COLUMN", help="identifies a row; without --related, the bag of each row")
    for flag, metavar, purpose in (
        ("--related", "[NAME=]FILE", "a further table; by default its records point to the rows by the key"),
        ("--foreign-key", "[TABLE.]COLUMN", "the key's name in the related tables, if it differs"),
        ("--link", "TABLE.COLUMN=PARENT.COLUMN", "the table's records point to those of another"),
        ("--lookup", "TABLE.COLUMN=PARENT.COLUMN", "the table has a row for each value of the parent's column"),
        ("--time", "[TABLE.]COLUMN", "dates the records of each related table that has it, or of one"),
        ("--timeless", "TABLE[.COLUMN]", "a table or a column that was known before any cut-off"),
        ("--exact", "TABLE", "its times stand for no period, though they are all on the first of a month, say"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=f"{purpose}; repeatable")
    add("--cutoff", metavar="COLUMN", help="of the main file: only records known to be earlier count for that row")
    add("--same-day", choices=["keep", "drop"], help="the records of the cut-off's own day")
    add("--groups", metavar="COLUMN", help="of the main file: rows that are held out together")


def _declare_results(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the results").add_argument
    add("--output", type=Path, metavar="FILE.csv", help="or .parquet: the key, the features and the target of each row")
    add("--sql", type=Path, metavar="FILE.sql", help="write the features as a SELECT statement")
    add("--dialect", choices=["sqlite", "duckdb", "postgresql"], default="sqlite", help="of that statement")
    add("--typed", action="store_true", help="the database holds as dates what the files write as `3 March 2020`")
    add("--save", type=Path, metavar="FILE.json", help="save the features for `thesis apply`")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained report")
    add("--no-explain", action="store_true", help="leave out the report's evidence, which takes five more searches")
    add("--cv", action="store_true", help="compare with the main table alone, and with plain aggregates")


def _declare_search(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the search").add_argument
    add("--features", type=int, metavar="N", help="build N (default: held-out rows decide)")
    add("--max-features", type=int, default=20, metavar="N", help="build at most N (default: 20)")
    add(
        "--include", action="append", default=[], metavar="COLUMN", help="keep this column of the main file; repeatable"
    )
    add("--prototypes", action="store_true", help="let features measure the distance to a record, which they then hold")
    add("--time-order", action="store_true", help="validate on later rows only: by cut-off, or else by their order")
    add("--task", choices=["auto", "classification", "regression"], default="auto")
    add("--max-time", type=float, metavar="SECONDS", help="stop searching after this long")
    add("--seed", type=int, default=0)
    add("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> None:
    # These load pandas and numba, which `thesis --help` must not wait for.
    from thesis.tools.commands import constructing, files

    related = links.related_files(args)
    for option, suffixes in _SUFFIXES.items():
        check_output(getattr(args, option), suffixes, [args.file, args.labels, *related.values()])
    plan = links.plan_of(args, list(related))
    tables = files.read_files(args, related, plan, _column_options(args, list(related)))
    if args.show_columns:
        for name, path in {MAIN: args.file, **related}.items():
            print(f"\n{escape_controls(path.name)}", flush=True)
            reading.show_columns(files.with_roles(tables[name], name, plan, args.groups))
    else:
        constructing.construct(args, plan, tables, files.notices_of(args, related, tables))


def _column_options(args: argparse.Namespace, related: list[str]) -> dict[str, dict[str, list[str]]]:
    """The options that name columns, sorted out by table."""
    options: dict[str, dict[str, list[str]]] = {table: {} for table in (MAIN, *related)}
    for option in ("categorical", "numeric", "ignore"):
        for table, names in links.by_table(getattr(args, option), related).items():
            options[table][option] = names
    if args.groups:
        options[MAIN]["categorical"].append(args.groups)
    options[MAIN]["keep"] = links.by_table(args.include, related)[MAIN]
    return options
