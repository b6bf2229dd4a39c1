"""The compiled loops of the boosted trees: small enough to be fitted hundreds of times in one selection.

A library's booster would bin its input again for every subset, and grow a tree for every class. Here one tree
serves all outputs: its splits follow a random mixture of their residuals, and its leaves hold a value for each
(the sketch of Iosipoi and Vakhrushev, 2022).

A tree is grown a level at a time. For each column, one pass over the rows fills a histogram with the weight and the
weighted residual in each bin of each node, and one pass over the bins then finds each node's best threshold. Both sums
are *packed* in one integer, so that one addition keeps both, and so that every CPU grows the same tree.

`bins` has the shape (columns, rows), and the training rows come first. The others are only predicted. Indices are cast
to `np.uint64`, which spares numba its test for a negative index.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.tools.core.binning import MOST_BINS

WEIGHT_BITS = 26  # a packed int64 holds a sum of weights in its low bits, and a sum of weighted residuals above them
RESOLUTION = 1024.0  # steps in one unit of residual
LEARNING_RATE = 0.25  # high, so that a few dozen trees do
NOISE_GAIN = 6.0  # in residual variances: about what the best of 30 thresholds gains on noise
GAIN, COLUMN, THRESHOLD = range(3)  # the entries of a split
_WEIGHT_MASK = (1 << WEIGHT_BITS) - 1
_COLUMNS_PER_LEVEL = 16  # beyond this many, the columns take turns from level to level, much as in a forest
_LONGEST_STRIDE = 4  # so every column has its turn within this many levels
_WEAK_SHARE = 0.02  # of a gain no larger than noise, which still counts so that the weakest columns have an order
_NO_SPLIT = MOST_BINS  # a threshold that sends every row left


class Settings(NamedTuple):
    depth: int
    ridge: float  # added to each leaf's weight, and the least weight of a leaf
    low: float  # predictions are clipped to these, so a class that is predicted beyond certainty has no residual
    high: float


class Trees(NamedTuple):
    """Full binary trees. Node 1 is the root, and the children of node k are 2k and, above the threshold, 2k + 1."""

    column: np.ndarray  # (trees, leaves) the column that each inner node splits on
    threshold: np.ndarray  # (trees, leaves) the last bin that it sends left
    leaves: np.ndarray  # (trees, leaves, outputs) what each leaf adds to the prediction

    def predict(self, bins: np.ndarray) -> np.ndarray:
        """The sum of the trees, of shape (rows, outputs), for `bins` of shape (columns, rows)."""
        n_trees, n_leaves = self.column.shape
        depth = n_leaves.bit_length() - 1
        tree = np.arange(n_trees)[:, None]
        rows = np.arange(bins.shape[1])
        node = np.ones((n_trees, len(rows)), np.int64)
        for _ in range(depth):
            goes_right = bins[self.column[tree, node], rows] > self.threshold[tree, node]
            node = 2 * node + goes_right
        return self.leaves[tree, node - n_leaves].sum(axis=0)


class TreeScratch(NamedTuple):
    """The working memory of `grow_trees`. Its nodes are those of the level being split, numbered from 0."""

    packed: np.ndarray  # (training rows,) each row's weight and weighted residual
    node_start: np.ndarray  # (rows,) each row's node times MOST_BINS, which is where the node starts in `histogram`
    histogram: np.ndarray  # (leaves * MOST_BINS,) packed sums for one column; all zero between two columns
    splits: np.ndarray  # (leaves, 3) each node's best GAIN, COLUMN and THRESHOLD
    column_gains: np.ndarray  # (columns,) each column's best gain in any node
    leaf_weights: np.ndarray  # (leaves,)


def new_trees(count: int, depth: int, outputs: int) -> Trees:
    n_leaves = 1 << depth
    return Trees(
        column=np.zeros((count, n_leaves), np.int64),
        threshold=np.zeros((count, n_leaves), np.int64),
        leaves=np.zeros((count, n_leaves, outputs)),
    )


def new_scratch(columns: int, rows: int, training_rows: int, depth: int) -> TreeScratch:
    n_leaves = 1 << depth
    return TreeScratch(
        packed=np.empty(training_rows, np.int64),
        node_start=np.zeros(rows, np.uint16),
        histogram=np.zeros(n_leaves * MOST_BINS, np.int64),
        splits=np.empty((n_leaves, 3)),
        column_gains=np.empty(columns),
        leaf_weights=np.empty(n_leaves),
    )


@compiled(inline="always")
def _residual(target: float, prediction: float, settings: Settings) -> float:
    return target - min(max(prediction, settings.low), settings.high)


@compiled
def pack_residuals(
    targets: np.ndarray,
    predictions: np.ndarray,
    weight: np.ndarray,
    mixture: np.ndarray,
    settings: Settings,
    packed: np.ndarray,
) -> float:
    """Pack each training row's weight with its weighted mixture of residuals. Returns what one split gains on noise.

    `targets` is (training rows, outputs), and `mixture` holds a factor for each output.
    """
    sum_of_squares = 0.0
    total_weight = 0.0
    for i in range(len(targets)):
        mixed = 0.0
        for output in range(len(mixture)):
            mixed += mixture[output] * _residual(targets[i, output], predictions[i, output], settings)
        weighted = int(mixed * weight[i] * RESOLUTION)
        packed[i] = (weighted << WEIGHT_BITS) + weight[i]
        sum_of_squares += float(weighted) ** 2
        total_weight += weight[i]
    return sum_of_squares / total_weight


@compiled(inline="always")
def _squared_sum(packed: int) -> float:
    return float(packed >> WEIGHT_BITS) ** 2


@compiled(forceinline=True)
def _best_threshold(histogram: np.ndarray, start: int, n_bins: int, ridge: float) -> tuple[float, int]:
    """The gain and the threshold of the best split of the node whose bins begin at `start`. It empties those bins.

    A set of rows explains (sum of weighted residuals)² / (weight + ridge). A split gains what its two sides explain
    beyond the whole node.
    """
    total = 0
    for at in range(n_bins):
        total += histogram[np.uint64(start + at)]
    unsplit = _squared_sum(total) / ((total & _WEIGHT_MASK) + ridge)

    best = unsplit
    threshold = 0
    left = 0
    for at in range(n_bins):
        left += histogram[np.uint64(start + at)]
        histogram[np.uint64(start + at)] = 0
        right = total - left
        left_weight = (left & _WEIGHT_MASK) + ridge
        right_weight = (right & _WEIGHT_MASK) + ridge
        # The two sides are put over one denominator, so that only an improvement costs a division.
        numerator = _squared_sum(left) * right_weight + _squared_sum(right) * left_weight
        if numerator > best * left_weight * right_weight and min(left_weight, right_weight) >= 2 * ridge:
            best = numerator / (left_weight * right_weight)
            threshold = at
    return best - unsplit, threshold


@compiled
def best_splits(
    bins: np.ndarray, n_bins: np.ndarray, n_nodes: int, ridge: float, first: int, stride: int, scratch: TreeScratch
) -> None:
    """Find the best split of each node of a level, among every `stride`-th column from the `first`.

    `n_bins` holds each column's number of bins. The rows are read from `scratch.packed` and `scratch.node_start`, and
    the results are left in `scratch.splits` and `scratch.column_gains`.
    """
    packed, node_start = scratch.packed, scratch.node_start
    histogram, splits, column_gains = scratch.histogram, scratch.splits, scratch.column_gains
    for node in range(n_nodes):
        splits[node, GAIN] = 0.0
        splits[node, COLUMN] = 0.0
        splits[node, THRESHOLD] = _NO_SPLIT
    for f in range(first, len(bins), stride):
        column = bins[f]
        for i in range(len(packed)):
            histogram[np.uint64(node_start[i] + column[i])] += packed[i]
        column_gains[f] = 0.0
        for node in range(n_nodes):
            gain, threshold = _best_threshold(histogram, node * MOST_BINS, n_bins[f], ridge)
            column_gains[f] = max(column_gains[f], gain)
            if gain > splits[node, GAIN]:
                splits[node, GAIN] = gain
                splits[node, COLUMN] = f
                splits[node, THRESHOLD] = threshold


@compiled(forceinline=True)
def _send_rows_down(bins: np.ndarray, splits: np.ndarray, node_start: np.ndarray) -> None:
    """Move each row to the child that its node's split chooses for it."""
    for i in range(len(node_start)):
        node = np.uint64(node_start[i] // MOST_BINS)
        goes_right = bins[np.uint64(splits[node, COLUMN]), i] > splits[node, THRESHOLD]
        node_start[i] = 2 * node_start[i] + MOST_BINS * goes_right


@compiled(forceinline=True)
def _fit_leaves(
    targets: np.ndarray,
    predictions: np.ndarray,
    weight: np.ndarray,
    settings: Settings,
    scratch: TreeScratch,
    leaves: np.ndarray,
) -> None:
    """Give `leaves` (leaves, outputs) a share of their training rows' mean residuals, and add it to `predictions`."""
    node_start, leaf_weights = scratch.node_start, scratch.leaf_weights
    n_outputs = targets.shape[1]
    leaf_weights[:] = settings.ridge
    for i in range(len(targets)):
        leaf = np.uint64(node_start[i] // MOST_BINS)
        leaf_weights[leaf] += weight[i]
        for output in range(n_outputs):
            leaves[leaf, output] += weight[i] * _residual(targets[i, output], predictions[i, output], settings)

    for at in range(len(leaves)):
        for output in range(n_outputs):
            leaves[at, output] *= LEARNING_RATE / leaf_weights[at]

    for i in range(len(node_start)):
        for output in range(n_outputs):
            predictions[i, output] += leaves[np.uint64(node_start[i] // MOST_BINS), output]


@compiled
def grow_trees(
    bins: np.ndarray,
    n_bins: np.ndarray,
    targets: np.ndarray,
    weight: np.ndarray,
    mixtures: np.ndarray,
    settings: Settings,
    trees: Trees,
    predictions: np.ndarray,
    gains: np.ndarray,
    scratch: TreeScratch,
) -> None:
    """Grow a tree for each row of `mixtures` (trees, outputs), each on the residuals that those before it leave.

    Each tree is stored in `trees` and added to `predictions` (rows, outputs). What each column's splits gained beyond
    noise is added to `gains` (columns,).
    """
    splits, node_start = scratch.splits, scratch.node_start
    stride = min(1 + len(bins) // _COLUMNS_PER_LEVEL, _LONGEST_STRIDE)
    for tree in range(len(mixtures)):
        noise = pack_residuals(targets, predictions, weight, mixtures[tree], settings, scratch.packed)
        for i in range(len(node_start)):
            node_start[i] = 0
        for depth in range(settings.depth):
            n_nodes = 1 << depth
            first_column = (tree + depth) % stride
            best_splits(bins, n_bins, n_nodes, settings.ridge, first_column, stride, scratch)
            for node in range(n_nodes):
                gain = splits[node, GAIN]
                gains[int(splits[node, COLUMN])] += max(gain - NOISE_GAIN * noise, _WEAK_SHARE * gain)
                trees.column[tree, n_nodes + node] = splits[node, COLUMN]
                trees.threshold[tree, n_nodes + node] = splits[node, THRESHOLD]
            _send_rows_down(bins, splits, node_start)
        _fit_leaves(targets, predictions, weight, settings, scratch, trees.leaves[tree])
