"""Vectors of sixteen 32-bit integers, for compiled functions.

`simd_numpy` says what each operation does, and runs when compiling is off. `simd_llvm` emits the instructions.
Integer arithmetic is exact, so every CPU gives the same result.
"""

from typing import Any

import numba
from numba.core.registry import cpu_target

from thesis.compute import simd_llvm, simd_numpy

LANES = simd_numpy.LANES
MANY_REGISTERS = "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2]  # for 32 vectors; AVX2 holds 8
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


def padded(count: int) -> int:
    """The least multiple of the vector length that holds `count` entries."""
    return -(-count // LANES) * LANES
