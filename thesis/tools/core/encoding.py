"""Any table as small integers: each value's rank, and the value itself, standardised.

The table is read in blocks of columns, which threads may share out. Each block is transposed to (columns, rows).
"""

import threading
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.common import schema
from thesis.compute.jit import compiled
from thesis.tools.core.binning import MISSING, RANKS, ranks_of, sort_order
from thesis.tools.core.threads import ParallelMap

MOST_ENCODED_CELLS = 500_000_000  # 2 GB, with the bins
BLOCK_CELLS = 1 << 17  # cells that are converted at once, which stay in the processor's cache
SCALE = 256  # codes in one standard deviation
_CLIP = 3.0  # standard deviations
_LINEAR = 0.9  # the least correlation of values with their ranks: 0.98 if Gaussian, 0.87 if exponential
_NEAR_UNDERFLOW = 1e-200  # if the values' sum of squares is smaller, their ranks are used
_MISSING_LEVEL = "\0"  # a category's missing values are a level, which sorts first


class Encoded(NamedTuple):
    """A table of n rows and d columns, in the user's order."""

    codes: np.ndarray  # int16 (d, n) standardised numbers; 0 for a category or a missing value
    ranks: np.ndarray  # uint8 (d, n) from 1 to RANKS, or 0 if missing. A category's levels get arbitrary ones
    levels: dict[int, np.ndarray]  # each row's level, in the columns that are categories
    checksum: int  # of the values as given
    row_hashes: np.ndarray  # uint64 (n,) equal for rows that are equal in every column
    notices: list[str]  # about cells that were read as missing, and columns that were set aside


class _Block(NamedTuple):
    """Some neighbouring columns, as they were read."""

    values: np.ndarray  # (columns, n) numbers, or the numbers of a category's levels; NaN if missing
    levels: dict[int, np.ndarray]  # those of the categories, by their place in the table
    notices: list[str]


@compiled(forceinline=True)
def _scaling(
    column: np.ndarray, order: np.ndarray, ranks: np.ndarray, median: float
) -> tuple[bool, float, float, float]:
    """Whether a column's values follow their ranks closely; the mean of each; and the factor that standardises it.

    The factor is for the values if they do, and otherwise for the ranks. `order` sorts the rows that are not missing.
    Sums run in that order, so the order of the table's rows changes no bit. Values are measured from their `median`,
    so that a large offset costs no precision.
    """
    n = len(order)
    value_sum = value_squares = rank_sum = rank_squares = products = 0.0
    for i in range(n):
        row = np.uint64(order[i])
        value = column[row] - median
        rank = float(ranks[row])
        value_sum += value
        value_squares += value * value
        rank_sum += rank
        rank_squares += rank * rank
        products += value * rank

    value_mean = value_sum / max(n, 1)
    rank_mean = rank_sum / max(n, 1)
    value_spread = value_squares - value_sum * value_mean
    rank_spread = rank_squares - rank_sum * rank_mean
    joint_spread = products - value_sum * rank_mean
    is_linear = value_spread > _NEAR_UNDERFLOW and joint_spread > _LINEAR * np.sqrt(value_spread * rank_spread)

    spread = value_spread if is_linear else rank_spread
    factor = np.sqrt(n / spread) if rank_spread > 0 else 0.0
    return is_linear, value_mean, rank_mean, factor


