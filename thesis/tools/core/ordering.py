"""Orders of rows and columns that depend on their contents alone, and the best few of many scores."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import pandas as pd

from thesis.compute.jit import compiled
from thesis.compute.random import scramble


@compiled
def hash_rows(ranks: np.ndarray, column_hashes: np.ndarray, row_hashes: np.ndarray) -> None:
    """Add to each row's hash a hash of each of its cells in `ranks` (d, n), salted by the cell's column."""
    for f in range(len(ranks)):
        column, salt = ranks[f], column_hashes[f]
        for i in range(len(column)):
            row_hashes[i] += scramble(salt + np.uint64(column[i]))


@compiled
def hash_columns(ranks: np.ndarray, row_hashes: np.ndarray, column_hashes: np.ndarray) -> None:
    """Add to each column's hash a hash of each of its cells in `ranks` (d, n), salted by the cell's row."""
    for f in range(len(ranks)):
        column, total = ranks[f], column_hashes[f]
        for i in range(len(column)):
            total += scramble(row_hashes[i] + np.uint64(column[i]))
        column_hashes[f] = total


def canonical_classes(ranks: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The classes numbered from the largest, so that their coding changes nothing. Equal ones go by their contents."""
    label, _ = pd.factorize(label)
    counts = np.bincount(label)
    class_hashes = np.zeros(len(counts), np.uint64)
    if len(set(counts)) < len(counts):
        row_hashes = np.zeros(len(label), np.uint64)
        hash_rows(ranks, np.zeros(len(ranks), np.uint64), row_hashes)
        np.add.at(class_hashes, label, row_hashes * row_hashes)  # squared, or only the sum of all cells would count
    return np.argsort(np.lexsort((class_hashes, -counts)))[label]


def canonical_order(
    ranks: np.ndarray, target: np.ndarray, names: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Shuffle rows and columns by their contents, so that the order in which they came changes nothing.

    Both are sorted by a hash. A row's starts from its target, and then columns and rows hash each other in turn, by
    sums, which have no order. Columns that are copies of each other go by their `names`.
    """
    _, level = np.unique(target, return_inverse=True)
    level_hashes = np.random.default_rng(seed).integers(2**63, size=level.max() + 1, dtype=np.uint64)
    row_hashes = level_hashes[level]
    column_hashes = np.zeros(len(ranks), np.uint64)
    hash_columns(ranks, row_hashes, column_hashes)
    hash_rows(ranks, column_hashes, row_hashes)
    hash_columns(ranks, row_hashes, column_hashes)
    return np.argsort(row_hashes, kind="stable"), np.lexsort((names, column_hashes))


def interleave_classes(label: np.ndarray) -> np.ndarray:
    """An order of the rows in which the classes take turns, so that any prefix is as balanced as can be."""
    by_class = np.argsort(label, kind="stable")
    sorted_labels = label[by_class]
    class_start = np.searchsorted(sorted_labels, sorted_labels)
    place_in_class = np.arange(len(label)) - class_start
    return by_class[np.argsort(place_in_class, kind="stable")]


def top(values: np.ndarray, count: int, without: Iterable[int] = ()) -> list[int]:
    """The positions of the `count` largest values, largest first. The earlier of two equal values wins."""
    skipped = set(without)
    needed = min(count + len(skipped), len(values))
    cutoff = np.partition(values, -needed)[-needed]
    contenders = np.flatnonzero(values >= cutoff)  # only these are sorted
    best_first = contenders[np.argsort(-values[contenders], kind="stable")]
    allowed = [f for f in best_first[:needed].tolist() if f not in skipped]
    return allowed[:count]


def without_repeats(*orders: Iterable[int]) -> list[int]:
    """One order after another, keeping only the first appearance of each column."""
    return list(dict.fromkeys(int(f) for f in chain(*orders)))
