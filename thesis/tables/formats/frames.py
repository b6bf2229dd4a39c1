"""Formats that store the types of their columns: Parquet, Feather and Stata."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
import pyarrow.parquet as pq

from thesis.tables import errors
from thesis.tables.errors import check_size, check_unpacked_size, parsing
from thesis.tables.layout.grid import Grid, as_cell, without_blanks
from thesis.tables.names import tidy
from thesis.tables.request import ReadRequest, Remark

_ITEM_BYTES = 8  # what an item of a list takes once it is read, however well it was packed
_FIRST_FEATHER = b"FEA1"  # the signature of Feather's first version, which is never compressed
_NO_ANSWER = re.compile(r"(?i)refus|n.t know|not know|unknown|missing|not appl|no answer")
_TOP_CODE = re.compile(
    r"(?i)\b(or|and) (older|younger|more|less|fewer|over|under|above|below|higher|lower|greater|later|earlier|up)\b"
    r"|\b(than|over|under|above|below|least|most) \W?\d|\d\W?\+|[<>≤≥]\W*\d|(top|bottom).?cod"
)


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    """With a stored index as columns, unless it only numbers the rows."""
    table.validate(full=True)
    frame = table.to_pandas(integer_object_nulls=True)  # as floats, long keys would be rounded
    if frame.index.names == [None]:
        if frame.index.dtype.kind in "iu":
            return frame.reset_index(drop=True)
        frame.index.name = ""
    return frame.reset_index(allow_duplicates=True)


def _text_size(path: Path, names: list[str]) -> int:
    """The bytes that some columns of a Parquet file will take. The file stores a repeated text only once."""
    with pq.ParquetFile(path, read_dictionary=names) as file:
        table = file.read(names, use_threads=False)
    size = 0
    for column in table.columns:
        for chunk in column.chunks:
            if pa.types.is_dictionary(chunk.type):
                lengths = pc.binary_length(chunk.dictionary).take(chunk.indices)
                size += pc.sum(lengths).as_py() or 0
    return size


def _check_parquet_size(path: Path, file: pq.ParquetFile) -> None:
    """Refuse a file that would be too large once it is read. Lists and repeated text can pack into very little."""
    metadata = file.metadata
    check_size(metadata.num_rows, metadata.num_columns)
    row_groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    check_unpacked_size(sum(group.total_byte_size for group in row_groups))

    n_items = 0
    text_columns = []
    for position in range(metadata.num_columns):
        column = file.schema.column(position)
        if column.max_repetition_level:  # it is part of a list
            n_items += sum(group.column(position).num_values for group in row_groups)
        is_nested = column.path != column.name
        if column.physical_type == "BYTE_ARRAY" and not is_nested:
            text_columns.append(column.path)
    check_unpacked_size(_ITEM_BYTES * n_items)
    check_unpacked_size(_text_size(path, text_columns))


def _read_parquet(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        _check_parquet_size(path, file)
        return _to_pandas(file.read(use_threads=False))


def _read_batches(file: pa.OSFile) -> pa.Table:
    """A Feather file, batch by batch. The first column alone tells a batch's length, before the rest is unpacked."""
    reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
    first_column = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False, included_fields=[0]))
    batches = []
    n_rows = 0
    n_bytes = 0
    for i in range(reader.num_record_batches):
        n_rows += first_column.get_batch(i).num_rows
        check_size(n_rows, len(reader.schema))
        batches.append(reader.get_batch(i))
        n_bytes += batches[-1].nbytes
        check_unpacked_size(n_bytes)
    return pa.Table.from_batches(batches, reader.schema)


def _read_feather(path: Path) -> pd.DataFrame:
    with pa.OSFile(str(path)) as file:
        if file.read(len(_FIRST_FEATHER)) == _FIRST_FEATHER:
            table = pyarrow.feather.read_table(str(path), use_threads=False)
            check_size(*table.shape)
        else:
            table = _read_batches(file)
        return _to_pandas(table)


