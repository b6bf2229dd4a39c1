"""Random numbers by SplitMix64 (Steele, Lea and Flood 2014). The state is an array, so a search can be pickled."""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)  # the generator's increment: 2^64 over the golden ratio


class Partition(NamedTuple):
    """Rows by class or by group: part p has rows[start[p] : start[p + 1]]."""

    start: np.ndarray
    rows: np.ndarray


def partition(part_of_row: np.ndarray) -> Partition:
    return Partition(np.r_[0, np.cumsum(np.bincount(part_of_row))], np.argsort(part_of_row, kind="stable"))


def new_state(seed: int) -> np.ndarray:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@compiled
def scramble(z: np.uint64) -> np.uint64:
    """The generator's output function, which also serves as a hash. The constants are the paper's."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def uniform(state: np.ndarray) -> float:
    """A number in [0, 1), from the 53 bits that a float holds."""
    state[0] += GOLDEN_GAMMA
    return np.int64(scramble(state[0]) >> np.uint64(11)) * 2.0**-53


@compiled
def below(state: np.ndarray, limit: int) -> int:
    """A whole number in [0, limit)."""
    return int(uniform(state) * limit)


@compiled
def draw_stratified(classes: Partition, state: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with rows. The classes take turns, and one repeats a row only when it has none left.

    `classes.rows` is shuffled in place, within each class, so every user needs a copy of its own.
    """
    count, rows = len(classes.start) - 1, classes.rows
    first = turn = below(state, count)
    rounds = 0
    for i in range(len(out)):
        start, end = classes.start[turn], classes.start[turn + 1]
        at = start + (rounds if rounds < end - start else rounds % (end - start))
        other = at + below(state, end - at)
        rows[at], rows[other] = rows[other], rows[at]
        out[i] = rows[at]
        turn = turn + 1 if turn + 1 < count else 0
        rounds += turn == first
