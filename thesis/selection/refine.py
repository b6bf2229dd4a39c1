"""From the subsets that the trees scored best to one that no single change improves."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from thesis.selection.ordering import top
from thesis.selection.scorer import Scorer, Subset
from thesis.selection.terms import LARGEST

_HEATS = ((256, 6), (768, 3))  # rows on which candidates are scored, and how many go on
_PROPOSALS = 6  # additions tried: as many as survive the first heat
_MOST_ELIMINATED = 128  # features; in more, the nearest rows are hardly nearer than any others
_FLOOR = 0.05  # added to the unexplained share, whose logarithm would otherwise magnify noise near 0


def subset_of(features: Iterable[int]) -> Subset:
    return tuple(sorted(set(map(int, features))))


class Refiner:
    """Local search on careful scores, which ends early once `hurry()` is true."""

    def __init__(self, scorer: Scorer, hurry: Callable[[], bool]) -> None:
        self.scorer, self.hurry = scorer, hurry
        self.features = len(scorer.guide.cap)
        sizes = np.diff(scorer.problem.classes.start)
        self.effective_rows = min(len(sizes) ** 2 / (1 / sizes).sum(), scorer.rows)

    def merits(self, subsets: list[Subset], *rows: int) -> np.ndarray:
        """The nats that each subset saves in describing the target, less the nats that name its features."""
        half = self.effective_rows / 4  # neighbours come in pairs, so rows count half
        return np.array([
            round(-half * math.log(1 + _FLOOR - score) - len(subset) * math.log(self.features), 6)
            for subset, score in zip(subsets, self.scorer.scores(subsets, *rows), strict=True)
        ])  # fmt: skip

    def best(self, subsets: list[Subset]) -> Subset:
        """Race: all run on a few rows, and only the finalists on all of them."""
        subsets = list(dict.fromkeys(subsets))
        for rows, places in _HEATS:
            if len(subsets) > places and self.scorer.rows > 2 * rows:
                subsets = [subsets[i] for i in top(self.merits(subsets, rows), places)]
        return subsets[int(np.argmax(self.merits(subsets)))]

    def survivors(self) -> list[Subset]:
        """The best few features, after dropping again and again the quarter that neighbours find least useful.

        That is TuRF (Moore and White, 2007). In a narrow table it sees parities too large to be stumbled on.
        """
        order = list(range(self.features)) if self.features <= _MOST_ELIMINATED else []
        while len(order) > LARGEST and not self.hurry():
            gains = self.scorer.gains(subset_of(order))
            order = sorted(order, key=lambda f: -gains[f])[: max(LARGEST, len(order) * 3 // 4)]
        return [subset_of(order[:size]) for size in range(2, min(len(order), LARGEST) + 1)]

    def polish(self, subset: Subset) -> Subset:
        """Drop, add or swap one feature at a time, while that helps."""
        while not self.hurry():
            smaller = [tuple(g for g in subset if g != f) for f in subset if len(subset) > 1]
            core = self.best(smaller) if smaller else subset
            moved = self.best([subset, core])
            for base in (subset, core):
                if moved == subset and len(base) < min(LARGEST, self.features) and not self.hurry():
                    proposals = top(self.scorer.gains(base), _PROPOSALS, base)
                    moved = self.best([subset, self.best([subset_of((*base, f)) for f in proposals])])
            if moved == subset:
                break
            subset = moved
        return subset
