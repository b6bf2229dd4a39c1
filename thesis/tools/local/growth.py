"""How a region is searched, scored and split. Where to split it is for `switches` and `savings` to propose."""

from collections.abc import Callable, Sequence

import numpy as np

from thesis.common import schema
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split
from thesis.tools.local.bargains import add_bargains, add_extensions, add_leftovers, add_replacements
from thesis.tools.local.cuts import held_out_level_means, least_rows
from thesis.tools.local.evidence import columns_with_evidence
from thesis.tools.local.folds import SharedFolds, half_balanced
from thesis.tools.local.regions import Region, RegionSplit, ScoredSubset, cost_of
from thesis.tools.local.rules import RuleSide, SplitRule, rule_on_levels, rule_on_numbers
from thesis.tools.local.searches import RegionRanking, RegionSearch

_MOST_SPLITS = 7  # of each kind: eight regions are about as many as a person will read
_EXTRA_COLUMNS = (*range(9), 11, 16, 23, 32, 64, 128)  # in the subsets that are scored, beyond those already read
# To be rounder, a threshold may give up this share of a region's loss, or one row's loss if that is more.
_ROUNDING = 0.001
_LEAST_KEPT = 0.8  # of what a rule on a category gains must remain when other rows decide where each level goes


class RegionGrower:
    """Makes the regions of one fit. `costs` go by the data set's columns. Each new region calls `on_progress`."""

    def __init__(
        self, search: RegionSearch, costs: np.ndarray, limit: float, on_progress: Callable[[], object]
    ) -> None:
        self.search = search
        self.costs = costs
        self.limit = limit
        self.costs_differ = np.ptp(costs) > 0
        self.weighs_costs = self.costs_differ or np.isfinite(limit)
        self.on_progress = on_progress
        self.budget = search.budget
        # Balanced classes show a switch best, so they stay where nothing has to be bought.
        self.folds = SharedFolds(half_balanced(search.cv) if self.weighs_costs else search.cv)
        self.dataset = self.folds.cv.dataset
        self.row_shares = self.dataset.given_weight / self.dataset.given_weight.sum()

    def root(self) -> Region:
        """The region of all rows, which reads the included columns."""
        included = self.dataset.place[self.search.request.included].tolist()
        return self._region(np.arange(len(self.dataset.rows)), included, self.limit, inherited=[], quick=False)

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
        """The best rule on one column, given what each of the region's rows loses by going left.

        On a category, the two sides may come out the other way round.
        """
        place = int(self.dataset.columns[column])
        values = schema.column_of(self.search.data.table, place)
        region_values = values.iloc[self.dataset.source[region.rows]]
        if column in self.dataset.categories:
            holds = _holds_for_other_rows(region.cv.dataset, column, loss_if_left)
            return rule_on_levels(place, region_values, loss_if_left) if holds else None
        loss = region.preferred.losses[region.rows].sum()
        slack = loss * max(_ROUNDING, 1 / len(region.rows))
        return rule_on_numbers(place, schema.type_of(values), region_values, loss_if_left, slack)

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
        if is_switch and np.isfinite(self.limit):
            add_leftovers(region, [left, right], self.folds)
        return RegionSplit(left, right, is_switch)

    def _child(self, parent: Region, rows: np.ndarray, side: RuleSide, is_switch: bool) -> Region:
        """Only a switch changes the causes. After any other split a quick ranking will do, and the model is shared."""
        read = without_repeats(parent.read, [self.dataset.place[side.rule.column]])
        read_cost = cost_of(self.costs, read)
        allowance = read_cost + (parent.allowance - read_cost) * parent.share / self.row_shares[rows].sum()
        child = self._region(rows, read, allowance, inherited=parent.subsets, quick=not is_switch)
        child.parent = parent
        child.path = [*parent.path, side]
        return child

    def _region(
        self, rows: np.ndarray, read: list[int], allowance: float, inherited: Sequence[ScoredSubset], quick: bool
    ) -> Region:
        """Rank the columns on some rows, with the selector or, if `quick`, by the gains of boosted trees."""
        cv = self.folds.region_cv(rows, read)
        if quick or np.ptp(self.dataset.target[rows]) == 0:  # the selector refuses a constant target
            ranking = _ranking_by_gain(cv, read, inherited)
            largest = min(len(ranking.order), max([len(read), *(len(subset.columns) for subset in inherited)]))
        else:
            ranking = self.search.ranking(rows, read, _splits(rows, cv))
            largest = ranking.size

        by_size = self._leading_subsets(rows, cv, ranking, len(read), largest)
        region = Region(
            rows=rows,
            share=self.row_shares[rows].sum(),
            read=read,
            order=ranking.order,
            subsets=[*inherited, *by_size.values()],
            preferred=by_size[ranking.size],
            cv=cv,
            is_searched=not quick,
            allowance=allowance,
        )
        if self.weighs_costs and not quick:
            add_extensions(region, self.costs, self.folds)
            region.subsets += self._without_the_dearest(region)
            add_replacements(region, [by_size[size] for size in sorted(by_size)], self.costs, self.folds)
        if self.costs_differ:
            add_bargains(region, self.costs, self.folds)
        self.on_progress()
        return region

    def _without_the_dearest(self, region: Region) -> list[ScoredSubset]:
        """If the search chose a column beyond the allowance, search again: it may hide columns that act together."""
        columns = range(len(self.costs))
        if all(region.can_afford(self.costs, [column]) for column in region.preferred.columns):
            return []
        too_dear = [column for column in columns if not region.can_afford(self.costs, [column])]
        if len(columns) - len(too_dear) - len(region.read) < 2 or self.budget.time_is_up():
            return []
        ranking = self.search.ranking(region.rows, region.read, _splits(region.rows, region.cv), too_dear)
        return list(self._leading_subsets(region.rows, region.cv, ranking, len(region.read), ranking.size).values())

    def _leading_subsets(
        self, rows: np.ndarray, cv: BoostedCV, ranking: RegionRanking, n_read: int, largest: int
    ) -> dict[int, ScoredSubset]:
        """The first columns of a ranking, by their number: as many as it chose, and up to `largest` as time allows."""
        fold_orders = ranking.fold_orders
        if len(fold_orders) != len(cv.folds):
            fold_orders = [ranking.order] * len(cv.folds)

        def scored(size: int) -> ScoredSubset:
            result = cv.score([order[:size] for order in fold_orders])
            return self.folds.scored(rows, cv, ranking.order[:size], result)

        by_size = {ranking.size: scored(ranking.size)}
        for extra in _EXTRA_COLUMNS:
            size = n_read + extra
            if size > largest or (extra > 0 and self.budget.time_is_up()):
                break
            by_size[size] = scored(size)
        return by_size