def _with_labels(column: pd.Series, labels: dict[int, str], missing: tuple[str, ...]) -> pd.Series:
    """A column as its Stata labels, if each value has a label of its own. Otherwise it keeps its numbers.

    A labelled number that lies off the scale of the others, as 99 for "refused" does, becomes its label even then.
    It is later dealt with as any word among numbers. A top code, such as "89 or older", is a number like the others.
    """
    values = np.unique(column.dropna()).tolist()
    used_labels = {labels[value] for value in values if value in labels}
    if len(used_labels) == len(values):
        return pd.Series(pd.Categorical(column, values)).cat.rename_categories(labels)

    scale = [value for value in values if value not in labels] or values
    step = np.diff(scale).max(initial=1)
    lowest = scale[0] - step
    highest = scale[-1] + step
    words = {}
    for value, label in labels.items():
        is_on_scale = lowest <= value <= highest or _TOP_CODE.search(label)
        if label in missing or not is_on_scale or (value >= scale[-1] and _NO_ANSWER.search(label)):
            words[value] = label
    if column.isin(list(words)).any():
        return column.astype(object).replace(words)
    return column


def _read_stata(path: Path, missing: tuple[str, ...]) -> pd.DataFrame:
    with pd.read_stata(path, iterator=True, convert_categoricals=False, compression=None) as reader:
        n_columns = len(reader.variable_labels())
        most_rows = errors.MAX_CELLS // max(n_columns, 1)
        frame = reader.read(most_rows + 1)  # one more shows that the file is too large
        check_size(*frame.shape)
        label_sets = reader.value_labels()
        set_names = reader._lbllist  # of each column; pandas has no public way to this list
        for name, set_name in zip(frame.columns, set_names, strict=True):
            if set_name in label_sets:
                frame[name] = _with_labels(frame[name], label_sets[set_name], missing)
    return frame


def _simplify_dtypes(frame: pd.DataFrame, request: ReadRequest) -> None:
    """Give NumPy's dtypes, in place, to zoned times, periods, decimals and the numbers that pandas masks."""
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.DatetimeTZDtype):
            simple = frame.iloc[:, position].dt.tz_convert(None)
            request.remark(frame.columns[position], Remark.ZONES, str(dtype.tz))
        elif isinstance(dtype, pd.PeriodDtype):
            simple = frame.iloc[:, position].dt.to_timestamp()
        elif dtype.kind in "biuf" and not isinstance(dtype, np.dtype):
            simple = frame.iloc[:, position].astype(object if dtype.kind in "iu" else float)  # floats round long keys
        elif dtype.kind == "O" and pd.api.types.infer_dtype(frame.iloc[:, position]) == "decimal":
            simple = frame.iloc[:, position].astype(float)
        else:
            continue
        frame.isetitem(position, simple)


def read_frame(path: Path, file_format: str, request: ReadRequest) -> pd.DataFrame:
    """The stored columns under tidied names, which may repeat. `file_format` is "parquet", "feather" or "stata"."""
    with parsing(f"{file_format.title()} file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if file_format == "stata":
            frame = _read_stata(path, request.missing)
        elif file_format == "parquet":
            frame = _read_parquet(path)
        else:
            frame = _read_feather(path)
        frame.columns = [tidy(name) for name in frame.columns]
        _simplify_dtypes(frame, request)
        return frame


def _spelled(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """The position of each cell in a list of spellings, and that list. Its first, the empty one, is for missing."""
    if column.dtype == object:  # a list cannot be factorized, but its text can
        scalars = [value if pd.api.types.is_scalar(value) else str(value) for value in column]
        column = pd.Series(scalars, dtype=object)
    positions, values = pd.factorize(column)
    return positions + 1, ["", *map(as_cell, values.tolist())]


def as_grid(frame: pd.DataFrame) -> Grid:
    """Stored columns as a grid of text, so that they can be read as those of any other file are."""
    cells = np.empty(frame.shape, np.int32)
    spellings: list[str] = []
    for j, (_, column) in enumerate(frame.items()):
        positions, column_spellings = _spelled(column)
        cells[:, j] = positions + len(spellings)
        spellings += column_spellings
    trimmed, padded = without_blanks(pa.array(spellings, pa.large_string()))
    row_numbers = np.arange(1, len(frame) + 1)
    return Grid(list(frame.columns), trimmed, cells, row_numbers, "in row", padded)
