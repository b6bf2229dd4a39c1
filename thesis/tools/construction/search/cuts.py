"""The best cut of each of many queries, given the cells into which other queries have split the rows.

Residuals are whole numbers, so that the sums, and with them the search, are the same on every CPU.
"""

import numpy as np

from thesis.compute.jit import compiled

WIDTH = 256  # codes are bytes. 0 stands for a missing value, and the others are in the order of the values
MOST_CELLS = 4
COUNT_BITS = 24  # a row's weight is its residual shifted by this, plus 1: one addition keeps both a sum and a count


@compiled(inline="always")
def _explained(weight: int, prior: float) -> float:
    total = float(weight >> COUNT_BITS)
    return total * total / ((weight & ((1 << COUNT_BITS) - 1)) + prior)


@compiled
def best_cuts(
    codes: np.ndarray,
    levels: int,
    offsets: np.ndarray,
    cells: int,
    weights: np.ndarray,
    prior: float,
    scratch: np.ndarray,
    gains: np.ndarray,
    cuts: np.ndarray,
) -> None:
    """For each row of `codes`, the cut c with the largest sum, over both sides of each cell, of S² / (n + prior).

    The upper side holds the codes above c, and the missing values too if WIDTH is added to c. `offsets` is WIDTH
    times each row's cell. `scratch` is zeros, of shape (3, MOST_CELLS * WIDTH).
    """
    histogram, whole, lower = scratch[0], scratch[1], scratch[2]
    for cell in range(cells):
        whole[cell] = 0
    for row in range(len(weights)):
        whole[offsets[row] // WIDTH] += weights[row]
    for i in range(len(codes)):
        own = codes[i]
        for row in range(len(weights)):
            histogram[np.uint64(offsets[row]) + np.uint64(own[row])] += weights[row]
        sides = 1
        for cell in range(cells):
            if histogram[cell * WIDTH]:
                sides = 2
        best, best_cut = -1.0, 0
        for side in range(sides):
            for cell in range(cells):
                lower[cell] = 0
            for code in range(side, levels + 1):
                occupied = 0
                for cell in range(cells):
                    occupied |= histogram[cell * WIDTH + code]
                    lower[cell] += histogram[cell * WIDTH + code]
                if occupied:
                    gain = 0.0
                    for cell in range(cells):
                        gain += _explained(lower[cell], prior) + _explained(whole[cell] - lower[cell], prior)
                    if gain > best:
                        best = gain
                        best_cut = code + side * WIDTH
        gains[i] = best
        cuts[i] = best_cut
        for cell in range(cells):
            for code in range(levels + 1):
                histogram[cell * WIDTH + code] = 0


@compiled
def recut(
    codes: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    prior: float,
    scratch: np.ndarray,
    gain: np.ndarray,
    cuts: np.ndarray,
) -> float:
    """Cut each row of `codes` anew in turn, given the `cuts` of the others, and return the last gain.

    `offsets` and `gain` are scratch, with an entry for each column of `codes`, and one entry.
    """
    cells = 1 << (len(codes) - 1)
    for turn in range(len(codes)):
        offsets[:] = 0
        for other in range(len(codes)):
            if other != turn:
                own, cut, missing_above = codes[other], cuts[other] % WIDTH, cuts[other] >= WIDTH
                for row in range(len(own)):
                    offsets[row] = 2 * offsets[row] + WIDTH * ((own[row] > cut) | (missing_above & (own[row] == 0)))
        best_cuts(codes[turn : turn + 1], WIDTH - 1, offsets, cells, weights, prior, scratch, gain, cuts[turn:])
    return gain[0]


def is_above(codes: np.ndarray, cut: int) -> np.ndarray:
    """Which rows lie on the upper side of a cut of `best_cuts`."""
    above = codes > cut % WIDTH
    return above | (codes == 0) if cut >= WIDTH else above
