"""Turn a table that has a column for each sample."""

import numpy as np
import pyarrow as pa

from thesis.tables.errors import TableError, check_size, listed
from thesis.tables.layout.grid import Grid
from thesis.tables.names import exact_matches, pattern_matches
from thesis.tables.request import ReadRequest
from thesis.tables.values.numerals import Kind, Numerals

_NUMERIC = 0.2  # with this share of numeric columns, the samples are numeric; exports add up to three of text to each
_ANNOTATION = 0.05  # beside columns of numbers, a column with a smaller share of them is no sample


def _name_column(grid: Grid, annotations: np.ndarray, ignored: np.ndarray, given: str | None) -> int:
    """The one that was given or, of the columns before the first sample, the one that tells most rows apart."""
    if given is not None and (found := exact_matches(given, grid.names)):
        return grid.names.index(found[0])
    leading = max(1, int(np.argmin(annotations | ignored)))
    candidates = [j for j in range(leading) if not ignored[j]] or [0]
    return max(candidates, key=lambda j: len(set(grid.text(grid.cells[:, j]))))


def transposed(grid: Grid, numerals: Numerals, request: ReadRequest) -> tuple[Grid, str | None]:
    """The grid with a row for each sample, and the name of the column that the header has become."""
    kinds = numerals.kind[grid.cells]
    numbers, words = (kinds & Kind.NUMBER > 0).sum(axis=0), (kinds & (Kind.WORD | Kind.TRUTH) > 0).sum(axis=0)
    annotations = (numbers < _ANNOTATION * words) & ((numbers > words).sum() > max(1, _NUMERIC * len(numbers)))
    unwanted = set()
    for name in request.ignore:
        unwanted.update(exact_matches(name, grid.names) or pattern_matches(name, grid.names))
    ignored = np.array([name in unwanted for name in grid.names])
    samples = ~annotations & ~ignored
    if request.no_header and words[0] <= numbers[0]:
        names, naming = [str(position) for position in range(1, len(grid.lines) + 1)], None
    else:
        naming = _name_column(grid, annotations, ignored, request.id)
        names, samples[naming], annotations[naming] = grid.text(grid.cells[:, naming]).tolist(), False, False
        request.notices.append(f"The file's column {naming + 1} names the features: {listed(names, 3)}.")
    if annotations.any():
        aside = list(dict.fromkeys(grid.names[j] for j in np.flatnonzero(annotations)))
        request.notices.append(f"{annotations.sum()} column(s) of text are no samples: {listed(aside)}.")
    samples &= (numbers + words > 0) | np.array([bool(name) for name in grid.names])
    positions = np.flatnonzero(samples)
    if not len(positions):
        raise TableError("No column of the file is left as a sample.")
    check_size(len(positions), len(names))
    request.other_names += grid.names
    cells, spellings, identifier = grid.cells.T[positions], grid.spellings, None
    if not request.no_header and naming is not None:
        corner = grid.names[naming]
        mentioned = any(exact_matches(name, [corner]) for name in (request.target, request.id, *request.keep) if name)
        heading = corner if mentioned else "sample (header)" if exact_matches("sample", names) else "sample"
        identifier = None if request.target and exact_matches(request.target, [heading]) else heading
        if identifier:
            request.notices.append(f"The header names the samples: {listed([grid.names[j] for j in positions], 3)}.")
        names = [heading, *names]
        cells = np.column_stack([len(spellings) + np.arange(len(positions), dtype=np.int32), cells])
        spellings = pa.concat_arrays([spellings, pa.array([grid.names[j] for j in positions], spellings.type)])
    return Grid(names, spellings, cells, positions + 1, "in the file's column"), identifier
