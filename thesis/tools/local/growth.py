"""The tree of regions. All share one data set and one set of folds, so their held-out losses can be compared."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from thesis.common import schema
from thesis.tools.core.booster import Booster
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import Fold
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.ordering import joined
from thesis.tools.core.scoring import BoostedCV, CVResult
from thesis.tools.core.splits import Split
from thesis.tools.local import proposals
from thesis.tools.local.rules import Rule, placed

MOST_SPLITS = 7  # of each kind: eight regions are about as many as a person will read
_SIZES = (*range(9), 11, 16, 23, 32, 64, 128)  # of the subsets that are scored, beyond the columns already read
_WATCHED = 12  # columns of a subset, the first, whose use is followed from row to row
_GATES = 300  # columns, the first of the ranking, on which a switch is sought
_EARLY = 3  # columns, the first, after which it may pay to stop reading
_SWITCH = 4.5  # a z-score that noise reaches once in 150,000 tries, and a scan makes some thousands that differ
_TREES = 15  # of the quick models by which a threshold is placed
_ROUNDS = 2  # of placing it
_ROUNDING = 0.001  # of a region's loss, or one row's, that a threshold may give up to be a rounder number
_BARGAINS = 8  # columns from the ranking, and as many by their evidence for the money, that a cheap order may use


class Ranking(NamedTuple):
    """What a search says of one region. Columns go by their number in the data set."""

    orders: list[list[int]]  # for each fold, and last for all the region's rows. The columns already read come first
    size: int
    scores: np.ndarray  # the evidence for each column


Search = Callable[[np.ndarray, list[int], list[Split]], Ranking]  # of some rows, given some columns, on some folds


class Option(NamedTuple):
    """A subset, as it was scored in a region or in one above it."""

    columns: list[int]
    losses: np.ndarray  # for each row of the data set, held out, as a share of the target's variance


@dataclass(eq=False)
class Region:
    rows: np.ndarray
    read: list[int]  # the included columns, and those of the rules that lead here
    order: list[int]
    options: list[Option]
    own: Option  # the one to take if cost is no object
    cv: BoostedCV
    regime: np.ndarray  # the rows that share its causes, and that its model learns from: all since the last switch
    above: "Region | None" = None
    branches: list["Branch"] = field(default_factory=list)


class Branch(NamedTuple):
    rule: Rule
    left: Region
    right: Region
    is_switch: bool  # whether some column matters on one side only; otherwise the split only saves cost


class Growth:
    """`costs` go by the data set's columns. `tick` is told of each region."""

    def __init__(
        self, data: Inputs, cv: BoostedCV, costs: np.ndarray, search: Search, tick: Callable[[], object]
    ) -> None:
        self.table, self.cv, self.costs, self.search, self.tick = data.table, cv, costs, search, tick
        self.dataset: Dataset = cv.dataset
        self.budget: Budget = cv.budget
        self.shares = self.dataset.given_weight / self.dataset.given_weight.sum()

    def cost(self, *subsets: Iterable[int]) -> float:
        return float(self.costs[joined(*subsets)].sum())

    def _folds(self, rows: np.ndarray) -> list[Split]:
        splits = [(np.intersect1d(fold.train, rows), np.intersect1d(fold.test, rows)) for fold in self.cv.folds]
        return [split for split in splits if len(split[0]) and len(split[1])]

    def _by_row(self, cv: BoostedCV, values: np.ndarray) -> np.ndarray:
        """From a value for each held-out row and output, on the scale of the losses."""
        return np.bincount(cv.rows, cv.weight * values.sum(axis=1), len(self.shares)) / self.cv.variance

    def _losses(self, cv: BoostedCV, result: CVResult) -> np.ndarray:
        return self._by_row(cv, (cv.outputs - result.predictions) ** 2)

    def region(self, rows: np.ndarray, read: list[int], above: Sequence[Option] = (), quick: bool = False) -> Region:
        """Search some rows among all the columns, with the selector or, if `quick`, by the gains of boosted trees."""
        cv = BoostedCV(self.dataset, self._folds(rows), self.budget, read)
        if quick or not np.ptp(self.dataset.target[rows]):
            gains = list(cv.score_columns(range(len(self.costs))).gains)
            orders = [joined(read, np.argsort(-own, kind="stable")) for own in [*gains, sum(gains)]]
            ranking = Ranking(orders, len(read), np.sqrt(sum(gains)))
        else:
            ranking = self.search(rows, read, self._folds(rows))
        (*orders, order), options = ranking.orders, dict[int, Option]()
        orders = orders if len(orders) == len(cv.folds) else [order] * len(cv.folds)
        most = max([ranking.size, *(len(option.columns) for option in above)])
        for size in [ranking.size, *(len(read) + more for more in _SIZES if len(read) + more <= min(most, len(order)))]:
            if not (options and size > len(read) and self.budget.time_is_up()):
                options[size] = Option(order[:size], self._losses(cv, cv.score([own[:size] for own in orders])))
        region = Region(rows, read, order, [*above, *options.values()], options[ranking.size], cv, rows)
        if np.ptp(self.costs) and not quick:
            self._add_bargains(region, ranking.scores)
        self.tick()
        return region

    def _add_bargains(self, region: Region, scores: np.ndarray) -> None:
        """Subsets that grow by the column that gains most for its cost. One that does as well for less is preferred."""
        cv, costs, chosen = region.cv, self.costs + 1e-3 * self.costs.mean(), region.read.copy()
        cheap = np.argsort(-(scores**2) / costs, kind="stable")[:_BARGAINS]
        promise = {f: np.inf for f in joined(region.order[: len(chosen) + _BARGAINS], cheap) if f not in chosen}
        own = cv.score_columns(region.own.columns)
        while promise and not self.budget.time_is_up():
            now, fresh = cv.score_columns(chosen).score, set()
            while (best := max(promise, key=promise.__getitem__)) not in fresh:  # gains seldom grow, so few are redone
                promise[best] = (cv.score_columns([*chosen, best]).score - now - cv.tolerance(now) / 2) / costs[best]
                fresh.add(best)
            if promise.pop(best) <= 0:
                return
            chosen = [*chosen, best]
            result = cv.score_columns(chosen)
            region.options.append(Option(chosen, self._losses(cv, result)))
            as_good = own.score - result.score <= cv.tolerance(own.score) + cv.standard_error(own, result)
            if as_good and self.cost(chosen) < self.cost(region.own.columns):
                region.own = region.options[-1]

    def _branch(self, region: Region, rule: Rule | None, is_switch: bool) -> Branch | None:
        if rule is None or (left := self._goes_left(region, rule)) is None:
            return None
        read = joined(region.read, [self.dataset.place[rule.column]])
        first, second = (self.region(region.rows[side], read, region.options, not is_switch) for side in (left, ~left))
        first.above = second.above = region
        if not is_switch:
            first.regime = second.regime = region.regime
        return Branch(rule, first, second, is_switch)

    def _goes_left(self, region: Region, rule: Rule) -> np.ndarray | None:
        """None if a side would be too small."""
        left = rule.goes_left(schema.column_of(self.table, rule.column).iloc[self.dataset.source[region.rows]])
        large = proposals.is_large(self.dataset, np.bincount(left, minlength=2)).all()
        return left if large and all(self._folds(region.rows[side]) for side in (left, ~left)) else None

    def _placed(self, region: Region, column: int, lean: np.ndarray) -> Rule | None:
        place = int(self.dataset.columns[column])
        values = schema.column_of(self.table, place)
        slack = region.own.losses[region.rows].sum() * max(_ROUNDING, 1 / len(region.rows))
        return placed(place, schema.type_of(values), values.iloc[self.dataset.source[region.rows]], lean, slack)

    def switch(self, region: Region) -> Branch | None:
        """A split after which a column is needed on one side only. Held-out rows must gain, or pay less for as much."""
        cv, rows, subset = region.cv, region.rows, region.own.columns[: len(region.read) + 2 * _WATCHED]
        used = [f for f in subset if f not in region.read][:_WATCHED]
        if not used or not proposals.is_large(self.dataset, np.array(len(rows) // 2)):
            return None
        full, uses, doubt = self._losses(cv, cv.score_columns(subset)), [], []
        for f in used:
            without = cv.score_columns([other for other in subset if other != f])
            chances = without.predictions.clip(0.01, 0.99)  # no class is quite certain
            uses.append(self._losses(cv, without) - full)
            doubt.append(
                self._by_row(cv, np.ones_like(chances) if self.dataset.regression else chances * (1 - chances))
            )
        uses, doubt = np.array(uses).T[rows], np.array(doubt).T[rows] + 1e-12
        cut = proposals.switch(self.dataset, rows, region.order[:_GATES], used, uses, doubt)
        if cut is None or self.budget.time_is_up():
            return None
        z = cut.detail / np.sqrt([self.dataset.inflation((own - own.mean())[:, None], rows) for own in uses.T])
        if np.abs(z).max() < _SWITCH:
            return None
        rule, left = None, cut.left
        for _ in range(_ROUNDS):
            others = [f for f in subset if f != cut.column]
            lean = self._extended(region, rows[left], others) - self._extended(region, rows[~left], others)
            if (better := self._placed(region, cut.column, lean)) and (
                sides := self._goes_left(region, better)
            ) is not None:
                rule, left = better, sides
        if (branch := self._branch(region, rule, True)) is None:
            return None
        halves = (branch.left, branch.right)
        kept = np.array([np.isin(used, side.own.columns) for side in halves]).astype(int)
        dropped = np.flatnonzero((np.abs(z) >= _SWITCH) & (kept[0] - kept[1] == np.sign(z)))
        is_off = any(self._is_useless(halves[int(z[k] > 0)], used[k]) for k in dropped)
        change = (region.own.losses - branch.left.own.losses - branch.right.own.losses)[rows]
        costs = [self.cost(one.read, one.own.columns) * self.shares[one.rows].sum() for one in (region, *halves)]
        allowed = -self.cv.tolerance(1 - region.own.losses.sum()) - np.linalg.norm(change)
        least = allowed if costs[1] + costs[2] < costs[0] else np.linalg.norm(change)
        return branch if is_off and change.sum() >= least else None

    def _is_useless(self, region: Region, column: int) -> bool:
        """A search may leave out a column that matters little. It is off only if adding it shows no gain either."""
        without, added = (region.cv.score_columns([*region.own.columns, *more]) for more in ([], [column]))
        gain, error = added.score - without.score, region.cv.standard_error(added, without)
        return gain <= error

    def _extended(self, region: Region, side: np.ndarray, columns: list[int]) -> np.ndarray:
        """The held-out loss in each of a region's rows, of a model that learns from one side alone."""
        splits = [(np.intersect1d(fold.train, side), fold.test) for fold in region.cv.folds]
        folds = [
            Fold(self.dataset, train if len(train) else own.train, test)
            for (train, test), own in zip(splits, region.cv.folds, strict=True)
        ]
        predictions = np.concatenate([Booster(fold, columns, []).grow(_TREES) for fold in folds])
        return self._by_row(region.cv, (region.cv.outputs - predictions) ** 2)[region.rows]

    def saving(self, region: Region, price: float) -> Branch | None:
        """A split after which one side may stop reading sooner, at this `price` of a unit of cost."""
        rows, options = region.rows, region.options
        gates = region.order[: len(region.read) + _EARLY]
        prices = {
            f: price * np.array([self.cost(option.columns, region.read, [f]) for option in options]) for f in gates
        }
        losses = np.array([option.losses[rows] for option in options]).T
        if (cut := proposals.saving(self.dataset, rows, prices, losses, self.shares[rows])) is None:
            return None
        return self._branch(region, self._placed(region, cut.column, np.where(cut.left, -1.0, 1.0)), False)

    def grow(self, root: Region, propose: Callable[[Region], Branch | None]) -> None:
        """Split the largest region that has not been tried, again and again."""
        waiting, splits = list(_regions(root)), 0
        while waiting and splits < MOST_SPLITS and not self.budget.time_is_up():
            region = waiting.pop(int(np.argmax([len(one.rows) for one in waiting])))
            if branch := propose(region):
                region.branches.append(branch)
                waiting, splits = [*waiting, branch.left, branch.right], splits + 1


def _regions(region: Region) -> Iterable[Region]:
    yield region
    for branch in region.branches:
        yield from (*_regions(branch.left), *_regions(branch.right))
