"""Pairs of columns, such as two dates, that matter by which is the larger. No bin is fine enough to show that."""

from collections.abc import Iterator
from itertools import combinations, islice

from thesis.common import schema
from thesis.tools.core.screen import Group
from thesis.tools.core.terms import ComparedPair
from thesis.tools.selection.evidence.likeness import LOOK_ALIKE, correlations
from thesis.tools.selection.proposers.discovery import Discovery

_MOST_COLUMNS = 64  # only the most promising columns are compared
_MOST_PAIRS = 200  # pairs that are tested


def comparisons(discovery: Discovery) -> Iterator[list[Group]]:
    """Propose the one comparison that best explains the residuals."""
    promising = discovery.promising()[:_MOST_COLUMNS]
    columns = [column for column in promising if column not in discovery.dataset.categories]
    if len(columns) < 2 or discovery.budget.time_is_up():
        return
    residuals = discovery.residuals()
    pairs = list(islice(_comparable_pairs(discovery, columns), _MOST_PAIRS))
    if pairs:
        yield [min(pairs, key=lambda pair: residuals.test(pair).log_p)]


def _comparable_pairs(discovery: Discovery, columns: list[int]) -> Iterator[ComparedPair]:
    """Any two dates can be compared, and so can two numbers that are closely correlated."""
    dataset = discovery.dataset
    is_date = []
    values = []
    for column in columns:
        as_given = schema.column_of(discovery.table, dataset.columns[column]).iloc[dataset.source]
        is_date.append(schema.type_of(as_given).kind == schema.DATE)
        values.append(schema.as_numbers(as_given))
    correlation = correlations(dataset, columns)

    for first, second in combinations(range(len(columns)), 2):
        if is_date[first] != is_date[second]:
            continue
        if is_date[first] or correlation[first, second] > LOOK_ALIKE:
            yield ComparedPair.of((columns[first], columns[second]), values[first], values[second])
