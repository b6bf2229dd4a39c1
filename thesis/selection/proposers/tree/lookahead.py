"""What steers the search beyond the thesis: a smoother reward, and a look one feature ahead (slide 49).

The neighbours that score a subset also value every feature that could be added to it. Among rows that the
subset cannot tell apart, a useful feature differs more when the target differs than when it agrees. That is
Relief's statistic, given the subset: an estimate of the Q-value that needs no visit to the child node.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.neighbours import Workspace, find, pack
from thesis.compute.simd import LANES
from thesis.selection.proposers.tree.problem import Problem

WINDOW = 1024  # features valued in one iteration, so that this costs about as much as finding the neighbours
_MOST_PAIRS = 40  # for one query: sixteen queries' contrasts, of at most 50 each, then fit in an int16


class Assessment(NamedTuple):
    """Scratch for `assess`, and its results."""

    products: np.ndarray  # (queries, 3) target · prediction, |prediction|², |target|²
    contrast: np.ndarray  # int32 (features,) summed over pairs of neighbours
    partial: np.ndarray  # int16 (features,) the same for sixteen queries
    near: np.ndarray  # (3, k) one query's neighbours; those that agree with it; those that do not


def new_assessment(problem: Problem, queries: int) -> Assessment:
    d, near = len(problem.points.first) - 1, np.zeros((3, problem.points.k), np.int64)
    return Assessment(np.zeros((queries, 3)), np.zeros(d, np.int32), np.zeros(d, np.int16), near)


@compiled
def _predict(problem: Problem, work: Workspace, lane: int) -> float:
    """The neighbours' mean value. Rows that tie for the last places share them."""
    k, nearer, tied = problem.points.k, work.counts[lane, 0], work.counts[lane, 1]
    rows, share, total, weight = work.rows[lane], (k - nearer) / max(tied, 1), 0.0, 0.0
    for i in range(nearer + tied):
        place = 1.0 if i < nearer else share
        total += place * problem.value[np.uint64(rows[i if i < nearer else k + i - nearer])]
        weight += place
    return total / max(weight, 1.0)


@compiled
def _add_pair(own: np.ndarray, hit: np.ndarray, miss: np.ndarray, cap: np.ndarray, out: np.ndarray) -> None:
    for f in range(len(out)):
        far = min(np.uint8(max(own[f], miss[f]) - min(own[f], miss[f])), cap[f])
        near = min(np.uint8(max(own[f], hit[f]) - min(own[f], hit[f])), cap[f])
        out[f] += np.int8(far - near)


@compiled
def _contrast(problem: Problem, work: Workspace, found: Assessment, lane: int, query: int, low: int, high: int) -> int:
    """Pair neighbours that agree with the query more than the average one with neighbours that agree less."""
    k, nearer, tied = problem.points.k, work.counts[lane, 0], work.counts[lane, 1]
    count, near, mean = min(k, nearer + tied), found.near, 0.0
    for i in range(count):  # where rows tie, each query starts at another of them
        near[0, i] = work.rows[lane, i if i < nearer else k + (query * k + i) % tied]
        mean += abs(problem.value[query] - problem.value[near[0, i]])
    hits = misses = 0
    for i in range(count):
        differs = abs(problem.value[query] - problem.value[near[0, i]]) * count > mean
        near[1 + differs, misses if differs else hits] = near[0, i]
        misses += differs
        hits += 1 - differs
    ranks, cap, partial = problem.ranks, problem.cap[low:high], found.partial[low:high]
    pairs = min(hits, misses, _MOST_PAIRS)
    for i in range(pairs):
        hit, miss = ranks[near[1, i], low:high], ranks[near[2, i], low:high]
        _add_pair(ranks[query, low:high], hit, miss, cap, partial)
    return pairs


@compiled
def assess(
    problem: Problem,
    work: Workspace,
    found: Assessment,
    subset: np.ndarray,
    queries: np.ndarray,
    low: int,
    high: int,
) -> int:
    """Fill `found.products` for the queries, and `found.contrast[low:high]`. Returns the pairs contrasted."""
    packed, pairs = pack(problem.points, work, subset), 0
    contrast, partial = found.contrast[low:high], found.partial[low:high]
    contrast[:] = 0
    for start in range(0, len(queries), LANES):
        find(problem.points, work, packed, queries, start)
        for lane in range(LANES):
            own, mean, out = (
                problem.value[queries[start + lane]],
                _predict(problem, work, lane),
                found.products[start + lane],
            )
            out[0], out[1], out[2] = own * mean, mean * mean, own * own
            if high > low:
                pairs += _contrast(problem, work, found, lane, queries[start + lane], low, high)
        for f in range(high - low):
            contrast[f] += partial[f]
            partial[f] = 0
    return pairs


@compiled
def correlation(products: np.ndarray) -> float:
    """Between the target and its prediction, or 0 if that is negative."""
    product = predicted = actual = 0.0
    for i in range(len(products)):
        product += products[i, 0]
        predicted += products[i, 1]
        actual += products[i, 2]
    return product / np.sqrt(predicted * actual) if product > 1e-9 and predicted > 0 else 0.0
