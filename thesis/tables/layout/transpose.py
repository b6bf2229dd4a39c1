"""Turn a table that has a column for each sample."""

import numpy as np
import pyarrow as pa

from thesis.common.identifiers import is_surely_named
from thesis.tables.errors import TableError, check_size, listed
from thesis.tables.layout.grid import IN_COLUMN, Grid
from thesis.tables.names import exact_matches, pattern_matches
from thesis.tables.request import ReadRequest
from thesis.tables.values.numerals import Kind, Numerals

# Above this share of numeric columns, the samples are numbers. Exports add up to three columns of text to each.
_MIN_NUMERIC_SHARE = 0.2
_ANNOTATION_NUMBERS_PER_WORD = 0.05  # beside samples of numbers, a column with fewer numbers than this is no sample
_PROBED_ROWS = 20


def _annotation_columns(n_numbers: np.ndarray, n_words: np.ndarray) -> np.ndarray:
    """Which columns hold text, such as the genes' descriptions, in a table whose samples are numbers."""
    n_numeric_columns = (n_numbers > n_words).sum()
    samples_are_numbers = n_numeric_columns > max(1, _MIN_NUMERIC_SHARE * len(n_numbers))
    is_text = n_numbers < _ANNOTATION_NUMBERS_PER_WORD * n_words
    return is_text & samples_are_numbers


def _ignored_columns(names: list[str], patterns: tuple[str, ...]) -> np.ndarray:
    ignored = set()
    for pattern in patterns:
        ignored.update(exact_matches(pattern, names) or pattern_matches(pattern, names))
    return np.array([name in ignored for name in names])


def _naming_column(grid: Grid, is_annotation: np.ndarray, is_ignored: np.ndarray, given: str | None) -> int:
    """The column that names the features.

    It is the one that was given or, of the columns before the first sample, the one that tells most rows apart.
    """
    if given is not None:
        found = exact_matches(given, grid.names)
        if found:
            return grid.names.index(found[0])
    first_sample = int(np.argmin(is_annotation | is_ignored))
    candidates = [column for column in range(first_sample) if not is_ignored[column]]

    def count_distinct(column: int) -> int:
        return len(set(grid.text(grid.cells[:, column])))

    return max(candidates or [0], key=count_distinct)


def _announce_annotations(names: list[str], is_annotation: np.ndarray, request: ReadRequest) -> None:
    columns = np.flatnonzero(is_annotation)
    if len(columns):
        distinct_names = list(dict.fromkeys(names[column] for column in columns))
        request.notices.append(f"{len(columns)} column(s) of text are no samples: {listed(distinct_names)}.")


def _header_name(corner: str, features: list[str], request: ReadRequest) -> str:
    """A name for the column that the header becomes. It is the header's corner cell, if an option names that."""
    for name in (request.target, request.id, *request.keep):
        if name and exact_matches(name, [corner]):
            return corner
    if exact_matches("sample", features):
        return "sample (header)"
    return "sample"


def _with_first_column(grid: Grid, name: str, values: list[str]) -> Grid:
    new_cells = len(grid.spellings) + np.arange(len(values), dtype=np.int32)
    new_spellings = pa.array(values, grid.spellings.type)
    return grid._replace(
        names=[name, *grid.names],
        spellings=pa.concat_arrays([grid.spellings, new_spellings]),
        cells=np.column_stack([new_cells, grid.cells]),
    )


def _with_header_as_column(
    turned: Grid, corner: str, headings: list[str], request: ReadRequest
) -> tuple[Grid, str | None]:
    """The turned grid with the headings as its first column, and that column's name unless it is the target."""
    name = _header_name(corner, turned.names, request)
    turned = _with_first_column(turned, name, headings)
    if request.target and exact_matches(request.target, [name]):
        return turned, None
    if name:
        request.notices.append(f"The header names the samples: {listed(headings, 3)}.")
    return turned, name


def _without_second_header(grid: Grid, numerals: Numerals, request: ReadRequest) -> Grid:
    """The grid without a first row that only says what the numbers under it are, as `log2 ratio` does."""
    if len(grid.lines) < 2 or request.keep_lines:
        return grid
    first = grid.text(grid.cells[0])
    wanted = (request.target, request.id, *request.keep, *request.categorical, *request.numeric)
    if any(name and exact_matches(name, first.tolist()) for name in wanted):
        return grid
    may_be_sample = (numerals.kind[grid.cells[1:_PROBED_ROWS]] & Kind.NUMBER > 0).any(axis=0)
    may_be_sample &= [not is_surely_named(name) for name in grid.names]
    may_be_sample[0] = False  # it may hold the features' numeric identifiers under any name
    are_words = numerals.kind[grid.cells[0, may_be_sample]] & Kind.WORD > 0
    if len(are_words) < 3 or not are_words.all() or len(set(first[may_be_sample])) > 1:
        return grid
    request.notices.append(f"Skipped line {grid.lines[0]}, which describes the columns and holds no data.")
    return grid.take_rows(np.arange(1, len(grid.lines)))


def transposed(grid: Grid, numerals: Numerals, request: ReadRequest) -> tuple[Grid, str | None]:
    """The grid with a row for each sample, and the name of the column that identifies the samples, if one does."""
    grid = _without_second_header(grid, numerals, request)
    kinds = numerals.kind[grid.cells]
    n_numbers = ((kinds & Kind.NUMBER) > 0).sum(axis=0)
    n_words = ((kinds & (Kind.WORD | Kind.TRUTH)) > 0).sum(axis=0)
    is_annotation = _annotation_columns(n_numbers, n_words)
    is_ignored = _ignored_columns(grid.names, request.ignore)
    is_unnamed = np.array([not name for name in grid.names])
    is_padding = is_unnamed & (n_numbers + n_words == 0)
    is_sample = ~(is_annotation | is_ignored | is_padding)

    if request.no_header and n_words[0] <= n_numbers[0]:
        naming = None
        features = [str(position) for position in range(1, len(grid.lines) + 1)]
    else:
        naming = _naming_column(grid, is_annotation, is_ignored, request.id)
        features = grid.text(grid.cells[:, naming]).tolist()
        is_sample[naming] = False
        is_annotation[naming] = False
        request.notices.append(f"The file's column {naming + 1} names the features: {listed(features, 3)}.")
    _announce_annotations(grid.names, is_annotation, request)

    samples = np.flatnonzero(is_sample)
    if not len(samples):
        raise TableError("No column of the file is left as a sample.")
    check_size(len(samples), len(features))
    request.other_names += grid.names
    turned = Grid(features, grid.spellings, grid.cells.T[samples], lines=samples + 1, place=IN_COLUMN)
    if request.no_header or naming is None:
        return turned, None
    headings = [grid.names[column] for column in samples]
    return _with_header_as_column(turned, grid.names[naming], headings, request)
