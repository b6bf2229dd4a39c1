"""The values of many queries at once. A test is a set of bits over the records, so tests combine 64 at a time."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import lowest_bit

COUNT, SHARE, EXISTS, SUM, MEAN, MIN, MAX, SPREAD, LAST, FIRST, TREND, DISTINCT = range(12)  # as `queries.AGGREGATES`
TABLE, AGGREGATE, COLUMN, VERSUS, FIRST_TEST = range(5)  # the fields of a coded query; three tests end it


@compiled
def evaluate(
    queries: np.ndarray, tests: np.ndarray, columns: np.ndarray, owner: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    """Fill row i of `out` with the values of queries[i], or NaN, for aggregates up to MAX. The last row is scratch.

    `tests` has a row of bits for each test, `columns` a row of values for each column, and `sizes` counts the
    records of each row, but is at least 1.
    """
    counts = out[-1]
    for i in range(len(queries)):
        aggregate, column, values = queries[i, AGGREGATE], columns[queries[i, COLUMN]], out[i]
        if aggregate > MAX:
            continue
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


@compiled(inline="always")
def _finished(aggregate: int, n: float, x: float, t: float, xx: float, xt: float) -> float:
    """From one row's count and sums, as `evaluate_rest` keeps them."""
    if aggregate == DISTINCT:
        return n
    if aggregate == SPREAD:
        return np.sqrt(max(xx * n - x * x, 0.0)) / n
    if aggregate == TREND:
        return (xt * n - x * t) / (xx * n - t * t) if xx * n > t * t else np.nan
    return x / n


@compiled
def evaluate_rest(
    queries: np.ndarray,
    tests: np.ndarray,
    columns: np.ndarray,
    owner: np.ndarray,
    clock: np.ndarray,
    seen: np.ndarray,
    out: np.ndarray,
) -> None:
    """As `evaluate`, for the aggregates after MAX. `clock` rises with time; `seen` is scratch, an entry for each level.

    A row's records are adjacent, so its sums are kept until the next row starts. They are taken from its first
    record, so that equal values have a spread and a trend of exactly 0.
    """
    for i in range(len(queries)):
        aggregate, column, values = queries[i, AGGREGATE], columns[queries[i, COLUMN]], out[i]
        if aggregate <= MAX:
            continue
        first = tests[queries[i, FIRST_TEST]]
        second = tests[queries[i, FIRST_TEST + 1]]
        third = tests[queries[i, FIRST_TEST + 2]]
        for row in range(len(values)):
            values[row] = 0 if aggregate == DISTINCT else np.nan
        for level in range(len(seen) if aggregate == DISTINCT else 0):
            seen[level] = -1
        row, timed, sign = -1, LAST <= aggregate <= TREND, -1.0 if aggregate == FIRST else 1.0
        n = x = t = xx = xt = x0 = t0 = 0.0
        for word in range(len(first)):
            bits = first[word] & second[word] & third[word]
            while bits:
                record = np.uint64(64 * word + lowest_bit(bits))
                bits &= bits - 1
                value, time = np.float64(column[record]), sign * clock[record] if timed else 0.0
                if np.isnan(value) or np.isnan(time):
                    continue
                if owner[record] != row:
                    if row >= 0:
                        values[row] = _finished(aggregate, n, x, t, xx, xt)
                    row, x0, t0 = int(owner[record]), value, time
                    n = x = t = xx = xt = 0.0
                if aggregate == SPREAD:
                    n, x, xx = n + 1, x + (value - x0), xx + (value - x0) ** 2
                elif aggregate == TREND:
                    value, time = value - x0, time - t0
                    n, x, t, xx, xt = n + 1, x + value, t + time, xx + time * time, xt + value * time
                elif aggregate == DISTINCT:
                    n += seen[int(value)] != row
                    seen[int(value)] = row
                elif time > t0:
                    n, x, t0 = 1.0, value, time
                elif time == t0:
                    n, x = n + 1, x + value
        if row >= 0:
            values[row] = _finished(aggregate, n, x, t, xx, xt)
