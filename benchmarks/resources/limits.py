"""What one core can do at most, measured by loops that do nothing else."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.processor import MANY_REGISTERS
from thesis.compute.simd import (
    LANES,
    aligned,
    dot_pairs,
    load,
    load_wide,
    maximum,
    multiply_add,
    splat,
    store,
    wide_lanes,
)

_STEPS = 2_000_000
Loop = tuple[Callable[[], object], float]  # a loop, and the operations or bytes that one call of it makes


@compiled
def float_loop(sums: np.ndarray, factor: np.floating, steps: int) -> None:
    """`sums = sums * factor + factor`, on six wide vectors, which are enough to hide the latency."""
    width = sums.shape[1]
    a, b, c = load_wide(sums, 0), load_wide(sums, width), load_wide(sums, 2 * width)
    d, e, f = load_wide(sums, 3 * width), load_wide(sums, 4 * width), load_wide(sums, 5 * width)
    for _ in range(steps):
        a, b, c = multiply_add(a, factor, factor), multiply_add(b, factor, factor), multiply_add(c, factor, factor)
        d, e, f = multiply_add(d, factor, factor), multiply_add(e, factor, factor), multiply_add(f, factor, factor)
    store(sums, 0, a + b + c + d + e + f)


@compiled(forceinline=True)
def _four_squares(sums: tuple[Any, ...], codes: np.ndarray, at: int) -> tuple[Any, ...]:
    a, b, c, d = load(codes, at), load(codes, at + LANES), load(codes, at + 2 * LANES), load(codes, at + 3 * LANES)
    return sums[0] + dot_pairs(a, a), sums[1] + dot_pairs(b, b), sums[2] + dot_pairs(c, c), sums[3] + dot_pairs(d, d)


@compiled
def integer_loop(codes: np.ndarray, repeats: int, out: np.ndarray) -> None:
    """The squares of pairs of int16, summed by lane. `codes` has rows of eight vectors."""
    zero = splat(np.int32(0))
    first = second = (zero, zero, zero, zero)
    for _ in range(repeats):
        for at in range(0, codes.size, 8 * LANES):
            first = _four_squares(first, codes, at)
            if MANY_REGISTERS:
                second = _four_squares(second, codes, at + 4 * LANES)
            else:
                first = _four_squares(first, codes, at + 4 * LANES)
    store(out, 0, first[0] + first[1] + first[2] + first[3] + second[0] + second[1] + second[2] + second[3])


@compiled
def read_rows(matrix: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """The largest entry of those rows, by lane."""
    top = load(out, 0)
    for row in rows:
        for at in range(0, matrix.shape[1], LANES):
            top = maximum(top, load(matrix[row], at))
    store(out, 0, top)


def floats(dtype: type) -> Loop:
    """A multiply-add counts as two operations, here and below."""
    sums: np.ndarray = np.zeros((6, wide_lanes(dtype)), dtype)
    return partial(float_loop, sums, dtype(0.5), _STEPS), 2 * sums.size * _STEPS


def integers() -> Loop:
    codes, repeats = aligned(32, 8 * LANES), _STEPS // 32
    codes[:] = 1
    return partial(integer_loop, codes, repeats, aligned(LANES)), 4 * codes.size * repeats


def reading(matrix: np.ndarray) -> Loop:
    """Rows of this matrix of float32, in a random order, from whichever cache holds it."""
    rows = np.random.default_rng(0).integers(len(matrix), size=20_000)
    return partial(read_rows, matrix.view(np.int32), rows, np.zeros(LANES, np.int32)), len(rows) * matrix[0].nbytes
