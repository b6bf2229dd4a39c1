"""The guided search: the published steps, with a smooth reward, a look-ahead and scouts."""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.neighbours import Workspace, make_workspace
from thesis.compute.random import Partition, below, draw_stratified, partition, uniform
from thesis.compute.simd import padded
from thesis.fuse.parameters import Parameters
from thesis.fuse.search import Search
from thesis.fuse.steps import Episode, State, add_at_random, add_feature, descend, finish_at_random, update
from thesis.fuse.tree import NONE, has_room
from thesis.selection.guide import WINDOW, Assessment, Guide, assess, correlation, new_assessment
from thesis.selection.problem import Problem

_SCOUT_SIZES = 2, 8  # from a pair, the least that can interact, to 7, beyond which neighbours blur a parity
_CACHE_BYTES = 1 << 22  # of l-RAVE rows: eight trees together take what one published search does


class Options(NamedTuple):
    """What the guided search adds to an iteration. The ablation turns these off, one at a time."""

    lookahead: int = 3  # features that an iteration may add on the evidence of its own neighbours
    scouts: float = 0.5  # the share of iterations that skip the tree, to try unrelated small subsets


class SmoothReward(NamedTuple):
    """A problem, with the memory that one search needs to score subsets on it."""

    problem: Problem
    classes: Partition  # shuffled by the draws
    work: Workspace
    assessment: Assessment
    queries: np.ndarray  # (m, padded to whole vectors)
    m: int


@compiled
def _score(
    reward: SmoothReward, guide: Guide, lookahead: int, episode: Episode, size: int, rng: np.ndarray
) -> tuple[int, float]:
    """Score the subset. While a feature stands out from chance given it, add that one, and score afresh."""
    d, found = len(episode.member), reward.assessment
    for step in range(lookahead + 1):
        width = min(d, WINDOW) if step < lookahead else 0
        low = min(max(below(rng, d + width) - width, 0), d - width)
        draw_stratified(reward.classes, rng, reward.queries)
        subset = episode.subset[:size]
        pairs = assess(reward.problem, guide, reward.work, found, subset, reward.queries, low, low + width)
        best, bar = NONE, np.sqrt(2 * np.log(width + 2.0) * pairs)  # the largest of `width` normal deviates
        for f in range(low, low + width):
            if found.contrast[f] > bar * guide.spread[f] and not episode.member[f]:
                best, bar = f, found.contrast[f] / guide.spread[f]
        if best == NONE:
            break
        size = add_feature(episode, size, best)
    return size, correlation(found.terms[: reward.m])


@compiled
def _iterate(
    state: State, parameters: Parameters, options: Options, guide: Guide, reward: SmoothReward, count: int
) -> int:
    episode, rng = state.episode, state.rng
    for done in range(count):
        if not has_room(state.tree, len(episode.member)):
            return done
        size = length = np.int64(0)
        if options.scouts > 0 and uniform(rng) < options.scouts:
            more = _SCOUT_SIZES[0] + below(rng, _SCOUT_SIZES[1] - _SCOUT_SIZES[0])
            size = add_at_random(episode, size, size + more, rng)
        else:
            size, length, stopped = descend(state, parameters, size)
            if not stopped:
                size = finish_at_random(episode, parameters, size, rng)
        size, value = _score(reward, guide, options.lookahead, episode, size, rng)
        update(state, size, length, value)
    return count


class GuidedSearch(Search):
    """One tree."""

    def __init__(
        self, problem: Problem, guide: Guide, parameters: Parameters, options: Options, m: int, seed: int
    ) -> None:
        super().__init__(len(problem.points.first) - 1, parameters, seed, _CACHE_BYTES)
        self.problem = problem
        self.guide = guide
        self.options = options
        self.m = m
        self.classes = partition(problem.label)

    def _iterate(self, state: State, count: int) -> int:
        if "reward" not in self._scratch:
            problem, queries = self.problem, np.zeros(padded(self.m), np.int64)
            memory = make_workspace(problem.points), new_assessment(problem, len(queries)), queries
            self._scratch["reward"] = SmoothReward(problem, self.classes, *memory, self.m)
        return _iterate(state, self.parameters, self.options, self.guide, self._scratch["reward"], count)
