"""Read a second file, which holds the target, and join it on the identifiers of the samples."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tables.account import Reason
from thesis.tables.contents import read_contents
from thesis.tables.errors import LayoutError, TableError, listed
from thesis.tables.formats import plink
from thesis.tables.keys import KeyColumns, key_columns, twin_keys, written_keys
from thesis.tables.names import exact_matches
from thesis.tables.request import ReadRequest
from thesis.tables.roles import Contents, Roles

_PLINK_CASE = 2  # where 1 is a control, and 0 is missing


class Samples(NamedTuple):
    """The data, with the columns of the labels if there are any."""

    contents: Contents
    ruled_out: dict[str, Reason]  # the columns that only served the join
    rows: np.ndarray  # a mask of those that can be used


class _Keys(NamedTuple):
    """What identifies each row of the two files."""

    of_data: pd.Series
    of_labels: pd.Series
    description: str  # of the columns that they come from, for a notice


def read_labels(request: ReadRequest) -> Contents:
    """The file of labels, whose dialect is detected afresh. From here on, `request` is for the other file."""
    path = Path(request.labels or "").expanduser()
    labels_request = ReadRequest(
        target=request.target,
        decimal=request.decimal,
        date_order=request.date_order,
        first_year=request.first_year,
        keep_lines=request.keep_lines,
        missing=request.missing,
        categorical=request.categorical,
        numeric=request.numeric,
        ignore=request.ignore if request.target is None else ("*",),  # a fault in an unused column does not matter
        keep=request.keep,
        for_labels=True,
    )
    try:
        labels = read_contents(path, labels_request)
    except LayoutError as error:
        remedy = "The labels need a header, and a row for each sample."
        raise TableError(f"In the labels, {path.name}: {error.fault} {remedy}") from error
    except TableError as error:
        raise TableError(f"In the labels, {path.name}: {error}") from error
    finally:
        request.notices += [f"{path.name}: {notice}" for notice in labels_request.notices]

    for name, remarks in labels_request.remarks.items():
        if name not in labels.roles.ignore:
            request.remarks[name] = remarks
    request.target = None
    request.other_names = labels.roles.names.copy()
    return labels


def _is_used(name: str, roles: Roles) -> bool:
    """Whether a column of the labels will be in the table. Without a target, all will."""
    return roles.target in (None, name) or name in roles.keep


def _family_column(contents: Contents) -> str | None:
    """PLINK's column of families, if a file has one."""
    for name in contents.frame:
        if name.lstrip("#").upper() == "FID":
            return name
    return None


def _row_keys(data: Contents, labels: Contents, columns: KeyColumns) -> _Keys:
    """The keys in `columns`. PLINK may number people within each family, and then the family is part of the key."""
    of_data = written_keys(data, columns.in_data)
    of_labels = written_keys(labels, columns.in_labels)
    data_family = _family_column(data)
    labels_family = _family_column(labels)
    people_repeat = columns.in_data.upper() == "IID" and (of_data.duplicated().any() or of_labels.duplicated().any())
    if people_repeat and data_family and labels_family:
        of_data = written_keys(data, data_family) + " " + of_data
        of_labels = written_keys(labels, labels_family) + " " + of_labels
        return _Keys(of_data, of_labels, "FID and IID together")
    return _Keys(of_data, of_labels, f"{columns.in_data!r} and {columns.in_labels!r}")


def _check_repeats(labels: Contents, key_column: str, keys: _Keys, request: ReadRequest) -> None:
    """Announce the identifiers that repeat in the labels, and refuse them if their rows disagree where it matters."""
    repeated = keys.of_labels.duplicated(keep=False) & keys.of_labels.notna()
    if not repeated.any():
        return
    used = [name for name in labels.frame.columns if name != key_column and _is_used(name, labels.roles)]
    rows = labels.frame[used][repeated].assign(**{key_column: keys.of_labels})
    versions = keys.of_labels[rows.drop_duplicates().index]  # a key stands here once for each version of its row
    disputed = versions[versions.duplicated() & versions.isin(keys.of_data)].unique()
    if len(disputed):
        raise TableError(f"The labels disagree about the repeated identifier(s) {listed(disputed)}. Keep one row each.")
    request.notices.append(f"Identifiers repeated in the labels: {listed(keys.of_labels[repeated].unique())}.")


