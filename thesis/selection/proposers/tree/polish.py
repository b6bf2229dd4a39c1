"""From the subsets that the trees scored best to one that no single change improves."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from thesis.compute.neighbours import make_workspace
from thesis.compute.simd import padded
from thesis.core.budget import Budget
from thesis.core.ordering import interleave_classes, top
from thesis.core.screen import Group
from thesis.core.terms import LARGEST
from thesis.selection.proposers.tree.lookahead import Assessment, assess, correlation, new_assessment
from thesis.selection.proposers.tree.problem import Problem

_QUERIES = 1024  # the same rows for every subset, which give a correlation to about 0.04
_ADDITIONS = 6  # that are tried, best first by the look-ahead
_FLOOR = 0.05  # added to the unexplained share, whose logarithm would otherwise magnify noise near 0


def _group(features: Iterable[int]) -> Group:
    return tuple(sorted(set(map(int, features))))


def polished(problem: Problem, subsets: list[np.ndarray], budget: Budget) -> Group:
    """Take the best of `subsets`, and drop, add or swap one feature at a time while that helps."""
    features, queries = len(problem.cap), interleave_classes(problem.label)[:_QUERIES]
    sizes = np.bincount(problem.label)
    effective_rows = min(len(sizes) ** 2 / (1 / np.maximum(sizes, 1)).sum(), len(queries))

    def assessed(subset: Group, valued: int) -> Assessment:
        found, rows = new_assessment(problem, padded(len(queries))), np.resize(queries, padded(len(queries)))
        assess(problem, make_workspace(problem.points), found, np.array(subset, np.int64), rows, 0, valued)
        return found

    def gains(subset: Group) -> np.ndarray:
        return assessed(subset, features).contrast / problem.spread

    @cache
    def merit(subset: Group) -> float:
        """The gain in log-likelihood, less the cost of naming the features. Neighbours pair up, so rows count half."""
        score = correlation(assessed(subset, 0).products[: len(queries)]) ** 2
        return round(-effective_rows / 4 * math.log(1 + _FLOOR - score) - len(subset) * math.log(features), 6)

    def best(candidates: list[Group]) -> Group:
        return candidates[int(np.argmax(list(budget.map(merit, candidates))))]

    subset = best([_group(subset) for subset in subsets])
    while not budget.is_overdue():
        core = best([_group(set(subset) - {f}) for f in subset]) if len(subset) > 1 else subset
        moved = best([subset, core])
        for base in (subset, core):
            if moved == subset and len(base) < min(LARGEST, features):
                moved = best([subset, *(_group((*base, f)) for f in top(gains(base), _ADDITIONS, base))])
        if moved == subset:
            break
        subset = moved
    return subset
