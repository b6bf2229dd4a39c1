"""The compiled loops of the boosted trees: small enough to be fitted hundreds of times in one selection.

A library's booster would bin its input again for every subset, and grow a tree for every class. Here one tree
serves all outputs: its splits follow a random mixture of their residuals, and its leaves hold a value for each
(the sketch of Iosipoi and Vakhrushev, 2022). Histograms are whole numbers, so every CPU grows the same tree.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.tools.core.binning import MOST_BINS

WEIGHT_BITS = 26  # one int64 holds a sum of weights in its low bits, and a sum of weighted residuals above them
RESOLUTION = 1024.0  # steps in one unit of residual
LEARNING_RATE = 0.25  # high, so that a few dozen trees do
NOISE_GAIN = 6.0  # in residual variances: about what the best of 30 thresholds gains on noise
_COLUMNS_PER_LEVEL = 16  # beyond this many, the columns take turns from level to level, much as in a forest
_LONGEST_STRIDE = 4
_WEAK_SHARE = 0.02  # of a gain no larger than noise, which still counts so that the weakest columns have an order
_NO_SPLIT = MOST_BINS  # a threshold that sends every row left


class Settings(NamedTuple):
    depth: int
    ridge: float  # added to each leaf's weight, and the least weight of a leaf
    low: float  # predictions are clipped to these, so a class that is predicted beyond certainty has no residual
    high: float


class Trees(NamedTuple):
    """Full binary trees. Node 1 is the root, and the children of node k are 2k and, above the threshold, 2k + 1."""

    column: np.ndarray  # (trees, leaves) of each inner node
    threshold: np.ndarray  # (trees, leaves)
    leaves: np.ndarray  # (trees, leaves, outputs) what each leaf adds to the prediction

    def predict(self, bins: np.ndarray) -> np.ndarray:
        """(rows, outputs) the sum of the trees, for `bins` of shape (columns, rows)."""
        count, size, rows = *self.column.shape, np.arange(bins.shape[1])
        tree, node = np.arange(count)[:, None], np.ones((count, len(rows)), np.int64)
        for _ in range(size.bit_length() - 1):
            node = 2 * node + (bins[self.column[tree, node], rows] > self.threshold[tree, node])
        return self.leaves[tree, node - size].sum(axis=0)


def new_trees(count: int, depth: int, outputs: int) -> Trees:
    shape = count, 1 << depth
    return Trees(np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros((*shape, outputs)))


@compiled
def best_splits(
    bins: np.ndarray,
    levels: np.ndarray,
    packed: np.ndarray,
    node: np.ndarray,
    ridge: float,
    start: int,
    stride: int,
    histogram: np.ndarray,
    splits: np.ndarray,
    column_gains: np.ndarray,
) -> None:
    """Write each node's best (gain, column, threshold) to `splits`, and each column's best gain to `column_gains`.

    Only the first `len(packed)` rows count, and every `stride`-th column from `start`.
    `node` holds each row's node, times MOST_BINS.
    """
    mask = (1 << WEIGHT_BITS) - 1
    for at in range(len(splits)):
        splits[at, 0] = 0.0
        splits[at, 1] = 0.0
        splits[at, 2] = _NO_SPLIT
    for f in range(start, len(bins), stride):
        column = bins[f]
        for i in range(len(packed)):
            histogram[np.uint64(node[i] + column[i])] += packed[i]
        column_gains[f] = 0.0
        for at in range(len(splits)):
            first = at * MOST_BINS
            total = 0
            for level in range(levels[f]):
                total += histogram[np.uint64(first + level)]
            whole = float(total >> WEIGHT_BITS) ** 2 / ((total & mask) + ridge)
            best = whole
            threshold = left = 0
            for level in range(levels[f]):
                left += histogram[np.uint64(first + level)]
                histogram[np.uint64(first + level)] = 0
                right = total - left
                a, b = (left & mask) + ridge, (right & mask) + ridge
                both = float(left >> WEIGHT_BITS) ** 2 * b + float(right >> WEIGHT_BITS) ** 2 * a
                if both > best * a * b and min(a, b) >= 2 * ridge:
                    best = both / (a * b)
                    threshold = level
            column_gains[f] = max(column_gains[f], best - whole)
            if best - whole > splits[at, 0]:
                splits[at, 0] = best - whole
                splits[at, 1] = f
                splits[at, 2] = threshold


@compiled
def pack_residuals(
    targets: np.ndarray,
    predictions: np.ndarray,
    weight: np.ndarray,
    mixture: np.ndarray,
    settings: Settings,
    packed: np.ndarray,
) -> float:
    """Pack each row's weight with its weighted mixture of residuals. Returns what one split gains on noise."""
    squares = weights = 0.0
    for i in range(len(targets)):
        mixed = 0.0
        for c in range(len(mixture)):
            mixed += mixture[c] * (targets[i, c] - min(max(predictions[i, c], settings.low), settings.high))
        residual = int(mixed * weight[i] * RESOLUTION)
        packed[i] = (residual << WEIGHT_BITS) + weight[i]
        squares += float(residual) ** 2
        weights += weight[i]
    return squares / weights