def _refuse_misspelt(keys: _Keys, matched: np.ndarray) -> None:
    lost = keys.of_data[~matched].dropna().to_frame()
    if twins := twin_keys(lost, keys.of_labels.to_frame()):
        raise TableError(
            f"The data hold {twins.key[0]!r} where the labels hold {twins.twin[0]!r}, and so {twins.number:,} "
            "identifier(s) find no match. Write them alike in both files."
        )


def _announce_join(keys: _Keys, matched: np.ndarray, request: ReadRequest) -> None:
    """Say how many rows were joined, and name the keys of the others. The keys of the labels must be distinct."""
    request.notices.append(f"Joined {matched.sum():,} row(s) to the labels, on {keys.description}.")
    unmatched_rows = keys.of_data[~matched].fillna("")
    unmatched_labels = keys.of_labels[~keys.of_labels.isin(keys.of_data)]
    repeated = keys.of_data[matched & keys.of_data.duplicated()].drop_duplicates()
    findings = {
        "row(s) have no match in the labels, and were left out": unmatched_rows,
        "label(s) have no match in the data": unmatched_labels,
        "identifier(s) are repeated in the data (see --groups)": repeated,
    }
    for finding, found in findings.items():
        if len(found):
            request.notices.append(f"{len(found):,} {finding}: {listed(found.tolist())}.")


def _in_order_of_data(label_columns: pd.DataFrame, keys: _Keys) -> pd.DataFrame:
    """A row of the labels for each row of the data, which is empty where there is no match."""
    row_by_key = pd.Series(keys.of_labels.index, pd.Index(keys.of_labels, dtype=object))
    rows = row_by_key.reindex(keys.of_data).fillna(-1).astype(int)  # no row has the index -1
    return label_columns.reindex(rows).reset_index(drop=True)


def _apply_plink_codes(label_columns: pd.DataFrame, roles: Roles, request: ReadRequest) -> None:
    """Blank, in place, the numbers that PLINK takes for missing. `roles` are those of the labels."""
    is_plink_file = bool(exact_matches("IID", roles.names))
    for name in label_columns.select_dtypes(float):
        if _is_used(name, roles):
            values = label_columns[name]
            is_phenotype = is_plink_file and name == roles.target and name not in roles.numeric
            may_be_coded = is_phenotype and bool((values == _PLINK_CASE).any())
            label_columns[name] = plink.phenotype(values, request, may_be_coded)


def _without_target(frame: pd.DataFrame, target: str | None, request: ReadRequest) -> pd.DataFrame:
    """The data, without a column that has the name of the labels' target."""
    twins = [] if target is None else exact_matches(target, list(frame.columns))
    if not twins:
        return frame
    request.notices.append(f"Both files have {target!r}; that of the labels is used.")
    return frame.drop(columns=twins)


def _merged(data: Contents, labels: Contents, added: pd.DataFrame, request: ReadRequest) -> Contents:
    """The data with some columns of the labels beside it, and with the roles and the records of both."""
    frame = pd.concat([_without_target(data.frame, labels.roles.target, request), added], axis=1)
    roles = data.roles._replace(
        target=labels.roles.target,
        keep=data.roles.keep | labels.roles.keep,
        categorical=data.roles.categorical | labels.roles.categorical.intersection(added.columns),
        ignore=data.roles.ignore | labels.roles.ignore.intersection(added.columns),
    )
    types = dict(data.types)
    for name in added.columns:
        types.pop(name, None)
        if name in labels.types:
            types[name] = labels.types[name]
    return data._replace(frame=frame, roles=roles, types=types)


def join_labels(data: Contents, labels: Contents, request: ReadRequest) -> Samples:
    """The data with the labels' columns. The rows that can be used are those that have a match."""
    columns = key_columns(data, labels, request)
    keys = _row_keys(data, labels, columns)
    _check_repeats(labels, columns.in_labels, keys, request)
    keys = keys._replace(of_labels=keys.of_labels.dropna().drop_duplicates())
    matched = keys.of_data.isin(keys.of_labels).to_numpy()
    _refuse_misspelt(keys, matched)
    _announce_join(keys, matched, request)

    label_columns = _in_order_of_data(labels.frame.drop(columns=columns.in_labels), keys)
    if data.genotypes is not None:
        _apply_plink_codes(label_columns, labels.roles, request)
    target = labels.roles.target
    taken = set(data.roles.names) - {target}
    added = [name for name in label_columns.columns if name not in taken]

    ruled_out = {} if target is None else dict.fromkeys(added, Reason.LABELS)
    ruled_out[columns.in_data] = Reason.IDENTIFIER
    return Samples(_merged(data, labels, label_columns[added], request), ruled_out, matched)
