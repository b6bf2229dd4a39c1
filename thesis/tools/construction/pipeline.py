"""One construction from start to end. The grammar proposes sets of queries and a plain list; held-out rows decide."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.construction.choices import ChosenQuery, choose_features
from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.relations import RelatedTables, joined_of
from thesis.tools.construction.search.growth import Limits, SetGrowth
from thesis.tools.construction.validation import Validation, validate
from thesis.tools.core.dataset import Dataset, plain_dataset
from thesis.tools.core.sampling import sample_rows
from thesis.tools.core.splits import forward_folds, stratified_group_folds

_MOST_ROWS = 10_000  # they show an effect of half a percent of the variance
_MOST_CELLS = 5_000_000  # of the related tables: with the rows, this bounds the time and memory of a search
_LEAST_ROWS = 1000  # however large the bags
_FOLDS = 4  # each of which repeats the search


class Construction(NamedTuple):
    choices: list[ChosenQuery]
    validation: Validation


def search_rows(tables: RelatedTables, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """All rows, or a sample of large data in which the classes are as even as they can be.

    The search weighs the classes equally at any size, so the sample changes no score.
    """
    n_cells = 0
    for name, table in tables.related.items():
        n_cells += joined_of(tables).count_records(name) * table.shape[1]
    affordable = len(tables) * _MOST_CELLS // n_cells
    n_rows = max(min(_MOST_ROWS, affordable), _LEAST_ROWS)
    order = rng.permutation(len(tables))
    return np.sort(order[sample_rows(target[order], n_rows).rows])


def construct(
    grammar: Grammar, target: np.ndarray, subjects: np.ndarray, times: np.ndarray | None, limits: Limits
) -> Construction:
    """Search with rows held out, to learn what pays; search again on all rows; and choose the features.

    The rows of one of the `subjects` are held out together. If there are `times`, the latest rows are held out.
    """
    no_columns = np.zeros((len(target), 1))  # a constant, since the columns are yet to be found
    dataset = plain_dataset(no_columns, target, groups=pd.factorize(subjects)[0])
    if times is None:
        seed = int(grammar.rng.integers(2**31))
        splits = stratified_group_folds(target, dataset.groups, _FOLDS, seed)
    else:
        splits = forward_folds(times, target, _FOLDS)[::-1]  # the latest first, since not all may be needed
        dataset.times = times
    validation = validate(grammar, dataset, splits, limits)
    growth = _search_all_rows(grammar, dataset, validation, limits)
    return Construction(choose_features(growth, validation), validation)


def _search_all_rows(grammar: Grammar, dataset: Dataset, validation: Validation, limits: Limits) -> SetGrowth:
    """As many sets as paid in the folds, or as features are wanted. The folds' sets are offered as starts."""
    least_sets = 0 if limits.included else 1  # so that there is some feature
    n_sets = max(validation.n_sets, limits.n_wanted, least_sets)
    hints = list(chain(*validation.sets))
    growth = SetGrowth(grammar, dataset, dataset.rows, limits)
    for _ in range(n_sets):
        if growth.sets and (growth.is_complete or limits.budget.time_is_up()):  # a first set is found in any case
            break
        growth.add_set(hints, limits.budget.time_is_up)
    return growth
