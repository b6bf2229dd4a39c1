"""Any table as small integers: each value's rank, and the value itself, standardised."""

import threading
import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.common import schema
from thesis.compute.jit import compiled
from thesis.tools.core.binning import RANKS, ranks_of, sorting
from thesis.tools.core.threads import ParallelMap

MOST_ENCODED_CELLS = 500_000_000  # 2 GB, with the bins
BLOCK = 1 << 17  # cells that are converted at once, which stay in the processor's cache
SCALE = 256  # codes in one standard deviation
_CLIP = 3.0  # standard deviations
_LINEAR = 0.9  # the least correlation of values with their ranks: 0.98 if Gaussian, 0.87 if exponential


class Encoded(NamedTuple):
    codes: np.ndarray  # int16 (d, n) standardised numbers; 0 for a category or a missing value
    ranks: np.ndarray  # uint8 (d, n) from 1 to RANKS, or 0 if missing. A category's levels get arbitrary ones
    levels: dict[int, np.ndarray]  # each row's level, in the columns that are categories
    checksum: int  # of the values as given
    row_hashes: np.ndarray  # uint64 (n,) equal for rows that are equal in every column
    notices: list[str]  # about cells that were read as missing


@compiled
def _standardise(values: np.ndarray, order: np.ndarray, ranks: np.ndarray, codes: np.ndarray) -> None:
    """Each row of `values`, which `order` sorts; or its `ranks`, where skew or outliers would dominate.

    Sums run in sorted order, so the order of the table's rows changes no bit.
    """
    for f in range(len(values)):
        x, by, rank, n = values[f], order[f], ranks[f], values.shape[1]
        while n and not rank[by[n - 1]]:
            n -= 1
        median = x[by[n // 2]]
        total = square = rank_total = rank_square = product = 0.0
        for i in range(n):
            value, own = x[np.uint64(by[i])] - median, float(rank[np.uint64(by[i])])
            total, square, product = total + value, square + value * value, product + value * own
            rank_total, rank_square = rank_total + own, rank_square + own * own
        mean, rank_mean = total / max(n, 1), rank_total / max(n, 1)
        spread, rank_spread = square - total * mean, rank_square - rank_total * rank_mean
        linear = spread > 1e-200 and product - total * rank_mean > _LINEAR * np.sqrt(spread * rank_spread)
        factor = np.sqrt(n / (spread if linear else rank_spread)) if rank_spread > 0 else 0.0
        for i in range(len(x)):
            z = (x[i] - median - mean if linear else rank[i] - rank_mean) * factor
            codes[f, i] = np.rint(max(-_CLIP, min(_CLIP, z)) * SCALE) if rank[i] else 0


def _read(column: pd.Series) -> tuple[np.ndarray, bool, str | None]:
    """A column's numbers or levels, whether they are levels, and a notice if some text was read as missing."""
    if column.dtype.kind in "mM":
        column = column - column.min()  # a float would lose the fractions of a second
    own = schema.type_of(column)
    if own.kind == schema.CATEGORY:
        return pd.factorize(schema.as_text(column).fillna("\0"), sort=True)[0], True, None
    values, notice = schema.as_numbers(column, own), None
    if own.kind == schema.NUMERAL and own.missing:
        stray = column[np.isnan(values) & column.notna()]
        notice = (
            f"Column {column.name!r} holds numbers, but {len(stray):,} of its cells do not, such as "
            f"{str(stray.iloc[0])!r} in row {stray.index[0]}. They were read as missing."
        )
    return values, False, notice


def encode(X: Any, parallel_map: ParallelMap = map, rows: np.ndarray | None = None) -> Encoded:
    """`X` is a DataFrame, a numeric array or a CSC matrix. Only `rows` are encoded, if they are given."""
    n, d = X.shape[0] if rows is None else len(rows), X.shape[1]
    if n * d > MOST_ENCODED_CELLS:
        raise ValueError(
            f"X has {n:,} x {d:,} cells, and the limit is {MOST_ENCODED_CELLS:,}: the selector works on a dense "
            "copy, even of sparse input. Drop rows or columns first."
        )
    codes, ranks, levels, notices = np.empty((d, n), np.int16), np.empty((d, n), np.uint8), {}, {}
    step = max(1, BLOCK // n)
    hashes, salts, lock = np.zeros(n, np.uint64), np.random.default_rng(0).bit_generator.random_raw(d), threading.Lock()

    def convert(start: int) -> int:
        part = slice(start, start + step)
        block = X.iloc[:, part] if isinstance(X, pd.DataFrame) else X[:, part]
        if rows is not None:
            block = block.iloc[rows] if isinstance(block, pd.DataFrame) else block[rows]
        if isinstance(block, pd.DataFrame) and not all(kind.kind in "biuf" for kind in block.dtypes):
            values = np.empty(block.shape[::-1])
            for f, (_, column) in enumerate(block.items()):
                values[f], is_category, notices[start + f] = _read(column)
                if is_category:
                    levels[start + f] = values[f].astype(np.int64)
        else:
            block = block.to_numpy(float, na_value=np.nan) if isinstance(block, pd.DataFrame) else block
            values = np.array((block.toarray() if sparse.issparse(block) else block).T, float, order="C")
        for f in np.flatnonzero(np.isinf(values).any(axis=1)).tolist():
            name = schema.column_of(X, start + f).name
            raise ValueError(f"Column {name!r} holds infinity. Replace it by a number or by NaN.")
        order = sorting(np.fmin(values, np.inf, out=values))  # infinity now marks a missing value
        ranks[part] = ranks_of(values, RANKS, order)
        _standardise(values, order, ranks[part], codes[part])
        bits = (values + 0.0).view(np.uint64)  # the sum makes -0.0 equal to 0.0
        bits ^= bits >> np.uint64(32)
        with lock:
            hashes[:] += salts[part] @ bits
        return zlib.crc32(values.data)

    checksum = hash(tuple(parallel_map(convert, range(0, d, step))))
    for f, level in levels.items():
        codes[f], ranks[f] = 0, 1 + level % RANKS
    return Encoded(codes, ranks, levels, checksum, hashes, [text for _, text in sorted(notices.items()) if text])
