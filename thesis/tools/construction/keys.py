"""Matching the records of two tables by a key of one or several columns, exactly."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tables.keys import twin_keys
from thesis.tools.construction.frames import Frames, columns_in
from thesis.tools.construction.layout import MAIN, Link, describe, table_label

_MISSING = 0  # the code of a key that is missing, in whole or in part. It matches nothing
_KEYS_SHOWN = 3  # in a message


class Join(NamedTuple):
    """The parent's record i matches the records order[starts[k] : starts[k + 1]], where k is codes[i].

    `codes` ends in one more code, of a missing key, so that the position -1 matches nothing.
    """

    codes: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    misspelt: str | None  # a sentence, if keys fail to match only because the two sides write them differently
    n_keys_if_none_match: int  # on the side that has fewer

    def matches(self, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each match of these records of the parent: its place in `parents`, and its position."""
        places, members = members_of(self.starts, self.codes[parents])
        return places, self.order[members]

    def totals(self, counts: np.ndarray) -> np.ndarray:
        """Given a count for each record, the sum over the matches of each record of the parent."""
        running_total = np.r_[0, np.cumsum(counts[self.order])]
        by_code = np.diff(running_total[self.starts])
        return by_code[self.codes[:-1]]


def members_of(starts: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the members of some groups, where group k holds the numbers from starts[k] to starts[k + 1].

    Returns the place in `groups` of each member's group, and the members.
    """
    firsts = starts[groups]
    sizes = starts[groups + 1] - firsts
    places = np.repeat(np.arange(len(groups)), sizes)
    offsets = firsts - (np.cumsum(sizes) - sizes)
    return places, np.arange(len(places)) + offsets[places]


class _Side(NamedTuple):
    """One of the two tables of a join."""

    table: str
    keys: pd.DataFrame
    codes: np.ndarray


def join(frames: Frames, table: str, link: Link) -> tuple[Join, str | None]:
    """The join of a table to its parent, and a sentence on what it leaves out, if anything."""
    parent_keys = columns_in(frames, link.parent, link.parent_key)
    keys = columns_in(frames, table, link.key)
    refuse_rounded(link.parent, parent_keys)
    refuse_rounded(table, keys)
    parent_codes, codes = key_codes(parent_keys, keys)
    parent = _Side(link.parent, parent_keys, parent_codes)
    child = _Side(table, keys, codes)

    matched = (codes != _MISSING) & np.isin(codes, parent_codes)
    if not matched.any() and _is_text_on_one_side(parent, child):
        raise ValueError(f"No key matches. {compare(frames, table, link)} Give both the same type.")
    if link.lookup:
        _refuse_repeats(child, "A look-up table needs one row for each key.")
        left_out = _about_failed_lookups(parent, child)
        misspelt = _about_spellings(parent, child)
    else:
        if link.parent != MAIN:
            remedy = "Add a column to the key, or join it as a look-up table."
            _refuse_repeats(parent, f"Records of {table!r} would count twice. {remedy}")
        left_out = _about_unmatched(parent, child, ~matched)
        misspelt = _about_spellings(child, parent)

    n_missing = np.sum(codes == _MISSING)
    order = np.argsort(codes, kind="stable")[n_missing:]
    sizes = np.bincount(codes[order], minlength=parent_codes.max(initial=0) + 1)
    starts = np.r_[0, np.cumsum(sizes)]
    n_keys = 0 if matched.any() else min(len(order), int(np.count_nonzero(parent_codes)))
    return Join(np.append(parent_codes, _MISSING), order, starts, misspelt, n_keys), left_out


def key_codes(first: pd.DataFrame, second: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct keys of two tables together, from 1. A missing key gets 0."""
    codes = np.zeros(len(first) + len(second), np.int64)
    is_missing = np.zeros(len(codes), bool)
    for place in range(first.shape[1]):
        column_codes, n_values = _shared_codes(first.iloc[:, place], second.iloc[:, place])
        codes = pd.factorize(codes * (n_values + 1) + column_codes)[0]
        is_missing |= column_codes < 0
    codes = np.where(is_missing, _MISSING, codes + 1)
    return codes[: len(first)], codes[len(first) :]


def _shared_codes(first: pd.Series, second: pd.Series) -> tuple[np.ndarray, int]:
    """A code for each cell of one column and then of another, or -1; and how many values there are."""
    first_codes, first_values = pd.factorize(first)
    second_codes, second_values = pd.factorize(second)
    # As Python's objects, whole numbers of any size and type are compared without becoming floats.
    objects = [np.array(values.tolist(), object) for values in (first_values, second_values)]
    shared, distinct = pd.factorize(np.concatenate(objects))
    of_first = np.append(shared[: len(first_values)], -1)
    of_second = np.append(shared[len(first_values) :], -1)
    return np.concatenate([of_first[first_codes], of_second[second_codes]]), len(distinct)


def some_of(keys: pd.DataFrame) -> str:
    """The first few distinct keys, for a message."""
    distinct = keys.drop_duplicates()
    rows = distinct.head(_KEYS_SHOWN).to_numpy(object).tolist()
    shown = ", ".join(repr(tuple(row) if len(row) > 1 else row[0]) for row in rows)
    return f"{shown} and more" if len(distinct) > _KEYS_SHOWN else shown


def compare(frames: Frames, table: str, link: Link) -> str:
    """A sentence that shows some keys of each side of a join, for when they do not match."""
    keys = some_of(columns_in(frames, table, link.key))
    parent_keys = some_of(columns_in(frames, link.parent, link.parent_key))
    parent = "the main table's key" if link.parent == MAIN else f"that of {link.parent!r}"
    return f"{describe(table, link.key)} holds {keys}; {parent} holds {parent_keys}."


def refuse_rounded(table: str, keys: pd.DataFrame) -> None:
    """Refuse floats so large that neighbouring whole numbers have become one."""
    for name, column in keys.items():
        if column.dtype.kind != "f" or not column.count():
            continue
        exact_bits = np.finfo(column.dropna().to_numpy().dtype).nmant + 1
        if column.abs().max() >= 2.0**exact_bits:
            raise ValueError(
                f"{describe(table, str(name))} holds keys too long for its floats, so they have been rounded. "
                "Load it as text, or with the dtype Int64."
            )


def _is_text_on_one_side(parent: _Side, child: _Side) -> bool:
    """Whether a column of the key holds text in one table and not in the other, by their first keys."""
    parent_keys = parent.keys[parent.codes != _MISSING]
    keys = child.keys[child.codes != _MISSING]
    if parent_keys.empty or keys.empty:
        return False
    pairs = zip(parent_keys.iloc[0], keys.iloc[0], strict=True)
    return any(isinstance(first, str) != isinstance(second, str) for first, second in pairs)


def _refuse_repeats(side: _Side, advice: str) -> None:
    repeated = pd.Series(side.codes).duplicated().to_numpy() & (side.codes != _MISSING)
    if repeated.any():
        subject = describe(side.table, list(side.keys))
        raise ValueError(f"{subject} repeats {some_of(side.keys[repeated])}. {advice}")


def _about_spellings(pointing: _Side, target: _Side) -> str | None:
    """A sentence, if many keys without a match would have one but for case, blanks or leading zeros."""
    if all(dtype.kind != "O" for side in (pointing, target) for dtype in side.keys.dtypes):
        return None
    is_lost = (pointing.codes != _MISSING) & ~np.isin(pointing.codes, target.codes)
    twins = twin_keys(pointing.keys[is_lost], target.keys[target.codes != _MISSING])
    if twins is None:
        return None
    key, twin = (some_of(pd.DataFrame([cells])) for cells in (twins.key, twins.twin))
    return (
        f"{describe(pointing.table, list(pointing.keys))} holds {key} where {table_label(target.table)} holds {twin}, "
        f"and so {twins.number:,} keys find no match. Write the keys alike in both."
    )


def _about_failed_lookups(parent: _Side, lookup: _Side) -> str | None:
    failed = (parent.codes != _MISSING) & ~np.isin(parent.codes, lookup.codes)
    if not failed.any():
        return None
    subject = describe(parent.table, list(parent.keys))
    return (
        f"{subject} has {failed.sum():,} values that {lookup.table!r} lacks, "
        f"so its columns are missing there: {some_of(parent.keys[failed])}."
    )


def _about_unmatched(parent: _Side, child: _Side, unmatched: np.ndarray) -> str | None:
    if not unmatched.any():
        return None
    keys = child.keys
    message = (
        f"{unmatched.sum():,} of the {len(keys):,} records of {child.table!r} have a key that is "
        f"missing or not in {table_label(parent.table)}, and are left out: {some_of(keys[unmatched])}."
    )
    if len(keys) > 1 and parent.table == MAIN and not keys.duplicated().any():
        name = keys.columns[0]
        message += f" If {name!r} is the records' own identifier, name the key with foreign_key."
    return message
