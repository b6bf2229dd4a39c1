"""Pairs of columns, such as two dates, that matter by which is the larger. No bin is fine enough for that."""

from collections.abc import Iterator
from itertools import combinations, islice

from thesis.common import schema
from thesis.tools.core.screen import Group
from thesis.tools.core.terms import Comparison
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking.evidence import LOOK_ALIKE, correlations

_COLUMNS = 64  # the most promising
_TESTED = 200  # pairs


def comparisons(discovery: Discovery) -> Iterator[list[Group]]:
    """Of dates, and of numbers that rise together."""
    dataset, residuals = discovery.dataset, discovery.residuals()
    columns = [f for f in discovery.promising()[:_COLUMNS] if f not in dataset.categories]
    if len(columns) < 2 or discovery.budget.time_is_up():
        return
    given = [schema.column_of(discovery.table, dataset.columns[f]).iloc[dataset.source] for f in columns]
    is_date = [schema.type_of(column).kind == schema.DATE for column in given]
    values, likeness = list(map(schema.as_numbers, given)), correlations(dataset, columns)
    pairs: Iterator[Group] = (
        Comparison.of((columns[a], columns[b]), values[a], values[b])
        for a, b in combinations(range(len(columns)), 2)
        if is_date[a] == is_date[b] and (is_date[a] or likeness[a, b] > LOOK_ALIKE)
    )
    yield sorted(islice(pairs, _TESTED), key=lambda pair: residuals.test(pair).log_p)[:1]
