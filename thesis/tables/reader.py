"""Read a user's table: CSV and its relatives, Excel or Parquet. docs/select.md lists the rules."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from thesis.common.spelling import nearest
from thesis.tables import cells, values
from thesis.tables.cells import Hints, TableError

MOST_BYTES = 1 << 30
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|identifier)$|^id[\W_])|[a-z](Id|ID)$")
_ROW_NAME = re.compile(r"(?i)^(unnamed|index$|row$|#$)|(^|[\W_])(no|nr|number|key|code|barcode)\.?$")


def column_named(name: str, names: Iterable[str]) -> str:
    """The column that a user means: the one with this name, or the only one that differs from it by case."""
    name, names = cells.tidy(name), list(names)
    found = [known for known in names if known == name] or [k for k in names if k.casefold() == name.casefold()]
    if not found:
        raise TableError(f"There is no column {name!r}. {nearest(name, names)}")
    if len(found) > 1:
        raise TableError(f"{len(found)} columns are named {name!r}. Rename all but the one that you mean.")
    return found[0]


def _distinct(names: list[str], hints: Hints) -> list[str]:
    taken, seen, result = set(names), set(), []
    for position, name in enumerate(names, 1):
        new, copy = name or f"unnamed {position}", 1
        while new in seen or (copy > 1 and new in taken):
            copy += 1
            new = f"{name} ({copy})"
        seen.add(new)
        result.append(new)
    if renamed := [new for old, new in zip(names, result, strict=True) if old and new != old]:
        hints.notices.append(f"Repeated column names were numbered: {_listed(renamed)}.")
    return result


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def _resolved(names: list[str], hints: Hints) -> tuple[list[str], Hints]:
    """Distinct names, and the hints with the exact names of the columns that they mention."""
    target = None if hints.target is None else column_named(hints.target, names)
    names = _distinct(names, hints)
    lists: dict[str, Any] = {
        kind: tuple(column_named(name, names) for name in getattr(hints, kind))
        for kind in ("categorical", "ignore", "keep")
    }
    return names, replace(hints, target=target, **lists)


def _drop_unlabelled(absent: np.ndarray, hints: Hints) -> np.ndarray:
    if absent.all():
        raise TableError(f"No row has a value of {hints.target!r}.")
    if absent.any():
        hints.notices.append(f"Left out {absent.sum()} row(s) with no value of {hints.target!r}.")
    return ~absent


def _parquet(path: Path, hints: Hints) -> tuple[pd.DataFrame, Hints]:
    try:
        file = pq.ParquetFile(path)
        cells.refuse_if_large(file.metadata.num_rows, file.metadata.num_columns)
        frame = file.read().to_pandas()
    except pa.ArrowException as error:
        raise TableError(f"{path.name} is not a readable Parquet file: {error}") from error
    frame = frame.reset_index(drop=frame.index.names == [None], allow_duplicates=True)
    frame.columns, hints = _resolved([cells.tidy(name) for name in frame.columns], hints)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:  # dates, or lists and bytes
        kind = pd.api.types.infer_dtype(frame[name])
        if kind in ("date", "mixed", "bytes"):
            frame[name] = pd.to_datetime(frame[name]) if kind == "date" else frame[name].astype(str)
    if hints.missing:
        numbers = pd.to_numeric(pd.Series(hints.missing), errors="coerce").dropna()
        frame = frame.mask(frame.isin([*hints.missing, *numbers]))
    return frame.astype(dict.fromkeys(hints.categorical, "category")), hints


def _from_cells(lines: Iterable[cells.Line], hints: Hints) -> tuple[pd.DataFrame, Hints]:
    grid = cells.grid(lines, hints)
    names, hints = _resolved(grid.names, hints)
    kept = np.ones(len(grid.lines), bool)
    if hints.target is not None:
        labels = grid.cells.take(np.arange(names.index(hints.target), len(grid.cells), len(names)))
        kept = _drop_unlabelled(values.is_one_of(labels, values.BLANK + hints.missing), hints)
    grid = cells.Grid(names, grid.cells.filter(pa.array(np.repeat(kept, len(names)))), grid.lines[kept])
    frame = values.typed(grid, hints)
    padding = [name for name in names if name.startswith("unnamed ") and frame[name].isna().all()]
    return frame.drop(columns=padding), hints


def _identifiers(frame: pd.DataFrame) -> list[str]:
    """Columns named like an identifier, row counters, and text that is different in nearly every row."""
    numeric, found = frame.select_dtypes("number"), set()
    block = numeric.to_numpy(float, na_value=np.nan)
    with np.errstate(invalid="ignore"):
        whole = numeric.columns[~(block % 1 > 0).any(axis=0) & (block[0] != block[-1])]
    for name in whole:
        column = numeric[name].dropna()
        if _ID_NAME.search(name) and column.nunique() > 2:
            found.add(name)
        dense = column.max() - column.min() < 1.2 * len(column)
        if len(column) >= 10 and column.is_unique and (dense or _ROW_NAME.search(name)):
            found.add(name)
    for name, column in frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]).items():
        if pd.api.types.infer_dtype(column) != "decimal":
            levels = column.nunique()
            if levels > max(9, 0.9 * column.count()) or (_ID_NAME.search(str(name)) and levels > 2):
                found.add(name)
    return [name for name in frame.columns if name in found]


def _read(path: str | Path, hints: Hints) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the target. What was skipped or assumed is added to `hints.notices`."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise TableError(f"There is no file {str(path)!r}.")
    if path.stat().st_size > MOST_BYTES:
        raise TableError(f"{path.name} has {path.stat().st_size / 2**30:.1f} GB; the limit is 1 GB.")
    if hints.separator is not None and len(hints.separator) != 1:
        raise TableError(f"The separator must be one character, not {hints.separator!r}.")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic[:2] == b"\x1f\x8b":
        raise TableError(f"{path.name} is compressed. Unpack it first.")
    if magic == b"PAR1":
        frame, hints = _parquet(path, hints)
    else:
        reader = cells.sheet_lines if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0") else cells.text_lines
        frame, hints = _from_cells(reader(path, hints), hints)
    y = None
    if hints.target is not None:
        frame = frame[_drop_unlabelled(frame[hints.target].isna().to_numpy(), hints)].reset_index(drop=True)
        y = frame.pop(hints.target)
    X = frame.drop(columns=list(hints.ignore))
    labels = pd.Series(y.unique() if y is not None and y.dtype.kind == "O" else [], dtype=str)
    if alike := labels[labels.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated(False)].tolist():
        hints.notices.append(f"These values of {hints.target!r} look alike, but count as different: {_listed(alike)}.")
    for reason, find in (("empty", lambda X: X.columns[X.isna().all()]), ("identifiers", _identifiers)):
        if aside := [name for name in find(X) if name not in hints.keep + hints.categorical]:
            hints.notices.append(f"Set aside as {reason}: {_listed(aside)}.")
            X = X.drop(columns=aside)
    if X.shape[1] == 0:
        raise TableError("No column is left to select from. " + " ".join(hints.notices))
    return X, y


class Table(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    notices: list[str]  # what was skipped or assumed
    columns: pd.DataFrame  # how each column was read


def read_table(path: str | Path, target: str | None = None, **options: Any) -> Table:
    """Read a file with a row for each sample. The options are the fields of `Hints`."""
    hints = Hints(target, **options)
    X, y = _read(path, hints)
    columns = {"column": X.columns, "type": X.dtypes.astype(str).tolist(), "missing": X.isna().sum().tolist()}
    return Table(X, y, hints.notices, pd.DataFrame(columns))
