"""Three orders of the columns from each fold's training rows, and the contest among them on its held-out rows."""

from functools import partial
from typing import NamedTuple

import numpy as np

from thesis.tools.core.ordering import top, without_repeats
from thesis.tools.core.scoring import SubsetScorer
from thesis.tools.selection.evidence.marginal import CONSTANT
from thesis.tools.selection.evidence.weighing import ColumnEvidence
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking.forward import ForwardSelection
from thesis.tools.selection.ranking.user_scorer import SubsetError

_STRONGEST = 600  # columns in the pool. In a wider one, what adds most to a few rows is more often noise
_MOST_USED = 128  # the columns with the largest gains in the boosted trees, which join the pool
_HANDFUL = 8  # columns that the trees' order puts first
_USEFUL, _COPY, _CONSTANT = range(3)  # the tiers of the columns, in the order in which they are ranked


class _Contest(NamedTuple):
    """What a rival order must do to replace the best so far."""

    size: int  # so many of its first columns are scored, beyond the included ones
    margin: float  # the standard errors by which they must win


# The orders are scored by boosted trees, which favour the trees' order, so it must win by more.
_FOR_THE_TREES = _Contest(size=_HANDFUL, margin=2.0)
# The search's order will improve when the folds' trees are pooled, so it need win by less.
_FOR_THE_SEARCH = _Contest(size=32, margin=0.75)


class _RivalOrders(NamedTuple):
    """One fold's orders. Each begins with the included columns, and ends with the exact copies and constants."""

    by_kernel: np.ndarray
    by_trees: np.ndarray
    by_search: np.ndarray  # by g-RAVE
    goes_last: np.ndarray  # (d,) whether a column is an exact copy or a constant


class Orders(NamedTuple):
    """The orders that won the contest. Each lists all columns, best first."""

    of_folds: list[np.ndarray]  # from each fold's training rows
    of_all_rows: np.ndarray
    goes_last: np.ndarray  # (d,) whether a column is an exact copy or a constant, in all rows


def led_by(head: list[int] | np.ndarray, order: np.ndarray) -> np.ndarray:
    """`order`, with the columns of `head` moved to its front."""
    rest = order[~np.isin(order, head)]
    return np.concatenate([head, rest]).astype(np.int64)


def rank(discovery: Discovery, scorer: SubsetScorer) -> Orders:
    """Order the columns by the kernel, unless the trees' order or the search's clearly wins on held-out rows."""
    fold_numbers = range(len(discovery.folds))
    rivals = list(discovery.budget.map(partial(_rival_orders, discovery), fold_numbers))

    best = [fold.by_kernel for fold in rivals]
    by_trees = [fold.by_trees for fold in rivals]
    if _wins(by_trees, best, _FOR_THE_TREES, discovery, scorer):
        best = by_trees
    by_search = [fold.by_search for fold in rivals]
    if _every_fold_was_searched(discovery) and _wins(by_search, best, _FOR_THE_SEARCH, discovery, scorer):
        best = by_search
    return Orders(of_folds=best[:-1], of_all_rows=best[-1], goes_last=rivals[-1].goes_last)


def signal_first(orders: Orders, evidence: ColumnEvidence) -> np.ndarray:
    """The order for all rows, in which what may be noise is moved behind every column with clear signal.

    That holds even for a near copy that adds nothing.
    """
    order = orders.of_all_rows
    is_clear = evidence.is_clear & ~orders.goes_last
    last_clear = np.flatnonzero(is_clear[order]).max(initial=-1)
    head = order[: last_clear + 1]
    return led_by(head[evidence.may_matter[head]], order)


def _every_fold_was_searched(discovery: Discovery) -> bool:
    return len(discovery.g_raves) == len(discovery.cv.folds)


def _of_fold(values: list[np.ndarray], fold_number: int) -> np.ndarray:
    """One fold's values. The last fold, that of all rows, gets their sum, which is steadier than any one."""
    if fold_number < len(values):
        return values[fold_number]
    return np.sum(values, axis=0)


def _pool(discovery: Discovery, used: list[int], strengths: np.ndarray) -> list[int]:
    """The columns among which forward selection chooses. The included ones come first."""
    in_terms = without_repeats(*(term.columns for term in discovery.terms))
    strongest = [column for column in top(strengths, _STRONGEST) if strengths[column] != CONSTANT]
    pool = without_repeats(discovery.cv.included, in_terms, used, strongest)
    return pool or [0]  # it is empty if every column is constant


def _rival_orders(discovery: Discovery, fold_number: int) -> _RivalOrders:
    included = discovery.cv.included
    strengths = discovery.strengths[fold_number]
    gains = _of_fold(list(discovery.model.gains), fold_number)
    g_rave = np.zeros_like(gains)
    if _every_fold_was_searched(discovery):
        g_rave = _of_fold(discovery.g_raves, fold_number)

    used = [column for column in top(gains, _MOST_USED) if gains[column] > 0]
    pool = _pool(discovery, used, strengths)
    forward = ForwardSelection(discovery.folds[fold_number], pool, discovery.terms, gains)
    forward.run(len(included), discovery.budget.is_overdue)

    tier = np.where(strengths == CONSTANT, _CONSTANT, _USEFUL)
    tier[forward.copies] = _COPY
    useful_to_trees = [column for column in used if tier[column] == _USEFUL]
    by_strength = np.lexsort((-strengths, tier))
    by_kernel = led_by(without_repeats(forward.chosen, useful_to_trees), by_strength)
    return _RivalOrders(
        by_kernel=by_kernel,
        by_trees=led_by(without_repeats(included, useful_to_trees[:_HANDFUL]), by_kernel),
        by_search=led_by(included, np.lexsort((-g_rave, tier))),
        goes_last=tier != _USEFUL,
    )


def _wins(
    rival: list[np.ndarray], best: list[np.ndarray], contest: _Contest, discovery: Discovery, scorer: SubsetScorer
) -> bool:
    """Whether the rival's first columns score clearly better. The last order of each has no rows to be scored on."""
    if discovery.budget.is_overdue():
        return False
    n_included = len(discovery.cv.included)
    halfway = (n_included + len(discovery.dataset.columns) + 1) // 2  # with all columns, any two orders tie
    size = min(n_included + contest.size, halfway)
    try:
        new = scorer.score([order[:size].tolist() for order in rival[:-1]], discovery.terms)
        old = scorer.score([order[:size].tolist() for order in best[:-1]], discovery.terms)
    except SubsetError:  # too few for the user's model. If it fails on the kept size too, the error comes there
        return False
    return new.score - old.score > contest.margin * scorer.standard_error(new, old)