def _splits(rows: np.ndarray, cv: BoostedCV) -> list[Split]:
    """A region's folds, by the rows of the whole data set."""
    return [(rows[fold.train], rows[fold.test]) for fold in cv.folds]


def _holds_for_other_rows(dataset: Dataset, column: int, loss_if_left: np.ndarray) -> bool:
    """Whether parting a category's levels gains nearly as much in rows that had no say in where their level goes.

    Otherwise the rule has learned its rows by heart, and nothing that is then measured on its sides would hold.
    """
    unsplit_loss = min(loss_if_left.sum(), 0)
    own_loss = np.bincount(dataset.categories[column], loss_if_left).clip(max=0).sum()
    others_say = held_out_level_means(dataset, column, loss_if_left[:, None])[:, 0]
    held_out_loss = loss_if_left[others_say < 0].sum()
    return unsplit_loss - held_out_loss > _LEAST_KEPT * (unsplit_loss - own_loss)


def _ranking_by_gain(cv: BoostedCV, read: list[int], inherited: Sequence[ScoredSubset]) -> RegionRanking:
    """The columns that matter above a region or show evidence in it, by what their splits gain in boosted trees.

    It chooses none beyond those already read.
    """
    known = without_repeats(read, *(subset.columns for subset in inherited))
    columns = np.sort(without_repeats(known, columns_with_evidence(cv, read)))

    def order_by(gains: np.ndarray) -> list[int]:
        return without_repeats(read, columns[np.argsort(-gains[columns], kind="stable")])

    fold_gains = cv.score_columns(columns.tolist()).gains
    return RegionRanking(
        fold_orders=[order_by(gains) for gains in fold_gains],
        order=order_by(np.asarray(sum(fold_gains))),
        size=len(read),
    )
