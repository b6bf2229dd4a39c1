"""The columns that name the rows or their subjects. They say nothing of new rows, so the models do not see them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.common import identifiers, schema
from thesis.tools.core.inputs import Inputs, index_order


def with_identifiers_found(inputs: Inputs, included: np.ndarray) -> Inputs:
    """The same inputs, with `identifiers` filled in. An `included` column is never one."""
    table = inputs.table
    if table.shape[0] < identifiers.LEAST_TELLING:
        return inputs
    order = index_order(table)
    numbering = [place for place in _may_number_rows(table, order) if _numbers_rows(table, place, order)]
    if 2 * len(numbering) > table.shape[1]:  # a table of ranks
        numbering = []
    naming = [place for place in _may_name_rows(table) if _names_rows(schema.column_of(table, place), inputs.y)]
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


def _numbers_rows(table: Any, place: int, order: np.ndarray) -> bool:
    return identifiers.numbers_rows(schema.as_numbers(schema.column_of(table, place))[order])


def _may_name_rows(table: Any) -> list[int]:
    """The columns of text, and those whose name suggests an identifier."""
    if not isinstance(table, pd.DataFrame):
        return []
    columns = enumerate(zip(table.columns, table.dtypes, strict=True))
    return [place for place, (name, dtype) in columns if dtype.kind == "O" or identifiers.is_suggested_by(str(name))]


def _names_rows(column: pd.Series, y: pd.Series) -> bool:
    """Whether each row has its own value; or each subject has, and the target is the same in all of its rows."""
    kind = schema.type_of(column).kind
    names, distinct = pd.factorize(column)
    is_suggested = identifiers.is_suggested_by(str(column.name))
    if kind in (schema.NUMBER, schema.NUMERAL):
        if not is_suggested and kind == schema.NUMERAL:
            return identifiers.numbers_rows(schema.as_numbers(column))
        if not is_suggested or not identifiers.are_whole(schema.as_numbers(column)):
            return False
    elif kind != schema.CATEGORY:
        return False
    if identifiers.nearly_all_differ(len(distinct), len(column)):
        return True
    has_one_target_each = bool((y.groupby(names).nunique() == 1).all())
    return is_suggested and len(distinct) >= identifiers.LEAST_TELLING and has_one_target_each
