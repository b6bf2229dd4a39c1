"""The published algorithm (slide 31)."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.fuse.parameters import Parameters
from thesis.fuse.reward import Reward, draw_reward
from thesis.fuse.steps import State, descend, finish_at_random, update
from thesis.fuse.tree import has_room


@compiled
def iterate(state: State, parameters: Parameters, reward: Reward, count: int) -> int:
    """Run `count` iterations, or as many as the tree has room for, and return how many ran."""
    for done in range(count):
        if not has_room(state.tree, len(state.episode.member)):
            return done
        size, length, stopped = descend(state, parameters, np.int64(0))
        if not stopped:
            size = finish_at_random(state.episode, parameters, size, state.rng)
        value = draw_reward(reward, state.episode.subset[:size], state.rng)
        update(state, size, length, value)
    return count
