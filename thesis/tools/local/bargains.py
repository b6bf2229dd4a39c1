"""Where columns differ in cost, a ranking's first columns may be too dear, so subsets are also grown by their cost."""

from collections.abc import Iterator

import numpy as np

from thesis.tools.core.ordering import without_repeats
from thesis.tools.local.choice import CLEAR
from thesis.tools.local.evidence import columns_with_evidence
from thesis.tools.local.folds import SharedFolds
from thesis.tools.local.regions import ROUNDING_ERROR, Region, ScoredSubset, cost_of

_MOST_STEPS = 16  # columns that one run of purchases adds
_TRIED = 3  # at each step, so many of the columns with most evidence are cross-validated, and as many of the cheapest
_WAITING = 0.25  # a column that gains less than this share of what a later one does is waiting for that one
_SURCHARGE = 1e-3  # this share of the mean cost is added to each price, so that none is 0


def add_extensions(region: Region, costs: np.ndarray, folds: SharedFolds) -> None:
    """If a region can afford the search's subset, give it those with further columns that show evidence."""
    if region.can_afford(costs, region.preferred.columns):
        for columns in _Shop(region, costs).purchases(region.preferred.columns, _prices(costs), np.inf):
            region.subsets.append(_scored(region, columns, folds))


def add_replacements(region: Region, leading: list[ScoredSubset], costs: np.ndarray, folds: SharedFolds) -> None:
    """If the allowance parts columns that only matter together, buy others in place of those that it leaves.

    `leading` holds the first columns of the region's ranking, from the fewest.
    """
    n_affordable = sum(region.can_afford(costs, subset.columns) for subset in leading)
    if n_affordable in (0, len(leading)):
        return
    row_gains = -np.diff([subset.losses[region.rows] for subset in leading], axis=0)  # of each step to a larger subset
    gains = row_gains.sum(axis=1)
    clear_gains = gains * (gains > CLEAR * np.linalg.norm(row_gains, axis=1))
    jump = clear_gains[n_affordable - 1 :].max()
    last = n_affordable - 1
    while jump and last and gains[last - 1] < _WAITING * jump:
        last -= 1
    if last < n_affordable - 1:
        for columns in _Shop(region, costs).purchases(leading[last].columns, np.ones_like(costs), region.allowance):
            region.subsets.append(_scored(region, columns, folds))


def add_leftovers(parent: Region, sides: list[Region], folds: SharedFolds) -> None:
    """Offer the sides of a switch the columns that helped all their rows together, and that neither kept.

    Such a column is not switched off. It matters too little for the rows of one side to show it.
    """
    kept = without_repeats(*(side.preferred.columns for side in sides))
    useful = without_repeats(parent.preferred.columns, *(subset.columns for subset in parent.subsets))
    leftovers = [column for column in parent.order if column in useful and column not in kept]
    for side in sides:
        side.leftovers = leftovers
        columns = min(side.subsets, key=lambda subset: subset.losses[side.rows].sum()).columns
        for column in leftovers[:_TRIED]:
            columns = without_repeats(side.read, columns, [column])
            side.subsets.append(_scored(side, columns, folds))


def add_bargains(region: Region, costs: np.ndarray, folds: SharedFolds) -> None:
    """Give a region the subsets that grow, one column at a time.

    A subset that does as well as the search's for less becomes the preferred one.
    """
    cv = region.cv
    searched = cv.score_columns(region.preferred.columns)
    for columns in _grown_subsets(region, costs):
        result = cv.score_columns(columns)
        subset = _scored(region, columns, folds)
        region.subsets.append(subset)

        allowed_loss = cv.tolerance(searched.score) + cv.standard_error(searched, result)
        is_as_good = searched.score - result.score <= allowed_loss
        is_cheaper = cost_of(costs, columns) < cost_of(costs, region.preferred.columns)
        if is_as_good and is_cheaper:
            region.preferred = subset


def _scored(region: Region, columns: list[int], folds: SharedFolds) -> ScoredSubset:
    return folds.scored(region.rows, region.cv, columns, region.cv.score_columns(columns))


def _prices(costs: np.ndarray) -> np.ndarray:
    return costs + (_SURCHARGE * costs.mean() or 1.0)


def _grown_subsets(region: Region, costs: np.ndarray) -> list[list[int]]:
    """Grow by the gain, and by the gain for the money, since either alone can miss the best subset.

    The second way may leave too little for the best column, so it also starts after that one. It then goes beyond the
    allowance, because the side of a saving may afford what the whole region cannot.
    """
    shop = _Shop(region, costs)
    by_gain = list(shop.purchases(region.read, np.ones_like(costs), region.allowance))
    subsets = [*by_gain, _affordable_part(region, costs)]
    subsets += shop.purchases(region.read, _prices(costs), region.allowance)
    for allowance in (region.allowance, np.inf):
        subsets += shop.purchases(by_gain[0] if by_gain else region.read, _prices(costs), allowance)
    return list({frozenset(columns): columns for columns in subsets}.values())


def _affordable_part(region: Region, costs: np.ndarray) -> list[int]:
    """The search's subset without the columns that exceed the allowance. Columns that only matter together stay."""
    columns = region.read
    for column in region.preferred.columns:
        if region.can_afford(costs, [*columns, column]):
            columns = without_repeats(columns, [column])
    return columns


class _Shop:
    """The columns that are worth adding to a subset in one region."""

    def __init__(self, region: Region, costs: np.ndarray) -> None:
        self.region = region
        self.costs = costs
        self._evident: dict[frozenset[int], list[int]] = {}

    def purchases(self, chosen: list[int], prices: np.ndarray, allowance: float) -> Iterator[list[int]]:
        """The subsets that follow from adding, again and again, the column that gains most for its price."""
        cv = self.region.cv
        for _ in range(_MOST_STEPS):
            if cv.budget.time_is_up():
                return
            score = cv.score_columns(chosen).score
            candidates = self._candidates(chosen, spare=allowance - cost_of(self.costs, chosen))
            gains = np.array([cv.score_columns([*chosen, column]).score - score for column in candidates])
            if not (gains > 0).any():
                return
            chosen = [*chosen, candidates[np.argmax(gains / prices[candidates])]]
            yield chosen

    def _candidates(self, chosen: list[int], spare: float) -> list[int]:
        """The clearest and the cheapest columns with evidence, and the search's next. None costs more than `spare`."""
        region = self.region
        key = frozenset(chosen)
        if key not in self._evident:
            self._evident[key] = columns_with_evidence(region.cv, chosen)
        is_on_offer = self.costs <= spare + ROUNDING_ERROR
        is_on_offer[chosen] = False
        evident = [column for column in self._evident[key] if is_on_offer[column]]
        cheapest = sorted(evident, key=lambda column: self.costs[column])
        searched = [column for column in region.preferred.columns if is_on_offer[column]]
        return without_repeats(evident[:_TRIED], cheapest[:_TRIED], searched[:1])
