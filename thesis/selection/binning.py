"""Columns as a few ordered bins, for the boosted trees, the screens and the tests of terms."""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled

MOST_BINS = 32  # finer bins cost time in every node of every tree, and seldom change which columns matter
RANKS = 128  # the ranks that `fill_bins` reads lie below this; any higher number means a missing value


class Binned(NamedTuple):
    bins: np.ndarray  # uint8 (d, n), from 0 and with none empty; missing values have the first to themselves
    counts: np.ndarray  # int32 (d, MOST_BINS) the rows in each bin
    levels: np.ndarray  # (d,) the number of bins


@compiled
def fill_bins(
    ranks: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    most: int,
    table: np.ndarray,
    bins: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Bin `ranks[columns][:, rows]`. A column with at most `most` values keeps them apart. `table` is scratch."""
    for f in range(len(columns)):
        column = ranks[columns[f]]
        for rank in range(len(table)):
            table[rank] = 0
        for i in range(len(rows)):
            table[min(column[np.uint64(rows[i])], RANKS)] = 1
        distinct = 0
        for rank in range(RANKS):
            distinct += table[rank]
        level = table[RANKS] - 1
        table[RANKS] = 0
        last = -1
        for rank in range(RANKS):
            if table[rank]:
                group = rank if distinct <= most else rank * most // RANKS
                level += group != last
                last = group
                table[rank] = level
        for i in range(len(rows)):
            level = table[min(column[np.uint64(rows[i])], RANKS)]
            bins[f, i] = level
            counts[f, np.uint64(level)] += 1


def make_bins(ranks: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> Binned:
    """Bins of about equal size: as many as leave 8 rows in each, from 8 to 31, and one for missing values."""
    most = int(np.clip(len(rows) // 8, 8, MOST_BINS - 1))
    bins = np.empty((len(columns), len(rows)), np.uint8)
    counts = np.zeros((len(columns), MOST_BINS), np.int32)
    fill_bins(ranks, columns, rows, most, np.zeros(RANKS + 1, np.int64), bins, counts)
    return Binned(bins, counts, np.count_nonzero(counts, axis=1))


def merged(counts: np.ndarray, parts: int) -> np.ndarray:
    """For each bin along the last axis of `counts`, its part when they are merged into `parts` of about equal size."""
    ends = np.cumsum(counts, axis=-1)
    by_share = np.minimum((2 * ends - counts) * parts // (2 * ends[..., -1:]), parts - 1)
    few = np.count_nonzero(counts, axis=-1, keepdims=True) <= parts
    return np.where(few, np.minimum(np.arange(counts.shape[-1]), parts - 1), by_share).astype(np.uint8)
