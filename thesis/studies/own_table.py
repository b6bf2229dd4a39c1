"""A user's file in place of the thesis's data."""

from pathlib import Path
from typing import Any

from sklearn.utils import Bunch

from thesis.data import named
from thesis.evaluation.two_class import numeric_columns, two_class_data
from thesis.studies.protocol import USER_TABLES
from thesis.tables.reader import read_table


def own_data(file: str | Path | None, target: Any, reading: dict[str, Any] | None = None) -> str | None:
    """Read a user's file, print how, and return the name under which the studies take it; None without a file.

    The name holds a checksum, so stored rows are reused only while the values are the same.
    """
    if file is None:
        if target is not None or reading:
            raise ValueError("target and reading describe a file, but no file was given.")
        return None
    table = read_table(file, None if target is None else str(target), **(reading or {}))
    if table.y is None:
        raise ValueError("Name the column to predict with the parameter target.")
    X, y = two_class_data(table.X, table.y)
    print(f"{Path(file).name}: {len(X):,} rows, {X.shape[1]:,} numeric columns.", *table.notices, sep="\n")
    name = f"{named.OWN}{named.checksum({'X': X, 'y': y})}-{Path(file).name}"
    USER_TABLES[name] = Bunch(X=X, y=y, names=[label for label, _ in numeric_columns(table.X)])
    return name
