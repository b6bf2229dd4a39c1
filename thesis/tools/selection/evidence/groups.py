"""Which groups of a few leading columns explain more than the sum of their separate effects."""

from collections.abc import Sequence
from itertools import groupby, islice

import numpy as np

from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.screen import Group, best_groups
from thesis.tools.core.terms import Residuals, Term
from thesis.tools.selection.evidence.additive import ROWS_PER_EFFECT, Additive, shapes_of

# A group must explain this share of the target's variance. Less is significant in a large table, yet changes little.
LEAST_GAIN = 0.01
_LARGE = 2000  # rows, beyond which a significant group may be too weak to count
_WIDTHS = (32, 32, 16)  # all pairs, triples and quadruples are screened among so many of the first columns
_TESTED = 12  # the best groups of each size


def _screened_groups(residuals: Residuals, columns: list[int]) -> set[Group]:
    """The best few groups of each size, for each direction of the residuals."""
    groups: set[Group] = set()
    if len(columns) < 2:
        return groups
    for direction in residuals.weighted.T:
        screened = best_groups(residuals.dataset, direction, columns, _WIDTHS, Budget())
        for _, of_one_size in groupby(screened, key=len):
            groups.update(islice(of_one_size, _TESTED))
    return groups


def significant_groups(residuals: Residuals, columns: list[int], known: Sequence[Group] = ()) -> list[Term]:
    """Test the `known` groups and the best groups of `columns`. The smallest and strongest come first."""
    groups = set(known) | _screened_groups(residuals, columns)
    terms = (residuals.test(group) for group in sorted(groups))
    significant = [term for term in terms if term.significant]
    return sorted(significant, key=lambda term: (len(term.columns), term.log_p))


def _separate_effects(dataset: Dataset, columns: list[int]) -> list[np.ndarray]:
    """Every shape of each column, or only its simplest if the rows are too few for all."""
    every_shape = []
    simplest = []
    for column in columns:
        shapes = shapes_of(dataset, column)
        every_shape += shapes
        simplest.append(shapes[0])
    n_functions = sum(len(effect) for effect in every_shape)
    return simplest if n_functions * ROWS_PER_EFFECT > len(dataset.rows) else every_shape


def nonadditive_terms(dataset: Dataset, leaders: list[int]) -> list[Term]:
    """Groups of the `leaders` that no sum of effects explains.

    The proposers miss such a group if the boosted trees fit it unaided, since it then leaves no trace in their
    residuals. Each group is tested on what the earlier ones leave.
    """
    residuals = Residuals(dataset, Additive(dataset, _separate_effects(dataset, leaders)).residuals)
    least_chi_square = LEAST_GAIN * (len(dataset.rows) - _LARGE)
    terms = []
    for candidate in significant_groups(residuals, leaders):
        term = residuals.test(candidate.columns)
        chi_square = -2 * term.log_p  # roughly the rows times the share of the variance that it explains
        if term.significant and chi_square > least_chi_square:
            residuals.remove(residuals.recut(term))
            terms.append(term)
    return terms
