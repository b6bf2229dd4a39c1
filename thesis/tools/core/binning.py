"""Values as a few ordered bins of about equal size. Equal values share a bin: the one in which their middle falls."""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled

RANKS = 128  # the finest bins of a table's column. A term's sharp threshold is placed among these
MOST_BINS = 32  # for the trees: finer bins cost time in every node, and seldom change which columns matter
_ROWS_PER_BIN = _LEAST_BINS = 8  # a mean of fewer rows is mostly noise, and fewer bins hide a column's shape
_SAMPLE = 512  # values that place the edges of MOST_BINS bins to within a bin or two


class Binned(NamedTuple):
    bins: np.ndarray  # uint8 (d, n), from 0 and with none empty; missing values have the first to themselves
    counts: np.ndarray  # int32 (d, MOST_BINS) the rows in each bin
    levels: np.ndarray  # (d,) the number of bins
    tertiles: np.ndarray  # uint8 (d, MOST_BINS) the third of the rows that each bin falls in


@compiled(inline="always")
def _bin_of(below: int, count: int, bins_per_row: float) -> int:
    """The bin of `count` equal values that have `below` smaller ones."""
    return int((below + 0.5 * count) * bins_per_row)


@compiled
def _rank(values: np.ndarray, order: np.ndarray, most: int, ranks: np.ndarray) -> None:
    for f in range(len(values)):
        x, by, out, n = values[f], order[f], ranks[f], values.shape[1]
        while n and x[by[n - 1]] == np.inf:
            n -= 1
            out[by[n]] = 0
        start, bins_per_row = 0, most / max(n, 1)
        for end in range(1, n + 1):
            if end == n or x[np.uint64(by[end])] != x[np.uint64(by[start])]:
                rank = 1 + _bin_of(start, end - start, bins_per_row)
                for i in range(start, end):
                    out[np.uint64(by[i])] = rank
                start = end


def sorting(values: np.ndarray) -> np.ndarray:
    """The order of each row of `values`. Genotypes and counts fit in a byte, which is sorted several times faster."""
    if values.min() >= 0 and values.max() < 256 and ((small := values.astype(np.uint8)) == values).all():
        return np.argsort(small, kind="stable")
    return np.argsort(values)


def ranks_of(values: np.ndarray, most: int, order: np.ndarray | None = None) -> np.ndarray:
    """Each row of `values` in bins from 1 to `most`, of which some may be empty. NaN and infinity get 0."""
    values, ranks = np.fmin(values, np.inf), np.empty(values.shape, np.uint8)  # NaN would slow the sort
    _rank(values, sorting(values) if order is None else order, most, ranks)
    return ranks


@compiled
def _place(values: np.ndarray, sample: np.ndarray, ranked: np.ndarray, tops: np.ndarray, ranks: np.ndarray) -> None:
    for f in range(len(values)):
        x, out = values[f], ranks[f]
        tops[:] = -np.inf  # the largest sampled value up to each bin
        for i in range(sample.shape[1]):
            tops[ranked[f, i]] = max(tops[ranked[f, i]], sample[f, i])
        for rank in range(2, MOST_BINS):
            tops[rank] = max(tops[rank], tops[rank - 1])
        for i in range(len(x)):
            below = np.int32(1)
            for rank in range(1, MOST_BINS):
                below = np.int32(below + (x[i] > tops[rank]))
            out[i] = below if x[i] < np.inf else 0


def quick_ranks_of(values: np.ndarray) -> np.ndarray:
    """`ranks_of(values, MOST_BINS)`, with the edges found on a sample of long rows, so that those are not sorted."""
    n, ranks = values.shape[1], np.empty(values.shape, np.uint8)
    sample = values.take(np.random.default_rng(0).choice(n, min(n, _SAMPLE), replace=False), axis=1)
    _place(values, sample, ranks_of(sample, MOST_BINS), np.empty(MOST_BINS + 1, values.dtype), ranks)
    return ranks


@compiled
def merge(counts: np.ndarray, most: int, merged: np.ndarray) -> None:
    """Give each bin of so many rows its number among at most `most` wider bins, from 0 and with none empty.

    Bins that are few enough stay apart, however uneven they are. That keeps a genotype whole.
    """
    rows = occupied = 0
    for count in counts:
        rows += count
        occupied += count > 0
    below, number, last = 0, -1, -1
    for at in range(len(counts)):
        if counts[at]:
            wider = at if occupied <= most else _bin_of(below, counts[at], most / rows)
            number += wider != last
            below, last = below + counts[at], wider
        merged[at] = max(number, 0)


def merged(counts: np.ndarray, most: int) -> np.ndarray:
    """`merge`, for Python."""
    numbers = np.empty(len(counts), np.uint8)
    merge(np.ascontiguousarray(counts, np.int32), most, numbers)
    return numbers


@compiled
def _fill_bins(
    ranks: np.ndarray, columns: np.ndarray, rows: np.ndarray, most: int, scratch: tuple[np.ndarray, ...], out: Binned
) -> None:
    counts, wider = scratch
    for f in range(len(columns)):
        column, bins = ranks[columns[f]], out.bins[f]
        counts[:] = 0
        for i in range(len(rows)):
            bins[i] = column[np.uint64(rows[i])]
            counts[bins[i]] += 1
        merge(counts[1:], most, wider[1:])
        for rank in range(len(counts)):
            wider[rank] = wider[rank] + (counts[0] > 0) if rank else 0
            out.counts[f, wider[rank]] += counts[rank]
        for i in range(len(rows)):
            bins[i] = wider[bins[i]]
        merge(out.counts[f], np.int64(3), out.tertiles[f])


def make_bins(ranks: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> Binned:
    """The bins of `ranks[columns][:, rows]`."""
    most, shape = int(np.clip(len(rows) // _ROWS_PER_BIN, _LEAST_BINS, MOST_BINS - 1)), (len(columns), MOST_BINS)
    bins = np.empty((len(columns), len(rows)), np.uint8)
    out = Binned(bins, np.zeros(shape, np.int32), np.empty(0, np.int64), np.empty(shape, np.uint8))
    _fill_bins(ranks, columns, rows, most, (np.empty(RANKS + 1, np.int32), np.empty(RANKS + 1, np.uint8)), out)
    return out._replace(levels=np.count_nonzero(out.counts, axis=1))
