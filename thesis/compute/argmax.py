"""The position of the largest value, in a form that vectorises."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import LANES, at_most, load, lowest_bit, splat


@compiled
def _first_at_least(bits: np.ndarray, bound: np.int32, start: int, end: int) -> int:
    bounds = splat(bound)
    while start + LANES <= end:
        hits = at_most(bounds, load(bits, start))
        if hits:
            return start + lowest_bit(hits)
        start += LANES
    for i in range(start, end):
        if bits[i] >= bound:
            return i
    return -1


@compiled
def argmax(values: np.ndarray, start: int) -> int:
    """Of contiguous float32 values; -1 if all are negative. A tie goes to the first from `start`, wrapping round."""
    bits = values.view(np.int32)  # floats that are not negative are ordered as their bits are
    top = np.int32(-1)
    for i in range(len(bits)):
        top = max(top, bits[i])
    if top < 0:
        return -1
    at = _first_at_least(bits, top, start, len(bits))
    return at if at >= 0 else _first_at_least(bits, top, np.int64(0), start)
