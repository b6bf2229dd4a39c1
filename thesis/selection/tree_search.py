"""The tree searches of one selector, over all its warm starts: each searches what the earlier findings leave."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from thesis.fuse import tree
from thesis.fuse.parameters import Parameters
from thesis.selection.ensemble import Ensemble
from thesis.selection.guided import Options
from thesis.selection.prepare import prepare
from thesis.selection.sample import Sample

_MOST_COLUMNS = 4096  # the most promising. Among more, a group whose parts say nothing is not stumbled on

Branch = tuple[tuple[int, ...], int, float]  # a path, in which -1 means "stop", its visits and its mean reward


class Outline(NamedTuple):
    """The most visited part of some trees, in the user's columns."""

    path: np.ndarray
    branches: list[Branch]


def outline(trees: list[tree.Tree], columns: np.ndarray) -> Outline:
    index = np.append(columns, -1)  # the stopping feature is last
    branches = [(tuple(index[list(path)].tolist()), visits, mean) for path, visits, mean in tree.busiest(trees)]
    return Outline(columns[tree.most_visited_path(trees)], branches)


@dataclass
class TreeSearch:
    """All that a warm start needs besides the data. The rest of a fit is computed again from `seed`."""

    parameters: Parameters
    options: Options
    k: int | None
    m: int
    seed: int
    ensemble: Ensemble | None = None  # the search under way
    found: list[np.ndarray] = field(default_factory=list)  # the user's columns that ended each earlier search
    spent: int = 0  # iterations of the earlier searches
    first: Outline | None = None  # of the first of them
    history: list[dict[str, float]] = field(default_factory=list)  # an entry for each whole round

    @property
    def iterations(self) -> int:
        return self.spent + (self.ensemble.iterations if self.ensemble else 0)

    def current(self, sample: Sample, promising: list[int], target: Callable[[], np.ndarray]) -> Ensemble:
        """The search under way, or else a new one among the first of the `promising` columns."""
        if self.ensemble is None:
            columns = np.sort(promising[:_MOST_COLUMNS])
            problem, guide = prepare(sample, columns, target(), self.k)
            settings = self.parameters, self.options, self.m, self.seed + len(self.found)
            self.ensemble = Ensemble(problem, guide, sample.columns[columns], *settings)
        return self.ensemble

    def conclude(self, columns: np.ndarray) -> None:
        """End the search under way, which has found these columns."""
        self.first, self.spent = self.outline(), self.iterations
        self.found.append(columns)
        self.ensemble = None

    def outline(self) -> Outline | None:
        """Of the first search, or None if there was none."""
        if self.first or self.ensemble is None:
            return self.first
        return outline([search.tree for search in self.ensemble.searches], self.ensemble.columns)