@compiled
def _standardise(values: np.ndarray, orders: np.ndarray, ranks: np.ndarray, codes: np.ndarray) -> None:
    """Write to `codes` each column's clipped z-scores: of its values, or of its ranks where skew or outliers dominate.

    All four arrays are (d, n). `orders` sorts each column, with the missing values last.
    """
    for f in range(len(values)):
        column, order, column_ranks = values[f], orders[f], ranks[f]
        present = len(column)
        while present and column_ranks[order[present - 1]] == MISSING:
            present -= 1
        median = column[order[present // 2]]
        is_linear, value_mean, rank_mean, factor = _scaling(column, order[:present], column_ranks, median)
        for i in range(len(column)):
            centred = column[i] - median - value_mean if is_linear else column_ranks[i] - rank_mean
            z_score = max(-_CLIP, min(_CLIP, centred * factor))
            codes[f, i] = 0 if column_ranks[i] == MISSING else np.rint(z_score * SCALE)


def _about_stray_text(column: pd.Series, numbers: np.ndarray) -> str:
    stray = column[np.isnan(numbers) & column.notna()]
    return (
        f"Column {column.name!r} holds numbers, but {len(stray):,} of its cells do not, such as "
        f"{str(stray.iloc[0])!r} in row {stray.index[0]}. They were read as missing."
    )


def _read_mixed(frame: pd.DataFrame, start: int) -> _Block:
    """Read columns of any types, one at a time. The first has the place `start` in the table."""
    block = _Block(values=np.empty((frame.shape[1], len(frame))), levels={}, notices=[])
    for f, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in "mM":  # times and durations
            column = column - column.min()  # a float would lose the fractions of a second
        column_type = schema.type_of(column)
        if column_type.kind == schema.CATEGORY:
            texts = schema.as_levels(column).fillna(_MISSING_LEVEL)
            block.values[f], _ = pd.factorize(texts, sort=True)
            block.levels[start + f] = block.values[f].astype(np.int64)
        else:
            block.values[f] = schema.as_numbers(column, column_type)
            if column_type.kind == schema.NUMERAL and column_type.missing:
                block.notices.append(_about_stray_text(column, block.values[f]))
    return block


def _read(X: Any, columns: slice, rows: np.ndarray | None) -> _Block:
    """Read some columns of the table, in some `rows` or in all."""
    if isinstance(X, pd.DataFrame):
        frame = X.iloc[:, columns]
        if rows is not None:
            frame = frame.iloc[rows]
        if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
            return _read_mixed(frame, columns.start)
        numbers = frame.to_numpy(float, na_value=np.nan)
    else:
        numbers = X[:, columns]
        if rows is not None:
            numbers = numbers[rows]
        if sparse.issparse(numbers):
            numbers = numbers.toarray()
    return _Block(values=np.array(numbers.T, float, order="C"), levels={}, notices=[])


def _refuse_infinity(X: Any, values: np.ndarray, start: int) -> None:
    has_infinity = np.isinf(values).any(axis=1)
    if has_infinity.any():
        name = schema.column_of(X, start + int(has_infinity.argmax())).name
        raise ValueError(f"Column {name!r} holds infinity. Replace it by a number or by NaN.")


def _about_identifier(X: Any, place: int) -> str:
    name = schema.column_of(X, place).name
    return (
        f"Column {name!r} looks like a row number or an identifier, and was set aside. "
        "If it is a measurement, name it in include, as numbers."
    )


def _row_hashes(values: np.ndarray, salts: np.ndarray) -> np.ndarray:
    """For each row, the sum of its values' bits, each times its column's salt. The hashes of blocks add up."""
    bits = (values + 0.0).view(np.uint64)  # the sum makes -0.0 equal to 0.0
    bits ^= bits >> np.uint64(32)  # round numbers differ only in their high bits, which a product would lose
    return salts @ bits


def encode(
    X: Any, parallel_map: ParallelMap = map, rows: np.ndarray | None = None, identifiers: Sequence[int] = ()
) -> Encoded:
    """Encode a DataFrame, a numeric array or a CSC matrix: all of it, or only some `rows`.

    The columns at the places `identifiers` become constants.
    """
    n = X.shape[0] if rows is None else len(rows)
    d = X.shape[1]
    if n * d > MOST_ENCODED_CELLS:
        raise ValueError(
            f"X has {n:,} x {d:,} cells, and the limit is {MOST_ENCODED_CELLS:,}: the selector works on a dense "
            "copy, even of sparse input. Drop rows or columns first."
        )
    codes = np.empty((d, n), np.int16)
    ranks = np.empty((d, n), np.uint8)
    levels: dict[int, np.ndarray] = {}
    row_hashes = np.zeros(n, np.uint64)
    salts = np.random.default_rng(0).bit_generator.random_raw(d)
    salts[list(identifiers)] = 0
    lock = threading.Lock()
    step = max(1, BLOCK_CELLS // n)

    def encode_block(start: int) -> tuple[int, list[str]]:
        """Fill in one block's share of the arrays above, and return its checksum and its notices."""
        columns = slice(start, start + step)
        block = _read(X, columns, rows)
        _refuse_infinity(X, block.values, start)
        values = np.fmin(block.values, np.inf, out=block.values)  # from here on, infinity marks a missing value
        order = sort_order(values)
        ranks[columns] = ranks_of(values, RANKS, order)
        _standardise(values, order, ranks[columns], codes[columns])
        block_hashes = _row_hashes(values, salts[columns])
        with lock:
            row_hashes[:] += block_hashes
            levels.update(block.levels)
        return zlib.crc32(values.data), block.notices

    checksums, notices = [], []
    for block_checksum, block_notices in parallel_map(encode_block, range(0, d, step)):
        checksums.append(block_checksum)
        notices += block_notices
    for f, level in levels.items():  # a category has no order and no size
        codes[f] = 0
        ranks[f] = 1 + level % RANKS
    for f in identifiers:
        codes[f] = 0
        ranks[f] = 1
        levels.pop(f, None)
        notices.append(_about_identifier(X, f))
    return Encoded(codes, ranks, levels, hash(tuple(checksums)), row_hashes, notices)
