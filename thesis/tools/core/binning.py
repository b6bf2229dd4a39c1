"""Values as a few ordered bins of about equal size.

Equal values always share a bin: the one in which the middle of their run falls, once they are sorted. There are three
grains. A column's *ranks* are its finest bins, and are made once. They are merged into the *bins* that the trees
split on, and those into the *tertiles* that the screens count.

Tables are transposed here: an array of shape (d, n) holds d columns of n rows. The kernels cast indices to
`np.uint64`, which spares numba its test for a negative index.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled

RANKS = 128  # the finest bins of a table's column. A term's sharp threshold is placed among these
MOST_BINS = 32  # for the trees: finer bins cost time in every node, and seldom change which columns matter
MISSING = 0  # the rank of a missing value
_ROWS_PER_BIN = 8  # a mean of fewer rows is mostly noise
_LEAST_BINS = 8  # fewer would hide a column's shape
_SAMPLE_ROWS = 512  # enough to place the edges of MOST_BINS bins to within a bin or two


class Binned(NamedTuple):
    """d columns of n rows, in the bins that the trees split on."""

    bins: np.ndarray  # uint8 (d, n), from 0 and with none empty; missing values have the first to themselves
    counts: np.ndarray  # int32 (d, MOST_BINS) the rows in each bin
    n_bins: np.ndarray  # (d,) of each column
    tertiles: np.ndarray  # uint8 (d, MOST_BINS) the third of the rows that each bin falls in


@compiled(inline="always")
def _bin_of(below: int, count: int, bins_per_row: float) -> int:
    """The bin of `count` equal values that have `below` smaller ones."""
    return int((below + 0.5 * count) * bins_per_row)


def sort_order(values: np.ndarray) -> np.ndarray:
    """The indices that sort each column of `values` (d, n).

    Genotypes and counts fit in a byte, and bytes are sorted several times faster than floats.
    """
    if values.min() >= 0 and values.max() < 256:
        as_bytes = values.astype(np.uint8)
        if (as_bytes == values).all():
            return np.argsort(as_bytes, kind="stable")
    return np.argsort(values)


@compiled
def _rank_in_order(values: np.ndarray, orders: np.ndarray, most: int, ranks: np.ndarray) -> None:
    """Fill `ranks` by walking through each column in sorted order, one run of equal values at a time.

    All three arrays are (d, n). A missing value is infinity, so it comes last in its column's order.
    """
    for f in range(len(values)):
        column, order, column_ranks = values[f], orders[f], ranks[f]
        present = len(column)
        while present and column[order[present - 1]] == np.inf:
            present -= 1
            column_ranks[order[present]] = MISSING
        bins_per_row = most / max(present, 1)
        start = 0  # of the current run
        for end in range(1, present + 1):
            if end == present or column[np.uint64(order[end])] != column[np.uint64(order[start])]:
                rank = 1 + _bin_of(start, end - start, bins_per_row)
                for i in range(start, end):
                    column_ranks[np.uint64(order[i])] = rank
                start = end


def ranks_of(values: np.ndarray, most: int, order: np.ndarray | None = None) -> np.ndarray:
    """Each column of `values` (d, n) in bins from 1 to `most`, of which some may be empty. NaN and infinity get 0.

    A caller that has already sorted the columns passes their `order`.
    """
    values = np.fmin(values, np.inf)  # NaN becomes infinity, since it would slow the sort
    if order is None:
        order = sort_order(values)
    ranks = np.empty(values.shape, np.uint8)
    _rank_in_order(values, order, most, ranks)
    return ranks


@compiled
def _rank_by_sample(
    values: np.ndarray, sample: np.ndarray, sample_ranks: np.ndarray, edges: np.ndarray, ranks: np.ndarray
) -> None:
    """Fill `ranks` (d, n) by counting the edges below each of `values` (d, n).

    A bin's upper edge is the largest value of `sample` (d, fewer) that has its rank or a lower one. `edges` is
    scratch. Comparing a value with every edge vectorises, which a binary search would not.
    """
    for f in range(len(values)):
        edges[:] = -np.inf
        for i in range(sample.shape[1]):
            edges[sample_ranks[f, i]] = max(edges[sample_ranks[f, i]], sample[f, i])
        for edge in range(2, MOST_BINS):  # an empty bin ends where the one before it does
            edges[edge] = max(edges[edge], edges[edge - 1])

        column, column_ranks = values[f], ranks[f]
        for i in range(len(column)):
            rank = np.int32(1)
            for edge in range(1, MOST_BINS):
                rank = np.int32(rank + (column[i] > edges[edge]))
            column_ranks[i] = rank if column[i] < np.inf else MISSING


def quick_ranks_of(values: np.ndarray) -> np.ndarray:
    """Nearly `ranks_of(values, MOST_BINS)`, but only a sample of the rows is sorted to find the bins' edges."""
    n_rows = values.shape[1]
    sampled_rows = np.random.default_rng(0).choice(n_rows, min(n_rows, _SAMPLE_ROWS), replace=False)
    sample = values.take(sampled_rows, axis=1)
    edges = np.empty(MOST_BINS + 1, values.dtype)
    ranks = np.empty(values.shape, np.uint8)
    _rank_by_sample(values, sample, ranks_of(sample, MOST_BINS), edges, ranks)
    return ranks


