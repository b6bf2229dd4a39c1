"""Read a second file, which holds the target, and join it on the identifiers of the samples."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from thesis.tables.account import Reason
from thesis.tables.contents import read_contents
from thesis.tables.errors import TableError, listed
from thesis.tables.formats import plink
from thesis.tables.names import column_named, exact_matches
from thesis.tables.request import Contents, ReadRequest

_SEARCHED_COLUMNS = 20  # an identifier that has another name in each file is sought among the first columns


def read_labels(request: ReadRequest) -> Contents:
    """The file of labels, whose dialect is detected afresh. From here on, `request` is for the other file."""
    path = Path(request.labels or "").expanduser()
    own = ReadRequest(
        target=request.target,
        decimal=request.decimal,
        date_order=request.date_order,
        missing=request.missing,
        categorical=request.categorical,
        numeric=request.numeric,
        ignore=request.ignore if request.target is None else ("*",),  # a fault in an unused column does not matter
        keep=request.keep,
        for_labels=True,
    )
    try:
        labels = read_contents(path, own)
    except TableError as error:
        cause = re.sub(
            r"Give --(no-header|transpose).*", "The labels need a header, and a row for each sample.", str(error)
        )
        raise TableError(f"In the labels, {path.name}: {cause}") from error
    finally:
        request.notices += [f"{path.name}: {notice}" for notice in own.notices]
    request.remarks |= {name: own.remarks[name] for name in own.remarks if name not in labels.roles.ignore}
    request.target, request.other_names = None, labels.roles.names.copy()
    return labels


def as_keys(column: pd.Series) -> pd.Series:
    """Keys as text. Programs write 7 as 7.0 in a column that has a blank, and that is still the key 7."""
    codes, keys = pd.factorize(column)
    spelled = pd.Series(map(str, keys), dtype=object).str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return pd.Series(spelled.reindex(codes).to_numpy(object), column.index, object)


def _keys(contents: Contents, name: str) -> pd.Series:
    """A column as it is written; NaN where it is empty."""
    keys = as_keys(pd.Series(list(contents.written(name)), dtype=object))
    return keys.mask(keys == "")


def _key_columns(data: Contents, labels: Contents, request: ReadRequest) -> tuple[str, str]:
    """The pair of columns that shares most values. Equal names come first, and row counters last."""

    def candidates(contents: Contents, given: str | None, other: Contents) -> list[str]:
        names = [name for name in contents.frame.columns if name != labels.roles.target]
        if given is not None:
            return [column_named(given, names)]
        if contents.identifier or (exact_matches("IID", names) and exact_matches("IID", list(other.frame))):
            return [contents.identifier or column_named("IID", names)]
        theirs = {name.casefold() for name in other.frame.columns}
        shared = [name for name in names if name.casefold() in theirs][:_SEARCHED_COLUMNS]
        return list(dict.fromkeys(shared + names[:_SEARCHED_COLUMNS]))

    ours = {name: set(_keys(data, name).dropna()) for name in candidates(data, request.id, labels)}
    theirs = {name: set(_keys(labels, name).dropna()) for name in candidates(labels, request.labels_id, data)}
    if not ours or not theirs:
        raise TableError("--labels needs a column of identifiers in each file.")
    first = next(iter(ours))
    first = data.frame.columns[0] if data.frame.columns[0] in ours else first

    def merit(pair: tuple[str, str]) -> tuple[bool, bool, bool, int]:
        own, other = pair
        common = len(ours[own] & theirs[other])
        same_name = own.casefold() == other.casefold() and not own.startswith("unnamed ")
        identifies = common > 0 and len(theirs[other]) > len(labels.frame) / 2
        textual = data.frame[own].dtype.kind == "O"
        plausible = identifies and (same_name or textual or own == first)
        return plausible, plausible and textual and common > len(ours[own]) / 2, plausible and same_name, common

    own, other = max(((own, other) for own in ours for other in theirs), key=merit)
    settled = len(ours) == len(theirs) == 1 and ours[own] & theirs[other]
    if not (merit((own, other))[0] or settled):
        own, other = first, next(iter(theirs))
        raise TableError(
            f"The files share no identifiers: {own!r} holds {listed(sorted(ours[own]), 3)}, and the labels' {other!r} "
            f"holds {listed(sorted(theirs[other]), 3)}. Name the columns with --id and --labels-id, "
            "or give --transpose if the samples are in columns."
        )
    return own, other


def _matched_rows(data: Contents, labels: Contents, request: ReadRequest) -> tuple[str, pd.DataFrame, np.ndarray]:
    """The identifier's column in `data`; the labels' other columns, a row for each of `data`; and which matched."""
    own, other = _key_columns(data, labels, request)
    ours, theirs = _keys(data, own), _keys(labels, other)
    families = [[name for name in side.frame if name.lstrip("#").upper() == "FID"] for side in (data, labels)]
    by_family = all(families) and own.upper() == "IID" and (ours.duplicated().any() or theirs.duplicated().any())
    if by_family:  # PLINK may number people within each family
        ours, theirs = _keys(data, families[0][0]) + " " + ours, _keys(labels, families[1][0]) + " " + theirs
    extra, target = labels.frame.drop(columns=other), labels.roles.target
    repeated = theirs.duplicated(keep=False) & theirs.notna()
    if repeated.any():
        used = [name for name in extra.columns if target is None or name == target or name in labels.roles.keep]
        keys = theirs[extra[used][repeated].assign(**{other: theirs}).drop_duplicates().index]
        if len(disputed := keys[keys.duplicated() & keys.isin(ours)].unique()):
            raise TableError(
                f"The labels disagree about the repeated identifier(s) {listed(disputed)}. Keep one row each."
            )
        request.notices.append(f"Identifiers repeated in the labels: {listed(theirs[repeated].unique())}.")
    theirs = theirs.dropna().drop_duplicates()
    matched = ours.isin(theirs).to_numpy()
    columns = "FID and IID together" if by_family else f"{own!r} and {other!r}"
    request.notices.append(f"Joined {matched.sum():,} row(s) to the labels, on {columns}.")
    for keys, what in (
        (ours[~matched].fillna(""), "row(s) have no match in the labels, and were left out"),
        (theirs[~theirs.isin(ours)], "label(s) have no match in the data"),
        (ours[matched & ours.duplicated()].drop_duplicates(), "identifier(s) are repeated in the data (see --groups)"),
    ):
        if len(keys):
            request.notices.append(f"{len(keys):,} {what}: {listed(keys.tolist())}.")
    rows = pd.Series(theirs.index, pd.Index(theirs, dtype=object)).reindex(ours).fillna(-1).astype(int)
    return own, extra.reindex(rows).reset_index(drop=True), matched


def join_labels(
    data: Contents, labels: Contents, request: ReadRequest
) -> tuple[Contents, dict[str, Reason], np.ndarray]:
    """The data with the labels' columns; those of all columns that are no features; and which rows have a match."""
    key, extra, matched = _matched_rows(data, labels, request)
    frame, target = data.frame, labels.roles.target
    for name in extra.select_dtypes(float) if data.genotypes is not None else ():
        if target in (None, name) or name in labels.roles.keep:
            coded = name == target and exact_matches("IID", labels.roles.names) and (extra[name] == 2).any()
            extra[name] = plink.phenotype(extra[name], request, bool(coded) and name not in labels.roles.numeric)
    if target is not None and (twins := exact_matches(target, list(frame.columns))):
        frame = frame.drop(columns=twins)
        request.notices.append(f"Both files have {target!r}; that of the labels is used.")
    taken = set(data.roles.names) - {target}
    added = [name for name in extra.columns if name not in taken]
    roles = data.roles._replace(
        target=target,
        keep=data.roles.keep | labels.roles.keep,
        categorical=data.roles.categorical | labels.roles.categorical.intersection(added),
        ignore=data.roles.ignore | labels.roles.ignore.intersection(added),
    )
    aside = dict.fromkeys(added if target is not None else (), Reason.LABELS) | {key: Reason.IDENTIFIER}
    types = {name: record for name, record in data.types.items() if name not in added}
    types |= {name: labels.types[name] for name in added if name in labels.types}
    return data._replace(frame=pd.concat([frame, extra[added]], axis=1), roles=roles, types=types), aside, matched
