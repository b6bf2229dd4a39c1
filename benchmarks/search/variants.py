"""The consistent search with one of its changes undone, for the ablation."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from thesis.search.consistent import ADD, ConsistentSearch

OURS = "consistent"
VARIANTS = ("mean backed up", "no tolls", "adding only", "uniform moves", "g-RAVE moves", "unscaled", "no sweep")
ROUND_ROBIN = "round-robin"  # the sweep alone. The proof of convergence holds for it too, so it is the control


class Variant(ConsistentSearch):
    """`undone` is one of `VARIANTS`, `ROUND_ROBIN`, or `OURS` for the search as it is."""

    def __init__(self, undone: str, n_features: int, seed: int, exact: bool) -> None:
        self.undone = undone
        if undone == "adding only":
            self.kinds = (ADD,)
        if undone == "no sweep":
            self.forced = 2**62
        if undone == ROUND_ROBIN:
            self.forced = 1
        super().__init__(n_features, seed, exact)

    def follow(self, rewards: Callable[[np.ndarray], list[float]], until: int) -> Self:
        """Go on until so many iterations, with a function that scores the rows of an array of masks."""
        while len(masks := self.masks[len(self.rewards) :][: until - self.iterations]):
            self.tell(rewards(masks))
        return self

    def _sweep(self, order: list[int]) -> Iterator[bytes]:
        while self.undone == "no sweep" and not self.exact:  # spare turns then go to subsets already scored
            yield self.keys[self.generator.integers(len(self.keys))]
        yield from super()._sweep(order)

    def _priority(self, values: np.ndarray) -> np.ndarray:
        if self.undone == "mean backed up":  # over all the iterations that passed through a node
            tree, nodes = self.tree, self.scored["node"]
            starts, totals = tree.arm_start[nodes], np.r_[0, np.cumsum(tree.trials * tree.mean, dtype=float)]
            values = (totals[starts + tree.arm_count[nodes]] - totals[starts]) / tree.visits[nodes]
        return values if self.undone == "no tolls" else super()._priority(values)

    def _learn(self, rewards: np.ndarray) -> None:
        super()._learn(rewards)
        if self.undone == "unscaled":
            self.gains.scale = 1.0
        if self.undone == "uniform moves":
            self.gains.mean[:], self.gains.variance[:] = 0, 1
        if self.undone == "g-RAVE moves":
            scores = np.nan_to_num(self.scores - np.nanmean(self.scores))
            self.gains.mean, self.gains.variance[:] = scores / max(scores.std(), 1e-12), 1
