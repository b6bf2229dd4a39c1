"""The reward of a subset: the AUC of its nearest neighbours, on a few drawn rows (slide 39).

Rows tied at the k-th distance share the places that are left equally, so row order settles nothing.
"""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from thesis.common.missing import as_floats, is_missing
from thesis.compute.jit import compiled
from thesis.compute.neighbours import Points, Workspace, find, make_points, make_workspace, pack, quantise, tabulate
from thesis.compute.random import Partition, draw_stratified, partition
from thesis.compute.scaling import standardise
from thesis.compute.simd import LANES, padded
from thesis.compute.votes import Tally, count_positives, make_tally, mark_labels

K = 5  # neighbours: the thesis's value throughout (slide 62)
M = 48  # rows drawn. The slides only ask for far fewer than n; this fills three vectors of queries


class TrainingSet(NamedTuple):
    points: Points
    label: np.ndarray  # (n,) 0 for a negative row, 1 for a positive one
    m: int


class Reward(NamedTuple):
    """A training set, with the memory that one search needs to score subsets on it."""

    data: TrainingSet
    classes: Partition  # shuffled by the draws
    work: Workspace
    tally: Tally
    queries: np.ndarray  # (m, padded to whole vectors) the drawn rows
    votes: np.ndarray  # (m,) their counts of positive neighbours


def check_k_and_m(k: int | None, m: int) -> None:
    """`fuse/` checks its own numbers, since loading scikit-learn for that would delay every search by a second."""
    for name, value, least in (("k", 1 if k is None else k, 1), ("m", m, 2)):
        if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def training_set(
    X: ArrayLike, y: ArrayLike, k: int | None = None, m: int = M, groups: np.ndarray | None = None
) -> TrainingSet:
    """Prepare a table of two classes for the reward, which draws `m` rows and finds `k` neighbours of each.

    Distances are Euclidean, on standardised columns. Rows of one group are never neighbours.
    """
    check_k_and_m(k, m)
    if sparse.issparse(X):
        raise TypeError("The published algorithm centres columns, so it needs dense input, not sparse.")
    has_no_label = is_missing(y)
    X, y = as_floats(X), np.asarray(y)
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"X has no rows or no columns: its shape is {X.shape}.")
    if y.shape != X.shape[:1]:
        raise ValueError(f"X has {len(X)} rows, but y has shape {y.shape}: their lengths must match.")
    if not np.isfinite(X).all():
        raise ValueError(f"Column {np.argmin(np.isfinite(X).all(axis=0))} of X holds infinity or NaN.")
    if has_no_label.any():
        raise ValueError(f"Row {np.argmax(has_no_label)} of y has no label.")
    classes, label = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        raise ValueError(f"The thesis's reward needs two classes, but y has {len(classes)} class(es).")
    if k is not None and k >= len(X):
        raise ValueError(f"k must be less than the number of rows, {len(X)}, not {k}.")
    points = make_points(quantise(standardise(X)), np.arange(X.shape[1] + 1), k or K, groups)
    return TrainingSet(points, label, int(m))


def new_reward(data: TrainingSet, classes: Partition | None = None) -> Reward:
    queries, votes = np.zeros(padded(data.m), np.int64), np.zeros(data.m)
    return Reward(
        data, classes or partition(data.label), make_workspace(data.points), make_tally(data.points), queries, votes
    )


@compiled(inline="always")
def _positives_found(work: Workspace, k: int, lane: int) -> float:
    """Among one query's neighbours, as `find` counted them."""
    nearer, nearer_positives = work.counts[0, lane], work.counts[1, lane]
    tied, tied_positives = work.counts[2, lane], work.counts[3, lane]
    # One division, so that equal fractions give equal floats.
    return (nearer_positives * max(tied, 1) + (k - nearer) * tied_positives) / max(tied, 1)


@compiled
def auc(reward: Reward, subset: np.ndarray) -> float:
    """The share of (negative, positive) pairs of drawn rows where the negative has strictly fewer positive
    neighbours."""
    points, label, m = reward.data
    work, tally, queries, votes = reward.work, reward.tally, reward.queries, reward.votes
    pairs = pack(points, work, subset)
    tabulated = tabulate(points, work, pairs, m)
    marked = mark_labels(points, work, tally, label)
    negatives = positives = 0
    for start in range(0, m, LANES):
        counted = marked and count_positives(work, tally, pairs, queries, start)
        if not counted:
            find(points, work, pairs, tabulated, label, queries, start)
        for lane in range(min(LANES, m - start)):
            count = tally.positives[lane] if counted else _positives_found(work, points.k, lane)
            positive = label[queries[start + lane]]
            votes[m - 1 - positives if positive else negatives] = count  # negatives first, positives last
            positives += positive
            negatives += 1 - positive
    wins, positive_votes = 0, votes[negatives:]
    for i in range(negatives):
        for j in range(positives):
            wins += votes[i] < positive_votes[j]
    return wins / (negatives * positives)


@compiled(forceinline=True)
def draw_reward(reward: Reward, subset: np.ndarray, rng: np.ndarray) -> float:
    """The AUC on a fresh, stratified draw of m rows."""
    draw_stratified(reward.classes, rng, reward.queries[: reward.data.m])
    return auc(reward, subset)
