"""Any table as small integers. Numbers are standardised, or ranked where skew or outliers would dominate."""

import threading
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from thesis.compute.jit import compiled
from thesis.compute.neighbours import LARGEST_NORM

MOST_ENCODED_CELLS = 500_000_000
_CLIP = 3.0  # standard deviations
_LINEAR = 0.9  # the least correlation of values with their ranks: 0.98 if Gaussian, 0.87 if exponential
_ONE_HOT = 8  # a category with more levels gets twice this many random signs
_MISSING = 255  # in `coarse`, where ranks go up to 127
_RAMP = 50  # ranks that differ by this much are simply different
_MOSTLY_NUMBERS = 0.9  # of a text column's cells, and of its distinct values, for the rest to be stray entries
_BLOCK = 1 << 17  # cells converted at once


class Encoded(NamedTuple):
    codes: np.ndarray  # int16 (d, n) each numeric feature, standardised; zero for a category
    extra: dict[int, np.ndarray]  # further rows of codes: a category's levels, or where a value is missing
    coarse: np.ndarray  # uint8 (d, n), and
    cap: np.ndarray  # uint8 (d,), as in `Guide`; the cap of a constant is 0
    checksum: int  # of the values as given
    row_hashes: np.ndarray  # uint64 (n,) equal for rows that are equal in every column
    levels: dict[int, np.ndarray]  # each row's level, in the columns that are unordered
    notices: list[str]  # about cells that were read as missing


