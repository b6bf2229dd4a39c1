"""The selector's search, run on the rows of one region."""

import numpy as np

from thesis.tools.core import inputs
from thesis.tools.core.budget import Budget, spending
from thesis.tools.core.dataset import make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.ordering import joined
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split, make_splits
from thesis.tools.local.growth import Ranking
from thesis.tools.selection import checkpoints
from thesis.tools.selection.pipeline import select
from thesis.tools.selection.proposers import PROPOSERS, tree_search
from thesis.tools.selection.request import FitRequest

_SHARE = 0.4  # of the time that is left, for one search


class Searches:
    """The data set and the folds of all rows. `notices` and `beats_chance` are those of the first search."""

    def __init__(self, data: inputs.Inputs, request: FitRequest, task: str, seed: int, budget: Budget) -> None:
        self.data, self.request, self.seed, self.budget = data, request, seed, budget
        encoded = encode(data.table, budget.map)
        self.target = inputs.target(data.y, data.table.shape[0], task, encoded.ranks)
        self.dataset = make_dataset(data, encoded, self.target, seed, budget.map)
        self.cv = BoostedCV(self.dataset, make_splits(self.dataset, request.cv, data), budget)
        self.notices: list[str] = []
        self.beats_chance = False

    def ranking(self, rows: np.ndarray, read: list[int], splits: list[Split]) -> Ranking:
        whole, data, dataset = self.dataset, self.data, self.dataset
        request = self.request._replace(included=np.sort(whole.columns[read]), state=checkpoints.new_state(self.seed))
        # With a time limit the tree search would use all of it, and in a region it would cost as much again.
        proposers = [one for one in PROPOSERS if one is not tree_search]
        if is_first := len(rows) == len(whole.rows):
            request = request._replace(cv=[(whole.source[train], whole.source[test]) for train, test in splits])
            proposers = proposers if np.isfinite(self.budget.seconds) else list(PROPOSERS)
        else:
            groups = None if whole.groups is None else whole.groups[rows]
            data = data.take(whole.source[rows])._replace(groups=groups, sample_weight=whole.given_weight[rows])
            dataset = make_dataset(data, encode(data.table), self.target[whole.source[rows]], self.seed)
            request = request._replace(cv=[tuple(np.searchsorted(rows, part) for part in split) for split in splits])
        left = max(self.budget.seconds - self.budget.elapsed(), 1e-3)
        with spending(_SHARE * left) as budget:
            budget.map = self.budget.map
            found = select(dataset, data, request, proposers, budget)
        self.budget.cut_short |= budget.cut_short
        if is_first:
            self.notices, self.beats_chance = found.notices, found.discovery.beats_chance
        size = found.size if found.discovery.beats_chance else len(read)
        return Ranking([joined(read, whole.place[order]) for order in found.orders], size, found.scores[whole.columns])
