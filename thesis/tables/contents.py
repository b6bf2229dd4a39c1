"""From one file, of any format, to its typed columns."""

from pathlib import Path

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.tables.errors import TableError
from thesis.tables.formats.arff import read_arff
from thesis.tables.formats.frames import as_grid, read_frame
from thesis.tables.formats.geo import read_geo
from thesis.tables.formats.plink import holds_genotypes, read_plink
from thesis.tables.formats.records import read_records
from thesis.tables.formats.signatures import identify, unpacked
from thesis.tables.formats.text import text_rows
from thesis.tables.formats.workbook import sheet_rows
from thesis.tables.layout.footers import without_footers
from thesis.tables.layout.grid import Grid, is_one_of
from thesis.tables.layout.header import grid_under_header
from thesis.tables.layout.transpose import transposed
from thesis.tables.request import Contents, ReadRequest, assign_roles
from thesis.tables.values.columns import typed_columns
from thesis.tables.values.numerals import Kind, Numerals, classify


def _from_grid(grid: Grid, numerals: Numerals, request: ReadRequest, nominal: list[int] | None = None) -> Contents:
    """`nominal` has the positions of the columns that the file itself declares to be categories."""
    if not grid.cells.size:
        raise TableError("The file has no rows of data.")
    identifier, blank = None, is_one_of(grid.spellings, [""])
    if request.transpose:
        (grid, identifier), nominal = transposed(grid, numerals, request), None
        numerals, blank = classify(grid.spellings, request.missing), is_one_of(grid.spellings, [""])
    roles = assign_roles(grid.names, request)
    roles.categorical.update({roles.names[j] for j in nominal or ()} - roles.numeric)
    unnamed = np.flatnonzero([not name for name in grid.names])
    padding = set(unnamed[blank[grid.cells[:, unnamed]].all(axis=0)].tolist())
    grid = grid._replace(names=roles.names)
    if padding:
        used = [j for j in range(len(grid.names)) if j not in padding]
        if not used:
            raise TableError("The file has no rows of data.")
        grid = grid._replace(names=[grid.names[j] for j in used], cells=grid.cells[:, used])
    if roles.target is not None:  # first, so that what else these rows hold has no say in the types
        labels = grid.cells[:, grid.names.index(roles.target)]
        absent = blank[labels] | (numerals.kind[labels] & Kind.DECLARED > 0)
        if absent.any() and not absent.all() and not request.for_labels:
            grid, request.unlabelled = grid.take_rows(~absent), int(absent.sum())
    if identifier is not None and identifier not in roles.keep:
        roles.categorical.add(identifier)
    frame, types = typed_columns(grid, numerals, roles, request)
    return Contents(
        frame, roles, lambda name: grid.text(grid.cells[:, grid.names.index(name)]), identifier, types=types
    )


def _from_frame(frame: pd.DataFrame, request: ReadRequest) -> Contents:
    """Numbers, times and categories stay as they are stored. Text is read as in any other file."""
    if request.transpose or frame.empty:
        grid = as_grid(frame)
        return _from_grid(grid, classify(grid.spellings, request.missing), request)
    roles = assign_roles(list(frame.columns), request)
    stored = frame = frame.set_axis(roles.names, axis=1)
    unsettled = [
        name
        for name, dtype in frame.dtypes.items()
        if (
            name in roles.numeric
            if isinstance(dtype, pd.CategoricalDtype)
            else dtype.kind == "O" or name in roles.categorical
        )
    ]
    frame = frame.drop(columns=unsettled)
    types = {}
    if request.missing:
        numbers = pd.to_numeric(pd.Series(request.missing), errors="coerce").dropna()
        absent = frame.isin([*request.missing, *numbers])
        for name in frame.columns[absent.any()]:
            spellings = as_grid(frame.loc[absent[name], [name]])
            missing = tuple(sorted(set(spellings.text(spellings.cells[:, 0]))))
            types[name] = schema.type_of(frame[name])._replace(missing=missing)
        frame = frame.mask(absent)
    if unsettled:
        grid = as_grid(stored[unsettled])
        typed, text_types = typed_columns(grid, classify(grid.spellings, request.missing), roles, request)
        types |= text_types
        frame = pd.concat([frame, typed], axis=1)[roles.names]

    def written(name: str) -> np.ndarray:
        column = as_grid(stored[[name]])
        return column.text(column.cells[:, 0])

    return Contents(frame, roles, written, types=types)


def read_contents(named: Path, request: ReadRequest) -> Contents:
    with unpacked(named) as path:
        kind, nominal = identify(path), None
        if kind == "raw" and not holds_genotypes(path):
            kind = "text"
        if kind == "geo":
            (grid, notes), request.transpose = read_geo(path, request), False
            return _from_grid(grid, classify(grid.spellings, request.missing), request)._replace(notes=notes)
        if kind not in ("text", "workbook") and (request.no_header or request.header_line):
            raise TableError("This format names its columns itself, so --no-header and --header-line do not apply.")
        if kind != "workbook" and request.sheet is not None:
            request.notices.append("The file is not a workbook, so --sheet has no effect.")
        if kind in ("bed", "raw"):
            if request.transpose:
                raise TableError("PLINK's files are read with a row for each sample, so --transpose does not apply.")
            return read_plink(path, named, kind, request)
        if kind in ("parquet", "feather", "stata"):
            return _from_frame(read_frame(path, kind, request), request)
        if kind == "arff":
            grid, nominal = read_arff(path, request)
        elif kind == "json":
            grid = read_records(path)
        elif kind == "workbook":
            with sheet_rows(path, request) as rows:
                grid = grid_under_header(rows, request, ragged=True)
        else:
            rows, height = text_rows(path, request)
            grid = grid_under_header(rows, request, height=height)
    numerals = classify(grid.spellings, request.missing)
    if kind in ("text", "workbook"):
        grid = without_footers(grid, numerals, request)
    return _from_grid(grid, numerals, request, nominal)
