"""The Gaussian kernel between two sets of points, pooled by the points' owners.

One loop multiplies, takes the exponential and pools, so no matrix of points by points is written out. It holds a vector
of points from the `wide` side against six from the `narrow` side. Points are scaled so that the kernel is
2^(a·b - |a|²/2 - |b|²/2).
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.spatial.distance import cdist

from thesis.compute.jit import compiled
from thesis.compute.simd import (
    aligned,
    fraction,
    load_wide,
    maximum,
    minimum,
    multiply_add,
    prefetch,
    store,
    times_power_of_two,
    wide_lanes,
)

_NARROW = 6  # points in a narrow panel: their sums then take 12 registers, of the 16 that AVX2 has
_STEP = 96  # a multiple of every panel's width, and so what the points in a tile are a multiple of
_MOST_STEPS = 20  # a tile against another then takes milliseconds
_TILE_BYTES = 1 << 20  # so that a tile of long points stays in the cache
_FARTHEST = 1e7  # of |x|²/2; up to here, double precision leaves an exponent right to about 1e-8
_AHEAD = 24  # rows; the first lines of one this far on are fetched while the others are laid out
DEGREES = {"float32": 5, "float64": 9}  # of the polynomial for 2^x, whose relative error is then 1e-7 and 2e-14
_LOWEST = {"float32": -120, "float64": -1010}  # a little above the exponent of the smallest normal float


class Side(NamedTuple):
    """Some rows of an array of points."""

    z: np.ndarray  # (points, axes)
    rows: np.ndarray
    owner: np.ndarray  # of each of those rows; it never falls

    def part(self, first: int, count: int) -> "Side":
        return Side(self.z, self.rows[first : first + count], self.owner[first : first + count])


class _Power(NamedTuple):
    """What the loop needs for 2^x, in its own precision."""

    series: tuple[np.floating, ...]  # for |x| <= 1/2, highest power first
    lowest: np.floating


class _Scratch(NamedTuple):
    exponents: np.ndarray  # (narrow, lanes)
    pooled: np.ndarray  # (holders + 1, lanes); the last row takes what the padding gives
    holders: np.ndarray  # the owners on the narrow side, once each
    slot: np.ndarray  # for each narrow point, its owner's place among those
    stairs: np.ndarray  # a vector of -inf, then one of 0: added from the right place, it rules out the first lanes


@cache
def _power(dtype: np.dtype) -> _Power:
    series = Chebyshev.interpolate(np.exp2, DEGREES[dtype.name], (-0.5, 0.5)).convert(kind=Polynomial)
    return _Power(tuple(series.coef[::-1].astype(dtype)), dtype.type(_LOWEST[dtype.name]))


@compiled(fastmath={"reassoc"})
def _lay_out(z: np.ndarray, rows: np.ndarray, centre: np.ndarray, scale: float, panels: np.ndarray) -> bool:
    """Into `panels`, of shape (panels, axes + 1, points in a panel). After the axes comes -|x|²/2.

    Returns whether all the points are near the centre.
    """
    axes, width, are_near = len(centre), panels.shape[2], True
    panels[-1:] = 0
    for number in range(len(panels)):
        panel, members = panels[number], rows[number * width : (number + 1) * width]
        for lane in range(len(members)):
            later = rows[min(number * width + lane + _AHEAD, len(rows) - 1)]
            for axis in range(0, min(axes + 7, 64), 8):
                prefetch(z, later * axes + axis)
            point, length = z[members[lane]], 0.0
            for axis in range(axes):
                length += (point[axis] - centre[axis]) ** 2
            panel[axes, lane] = -length * scale * scale / 2
            are_near &= panel[axes, lane] > -_FARTHEST
        for axis in range(axes):
            middle = centre[axis]
            for lane in range(len(members)):
                panel[axis, lane] = (z[np.uint64(members[lane]), axis] - middle) * scale
    return are_near


@compiled(forceinline=True)
def _multiply(wide: np.ndarray, narrow: np.ndarray, exponents: np.ndarray) -> None:
    """The exponents of one panel against another. Most of the arithmetic is here."""
    axes, width = len(wide) - 1, wide.shape[1]
    x, own = load_wide(wide, axes * width), narrow[axes]
    a, b = x + own[0], x + own[1]
    c, d = x + own[2], x + own[3]
    e, f = x + own[4], x + own[5]
    for axis in range(axes):
        x, own = load_wide(wide, axis * width), narrow[axis]
        a, b = multiply_add(x, own[0], a), multiply_add(x, own[1], b)
        c, d = multiply_add(x, own[2], c), multiply_add(x, own[3], d)
        e, f = multiply_add(x, own[4], e), multiply_add(x, own[5], f)
    store(exponents, 0, a)
    store(exponents, width, b)
    store(exponents, 2 * width, c)
    store(exponents, 3 * width, d)
    store(exponents, 4 * width, e)
    store(exponents, 5 * width, f)


@compiled(forceinline=True)
def _two_to_the(x: Any, power: _Power) -> Any:
    """For x at most 0 but for rounding. What is lower than a float can hold, or NaN, gives next to nothing."""
    x = minimum(maximum(x, power.lowest), 0)
    rest = fraction(x)
    value = multiply_add(rest, power.series[0], power.series[1])
    for coefficient in power.series[2:]:
        value = multiply_add(value, rest, coefficient)
    return times_power_of_two(value, x)


@compiled(forceinline=True)
def _number_holders(owner: np.ndarray, scratch: _Scratch) -> int:
    count = 0
    for i in range(len(owner)):
        count += i == 0 or owner[i] != owner[i - 1]
        scratch.holders[count - 1] = owner[i]
        scratch.slot[i] = count - 1
    scratch.slot[len(owner) : len(owner) + _NARROW] = count
    return count


@compiled
def _pool_tile(
    wide: np.ndarray,
    wide_owner: np.ndarray,
    narrow: np.ndarray,
    narrow_owner: np.ndarray,
    lead: int,
    largest: bool,
    power: _Power,
    scratch: _Scratch,
    out: np.ndarray,
) -> None:
    """The wide point i meets the narrow point j only if j < i + `lead`."""
    exponents, pooled, width = scratch.exponents, scratch.pooled, wide.shape[2]
    holders = _number_holders(narrow_owner, scratch)
    for number in range(len(wide)):
        first = number * width
        pooled[: holders + 1] = power.lowest if largest else 0
        for panel in range(min(len(narrow), (first + lead + width) // _NARROW + 1)):
            _multiply(wide[number], narrow[panel], exponents)
            for point in range(_NARROW):
                j = panel * _NARROW + point
                x, at = load_wide(exponents, point * width), scratch.slot[j] * width
                if j >= first + lead:
                    x = x + load_wide(scratch.stairs, max(0, width - 1 - (j - first - lead)))
                held = load_wide(pooled, at)
                store(pooled, at, maximum(x, held) if largest else held + _two_to_the(x, power))
        for slot in range(holders if largest else 0):
            store(pooled, slot * width, _two_to_the(load_wide(pooled, slot * width), power))
        for lane in range(min(width, len(wide_owner) - first)):
            row = out[wide_owner[first + lane]]
            for slot in range(holders):
                at, value = np.uint64(scratch.holders[slot]), pooled[slot, lane]
                row[at] = max(row[at], value) if largest else row[at] + value


class Pool:
    """Adds kernel values to `out[owner, other owner]`, or keeps the largest there. `dtype` is the loop's precision.

    Far from `centre` the loop's products would cancel badly, so a side that has such a point goes a slower way.
    """

    def __init__(self, out: np.ndarray, centre: np.ndarray, gamma: float, largest: bool, dtype: type) -> None:
        self.out, self.centre, self.largest, self.dtype = out, centre, largest, np.dtype(dtype)
        self.gamma = gamma
        self.scale = math.sqrt(2 * gamma / math.log(2))
        self.width = wide_lanes(dtype)
        steps = _TILE_BYTES // (_STEP * len(centre) * self.dtype.itemsize)
        self.tile = _STEP * min(max(steps, 1), _MOST_STEPS)
        exponents, pooled = (aligned(count, self.width, dtype=dtype) for count in (_NARROW, self.tile + 1))
        holders, slot = np.empty((2, self.tile + _NARROW), np.int64)
        stairs = np.repeat(np.array([-np.inf, 0], self.dtype), self.width)
        self.scratch = _Scratch(exponents, pooled, holders, slot, stairs)

    def add(self, wide: Side, narrow: Side | None) -> None:
        """All the pairs. Without a narrow side, each wide point meets those before it."""
        other, tile = narrow or wide, self.tile
        all_panels, all_are_near = self._panels(other, _NARROW)
        for i in range(0, len(wide.rows), tile):
            left = wide.part(i, tile)
            left_panels, left_are_near = self._panels(left, self.width)
            for j in range(0, len(other.rows) if narrow else i + 1, tile):
                right, right_panels = other.part(j, tile), all_panels[j // _NARROW : (j + tile) // _NARROW]
                lead = tile if narrow else i - j
                if left_are_near and all_are_near:
                    sides = left_panels, left.owner, right_panels, right.owner
                    _pool_tile(*sides, lead, self.largest, _power(self.dtype), self.scratch, self.out)
                else:
                    self._add_by_differences(left, right, lead)

    def _add_by_differences(self, left: Side, right: Side, lead: int) -> None:
        values = np.tril(np.exp(-self.gamma * cdist(left.z[left.rows], right.z[right.rows], "sqeuclidean")), lead - 1)
        pool = np.maximum if self.largest else np.add
        (rows, row_starts), (columns, column_starts) = (np.unique(s.owner, return_index=True) for s in (left, right))
        values = pool.reduceat(pool.reduceat(values, column_starts, axis=1), row_starts)
        self.out[np.ix_(rows, columns)] = pool(self.out[np.ix_(rows, columns)], values)

    def _panels(self, side: Side, width: int) -> tuple[np.ndarray, bool]:
        """And whether all their points are near the centre."""
        panels = aligned(-(-len(side.rows) // width), len(self.centre) + 1, width, dtype=self.dtype)
        return panels, _lay_out(side.z, side.rows, self.centre, self.scale, panels)
