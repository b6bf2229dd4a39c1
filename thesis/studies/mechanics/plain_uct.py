"""UCT with neither of the thesis's heuristics: every arm is tried once, in random order, and RAVE is never read."""

import numpy as np

from thesis.compute.jit import compiled
from thesis.fuse import rave
from thesis.fuse.parameters import Parameters, make_parameters
from thesis.fuse.reward import Reward, TrainingSet, draw_reward, new_reward
from thesis.fuse.search import PublishedSearch
from thesis.fuse.steps import State, descend, finish_at_random, update
from thesis.fuse.tree import has_room

_NEVER_LOCAL = 2.0**100  # as c', it leaves l-RAVE no weight that a float32 could hold


@compiled
def _iterate(state: State, blind: State, parameters: Parameters, reward: Reward, count: int) -> int:
    """The published loop, but its descent sees `blind`, whose g-RAVE is the same for every action."""
    for done in range(count):
        if not has_room(state.tree, len(state.episode.member)):
            return done
        size, length, stopped = descend(blind, parameters, np.int64(0))
        if not stopped:
            size = finish_at_random(state.episode, parameters, size, state.rng)
        update(state, size, length, draw_reward(reward, state.episode.subset[:size], state.rng))
    return count


class PlainUCT(PublishedSearch):
    """With b = 1, a node opens an arm at every visit, until it has them all."""

    def __init__(self, data: TrainingSet, q: float, seed: int) -> None:
        super().__init__(data, make_parameters("discrete", q=q, b=1, c_prime=_NEVER_LOCAL), seed)

    def _iterate(self, state: State, count: int) -> int:
        blank = rave.new_global(self.n_features)
        blank.size_total[-1] = blank.size_count[-1] = 1  # an action never scored gets the mean of all rewards
        return _iterate(
            state, state._replace(g_rave=blank), self.parameters, new_reward(self.data, self.classes), count
        )
