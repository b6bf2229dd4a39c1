"""Read a user's file into features and a target. docs/select.md lists the rules."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType
from thesis.common.spelling import escape_controls
from thesis.tables.account import Reason, column_table, set_aside, shared_identifiers
from thesis.tables.column_types import PLAIN_NUMBER, column_types
from thesis.tables.contents import read_contents
from thesis.tables.errors import NoColumnError, NoRowsError, TableError
from thesis.tables.formats import plink
from thesis.tables.labels import Samples, join_labels, read_labels
from thesis.tables.names import column_named
from thesis.tables.request import ReadRequest, Remark
from thesis.tables.roles import Contents
from thesis.tables.summary import Summary, summarise

__all__ = ["ColumnType", "Table", "TableError", "column_named", "read_table"]

Names = str | int | Iterable[str | int] | None

_IGNORED_SNP = Summary(type="number", values="", present=0, missing=0)  # its values are never looked at


class _Fields(NamedTuple):
    """What a `Table` unpacks to. A named tuple can have no further attribute, but a class that extends it can."""

    X: pd.DataFrame
    y: pd.Series
    notices: list[str]
    columns: pd.DataFrame


class Table(_Fields):
    """A file as it was read. It unpacks to `X`, `y`, `notices` and `columns`.

    Attributes
    ----------
    X
        The features, with a row for each sample.
    y
        The target, or None if none was named.
    notices
        What was skipped or assumed.
    columns
        A row for each column of the file, for people to read: column, role, type, values, missing and note.
    types
        A `ColumnType` for each column of `X` and for the target, for programs to read: what the column is, and how
        the file writes it.
    """

    types: dict[str, ColumnType] = {}  # noqa: RUF012  # never changed in place; `_replace` gives a table its own

    def _replace(self, **changes: Any) -> "Table":  # type: ignore[override]
        """A copy with some attributes changed, of which `types` may be one."""
        types = changes.pop("types", self.types)
        table = super()._replace(**changes)
        table.types = dict(types)
        return table


def _as_quantity(y: pd.Series, request: ReadRequest) -> pd.Series:
    """A target of dates or durations, as numbers. Any other stays as it is."""
    if y.dtype.kind == "M":
        request.remark(str(y.name), Remark.QUANTITY, "days since 1970")
        days = (y.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        return pd.Series(days, name=y.name)
    if y.dtype.kind == "m":
        request.remark(str(y.name), Remark.QUANTITY, "seconds")
        return y.dt.total_seconds()
    return y


def _rows_with_target(y: pd.Series, rows: np.ndarray, request: ReadRequest) -> np.ndarray:
    """Those of the rows in a mask that have a value of the target."""
    absent = rows & y.isna().to_numpy()
    if (absent == rows).all():
        raise TableError(f"No row has a value of {y.name!r}.")
    n_left_out = request.unlabelled + absent.sum()
    if n_left_out:
        request.notices.append(f"Left out {n_left_out:,} row(s) with no value of {y.name!r}.")
    return rows & ~absent


def _read_samples(path: Path, request: ReadRequest) -> Samples:
    """The file's columns, joined to the labels if there are any, and the rows that can be used."""
    if request.labels is None:
        contents = read_contents(path, request)
        samples = Samples(contents, ruled_out={}, rows=np.ones(len(contents.frame), bool))
    else:
        labels = read_labels(request)
        samples = join_labels(read_contents(path, request), labels, request)
    target = samples.contents.roles.target
    if target is None:
        return samples
    y = samples.contents.frame[target]
    return samples._replace(rows=_rows_with_target(y, samples.rows, request))


def _ruled_out(samples: Samples, request: ReadRequest) -> dict[str, Reason]:
    """The columns that are no features by the layout of the files, whatever they hold."""
    contents = samples.contents
    reasons = dict.fromkeys(contents.notes, Reason.NOTE) | samples.ruled_out
    identifier = contents.identifier if request.id is None else column_named(request.id, contents.frame)
    if identifier:
        reasons[identifier] = Reason.IDENTIFIER
    if contents.genotypes is not None:
        reasons |= dict.fromkeys(plink.PEDIGREE, Reason.PEDIGREE)
    return reasons


def _snp_names(contents: Contents) -> list[str]:
    return contents.roles.names[len(plink.PEDIGREE) :]


def _snp_frame(genotypes: np.ndarray, samples: Samples) -> pd.DataFrame:
    """The SNPs that the user does not ignore, of the rows that can be used."""
    names = _snp_names(samples.contents)
    wanted = np.flatnonzero([name not in samples.contents.roles.ignore for name in names])
    return plink.genotype_frame(genotypes, names, wanted, np.flatnonzero(samples.rows))


