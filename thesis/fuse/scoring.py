"""The thesis's reward of a given subset, outside any search."""

from collections.abc import Iterable

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.random import new_state
from thesis.fuse.reward import Reward, TrainingSet, auc, draw_reward, new_reward


def _indices(data: TrainingSet, subset: Iterable[int]) -> np.ndarray:
    """Compiled code checks no bounds, so they are checked here."""
    features, count = list(subset), len(data.points.first) - 1
    if len(set(features)) < len(features) or not set(features) <= set(range(count)):
        raise ValueError(f"A subset must hold different indices from 0 to {count - 1}, not {features}.")
    return np.array(features, np.int64)


@compiled
def _fill(rewards: np.ndarray, reward: Reward, subset: np.ndarray, rng: np.ndarray) -> None:
    """The loop is compiled, since a call from Python takes as long as a small reward does."""
    for i in range(len(rewards)):
        rewards[i] = draw_reward(reward, subset, rng)


def draw_rewards(data: TrainingSet, subset: Iterable[int], count: int, seed: int = 0) -> np.ndarray:
    """`count` rewards, each from a fresh draw of m rows, as a search would get them."""
    rewards = np.empty(count)
    _fill(rewards, new_reward(data), _indices(data, subset), new_state(seed))
    return rewards


def expected_reward(data: TrainingSet, subset: Iterable[int]) -> float:
    """The mean of those draws, computed exactly: the reward over all (negative, positive) pairs of rows."""
    rows = len(data.label)
    reward = new_reward(data._replace(m=rows))
    reward.queries[:rows] = np.arange(rows)
    return auc(reward, _indices(data, subset))
