"""The best cut of each of many queries, given the cells into which other queries have split the rows.

Residuals are whole numbers, so that the sums, and with them the search, are the same on every CPU. A cut is one whole
number c. Its upper side holds the codes above c, and also the missing values if WIDTH has been added to c.
"""

import numpy as np

from thesis.compute.jit import compiled

WIDTH = 256  # codes are bytes. 0 stands for a missing value, and the others are in the order of the values
MOST_CELLS = 4
COUNT_BITS = 24  # a row's weight is its residual shifted by this, plus 1: one addition keeps both a sum and a count


def new_scratch() -> np.ndarray:
    """Room for a histogram of each cell's codes, each cell's total, and the part of that below a cut."""
    return np.zeros((3, MOST_CELLS * WIDTH), np.int64)


def is_above(codes: np.ndarray, cut: int) -> np.ndarray:
    """Which rows lie on the upper side of a cut."""
    above = codes > cut % WIDTH
    if cut >= WIDTH:
        above |= codes == 0
    return above


@compiled(inline="always")
def _explained(weight: int, prior: float) -> float:
    """S² / (n + prior), where a sum of weights holds the sum S of n residuals."""
    total = float(weight >> COUNT_BITS)
    count = weight & ((1 << COUNT_BITS) - 1)
    return total * total / (count + prior)


@compiled(inline="always")
def _scan(
    histogram: np.ndarray, totals: np.ndarray, lower: np.ndarray, levels: int, cells: int, prior: float
) -> tuple[float, int]:
    """The largest gain of any cut of one query's histogram, and the first cut that reaches it."""
    placements = 1  # missing values are tried below the cut and, if there are any, above it
    for cell in range(cells):
        if histogram[cell * WIDTH]:
            placements = 2

    best_gain = -1.0
    best_cut = 0
    for missing_above in range(placements):
        for cell in range(cells):
            lower[cell] = 0
        for code in range(missing_above, levels + 1):  # to put them above is to leave out the code 0
            occupied = 0
            for cell in range(cells):
                occupied |= histogram[cell * WIDTH + code]
                lower[cell] += histogram[cell * WIDTH + code]
            if occupied:
                gain = 0.0
                for cell in range(cells):
                    gain += _explained(lower[cell], prior) + _explained(totals[cell] - lower[cell], prior)
                if gain > best_gain:
                    best_gain = gain
                    best_cut = code + missing_above * WIDTH
    return best_gain, best_cut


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
    """Fill `gains` and `cuts` with each query's cut that explains most, summed over both sides of each cell.

    `codes` (queries, rows) go up to `levels`. `offsets` is WIDTH times each row's cell. `scratch` comes from
    `new_scratch`, and its histogram is left empty again.
    """
    histogram = scratch[0]
    totals = scratch[1]
    lower = scratch[2]
    for cell in range(cells):
        totals[cell] = 0
    for row in range(len(weights)):
        totals[offsets[row] // WIDTH] += weights[row]

    for query in range(len(codes)):
        query_codes = codes[query]
        for row in range(len(weights)):
            histogram[np.uint64(offsets[row]) + np.uint64(query_codes[row])] += weights[row]
        gains[query], cuts[query] = _scan(histogram, totals, lower, levels, cells, prior)
        for cell in range(cells):
            for code in range(levels + 1):
                histogram[cell * WIDTH + code] = 0


@compiled(inline="always")
def _halve_cells(offsets: np.ndarray, codes: np.ndarray, cut: int) -> None:
    """Split every cell in two by one query's cut, as `is_above` does."""
    highest_below = cut % WIDTH
    missing_above = cut >= WIDTH
    for row in range(len(codes)):
        above = (codes[row] > highest_below) | (missing_above & (codes[row] == 0))
        offsets[row] = 2 * offsets[row] + WIDTH * above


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
    """Cut each query of a set anew in turn, given the `cuts` of the others, and return the last gain.

    `codes` is (queries, rows). `offsets` is scratch with an entry for each row, and `gain` with one entry.
    """
    cells = 1 << (len(codes) - 1)
    for query in range(len(codes)):
        offsets[:] = 0
        for other in range(len(codes)):
            if other != query:
                _halve_cells(offsets, codes[other], cuts[other])
        best_cuts(codes[query : query + 1], WIDTH - 1, offsets, cells, weights, prior, scratch, gain, cuts[query:])
    return gain[0]
