"""Complete the record of each column, once the table has its final rows and columns."""

from collections.abc import Container, Mapping

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.common.schema import ColumnType
from thesis.tables.errors import TableError
from thesis.tables.request import ReadRequest, Remark
from thesis.tables.summary import Summary
from thesis.tables.values.recorded import AS_IN_TRAINING

PLAIN_NUMBER = ColumnType(schema.NUMBER)  # one record serves all such columns, of which there may be a million
_PLAIN_CATEGORY = ColumnType(schema.CATEGORY)
_BY_DTYPE = {  # by `dtype.kind`
    "b": ColumnType(schema.FLAG),
    "i": PLAIN_NUMBER,
    "u": PLAIN_NUMBER,
    "f": PLAIN_NUMBER,
    "m": ColumnType(schema.NUMBER, notation=schema.DURATION),
    "M": ColumnType(schema.DATE),
}


def _evident_type(dtype: np.dtype, written: ColumnType | None, summary: Summary) -> ColumnType | None:
    """What `schema.type_of` would say of a column, if that is known without a look at its values."""
    if dtype.kind in _BY_DTYPE:
        return _BY_DTYPE[dtype.kind]
    if isinstance(dtype, pd.CategoricalDtype):
        return None if dtype.ordered else _PLAIN_CATEGORY
    # Text in which the reader found no number stays a category, unless tidying has changed it or none is left.
    if written is not None and written.kind == schema.CATEGORY and summary.present:
        is_tidy = all(spelling == level for spelling, level in written.spellings)
        return _PLAIN_CATEGORY if is_tidy else None
    return None


def _with_kind(written: ColumnType | None, found: ColumnType) -> ColumnType:
    """The record of how a column is written, with the kind and the levels that its values turned out to have."""
    if written is None:
        return found
    if written.kind == found.kind and not found.levels:
        return written
    return written._replace(kind=found.kind, levels=found.levels)


def _types_of_frame(
    frame: pd.DataFrame, written: Mapping[str, ColumnType], summaries: dict[str, Summary]
) -> dict[str, ColumnType]:
    types = {}
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        record = written.get(name)
        found = _evident_type(dtype, record, summaries[name]) or schema.type_of(frame[name])
        types[name] = _with_kind(record, found)
    return types


def column_types(
    X: pd.DataFrame,
    y: pd.Series | None,
    written: Mapping[str, ColumnType],
    summaries: dict[str, Summary],
    numeric: Container[str],
    request: ReadRequest,
) -> dict[str, ColumnType]:
    """A record for each column of `X`, and for `y`.

    `written` has what the text of their cells told, and `numeric` the columns that the user has called so.
    """
    types = _types_of_frame(X, written, summaries)
    for name, column_type in types.items():
        is_suspect = summaries[name].may_be_codes and column_type.kind == schema.NUMBER and name not in numeric
        if is_suspect and schema.is_code(X[name]):
            types[name] = column_type._replace(holds_codes=True)
    if y is not None:
        types |= _types_of_frame(y.to_frame(), written, summaries)
    for name, remarks in request.remarks.items():
        if Remark.ZONES in remarks and name in types:
            types[name] = types[name]._replace(zone="UTC")
    for name in types.keys() & request.types.keys():
        _refuse_other_zone(name, request.types[name], types[name], summaries[name])
        types[name] = request.types[name]
    return types


def _refuse_other_zone(name: str, record: ColumnType, found: ColumnType, summary: Summary) -> None:
    if summary.present and bool(record.zone) != bool(found.zone):
        now, before = ("no time zone", "one") if record.zone else ("a time zone", "none")
        raise TableError(f"Column {name!r} has {now}, but had {before} in training. {AS_IN_TRAINING}")
