"""What `thesis construct` and `thesis apply` write: each row's features, and the features themselves as JSON."""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from thesis.common import spreadsheet
from thesis.common.files import write_atomically
from thesis.tools.commands.links import Plan
from thesis.tools.construction.features import Features, from_plain_data
from thesis.tools.construction.relations import RelatedTables
from thesis.tools.migrations import upgrade_saved_features

FORMAT = 2
_KEY = "fuse-thesis features"


class Saved(NamedTuple):
    features: Features
    plan: Plan
    reading: dict[str, Any]  # the options by which the files were read


def save(path: Path, saved: Saved) -> None:
    parts = {"features": saved.features.as_plain_data(), "plan": saved.plan._asdict(), "reading": saved.reading}
    write_atomically(path, json.dumps({_KEY: FORMAT, **parts}, indent=1, default=str).encode())


def load(path: Path) -> Saved:
    try:
        data = json.loads(path.read_bytes())
        if data[_KEY] <= FORMAT:
            upgrade_saved_features(data, data[_KEY])
            return Saved(from_plain_data(data["features"]), Plan(**data["plan"]), data["reading"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a file of `thesis construct --save`, or is damaged.") from error
    raise ValueError(f"{path} was saved in format {data[_KEY]}: upgrade fuse-thesis.")


def write_values(args: argparse.Namespace, features: Features, X: RelatedTables, y: pd.Series | None) -> None:
    """The key, the cut-off, the features and the target of each row."""
    row = X.main[X.layout.row]
    table = pd.concat([row, pd.DataFrame(features.values(X), row.index, list(features.queries)), y], axis=1)
    if args.output.suffix.lower() == ".parquet":
        return write_atomically(args.output, table.to_parquet(index=False))
    write_atomically(args.output, spreadsheet.csv_bytes(table))
    if changed := [key for key in row[list(X.layout.key)].to_numpy().ravel() if spreadsheet.cell(key) != key]:
        print(
            f"Warning: {len(changed):,} keys, such as {changed[0]!r}, were changed so that a spreadsheet cannot run "
            "them. An output whose name ends in .parquet keeps them as they are."
        )
