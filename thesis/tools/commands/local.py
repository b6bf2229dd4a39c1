"""`thesis select --local`: regions of the rows, each with its own columns."""

import argparse
from typing import Any

from thesis.common import spreadsheet
from thesis.common.files import write_atomically
from thesis.common.spelling import escape_controls
from thesis.tables.names import pattern_matches
from thesis.tables.reader import Table, column_named
from thesis.tools.commands.outputs import printing_warnings
from thesis.tools.local.estimator import LocalSelector
from thesis.tools.report import holdout, page, sentences


def _costs(texts: list[str], columns: list[str]) -> dict[str, float]:
    costs: dict[str, float] = {}
    for text in texts:
        name, _, cost = text.rpartition("=")
        try:
            value = float(cost)
        except ValueError as error:
            raise ValueError(f"--cost takes COLUMN=COST, such as glucose=2.5, not {text!r}.") from error
        names = [] if name in columns else pattern_matches(name, columns)
        costs |= dict.fromkeys(names or [column_named(name, columns)], value)
    return costs


def select_locally(
    args: argparse.Namespace, source: Table, groups: Any, options: dict[str, Any], heading: dict[str, str]
) -> None:
    """`options` are those that the selector takes too, and `heading` is for the report."""
    X, y, alerts, errors = source.X, source.y, list[str](), None
    local = LocalSelector(costs=_costs(args.cost, list(X.columns)), max_cost=args.max_cost, **options)
    if args.cv:
        holdout.splits_for(local, X, y, groups)  # refuses what cannot be split, before the search
    with printing_warnings(alerts):
        local.fit(X, y, groups)
    print(*map(escape_controls, sentences.regions(local)), sep="\n  ", flush=True)
    if args.output:
        table = local.regions_.explode("features").rename(columns={"features": "feature", "cost": "cost of the region"})
        write_atomically(args.output, spreadsheet.csv_bytes(table))
    try:
        if args.cv:
            errors = holdout.cross_validate(local, X, y, groups)
            print(f"\n{holdout.TITLE}", errors.to_string(index=False), sep="\n")
    finally:
        if args.report:
            found = {"local": local, "errors": errors, "alerts": alerts, "reading": source.notices}
            write_atomically(args.report, page.render(**heading, **found))
