"""`thesis select`: from a file to a subset, its evidence and its held-out error."""

import argparse
import sys
import warnings
from pathlib import Path

from thesis.commands import reading
from thesis.commands.outputs import check_outputs


def declare(parser: argparse.ArgumentParser) -> None:
    reading.declare(parser)
    add = parser.add_argument
    add("--output", type=Path, metavar="FILE.csv", help="write feature, rank, score and selected")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained report with plots")
    add("--cv", action="store_true", help="also cross-validate the selection, against using all features")
    add = parser.add_argument_group("the search").add_argument
    add(
        "--features",
        type=int,
        metavar="N",
        help="select exactly N (default: the fewest that do about as well)",
    )
    add("--include", action="append", default=[], metavar="COLUMN", help="always keep this column; repeatable")
    add("--groups", metavar="COLUMN", help="the subject of each row, if subjects have several rows")
    add("--task", choices=["auto", "classification", "regression"], default="auto")
    add("--max-time", type=float, metavar="SECONDS", help="search this long, instead of a fixed effort")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=-1, help="threads (default: all cores)")
    add("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> None:
    from thesis.common.files import write_atomically
    from thesis.selection import page
    from thesis.selection.estimator import FuseSelector
    from thesis.selection.holdout import cross_validate
    from thesis.selection.inputs import is_regression
    from thesis.selection.plots import printable, ranking_table
    from thesis.tables.reader import column_named

    check_outputs(args)
    source = reading.read(args)
    if args.show_columns:
        return reading.show_columns(source)
    X, y, notices = source.X, source.y, source.notices
    groups = X.pop(column_named(args.groups, X.columns)) if args.groups else None
    task = "regression" if is_regression(y, args.task) else f"{y.nunique()} classes"
    summary = f"{args.file.name}: {len(X):,} rows, {X.shape[1]:,} features; target {y.name!r} ({task})."
    for line in (summary, *notices):
        print(printable(line), file=sys.stderr)
    selector = FuseSelector(
        "auto" if args.features is None else args.features,
        include=[column_named(name, X.columns) for name in args.include],
        task=args.task,
        max_time=args.max_time,
        n_jobs=args.jobs,
        random_state=args.seed,
        verbose=not args.quiet,
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        table = ranking_table(selector.fit(X, y, groups))
    for warning in caught:
        print(f"Warning: {warning.message}")
    print(f"Selected {table.selected.sum()} of {len(table):,} features, best first:")
    for name in table.feature[table.selected]:
        print(f"  {printable(name)}")
    if args.output:
        write_atomically(args.output, page.csv_bytes(selector))
    errors = None
    try:
        if args.cv and not selector.interrupted_:
            errors = cross_validate(selector, X, y, groups)
            print("\nHeld-out error of a random forest, with the selection repeated inside each of 5 folds:")
            print(errors.to_string(index=False))
    finally:
        if args.report:
            write_atomically(args.report, page.html_bytes(selector, summary, notices, errors))
