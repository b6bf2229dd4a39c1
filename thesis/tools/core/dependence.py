"""Which rows depend on each other, and so are held out together: those of one subject, and neighbours in a series."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common import identifiers, schema
from thesis.tools.core import replicates, series
from thesis.tools.core.encoding import Encoded
from thesis.tools.core.identifiers import names_subjects
from thesis.tools.core.inputs import Inputs, index_order, names_or_places
from thesis.tools.core.numerics import TINY
from thesis.tools.core.ordering import canonical_order
from thesis.tools.core.target import is_numeric, may_be_codes

_COLUMNS_READ = 256  # enough to tell one subject from another
_SUBJECTS_PER_CLASS = 2  # with fewer, the clusters of rows are the classes themselves
_SOMETIMES = 0.1  # of the steps in time stay within one subject, unless the subjects take turns
_MOST_DATES = 4  # columns that are tried as the order of a series


class Dependence(NamedTuple):
    times: np.ndarray | None  # each row's place in time, if the rows form a series
    subjects: np.ndarray | None  # a number that replicates share, if the user gave no groups


def find(inputs: Inputs, source: np.ndarray, encoded: Encoded, target: np.ndarray, rows: np.ndarray) -> Dependence:
    """The dependence among some `rows` of `encoded`. It is a fact of the table, so no seed has a part in it.

    `source` and `target` hold the place in the user's table, and the target, of each row of `encoded`.
    """
    if inputs.groups is not None and pd.Series(inputs.groups).is_unique:  # the user's word that rows are independent
        return Dependence(None, None)
    order = series.time_order(encoded.ranks, target, _possible_orders(inputs, source))
    times = None if order is None else np.argsort(order)[rows]
    if inputs.groups is not None:
        return Dependence(times, None)
    all_rows, columns = canonical_order(encoded.ranks, target, names_or_places(inputs.table), seed=0)
    shuffle = np.argsort(np.argsort(all_rows)[rows])
    rows = rows[shuffle]
    ranks = ranks_to_compare(encoded, rows, columns)
    subjects = _subjects(inputs, source[rows], ranks, target[rows])
    if subjects is None or (times is not None and _are_stretches(subjects, times[shuffle], ranks)):
        return Dependence(times, None)
    return Dependence(times, subjects[np.argsort(shuffle)])


def _subjects(inputs: Inputs, source: np.ndarray, ranks: np.ndarray, target: np.ndarray) -> np.ndarray | None:
    """Each row's subject, by a column that names it or else by the others' values."""
    for place in inputs.identifiers:
        column = schema.column_of(inputs.table, place)
        if names_subjects(column, inputs.y):
            subject, _ = pd.factorize(column.iloc[source])
            return np.where(subject < 0, -1 - np.arange(len(subject)), subject)  # a row with no name is on its own
    values = np.unique(target)
    may_be_classes = not is_numeric(target) or may_be_codes(values)
    least_subjects = _SUBJECTS_PER_CLASS * len(values) if may_be_classes else 0
    return replicates.subjects(ranks, target, least_subjects)


def ranks_to_compare(encoded: Encoded, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(any, rows) the ranks by which rows are compared: those of the first `columns` that vary and have an order."""
    is_read = np.ptp(encoded.ranks, axis=1) > 0
    is_read[list(encoded.levels)] = False
    return encoded.ranks[columns[is_read[columns]][:_COLUMNS_READ]][:, rows]


def _are_stretches(subjects: np.ndarray, times: np.ndarray, ranks: np.ndarray) -> bool:
    """Whether the subjects are only stretches of a series, so that the last row of one resembles the next row too."""
    in_time = np.argsort(times)
    values = ranks[:, in_time].astype(np.float32)
    values -= values.mean(axis=1, keepdims=True)
    likeness = np.einsum("ij,ij->j", values[:, 1:], values[:, :-1])
    is_within = np.diff(subjects[in_time]) == 0
    if not _SOMETIMES < is_within.mean() < 1:  # a panel, in which the subjects take turns
        return False
    return bool(likeness[~is_within].mean() > likeness[is_within].mean() / 2)


def _possible_orders(inputs: Inputs, source: np.ndarray) -> Iterator[np.ndarray]:
    """The rows by their index, as they stand, by their times, and by their numbers. Each order comes once."""
    by_index = np.argsort(np.argsort(index_order(inputs.table))[source])
    orders = [by_index, np.arange(len(source))]
    for place in [*_places_of_times(inputs.table), *inputs.identifiers]:
        values = schema.as_numbers(schema.column_of(inputs.table, place).iloc[source])
        if values is not None:
            orders.append(by_index[np.argsort(values[by_index], kind="stable")])
    yield from {order.tobytes(): order for order in orders}.values()


def _places_of_times(table: Any) -> list[int]:
    """The first few columns that hold dates, and the first few that have a name such as `day`."""
    if not isinstance(table, pd.DataFrame):
        return []
    others = [place for place, dtype in enumerate(table.dtypes) if dtype.kind not in "biuf" and dtype != "category"]
    dates = [place for place in others if schema.type_of(table.iloc[:, place]).kind == schema.DATE]
    named = [place for place, name in enumerate(table.columns) if identifiers.is_of_time(str(name))]
    return dates[:_MOST_DATES] + named[:_MOST_DATES]


def group_inflation(values: np.ndarray, groups: np.ndarray) -> float:
    """The design effect: how many times the variance of a sum of `values` (n, outputs) exceeds independent rows'."""
    group_sums = np.array([np.bincount(groups, column) for column in values.T])
    if_independent = max((values**2).sum(), TINY)
    return max(1.0, (group_sums**2).sum() / if_independent)
