"""From one file, of any format, to its typed columns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from thesis.common.schema import NUMBER, ColumnType
from thesis.tables.errors import NoRowsError, TableError
from thesis.tables.formats.archives import unpacked
from thesis.tables.formats.arff import read_arff
from thesis.tables.formats.frames import as_grid, read_frame
from thesis.tables.formats.geo import read_geo
from thesis.tables.formats.plink import holds_genotypes, read_plink
from thesis.tables.formats.records import read_records
from thesis.tables.formats.signatures import identify
from thesis.tables.formats.text import text_rows
from thesis.tables.formats.workbook import sheet_rows
from thesis.tables.layout.footers import without_footers
from thesis.tables.layout.grid import Grid, as_cell, is_one_of
from thesis.tables.layout.header import grid_under_header
from thesis.tables.layout.transpose import transposed
from thesis.tables.names import tidy
from thesis.tables.request import ReadRequest
from thesis.tables.roles import Contents, Roles, assign_roles
from thesis.tables.values.columns import typed_columns
from thesis.tables.values.numerals import Kind, Numerals, classify
from thesis.tables.values.recorded import is_stored_as_recorded
from thesis.tables.values.text_table import TypedColumns

_LAID_OUT_BY_PEOPLE = ("text", "workbook")  # these formats may have titles and footers, or lack a header
_PLINK = ("bed", "raw")
_TYPED = ("parquet", "feather", "stata")


def _without_padding(grid: Grid, names: list[str], blank: np.ndarray) -> Grid:
    """The grid under its distinct `names`, without the columns that had neither a name nor a value.

    `blank` tells which of the grid's spellings are empty.
    """
    unnamed = np.flatnonzero([not name for name in grid.names])
    is_empty = blank[grid.cells[:, unnamed]].all(axis=0)
    if not is_empty.any():
        return grid._replace(names=names)
    used = np.delete(np.arange(len(names)), unnamed[is_empty])
    if not len(used):
        raise NoRowsError
    return grid._replace(names=[names[position] for position in used], cells=grid.cells[:, used])


def _without_unlabelled(grid: Grid, target: str, numerals: Numerals, blank: np.ndarray, request: ReadRequest) -> Grid:
    """The grid without the rows that lack the target, so that what else they hold has no say in the types."""
    labels = grid.cells[:, grid.names.index(target)]
    absent = blank[labels] | (numerals.kind[labels] & Kind.DECLARED > 0)
    if absent.all() or not absent.any():
        return grid
    request.unlabelled = int(absent.sum())
    return grid.take_rows(~absent)


def _from_grid(
    grid: Grid, request: ReadRequest, *, numerals: Numerals | None = None, nominal: Sequence[int] = ()
) -> Contents:
    """Type the columns of a grid of text.

    `numerals` are the grid's, if they are known already. `nominal` has the positions of the columns that the file
    itself declares to be categories.
    """
    if not grid.cells.size:
        raise NoRowsError(grid.names)
    if numerals is None:
        numerals = classify(grid.spellings, request.missing)
    identifier = None
    if request.transpose:
        grid, identifier = transposed(grid, numerals, request)
        numerals = classify(grid.spellings, request.missing)
        nominal = ()

    roles = assign_roles(grid.names, request)
    roles.categorical.update({roles.names[position] for position in nominal} - roles.numeric)
    if identifier is not None and identifier not in roles.keep:
        roles.categorical.add(identifier)

    blank = is_one_of(grid.spellings, [""])
    grid = _without_padding(grid, roles.names, blank)
    if roles.target is not None and not request.for_labels:
        grid = _without_unlabelled(grid, roles.target, numerals, blank, request)

    def written(name: str) -> np.ndarray:
        return grid.text(grid.cells[:, grid.names.index(name)])

    typed = typed_columns(grid, numerals, roles, request)
    return Contents(typed.frame, roles, written, identifier, types=typed.types)


def _is_read_as_text(name: str, dtype: np.dtype, roles: Roles, request: ReadRequest) -> bool:
    """Whether a stored column is text, or is to have another type than that which it is stored with."""
    if name in request.types:
        return not is_stored_as_recorded(dtype, request.types[name])
    if isinstance(dtype, pd.CategoricalDtype):
        return name in roles.numeric
    return dtype.kind == "O" or name in roles.categorical


def _as_text(column: pd.Series) -> np.ndarray:
    """A stored column as a file of text would spell it."""
    grid = as_grid(column.to_frame())
    return grid.text(grid.cells[:, 0])


def _without_declared(frame: pd.DataFrame, missing: tuple[str, ...]) -> TypedColumns:
    """Stored columns, without the values that the user says are missing."""
    if not missing:
        return TypedColumns(frame, {})
    numbers = pd.to_numeric(pd.Series(missing), errors="coerce").dropna()
    absent = frame.isin([*missing, *numbers])
    types = {}
    for name, rows in zip(frame.columns, absent.to_numpy(bool).T, strict=True):
        if rows.any():
            values = set(frame[name].to_numpy()[rows].tolist())
            spellings = sorted(tidy(as_cell(value)) for value in values)
            types[name] = ColumnType(NUMBER, missing=tuple(spellings))  # `column_types` settles the kind
    return TypedColumns(frame.mask(absent), types)


def _from_frame(stored: pd.DataFrame, request: ReadRequest) -> Contents:
    """Numbers, times and categories stay as they are stored. Text is read as in any other file."""
    if request.transpose or stored.empty:
        return _from_grid(as_grid(stored), request)
    roles = assign_roles(list(stored.columns), request)
    stored = stored.set_axis(roles.names, axis=1)
    textual = [name for name, dtype in stored.dtypes.items() if _is_read_as_text(name, dtype, roles, request)]
    frame, types = _without_declared(stored.drop(columns=textual), request.missing)
    if textual:
        grid = as_grid(stored[textual])
        typed = typed_columns(grid, classify(grid.spellings, request.missing), roles, request)
        frame = pd.concat([frame, typed.frame], axis=1)[roles.names]
        types |= typed.types
    return Contents(frame, roles, written=lambda name: _as_text(stored[name]), types=types)


def _format_of(path: Path) -> str:
    file_format = identify(path)
    if file_format == "raw" and not holds_genotypes(path):
        return "text"
    return file_format


def _check_options(file_format: str, request: ReadRequest) -> None:
    """Refuse or announce the options that do not apply to a format."""
    if file_format not in _LAID_OUT_BY_PEOPLE and (request.no_header or request.header_line):
        raise TableError("This format names its columns itself, so --no-header and --header-line do not apply.")
    if file_format != "workbook" and request.sheet is not None:
        request.notices.append("The file is not a workbook, so --sheet has no effect.")
    if file_format in _PLINK and request.transpose:
        raise TableError("PLINK's files are read with a row for each sample, so --transpose does not apply.")


def _from_sheet_or_text(path: Path, file_format: str, request: ReadRequest) -> Contents:
    """The table between whatever stands above its header and below its last row."""
    if file_format == "workbook":
        with sheet_rows(path, request) as rows:
            grid = grid_under_header(rows, request, ragged=True)
    else:
        rows, height = text_rows(path, request)
        grid = grid_under_header(rows, request, height=height)
    numerals = classify(grid.spellings, request.missing)
    grid = without_footers(grid, numerals, request)
    return _from_grid(grid, request, numerals=numerals)


def _from_geo(path: Path, request: ReadRequest) -> Contents:
    grid, notes = read_geo(path, request)
    request.transpose = False  # the grid has a row for each sample already
    return _from_grid(grid, request)._replace(notes=notes)


def read_contents(named: Path, request: ReadRequest) -> Contents:
    """The typed columns of the file that the user has named, which may be compressed."""
    with unpacked(named) as path:
        file_format = _format_of(path)
        if file_format == "geo":
            return _from_geo(path, request)
        _check_options(file_format, request)
        if file_format in _PLINK:
            return read_plink(path, named, file_format, request)
        if file_format in _TYPED:
            return _from_frame(read_frame(path, file_format, request), request)
        if file_format == "arff":
            grid, nominal = read_arff(path, request)
            return _from_grid(grid, request, nominal=nominal)
        if file_format == "json":
            return _from_grid(read_records(path), request)
        return _from_sheet_or_text(path, file_format, request)
