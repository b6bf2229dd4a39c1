"""The values of many queries at once. A test is a set of bits over the records, so tests combine 64 at a time.

The search holds a query as seven whole numbers: its table, its aggregate, its operand, its comparison with the main
table, and three tests in falling order. Operands, comparisons and tests are numbered from 1, and 0 stands for none.
"""

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import lowest_bit
from thesis.tools.core.bitcount import WORD

COUNT, SHARE, EXISTS, SUM, MEAN, MIN, MAX, SPREAD, LAST, FIRST, TREND, DISTINCT = range(12)  # as `queries.AGGREGATES`
TABLE, AGGREGATE, OPERAND, COMPARISON, FIRST_TEST = range(5)  # the fields of a coded query; three tests end it
NO_OPERAND = 0  # of a count, a share or an existence
NO_COMPARISON = 0
NO_TEST = 0  # it passes every record, and fills the places of tests that are not used


@compiled
def evaluate(
    queries: np.ndarray, tests: np.ndarray, columns: np.ndarray, owner: np.ndarray, sizes: np.ndarray, out: np.ndarray
) -> None:
    """Fill row i of `out` with the values of queries[i], or NaN, for aggregates up to MAX. The last row is scratch.

    `tests` has a row of bits for each test, `columns` a row of values for each operand, and `sizes` counts the
    records of each row, but is at least 1.
    """
    counts = out[-1]
    for i in range(len(queries)):
        aggregate = queries[i, AGGREGATE]
        if aggregate > MAX:
            continue
        column = columns[queries[i, OPERAND]]
        values = out[i]
        start = _start_of(aggregate)
        for row in range(len(values)):
            values[row] = start
            counts[row] = 0

        first, second, third = _tests_of(queries[i], tests)
        for word in range(len(first)):
            passed = first[word] & second[word] & third[word]
            while passed:
                record = np.uint64(WORD * word + lowest_bit(passed))
                passed &= passed - 1
                _add_record(aggregate, column, record, owner[record], values, counts)
        _finish_rows(aggregate, start, sizes, counts, values)


@compiled(inline="always")
def _tests_of(query: np.ndarray, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bits of a query's three tests."""
    return tests[query[FIRST_TEST]], tests[query[FIRST_TEST + 1]], tests[query[FIRST_TEST + 2]]


@compiled(inline="always")
def _start_of(aggregate: int) -> np.float32:
    """A row's value before its first record."""
    if aggregate == MIN:
        return np.float32(np.inf)
    if aggregate == MAX:
        return np.float32(-np.inf)
    return np.float32(0)


@compiled(inline="always")
def _add_record(
    aggregate: int, column: np.ndarray, record: np.uint64, row: int, values: np.ndarray, counts: np.ndarray
) -> None:
    if aggregate <= EXISTS:
        values[row] += np.float32(1)
    elif aggregate == MIN:  # a comparison with NaN is false, which skips a missing value
        values[row] = column[record] if column[record] < values[row] else values[row]
    elif aggregate == MAX:
        values[row] = column[record] if column[record] > values[row] else values[row]
    elif not np.isnan(column[record]):
        values[row] += column[record]
        counts[row] += np.float32(1)


@compiled(inline="always")
def _finish_rows(aggregate: int, start: np.float32, sizes: np.ndarray, counts: np.ndarray, values: np.ndarray) -> None:
    """Turn each row's count, sum or extreme into the query's value."""
    if aggregate == SHARE:
        for row in range(len(values)):
            values[row] /= sizes[row]
    elif aggregate == MEAN:
        for row in range(len(values)):
            values[row] /= counts[row]
    elif aggregate == EXISTS:
        for row in range(len(values)):
            values[row] = min(values[row], np.float32(1))
    elif aggregate >= MIN:  # a row that is still at its start had no value
        for row in range(len(values)):
            values[row] = np.float32(np.nan) if values[row] == start else values[row]


@compiled
def evaluate_rest(
    queries: np.ndarray,
    tests: np.ndarray,
    columns: np.ndarray,
    owner: np.ndarray,
    clock: np.ndarray,
    seen_in: np.ndarray,
    out: np.ndarray,
) -> None:
    """As `evaluate`, for the aggregates after MAX.

    `clock` rises with time. `seen_in` is scratch, for the last row in which each level was seen.
    """
    for i in range(len(queries)):
        aggregate = queries[i, AGGREGATE]
        if aggregate <= MAX:
            continue
        values = out[i]
        for row in range(len(values)):
            values[row] = 0 if aggregate == DISTINCT else np.nan
        if aggregate == DISTINCT:
            for level in range(len(seen_in)):
                seen_in[level] = -1
        column = columns[queries[i, OPERAND]]
        _sum_row_by_row(aggregate, _tests_of(queries[i], tests), column, owner, clock, seen_in, values)


@compiled(inline="always")
def _sum_row_by_row(
    aggregate: int,
    tests: tuple[np.ndarray, np.ndarray, np.ndarray],
    column: np.ndarray,
    owner: np.ndarray,
    clock: np.ndarray,
    seen_in: np.ndarray,
    values: np.ndarray,
) -> None:
    """One query of `evaluate_rest`. A row's records are adjacent, so its sums are kept until the next row starts.

    Values and times are measured from those of the row's first record, so that equal values have a spread and a trend
    of exactly 0.
    """
    first, second, third = tests
    is_timed = LAST <= aggregate <= TREND
    direction = -1.0 if aggregate == FIRST else 1.0  # the first record is the last, if time runs backwards
    row = -1
    count = total = time_total = squares = products = 0.0
    base_value = base_time = 0.0
    for word in range(len(first)):
        passed = first[word] & second[word] & third[word]
        while passed:
            record = np.uint64(WORD * word + lowest_bit(passed))
            passed &= passed - 1
            value = np.float64(column[record])
            time = direction * clock[record] if is_timed else 0.0
            if np.isnan(value) or np.isnan(time):
                continue
            if owner[record] != row:
                if row >= 0:
                    values[row] = _from_sums(aggregate, count, total, time_total, squares, products)
                row = int(owner[record])
                count = total = time_total = squares = products = 0.0
                base_value = value
                base_time = time

            if aggregate == SPREAD:
                count += 1
                total += value - base_value
                squares += (value - base_value) ** 2
            elif aggregate == TREND:
                elapsed = time - base_time
                count += 1
                total += value - base_value
                time_total += elapsed
                squares += elapsed * elapsed
                products += (value - base_value) * elapsed
            elif aggregate == DISTINCT:
                count += seen_in[int(value)] != row
                seen_in[int(value)] = row
            elif time > base_time:  # for LAST and FIRST, the base is the latest time so far
                base_time = time
                count = 1.0
                total = value
            elif time == base_time:
                count += 1
                total += value
    if row >= 0:
        values[row] = _from_sums(aggregate, count, total, time_total, squares, products)


@compiled(inline="always")
def _from_sums(aggregate: int, count: float, total: float, time_total: float, squares: float, products: float) -> float:
    """One row's value. `squares` sums the squares of the values for a spread, and those of the times for a trend."""
    if aggregate == DISTINCT:
        return count
    if aggregate == SPREAD:
        return np.sqrt(max(squares * count - total * total, 0.0)) / count
    if aggregate == TREND:
        time_variation = squares * count - time_total * time_total
        if time_variation > 0:
            return (products * count - total * time_total) / time_variation
        return np.nan
    return total / count
