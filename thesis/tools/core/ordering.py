"""Orders of rows and columns that depend on their contents alone, and the best few of many scores."""

from collections.abc import Iterable

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.random import scramble


@compiled
def add_hashes(ranks: np.ndarray, row_hash: np.ndarray, column_hash: np.ndarray, to_rows: bool) -> None:
    """Add to each row's hash a sum over its cells and their columns' hashes, or the same for each column."""
    for f in range(len(ranks)):
        column, total = ranks[f], column_hash[f]
        if to_rows:
            for i in range(len(column)):
                row_hash[i] += scramble(total + np.uint64(column[i]))
        else:
            for i in range(len(column)):
                total += scramble(row_hash[i] + np.uint64(column[i]))
            column_hash[f] = total


def canonical_order(ranks: np.ndarray, target: np.ndarray, names: np.ndarray, seed: int) -> tuple[np.ndarray, ...]:
    """Shuffle rows and columns by their contents, so that the order in which they came changes nothing.

    Columns that are copies of each other go by their `names`.
    """
    level = np.unique(target, return_inverse=True)[1]
    rows = np.random.default_rng(seed).integers(2**63, size=level.max() + 1, dtype=np.uint64)[level]
    columns = np.zeros(len(ranks), np.uint64)
    for to_rows in (False, True, False):
        add_hashes(ranks, rows, columns, to_rows)
    return np.argsort(rows, kind="stable"), np.lexsort((names, columns))


def interleave_classes(label: np.ndarray) -> np.ndarray:
    """An order of the rows in which the classes take turns, so that any prefix is as balanced as can be."""
    by_class = np.argsort(label, kind="stable")
    place = np.arange(len(label)) - np.searchsorted(label[by_class], label[by_class])
    return by_class[np.argsort(place, kind="stable")]


def top(values: np.ndarray, count: int, without: Iterable[int] = ()) -> list[int]:
    """The positions of the `count` largest values, largest first. The earlier of two equal values wins."""
    skip = set(without)
    wanted = min(count + len(skip), len(values))
    some = np.flatnonzero(values >= np.partition(values, -wanted)[-wanted])
    return [f for f in some[np.argsort(-values[some], kind="stable")][:wanted].tolist() if f not in skip][:count]


def joined(*orders: Iterable[int]) -> list[int]:
    """One order after another, keeping only the first appearance of each column."""
    return list(dict.fromkeys(int(f) for order in orders for f in order))
