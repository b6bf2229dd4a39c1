"""An exponential that vectorises, which the C library's does not, and that does not depend on that library."""

import math

from thesis.compute.jit import compiled

_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))


@compiled(inline="always")
def exponential(x: float, degree: int, squarings: int) -> float:
    """exp(x), as the Taylor series of exp(x / 2^squarings), squared that many times.

    Give constants, so that the loops unroll. With r = x / 2^squarings, the relative error is about
    2^squarings · r^(degree + 1) / (degree + 1)!.
    """
    reduced = x * (1 / (1 << squarings))
    result = _TAYLOR[degree]
    for step in range(degree):
        result = result * reduced + _TAYLOR[degree - 1 - step]
    for _ in range(squarings):
        result *= result
    return result
