"""Read a user's file into features and a target. docs/select.md lists the rules."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common.spelling import escape_controls
from thesis.tables import plink
from thesis.tables.contents import read_contents
from thesis.tables.errors import TableError, listed
from thesis.tables.labels import join_labels
from thesis.tables.names import column_named, exact_matches
from thesis.tables.request import Contents, Remark, Request
from thesis.tables.summary import Summary, summarise

__all__ = ["Table", "TableError", "column_named", "read_table"]

Names = str | int | Iterable[str | int] | None
_IDENTIFIER, _EMPTY, _IGNORED = "identifiers", "empty", "ignored"
_EXAMPLES = 3  # columns that a notice gives with an example each


class Table(NamedTuple):
    """A file as it was read."""

    X: pd.DataFrame  # the features, a row for each sample
    y: pd.Series  # the target; None if none was named
    notices: list[str]  # what was skipped or assumed
    columns: pd.DataFrame  # for each column: column, role, type, values, missing, note


def _read_labels(request: Request) -> Contents:
    """The file of labels, whose dialect is detected afresh. From here on, `request` is for the other file."""
    path, shared = Path(request.labels or "").expanduser(), ("decimal", "date_order", "missing")
    passed = {name: getattr(request, name) for name in (*shared, "target", "categorical", "numeric", "ignore", "keep")}
    own = Request(**passed, remarks=request.remarks, other_names=None)
    try:
        labels = read_contents(path, own)
    except TableError as error:
        advice = " The labels need a header." if "--no-header" in str(error) else ""
        raise TableError(
            f"In the labels, {path.name}: {str(error).partition(' Give --no-header')[0]}{advice}"
        ) from error
    finally:
        request.notices += [f"{path.name}: {notice}" for notice in own.notices]
    request.target, request.other_names = None, labels.roles.names.copy()
    return labels


def _as_quantity(y: pd.Series, request: Request) -> pd.Series:
    if y.dtype.kind not in "mM":
        return y
    dated = y.dtype.kind == "M"
    request.remark(str(y.name), Remark.QUANTITY, "days since 1970" if dated else "seconds")
    values = y.to_numpy()
    return pd.Series(
        (values - np.datetime64(0, "s")) / np.timedelta64(1, "D") if dated else values / np.timedelta64(1, "s"),
        name=y.name,
    )


def _column_table(
    summaries: dict[str, Summary], aside: dict[str, str], target: str | None, request: Request
) -> pd.DataFrame:
    """Also adds the notices about single columns, one for each kind."""
    rows, remarked, reasons = [], dict[Remark, dict[str, str]](), dict[str, list[str]]()
    for name, summary in summaries.items():
        remarks = request.remarks.get(name, {}) | ({Remark.ALIKE: summary.alike} if summary.alike else {})
        if name in aside and aside[name] != _IGNORED and Remark.SWAPPABLE in remarks:
            role, notes = "set aside", []
        elif name in aside:
            role, notes, remarks = "set aside", [aside[name].replace(_IDENTIFIER, "identifier")], {}
            reasons.setdefault(aside[name], []).append(name)
        else:
            role, notes = "target" if name == target else "feature", []
        for remark, example in remarks.items():
            remarked.setdefault(remark, {})[name] = example
            notes.append(f"{remark.value[0]} ({example})")
        rows.append((name, role, summary.type, summary.values, summary.missing, "; ".join(notes)))
    for remark, examples in remarked.items():
        names = list(examples)
        shown = ", ".join(f"{name!r} ({examples[name]})" for name in names[:_EXAMPLES])
        more = f", {listed(names[_EXAMPLES:])}" if names[_EXAMPLES:] else ""
        request.notices.append(f"{remark.value[0]}: {shown}{more}. {remark.value[1]}".strip())
    for reason, names in reasons.items():
        if reason != _IGNORED:
            request.notices.append(f"Set aside as {reason}: {listed(names, 8)}.")
    return pd.DataFrame(rows, columns=["column", "role", "type", "values", "missing", "note"])


def _with_labels(data: Contents, labels: Contents, request: Request) -> tuple[Contents, dict[str, str], np.ndarray]:
    """The data with the labels' columns; why some of them are no features; and which rows have a match."""
    key, extra, matched = join_labels(data, labels, request)
    target, keep = labels.roles.target, data.roles.keep | labels.roles.keep
    if target is not None and data.genotypes is not None and extra[target].dtype.kind == "f":
        coded = exact_matches("IID", labels.roles.names) and (extra[target] == 2).any()  # PLINK's own kind of file
        extra[target] = plink.phenotype(extra[target], request) if coded else extra[target].replace(-9, np.nan)
    aside = dict.fromkeys(extra.columns if target is not None else (), "a further column of the labels")
    frame, names = data.frame, set(data.roles.names)
    if target is not None and (twins := exact_matches(target, list(frame.columns))):
        frame, names = frame.drop(columns=twins), names - set(twins)
        request.notices += [f"The data's own {twins[0]!r} gave way to that of the labels."] * (data.genotypes is None)
    shared = [name for name in extra.columns if name in names]
    aside = {name: reason for name, reason in aside.items() if name not in shared} | {key: _IDENTIFIER}
    roles = data.roles._replace(
        target=target,
        keep=keep,
        categorical=data.roles.categorical | labels.roles.categorical,
        ignore=data.roles.ignore | labels.roles.ignore,
    )
    return data._replace(frame=pd.concat([frame, extra.drop(columns=shared)], axis=1), roles=roles), aside, matched


