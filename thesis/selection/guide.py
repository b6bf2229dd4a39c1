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
from thesis.selection.problem import Problem

WINDOW = 1024  # features valued in one iteration, so that this costs about as much as finding the neighbours
_MOST_PAIRS = 40  # for one query: sixteen queries' contrasts, of at most 50 each, then fit in an int16


class Guide(NamedTuple):
    coarse: np.ndarray  # uint8 (n, d) each value's rank or category
    cap: np.ndarray  # uint8 (d,) differences are clipped to this, so 1 means "equal or not"
    spread: np.ndarray  # (d,) the standard deviation of one pair's contrast for a useless feature


class Assessment(NamedTuple):
    """Scratch for `assess`, and its results."""

    terms: np.ndarray  # (queries, 3) target · prediction, |prediction|², |target|²
    contrast: np.ndarray  # int32 (features,) summed over pairs of neighbours
    partial: np.ndarray  # int16 (features,) the same for sixteen queries
    shares: np.ndarray  # (classes,) zero between uses
    near: np.ndarray  # (3, k) one query's neighbours; those that agree with it; those that do not


def new_assessment(problem: Problem, queries: int) -> Assessment:
    d, near = len(problem.points.first) - 1, np.zeros((3, problem.points.k), np.int64)
    shares = np.zeros(len(problem.classes.start) - 1)
    return Assessment(np.zeros((queries, 3)), np.zeros(d, np.int32), np.zeros(d, np.int16), shares, near)


@compiled
def _predict(problem: Problem, work: Workspace, found: Assessment, lane: int, query: int, out: np.ndarray) -> None:
    """The neighbours' mean target. A class is a centred indicator, and classes weigh the same in all."""
    k, nearer, tied = problem.points.k, work.counts[lane, 0], work.counts[lane, 1]
    rows, share, total, weight = work.rows[lane], (k - nearer) / max(tied, 1), 0.0, 0.0
    for i in range(nearer + tied):
        row = np.uint64(rows[i if i < nearer else k + i - nearer])
        place = 1.0 if i < nearer else share
        total += place * problem.value[row]
        weight += place
        found.shares[np.uint64(problem.label[row])] += place * problem.value[row]
    if problem.regression:
        mean, own = total / max(weight, 1.0), problem.value[query]
        out[0], out[1], out[2] = own * mean, mean * mean, own * own
    elif weight == 0:
        out[:] = 0
    else:
        chance, square = 1 / len(found.shares), 0.0
        for mass in found.shares:
            square += mass * mass
        out[0] = found.shares[problem.label[query]] / total - chance
        out[1], out[2] = square / (total * total) - chance, 1 - chance
    found.shares[:] = 0


@compiled(inline="always")
def _mismatch(problem: Problem, a: int, b: int) -> float:
    if problem.regression:
        return abs(problem.value[a] - problem.value[b])
    return 1.0 if problem.label[a] != problem.label[b] else 0.0


@compiled
def _add_pair(own: np.ndarray, hit: np.ndarray, miss: np.ndarray, cap: np.ndarray, out: np.ndarray) -> None:
    for f in range(len(out)):
        far = min(np.uint8(max(own[f], miss[f]) - min(own[f], miss[f])), cap[f])
        near = min(np.uint8(max(own[f], hit[f]) - min(own[f], hit[f])), cap[f])
        out[f] += np.int8(far - near)


@compiled
def _contrast(
    problem: Problem, guide: Guide, work: Workspace, found: Assessment, lane: int, query: int, low: int, high: int
) -> int:
    """Pair neighbours that agree with the query more than the average one with neighbours that agree less."""
    k, nearer, tied = problem.points.k, work.counts[lane, 0], work.counts[lane, 1]
    count, near, mean = min(k, nearer + tied), found.near, 0.0
    for i in range(count):  # where rows tie, each query starts at another of them
        near[0, i] = work.rows[lane, i if i < nearer else k + (query * k + i) % tied]
        mean += _mismatch(problem, query, near[0, i])
    hits = misses = 0
    for i in range(count):
        differs = _mismatch(problem, query, near[0, i]) * count > mean
        near[1 + differs, misses if differs else hits] = near[0, i]
        misses += differs
        hits += 1 - differs
    coarse, cap, partial = guide.coarse, guide.cap[low:high], found.partial[low:high]
    pairs = min(hits, misses, _MOST_PAIRS)
    for i in range(pairs):
        hit, miss = coarse[near[1, i], low:high], coarse[near[2, i], low:high]
        _add_pair(coarse[query, low:high], hit, miss, cap, partial)
    return pairs


@compiled
def assess(
    problem: Problem,
    guide: Guide,
    work: Workspace,
    found: Assessment,
    subset: np.ndarray,
    queries: np.ndarray,
    low: int,
    high: int,
) -> int:
    """Fill `found.terms` for the queries, and `found.contrast[low:high]`. Returns the pairs contrasted."""
    packed, pairs = pack(problem.points, work, subset), 0
    contrast, partial = found.contrast[low:high], found.partial[low:high]
    contrast[:] = 0
    for start in range(0, len(queries), LANES):
        find(problem.points, work, packed, queries, start)
        for lane in range(LANES):
            _predict(problem, work, found, lane, queries[start + lane], found.terms[start + lane])
            if high > low:
                pairs += _contrast(problem, guide, work, found, lane, queries[start + lane], low, high)
        for f in range(high - low):
            contrast[f] += partial[f]
            partial[f] = 0
    return pairs


@compiled
def correlation(terms: np.ndarray) -> float:
    """Between the target and its prediction, or 0 if that is negative."""
    product = predicted = actual = 0.0
    for i in range(len(terms)):
        product += terms[i, 0]
        predicted += terms[i, 1]
        actual += terms[i, 2]
    return product / np.sqrt(predicted * actual) if product > 1e-9 and predicted > 0 else 0.0
