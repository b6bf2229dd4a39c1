"""The values of many queries at once. A test is a set of bits over the records, so tests combine 64 at a time."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import lowest_bit

COUNT, SHARE, EXISTS, SUM, MEAN, MIN, MAX = range(7)  # the order of `queries.AGGREGATES`
TABLE, AGGREGATE, COLUMN, FIRST_TEST = range(4)  # the fields of a coded query; three tests end it


@compiled
def evaluate(
    queries: np.ndarray, tests: np.ndarray, columns: np.ndarray, owner: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    """Fill row i of `out` with the values of queries[i], or NaN. The last row of `out` is scratch.

    `tests` has a row of bits for each test, `columns` a row of values for each column, and `sizes` counts the
    records of each row, but is at least 1.
    """
    counts = out[-1]
    for i in range(len(queries)):
        aggregate, column, values = queries[i, AGGREGATE], columns[queries[i, COLUMN]], out[i]
        first = tests[queries[i, FIRST_TEST]]
        second = tests[queries[i, FIRST_TEST + 1]]
        third = tests[queries[i, FIRST_TEST + 2]]
        start = np.float32(np.inf if aggregate == MIN else -np.inf if aggregate == MAX else 0)
        for row in range(len(values)):
            values[row] = start
            counts[row] = 0
        for word in range(len(first)):
            bits = first[word] & second[word] & third[word]
            while bits:
                record = np.uint64(64 * word + lowest_bit(bits))
                bits &= bits - 1
                at = owner[record]
                if aggregate <= EXISTS:
                    values[at] += np.float32(1)
                elif aggregate == MIN:  # a comparison with NaN is false, which skips a missing value
                    values[at] = column[record] if column[record] < values[at] else values[at]
                elif aggregate == MAX:
                    values[at] = column[record] if column[record] > values[at] else values[at]
                elif not np.isnan(column[record]):
                    values[at] += column[record]
                    counts[at] += np.float32(1)
        if aggregate in (SHARE, MEAN):
            divisors = sizes if aggregate == SHARE else counts
            for row in range(len(values)):
                values[row] /= divisors[row]
        elif aggregate == EXISTS:
            for row in range(len(values)):
                values[row] = min(values[row], np.float32(1))
        elif aggregate >= MIN:
            for row in range(len(values)):
                values[row] = np.float32(np.nan) if values[row] == start else values[row]
