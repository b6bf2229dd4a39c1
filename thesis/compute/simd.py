"""Vectors for compiled functions: of sixteen 32-bit integers, or of as many floats as fill two registers.

`simd_numpy` says what each operation does, and runs when compiling is off. `simd_llvm` emits the instructions.
Integer arithmetic is exact, so every CPU gives the same result. Floats may differ in their last bits.
"""

import math
from typing import Any

import numba
import numpy as np
from numpy.typing import DTypeLike

from thesis.compute import simd_llvm, simd_numpy

LANES = simd_numpy.LANES
_CACHE_LINE = 64  # bytes
lanes_of = simd_numpy.lanes_of
_backend: Any = simd_numpy if numba.config.DISABLE_JIT else simd_llvm  # type: ignore[attr-defined]

load = _backend.load
store = _backend.store
load_pairs = _backend.load_pairs
splat = _backend.splat
load_splat = _backend.load_splat
add = _backend.add
minimum = _backend.minimum
maximum = _backend.maximum
at_most = _backend.at_most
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
    skip = -raw.ctypes.data % _CACHE_LINE
    return raw[skip : skip + size].view(dtype).reshape(shape)
