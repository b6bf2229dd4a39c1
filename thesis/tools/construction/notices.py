"""Features that look like leaks."""

from collections.abc import Iterator

import numpy as np

from thesis.tools.construction.features import Features
from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.queries import numbers_of
from thesis.tools.construction.layout import MAIN
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import plain_dataset
from thesis.tools.core.notices import LEAST_LEAK_ROWS, about_leak
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import default_folds

_MOST_COLUMNS = 3  # of one feature that are examined, since a distance may read hundreds


def about_leaks(features: Features, grammar: Grammar, target: np.ndarray) -> Iterator[str]:
    """A column that describes a row, and gives its target away; or, with a cut-off, a feature that foretells it.

    A query on records may well be the rule behind the target, so without a cut-off it is no suspect.
    """
    tables, seen = {table.name: table for table in grammar.tables}, set()
    for name, query in features.queries.items():
        table, said = tables[query.table], list[str]()
        for column in [column for column in query.columns[:_MOST_COLUMNS] if (query.table, column) not in seen]:
            seen.add((query.table, column))
            values, owner = numbers_of(column, table.records), table.records.owner
            by_row = np.full(len(target), np.nan)
            by_row[owner] = values
            if np.array_equal(by_row[owner], values, equal_nan=True):
                where = "" if query.table == MAIN else f" of {query.table!r}"
                said += _about(f"Column {column!r}{where} alone", by_row[np.unique(owner)], target[np.unique(owner)])
        if not said and features.layout.cutoff is not None and query.table != MAIN:
            said += _about(f"The feature {name} alone", query.values(table.records, table.main), target)
        if said:
            yield said[0]
            return


def _about(suspect: str, values: np.ndarray, target: np.ndarray) -> Iterator[str]:
    regression = target.dtype.kind == "f"
    if len(target) >= LEAST_LEAK_ROWS and np.ptp(target):
        dataset = plain_dataset(values[:, None], target if regression else np.unique(target, return_inverse=True)[1])
        score = BoostedCV(dataset, default_folds(dataset, dataset.rows), Budget()).score_columns([0]).score
        yield from about_leak(suspect, score, len(target), regression)
