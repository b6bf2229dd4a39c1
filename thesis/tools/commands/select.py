"""`thesis select`: from a file to a subset of its columns, and the reasons to trust it or not."""

import argparse
import shlex
import sys
import textwrap
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from thesis.common.spelling import escape_controls
from thesis.tools.commands import reading
from thesis.tools.commands.outputs import check_outputs, printing_warnings

if TYPE_CHECKING:
    from thesis.tables.reader import Table

_WIDTH = 100  # of the sentences on the terminal


def declare(parser: argparse.ArgumentParser) -> None:
    reading.declare(parser)
    add = parser.add_argument
    add("--output", type=Path, metavar="FILE.csv", help="write feature, rank, score and selected")
    add("--report", type=Path, metavar="FILE.html", help="write a self-contained report with plots")
    add("--cv", action="store_true", help="also cross-validate the selection, against using all features")
    add(
        "--no-explain",
        action="store_true",
        help="skip the explanation, which takes several times as long as the search",
    )
    add = parser.add_argument_group("the search").add_argument
    add(
        "--features",
        type=int,
        metavar="N",
        help="select exactly N (default: the fewest that the rows show to do about as well as all)",
    )
    add("--fdr", type=float, metavar="RATE", help="keep only what can be claimed at this false discovery rate")
    add("--max-features", type=int, metavar="N", help="keep at most N")
    add(
        "--include",
        action="append",
        default=[],
        metavar="COLUMN",
        help="always keep this column, and adjust for it; repeatable",
    )
    add("--groups", metavar="COLUMN", help="the subject of each row, if subjects have several rows")
    add("--time-order", action="store_true", help="the rows are in order of time: validate on later rows only")
    add("--task", choices=["auto", "classification", "regression"], default="auto")
    add("--max-time", type=float, metavar="SECONDS", help="search this long, instead of a fixed effort")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=-1, help="threads (default: all cores)")
    add("--quiet", action="store_true", help="show no progress")
    add = parser.add_argument_group("local selection").add_argument
    add("--local", action="store_true", help="let each region of the rows read its own columns")
    add("--cost", action="append", default=[], metavar="COLUMN=COST", help="of reading it (default: 1); repeatable")
    add("--max-cost", type=float, metavar="COST", help="the most that a row may cost on average")


def _origin(args: argparse.Namespace) -> str:
    """The command that gives this result again, and the version."""
    parser = argparse.ArgumentParser()
    declare(parser)
    words = ["thesis", "select", str(args.file)]
    for name, default in vars(parser.parse_args(["file", "--target", ""])).items():
        value, flag = getattr(args, name), "--" + name.replace("_", "-")
        if name != "file" and (value != default or name == "seed"):
            for item in value if isinstance(value, list) else [value]:
                words += [flag] if item is True else [f"{flag}={item}"] if str(item)[:1] == "-" else [flag, str(item)]
    try:
        version = metadata.version("fuse-thesis")
    except metadata.PackageNotFoundError:
        version = "(not installed)"
    return f"Made by fuse-thesis {version} with seed {args.seed}: {shlex.join(words)}"


def run(args: argparse.Namespace) -> None:
    check_outputs(args)
    for name in ("features", "fdr", "max_features") if args.local else ("cost", "max_cost"):
        if getattr(args, name) not in (None, []):
            cause = "does not go with --local, whose limit is --max-cost" if args.local else "needs --local"
            raise ValueError(f"--{name.replace('_', '-')} {cause}.")
    source = reading.read(args)
    if args.show_columns:
        return reading.show_columns(source)
    for notice in source.notices:
        print(escape_controls(notice), file=sys.stderr)
    _select(args, source)


def _select(args: argparse.Namespace, source: "Table") -> None:
    """The selector is imported only here, since that takes seconds."""
    from sklearn.model_selection import TimeSeriesSplit

    from thesis.common import spreadsheet
    from thesis.common.files import write_atomically
    from thesis.tables.reader import column_named
    from thesis.tools.report import holdout, page, sentences
    from thesis.tools.report.plots import ranking_table
    from thesis.tools.selection.estimator import FuseSelector

    X, y = source.X, source.y
    assert y is not None  # --target is required
    groups = X.pop(column_named(args.groups, X.columns)) if args.groups else None
    common = {
        "include": [column_named(name, X.columns) for name in args.include],
        "task": args.task,
        "cv": TimeSeriesSplit() if args.time_order else None,
        "max_time": args.max_time,
        "n_jobs": args.jobs,
        "random_state": args.seed,
        "verbose": not args.quiet,
    }
    size = f"{args.file.name}: {len(X):,} rows, {X.shape[1]:,} features"
    print(escape_controls(f"{size}."), file=sys.stderr)
    if args.local:
        from thesis.tools.commands.local import select_locally

        return select_locally(
            args, source, groups, common, {"summary": f"{size}; target {y.name!r}.", "origin": _origin(args)}
        )
    wanted = "auto" if args.features is None else args.features
    selector = FuseSelector(wanted, fdr=args.fdr, max_features=args.max_features, **common)
    if args.cv:
        holdout.splits_for(selector, X, y, groups)  # refuses what cannot be split, before the search
    alerts: list[str] = []
    with printing_warnings(alerts):
        table = ranking_table(selector.fit(X, y, groups))
        task = "regression" if selector.task_ == "regression" else f"{y.nunique()} classes"
        target = f"target {y.name!r} ({task})."
        print(escape_controls(target[0].upper() + target[1:]), file=sys.stderr)
    print(f"Selected {table.selected.sum()} of {len(table):,} features, best first:")
    print(*(f"  {escape_controls(name)}" for name in table.feature[table.selected]), sep="\n", flush=True)
    if args.output:
        write_atomically(args.output, spreadsheet.csv_bytes(table))
    explanation = errors = None
    try:
        if not args.no_explain:
            explanation = selector.explain(X, y, groups, progress=not args.quiet)
            print()
            for line in sentences.answer(explanation)[1:]:  # the first has been said above
                print(textwrap.fill(line, _WIDTH, subsequent_indent="  "))
        if args.cv:
            errors = holdout.cross_validate(selector, X, y, groups)
            print(f"\n{holdout.TITLE}", errors.to_string(index=False), sep="\n")
    finally:  # the selection is whole by now, so it is reported even if what follows it is cut short
        if args.report:
            found = {"selector": selector, "explanation": explanation, "errors": errors, "alerts": alerts}
            data = {"X": X, "y": y, "reading": source.notices, "columns": source.columns}
            write_atomically(
                args.report, page.render(summary=f"{size}; {target}", origin=_origin(args), **found, **data)
            )