@compiled
def _code_numbers(
    values: np.ndarray,
    order: np.ndarray,
    scale: float,
    codes: np.ndarray,
    coarse: np.ndarray,
    cap: np.ndarray,
) -> None:
    """Each row of `values`, which `order` sorts, or its mid-ranks if it is far from linear in them.

    Infinity marks a missing value. Sums run in sorted order, so the order of the table's rows changes no bit.
    """
    for f in range(len(values)):
        x, by, n = values[f], order[f], values.shape[1]
        while n and x[by[n - 1]] == np.inf:
            n -= 1
            codes[f, by[n]], coarse[f, by[n]] = 0, _MISSING
        median, linear, levels = x[by[n // 2]], False, 0
        total = square = rank_square = product = mean = factor = 0.0
        for writing in range(2):
            start = 0
            for end in range(1, n + 1):
                value = x[np.uint64(by[start])]
                if end < n and x[np.uint64(by[end])] == value:
                    continue
                value, middle, count = value - median, (start + end - n) / 2, end - start
                if writing:
                    z = (value - mean if linear else middle) * factor
                    code, rank = np.rint(max(-_CLIP, min(_CLIP, z)) * scale), int((start + end) * (64 / n))
                    for i in range(start, end):
                        codes[f, np.uint64(by[i])], coarse[f, np.uint64(by[i])] = code, rank
                else:
                    total, square = total + count * value, square + count * value * value
                    product, rank_square = product + count * value * middle, rank_square + count * middle**2
                    levels += 1
                start = end
            mean = total / max(n, 1)
            spread = square - total * mean
            linear = spread > 1e-200 and product > _LINEAR * np.sqrt(spread * rank_square)
            factor = np.sqrt(n / (spread if linear else rank_square)) if rank_square else 0.0
        cap[f] = _RAMP if levels > 3 else levels + (n < len(x)) > 1


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """The column as floats, or None if it is a category."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.where(column.notna()).to_numpy(float) if column.cat.ordered else None
    column = column.infer_objects()
    if column.dtype.kind in "mM":
        return (column - column.min()).dt.total_seconds().to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported (column {column.name!r}).")
    numeric = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
    if column.dtype.kind in "biuf" or pd.api.types.infer_dtype(column) in numeric:
        return column.to_numpy(float, na_value=np.nan)
    return None


def _spelled_numbers(column: pd.Series) -> tuple[np.ndarray, str | None] | None:
    """A column of text that spells numbers, as floats, with a notice if some cells do not. None for other columns."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return None
    level, texts = pd.factorize(column.astype(object).map(str).where(column.notna()))
    numbers = pd.to_numeric(pd.Series(texts, dtype=object).str.strip(), errors="coerce").to_numpy(float)
    unread = ~np.isfinite(numbers)
    stray = np.append(unread, False)[level]
    few_words = unread.sum() == 1 or unread.mean() <= 1 - _MOSTLY_NUMBERS
    if not few_words or unread.all() or (unread.any() and len(texts) < 3):
        return None
    if stray.sum() > (1 - _MOSTLY_NUMBERS) * len(column) and (~unread).sum() <= _ONE_HOT:  # as in 0, 1, 2, "3+"
        return None
    values = np.append(np.where(unread, np.nan, numbers), np.nan)[level]
    if not stray.any():
        return values, None
    first = int(stray.argmax())
    return values, (
        f"Column {column.name!r} holds numbers, but {stray.sum():,} of its cells do not, such as "
        f"{texts[level[first]]!r} in row {column.index[first]}. They were read as missing."
    )


def _levels(column: pd.Series, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """A category's codes, in which two levels are about as far apart as two classes of a binary column."""
    level, names = pd.factorize(column.astype(object).map(str).where(column.notna(), "\0"), sort=True)
    if len(names) <= _ONE_HOT:
        table = np.eye(len(names)) * np.sqrt(2)
    else:
        table = np.random.default_rng(0).choice([-1, 1], (2 * _ONE_HOT, len(names))) / np.sqrt(_ONE_HOT)
    return np.rint(table * scale).astype(np.int16)[:, level], level


def _sorting(values: np.ndarray) -> np.ndarray:
    """Genotypes and counts fit in a byte, which is sorted several times faster."""
    if values.min() >= 0 and values.max() < 256 and ((small := values.astype(np.uint8)) == values).all():
        return np.argsort(small, kind="stable")
    return np.argsort(values)


def encode(X: Any, parallel_map: Callable[..., Iterator[Any]] = map, rows: np.ndarray | None = None) -> Encoded:
    """`X` is a DataFrame, a numeric array or a CSC matrix. `parallel_map` maps a function over blocks of columns.

    Only `rows` are encoded, if they are given.
    """
    n, d = X.shape[0] if rows is None else len(rows), X.shape[1]
    if n * d > MOST_ENCODED_CELLS:
        raise ValueError(
            f"X has {n:,} x {d:,} cells, and the limit is {MOST_ENCODED_CELLS:,}: the selector works on a dense "
            "copy, even of sparse input. Drop rows or columns first."
        )
    scale = min(256.0, np.floor(np.sqrt(LARGEST_NORM / d / (_CLIP**2 + 6))))
    codes, coarse, cap = np.empty((d, n), np.int16), np.empty((d, n), np.uint8), np.empty(d, np.uint8)
    extra, levels, notices = {}, {}, {}
    step = max(1, _BLOCK // n)
    hashes, salts, lock = np.zeros(n, np.uint64), np.random.default_rng(0).bit_generator.random_raw(d), threading.Lock()

    def convert(start: int) -> int:
        part, categories = slice(start, start + step), {}
        block = X.iloc[:, part] if isinstance(X, pd.DataFrame) else X[:, part]
        if rows is not None:
            block = block.iloc[rows] if isinstance(block, pd.DataFrame) else block[rows]
        if isinstance(block, pd.DataFrame) and not all(kind.kind in "biuf" for kind in block.dtypes):
            values = np.empty(block.shape[::-1])
            for f, (_, column) in enumerate(block.items()):
                numbers = as_numbers(column)
                if numbers is None and (spelled := _spelled_numbers(column)):
                    numbers, notices[start + f] = spelled
                elif numbers is None:
                    categories[f], numbers = _levels(column, scale)
                    levels[start + f] = numbers
                values[f] = numbers
        else:
            block = block.to_numpy(float, na_value=np.nan) if isinstance(block, pd.DataFrame) else block
            values = np.array((block.toarray() if sparse.issparse(block) else block).T, float, order="C")
        odd = ~np.isfinite(values)
        for f in np.flatnonzero(odd.any(axis=1)).tolist():
            if np.isinf(values[f]).any():
                name = X.columns[start + f] if isinstance(X, pd.DataFrame) else start + f
                raise ValueError(f"Column {name!r} holds infinity. Replace it by a number or by NaN.")
            values[f, odd[f]] = np.inf
            extra[start + f] = (odd[f] * round(1.5 * scale)).astype(np.int16)[None]
        _code_numbers(values, _sorting(values), scale, codes[part], coarse[part], cap[part])
        for f, table in categories.items():
            extra[start + f], codes[start + f] = table, 0
            coarse[start + f], cap[start + f] = values[f] % _MISSING, values[f].any()
        bits = (values + 0.0).view(np.uint64)  # the sum makes -0.0 equal to 0.0
        bits ^= bits >> np.uint64(32)
        with lock:
            hashes[:] += salts[part] @ bits
        return zlib.crc32(values.data)

    checksum = hash(tuple(parallel_map(convert, range(0, d, step))))
    said = [text for _, text in sorted(notices.items()) if text]
    return Encoded(codes, extra, coarse, cap, checksum, hashes, levels, said)
