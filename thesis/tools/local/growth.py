"""How a region is searched, scored and split. Where to split it is for `switches` and `savings` to propose."""

from collections.abc import Callable, Sequence

import numpy as np

from thesis.common import schema
from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.local.bargains import add_bargains
from thesis.tools.local.cuts import least_rows
from thesis.tools.local.folds import SharedFolds
from thesis.tools.local.regions import Region, RegionSplit, ScoredSubset
from thesis.tools.local.rules import RuleSide, SplitRule, best_rule
from thesis.tools.local.searches import RegionRanking, RegionSearch

_MOST_SPLITS = 7  # of each kind: eight regions are about as many as a person will read
_EXTRA_COLUMNS = (*range(9), 11, 16, 23, 32, 64, 128)  # in the subsets that are scored, beyond those already read
# To be rounder, a threshold may give up this share of a region's loss, or one row's loss if that is more.
_ROUNDING = 0.001


class RegionGrower:
    """Makes the regions of one fit. `costs` go by the data set's columns. Each new region calls `on_progress`."""

    def __init__(self, search: RegionSearch, costs: np.ndarray, on_progress: Callable[[], object]) -> None:
        self.search = search
        self.costs = costs
        self.on_progress = on_progress
        self.dataset = search.dataset
        self.budget = search.budget
        self.folds = SharedFolds(search.cv)
        self.row_shares = self.dataset.given_weight / self.dataset.given_weight.sum()

    def root(self) -> Region:
        """The region of all rows, which reads the included columns."""
        included = self.dataset.place[self.search.request.included].tolist()
        return self._region(np.arange(len(self.dataset.rows)), included, inherited=[], quick=False)

    def grow(self, root: Region, propose: Callable[[Region], RegionSplit | None]) -> None:
        """Ask for a split of the largest region that has not been tried, again and again."""
        waiting = list(root.with_descendants())
        n_splits = 0
        while waiting and n_splits < _MOST_SPLITS and not self.budget.time_is_up():
            largest = max(waiting, key=lambda region: len(region.rows))
            waiting.remove(largest)
            split = propose(largest)
            if split is not None:
                largest.splits.append(split)
                waiting += [split.left, split.right]
                n_splits += 1

    def rule_on(self, region: Region, column: int, loss_if_left: np.ndarray) -> SplitRule | None:
        """The best rule on one column, given what each of the region's rows loses by going left."""
        place = int(self.dataset.columns[column])
        values = schema.column_of(self.search.data.table, place)
        region_values = values.iloc[self.dataset.source[region.rows]]
        loss = region.preferred.losses[region.rows].sum()
        slack = loss * max(_ROUNDING, 1 / len(region.rows))
        return best_rule(place, schema.type_of(values), region_values, loss_if_left, slack)

    def goes_left(self, region: Region, rule: SplitRule) -> np.ndarray | None:
        """Which of a region's rows a rule sends left; or None if a side would be too small to be cross-validated."""
        values = schema.column_of(self.search.data.table, rule.column)
        left = rule.goes_left(values.iloc[self.dataset.source[region.rows]])
        for rows in (region.rows[left], region.rows[~left]):
            if len(rows) < least_rows(self.dataset) or not self.folds.within(rows):
                return None
        return left

    def split(self, region: Region, rule: SplitRule, is_switch: bool) -> RegionSplit | None:
        """Search and score both sides of a rule, unless one would be too small."""
        goes_left = self.goes_left(region, rule)
        if goes_left is None:
            return None
        left = self._child(region, region.rows[goes_left], RuleSide(rule, left=True), is_switch)
        right = self._child(region, region.rows[~goes_left], RuleSide(rule, left=False), is_switch)
        return RegionSplit(left, right, is_switch)

    def _child(self, parent: Region, rows: np.ndarray, side: RuleSide, is_switch: bool) -> Region:
        """Only a switch changes the causes. After any other split a quick ranking will do, and the model is shared."""
        read = without_repeats(parent.read, [self.dataset.place[side.rule.column]])
        child = self._region(rows, read, inherited=parent.subsets, quick=not is_switch)
        child.parent = parent
        child.path = [*parent.path, side]
        if not is_switch:
            child.model_rows = parent.model_rows
        return child

    def _region(self, rows: np.ndarray, read: list[int], inherited: Sequence[ScoredSubset], quick: bool) -> Region:
        """Rank all the columns on some rows, with the selector or, if `quick`, by the gains of boosted trees."""
        splits = self.folds.within(rows)
        cv = BoostedCV(self.dataset, splits, self.budget, read)
        if quick or np.ptp(self.dataset.target[rows]) == 0:  # the selector refuses a constant target
            ranking = _ranking_by_gain(cv, read)
        else:
            ranking = self.search.ranking(rows, read, splits)

        by_size = self._leading_subsets(cv, ranking, len(read), inherited)
        region = Region(
            rows=rows,
            share=self.row_shares[rows].sum(),
            read=read,
            order=ranking.order,
            subsets=[*inherited, *by_size.values()],
            preferred=by_size[ranking.size],
            cv=cv,
            model_rows=rows,
        )
        costs_differ = np.ptp(self.costs) > 0
        if costs_differ and not quick:
            add_bargains(region, ranking.scores, self.costs, self.folds)
        self.on_progress()
        return region

    def _leading_subsets(
        self, cv: BoostedCV, ranking: RegionRanking, n_read: int, inherited: Sequence[ScoredSubset]
    ) -> dict[int, ScoredSubset]:
        """The first columns of a ranking, by their number: as many as it chose, and other numbers as time allows.

        None is larger than both the chosen subset and every inherited one.
        """
        fold_orders = ranking.fold_orders
        if len(fold_orders) != len(cv.folds):
            fold_orders = [ranking.order] * len(cv.folds)

        def scored(size: int) -> ScoredSubset:
            result = cv.score([order[:size] for order in fold_orders])
            return ScoredSubset(ranking.order[:size], self.folds.losses(cv, result.predictions))

        largest = max([ranking.size, *(len(subset.columns) for subset in inherited)])
        by_size = {ranking.size: scored(ranking.size)}
        for extra in _EXTRA_COLUMNS:
            size = n_read + extra
            if size > largest or (extra > 0 and self.budget.time_is_up()):
                break
            by_size[size] = scored(size)
        return by_size


def _ranking_by_gain(cv: BoostedCV, read: list[int]) -> RegionRanking:
    """The columns by what their splits gain in boosted trees. It chooses none beyond those already read."""

    def order_by(gains: np.ndarray) -> list[int]:
        return without_repeats(read, np.argsort(-gains, kind="stable"))

    fold_gains = cv.score_columns(range(len(cv.dataset.columns))).gains
    total_gains = np.asarray(sum(fold_gains))
    return RegionRanking(
        fold_orders=[order_by(gains) for gains in fold_gains],
        order=order_by(total_gains),
        size=len(read),
        scores=np.sqrt(total_gains),
    )
