"""Exact nearest neighbours in a subset's columns, for sixteen query rows at a time, one in each lane.

For a query q, rows are ordered by |x|² - 2 q·x, which is the squared distance less a constant. Among many rows with
few ties, `votes` is quicker.
"""

from typing import Any, NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.random import Partition, partition
from thesis.compute.simd import (
    LANES,
    aligned,
    at_most,
    dot_pairs,
    gather,
    load,
    load_pairs,
    load_splat,
    maximum,
    minimum,
    padded,
    splat,
    store,
    where,
)

FAR = 2**31 - 1  # the distance to a row that may not be a neighbour
TILE = 4  # rows whose distances stay in registers together
LARGEST_CODE = 16_383  # minus twice a code must fit in an int16
LARGEST_NORM = 2**29  # a row's squared norm; no partial sum of a distance can then overflow an int32
_RUNS_PER_NEIGHBOUR = 6  # in `_select`: enough that the k nearest rows seldom share a run, which loosens the bound
_FEW_ROWS = 64  # among no more, ruling rows out costs more than it saves
_TABLE_ROWS = 256  # the most for which `tabulate` has room
_TABLE_PAIRS = 24  # of columns: with fewer, reading the table costs more than it saves
Tile = tuple[Any, Any, Any, Any]  # a vector of distances for each of four rows


class Points(NamedTuple):
    """n rows as whole numbers, so that distances are exact. A feature owns one coded column or more."""

    columns: np.ndarray  # int16 (width + 1, n padded to whole vectors); the last column is zero
    first: np.ndarray  # (features + 1,) feature f owns columns first[f] to first[f + 1]
    group: np.ndarray  # (n,) rows of one group are never neighbours
    groups: Partition
    k: int  # neighbours sought


def quantise(Z: np.ndarray) -> np.ndarray:
    """Centred rows, as codes of shape (width, n), on the finest grid on which no distance overflows."""
    room = np.sqrt(LARGEST_NORM) - np.sqrt(Z.shape[1])  # rounding lengthens a row by less than this root
    scale = min(LARGEST_CODE / max(np.abs(Z).max(), 1), room / max(np.sqrt((Z * Z).sum(axis=1).max()), 1))
    return np.rint(Z.T * np.floor(scale))


def make_points(codes: np.ndarray, first: np.ndarray, k: int, groups: np.ndarray | None = None) -> Points:
    """From codes of shape (width, n). Without `groups`, each row is a group of its own."""
    width, n = codes.shape
    columns = np.zeros((width + 1, padded(n)), np.int16)
    columns[:width, :n] = codes
    group = np.arange(n) if groups is None else np.unique(groups, return_inverse=True)[1]
    return Points(columns, first, group, partition(group), int(k))


class Workspace(NamedTuple):
    """Scratch memory for one thread. After `find`, `counts` holds the answer."""

    chosen: np.ndarray  # the subset's coded columns
    packed: np.ndarray  # (blocks of 16 rows, pairs of columns, 16), two int16 in each entry
    norms: np.ndarray  # (rows,)
    queries: np.ndarray  # (pairs of columns, lanes)
    distances: np.ndarray  # (rows + 1, lanes); the last is FAR
    minima: np.ndarray  # (tiles, lanes)
    best: np.ndarray  # (k, lanes) the smallest distances so far, in order
    tiles: np.ndarray  # those that may hold a neighbour
    candidates: np.ndarray  # rows that may be one
    products: np.ndarray  # (rows · rows,) x·x', if the rows are few
    offsets: np.ndarray  # (lanes,) where the queries lie in `packed` or `products`
    counts: np.ndarray  # (4, lanes) rows nearer than the k-th distance, the sum of their labels; the same at it