def _read(path: Path, request: Request) -> Table:
    labels = _read_labels(request) if request.labels is not None else None
    data = read_contents(path, request)
    aside, rows = dict[str, str](), np.ones(len(data.frame), bool)
    if labels is not None:
        data, aside, rows = _with_labels(data, labels, request)
    frame, roles, target = data.frame, data.roles, data.roles.target
    if target is not None:
        absent = rows & frame[target].isna().to_numpy()
        rows = rows & ~absent
        if not rows.any():
            raise TableError(f"No row has a value of {target!r}.")
        if count := request.unlabelled + absent.sum():
            request.notices.append(f"Left out {count:,} row(s) with no value of {target!r}.")
    if not rows.all():
        frame = frame[rows].reset_index(drop=True)

    summaries, snps = summarise(frame), None
    aside |= {name: _IDENTIFIER for name in (data.identifier, request.id and column_named(request.id, frame)) if name}
    if data.genotypes is not None:
        aside |= {name: "PLINK's pedigree" for name in plink.PEDIGREE if name in summaries}
        names = roles.names[len(plink.PEDIGREE) :]
        wanted = np.flatnonzero([name not in roles.ignore for name in names])
        snps = plink.genotype_frame(data.genotypes, names, wanted, np.flatnonzero(rows))
        unread = Summary("number", "", 0)
        summaries |= dict.fromkeys(names, unread) | summarise(snps)
    for name, summary in summaries.items():
        if name in roles.ignore:
            aside[name] = _IGNORED
        elif name in roles.keep or name == target:
            aside.pop(name, None)
        elif name in aside or name in roles.categorical or (snps is not None and name not in frame.columns):
            continue
        elif summary.missing == len(frame):
            aside[name] = _EMPTY
        elif name.startswith("unnamed ") and summary.missing > len(frame) / 2:
            aside[name] = "notes in the margin"
        elif summary.identifies and name not in roles.numeric:
            aside[name] = _IDENTIFIER

    y = None if target is None else _as_quantity(frame[target], request)
    X = frame.drop(columns=[name for name in frame.columns.tolist() if name in aside or name == target])
    if snps is not None:
        for position, (name, column) in enumerate(X.items()):
            snps.insert(position, name, column)
        X = snps
    columns = _column_table(summaries, aside, target, request)
    if X.shape[1] == 0 and target is not None:
        raise TableError("No column is left to select from. --include keeps one that was set aside.")
    return Table(X, y, [escape_controls(notice) for notice in request.notices], columns)


def _as_tuple(names: Names) -> tuple[str, ...]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return tuple(map(str, names))
    return () if names is None else (str(names),)


def _as_name(name: Any) -> str | None:
    return None if name is None else str(name)


def read_table(
    path: str | Path,
    target: str | int | None = None,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    no_header: bool = False,
    header_line: int | None = None,
    transpose: bool = False,
    labels: str | Path | None = None,
    id: str | int | None = None,
    labels_id: str | None = None,
    missing: Names = (),
    categorical: Names = (),
    numeric: Names = (),
    ignore: Names = (),
    keep: Names = (),
) -> Table:
    """Read a table of samples, as `thesis select` does.

    The file may be delimited text, Excel, OpenDocument, Parquet, Feather, Stata, ARFF, JSON records or PLINK's
    .bed or .raw, and may be compressed. A reading is certain, or announced in the notices, or refused.

    Parameters
    ----------
    path, target
        The file, and the name of the column to predict. Without a target, `y` is None.
    sheet, separator, encoding, decimal, date_order
        Detected unless given. `decimal` is "." or ",", and `date_order` is "dmy", "mdy" or "ymd".
    no_header, header_line
        Name the columns by position, from 1; or take the names from this line of the file, from 1.
    transpose
        The file has a column for each sample.
    labels, id, labels_id
        A second file that holds the target, and the columns that identify a sample in the first and in the second.
    missing
        Further values that mean missing.
    categorical, numeric, ignore
        Columns to read as labels, to read as numbers, and to leave out: names, or patterns such as "call*".
    keep
        Columns that stay in `X` even if they look like identifiers, or come from `labels`.

    Returns
    -------
    Table
        A named tuple of `X`, `y`, `notices` and `columns`, which tells how each column was read.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous. The message names the option that settles it, as a flag:
        `--no-header` is `no_header=True`.
    """
    request = Request(
        target=_as_name(target),
        sheet=_as_name(sheet),
        separator=separator,
        encoding=encoding,
        decimal=decimal,
        date_order=date_order,
        no_header=no_header,
        header_line=header_line,
        transpose=transpose,
        labels=labels,
        id=_as_name(id),
        labels_id=_as_name(labels_id),
        missing=_as_tuple(missing),
        categorical=_as_tuple(categorical),
        numeric=_as_tuple(numeric),
        ignore=_as_tuple(ignore),
        keep=_as_tuple(keep),
    )
    try:
        return _read(Path(path).expanduser(), request)
    except (TableError, MemoryError) as error:
        cause = str(error) if isinstance(error, TableError) else "There is not enough memory to read the file."
        raise TableError("\n".join(map(escape_controls, [cause, *request.notices]))) from error.__cause__
