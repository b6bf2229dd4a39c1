"""The selector's search, run on the rows of one region."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thesis.tools.core.budget import Budget, fit_budget
from thesis.tools.core.dataset import Dataset, make_dataset
from thesis.tools.core.encoding import encode
from thesis.tools.core.identifiers import with_identifiers_found
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split, make_splits
from thesis.tools.core.task import read_target
from thesis.tools.selection import checkpoints
from thesis.tools.selection.pipeline import Selection, select
from thesis.tools.selection.proposers import PROPOSERS, Proposer
from thesis.tools.selection.proposers.tree import tree_search
from thesis.tools.selection.request import FitRequest

_TIME_SHARE = 0.4  # of the time that is left, for one search
_LEAST_SECONDS = 1e-3  # a search gets a share of at least this, even once the time has run out
# With a time limit the tree search would use all of it, and in a region it would cost as much as on all rows.
_QUICK_PROPOSERS = [proposer for proposer in PROPOSERS if proposer is not tree_search]


class RegionRanking(NamedTuple):
    """What a search says of one region. Columns go by their number in the data set."""

    fold_orders: list[list[int]]  # the columns, from the best, by the training rows of each fold
    order: list[int]  # the same by all the region's rows. In every order, the columns already read come first
    size: int  # the number of columns to keep


class RegionSearch:
    """Holds the data set and the folds of all rows. `notices` and `beats_chance` come from the search of all rows."""

    def __init__(self, data: Inputs, request: FitRequest, task: str, seed: int, budget: Budget) -> None:
        self.data = data = with_identifiers_found(data, request.included)
        self.request = request
        self.seed = seed
        self.budget = budget
        encoded = encode(data.table, budget.map, identifiers=data.identifiers)
        self.target = read_target(data, encoded, task, budget.map)
        self.dataset = make_dataset(data, encoded, self.target, seed, budget.map)
        self.cv = BoostedCV(self.dataset, make_splits(self.dataset, request.cv, data), budget)
        self.notices: list[str] = []
        self.beats_chance = False

    def ranking(
        self, rows: np.ndarray, read: list[int], splits: list[Split], hidden: Sequence[int] = ()
    ) -> RegionRanking:
        """Search some rows, on the given folds, for the columns to add to those `read`. It sees no `hidden` ones."""
        if len(rows) == len(self.dataset.rows) and not hidden:
            selection = self._select_in_all_rows(read, splits)
        else:
            selection = self._select_in_region(rows, read, splits, hidden)
        orders = [without_repeats(read, self.dataset.place[places]) for places in selection.orders]
        return RegionRanking(
            fold_orders=orders[:-1],
            order=orders[-1],
            size=selection.size if selection.discovery.beats_chance else len(read),
        )

    def _select_in_all_rows(self, read: list[int], splits: list[Split]) -> Selection:
        source = self.dataset.source
        table_splits = [(source[train], source[test]) for train, test in splits]
        proposers = _QUICK_PROPOSERS if np.isfinite(self.budget.seconds) else PROPOSERS
        selection = self._select(self.dataset, self.data, read, table_splits, proposers)
        self.notices = selection.notices
        self.beats_chance = selection.discovery.beats_chance
        return selection

    def _select_in_region(
        self, rows: np.ndarray, read: list[int], splits: list[Split], hidden: Sequence[int]
    ) -> Selection:
        """The region's rows become a table and a data set of their own, so that they are binned anew."""
        data = self.dataset.part_of(self.data, rows)
        data = data._replace(identifiers=(*data.identifiers, *self.dataset.columns[list(hidden)].tolist()))
        encoded = encode(data.table, identifiers=data.identifiers)
        dataset = make_dataset(data, encoded, self.dataset.target[rows], self.seed)
        table_splits = [(np.searchsorted(rows, train), np.searchsorted(rows, test)) for train, test in splits]
        return self._select(dataset, data, read, table_splits, _QUICK_PROPOSERS)

    def _select(
        self, dataset: Dataset, data: Inputs, read: list[int], splits: list[Split], proposers: Sequence[Proposer]
    ) -> Selection:
        """One run of the selector, with a clock of its own. `splits` go by the rows of `data`."""
        included = np.sort(self.dataset.columns[read])
        request = self.request._replace(included=included, cv=splits, state=checkpoints.new_state(self.seed))
        seconds_left = max(self.budget.seconds - self.budget.elapsed(), _LEAST_SECONDS)
        with fit_budget(_TIME_SHARE * seconds_left) as budget:
            budget.map = self.budget.map
            selection = select(dataset, data, request, proposers, budget)
        self.budget.cut_short |= budget.cut_short
        return selection
