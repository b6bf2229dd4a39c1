"""The search as an object that can be run in pieces, inspected and pickled."""

import time
from typing import Any, Self

import numpy as np

from thesis.compute.random import new_state, partition
from thesis.fuse import loop, rave, tree
from thesis.fuse.parameters import Parameters
from thesis.fuse.reward import TrainingSet, new_reward
from thesis.fuse.sheets import CACHE_BYTES, new_sheets
from thesis.fuse.steps import State, new_episode

_CHUNK_SECONDS = 0.05  # between two returns to Python, where Ctrl-C and clocks are seen
_CHUNK_GROWTH = 8  # the first iterations are the cheapest, so their pace is trusted only this far


class Search:
    """One tree and its RAVE values. The result depends on the seed and the number of iterations alone.

    A subclass supplies the reward, by composing the functions of `steps` in `_iterate`.
    """

    def __init__(self, n_features: int, parameters: Parameters, seed: int, cache: int = CACHE_BYTES) -> None:
        self.n_features = n_features
        self.parameters = parameters
        self.cache = cache
        self.g_rave = rave.new_global(n_features)
        self.rng = new_state(seed)
        self._arrays = tree.new_arrays()
        self._scratch: dict[str, Any] = {}  # what can be rebuilt, and so is not pickled
        self._chunk = 1

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_scratch": {}}

    def _iterate(self, state: State, count: int) -> int:
        """Run up to `count` iterations, stopping when the tree is full, and return how many ran."""
        raise NotImplementedError

    def run(self, until: int) -> Self:
        """Go on until `until` iterations have run in all."""
        while self.iterations < until:
            self.step(until)
        return self

    def step(self, until: int) -> None:
        """Run one short chunk of the iterations up to `until`."""
        tree.make_room(self._arrays, self.n_features)
        started = time.perf_counter()
        done = self._iterate(self.state, min(self._chunk, until - self.iterations))
        pace = done / max(time.perf_counter() - started, 1e-6)
        self._chunk = max(1, min(_CHUNK_GROWTH * self._chunk, int(_CHUNK_SECONDS * pace)))

    @property
    def state(self) -> State:
        if self._scratch.get("parameters") != self.parameters:  # on which the sheets depend
            self._scratch["parameters"] = self.parameters
            self._scratch["sheets"] = new_sheets(self.n_features, self.cache)
            self._scratch["episode"] = new_episode(self.n_features)
        return State(self.tree, self.g_rave, self._scratch["sheets"], self._scratch["episode"], self.rng)

    @property
    def tree(self) -> tree.Tree:
        """The tree as it stands. Its arrays stay valid if the search goes on, but may then be out of date."""
        return tree.Tree(**self._arrays)

    @property
    def iterations(self) -> int:
        """How many iterations have been run so far."""
        return int(self.g_rave.size_count[-1])

    @property
    def scores(self) -> np.ndarray:
        """g-RAVE, or NaN for a feature that no scored subset has held."""
        return self.g_rave.total / np.where(self.g_rave.trials > 0, self.g_rave.trials, np.nan)

    @property
    def ranking(self) -> np.ndarray:
        """The features by falling g-RAVE (FUSEᴿ, slide 41). Ties, and the unscored at the end, are in random order."""
        shuffled = np.random.default_rng(self.rng).permutation(self.n_features)
        return shuffled[np.argsort(-self.scores[shuffled], kind="stable")]

    @property
    def path(self) -> list[int]:
        """The features of the most visited path (FUSE, slide 41)."""
        return tree.most_visited_path([self.tree])


class PublishedSearch(Search):
    """The search with the thesis's reward.

    `data` comes from `training_set`, and `parameters` from `make_parameters`. `cache` is in bytes.
    """

    def __init__(self, data: TrainingSet, parameters: Parameters, seed: int, cache: int = CACHE_BYTES) -> None:
        super().__init__(len(data.points.first) - 1, parameters, seed, cache)
        self.data = data
        self.classes = partition(data.label)

    def _iterate(self, state: State, count: int) -> int:
        if "reward" not in self._scratch:
            self._scratch["reward"] = new_reward(self.data, self.classes)
        return loop.iterate(state, self.parameters, self._scratch["reward"], count)