def make_workspace(points: Points) -> Workspace:
    width, rows = points.columns.shape
    pairs, k = width // 2 + 1, points.k
    shapes = [(width + 1,), (rows * pairs,), (rows,), (pairs * LANES,), (rows + 1, LANES), (rows // TILE, LANES)]
    shapes += [(k, LANES), (rows,), (rows + TILE,), (rows * rows if rows <= _TABLE_ROWS else 0,), (LANES,), (4, LANES)]
    return Workspace(*(aligned(*shape) for shape in shapes))


@compiled
def pack(points: Points, work: Workspace, subset: np.ndarray) -> int:
    """Lay out the columns of the subset for `find`, and return the number of pairs that they make."""
    columns, chosen = points.columns, work.chosen
    count, rows = 0, columns.shape[1]
    if points.first[-1] == len(points.first) - 1:  # a column for each feature
        count = len(subset)
        for i in range(count):
            chosen[i] = subset[i]
    else:
        for feature in subset:
            for column in range(points.first[feature], points.first[feature + 1]):
                chosen[count] = column
                count += 1
    chosen[count] = len(columns) - 1  # the zero column completes an odd pair
    pairs = (count + 1) // 2
    for row in range(0, rows, LANES):  # all the columns advance together, so their waits for memory overlap
        norms = splat(np.int32(0))
        for pair in range(pairs):
            a, b = chosen[np.uint64(2 * pair)], chosen[np.uint64(2 * pair + 1)]
            x = load_pairs(columns, a * rows + row, b * rows + row)
            store(work.packed, row * pairs + pair * LANES, x)
            norms = norms + dot_pairs(x, x)
        store(work.norms, row, norms)
    work.norms[len(points.group) :] = FAR
    return pairs


@compiled(inline="always")
def _packed_at(row: int, pairs: int) -> int:
    """Where a row's first pair of columns lies in `packed`."""
    return (row & -LANES) * pairs + (row & (LANES - 1))


@compiled(inline="always")
def load_queries(work: Workspace, pairs: int, queries: np.ndarray, start: int) -> None:
    """Put the rows `queries[start : start + 16]` into the lanes."""
    for lane in range(LANES):
        work.offsets[lane] = _packed_at(queries[start + lane], pairs)
    for pair in range(pairs):
        store(work.queries, pair * LANES, gather(work.packed[pair * LANES :], work.offsets, 0))
    codes = work.queries.view(np.int16)  # both of each pair
    for i in range(2 * pairs * LANES):
        codes[i] *= np.int16(-2)


@compiled(inline="always")
def _norms(norms: np.ndarray, row: int) -> Tile:
    return load_splat(norms, row), load_splat(norms, row + 1), load_splat(norms, row + 2), load_splat(norms, row + 3)


@compiled(inline="always")
def _with_pair(tile: Tile, q: object, packed: np.ndarray, at: int) -> Tile:
    """Add one pair of columns to the distances. All the multiplications are here."""
    return (
        tile[0] + dot_pairs(q, load_splat(packed, at)),
        tile[1] + dot_pairs(q, load_splat(packed, at + 1)),
        tile[2] + dot_pairs(q, load_splat(packed, at + 2)),
        tile[3] + dot_pairs(q, load_splat(packed, at + 3)),
    )


@compiled(forceinline=True)
def measure_tile(work: Workspace, norms: np.ndarray, pairs: int, row: int) -> Tile:
    """The distances from the queries to four rows, from `row` on."""
    tile, start = _norms(norms, row), _packed_at(row, pairs)
    for pair in range(pairs):
        tile = _with_pair(tile, load(work.queries, pair * LANES), work.packed, start + pair * LANES)
    return tile


@compiled(forceinline=True)
def measure_block(work: Workspace, norms: np.ndarray, pairs: int, row: int) -> tuple[Tile, Tile, Tile, Tile]:
    """Four tiles in one loop, which is quicker where the registers hold them all."""
    a, b, c, d = _norms(norms, row), _norms(norms, row + 4), _norms(norms, row + 8), _norms(norms, row + 12)
    for pair in range(pairs):
        q, at = load(work.queries, pair * LANES), row * pairs + pair * LANES
        a, b = _with_pair(a, q, work.packed, at), _with_pair(b, q, work.packed, at + 4)
        c, d = _with_pair(c, q, work.packed, at + 8), _with_pair(d, q, work.packed, at + 12)
    return a, b, c, d


@compiled(forceinline=True)
def tabulate(points: Points, work: Workspace, pairs: int, queries: int) -> bool:
    """If that is quicker for this many queries, multiply each pair of rows once, for `find` to look up."""
    n, products, rows = len(points.group), work.products, len(work.norms)
    if pairs < _TABLE_PAIRS or len(products) == 0 or n + LANES > 2 * queries:
        return False
    zero = splat(np.int32(0))
    for block in range(0, n, LANES):
        for row in range(block, n, TILE):
            tile, start = (zero, zero, zero, zero), _packed_at(row, pairs)
            for pair in range(pairs):
                q = load(work.packed, block * pairs + pair * LANES)
                tile = _with_pair(tile, q, work.packed, start + pair * LANES)
            for offset in range(TILE):
                store(products, (row + offset) * rows + block, tile[offset])
        for lane in range(LANES):
            work.offsets[lane] = (block + lane) * rows
        for row in range(block):  # the other triangle is a copy
            store(products, row * rows + block, gather(products[row:], work.offsets, 0))
    return True


@compiled(forceinline=True)
def _look_up(work: Workspace, n: int, queries: np.ndarray, start: int) -> None:
    """Fill `distances` from `products`."""
    for lane in range(LANES):
        work.offsets[lane] = queries[start + lane]
    for row in range(n):
        products = gather(work.products[row * len(work.norms) :], work.offsets, 0)
        store(work.distances, row * LANES, work.norms[row] - 2 * products)


@compiled(forceinline=True)
def _measure(work: Workspace, n: int, pairs: int) -> None:
    """Fill `distances` and each tile's `minima`."""
    distances = work.distances
    for row in range(0, n, TILE):
        a, b, c, d = measure_tile(work, work.norms, pairs, row)
        store(distances, row * LANES, a)
        store(distances, (row + 1) * LANES, b)
        store(distances, (row + 2) * LANES, c)
        store(distances, (row + 3) * LANES, d)
        store(work.minima, row // TILE * LANES, minimum(minimum(a, b), minimum(c, d)))


@compiled(inline="always")
def insert(best: np.ndarray, x: object) -> object:
    """Insertion into sixteen sorted lists at once, without a branch. Returns what falls off their ends."""
    for place in range(len(best)):
        held = load(best, place * LANES)
        store(best, place * LANES, minimum(held, x))
        x = maximum(held, x)
    return x


@compiled(forceinline=True)
def _shortlist(work: Workspace, n: int) -> int:
    """Fill `candidates`, and count them. The k-th smallest of some runs' minima bounds the k-th distance."""
    distances, minima, best, k = work.distances, work.minima[: (n + TILE - 1) // TILE], work.best, len(work.best)
    best[:] = FAR - 1
    run = max(1, len(minima) // (_RUNS_PER_NEIGHBOUR * k))
    for start in range(0, len(minima) - run + 1, run):
        x = load(minima, start * LANES)
        for tile in range(start + 1, start + run):
            x = minimum(x, load(minima, tile * LANES))
        insert(best, x)
    bound = load(best, (k - 1) * LANES)
    tiles = candidates = 0
    for tile in range(len(minima)):
        work.tiles[np.uint64(tiles)] = tile
        tiles += at_most(load(minima, tile * LANES), bound) != 0
    for i in range(tiles):
        for offset in range(TILE):
            row = work.tiles[i] * TILE + offset
            work.candidates[np.uint64(candidates)] = row
            candidates += at_most(load(distances, row * LANES), bound) != 0
    return candidates


@compiled(forceinline=True)
def _kth_distance(work: Workspace, candidates: int) -> Any:
    """`insert`, for four candidates at a time."""
    distances, best, rows = work.distances, work.best, work.candidates
    best[:] = FAR - 1
    distances[-1] = FAR
    rows[candidates : candidates + TILE] = len(distances) - 1
    for i in range(0, candidates, TILE):
        a, b = load(distances, rows[i] * LANES), load(distances, rows[i + 1] * LANES)
        c, d = load(distances, rows[i + 2] * LANES), load(distances, rows[i + 3] * LANES)
        for place in range(len(best)):
            held = load(best, place * LANES)
            a, b = minimum(a, b), maximum(a, b)
            c, d = minimum(c, d), maximum(c, d)
            a, c = minimum(a, c), maximum(a, c)
            store(best, place * LANES, minimum(held, a))
            a = maximum(held, a)
    return load(best, (len(best) - 1) * LANES)


@compiled(forceinline=True)
def _count(work: Workspace, candidates: int, bound: Any, label: np.ndarray) -> None:
    nearer = nearer_sum = tied = tied_sum = splat(np.int32(0))
    for row in work.candidates[:candidates]:
        x, own = load(work.distances, row * LANES), label[np.uint64(row)]
        nearer, nearer_sum = where(x < bound, nearer + 1, nearer), where(x < bound, nearer_sum + own, nearer_sum)
        tied, tied_sum = where(x == bound, tied + 1, tied), where(x == bound, tied_sum + own, tied_sum)
    store(work.counts, 0, nearer)
    store(work.counts, LANES, nearer_sum)
    store(work.counts, 2 * LANES, tied)
    store(work.counts, 3 * LANES, tied_sum)


@compiled
def find(
    points: Points, work: Workspace, pairs: int, tabulated: bool, label: np.ndarray, queries: np.ndarray, start: int
) -> None:
    """Count the neighbours of the rows `queries[start : start + 16]`, outside their own groups, with all ties."""
    n = len(label)
    are_few = tabulated or n <= _FEW_ROWS
    if tabulated:
        _look_up(work, n, queries, start)
    else:
        load_queries(work, pairs, queries, start)
        _measure(work, n, pairs)
    for lane in range(LANES):
        group = points.group[queries[start + lane]]
        for member in range(points.groups.start[group], points.groups.start[group + 1]):
            row = points.groups.rows[member]
            work.distances[row, lane] = FAR
            if not are_few:
                nearest = FAR
                for offset in range(TILE):
                    nearest = min(nearest, work.distances[(row & -TILE) + offset, lane])
                work.minima[row // TILE, lane] = nearest
    if are_few:
        for row in range(n):
            work.candidates[row] = row
    candidates = n if are_few else _shortlist(work, n)
    _count(work, candidates, _kth_distance(work, candidates), label)
