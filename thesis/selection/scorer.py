"""Careful scores of subsets, on the same rows for all, to settle what the search's noisy rewards suggest."""

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from thesis.compute import neighbours
from thesis.compute.simd import padded
from thesis.selection import guide
from thesis.selection.prepare import Prepared, in_turns

Subset = tuple[int, ...]
MOST_QUERIES = 4096
_PIECE = 512  # queries in one task


class Score(NamedTuple):
    explained: float  # the squared correlation between the target and its leave-one-out prediction
    error: float  # its standard error


class Scorer:
    def __init__(self, data: Prepared, parallel_map: Callable[..., Iterator[Any]]) -> None:
        self.data, self.parallel_map = data, parallel_map
        order = in_turns(data.problem.label)[:MOST_QUERIES]
        self.rows, self._queries = len(order), np.resize(order, padded(len(order)))
        self._known: dict[tuple[Subset, int], Score] = {}
        self._contrasts: dict[tuple[Subset, int], np.ndarray] = {}
        self._local = threading.local()

    def _assess(self, subset: Subset, queries: np.ndarray, features: int) -> tuple[guide.Assessment, int]:
        problem = self.data.problem
        if not hasattr(self._local, "scratch"):
            self._local.scratch = neighbours.make_workspace(problem.points), guide.new_assessment(problem, MOST_QUERIES)
        work, found = self._local.scratch
        chosen = np.array(subset, np.int64)
        return found, guide.assess(problem, self.data.guide, work, found, chosen, queries, 0, features)

    def scores(self, subsets: list[Subset], rows: int = MOST_QUERIES) -> list[Score]:
        rows = min(rows, self.rows)
        label, queries = (
            self.data.problem.label[self._queries[:rows]],
            self._queries[: padded(rows)],
        )
        weight = 1 / np.bincount(label)[label]
        weight /= weight.sum()

        def score(subset: Subset) -> Score:
            terms = self._assess(subset, queries, 0)[0].terms[:rows]
            return Score(*guide.explained(terms, weight))

        new = [subset for subset in dict.fromkeys(subsets) if (subset, rows) not in self._known]
        self._known.update(zip([(subset, rows) for subset in new], self.parallel_map(score, new), strict=True))
        return [self._known[subset, rows] for subset in subsets]

    def gains(self, subset: Iterable[int], rows: int = 1024) -> np.ndarray:
        """For each feature, the evidence that it adds to the subset, as a z-score."""
        subset, spread = tuple(subset), self.data.guide.spread

        def contrast(start: int) -> tuple[np.ndarray, int]:
            found, pairs = self._assess(subset, self._queries[start : start + _PIECE], len(spread))
            return found.contrast.copy(), pairs

        if (subset, rows) not in self._contrasts:
            sums, pairs = zip(*self.parallel_map(contrast, range(0, min(rows, self.rows), _PIECE)), strict=True)
            if len(self._contrasts) >= 64:
                self._contrasts.clear()
            # Two rows are often each other's neighbours, so a pair may be counted twice.
            self._contrasts[subset, rows] = np.sum(sums, axis=0) / (spread * np.sqrt(2 * max(sum(pairs), 1)))
        return self._contrasts[subset, rows]
