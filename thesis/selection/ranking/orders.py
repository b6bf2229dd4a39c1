"""Two orders of the columns from a fold's training rows: by boosted trees, and by forward selection for a ridge."""

from collections.abc import Sequence

import numpy as np

from thesis.core.booster import Booster
from thesis.core.fold import Fold
from thesis.core.ordering import joined, top
from thesis.core.scoring import SubsetScorer
from thesis.core.terms import Term
from thesis.selection.proposers.discovery import Discovery

_ROWS = 2000  # which give a correlation to about 0.02
_POOL_CELLS = 250_000  # forward selection chooses among the columns with the largest own effects: more if rows are few
_LEAST_POOL, _MOST_POOL = 400, 1000  # in a wider pool, what adds most to a few rows is more often noise
_FORWARD_STEPS = 64  # beyond these, the order hardly matters to any model
_COPY = 0.9995  # the correlation of one column with another in other units
_RIDGE_ROWS = 15  # the penalty, in rows: with few, a column's own effect counts for most; with many, what it adds
_LEAST_RIDGE = 0.03  # of a column's variance, so that near copies cannot fit noise by their difference
_ELIMINATED, _ELIMINATION_TREES = 16, 10  # few enough for every tree to see every column, and to be quick
_ROWS_FOR_TREES = 300  # for each output. With more, the trees' gains are steady enough to be preferred
_HANDFUL = 8  # columns, at which the two orders compete


def _eliminated(fold: Fold, columns: list[int], included: list[int], terms: Sequence[Term]) -> list[int]:
    """Order a few columns by dropping, again and again, those that the trees use least. Near copies go early."""
    fold, dropped = Fold(fold.dataset, fold.train[:_ROWS], fold.test[:0]), list[int]()
    while len(columns) > 1:
        booster = Booster(fold, sorted(included + columns), terms)
        booster.grow(_ELIMINATION_TREES)
        columns = sorted(columns, key=lambda f: -booster.gains[f])
        kept = len(columns) - max(1, len(columns) // 4)
        columns, dropped = columns[:kept], columns[kept:] + dropped
    return columns + dropped


def _forward(fold: Fold, pool: list[int], first: list[int], fixed: int) -> tuple[list[int], list[int]]:
    """The `first` columns, and then those of `pool` that add most to a ridge; and the exact copies of all those.

    No copy is chosen, unless it is among the `fixed` first. The ridge is updated by a pivoted Cholesky factorisation.
    """
    codes, outputs, weight = fold.codes(pool)[:, :_ROWS], fold.outputs[:_ROWS], fold.weight[:_ROWS].astype(float)
    codes = codes - np.rint(codes @ weight / weight.sum())[:, None]  # whole numbers, whose products are exact
    lengths = np.sqrt(codes**2 @ weight + 1)
    contrasts = np.rint((outputs - np.average(outputs, axis=0, weights=weight)) * 1024)
    left = codes @ (contrasts * weight[:, None]) / lengths[:, None]
    variance = np.full(len(pool), 1 + _LEAST_RIDGE + _RIDGE_ROWS / len(weight))
    factors, is_spent, chosen = np.zeros((0, len(pool))), np.zeros(len(pool), bool), list[int]()
    waiting = [pool.index(f) for f in first]
    while len(chosen) < fixed or (len(chosen) < fixed + _FORWARD_STEPS and not is_spent.all()):
        waiting = waiting if len(chosen) < fixed else [place for place in waiting if not is_spent[place]]
        place = waiting.pop(0) if waiting else int(np.where(is_spent, -1, (left**2).sum(axis=1) / variance).argmax())
        correlations, pivot = codes @ (codes[place] * weight) / (lengths * lengths[place]), np.sqrt(variance[place])
        factor = (correlations - np.einsum("k,kf->f", factors[:, place], factors)) / pivot
        left -= np.outer(factor, left[place] / pivot)
        variance, factors = np.maximum(variance - factor**2, _LEAST_RIDGE), np.vstack([factors, factor])
        is_spent |= np.abs(correlations) >= _COPY
        is_spent[place] = True
        chosen.append(place)
    return [pool[place] for place in chosen], [pool[place] for place in set(np.flatnonzero(is_spent)) - set(chosen)]


def _orders(discovery: Discovery, fold: Fold, gains: np.ndarray, effects: np.ndarray) -> list[np.ndarray]:
    """All columns in the trees' order, and in the ridge's. Both begin with the included ones, and end with copies."""
    included, terms = discovery.cv.included, discovery.terms
    used = [f for f in top(gains, 2 * _FORWARD_STEPS, included) if gains[f] > 0]
    members = [f for f in used if any(f in term.columns for term in terms)]
    width = int(np.clip(_POOL_CELLS // len(fold.train), _LEAST_POOL, _MOST_POOL))
    pool = joined(included, used, [f for f in top(effects, width) if effects[f] >= 0]) or [0]
    if terms and not discovery.budget.is_overdue():
        used = joined(_eliminated(fold, used[:_ELIMINATED], included, terms), used)
    orders = []
    for first in (used, members):
        chosen, copies = _forward(fold, pool, included + first, len(included))
        late = np.where(effects < 0, 2, 0)
        late[copies] = 1
        head, rest = joined(chosen, [f for f in used if not late[f]]), np.lexsort((-effects, late))
        orders.append(np.r_[head, rest[~np.isin(rest, head)]])
    return orders


def rank(discovery: Discovery, scorer: SubsetScorer) -> list[np.ndarray]:
    """An order for each of `discovery.folds`. They are of the kind that suits the table's size, or clearly wins."""
    gains, (n, outputs), included = discovery.model.gains, discovery.dataset.outputs.shape, len(discovery.cv.included)
    arguments = [discovery] * len(discovery.folds), discovery.folds, [*gains, np.sum(gains, axis=0)], discovery.effects
    by_trees, by_ridge = map(list, zip(*discovery.budget.map(_orders, *arguments), strict=True))
    usual, rival = (by_trees, by_ridge) if n >= _ROWS_FOR_TREES * outputs else (by_ridge, by_trees)
    if discovery.budget.is_overdue():
        return usual
    size = min(included + _HANDFUL, (included + len(usual[0]) + 1) // 2)
    results = [scorer.score([order[:size].tolist() for order in kind[:-1]], discovery.terms) for kind in (rival, usual)]
    if results[0].score - results[1].score <= scorer.standard_error(*results):
        return usual
    return [np.r_[one[:size], other[~np.isin(other, one[:size])]] for one, other in zip(rival, usual, strict=True)]
