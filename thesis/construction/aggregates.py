"""The values of many queries at once. A test is a set of bits over the records, so tests combine 64 at a time."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import lowest_bit

COUNT, SHARE, EXISTS, SUM, MEAN, MIN, MAX = range(7)  # the order of `queries.AGGREGATES`
TABLE, AGGREGATE, COLUMN, FIRST_TEST = range(4)  # the fields of a coded query; three tests end it
COARSE_LEVELS = 32
_SAMPLE = 15  # values from which a query's median and quartiles are guessed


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


@compiled
def coarse_codes(values: np.ndarray, sample: np.ndarray, codes: np.ndarray) -> None:
    """Code each row of `values` in order, from 1 to COARSE_LEVELS, with 0 for NaN. `sample` is scratch.

    Sorting would cost more than the query. So (x - median) / (|x - median| + spread) is cut into equal steps,
    with the median and the spread guessed from a few values.
    """
    half = np.float32(COARSE_LEVELS // 2)
    for i in range(len(codes)):
        row, out, count = values[i], codes[i], 0
        for offset in range(max(len(row) // _SAMPLE, 1)):  # one pass will do, unless values are missing
            for at in range(offset, len(row), max(len(row) // _SAMPLE, 1)):
                if count < _SAMPLE and not np.isnan(row[at]):
                    place = count
                    while place and sample[place - 1] > row[at]:
                        sample[place] = sample[place - 1]
                        place -= 1
                    sample[place] = row[at]
                    count += 1
            if count == _SAMPLE:
                break
        median = sample[count // 2]
        spread = sample[3 * count // 4] - sample[count // 4]
        if not spread > 0:
            spread = np.float32(1e-30)
            for at in range(len(row)):
                spread = abs(row[at] - median) if abs(row[at] - median) > spread else spread
        for at in range(len(row)):
            gap = row[at] - median
            steps = min(half - half * (gap / (abs(gap) + spread)), np.float32(COARSE_LEVELS - 1))
            out[at] = 0 if np.isnan(steps) or np.isnan(gap) else COARSE_LEVELS - np.int32(steps)


def new_sample() -> np.ndarray:
    return np.zeros(_SAMPLE, np.float32)
