"""Columns that name or number their records. They say nothing of new ones, so no query reads them."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from thesis.common import identifiers
from thesis.common.schema import CATEGORY, DECLARED, NUMBER, NUMERAL, ColumnType, as_numbers
from thesis.tools.construction.joined import JoinedTables
from thesis.tools.construction.layout import MAIN, describe
from thesis.tools.construction.records import ASIDE, Types, first_value

_PERSONAL = re.compile(r"(?i)mail|phone|address|(sur|first|last|full)[\W_]?name|ssn|iban|passport")
_PERSONS = re.compile(
    r"(driver|doctor|physician|surgeon|nurse|employee|staff|agent|seller|player|author|member|teacher|pupil|owner"
    r"|manager|worker|operator|guest|passenger|buyer|rep|people|contact|borrower|applicant|tutor|coach|trainer)"
)
_PROBED = 1000  # records from the top, which rule most columns out
_NEARLY_ALWAYS = 0.9


def set_names_aside(tables: JoinedTables, types: dict[str, Types], included: Collection[str]) -> Iterator[str]:
    """Give such columns the kind ASIDE in `types`, with a sentence on each that would have been a quantity."""
    layout = tables.layout
    for table, columns in types.items():
        link = layout.links.get(table)
        for name, column_type in columns.items():
            if (table == MAIN and name in included) or name == layout.time_columns.get(table):
                continue
            column = tables.frames[table][name]
            if link is not None and link.lookup:
                is_aside = _is_label(column, column_type) and _is_personal(name, (table, *link.key, *link.parent_key))
            else:
                is_aside = table != MAIN and column_type.kind == CATEGORY and _all_differ(column)
            if numbers_records(tables, table, name):
                is_aside = True
                yield (
                    f"{describe(table, name)} numbers its lines, and is set aside. "
                    "If it measures something, give it the dtype Float64, or --numeric."
                )
            if is_aside:
                columns[name] = column_type._replace(kind=ASIDE)

    for table, link in layout.links.items():  # a label says what its key does, and can be read
        if not link.lookup or len(link.parent_key) > 1:
            continue
        if any(_is_label(tables.frames[table][name], one) for name, one in types[table].items()):
            (key,) = link.parent_key
            parent_types = types[link.parent]
            keys = tables.frames[link.parent][key].dropna()
            is_complete = keys.isin(tables.frames[table][link.key[0]]).all()
            if is_complete and key in parent_types and parent_types[key].kind == CATEGORY and key not in included:
                parent_types[key] = parent_types[key]._replace(kind=ASIDE)


def _all_differ(column: pd.Series) -> bool:
    for part in (column.head(_PROBED), column):
        if part.count() < identifiers.LEAST_TELLING or not identifiers.nearly_all_differ(part.nunique(), part.count()):
            return False
    return True


def _is_label(column: pd.Series, column_type: ColumnType) -> bool:
    """Whether a column of a look-up table gives each row a text of its own."""
    if column_type.kind != CATEGORY or identifiers.is_suggested_by(str(column.name)):
        return False
    return isinstance(first_value(column), str) and column.nunique() == len(column)


def _is_personal(name: str, names_of_rows: tuple[str, ...]) -> bool:
    """`names_of_rows` are those of the table and its keys. Rows of `customer_segments` are segments."""
    for row_name in names_of_rows:
        nouns = [word.removesuffix("s") for word in identifiers.words_of(row_name) if word not in ("id", "no", "key")]
        if nouns and (identifiers.is_of_persons(nouns[-1]) or _PERSONS.fullmatch(nouns[-1])):
            return True
    return _PERSONAL.search(name) is not None


def numbers_records(tables: JoinedTables, table: str, name: str) -> bool:
    """Whether a column of numbers counts the lines of its table, or did before they were sorted or filtered."""
    column = tables.frames[table][name]
    column_type = tables.types[table][name]
    is_vouched_for = isinstance(column.dtype, pd.Float64Dtype) or DECLARED in column_type.notation.split()
    if column_type.kind not in (NUMBER, NUMERAL) or is_vouched_for or identifiers.is_of_time(name):
        return False
    head = as_numbers(column.head(_PROBED).dropna(), column_type)
    if not identifiers.are_whole(head) or len(np.unique(head)) < identifiers.LEAST_TELLING:
        return False

    values = as_numbers(column, column_type)
    is_present = ~np.isnan(values)
    values = values[is_present]
    never_fall = bool((np.diff(values) >= 0).all())
    if never_fall and identifiers.may_name_subjects(name):
        return True
    link = tables.layout.links.get(table)
    if link is None:
        is_in_order = never_fall and identifiers.runs_like_a_counter(values)
        return pd.Series(values).is_unique and (is_in_order or identifiers.is_row_number(name, values))
    if link.lookup:
        return False
    keys = tables.frames[table][list(link.key)][is_present]
    if _belong_to_one_row(values[:_PROBED], keys[:_PROBED]) and _belong_to_one_row(values, keys):
        return identifiers.runs_like_a_counter(pd.unique(values))
    return _counts_on(values, keys)


def _belong_to_one_row(values: np.ndarray, keys: pd.DataFrame) -> bool:
    """Whether no number is found under two keys. An invoice's number is shared only by its own lines."""
    owners = pd.Series(pd.util.hash_pandas_object(keys, index=False).to_numpy())
    return bool(owners.equals(owners.groupby(values).transform("first")))


def _counts_on(values: np.ndarray, keys: pd.DataFrame) -> bool:
    """Whether numbers go up by one from a row's record to another row's, as in files that were put end to end."""
    steps = np.diff(values)
    if (steps == 1).mean() < _NEARLY_ALWAYS:
        return False
    changes_row = np.diff(pd.util.hash_pandas_object(keys, index=False).to_numpy()) != 0
    return changes_row.sum() >= identifiers.LEAST_TELLING and (steps[changes_row] == 1).mean() > _NEARLY_ALWAYS