@compiled
def _merge(counts: np.ndarray, most: int, wider: np.ndarray) -> None:
    """Write to `wider` what `merge_bins` returns."""
    n_rows = 0
    occupied = 0
    for count in counts:
        n_rows += count
        occupied += count > 0

    below = 0  # rows in the bins so far
    number = -1  # of the current wider bin, counting only those that hold rows
    previous_slot = -1
    for at in range(len(counts)):
        if counts[at]:
            slot = at if occupied <= most else _bin_of(below, counts[at], most / n_rows)
            number += slot != previous_slot
            previous_slot = slot
            below += counts[at]
        wider[at] = max(number, 0)


def merge_bins(counts: np.ndarray, most: int) -> np.ndarray:
    """For bins that hold `counts` rows, each one's number among at most `most` wider bins, from 0 with none empty.

    Bins that are few enough stay apart, however uneven they are. That keeps a genotype's three values distinct.
    """
    wider = np.empty(len(counts), np.uint8)
    _merge(np.ascontiguousarray(counts, np.int32), most, wider)
    return wider


@compiled
def _fill_bins(
    ranks: np.ndarray,
    columns: np.ndarray,
    rows: np.ndarray,
    most: int,
    rank_counts: np.ndarray,
    bin_of_rank: np.ndarray,
    binned: Binned,
) -> None:
    """For each of `columns`, count its ranks in `rows`, merge them into at most `most` bins, and fill `binned`.

    Missing values get a further bin, the first. `rank_counts` and `bin_of_rank` are scratch, both (RANKS + 1,).
    """
    for f in range(len(columns)):
        column, bins = ranks[columns[f]], binned.bins[f]
        rank_counts[:] = 0
        for i in range(len(rows)):
            bins[i] = column[np.uint64(rows[i])]  # the rank, until its bin is known
            rank_counts[bins[i]] += 1

        _merge(rank_counts[1:], most, bin_of_rank[1:])
        bin_of_rank[MISSING] = 0
        if rank_counts[MISSING]:
            for rank in range(1, len(rank_counts)):
                bin_of_rank[rank] += 1

        for rank in range(len(rank_counts)):
            binned.counts[f, bin_of_rank[rank]] += rank_counts[rank]
        for i in range(len(rows)):
            bins[i] = bin_of_rank[bins[i]]
        _merge(binned.counts[f], np.int64(3), binned.tertiles[f])


def make_bins(ranks: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> Binned:
    """The bins of `ranks[columns][:, rows]`. Fewer rows get fewer bins, and one is kept free for missing values."""
    most = int(np.clip(len(rows) // _ROWS_PER_BIN, _LEAST_BINS, MOST_BINS - 1))
    binned = Binned(
        bins=np.empty((len(columns), len(rows)), np.uint8),
        counts=np.zeros((len(columns), MOST_BINS), np.int32),
        n_bins=np.empty(0, np.int64),
        tertiles=np.empty((len(columns), MOST_BINS), np.uint8),
    )
    rank_counts = np.empty(RANKS + 1, np.int32)
    bin_of_rank = np.empty(RANKS + 1, np.uint8)
    _fill_bins(ranks, columns, rows, most, rank_counts, bin_of_rank, binned)
    return binned._replace(n_bins=np.count_nonzero(binned.counts, axis=1))
