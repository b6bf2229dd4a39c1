"""The position of the largest value, found on the way through a loop over vectors."""

from typing import Any

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import as_bits, greatest, lane_numbers, maximum, splat, where

Leaders = tuple[Any, Any]  # for each lane: the bits of its largest value so far, and where that vector began


@compiled(forceinline=True)
def no_leaders() -> Leaders:
    return splat(np.int32(0)), splat(np.int32(0))


@compiled(forceinline=True)
def overtake(leaders: Leaders, values: Any, start: int) -> Leaders:
    """After one more vector of float32, which begins at the position `start`."""
    tops, starts = leaders
    bits = as_bits(values)
    return maximum(bits, tops), where(bits > tops, start, starts)


@compiled(forceinline=True)
def first_best(leaders: Leaders) -> int:
    """The first position of the largest value, or -1 if none was above zero."""
    tops, starts = leaders
    top = greatest(tops)
    places = where(tops == top, 0 - starts - lane_numbers(), -(2**31))  # negated, so that the first is the greatest
    return -int(greatest(places)) if top > 0 else -1
