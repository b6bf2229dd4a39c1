"""A switch is a split after which some column matters on one side only.

A column's use in a row is what it takes off that row's held-out loss. Use is measured against the doubt that the other
columns leave, since no column can be of use where they make the class certain. A switch is sought where the use for
each unit of doubt fades.
"""

from typing import NamedTuple

import numpy as np

from thesis.tools.core.booster import Booster
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import Fold
from thesis.tools.core.numerics import TINY
from thesis.tools.local.cuts import ColumnCut, best_cut, least_rows
from thesis.tools.local.folds import SharedFolds
from thesis.tools.local.growth import RegionGrower
from thesis.tools.local.regions import Region, RegionSplit, cost_of
from thesis.tools.local.rules import SplitRule

_WATCHED = 12  # the use of so many of a subset's first columns is followed from row to row
_MODELLED = 2 * _WATCHED  # so many of its first columns are in the models by which use is measured
_SCANNED = 300  # a switch is sought on so many of the ranking's first columns
_FADED = 0.25  # a column is switched off on one side if its use there is below this share of that on the other
_LEAST_Z = 4.5  # a z-score that noise reaches once in 150,000 tries, and a scan makes some thousands that differ
_PLACING_ROUNDS = 2  # a threshold is moved so many times
_PLACING_TREES = 15  # of the quick models by which it is moved
_LEAST_CHANCE = 0.01  # no class is quite certain, so some doubt is always left
_LEAST_DOUBT = 1e-12  # of a row that is never held out, so that a sum of doubts can be divided by


class _Uses(NamedTuple):
    """How much each of some columns is needed in each row of a region."""

    columns: list[int]
    use: np.ndarray  # (rows, columns) what the column takes off the row's held-out loss
    doubt: np.ndarray  # (rows, columns) the variance that the other columns leave in the row's target


def propose_switch(grower: RegionGrower, region: Region) -> RegionSplit | None:
    """Scan for a cut across which a column's use fades, search both sides of it, and keep it if they bear it out."""
    dataset = grower.dataset
    subset = region.preferred.columns[: len(region.read) + _MODELLED]
    watched = [column for column in subset if column not in region.read][:_WATCHED]
    if not watched or len(region.rows) // 2 < least_rows(dataset):
        return None

    uses = _measure_uses(grower.folds, region, subset, watched)
    cut = _scan(dataset, region, uses)
    if cut is None or grower.budget.time_is_up():
        return None
    z_scores = _z_scores(watched, cut.column, cut.left_sums, cut.right_sums)
    z_scores = z_scores / np.sqrt(_inflations(dataset, region, uses))
    if np.abs(z_scores).max() < _LEAST_Z:
        return None

    is_category = cut.column in dataset.categories
    if is_category:
        rule = grower.rule_on(region, cut.column, loss_if_left=_leanings(uses, cut, z_scores))
    else:
        rule = _placed_rule(grower, region, cut, subset)
    if rule is None:
        return None
    split = grower.split(region, rule, is_switch=True)
    if split is None:
        return None
    stays_left = np.isin(region.rows, split.left.rows) == cut.goes_left
    if is_category and stays_left.mean() < 0.5:  # the rule has swapped the cut's sides
        z_scores = -z_scores
    if _switches_a_column_off(split, watched, z_scores) and _pays(grower, region, split):
        return split
    return None


def _measure_uses(folds: SharedFolds, region: Region, subset: list[int], watched: list[int]) -> _Uses:
    """Compare a model on the `subset` with those that each lack one of the `watched` columns."""
    cv = region.cv
    losses = folds.losses(cv, cv.score_columns(subset).predictions)
    uses = []
    doubts = []
    for column in watched:
        others = [other for other in subset if other != column]
        predictions = cv.score_columns(others).predictions
        uses.append(folds.losses(cv, predictions) - losses)
        if cv.dataset.regression:
            variances = np.ones_like(predictions)
        else:
            chances = predictions.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
            variances = chances * (1 - chances)
        doubts.append(folds.by_row(cv, variances))
    use = np.array(uses).T
    doubt = np.array(doubts).T + _LEAST_DOUBT
    return _Uses(watched, use, doubt)