@compiled
def grow_trees(
    bins: np.ndarray,
    levels: np.ndarray,
    targets: np.ndarray,
    weight: np.ndarray,
    mixtures: np.ndarray,
    settings: Settings,
    trees: Trees,
    predictions: np.ndarray,
    gains: np.ndarray,
    scratch: tuple[np.ndarray, ...],
) -> None:
    """Grow a tree for each row of `mixtures`. Add it to `predictions`, and to `gains` what each column gained.

    The first `len(targets)` rows train the trees. The others are only predicted.
    """
    packed, node, histogram, splits, column_gains, leaf_weights = scratch
    outputs = targets.shape[1]
    stride = min(1 + len(bins) // _COLUMNS_PER_LEVEL, _LONGEST_STRIDE)
    for tree in range(len(mixtures)):
        noise = pack_residuals(targets, predictions, weight, mixtures[tree], settings, packed)
        for i in range(len(node)):
            node[i] = 0
        for depth in range(settings.depth):
            start, nodes = (tree + depth) % stride, splits[: 1 << depth]
            best_splits(bins, levels, packed, node, settings.ridge, start, stride, histogram, nodes, column_gains)
            for at in range(1 << depth):
                gain = splits[at, 0]
                gains[int(splits[at, 1])] += max(gain - NOISE_GAIN * noise, _WEAK_SHARE * gain)
                trees.column[tree, (1 << depth) + at] = splits[at, 1]
                trees.threshold[tree, (1 << depth) + at] = splits[at, 2]
            for i in range(len(node)):
                own = np.uint64(node[i] // MOST_BINS)
                node[i] = 2 * node[i] + MOST_BINS * (bins[np.uint64(splits[own, 1]), i] > splits[own, 2])
        leaves = trees.leaves[tree]
        leaf_weights[:] = settings.ridge
        for i in range(len(targets)):
            own = np.uint64(node[i] // MOST_BINS)
            leaf_weights[own] += weight[i]
            for c in range(outputs):
                leaves[own, c] += weight[i] * (targets[i, c] - min(max(predictions[i, c], settings.low), settings.high))
        for at in range(len(leaves)):
            for c in range(outputs):
                leaves[at, c] *= LEARNING_RATE / leaf_weights[at]
        for i in range(len(node)):
            for c in range(outputs):
                predictions[i, c] += leaves[np.uint64(node[i] // MOST_BINS), c]


def new_scratch(columns: int, rows: int, training_rows: int, depth: int) -> tuple[np.ndarray, ...]:
    """The working memory of `grow_trees`."""
    leaves = 1 << depth
    return (
        np.empty(training_rows, np.int64),
        np.zeros(rows, np.uint16),
        np.zeros(leaves * MOST_BINS, np.int64),
        np.empty((leaves, 3)),
        np.empty(columns),
        np.empty(leaves),
    )
