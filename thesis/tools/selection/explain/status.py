"""Whether each column is confirmed, tentative, redundant or rejected. `Explanation` defines those words.

Columns go by their position in the user's table.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from thesis.tools.core.dataset import Dataset
from thesis.tools.selection.evidence.likeness import LOOK_ALIKE, NEAR_COPY
from thesis.tools.selection.explain.associations import associations

_STABLE = 0.7  # of the half-samples; stability selection uses 0.6 to 0.9 (Meinshausen and Bühlmann, 2010)
_CONTENDER = 0.5  # of the half-samples, for a column that the whole table left out
_LEVEL = 0.05  # of the test of a column's score, after Bonferroni's correction
_RELATED = 0.5  # the association that accounts for leaving out a column that does bear on the target
_MOST_COMPARED = 64  # stand-ins are sought for so many of the best selected columns


class Verdicts(NamedTuple):
    status: np.ndarray  # (d,) one of the four words
    closest: np.ndarray  # (d,) the selected column that each follows most closely


def judge(
    selector: Any, dataset: Dataset, choices: np.ndarray, included: np.ndarray, interacting: list[int]
) -> Verdicts:
    """Judge the columns of a fitted selector.

    `choices` (half-samples, d) says which columns each half-sample chose. `interacting` are those of the interactions.
    """
    is_selected = selector.support_
    n_compared = np.clip(is_selected.sum(), 1, _MOST_COMPARED)
    compared = np.argsort(selector.ranking_)[:n_compared]
    association = associations(dataset, dataset.place[compared].tolist())[dataset.place]  # (d, compared)

    is_significant = _is_significant(selector.scores_, interacting)
    is_trusted = _is_trusted(selector, included)
    is_stable = _frequency_with_copies(choices, is_selected, compared, association) >= _STABLE
    is_contender = choices.mean(axis=0) >= _CONTENDER
    has_stand_in = _has_stand_in(association, is_significant, len(dataset.rows)) & is_selected.any()

    # A later line overrules an earlier one.
    status = np.full(len(is_selected), "rejected", object)
    status[is_trusted & (is_significant | is_contender)] = "tentative"
    status[has_stand_in] = "redundant"
    status[is_selected] = "tentative"
    status[is_selected & is_trusted & is_significant & is_stable] = "confirmed"
    return Verdicts(status.astype(str), closest=compared[association.argmax(axis=1)])


def _is_significant(z_scores: np.ndarray, interacting: list[int]) -> np.ndarray:
    bar = -special.ndtri(_LEVEL / (2 * len(z_scores)))
    is_significant = z_scores > bar
    is_significant[interacting] = True
    return is_significant


def _is_trusted(selector: Any, included: np.ndarray) -> np.ndarray:
    """If nothing beats chance, only the included columns can be trusted, since that test was adjusted for them."""
    is_trusted = np.full(len(selector.support_), bool(selector.beats_chance_))
    is_trusted[included] = True
    return is_trusted


def _frequency_with_copies(
    choices: np.ndarray, is_selected: np.ndarray, compared: np.ndarray, association: np.ndarray
) -> np.ndarray:
    """(d,) the share of the half-samples that chose a column, or for a `compared` one, a near copy in its place."""
    frequency = choices.mean(axis=0)
    for index, column in enumerate(compared):
        is_copy = (association[:, index] >= NEAR_COPY) & ~is_selected
        frequency[column] = (choices[:, column] | choices[:, is_copy].any(axis=1)).mean()
    return frequency


def _has_stand_in(association: np.ndarray, is_significant: np.ndarray, n_rows: int) -> np.ndarray:
    """(d,) whether a selected column says much the same as each column, and more nearly than chance would give."""
    largest_by_chance = np.sqrt(2 * np.log(association.size + 1) / n_rows)
    bar = np.where(is_significant, _RELATED, LOOK_ALIKE)
    bar = np.maximum(bar, min(largest_by_chance, NEAR_COPY))
    return association.max(axis=1) >= bar