def _scan(dataset: Dataset, region: Region, uses: _Uses) -> ColumnCut | None:
    """The cut with the most evidence that some of the watched columns matter on one side only."""

    def merits_of(column: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (_z_scores(uses.columns, column, left, right) ** 2).sum(axis=1)

    overall_rate = uses.use.sum(axis=0) / uses.doubt.sum(axis=0)
    excess = uses.use - uses.doubt * overall_rate
    return best_cut(
        region.cv.dataset,
        least_rows(dataset),
        columns=region.order[:_SCANNED],
        values=np.c_[uses.use, uses.doubt, excess**2],
        merits_of=merits_of,
        order_levels_by=excess / (excess.std(axis=0) + TINY),
    )


def _z_scores(watched: list[int], cut_column: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each watched column: above 0 if it matters on the left only, below 0 if on the right only, and otherwise 0.

    `left` and `right` are the sums of the values that `_scan` lays side by side, for one cut or for many.
    """
    use, doubt, squares = np.split(np.array([left, right]), 3, axis=-1)  # each has the two sides along its first axis
    rates = use / doubt
    pooled_variance = squares.sum(axis=0) / doubt.sum(axis=0)  # for each unit of doubt; no side is taken to have less
    rate_variances = np.maximum(squares, pooled_variance * doubt) / doubt**2
    z_scores = (rates[0] - rates[1]) / np.sqrt(rate_variances.sum(axis=0) + TINY)

    higher_rate = rates.max(axis=0)
    fades = (rates.min(axis=0) < _FADED * higher_rate) & (higher_rate > 0)
    is_another_column = np.array(watched) != cut_column
    return z_scores * (fades & is_another_column)


def _inflations(dataset: Dataset, region: Region, uses: _Uses) -> list[float]:
    """For each watched column, how many times dependence between the rows multiplies the variance of its use."""
    return [dataset.inflation((use - use.mean())[:, None], region.rows) for use in uses.use.T]


def _leanings(uses: _Uses, cut: ColumnCut, z_scores: np.ndarray) -> np.ndarray:
    """For each row, how much more its use of the switched columns is like the right side's than like the left's."""
    rates = [uses.use[side].sum(axis=0) / uses.doubt[side].sum(axis=0) for side in (cut.goes_left, ~cut.goes_left)]
    excess = uses.use - uses.doubt * np.mean(rates, axis=0)
    return -(excess * z_scores).sum(axis=1)


def _placed_rule(grower: RegionGrower, region: Region, cut: ColumnCut, subset: list[int]) -> SplitRule | None:
    """Move a cut to where a model of the rows on one side stops beating a model of those on the other."""
    columns = [column for column in subset if column != cut.column]
    goes_left = cut.goes_left
    placed = None
    for _ in range(_PLACING_ROUNDS):
        left_losses = _losses_of_side_model(grower.folds, region, np.flatnonzero(goes_left), columns)
        right_losses = _losses_of_side_model(grower.folds, region, np.flatnonzero(~goes_left), columns)
        rule = grower.rule_on(region, cut.column, loss_if_left=left_losses - right_losses)
        if rule is None:
            break
        moved = grower.goes_left(region, rule)
        if moved is None:
            break
        placed = rule
        goes_left = moved
    return placed


def _losses_of_side_model(folds: SharedFolds, region: Region, side: np.ndarray, columns: list[int]) -> np.ndarray:
    """The held-out loss in each of a region's rows, of a model that learns from the rows of one `side` alone."""
    predictions = []
    for fold in region.cv.folds:
        train = np.intersect1d(fold.train, side)
        if len(train) == 0:
            train = fold.train
        booster = Booster(Fold(region.cv.dataset, train, fold.test), columns, terms=[])
        predictions.append(booster.grow(_PLACING_TREES))
    return folds.losses(region.cv, np.concatenate(predictions))


def _switches_a_column_off(split: RegionSplit, watched: list[int], z_scores: np.ndarray) -> bool:
    """Whether the searches of the two sides agree with the scan, for some column, that only one side needs it."""
    for column, z_score in zip(watched, z_scores, strict=True):
        if abs(z_score) >= _LEAST_Z:
            on_side = split.left if z_score > 0 else split.right
            off_side = split.right if z_score > 0 else split.left
            if column in on_side.preferred.columns and _is_useless(off_side, column):
                return True
    return False


def _is_useless(region: Region, column: int) -> bool:
    """A search may leave out a column that matters little, so it must also show no gain when it is added."""
    if column in region.preferred.columns:
        return False
    without = region.cv.score_columns(region.preferred.columns)
    added = region.cv.score_columns([*region.preferred.columns, column])
    return added.score - without.score <= region.cv.standard_error(added, without)


def _pays(grower: RegionGrower, region: Region, split: RegionSplit) -> bool:
    """Whether held-out rows gain from a split, or do as well with it at a lower cost."""

    def mean_cost(part: Region) -> float:
        return cost_of(grower.costs, part.read, part.preferred.columns) * part.share

    gains = (region.preferred.losses - split.left.preferred.losses - split.right.preferred.losses)[region.rows]
    standard_error = np.linalg.norm(gains)
    if mean_cost(split.left) + mean_cost(split.right) < mean_cost(region):
        tolerance = grower.folds.cv.tolerance(1 - region.preferred.losses.sum())
        return gains.sum() >= -tolerance - standard_error
    return gains.sum() >= standard_error
