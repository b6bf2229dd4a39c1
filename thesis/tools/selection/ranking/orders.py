"""Three orders of the columns from a fold's training rows: the kernel's, the boosted trees', and the tree search's."""

from collections.abc import Sequence

import numpy as np

from thesis.tools.core.fold import Fold
from thesis.tools.core.ordering import joined, top
from thesis.tools.core.scoring import SubsetScorer
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking.evidence import Evidence
from thesis.tools.selection.ranking.kernel import forward

_POOL = 600  # columns with the largest own effects. In a wider pool, what adds most to a few rows is more often noise
_USED = 128  # columns with the largest gains, which join the pool
_HANDFUL = 8  # columns that the trees may put first
# The size at which the trees' order competes, and the standard errors by which it must win; then the same for the
# search's. Trees judge the contest, and flatter their own choice. Pooling will improve the search's.
_CONTESTS = (_HANDFUL, 2.0), (32, 0.75)


def led_by(head: list[int] | np.ndarray, order: np.ndarray) -> np.ndarray:
    return np.r_[head, order[~np.isin(order, head)]].astype(np.int64)


def _orders(
    discovery: Discovery, fold: Fold, gains: np.ndarray, effects: np.ndarray, rave: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each begins with the included columns, and ends with the exact copies and constants, which a last array marks."""
    included, terms = discovery.cv.included, discovery.terms
    used = [f for f in top(gains, _USED) if gains[f] > 0]
    members = joined(*(term.columns for term in terms))
    pool = joined(included, members, used, [f for f in top(effects, _POOL) if effects[f] >= 0]) or [0]
    chosen, copies = forward(fold, pool, len(included), terms, gains, discovery.budget.is_overdue)
    late = np.where(effects < 0, 2, 0)
    late[copies] = 1
    usual = led_by(joined(chosen, [f for f in used if not late[f]]), np.lexsort((-effects, late)))
    by_trees = joined(included, [f for f in used if not late[f]][:_HANDFUL])
    return usual, led_by(by_trees, usual), led_by(included, np.lexsort((-rave, late))), late > 0


def rank(discovery: Discovery, scorer: SubsetScorer) -> tuple[Sequence[np.ndarray], np.ndarray]:
    """An order for each of `discovery.folds`: the kernel's, unless another clearly wins on held-out rows.

    For all rows, the folds' gains and g-RAVE are pooled, which is steadier than those of any one.
    Also returns which columns are exact copies or constants.
    """
    folds, gains, terms, included = discovery.folds, discovery.model.gains, discovery.terms, len(discovery.cv.included)
    is_searched = len(discovery.raves) == len(gains)
    raves = discovery.raves if is_searched else [np.zeros_like(own) for own in gains]
    pooled = [*gains, np.sum(gains, axis=0)], discovery.effects, [*raves, np.sum(raves, axis=0)]
    *kinds, late = zip(*discovery.budget.map(_orders, [discovery] * len(folds), folds, *pooled), strict=True)
    best, *rivals = kinds
    for rival, (size, caution) in zip(rivals, _CONTESTS[: 1 + is_searched], strict=False):
        if not discovery.budget.is_overdue():
            size = min(included + size, (included + len(gains[0]) + 1) // 2)
            new, old = (scorer.score([one[:size].tolist() for one in kind[:-1]], terms) for kind in (rival, best))
            best = rival if new.score - old.score > caution * scorer.standard_error(new, old) else best
    return best, late[-1]


def signal_first(order: np.ndarray, is_late: np.ndarray, found: Evidence) -> np.ndarray:
    """Move what may be noise behind every column with clear signal, even a near copy that adds nothing."""
    head = order[: np.flatnonzero((found.is_clear & ~is_late)[order]).max(initial=-1) + 1]
    return led_by(head[found.may_matter[head]], order)
