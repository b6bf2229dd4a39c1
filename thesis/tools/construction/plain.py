"""Plain features that need no search: the main table's columns, and the usual aggregates of the others."""

import numpy as np

from thesis.tools.construction.arrays import read_records, to_arrays
from thesis.tools.construction.column_types import types_of_records
from thesis.tools.construction.grammar.queries import numbers_of
from thesis.tools.construction.grammar.table import TableGrammar, as_coded
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.relations import RelatedTables, joined_of


def main_columns(tables: RelatedTables) -> np.ndarray:
    """The columns of the main table and of its look-up tables. A category is numbered by its levels."""
    joined = joined_of(tables)
    records = read_records(joined, MAIN, types_of_records(MAIN, joined.types, joined.layout))
    columns = [numbers_of(name, records) for name in records.columns]
    return np.column_stack(columns) if columns else np.zeros((len(tables), 0))


def plain_aggregates(train: RelatedTables, tables: RelatedTables) -> np.ndarray:
    """The main table's columns, and the usual aggregates of each related table. `train` gives the levels."""
    arrays = to_arrays(joined_of(train), sample=np.arange(len(train)))
    columns = [main_columns(tables)]
    for table, training_records in arrays.records.items():
        if table == MAIN or len(training_records.owner) == 0:
            continue
        grammar = TableGrammar(0, table, arrays, with_prototypes=False, rng=np.random.default_rng(0))
        records = read_records(joined_of(tables), table, arrays.types[table])
        for query in as_coded(grammar.aggregates()):
            columns.append(grammar.decoded(query).values(records))
    return np.column_stack(columns)