def _with_covariates(snps: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    """The frame of SNPs, with other columns put before them in place. Concatenating would copy the genotypes."""
    for position, (name, column) in enumerate(covariates.items()):
        snps.insert(position, name, column)
    return snps


def _read(path: Path, request: ReadRequest) -> Table:
    samples = _read_samples(path, request)
    contents = samples.contents
    target = contents.roles.target
    frame = contents.frame
    if not samples.rows.all():
        frame = frame[samples.rows].reset_index(drop=True)

    ruled_out = _ruled_out(samples, request)
    summaries = summarise(frame)
    aside = set_aside(summaries, contents.roles, ruled_out, request)
    codes = shared_identifiers(summaries, contents.roles, aside, request)
    for name in codes:
        request.remark(name, Remark.CODES, summaries[name].values)
        frame[name] = frame[name].astype("category")
        summaries[name] = summaries[name]._replace(type="category")

    y = None if target is None else _as_quantity(frame[target], request)
    X = frame.drop(columns=[*aside, target] if target else list(aside))
    types = column_types(X, y, contents.types, summaries, contents.roles.numeric, request)
    types |= {name: types[name]._replace(holds_codes=True) for name in codes}
    if contents.genotypes is not None:
        snp_names = _snp_names(contents)
        snps = _snp_frame(contents.genotypes, samples)
        types |= dict.fromkeys(snps.columns.tolist(), PLAIN_NUMBER)
        summaries |= dict.fromkeys(snp_names, _IGNORED_SNP) | summarise(snps)
        aside |= dict.fromkeys(contents.roles.ignore.intersection(snp_names), Reason.IGNORED)
        X = _with_covariates(snps, X)

    columns = column_table(summaries, aside, target, request)
    if X.shape[1] == 0 and target is not None:
        raise TableError("No column is left to select from. --include keeps one that was set aside.")
    table = Table(X, y, [escape_controls(notice) for notice in request.notices], columns)
    table.types = types
    return table


def _as_tuple(names: Names) -> tuple[str, ...]:
    if names is None:
        return ()
    if isinstance(names, Iterable) and not isinstance(names, str):
        return tuple(map(str, names))
    return (str(names),)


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
    first_year: int | None = None,
    keep_lines: bool = False,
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
    records: bool = False,
    types: Mapping[str, ColumnType] | None = None,
) -> Table:
    """Read a table of samples, as `thesis select` does.

    The file may be delimited text, Excel, OpenDocument, Parquet, Feather, Stata, ARFF, JSON records, a GEO series
    matrix or PLINK's .bed or .raw, and may be compressed. A doubtful reading is refused.

    Parameters
    ----------
    path, target
        The file, and the name of the column to predict. Without a target, `y` is None.
    sheet, separator, encoding, decimal, date_order
        Detected unless given. `decimal` is "." or ",", and `date_order` is "dmy", "mdy" or "ymd".
    first_year
        The earliest year that two digits can mean: with 1930, 30 is 1930 and 29 is 2029. Without it, such years are
        read only if their century is plain.
    keep_lines
        Lines that look damaged, or like totals that do not add up, are samples. A short one lacks its last values.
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
    records
        The file is a related table, in which an identifier is a category: it may be a key, or name a product.
    types
        The `types` of an earlier file. These columns are read as they were there, and what does not fit is refused.

    Returns
    -------
    Table
        A named tuple of `X`, `y`, `notices` and `columns`, which tells how each column was read. Its attribute
        `types` tells the same to a program.

    Raises
    ------
    ValueError
        If the file is damaged, too large or ambiguous. The message names the option that settles it, as a flag:
        `--no-header` is `no_header=True`.
    """
    request = ReadRequest(
        target=_as_name(target),
        sheet=_as_name(sheet),
        separator=separator,
        encoding=encoding,
        decimal=decimal,
        date_order=date_order,
        first_year=first_year,
        keep_lines=keep_lines,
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
        records=records,
        types=types or {},
    )
    try:
        return _read(Path(path).expanduser(), request)
    except NoRowsError:
        raise
    except (TableError, MemoryError) as error:
        cause = str(error) if isinstance(error, TableError) else "There is not enough memory to read the file."
        lines = [escape_controls(line) for line in (cause, *request.notices)]  # what was assumed may be the cause
        if isinstance(error, NoColumnError):
            raise NoColumnError("\n".join(lines), error.name) from None
        raise TableError("\n".join(lines)) from error.__cause__
