"""The guided search: several trees that run in rounds, and share their best subset between rounds.

The number of trees and the ends of the rounds are fixed, so threads and interruptions change no result.
"""

import time
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from thesis.fuse import tree
from thesis.fuse.parameters import Parameters
from thesis.selection.guided import GuidedSearch, Options
from thesis.selection.prepare import Prepared
from thesis.selection.refine import Outcome, Refiner, subset_of, top
from thesis.selection.scorer import MOST_QUERIES, Scorer, Subset

TREES = 8
_FIRST_ROUND, _LONGEST_ROUND = 256, 32_768  # iterations, over all trees; each round doubles the total
_OLDEST = 50_000  # iterations after which a tree is replanted, which bounds memory
_CHALLENGERS = 4  # from each tree in each round
_FAVOURITES = 32


class Stages(NamedTuple):
    """What the ablation turns off, beside the options in `Options`."""

    prior: bool = True
    racing: bool = True
    polish: bool = True


class Clock:
    """When to stop. The search ends first; `late` says that even the closing work must be cut short."""

    def __init__(self, seconds: float | None) -> None:
        self.started, self.seconds = time.perf_counter(), np.inf if seconds is None else seconds

    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def interrupt(self) -> None:
        self.seconds = min(self.seconds, self.elapsed())

    def due(self) -> bool:
        return self.elapsed() >= self.seconds - min(0.25 * self.seconds, 0.3)

    def late(self) -> bool:
        return self.elapsed() >= self.seconds + 0.3


class Ensemble:
    """The trees of one fit, and the best subset that they have found."""

    def __init__(
        self, data: Prepared, parameters: Parameters, options: Options, m: int, seed: int, stages: Stages
    ) -> None:
        self.data, self.stages = data, stages
        self.searches = [
            GuidedSearch(data.problem, data.guide, parameters, options, m, seed * TREES + i) for i in range(TREES)
        ]
        self.prior: np.ndarray | None = None
        self.leader: Subset = ()
        self.reviewed = 0  # iterations at the end of the last round
        self.history: list[dict[str, float]] = []

    @property
    def iterations(self) -> int:
        return sum(search.iterations for search in self.searches)

    def run(
        self,
        until: int,
        wanted: int,
        clock: Clock,
        parallel_map: Callable[..., Iterator[Any]],
        tick: Callable[[], None],
    ) -> tuple[Outcome, list[dict[str, float]]]:
        """Search up to `until` iterations in all, and rank. Also returns the history, last part-round included."""
        scorer = Scorer(self.data, parallel_map)
        if self.prior is None and not clock.due():
            self.prior = self._fast_start(scorer) if self.stages.prior else np.zeros(len(self.data.effect))
        prior = self.data.effect if self.prior is None else self.prior
        refiner = Refiner(scorer, prior, clock.late, self.stages.racing)
        favourites = np.array(top(prior, _FAVOURITES) if self.stages.prior else [], np.int64)

        def work(search: GuidedSearch, share: int) -> None:
            while search.iterations < share and not (clock.due() and search.iterations):
                search.step(share)
                tick()

        while True:
            end = self.reviewed + min(max(self.reviewed, _FIRST_ROUND), _LONGEST_ROUND)
            for search in self.searches:
                search.guide = self.data.guide._replace(leader=np.array(self.leader, np.int64), favourites=favourites)
                if self.iterations == self.reviewed and search.tree.used[tree.ITERATIONS] >= _OLDEST:
                    search.replant()
            list(parallel_map(work, self.searches, self._shares(min(end, until))))
            best, entry = self._review(refiner)
            history = [*self.history, entry] if self.iterations > self.reviewed else self.history
            if self.iterations == end:
                self.leader, self.reviewed, self.history = best, end, history
            if self.iterations >= until or clock.due():
                return refiner.outcome(best, wanted), history

    def _shares(self, goal: int) -> list[int]:
        """Each tree's iterations, as even as they can be: an interruption may have left some trees ahead."""

        def shares(level: int) -> list[int]:
            return [max(s.iterations, (level + TREES - 1 - i) // TREES) for i, s in enumerate(self.searches)]

        return shares(bisect_left(range(goal), goal, key=lambda level: sum(shares(level))))

    def _fast_start(self, scorer: Scorer) -> np.ndarray:
        """Each feature's effect alone, or among neighbours in all columns, or in the most promising ones."""
        prior = np.maximum(self.data.effect, scorer.gains(range(len(self.data.effect)), MOST_QUERIES))
        return np.maximum(prior, scorer.gains(subset_of(top(prior, 16))))

    def _review(self, refiner: Refiner) -> tuple[Subset, dict[str, float]]:
        """Polish the best subset scored in this round, and keep it if it beats the leader."""
        challengers, rewards = [], []
        for search in self.searches:
            end = search.tree.used[tree.ITERATIONS]
            start = end - (search.iterations - self.reviewed // TREES)
            if end > start:
                rewards.append(search.tree.reward[start:end])
                challengers += [subset_of(search.tree.subset(start + i)) for i in top(rewards[-1], _CHALLENGERS)]
        best = self.leader
        if challengers:
            found = refiner.best(challengers)
            if not best and self.stages.prior:
                prefixes = [subset_of([*refiner.forced, *top(-refiner.cost, 2**power)]) for power in range(5)]
                found = refiner.best([found, *prefixes])
            found = refiner.polish(found) if self.stages.polish else found
            best = refiner.better(best, found) if best else found
        mean = float(np.concatenate(rewards).mean()) if rewards else np.nan
        score = refiner.scorer.scores([best])[0].explained
        return best, {"iteration": self.iterations, "mean_reward": mean, "score": score, "size": len(best)}
