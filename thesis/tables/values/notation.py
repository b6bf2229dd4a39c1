"""How a file writes each column: the fields of its `ColumnType` that only the cells' text can tell.

A table may have a million columns, so a function that takes `cells` takes many columns at once, as an array of
(columns, rows) of positions in `spellings`. A dict that it returns leaves out those of which there is nothing to say.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from thesis.common import schema
from thesis.tables.layout.grid import as_mask, matches
from thesis.tables.names import NATIVE, tidy
from thesis.tables.values.numerals import ORNATE, SPACES

_BLOCK = 1 << 20  # cells examined at once
_MAY_BE_UNTIDY = rf"[^{NATIVE} -~]|  "  # a character that is not printable ASCII, or two spaces

# What a number's spelling may have, as a bit for each.
_COMMA, _POINT, _SPACED, _BOUND, _PLUS, _AFFIX = (np.uint8(1 << bit) for bit in range(6))
_ORNAMENTS = {
    _SPACED: rf"\d[{SPACES}'’]\d\d\d",
    _BOUND: r"^[<>≤≥~]",
    _PLUS: r"\+$",
    _AFFIX: r"^[-+]?[^-+\d.,<>≤≥~]|[−–]|-$",
}


def _blocks(cells: np.ndarray) -> Iterator[slice]:
    """Runs of columns that are small enough to be copied."""
    n_columns, n_rows = cells.shape
    step = max(1, _BLOCK // n_rows)
    for start in range(0, n_columns, step):
        yield slice(start, start + step)


def _used(spellings: pa.Array, cells: np.ndarray) -> np.ndarray:
    """The positions of the spellings that some cells have."""
    is_used = np.zeros(len(spellings), bool)
    is_used[cells] = True
    return np.flatnonzero(is_used)


def distinct_spellings(spellings: pa.Array, cells: np.ndarray, chosen: np.ndarray) -> dict[int, list[str]]:
    """For each column, the distinct spellings of its `chosen` cells. The empty one is left out."""
    found = defaultdict(list)
    for block in _blocks(cells):
        columns, rows = np.nonzero(chosen[block])
        if not len(columns):
            continue
        text = pc.utf8_ltrim(spellings.take(cells[block][columns, rows]), NATIVE)
        encoded = text.dictionary_encode()
        words = encoded.dictionary.to_pylist()
        pairs = pd.unique((columns + block.start) * len(words) + encoded.indices.to_numpy())
        for pair in pairs.tolist():
            column, word = divmod(pair, len(words))
            if words[word]:
                found[column].append(words[word])
    return found


def missing_spellings(spellings: pa.Array, cells: np.ndarray, absent: np.ndarray) -> dict[int, tuple[str, ...]]:
    """For each column, how its `absent` cells are written, as `ColumnType.missing` lists that."""
    found = {}
    for column, words in distinct_spellings(spellings, cells, absent).items():
        if len(words) > schema.MOST_SPELLINGS:  # those with a digit matter most, since they may pass for numbers
            words.sort(key=lambda word: re.search(r"\d", word) is None)
        found[column] = tuple(sorted(words[: schema.MOST_SPELLINGS]))
    return found


def untidy_levels(spellings: pa.Array, cells: np.ndarray, present: np.ndarray) -> dict[int, list[str]]:
    """For each column of text, the spellings of its `present` cells that tidying changes."""
    used = _used(spellings, cells)
    suspects = used[matches(spellings.take(used), _MAY_BE_UNTIDY)]
    words = spellings.take(suspects).to_pylist()
    is_untidy = np.zeros(len(spellings), bool)
    is_untidy[suspects] = [tidy(word) != word for word in words]
    if not is_untidy.any():
        return {}
    return distinct_spellings(spellings, cells, is_untidy[cells] & present)


def _traits(spellings: pa.Array) -> np.ndarray:
    """For the spelling of each number, the bits of what it has."""
    traits = np.zeros(len(spellings), np.uint8)
    traits[as_mask(pc.match_substring(spellings, ","))] |= _COMMA
    dotted = np.flatnonzero(as_mask(pc.match_substring(spellings, ".")))
    traits[dotted[matches(spellings.take(dotted), r"\d\.\d")]] |= _POINT
    ornate = np.flatnonzero(matches(spellings, ORNATE))
    ornate_spellings = spellings.take(ornate)
    for trait, pattern in _ORNAMENTS.items():
        traits[ornate[matches(ornate_spellings, pattern)]] |= trait
    traits[as_mask(pc.starts_with(spellings, NATIVE))] = 0  # the file holds a number, and no text
    return traits


def _number_notation(traits: int, decimal_comma: bool) -> str:
    thousands_mark = _POINT if decimal_comma else _COMMA
    applies = {
        schema.COMMA: decimal_comma and traits & _COMMA,
        schema.THOUSANDS: traits & (thousands_mark | _SPACED),
        schema.BOUNDS: traits & _BOUND,
        schema.PLUS: traits & _PLUS,
        schema.AFFIXED: traits & _AFFIX,
    }
    return " ".join(word for word, found in applies.items() if found)


def number_notations(
    spellings: pa.Array, cells: np.ndarray, present: np.ndarray, decimal_comma: np.ndarray
) -> list[str]:
    """The notation of every one of some columns of numbers, from their `present` cells."""
    used = _used(spellings, cells)
    traits = np.zeros(len(spellings), np.uint8)
    traits[used] = _traits(spellings.take(used))
    column_traits = np.bitwise_or.reduce(traits[cells], axis=1, where=present)
    styles = list(zip(column_traits.tolist(), decimal_comma.tolist(), strict=True))
    notations = {style: _number_notation(*style) for style in set(styles)}
    return [notations[style] for style in styles]
