"""The guided search: the published steps, with a smooth reward, a look-ahead and random probes."""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.neighbours import Workspace, make_workspace
from thesis.compute.random import Partition, below, draw_stratified, partition
from thesis.compute.simd import padded
from thesis.core.terms import LARGEST
from thesis.fuse.parameters import Parameters
from thesis.fuse.search import Search
from thesis.fuse.steps import Episode, State, add_at_random, add_feature, descend, finish_at_random, update
from thesis.fuse.tree import NONE, has_room
from thesis.selection.proposers.tree.lookahead import WINDOW, Assessment, assess, correlation, new_assessment
from thesis.selection.proposers.tree.problem import Problem

_LOOKAHEAD = 3  # features that an iteration may add on the evidence of its own neighbours
_SMALLEST_PROBE = 2  # the fewest features that can interact
_CACHE_BYTES = 1 << 22  # of l-RAVE rows: eight trees together take what one published search does


class SmoothReward(NamedTuple):
    """A problem, with the memory that one search needs to score subsets on it."""

    problem: Problem
    classes: Partition  # shuffled by the draws
    work: Workspace
    assessment: Assessment
    queries: np.ndarray  # (m, padded to whole vectors)
    m: int


@compiled
def _score(reward: SmoothReward, episode: Episode, size: int, rng: np.ndarray) -> tuple[int, float]:
    """Score the subset. While a feature stands out from chance given it, add that one, and score afresh."""
    d, found, spread = len(episode.member), reward.assessment, reward.problem.spread
    for step in range(_LOOKAHEAD + 1):
        width = min(d, WINDOW) if step < _LOOKAHEAD else 0
        low = min(max(below(rng, d + width) - width, 0), d - width)
        draw_stratified(reward.classes, rng, reward.queries)
        subset = episode.subset[:size]
        pairs = assess(reward.problem, reward.work, found, subset, reward.queries, low, low + width)
        best, bar = NONE, np.sqrt(2 * np.log(width + 2.0) * pairs)  # the largest of `width` normal deviates
        for f in range(low, low + width):
            if found.contrast[f] > bar * spread[f] and not episode.member[f]:
                best, bar = f, found.contrast[f] / spread[f]
        if best == NONE:
            break
        size = add_feature(episode, size, best)
    return size, correlation(found.products[: reward.m])


@compiled
def _iterate(state: State, parameters: Parameters, reward: SmoothReward, count: int) -> int:
    episode, rng = state.episode, state.rng
    for done in range(count):
        if not has_room(state.tree, len(episode.member)):
            return done
        size = length = np.int64(0)
        if below(rng, 2):  # a random probe, which skips the tree: where no part of a group shows, nothing can steer
            size = add_at_random(episode, size, _SMALLEST_PROBE + below(rng, LARGEST - _SMALLEST_PROBE), rng)
        else:
            size, length, stopped = descend(state, parameters, size)
            if not stopped:
                size = finish_at_random(episode, parameters, size, rng)
        size, value = _score(reward, episode, size, rng)
        update(state, size, length, value)
    return count


class GuidedSearch(Search):
    """One tree."""

    def __init__(self, problem: Problem, parameters: Parameters, m: int, seed: int) -> None:
        super().__init__(len(problem.points.first) - 1, parameters, seed, _CACHE_BYTES)
        self.problem = problem
        self.m = m
        self.classes = partition(problem.label)

    def _iterate(self, state: State, count: int) -> int:
        if "reward" not in self._scratch:
            problem, queries = self.problem, np.zeros(padded(self.m), np.int64)
            memory = make_workspace(problem.points), new_assessment(problem, len(queries)), queries
            self._scratch["reward"] = SmoothReward(problem, self.classes, *memory, self.m)
        return _iterate(state, self.parameters, self._scratch["reward"], count)
