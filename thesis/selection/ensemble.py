"""The tree search: several trees that run in rounds, after each of which their best subset is polished.

The number of trees and the ends of the rounds are fixed, so threads and interruptions change no result.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from thesis.fuse import tree
from thesis.fuse.parameters import Parameters
from thesis.selection.clock import Clock, ParallelMap
from thesis.selection.guide import Guide
from thesis.selection.guided import GuidedSearch, Options
from thesis.selection.ordering import top
from thesis.selection.problem import Problem
from thesis.selection.refine import Refiner, subset_of
from thesis.selection.scorer import Scorer, Subset

TREES = 8  # and so the most threads that the search can use
_FIRST_ROUND, _LONGEST_ROUND = 1024, 8192  # iterations, over all trees; each round doubles the total
_OLDEST = 50_000  # iterations after which a tree is replanted, which bounds memory
_CHALLENGERS = 4  # from each tree in each round: their rewards are too noisy to trust the best alone


class Ensemble:
    """The trees that search one target, and the best subset that they have found.

    Their feature f is column `columns[f]` of the user's table.
    """

    def __init__(
        self,
        problem: Problem,
        guide: Guide,
        columns: np.ndarray,
        parameters: Parameters,
        options: Options,
        m: int,
        seed: int,
    ) -> None:
        self.problem, self.guide, self.columns = problem, guide, columns
        self.searches = [GuidedSearch(problem, guide, parameters, options, m, seed * TREES + i) for i in range(TREES)]
        self.leader: Subset = ()
        self.reviewed = 0  # iterations at the end of the last whole round

    @property
    def iterations(self) -> int:
        return sum(search.iterations for search in self.searches)

    def run_round(
        self, until: int, clock: Clock, parallel_map: ParallelMap, tick: Callable[[], None]
    ) -> tuple[np.ndarray, float]:
        """Finish the round, or stop at `until` iterations in all. Returns the best columns, and the mean reward."""

        def work(search: GuidedSearch, share: int) -> None:
            while search.iterations < share and not (clock.due() and search.iterations):
                search.step(share)
                tick()

        end = self.reviewed + min(max(self.reviewed, _FIRST_ROUND), _LONGEST_ROUND)
        for search in self.searches:
            if self.iterations == self.reviewed and search.tree.used[tree.ITERATIONS] >= _OLDEST:
                search.replant()
        list(parallel_map(work, self.searches, self._shares(min(end, until))))
        best, reward = self._review(Refiner(Scorer(self.problem, self.guide, parallel_map), clock.late))
        if self.iterations == end:
            self.leader, self.reviewed = best, end
        return self.columns[list(best)], reward

    def _shares(self, goal: int) -> list[int]:
        """Each tree's iterations, as even as they can be: an interruption may have left some trees ahead."""

        def shares(level: int) -> list[int]:
            return [max(s.iterations, (level + TREES - 1 - i) // TREES) for i, s in enumerate(self.searches)]

        return shares(bisect_left(range(goal), goal, key=lambda level: sum(shares(level))))

    def _review(self, refiner: Refiner) -> tuple[Subset, float]:
        """Polish the best subset scored in this round, and keep it if it beats the leader."""
        challengers, rewards = [], []
        for search in self.searches:
            end = search.tree.used[tree.ITERATIONS]
            start = end - (search.iterations - self.reviewed // TREES)
            if end > start:
                rewards.append(search.tree.reward[start:end])
                challengers += [subset_of(search.tree.subset(start + i)) for i in top(rewards[-1], _CHALLENGERS)]
        if not challengers:
            return self.leader, np.nan
        if not self.reviewed:
            challengers += refiner.survivors()
        found = refiner.polish(refiner.best(challengers))
        return refiner.best([self.leader, found]) if self.leader else found, float(np.concatenate(rewards).mean())
