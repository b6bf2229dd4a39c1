"""The columns that name the rows or their subjects. They say nothing of new rows, so the models do not see them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.common import identifiers, schema
from thesis.tools.core.inputs import Inputs, index_order
from thesis.tools.core.sorting import comes_in_runs

_DISAGREEMENT = 0.1  # of that by chance: the rows of one subject may differ in their target so often


def with_identifiers_found(inputs: Inputs, included: np.ndarray) -> Inputs:
    """The same inputs, with `identifiers` filled in. An `included` column is never one."""
    table = inputs.table
    if table.shape[0] < identifiers.LEAST_TELLING:
        return inputs
    order = index_order(table)
    numbering = [place for place in _may_number_rows(table, order) if _numbers_rows(inputs, place, order)]
    if 2 * len(numbering) > table.shape[1]:  # a table of ranks
        numbering = []
    naming = [place for place in _may_name_rows(table) if _names_rows(inputs, place, order)]
    return inputs._replace(identifiers=tuple(sorted({*numbering, *naming} - set(included.tolist()))))


def _may_number_rows(table: Any, order: np.ndarray) -> list[int]:
    """The numeric columns whose first values might be those of a counter. It spares most columns a closer look."""
    places = np.arange(table.shape[1])
    if isinstance(table, pd.DataFrame):
        places = places[[dtype.kind in "iuf" for dtype in table.dtypes]]
    rows = order[: identifiers.LEAST_TELLING]
    head = table.iloc[rows, places] if isinstance(table, pd.DataFrame) else table[rows]
    if isinstance(head, pd.DataFrame):
        head = head.to_numpy(float, na_value=np.nan)
    head = np.asarray(head.toarray() if sparse.issparse(head) else head, float)
    return places[identifiers.may_start_counters(head, len(order))].tolist()


def _numbers_rows(inputs: Inputs, place: int, order: np.ndarray) -> bool:
    """Whether a column counts the rows from the start; or might number them, and the labels are sorted along it.

    Time steps, years and doses run like counters too, but the target seldom follows them without a step back.
    """
    column = schema.column_of(inputs.table, place)
    values = schema.as_numbers(column)[order]
    is_known = ~np.isnan(values)
    known = values[is_known]
    if not identifiers.nearly_all_differ(len(np.unique(known)), len(values)):
        return False
    name = str(column.name)
    y = inputs.y.iloc[order[is_known][np.argsort(known, kind="stable")]]
    level, distinct = pd.factorize(y)
    if identifiers.nearly_all_differ(len(distinct), len(y)):
        is_sorted = y.is_monotonic_increasing or y.is_monotonic_decreasing
        looks_the_part = identifiers.counts_from_the_start(known)
    else:
        is_sorted = comes_in_runs(level)
        looks_the_part = identifiers.runs_like_a_counter(known)
    may_number_rows = looks_the_part or identifiers.is_suggested_by(name)
    return identifiers.is_row_number(name, known) or (is_sorted and may_number_rows)


def _may_name_rows(table: Any) -> list[int]:
    """The columns of text, and those whose name suggests an identifier."""
    if not isinstance(table, pd.DataFrame):
        return []
    columns = enumerate(zip(table.columns, table.dtypes, strict=True))
    return [place for place, (name, dtype) in columns if dtype.kind == "O" or identifiers.is_suggested_by(str(name))]


def _names_rows(inputs: Inputs, place: int, order: np.ndarray) -> bool:
    """Whether a column of text, or one with the name of an identifier, names each row or each subject."""
    column = schema.column_of(inputs.table, place)
    name = str(column.name)
    kind = schema.type_of(column).kind
    all_differ = identifiers.nearly_all_differ(column.nunique(), len(column))
    if kind == schema.CATEGORY:
        return all_differ or names_subjects(column, inputs.y)
    if kind not in (schema.NUMBER, schema.NUMERAL) or not identifiers.are_whole(schema.as_numbers(column.dropna())):
        return False
    if all_differ:  # a name such as `copy number` does not decide alone
        return identifiers.is_surely_named(name) or _numbers_rows(inputs, place, order)
    return names_subjects(column, inputs.y)


def names_subjects(column: pd.Series, y: pd.Series) -> bool:
    """Whether a column's values repeat, and it has a person's name, or an identifier's and nearly one target for each.

    The identifier of a shop or a product, whose rows differ in their target, is a category like any other.
    """
    name = str(column.name)
    distinct = column.dropna().unique()
    if len(distinct) < identifiers.LEAST_SUBJECTS or identifiers.nearly_all_differ(len(distinct), len(column)):
        return False
    are_many = len(distinct) >= identifiers.LEAST_TELLING
    if identifiers.is_of_persons(name):  # a few words under `animal` or `subject` are kinds
        return are_many or any(character.isdigit() for value in distinct for character in str(value))
    if not (are_many and identifiers.may_name_subjects(name)):
        return False
    level = pd.Series(pd.factorize(y)[0])
    by_chance = (level.value_counts(normalize=True) ** 2).sum()
    agreement = (level == level.groupby(pd.factorize(column)[0]).transform("first")).mean()
    return bool(1 - agreement < _DISAGREEMENT * (1 - by_chance))
