"""`thesis construct`: from related files to a few readable features, their values and their SQL."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from thesis.common.spelling import escape_controls
from thesis.tools.commands import links, reading
from thesis.tools.commands.outputs import check_output, printing_warnings

if TYPE_CHECKING:
    from thesis.tables.reader import Table


def declare(parser: argparse.ArgumentParser) -> None:
    reading.declare(parser)
    parser.epilog = (
        "--categorical, --numeric and --ignore name a column of a related table as TABLE.COLUMN. A key of several "
        "columns has commas between them. docs/construct.md describes the features, and docs/select.md how files are "
        "read."
    )
    add = parser.add_argument_group("the tables").add_argument
    add("--key", required=True, metavar="COLUMN", help="identifies a row; without --related, the bag of each row")
    for flag, metavar, purpose in (
        ("--related", "[NAME=]FILE", "a further table; by default its records point to the rows by the key"),
        ("--foreign-key", "[TABLE.]COLUMN", "the key's name in the related tables, if it differs"),
        ("--link", "TABLE.COLUMN=PARENT.COLUMN", "the table's records point to those of another"),
        ("--lookup", "TABLE.COLUMN=PARENT.COLUMN", "the table has a row for each value of the parent's column"),
        ("--time", "[TABLE.]COLUMN", "dates the records of every related table, or of one"),
        ("--timeless", "TABLE[.COLUMN]", "a table without a time, or a date that was set in advance"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=f"{purpose}; repeatable")
    add("--cutoff", metavar="COLUMN", help="of the main file: records dated later do not count for that row")
    add("--same-day", choices=["keep", "drop"], help="the records of the cut-off's own day")
    add("--groups", metavar="COLUMN", help="of the main file: rows that are held out together")

    add = parser.add_argument_group("the results").add_argument
    add("--output", type=Path, metavar="FILE.csv", help="or .parquet: the key, the features and the target of each row")
    add("--sql", type=Path, metavar="FILE.sql", help="write the features as a SELECT statement")
    add("--dialect", choices=["sqlite", "duckdb", "postgresql"], default="sqlite", help="of that statement")
    add("--save", type=Path, metavar="FILE.json", help="save the features for `thesis apply`")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained report")
    add("--no-explain", action="store_true", help="leave out the report's evidence, which takes five more searches")
    add("--cv", action="store_true", help="compare with the main table alone, and with plain aggregates")

    add = parser.add_argument_group("the search").add_argument
    add("--features", type=int, metavar="N", help="build N (default: held-out rows decide)")
    add("--max-features", type=int, default=20, metavar="N", help="build at most N (default: 20)")
    add(
        "--include", action="append", default=[], metavar="COLUMN", help="keep this column of the main file; repeatable"
    )
    add("--time-order", action="store_true", help="validate on later rows only: by cut-off, or else by their order")
    add("--task", choices=["auto", "classification", "regression"], default="auto")
    add("--max-time", type=float, metavar="SECONDS", help="stop searching after this long")
    add("--seed", type=int, default=0)
    add("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> None:
    from thesis.tools.commands import joining

    files = links.related_files(args)
    outputs = {"output": [".csv", ".parquet"], "sql": [".sql"], "save": [".json"], "report": [".html", ".htm"]}
    for name, suffixes in outputs.items():
        check_output(getattr(args, name), suffixes, [args.file, args.labels, *files.values()])
    plan = links.plan_of(args, list(files))
    named = {name: links.by_table(getattr(args, name), list(files)) for name in ("categorical", "numeric", "ignore")}
    options = {table: {name: own[table] for name, own in named.items()} for table in ("", *files)}
    options[""]["categorical"] += filter(None, [args.groups])
    options[""]["keep"] = links.by_table(args.include, list(files))[""]
    tables = joining.read_files(args, files, plan, options)
    if not args.show_columns:
        return _construct(args, files, plan, tables)
    for path, (name, table) in zip([args.file, *files.values()], tables.items(), strict=True):
        print(f"\n{escape_controls(path.name)}", flush=True)
        reading.show_columns(joining.with_roles(table, name, plan, args.groups))


def _construct(args: argparse.Namespace, files: dict[str, Path], plan: links.Plan, tables: dict[str, "Table"]) -> None:
    import pandas as pd

    from thesis.common.files import write_atomically
    from thesis.tables.reader import column_named
    from thesis.tools.commands import joining, saved, written
    from thesis.tools.construction import evidence, sql
    from thesis.tools.construction.estimator import FuseConstructor
    from thesis.tools.core import inputs
    from thesis.tools.report import holdout, page

    sources = zip([args.file, *files.values()], tables.values(), strict=True)
    notices, alerts = [f"{path.name}: {notice}" for path, table in sources for notice in table.notices], list[str]()
    for notice in notices:
        print(escape_controls(notice), file=sys.stderr)
    with printing_warnings(alerts):
        X, y, groups, main_name = joining.join(args, tables, plan)
    assert y is not None  # --target is required
    regression = inputs.is_regression(y, args.task)
    records = "".join(f", {X.count_records(name):,} records of {name}" for name in X.layout.queried[1:])
    task = "regression" if regression else f"{y.nunique()} classes"
    summary = f"{args.file.name}: {len(X):,} rows{records}; target {y.name!r} ({task})."
    print(escape_controls(summary), file=sys.stderr)

    constructor = FuseConstructor(
        "auto" if args.features is None else args.features,
        max_features=args.max_features,
        include=[column_named(name, X.types()[""]) for name in args.include],
        time_order=args.time_order,
        task=args.task,
        max_time=args.max_time,
        random_state=args.seed,
        verbose=not args.quiet,
    )
    if args.cv:
        evidence.splits_for(constructor, X, y, groups)
    with printing_warnings(alerts):
        features = constructor.fit(X, y, groups)._fitted()
        if args.sql or args.save or args.report:
            features = written.as_written(features, args, files, plan, tables)
    print(f"Constructed {len(features.queries)} feature{'s' * (len(features.queries) > 1)}:", end="\n  ")
    print(*features.queries, sep="\n  ", flush=True)
    statement, found = sql.select(features, main_name, args.dialect), None
    if args.sql:
        write_atomically(args.sql, f"{statement};\n".encode())
    if args.save:
        saved.save(args.save, saved.Saved(features, plan, reading.remembered(args)))
    if args.output:
        saved.write_values(args, features, X, y)
    try:
        if args.cv or (args.report and not args.no_explain):
            found = constructor.explain(X, y, groups, compare=args.cv)
        if found and found.errors is not None:
            print(f"\n{holdout.TITLE}", found.errors.to_string(index=False), sep="\n")
    except ValueError as error:  # too few rows for folds, which --cv has refused already
        alerts.append(f"The features' evidence is left out. {error}")
        print(f"Warning: {escape_controls(alerts[-1])}")
    finally:
        if args.report:
            values = pd.DataFrame(features.values(X), columns=list(features.queries))
            shown = {"constructor": constructor, "evidence": found, "errors": found and found.errors, "sql": statement}
            data = {"X": values, "y": y, "summary": summary, "reading": notices, "alerts": alerts}
            write_atomically(args.report, page.render(**shown, **data))
