"""What the compiled code needs to know of the processor that it is compiled for."""

from numba.core.registry import cpu_target

FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
MANY_REGISTERS = "+avx512bw" in FEATURES  # they hold 32 vectors of integers, where those of AVX2 hold 8
WIDE_BYTES = 128 if MANY_REGISTERS else 64  # in a wide vector: two registers of either kind
