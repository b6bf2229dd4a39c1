"""Two compiled loops that the speed benchmark compares the search with."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import LANES, add, dot_pairs, load, store
from thesis.fuse.reward import Reward, draw_reward
from thesis.fuse.tree import Tree

PER_STEP = 3 * 2 * LANES  # multiply-adds in one step of `multiply_adds`; more would not fit in AVX2's registers


@compiled
def rescore(reward: Reward, tree: Tree, rng: np.ndarray, start: int, end: int) -> float:
    """The sum of fresh rewards for the subsets of some past iterations: a search without its tree."""
    total = 0.0
    for iteration in range(start, end):
        total += draw_reward(reward, tree.log[tree.log_start[iteration] : tree.log_start[iteration + 1]], rng)
    return total


@compiled
def multiply_adds(lanes: np.ndarray, steps: int) -> None:
    """The reward's inner operation on independent registers: the core's peak. `lanes` has 256 entries."""
    a, b, c = p, q, r = load(lanes, 0), load(lanes, LANES), load(lanes, 2 * LANES)
    mask = len(lanes) // LANES - 1  # unknown when compiling, so that no product can be hoisted
    for step in range(steps):
        x = load(lanes, (step & mask) * LANES)
        a, b, c = add(a, dot_pairs(x, p)), add(b, dot_pairs(x, q)), add(c, dot_pairs(x, r))
    store(lanes, 15 * LANES, add(add(a, b), c))
