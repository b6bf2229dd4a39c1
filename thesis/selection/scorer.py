"""Careful scores of subsets, on the same rows for all, to settle what the search's noisy rewards suggest."""

import threading

import numpy as np

from thesis.compute import neighbours
from thesis.compute.simd import padded
from thesis.selection.clock import ParallelMap
from thesis.selection.guide import Assessment, Guide, assess, correlation, new_assessment
from thesis.selection.ordering import in_turns
from thesis.selection.problem import Problem

Subset = tuple[int, ...]
_MOST_QUERIES = 2048  # a correlation is then known to about 0.03
_GAIN_QUERIES = 1024


class Scorer:
    def __init__(self, problem: Problem, guide: Guide, parallel_map: ParallelMap) -> None:
        self.problem, self.guide, self.parallel_map = problem, guide, parallel_map
        order = in_turns(problem.label)[:_MOST_QUERIES]
        self.rows = len(order)
        self._queries = np.resize(order, padded(len(order)))
        self._known: dict[tuple[Subset, int], float] = {}
        self._local = threading.local()

    def _assess(self, subset: Subset, rows: int, features: int) -> Assessment:
        problem = self.problem
        if not hasattr(self._local, "scratch"):
            self._local.scratch = neighbours.make_workspace(problem.points), new_assessment(problem, _MOST_QUERIES)
        work, found = self._local.scratch
        assess(problem, self.guide, work, found, np.array(subset, np.int64), self._queries[: padded(rows)], 0, features)
        return found

    def scores(self, subsets: list[Subset], rows: int = _MOST_QUERIES) -> list[float]:
        """The squared correlation between the target and its prediction by each subset's neighbours."""
        rows = min(rows, self.rows)

        def score(subset: Subset) -> float:
            return correlation(self._assess(subset, rows, 0).terms[:rows]) ** 2

        new = [subset for subset in dict.fromkeys(subsets) if (subset, rows) not in self._known]
        self._known.update(zip([(subset, rows) for subset in new], self.parallel_map(score, new), strict=True))
        return [self._known[subset, rows] for subset in subsets]

    def gains(self, subset: Subset) -> np.ndarray:
        """For each feature, the evidence that it adds to the subset, up to a factor."""
        spread = self.guide.spread
        return self._assess(subset, min(_GAIN_QUERIES, self.rows), len(spread)).contrast / spread
