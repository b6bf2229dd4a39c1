"""Matching the records of two tables by a key of one or several columns, exactly."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.construction.layout import MAIN, Link, describe


class Join(NamedTuple):
    """Record i of the parent matches the records at order[start[k] : start[k + 1]], where k is codes[i].

    The code 0 is that of a missing key, which matches nothing.
    """

    codes: np.ndarray
    order: np.ndarray
    start: np.ndarray

    def sizes(self, parents: np.ndarray) -> np.ndarray:
        """How many records each of these records of the parent matches. The position -1 stands for no record."""
        return np.diff(self.start)[self.codes[parents]]

    def matches(self, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each match: its place in `parents`, and the position of the matching record."""
        sizes = self.sizes(parents)
        place = np.repeat(np.arange(len(parents)), sizes)
        offsets = self.start[self.codes[parents]] - (np.cumsum(sizes) - sizes)
        return place, self.order[np.arange(len(place)) + offsets[place]]


def examples(keys: pd.DataFrame) -> str:
    distinct = keys.drop_duplicates()
    shown = [tuple(key) if len(key) > 1 else key[0] for key in distinct.head(3).to_numpy(object).tolist()]
    return ", ".join(map(repr, shown)) + " and more" * (len(distinct) > 3)


def refuse_rounded(table: str, keys: pd.DataFrame) -> None:
    for name, column in keys.items():
        if column.dtype.kind == "f" and column.count():
            exact = 2.0 ** (np.finfo(column.dropna().to_numpy().dtype).nmant + 1)
            if column.abs().max() >= exact:
                raise ValueError(
                    f"{describe(table, str(name))} holds keys too long for its floats, so they have been rounded. "
                    "Load it as text, or with the dtype Int64."
                )


def key_codes(theirs: pd.DataFrame, own: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A number from 1 for each distinct key, on both sides; and 0 where a part of a key is missing."""
    codes, missing = np.zeros(len(theirs) + len(own), np.int64), np.zeros(len(theirs) + len(own), bool)
    for (_, first), (_, second) in zip(theirs.items(), own.items(), strict=True):
        sides = [pd.factorize(column) for column in (first, second)]
        # As Python's objects, whole numbers of any size and type are compared without passing through floats.
        common, values = pd.factorize(np.concatenate([np.array(uniques.tolist(), object) for _, uniques in sides]))
        numbers = np.split(common, [len(sides[0][1])])
        part = np.concatenate([np.append(own, -1)[places] for own, (places, _) in zip(numbers, sides, strict=True)])
        codes, missing = pd.factorize(codes * (len(values) + 1) + part)[0], missing | (part < 0)
    codes = np.where(missing, 0, codes + 1)
    return codes[: len(theirs)], codes[len(theirs) :]


def compare(table: str, link: Link, theirs: pd.DataFrame, own: pd.DataFrame) -> str:
    where = "the main table's key" if link.parent == MAIN else f"that of {link.parent!r}"
    return f"{describe(table, link.own)} holds {examples(own)}; {where} holds {examples(theirs)}."


def _refuse_repeats(table: str, keys: pd.DataFrame, codes: np.ndarray, advice: str) -> None:
    if (repeated := pd.Series(codes).duplicated().to_numpy() & (codes > 0)).any():
        raise ValueError(f"{describe(table, list(keys))} repeats {examples(keys[repeated])}. {advice}")


def join(table: str, link: Link, theirs: pd.DataFrame, own: pd.DataFrame) -> tuple[Join, list[str]]:
    """The join of a table's key to its parent's, and sentences on what it leaves out."""
    said = []
    refuse_rounded(link.parent, theirs)
    refuse_rounded(table, own)
    their_codes, codes = key_codes(theirs, own)
    matched = (codes > 0) & np.isin(codes, their_codes)
    if not matched.any() and codes.any() and their_codes.any():
        samples = zip(own[codes > 0].iloc[0], theirs[their_codes > 0].iloc[0], strict=True)
        if any(isinstance(first, str) != isinstance(second, str) for first, second in samples):
            raise ValueError(f"No key matches. {compare(table, link, theirs, own)} Give both the same type.")
    if link.lookup:
        _refuse_repeats(table, own, codes, "A look-up table needs one row for each key.")
        if (lacking := (their_codes > 0) & ~np.isin(their_codes, codes)).any():
            said.append(
                f"{describe(link.parent, link.theirs)} has {lacking.sum():,} values that {table!r} lacks, so its "
                f"columns are missing there: {examples(theirs[lacking])}."
            )
    elif not matched.all():
        parent = "the main table" if link.parent == MAIN else repr(link.parent)
        said.append(
            f"{np.sum(~matched):,} of the {len(own):,} records of {table!r} have a key that is missing or not in "
            f"{parent}, and are left out: {examples(own[~matched])}."
        )
        if len(own) > 1 and link.parent == MAIN and not own.duplicated().any():
            said[-1] += f" If {link.own[0]!r} is the records' own identifier, name the key with foreign_key."
    if not link.lookup and link.parent != MAIN:
        advice = f"Records of {table!r} would count twice. Add a column to the key, or join it as a look-up table."
        _refuse_repeats(link.parent, theirs, their_codes, advice)
    order = np.argsort(codes, kind="stable")[np.sum(codes == 0) :]
    sizes = np.bincount(codes[order], minlength=their_codes.max(initial=0) + 1)
    return Join(np.append(their_codes, 0), order, np.r_[0, np.cumsum(sizes)]), said
