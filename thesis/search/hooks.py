"""The published search, with its reward, its bandit rule or its random phase written in Python."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from thesis.compute.jit import compiled
from thesis.fuse.bandit import choose_arm
from thesis.fuse.parameters import CONTINUOUS, Parameters
from thesis.fuse.rave import UNSEEN, mean_reward
from thesis.fuse.scoring import checked_reward
from thesis.fuse.search import Search
from thesis.fuse.sheets import CACHE_BYTES, sheet_of
from thesis.fuse.steps import State, add_feature, descend, finish_at_random, update
from thesis.fuse.tree import NONE, ROOT, has_room

Bandit = Callable[[np.ndarray, np.ndarray, np.ndarray, int], ArrayLike]  # mean, variance, trials, visits -> scores
Rollout = Callable[[np.ndarray, np.ndarray, np.random.Generator], ArrayLike]  # subset, g-RAVE, generator -> subset


def _checked_subset(returned: ArrayLike, n_features: int) -> np.ndarray:
    """What a rollout returned, as sorted and distinct indices."""
    subset = np.unique(list(returned) if isinstance(returned, set | frozenset) else returned)
    holds_indices = subset.dtype.kind in "iu" and len(subset) > 0
    if not holds_indices or subset[0] < 0 or subset[-1] >= n_features:
        raise ValueError(f"rollout must return indices from 0 to {n_features - 1}, not {returned!r}.")
    return subset


@compiled
def _rave_of_arms(state: State, node: int, size: int, c_prime: float, out: np.ndarray) -> None:
    tree = state.tree
    values = sheet_of(tree, state.g_rave, state.sheets, node, state.episode.subset[:size], c_prime).value
    for i in range(len(out)):
        value = values[tree.action[tree.arm_start[node] + i]]
        out[i] = np.float32(mean_reward(state.g_rave)) if value == UNSEEN else value


class FunctionSearch(Search):
    """The loop of `thesis.fuse.loop`, with calls to Python. The reward gets the features as they were added."""

    def __init__(
        self,
        reward: Callable[[list[int]], float],
        n_features: int,
        parameters: Parameters,
        seed: int,
        cache: int = CACHE_BYTES,
        bandit: Bandit | None = None,
        rollout: Rollout | None = None,
    ) -> None:
        super().__init__(n_features, parameters, seed, cache)
        self.reward = reward
        self.bandit = bandit
        self.rollout = rollout
        self.generator = np.random.default_rng(seed)  # for the rollout

    def _iterate(self, state: State, count: int) -> int:
        for done in range(count):
            if not has_room(state.tree, self.n_features):
                return done
            if self.bandit is None:
                size, length, stopped = descend(state, self.parameters, 0)
            else:
                size, length, stopped = self._descend(state, self.bandit)
            if not stopped:
                if self.rollout is None:
                    size = finish_at_random(state.episode, self.parameters, size, state.rng)
                else:
                    size = self._roll_out(state, size, self.rollout)
            value = checked_reward(self.reward, state.episode.subset[:size].tolist())
            update(state, size, length, value)
        return count

    def _descend(self, state: State, bandit: Bandit) -> tuple[int, int, bool]:
        """`steps.descend`, with the user's bandit rule."""
        tree, episode = state.tree, state.episode
        node = ROOT
        size = 0
        while node == ROOT or tree.visits[node]:
            arm = self._choose_arm(state, node, size, bandit)
            episode.nodes[size], episode.arms[size] = node, arm
            if tree.child[arm] == NONE:
                return size, size + 1, True
            size = add_feature(episode, size, tree.action[arm])
            node = int(tree.child[arm])
        episode.nodes[size], episode.arms[size] = node, NONE
        return size, size + 1, False

    def _choose_arm(self, state: State, node: int, size: int, bandit: Bandit) -> int:
        """The heuristic still says when an arm is opened. Otherwise `bandit` chooses among the opened ones."""
        tree, episode = state.tree, state.episode
        subset = episode.subset[:size]
        arm = choose_arm(tree, state.g_rave, state.sheets, self.parameters, node, subset, state.rng)
        is_new = tree.trials[arm] == 0
        if is_new:
            return arm
        start = tree.arm_start[node]
        scores = self._arm_scores(state, node, size, bandit)
        if scores[arm - start] == scores.max():  # the heuristic's choice stands, so that its ties stay random
            return arm
        return start + scores.argmax()

    def _arm_scores(self, state: State, node: int, size: int, bandit: Bandit) -> np.ndarray:
        """What `bandit` makes of each opened arm of a node, whose subset has this `size`."""
        tree = state.tree
        arms = slice(tree.arm_start[node], tree.arm_start[node] + tree.arm_count[node])
        mean = tree.mean[arms].astype(float)
        variance = tree.variance[arms].astype(float)
        trials = tree.trials[arms].astype(float)
        if self.parameters.heuristic == CONTINUOUS:  # which blends RAVE into the mean (slide 37)
            rave = np.empty(len(mean))
            _rave_of_arms(state, node, size, self.parameters.c_prime, rave)
            alpha = self.parameters.c / (self.parameters.c + trials)
            mean += alpha * (rave - mean)
        scores = np.asarray(bandit(mean, variance, trials, int(tree.visits[node])), float)
        if scores.shape != mean.shape or np.isnan(scores).any():
            raise ValueError(f"bandit must return a number for each of the {len(mean)} arms, not {scores}.")
        return scores

    def _roll_out(self, state: State, size: int, rollout: Rollout) -> int:
        """Replace the leaf's subset by the rollout's, and return its size."""
        episode = state.episode
        leaf = episode.subset[:size]
        was_scored = state.g_rave.trials > 0
        scores = np.where(was_scored, self.scores, mean_reward(state.g_rave))
        subset = _checked_subset(rollout(leaf.copy(), scores, self.generator), self.n_features)
        episode.member[leaf] = False
        episode.subset[: len(subset)] = subset
        return len(subset)
