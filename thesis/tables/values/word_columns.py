"""Columns of words: truth values and categories."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from thesis.common.schema import CATEGORY, MIXED, MOST_SPELLINGS, NUMBER, TRUTH, ColumnType
from thesis.tables.layout.grid import is_one_of
from thesis.tables.names import tidy
from thesis.tables.request import Remark
from thesis.tables.values.notation import distinct_spellings, missing_spellings, untidy_levels
from thesis.tables.values.numerals import NO_TEXT, TRUE, Kind
from thesis.tables.values.text_table import TextColumn, TextTable, TypedColumns


class CategoryColumns(NamedTuple):
    """Some columns of text."""

    text: np.ndarray  # objects (columns, rows), with NaN where a value is missing
    types: dict[str, ColumnType]


def read_truths(table: TextTable, chosen: np.ndarray) -> TypedColumns:
    """The columns in the mask `chosen`, which hold words such as yes and no, as 1.0 and 0.0."""
    if not chosen.any():
        return TypedColumns(pd.DataFrame(), {})
    names = table.names[chosen]
    spellings = table.grid.spellings
    cells = table.cells_by_column(np.flatnonzero(chosen))
    present = table.numerals.kind[cells] & Kind.TRUTH > 0
    means_true = is_one_of(pc.utf8_lower(spellings), TRUE)
    values = np.where(present, means_true[cells], np.nan)

    missing = missing_spellings(spellings, cells, ~present)
    types = {}
    for i, words in distinct_spellings(spellings, cells, present).items():
        meanings = tuple((word, float(word.lower() in TRUE)) for word in sorted(words))
        types[names[i]] = ColumnType(NUMBER, notation=TRUTH, missing=missing.get(i, ()), spellings=meanings)
    return TypedColumns(pd.DataFrame(values.T, columns=names), types)


def _na_is_level(column: TextColumn, text: np.ndarray, na_among_numbers: bool) -> bool:
    """NA is North America among codes such as EU, and R's missing value in a file that has it among numbers."""
    words = set(text[column.rows_with(Kind.TEXT)])
    are_genotypes = set("".join(words)) <= set("ACGT")
    if not are_genotypes and all(re.fullmatch(r"[A-Z]{2}", word) for word in words):
        return True
    return not na_among_numbers and column.name != column.table.roles.target


def _meant_as_missing(column: TextColumn, text: np.ndarray, doubtful: np.ndarray, na_among_numbers: bool) -> np.ndarray:
    """Which of a column's `doubtful` cells, such as NA and null, are missing values rather than levels."""
    if column.has(Kind.NUMBER) and not column.has(Kind.TEXT):
        return doubtful
    if column.name in column.table.roles.categorical:
        return np.zeros_like(doubtful)
    na = column.rows_with(Kind.NA)
    if na.any() and _na_is_level(column, text, na_among_numbers):
        column.remark(Remark.LEVEL, na)
        doubtful = doubtful & ~na
    if doubtful.any():
        column.remark(Remark.NOT_LEVEL, doubtful)
    return doubtful


def _category_types(table: TextTable, names: list[str], cells: np.ndarray, absent: np.ndarray) -> dict[str, ColumnType]:
    missing = missing_spellings(table.grid.spellings, cells, absent)
    untidy = untidy_levels(table.grid.spellings, cells, ~absent)
    types = dict.fromkeys(names, ColumnType(CATEGORY))
    could_be_missing = is_one_of(table.grid.spellings, NO_TEXT)[cells] & ~absent
    kept = distinct_spellings(table.grid.spellings, cells, could_be_missing)
    for i in missing.keys() | untidy.keys() | kept.keys():
        words = sorted(kept.get(i, ())) + sorted(untidy.get(i, ()))
        meanings = tuple((word, tidy(word)) for word in sorted(words[:MOST_SPELLINGS]))
        notation = MIXED if len(words) > MOST_SPELLINGS else ""
        types[names[i]] = ColumnType(CATEGORY, notation=notation, missing=missing.get(i, ()), spellings=meanings)
    return types


def read_categories(table: TextTable, chosen: np.ndarray, na_among_numbers: bool) -> CategoryColumns:
    """The columns in the mask `chosen`. `na_among_numbers` says that the file writes NA for a missing number."""
    positions = np.flatnonzero(chosen)
    cells = table.cells_by_column(positions)
    text = table.grid.text(cells)
    if not cells.size:
        return CategoryColumns(text, {})

    spellings = table.grid.spellings
    surely_missing = is_one_of(spellings, [""]) | (table.numerals.kind & Kind.DECLARED > 0)
    absent = surely_missing[cells]
    doubtful = is_one_of(spellings, NO_TEXT)[cells] & ~absent
    for i in np.flatnonzero(doubtful.any(axis=1)):
        absent[i] |= _meant_as_missing(table.column(positions[i]), text[i], doubtful[i], na_among_numbers)
    text[absent] = np.nan
    return CategoryColumns(text, _category_types(table, table.names[chosen].tolist(), cells, absent))
