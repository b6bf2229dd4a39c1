"""Features that look like leaks."""

import numpy as np

from thesis.tools.construction.arrays import TableArrays
from thesis.tools.construction.grammar.queries import Query, numbers_of
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.records import Records
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import plain_dataset
from thesis.tools.core.notices import LEAST_LEAK_ROWS, about_leak
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import default_folds
from thesis.tools.core.target import is_numeric

_MOST_COLUMNS = 3  # of one feature that are examined, since a distance may read hundreds


def first_leak(queries: dict[str, Query], arrays: TableArrays, target: np.ndarray) -> str | None:
    """A sentence on the first column that gives the target away, or on a feature that foretells it.

    A query on records may well be the rule behind the target, so it is a suspect only with a cut-off.
    """
    examined = set()
    for name, query in queries.items():
        records = arrays.records[query.table]
        for column in query.columns[:_MOST_COLUMNS]:
            if (query.table, column) in examined:
                continue
            examined.add((query.table, column))
            if notice := _about_column(query.table, column, records, target):
                return notice
        if arrays.layout.cutoff is not None and query.table != MAIN:
            values = query.values(records, arrays.records[MAIN])
            if notice := _about_values(f"The feature {name} alone", values, target):
                return notice
    return None


def _about_column(table: str, column: str, records: Records, target: np.ndarray) -> str | None:
    """A column is a suspect if it describes the row: if all the records of a row have one value."""
    values = numbers_of(column, records)
    by_row = np.full(len(target), np.nan)
    by_row[records.owner] = values
    if not np.array_equal(by_row[records.owner], values, equal_nan=True):
        return None
    rows = np.unique(records.owner)
    where = "" if table == MAIN else f" of {table!r}"
    return _about_values(f"Column {column!r}{where} alone", by_row[rows], target[rows])


def _about_values(suspect: str, values: np.ndarray, target: np.ndarray) -> str | None:
    """A sentence on the `suspect` if its values alone predict held-out rows almost exactly."""
    if len(target) < LEAST_LEAK_ROWS or np.ptp(target) == 0:
        return None
    is_regression = is_numeric(target)
    if not is_regression:  # some classes may be absent from these rows
        _, target = np.unique(target, return_inverse=True)
    dataset = plain_dataset(values[:, None], target)
    scorer = BoostedCV(dataset, default_folds(dataset, dataset.rows), Budget())
    score = scorer.score_columns([0]).score
    return next(about_leak(suspect, score, len(target), is_regression), None)
