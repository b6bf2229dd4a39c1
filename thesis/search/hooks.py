"""The published search, with its reward, its bandit rule or its random phase written in Python."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from thesis.fuse.bandit import choose_arm
from thesis.fuse.parameters import CONTINUOUS, Parameters
from thesis.fuse.rave import CACHE_BYTES, blend, mean_reward, stop_value
from thesis.fuse.scoring import checked_reward
from thesis.fuse.search import Search
from thesis.fuse.steps import State, add_feature, descend, finish_at_random, update
from thesis.fuse.tree import NONE, ROOT, has_room

Bandit = Callable[[np.ndarray, np.ndarray, np.ndarray, int], ArrayLike]
Rollout = Callable[[np.ndarray, np.ndarray, np.random.Generator], ArrayLike]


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
        self.reward, self.bandit, self.rollout, self.generator = reward, bandit, rollout, np.random.default_rng(seed)

    def _iterate(self, state: State, count: int) -> int:
        for done in range(count):
            if not has_room(state.tree, self.n_features):
                return done
            size, length, stopped = (
                self._descend(state, self.bandit) if self.bandit else descend(state, self.parameters, 0)
            )
            if not stopped and self.rollout:
                size = self._finish(state, size, self.rollout)
            elif not stopped:
                size = finish_at_random(state.episode, self.parameters, size, state.rng)
            update(state, size, length, checked_reward(self.reward, state.episode.subset[:size].tolist()))
        return count

    def _descend(self, state: State, bandit: Bandit) -> tuple[int, int, bool]:
        """`steps.descend`. The heuristic still says when an arm is opened, and otherwise `bandit` chooses."""
        tree, g_rave, l_rave, episode, rng = state
        node, size = ROOT, 0
        while node == ROOT or tree.visits[node]:
            arm = choose_arm(tree, g_rave, l_rave, self.parameters, node, episode.subset[:size], rng, episode.scores)
            if tree.trials[arm]:
                start, scores = tree.arm_start[node], self._arm_scores(state, node, size, bandit)
                arm = arm if scores[arm - start] == scores.max() else start + scores.argmax()  # ties stay random
            episode.nodes[size], episode.arms[size] = node, arm
            if tree.child[arm] == NONE:
                return size, size + 1, True
            size, node = add_feature(episode, size, tree.action[arm]), int(tree.child[arm])
        episode.nodes[size], episode.arms[size] = node, NONE
        return size, size + 1, False

    def _arm_scores(self, state: State, node: int, size: int, bandit: Bandit) -> np.ndarray:
        tree = state.tree
        arms = slice(tree.arm_start[node], tree.arm_start[node] + tree.arm_count[node])
        mean, variance, trials = (field[arms].astype(float) for field in (tree.mean, tree.variance, tree.trials))
        if self.parameters.heuristic == CONTINUOUS:  # which blends RAVE into the mean (slide 37)
            blend(tree, state.g_rave, state.l_rave, node, self.parameters.c_prime)
            state.l_rave.blend[self.n_features] = stop_value(state.g_rave, size)
            mean += self.parameters.c / (self.parameters.c + trials) * (state.l_rave.blend[tree.action[arms]] - mean)
        scores = np.asarray(bandit(mean, variance, trials, int(tree.visits[node])), float)
        if scores.shape != mean.shape or np.isnan(scores).any():
            raise ValueError(f"bandit must return a number for each of the {len(mean)} arms, not {scores}.")
        return scores

    def _finish(self, state: State, size: int, rollout: Rollout) -> int:
        """Replace the leaf's subset by the rollout's. A feature never scored has the mean of all rewards."""
        episode = state.episode
        scores = np.where(state.g_rave.trials > 0, self.scores, mean_reward(state.g_rave))
        given = rollout(episode.subset[:size].copy(), scores, self.generator)
        subset = np.unique(list(given) if isinstance(given, set | frozenset) else given)
        if subset.dtype.kind not in "iu" or not len(subset) or subset[0] < 0 or subset[-1] >= self.n_features:
            raise ValueError(f"rollout must return indices from 0 to {self.n_features - 1}, not {given!r}.")
        episode.member[episode.subset[:size]] = False
        episode.subset[: len(subset)] = subset
        return len(subset)
