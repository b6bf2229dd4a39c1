"""Where columns differ in cost, subsets are also grown by the gain for the money, so a cheap one can stand in."""

import numpy as np

from thesis.tools.core.ordering import without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.local.folds import SharedFolds
from thesis.tools.local.regions import Region, ScoredSubset, cost_of

_CANDIDATES = 8  # columns from the top of the ranking, and as many again by their evidence for the money
_SURCHARGE = 1e-3  # this share of the mean cost is added to each price, so that none is 0


def add_bargains(region: Region, scores: np.ndarray, costs: np.ndarray, folds: SharedFolds) -> None:
    """Give a region the subsets that grow, one column at a time, by the column that gains most for its cost.

    `scores` is the evidence for each column. A subset that does as well as the search's for less becomes the
    preferred one.
    """
    cv = region.cv
    prices = costs + _SURCHARGE * costs.mean()
    value_for_money = dict.fromkeys(_candidates(region, scores, prices), np.inf)
    searched = cv.score_columns(region.preferred.columns)

    chosen = region.read
    while value_for_money and not cv.budget.time_is_up():
        column = _best_buy(cv, chosen, value_for_money, prices)
        if value_for_money.pop(column) <= 0:
            return
        chosen = [*chosen, column]
        result = cv.score_columns(chosen)
        subset = ScoredSubset(chosen, folds.losses(cv, result.predictions))
        region.subsets.append(subset)

        allowed_loss = cv.tolerance(searched.score) + cv.standard_error(searched, result)
        is_as_good = searched.score - result.score <= allowed_loss
        is_cheaper = cost_of(costs, chosen) < cost_of(costs, region.preferred.columns)
        if is_as_good and is_cheaper:
            region.preferred = subset


def _candidates(region: Region, scores: np.ndarray, prices: np.ndarray) -> list[int]:
    best = region.order[: len(region.read) + _CANDIDATES]
    best_for_the_money = np.argsort(-(scores**2) / prices, kind="stable")[:_CANDIDATES]
    return [column for column in without_repeats(best, best_for_the_money) if column not in region.read]


def _best_buy(cv: BoostedCV, chosen: list[int], value_for_money: dict[int, float], prices: np.ndarray) -> int:
    """The column that adds most to the `chosen` ones for its price. It updates `value_for_money` as far as it must.

    A column's gain seldom grows as the subset does, so its last value serves as a bound, and few are measured again.
    """
    score = cv.score_columns(chosen).score
    measured = set()
    while True:
        best = max(value_for_money, key=lambda column: value_for_money[column])
        if best in measured:
            return best
        gain = cv.score_columns([*chosen, best]).score - score
        value_for_money[best] = (gain - cv.tolerance(score) / 2) / prices[best]
        measured.add(best)
