"""The rows that the constructor learns from: their target, which belong together, and their order in time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from thesis.bags.container import bag_names
from thesis.common.labels import by_key
from thesis.tools.construction.instances import as_tables
from thesis.tools.construction.relations import RelatedTables, joined_of
from thesis.tools.core import inputs, notices

_LEAST_SUBJECTS = 8  # two for each fold


class Examples(NamedTuple):
    """Each array has an entry for each row."""

    target: np.ndarray  # floats, or class numbers
    subjects: np.ndarray  # rows that must stay on one side of a split share a number, from 0
    times: np.ndarray | None  # ranks in time, if later rows are to be held out
    notices: list[str]

    def take(self, rows: np.ndarray) -> "Examples":
        times = None if self.times is None else self.times[rows]
        return Examples(self.target[rows], self.subjects[rows], times, self.notices)


def checked_examples(X: Any, y: Any, groups: Any, task: str, time_order: bool) -> tuple[RelatedTables, Examples]:
    """The arguments of `fit`, as related tables and the examples that their rows are."""
    tables = as_tables(X)
    joined = joined_of(tables)
    if X is tables:
        y, about_order = _aligned_with_rows(y, tables.main, list(joined.layout.key))
    else:
        y, about_order = _aligned_by_key(y, bag_names(X))
    target = inputs.target_as_numbers(y, len(tables), task)

    groups = inputs.checked_groups(groups, len(tables))
    subjects = joined.subjects if groups is None else pd.factorize(groups)[0]
    n_subjects = subjects.max() + 1
    if n_subjects < _LEAST_SUBJECTS:
        raise ValueError(f"At least {_LEAST_SUBJECTS} bags, keys or groups are needed; there are {n_subjects}.")
    joined.refuse_unused_tables()

    times = _ranks_in_time(joined.cutoffs) if time_order else None
    return tables, Examples(target, subjects, times, about_order)


def with_copies_together(examples: Examples, copies: np.ndarray | None) -> Examples:
    """Merge the subjects that hold copies of one row, unless that would leave too few to split."""
    if copies is None:
        return examples
    # A graph has a node for each subject, and after those one for each set of copies. Each row joins two.
    n_rows = len(copies)
    edges = (examples.subjects, n_rows + copies)
    graph = sparse.coo_array((np.ones(n_rows), edges), shape=(2 * n_rows, 2 * n_rows))
    _, components = connected_components(graph, directed=False)
    merged, distinct = pd.factorize(components[examples.subjects])

    n_fewer = examples.subjects.max() + 1 - len(distinct)
    if n_fewer == 0 or len(distinct) < _LEAST_SUBJECTS:
        return examples
    about_copies = notices.about_copies(n_fewer, n_rows)
    return examples._replace(subjects=merged, notices=[*examples.notices, *about_copies])


def _ranks_in_time(cutoffs: np.ndarray) -> np.ndarray:
    """The ranks of the cut-offs or, if those are all equal, the rows' order."""
    _, ranks = np.unique(cutoffs, return_inverse=True)
    return ranks if ranks.any() else np.arange(len(ranks))


def _aligned_with_rows(y: Any, main: pd.DataFrame, key: list[str]) -> tuple[Any, list[str]]:
    """The labels in the order of the main table's rows, and what to say about that order."""
    keys = main.set_index(key).index
    if isinstance(y, pd.Series | pd.DataFrame) and y.index.names != key:
        if y.index.equals(main.index):
            return y, []
        if y.index.dtype.kind in "iu":  # they may be keys or the numbers of rows, so y stays as it is
            as_row_numbers = list(notices.about_index(main, y))
            return y, as_row_numbers or list(notices.about_index(pd.DataFrame(index=keys), y))
    return _aligned_by_key(y, keys)


def _aligned_by_key(y: Any, keys: pd.Index | None) -> tuple[Any, list[str]]:
    y, notice = by_key(y, keys)
    return y, [notice] if notice else []
