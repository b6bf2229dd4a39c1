"""Problems small enough to solve exactly, and the published search on them.

A lattice is an array of expected rewards. Bit f of an index says whether its subset holds feature f.
"""

from collections.abc import Callable, Iterable

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.random import uniform
from thesis.fuse.parameters import Parameters
from thesis.fuse.reward import training_set
from thesis.fuse.scoring import expected_reward
from thesis.fuse.search import Search
from thesis.fuse.steps import State, descend, finish_at_random, update
from thesis.fuse.tree import has_room

NOISE = 0.1  # a reward is its mean plus uniform noise this wide: about as noisy as the thesis's at m = 48
_ROWS = 128  # of the generated data: every one of up to 16,384 subsets is scored on all of them


def index_of(subset: Iterable[int]) -> int:
    return sum(1 << int(feature) for feature in subset)


def members(n_features: int) -> np.ndarray:
    """For each index of a lattice, a row of 0 and 1 that says which features it holds."""
    return np.arange(1 << n_features)[:, None] >> np.arange(n_features) & 1


def _of_data(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    data = training_set(X, y)
    return np.array([expected_reward(data, np.flatnonzero(held)) for held in members(X.shape[1])])


def additive(n_features: int, rng: np.random.Generator) -> np.ndarray:
    """The thesis's reward, where the label is the sign of a noisy sum of four features."""
    X = rng.standard_normal((_ROWS, n_features))
    return _of_data(X, X[:, :4].sum(axis=1) + rng.standard_normal(_ROWS) > 0)


def parity(n_features: int, rng: np.random.Generator) -> np.ndarray:
    """The thesis's reward, where the label is the product of the signs of three features."""
    X = rng.standard_normal((_ROWS, n_features))
    return _of_data(X, X[:, :3].prod(axis=1) > 0)


def rugged(n_features: int, rng: np.random.Generator) -> np.ndarray:
    """Independent rewards, so that no subset says anything of another."""
    return rng.normal(0.5, 0.1, 1 << n_features).clip(0, 1)


def deceptive(n_features: int, rng: np.random.Generator) -> np.ndarray:
    """Three decoys lead up to 0.7. Each of three other features costs, yet those three alone give 0.9."""
    order, held = rng.permutation(n_features), members(n_features)
    decoys, hidden, rest = (held[:, part].sum(axis=1) for part in np.split(order, [3, 6]))
    values = 0.4 + 0.1 * decoys - 0.05 * hidden - 0.01 * rest
    values[index_of(order[3:6])] = 0.9
    return values


FAMILIES: dict[str, Callable[[int, np.random.Generator], np.ndarray]] = {
    family.__name__: family for family in (additive, parity, rugged, deceptive)
}


@compiled
def _iterate(state: State, parameters: Parameters, values: np.ndarray, count: int) -> int:
    for done in range(count):
        if not has_room(state.tree, len(state.episode.member)):
            return done
        size, length, stopped = descend(state, parameters, np.int64(0))
        if not stopped:
            size = finish_at_random(state.episode, parameters, size, state.rng)
        index = 0
        for feature in state.episode.subset[:size]:
            index |= 1 << feature
        width = min(NOISE, values[index], 1 - values[index])  # narrower near 0 and 1, so that the mean is kept
        update(state, size, length, values[index] + width * (2 * uniform(state.rng) - 1))
    return count


class LatticeSearch(Search):
    """The published steps, with a noisy look-up as the reward."""

    def __init__(self, values: np.ndarray, parameters: Parameters, seed: int) -> None:
        super().__init__(len(values).bit_length() - 1, parameters, seed)
        self.values = values

    def _iterate(self, state: State, count: int) -> int:
        return _iterate(state, self.parameters, self.values, count)
