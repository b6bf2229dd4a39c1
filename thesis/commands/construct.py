"""`thesis construct`: from related files to a few readable features, their values and their SQL."""

import argparse
import sys
from pathlib import Path

from thesis.commands import reading
from thesis.commands.outputs import check_output, printing_warnings
from thesis.common.spelling import escape_controls


def declare(parser: argparse.ArgumentParser) -> None:
    reading.declare(parser)
    parser.epilog = (
        "--categorical, --numeric and --ignore name a column of a related table as TABLE.COLUMN. "
        "docs/construct.md describes the features, and docs/select.md how files are read."
    )
    add = parser.add_argument_group("the tables").add_argument
    add("--key", required=True, metavar="COLUMN", help="identifies a row; without --related, the bag of each row")
    for flag, metavar, purpose in (
        ("--related", "[NAME=]FILE", "a table of records that point to the rows by the key"),
        ("--foreign-key", "[TABLE.]COLUMN", "the key's name in the related tables, if it differs"),
        ("--time", "[TABLE.]COLUMN", "dates the records of every related table, or of one"),
    ):
        add(flag, action="append", default=[], metavar=metavar, help=f"{purpose}; repeatable")
    add("--cutoff", metavar="COLUMN", help="of the main file: records dated later do not count for that row")
    add("--groups", metavar="COLUMN", help="of the main file: rows that are held out together")

    add = parser.add_argument_group("the results").add_argument
    add("--output", type=Path, metavar="FILE.csv", help="write the key, the features and the target of each row")
    add("--sql", type=Path, metavar="FILE.sql", help="write the features as a SELECT statement")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained report")
    add("--cv", action="store_true", help="also cross-validate the construction, with a random forest")

    add = parser.add_argument_group("the search").add_argument
    add("--features", type=int, metavar="N", help="build N (default: held-out rows decide, up to 20)")
    add("--task", choices=["auto", "classification", "regression"], default="auto")
    add("--max-time", type=float, metavar="SECONDS", help="stop searching after this long")
    add("--seed", type=int, default=0)
    add("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from thesis.commands import joining
    from thesis.common.files import write_atomically
    from thesis.construction.estimator import FuseConstructor
    from thesis.core import inputs
    from thesis.report import holdout, page, spreadsheet

    files = joining.related_files(args)
    for path, suffixes in ((args.output, [".csv"]), (args.sql, [".sql"]), (args.report, [".html", ".htm"])):
        check_output(path, suffixes, [args.file, args.labels, *files.values()])
    main, related = joining.read_files(args)
    sources = [(args.file, main), *zip(files.values(), related.values(), strict=True)]
    if args.show_columns:
        for name, (path, table) in zip([None, *related], sources, strict=True):
            print(f"\n{escape_controls(path.name)}", flush=True)
            reading.show_columns(joining.with_roles(args, table, name))
        return
    notices = [f"{path.name}: {notice}" for path, table in sources for notice in table.notices]
    for notice in notices:
        print(escape_controls(notice), file=sys.stderr)

    alerts: list[str] = []
    with printing_warnings(alerts):
        X, y, groups, main_name = joining.join(args, main, related)
    regression = inputs.is_regression(y, args.task)
    records = "".join(f", {X.count_records(name):,} records of {name}" for name in X.related)
    task = "regression" if regression else f"{y.nunique()} classes"
    summary = f"{args.file.name}: {len(X):,} rows{records}; target {y.name!r} ({task})."
    print(escape_controls(summary), file=sys.stderr)

    wanted = "auto" if args.features is None else args.features
    constructor = FuseConstructor(
        wanted, task=args.task, max_time=args.max_time, random_state=args.seed, verbose=not args.quiet
    )
    if args.cv:
        holdout.splits_for(constructor, X, y, groups)  # refuses what cannot be split, before the search
    with printing_warnings(alerts):
        names = constructor.fit(X, y, groups).get_feature_names_out()
    print(f"Constructed {len(names)} feature{'s' * (len(names) > 1)}:", *names, sep="\n  ")
    sql = constructor.to_sql(main_name)
    if args.sql:
        write_atomically(args.sql, f"{sql};\n".encode())
    if args.output:
        row = X.main[list(filter(None, [X.layout.key, X.layout.cutoff]))]
        values = pd.DataFrame(constructor.transform(X), row.index, names)
        write_atomically(args.output, spreadsheet.csv_bytes(pd.concat([row, values, y], axis=1)))
    errors = None
    try:
        if args.cv:
            errors = holdout.cross_validate(constructor, X, y, groups)
            print(f"\n{holdout.TITLE}", errors.to_string(index=False), sep="\n")
    finally:
        if args.report:
            found = {"constructor": constructor, "sql": sql, "errors": errors, "alerts": alerts}
            write_atomically(args.report, page.render(summary=summary, reading=notices, **found))
