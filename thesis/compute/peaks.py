"""The largest of many scores, of which few change between two calls.

Each block of sixteen scores has its peak on record, and only a block that is marked is scored again. The other scores
may drift a little, with a few numbers that they all share. So all the peaks are for one `basis` of those numbers, and
the blocks whose peak lies within the drift of the highest contend: they are scored exactly. The answer is the same as
if every score were exact.
"""

from typing import Any, NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import LANES, as_bits, at_most, greatest, lane_numbers, load, lowest_bit, maximum, splat, where

BLOCK = LANES
MARKED = np.int32(2**31 - 1)
_ROUNDING = 2e-6  # more than a float32 score of size 1 loses in its few operations


class Marks(NamedTuple):
    """A set of blocks, kept twice: as flags, to test a block at once, and as a list, to go through them."""

    flags: np.ndarray  # int32 (blocks, or more) MARKED for those in the set
    listed: np.ndarray  # int32 (blocks + 2,) how many they are, and then which


class Peaks(NamedTuple):
    """Those of one row of scores."""

    stale: Marks  # the flag of any other block is its peak, as the bits of a float32. They are padded with -1
    basis: np.ndarray  # float32
    waste: np.ndarray  # (1,) blocks that contended in vain since the basis was set


@compiled(inline="always")
def blocks_of(length: int) -> int:
    return (length + BLOCK - 1) // BLOCK


@compiled(inline="always")
def marked(marks: Marks) -> np.ndarray:
    return marks.listed[1 : marks.listed[0] + 1]


@compiled(forceinline=True)
def mark_block(marks: Marks, block: int) -> None:
    count = marks.listed[0]
    marks.listed[np.uint64(count + 1)] = block
    marks.listed[0] = count + (marks.flags[np.uint64(block)] != MARKED)
    marks.flags[np.uint64(block)] = MARKED


@compiled(forceinline=True)
def mark_all(marks: Marks, blocks: int) -> None:
    """No block from `blocks` on may be in the set."""
    if marks.listed[0] < blocks:
        marks.listed[0] = blocks
        for block in range(blocks):
            marks.flags[block], marks.listed[block + 1] = MARKED, block


@compiled(forceinline=True)
def mark_positions(marks: Marks, positions: np.ndarray, blocks: int) -> None:
    """Mark the blocks of these positions; or all, where most of them would be."""
    if len(positions) > blocks or marks.listed[0] == blocks:
        mark_all(marks, blocks)
        return
    for position in positions:
        mark_block(marks, position // BLOCK)


@compiled(forceinline=True)
def needs_new_basis(peaks: Peaks, length: int) -> bool:
    """It does if every block is stale. They are all made so once the drift has cost as much as scoring them would."""
    if peaks.waste[0] > blocks_of(length):
        mark_all(peaks.stale, blocks_of(length))
    if peaks.stale.listed[0] < blocks_of(length):
        return False
    peaks.waste[0] = 0
    return True


@compiled(forceinline=True)
def _bits_within(scores: Any, block: int, length: int) -> Any:
    """A block's scores as integers in the same order, with -1 from the position `length` on."""
    return where(lane_numbers() < length - block * BLOCK, as_bits(scores), -1)


@compiled(forceinline=True)
def note_peak(peaks: Peaks, block: int, scores: Any, length: int) -> None:
    peaks.stale.flags[np.uint64(block)] = min(greatest(_bits_within(scores, block, length)), MARKED - 1)


@compiled(inline="always")
def contenders(peaks: Peaks, length: int, drift: float) -> np.ndarray:
    """The blocks that may hold the best, if no score has moved by more than `drift`.

    Every stale peak must have been noted. The list of stale blocks is then empty, and lends its room to the result.
    """
    bits, listed = peaks.stale
    tops = splat(np.int32(0))
    for first in range(0, blocks_of(length), LANES):
        tops = maximum(tops, load(bits, first))
    highest = np.int32(greatest(tops)).view(np.float32)
    lowest = np.float32(highest - 2 * drift - _ROUNDING * (1 + highest))
    bound, count = splat(lowest.view(np.int32) if lowest > 0 else np.int32(0)), 0
    for first in range(0, blocks_of(length), LANES):
        hits = at_most(bound, load(bits, first))
        while hits:
            count += 1
            listed[count] = first + lowest_bit(hits)
            hits &= hits - 1
    listed[0] = 0
    peaks.waste[0] += max(count - 1, 0)
    return listed[1 : count + 1]


@compiled(forceinline=True)
def contend(best: int, top: np.float32, block: int, scores: Any, length: int, start: int) -> tuple[int, np.float32]:
    """The position and score of the best so far, after one more block. They begin as -1, and negative scores lose.

    The blocks come in order. A tie goes to the first from `start`, wrapping round.
    """
    bits, first = _bits_within(scores, block, length), block * BLOCK
    held = np.float32(top).view(np.int32)
    if at_most(splat(held), bits) == 0:
        return best, top
    peak = greatest(bits)
    lanes = at_most(splat(peak), bits)
    later = lanes & (-1 << min(max(start - first, 0), LANES))
    if peak >= 0 and (peak > held or (best < start and later != 0)):
        return first + lowest_bit(later if later else lanes), np.int32(peak).view(np.float32)
    return best, top
