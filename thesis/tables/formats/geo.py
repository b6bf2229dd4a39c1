"""A series matrix of the Gene Expression Omnibus: notes on the samples, and then a table with a column for each."""

import csv
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path

import numpy as np

from thesis.tables.errors import TableError, check_size, listed
from thesis.tables.formats.decoding import count_lines, find_encoding, read_lines
from thesis.tables.layout.grid import IN_COLUMN, Grid, Line, collect
from thesis.tables.request import ReadRequest

Notes = dict[str, dict[int, str]]  # under each note's name, its values by the position of the sample


def _add_note(notes: Notes, name: str, sample: int, value: str) -> None:
    """A sample's second value under one name, as of a second channel, goes under `name (2)`."""
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    free = next(candidate for candidate in names if sample not in notes.get(candidate, {}))
    notes.setdefault(free, {})[sample] = value


def _read_notes(lines: Iterator[Line]) -> Notes:
    """The samples' titles and characteristics. It consumes the lines up to the start of the table."""
    notes: Notes = {}
    for _, row in lines:
        if not row:
            continue
        tag, *cells = row
        if tag == "!series_matrix_table_begin":
            break
        for sample, cell in enumerate(cells):
            if tag == "!Sample_title":
                notes.setdefault("title", {})[sample] = cell
            elif tag.startswith("!Sample_characteristics") and ":" in cell:
                name, _, value = cell.partition(":")  # a line may mix several characteristics
                _add_note(notes, name.strip(), sample, value)
    return notes


def _notes_as_lines(notes: Notes, samples: list[str]) -> list[Line]:
    """The samples' names and their notes, laid out as the measurements are. These lines have no number."""
    lines = [(0, ["sample", *samples])]
    for name, values in notes.items():
        cells = [values.get(sample, "") for sample in range(len(samples))]
        lines.append((0, [name, *cells]))
    return lines


def _read_measurements(lines: Iterator[Line], width: int) -> list[Line]:
    """The lines up to the end of the table, one for each probe."""
    measurements: list[Line] = []
    for number, row in lines:
        if row and row[0] == "!series_matrix_table_end":
            return measurements
        if len(row) != width:
            raise TableError(f"Line {number} has {len(row)} values, but the header has {width}.")
        measurements.append((number, row))
    raise TableError("The series matrix has no line !series_matrix_table_end, so it may have been cut short.")


def read_geo(path: Path, request: ReadRequest) -> tuple[Grid, list[str]]:
    """A row for each sample, and the names of the first columns, which describe the samples."""
    encoding = find_encoding(path, request)
    lines = enumerate(csv.reader(read_lines(path, encoding), delimiter="\t"), 1)
    notes = _read_notes(lines)
    _, header = next(lines, (0, []))
    check_size(count_lines(path, encoding), len(header))
    descriptions = _notes_as_lines(notes, samples=header[1:])
    measurements = _read_measurements(lines, len(header))
    if not measurements:
        raise TableError("The series matrix has no measurements. GEO keeps those of sequencing in further files.")

    as_written = collect(header, descriptions + measurements)
    names = as_written.text(as_written.cells[:, 0]).tolist()
    cells = as_written.cells[:, 1:].T.copy()
    file_columns = np.arange(2, len(header) + 1)
    request.notices.append("The file is a GEO series matrix, and was read with a row for each sample.")
    repeated = [f"{name} (2)" for name in notes if f"{name} (2)" in notes]
    if repeated:
        request.notices.append(f"Repeated characteristics were numbered: {listed(repeated)}.")
    return Grid(names, as_written.spellings, cells, file_columns, IN_COLUMN), names[: len(descriptions)]
