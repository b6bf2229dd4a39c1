"""What the compiled code needs to know of the processor that it is compiled for."""

import platform

from numba.core.registry import cpu_target

FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
MANY_REGISTERS = "+avx512bw" in FEATURES  # they hold 32 vectors of integers, where those of AVX2 hold 8
_ONLY_SSE = platform.machine() in ("x86_64", "AMD64") and "+avx" not in FEATURES
WIDE_BYTES = 128 if MANY_REGISTERS else 32 if _ONLY_SSE else 64  # six wide vectors must fit in the registers
