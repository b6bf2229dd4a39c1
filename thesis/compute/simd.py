"""Vectors for compiled functions: of sixteen int32 or float32, or wide ones, of as many floats as suit the processor.

They have the operators + - * / < > and ==, as arrays do. `simd_numpy` says what each other operation does, and runs
when compiling is off. `simd_llvm` emits the instructions. All but `multiply_add` give the same bits on every CPU.
"""

import math
from typing import Any

import numba
import numpy as np
from numpy.typing import DTypeLike

from thesis.compute import simd_llvm, simd_numpy

LANES = simd_numpy.LANES
_CACHE_LINE = 64  # bytes
wide_lanes = simd_numpy.wide_lanes
_backend: Any = simd_numpy if numba.config.DISABLE_JIT else simd_llvm  # type: ignore[attr-defined]

load = _backend.load
load_wide = _backend.load_wide
load_pairs = _backend.load_pairs
load_splat = _backend.load_splat
gather = _backend.gather
prefetch = _backend.prefetch
store = _backend.store
splat = _backend.splat
lane_numbers = _backend.lane_numbers
as_bits = _backend.as_bits
minimum = _backend.minimum
maximum = _backend.maximum
greatest = _backend.greatest
where = _backend.where
at_most = _backend.at_most
sqrt = _backend.sqrt
dot_pairs = _backend.dot_pairs
lowest_bit = _backend.lowest_bit
multiply_add = _backend.multiply_add
fraction = _backend.fraction
times_power_of_two = _backend.times_power_of_two


def padded(count: int) -> int:
    """The least multiple of the vector length that holds `count` entries."""
    return -(-count // LANES) * LANES


def aligned(*shape: int, dtype: DTypeLike = np.int32) -> np.ndarray:
    """An array that starts on a cache line. Pages that are never touched take no memory."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    skip = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)
