"""The steps of an iteration that do not depend on the reward: descend, finish at random, update (slide 31).

They build the subset in `state.subset`, and hand each other its size.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.random import below, uniform
from thesis.fuse.bandit import choose_arm
from thesis.fuse.parameters import RANDOM, Parameters
from thesis.fuse.rave import GlobalRave, update_global
from thesis.fuse.sheets import Sheets, note_trial
from thesis.fuse.tree import NONE, ROOT, Tree, back_up, record


class Episode(NamedTuple):
    """Scratch for the iteration under way. d is the number of features."""

    subset: np.ndarray  # (d + 1,) its features, in the order in which they were added
    member: np.ndarray  # (d,) whether each feature is among them
    nodes: np.ndarray  # (d + 1,) the path followed
    arms: np.ndarray  # (d + 1,) the arm taken in each node of the path


class State(NamedTuple):
    """All that the steps read and write."""

    tree: Tree
    g_rave: GlobalRave
    sheets: Sheets  # l-RAVE
    episode: Episode
    rng: np.ndarray


def new_episode(n_features: int) -> Episode:
    subset, nodes, arms = np.zeros((3, n_features + 1), np.int64)
    return Episode(subset, np.zeros(n_features, bool), nodes, arms)


@compiled(inline="always")
def add_feature(episode: Episode, size: int, feature: int) -> int:
    """Add a feature to the subset, and return the new size."""
    episode.subset[np.uint64(size)] = feature
    episode.member[np.uint64(feature)] = True
    return size + 1


@compiled(forceinline=True)
def _draw_new_feature(episode: Episode, rng: np.ndarray) -> int:
    """Uniformly, among those that the subset lacks."""
    while True:
        feature = below(rng, len(episode.member))
        if not episode.member[np.uint64(feature)]:
            return feature


@compiled
def add_at_random(episode: Episode, size: int, goal: int, rng: np.ndarray) -> int:
    """Add uniformly drawn features until the subset has `goal` of them, or all. Returns the new size."""
    while size < min(goal, len(episode.member)):
        size = add_feature(episode, size, _draw_new_feature(episode, rng))
    return size


@compiled
def descend(state: State, parameters: Parameters, size: int) -> tuple[int, int, bool]:
    """Follow the bandit rule from the root, to the stopping feature or to a node that is new.

    The root stands for the `size` features that the subset already holds. Returns the subset's size, the number of
    nodes on the path, and whether the stopping feature was played.
    """
    tree, episode = state.tree, state.episode
    node, length = np.int64(ROOT), 0
    if parameters.heuristic == RANDOM:
        return size, length, False
    while node == ROOT or tree.visits[node]:
        subset = episode.subset[:size]
        arm = choose_arm(tree, state.g_rave, state.sheets, parameters, node, subset, state.rng)
        episode.nodes[length], episode.arms[length] = node, arm
        length += 1
        if tree.child[arm] == NONE:
            return size, length, True
        size = add_feature(episode, size, tree.action[arm])
        node = np.int64(tree.child[arm])
    episode.nodes[length], episode.arms[length] = node, NONE
    return size, length + 1, False


@compiled
def finish_at_random(episode: Episode, parameters: Parameters, size: int, rng: np.ndarray) -> int:
    """Stop with probability 1 - q^|F|, or add a uniformly drawn feature and repeat (slide 38). Returns the size.

    RAND adds a fixed number of features instead (slide 44).
    """
    if parameters.heuristic == RANDOM:
        return add_at_random(episode, size, size + parameters.random_size, rng)
    go_on = 1.0
    for _ in range(size):  # a product rounds alike on every CPU, which a power may not
        go_on *= parameters.q
    while size < len(episode.member) and uniform(rng) < go_on:
        size = add_feature(episode, size, _draw_new_feature(episode, rng))
        go_on *= parameters.q
    return size


@compiled(forceinline=True)
def update(state: State, size: int, length: int, reward: float) -> None:
    """Credit the reward to the `length` nodes of the path and to RAVE (slide 40), and empty the subset."""
    episode = state.episode
    subset = episode.subset[:size]
    for step in range(length):
        back_up(state.tree, episode.nodes[step], episode.arms[step], reward)
        note_trial(state.tree, state.sheets, episode.nodes[step], episode.arms[step])
    record(state.tree, subset, reward)  # l-RAVE is read from this log
    update_global(state.g_rave, subset, reward)
    for feature in subset:
        episode.member[np.uint64(feature)] = False
