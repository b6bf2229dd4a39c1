"""How many of each query's k nearest rows are positive, in one pass that writes out no distance.

Each row's label rides in the lowest bit of its distance, and a knock-out tournament keeps the smallest. The
tournament is not a full sort: it can drop a neighbour, when several meet early. So it also keeps the least distance
that it dropped. If that lies beyond the k-th, the counts are exact; if not, `neighbours.find` must be asked.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.neighbours import (
    FAR,
    TILE,
    Points,
    Workspace,
    insert,
    load_queries,
    measure_block,
    measure_tile,
)
from thesis.compute.processor import MANY_REGISTERS
from thesis.compute.simd import LANES, aligned, load, maximum, minimum, splat, store

_ROWS = 30  # times (k + 1)². Among fewer rows, neighbours meet early so often that the pass does not pay
_PATIENCE = 8  # where ties or sorted rows make it fail, it is tried in only one call of this many


class Tally(NamedTuple):
    """Scratch memory for one thread. After `count_positives`, `positives` holds the answer."""

    norms: np.ndarray  # (rows,) the workspace's, with each row's label as the lowest bit
    winners: np.ndarray  # (4, lanes) of the four tiles of a block
    best: np.ndarray  # (k + 1, lanes) the least of the blocks' winners: the query itself, and its neighbours
    seconds: np.ndarray  # (k / 2, lanes) the least of their runners-up
    positives: np.ndarray  # (lanes,)
    debt: np.ndarray  # (1,) calls to decline, because of recent failures


def make_tally(points: Points) -> Tally:
    winners, best, seconds = (aligned(places, LANES) for places in (TILE, points.k + 1, points.k // 2))
    return Tally(aligned(points.columns.shape[1]), winners, best, seconds, aligned(LANES), np.zeros(1, np.int64))


@compiled(forceinline=True)
def mark_labels(points: Points, work: Workspace, tally: Tally, label: np.ndarray) -> bool:
    """Prepare for the subset that was just packed. False if the rows are too few, or come in groups."""
    n = len(label)
    if n < _ROWS * (points.k + 1) ** 2 or len(points.groups.start) <= n:
        return False
    for row in range(n):
        tally.norms[row] = work.norms[row] & -2 | label[row]  # the rest of a distance, -2 q·x, is even
    tally.norms[n:] = FAR
    return True


@compiled(inline="always")
def _least_three(a: object, b: object, c: object, d: object) -> tuple[object, object, object]:
    """Of four vectors, in order, lane by lane."""
    low, high, other_low, other_high = minimum(a, b), maximum(a, b), minimum(c, d), maximum(c, d)
    x, y = maximum(low, other_low), minimum(high, other_high)
    return minimum(low, other_low), minimum(x, y), maximum(x, y)


@compiled(inline="always")
def _tournament(work: Workspace, tally: Tally, pairs: int) -> object:
    """Fill `best`, and return the least distance that is not in it."""
    winners, best, seconds = tally.winners, tally.best, tally.seconds
    best[:] = seconds[:] = FAR
    second = dropped = splat(np.int32(FAR))
    for block in range(0, len(tally.norms), LANES):
        if MANY_REGISTERS:
            tiles = measure_block(work, tally.norms, pairs, block)
        for tile in range(TILE):
            a, b, c, d = tiles[tile] if MANY_REGISTERS else measure_tile(work, tally.norms, pairs, block + tile * TILE)
            a, b, c = _least_three(a, b, c, d)
            store(winners, tile * LANES, a)
            second, dropped = minimum(second, b), minimum(dropped, minimum(c, maximum(second, b)))
        a, b, c = load(winners, 0), load(winners, LANES), load(winners, 2 * LANES)
        a, b, c = _least_three(a, b, c, load(winners, 3 * LANES))
        dropped = minimum(minimum(dropped, c), minimum(insert(best, a), insert(seconds, b)))
    for place in range(len(seconds)):
        dropped = minimum(dropped, insert(best, load(seconds, place * LANES)))
    return minimum(dropped, insert(best, second))


@compiled(forceinline=True)
def count_positives(work: Workspace, tally: Tally, pairs: int, queries: np.ndarray, start: int) -> bool:
    """Fill `positives` for the rows `queries[start : start + 16]`, and return whether it is exact."""
    tally.debt[0] = max(0, tally.debt[0] - 1)
    if tally.debt[0] > _PATIENCE:
        return False
    load_queries(work, pairs, queries, start)
    store(tally.winners, 0, _tournament(work, tally, pairs))
    exact = True
    for lane in range(LANES):
        exact &= tally.best[-1, lane] >> 1 < tally.winners[0, lane] >> 1
        tally.positives[lane] = -(tally.norms[queries[start + lane]] & 1)
        for place in range(len(tally.best)):
            tally.positives[lane] += tally.best[place, lane] & 1
    tally.debt[0] += 0 if exact else _PATIENCE
    return exact
