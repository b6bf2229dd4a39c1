"""From joined tables to plain arrays. The search sees no DataFrame, no key and no cut-off."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common.schema import ColumnType
from thesis.tools.construction import times
from thesis.tools.construction.column_types import Clock, clock_of, types_of_records
from thesis.tools.construction.copies import COLUMNS_COMPARED, RecordHashes, RowHashes
from thesis.tools.construction.frames import column_in
from thesis.tools.construction.joined import JoinedTables, Located
from thesis.tools.construction.layout import Layout, describe
from thesis.tools.construction.records import AGE, DUE, Categories, Records, Types, convert, take_records


class TableArrays(NamedTuple):
    """What the search reads. The dictionaries have an entry for each table that queries are about."""

    layout: Layout
    types: dict[str, Types]  # of the columns of its records
    records: dict[str, Records]  # of the sampled rows
    clocks: dict[str, Clock | None]
    copies: np.ndarray | None  # for every row, sampled or not: a number that it shares with its copies


def to_arrays(tables: JoinedTables, sample: np.ndarray, find_copies: bool = False) -> TableArrays:
    """Convert each column once, and keep the records of the rows at the rising places `sample`.

    The tables may be far larger than the sample, so no more than one whole column is held at a time.
    """
    layout = tables.layout
    types = {table: types_of_records(table, tables.types, layout) for table in layout.queried}
    clocks = {table: clock_of(table, types[table], layout) for table in layout.queried}
    sampled = tables.take(sample)
    if not find_copies:
        records = {table: read_records(sampled, table, types[table]) for table in layout.queried}
        return TableArrays(layout, types, records, clocks, copies=None)

    # Copies are sought among all rows, by the first columns of each table. The others are read for the sample alone.
    row_hashes = RowHashes(len(tables))
    records = {}
    for table in layout.queried:
        columns = list(types[table].items())
        first = _read_and_hash(tables, table, dict(columns[:COLUMNS_COMPARED]), sample, row_hashes)
        others = read_records(sampled, table, dict(columns[COLUMNS_COMPARED:]))
        records[table] = others._replace(columns=first | others.columns)
    return TableArrays(layout, types, records, clocks, row_hashes.copies())


def _read_and_hash(
    tables: JoinedTables, table: str, types: Types, sample: np.ndarray, row_hashes: RowHashes
) -> dict[str, Any]:
    """Add these columns of all rows to `row_hashes`, and return them for the sampled rows."""
    located = tables.locate(table)
    is_sampled = np.isin(located.owner, sample)
    record_hashes = RecordHashes(table, len(located.owner))
    columns = {}
    for name, column_type in types.items():
        column = _read_column(tables, table, name, column_type, located)
        record_hashes.add_column(column)
        columns[name] = take_records(column, is_sampled)
    row_hashes.add_records(located.owner, record_hashes)
    return columns


def read_records(tables: JoinedTables, table: str, types: Types) -> Records:
    """Some columns of the records that count for each row, read as these `types`."""
    located = tables.locate(table)
    columns = {}
    for name, column_type in types.items():
        columns[name] = _read_column(tables, table, name, column_type, located)
    return Records(columns, located.owner, len(tables))


def _read_column(tables: JoinedTables, table: str, name: str, column_type: ColumnType, located: Located) -> Any:
    source, stored_name = tables.layout.source(table, name)
    if column_type.kind in (AGE, DUE):
        dates = dates_of(tables, source, stored_name, located)
        ages = times.ages(dates.times, dates.cutoffs, tables.layout)
        if column_type.kind == AGE:
            ages[~times.is_known(*dates, column_type, tables.layout)] = np.nan
        return _once_known(ages, tables, column_type, located)
    values = _taken(column_in(tables.frames, source, stored_name).array, located.positions[source])
    column = convert(pd.Series(values), column_type, describe(source, stored_name))
    return _once_known(column, tables, column_type, located)


class Dates(NamedTuple):
    """An entry for each of some records."""

    times: np.ndarray
    cutoffs: np.ndarray


def dates_of(tables: JoinedTables, table: str, name: str, located: Located) -> Dates:
    """A stored column of times in some records, which may have gained it from another table."""
    return Dates(_taken(tables.times(table, name), located.positions[table]), tables.cutoffs[located.owner])


def _once_known(column: Any, tables: JoinedTables, column_type: ColumnType, located: Located) -> Any:
    """A converted column, without the values that were filled in with a date that has not yet passed."""
    for table, name in column_type.known_with:
        known = times.is_known(*dates_of(tables, table, name, located), tables.types[table][name], tables.layout)
        if isinstance(column, Categories):
            hidden = column._replace(codes=np.where(known, column.codes, -1))
            column = take_records(hidden, np.ones_like(known))  # which forgets the levels that only the future has
        else:
            column = np.where(known, column, np.nan)
    return column


def _taken(values: Any, positions: np.ndarray) -> Any:
    """The values at some positions, where -1 gives a missing value."""
    if not (positions < 0).any():
        return values.take(positions)
    if values.dtype.kind in "iu":  # beside a missing value they would become floats, which round long codes
        values = values.astype(object)
    return pd.api.extensions.take(values, positions, allow_fill=True)
