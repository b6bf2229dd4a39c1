"""The compiled loop of forward selection by neighbours."""

import numpy as np

from thesis.compute.jit import compiled

BANDWIDTH = 3.0  # a squared distance, in variances: about ten rows share a vote in ten independent columns


@compiled
def vote(
    distances: np.ndarray,
    candidates: np.ndarray,
    sign: float,
    output: np.ndarray,
    value: np.ndarray,
    weight: np.ndarray,
    votes: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Let every row vote on the first rows, as if each candidate column were added (`sign` 1) or dropped (-1).

    `distances[voter, row]` is the squared distance so far. A vote weighs (1 + distance / BANDWIDTH)^-8, which is
    close to a Gaussian kernel and needs no exponential. It adds the voter's `value` to `votes[candidate, output]`,
    and its `weight` to `totals[candidate]`.
    """
    bandwidth = np.float32(BANDWIDTH)
    for voter in range(len(distances)):
        so_far, own_value, own_weight = distances[voter], value[voter], weight[voter]
        for candidate in range(len(candidates)):
            column, total = candidates[candidate], totals[candidate]
            own, tally = column[voter], votes[candidate, output[voter]]
            for row in range(len(so_far)):
                gap = column[row] - own
                kernel = bandwidth / (bandwidth + so_far[row] + sign * gap * gap)
                kernel *= kernel
                kernel *= kernel
                kernel *= kernel
                tally[row] += own_value * kernel
                total[row] += own_weight * kernel
