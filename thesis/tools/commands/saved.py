"""What `thesis construct` and `thesis apply` write: each row's features, and the features themselves as JSON."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from thesis.common import spreadsheet
from thesis.common.files import write_atomically
from thesis.tools.commands.links import Plan, plan_from
from thesis.tools.construction.features import Features, from_plain_data
from thesis.tools.construction.relations import RelatedTables, joined_of
from thesis.tools.migrations import upgrade_saved_features

FORMAT = 3
_FORMAT_KEY = "fuse-thesis features"


class Saved(NamedTuple):
    """All that `thesis apply` needs besides the new files."""

    features: Features
    plan: Plan
    reading: dict[str, Any]  # the options by which the files were read


def save(path: Path, saved: Saved) -> None:
    content = {
        _FORMAT_KEY: FORMAT,
        "features": saved.features.as_plain_data(),
        "plan": saved.plan._asdict(),
        "reading": saved.reading,
    }
    write_atomically(path, json.dumps(content, indent=1, default=str).encode())


def load(path: Path) -> Saved:
    """Read a file of this format or of an earlier one."""
    try:
        content = json.loads(path.read_bytes())
        version = content[_FORMAT_KEY]
        if version <= FORMAT:
            upgrade_saved_features(content, version)
            features = from_plain_data(content["features"])
            return Saved(features, plan_from(**content["plan"]), content["reading"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is not a file of `thesis construct --save`, or is damaged.") from error
    raise ValueError(f"{path} was saved in format {version}: upgrade fuse-thesis.")


def write_values(path: Path, features: Features, X: RelatedTables, y: pd.Series | None) -> None:
    """Write the key, the cut-off, the features and the target of each row, as Parquet or as CSV."""
    layout = joined_of(X).layout
    values = pd.DataFrame(features.values(X), index=X.main.index, columns=list(features.queries))
    table = pd.concat([X.main[layout.row], values, y], axis=1)
    if path.suffix.lower() == ".parquet":
        write_atomically(path, table.to_parquet(index=False))
        return

    write_atomically(path, spreadsheet.csv_bytes(table))
    keys = X.main[list(layout.key)].to_numpy().ravel()
    changed = [key for key in keys if spreadsheet.cell(key) != key]
    if changed:
        print(
            f"Warning: {len(changed):,} keys, such as {changed[0]!r}, were changed so that a spreadsheet "
            "cannot run them. An output whose name ends in .parquet keeps them as they are."
        )
