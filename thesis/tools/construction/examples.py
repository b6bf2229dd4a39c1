"""The rows that the constructor learns from: their target, which belong together, and their order in time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from thesis.bags.container import bag_names
from thesis.common.labels import in_order_of
from thesis.tools.construction.instances import as_tables
from thesis.tools.construction.plain import plain_aggregates
from thesis.tools.construction.relations import RelatedTables, holding, joined_of
from thesis.tools.construction.screening import screened
from thesis.tools.core import inputs, notices
from thesis.tools.core.encoding import encode
from thesis.tools.core.ordering import canonical_classes
from thesis.tools.core.target import is_numeric
from thesis.tools.core.task import is_in_doubt, task_by_columns

_LEAST_SUBJECTS = 8  # two for each fold
_ROWS_FOR_THE_TASK = 4000


class Examples(NamedTuple):
    """Each array has an entry for each row."""

    target: np.ndarray  # floats, or class numbers
    subjects: np.ndarray  # rows that must stay on one side of a split share a number, from 0
    times: np.ndarray | None  # ranks in time, if later rows are to be held out
    notices: list[str]

    def take(self, rows: np.ndarray) -> "Examples":
        times = None if self.times is None else self.times[rows]
        return Examples(self.target[rows], self.subjects[rows], times, self.notices)


def checked_examples(constructor: Any, X: Any, y: Any, groups: Any) -> tuple[RelatedTables, Examples]:
    """The arguments of a constructor's `fit`, as screened tables and the examples that their rows are."""
    tables = as_tables(X)
    joined = joined_of(tables)
    y = in_order_of(keys_of(X, y), y, "y")
    groups = in_order_of(keys_of(X, groups), groups, "groups")
    y = inputs.checked_labels(y, len(tables))

    groups = inputs.checked_groups(groups, len(tables))
    subjects = joined.subjects if groups is None else pd.factorize(groups)[0]
    n_subjects = subjects.max() + 1
    if n_subjects < _LEAST_SUBJECTS:
        raise ValueError(f"At least {_LEAST_SUBJECTS} bags, keys or groups are needed; there are {n_subjects}.")
    joined, about_tables = screened(joined, included_names(constructor.include), are_bags=tables is not X)
    tables = holding(tables, joined)

    task = constructor.task
    if task == "auto" and is_in_doubt(y):
        task = _task_by_aggregates(tables, y, subjects)
    target = inputs.target_as_numbers(y, len(tables), task)
    if not is_numeric(target):
        target = canonical_classes(np.zeros((0, len(target)), np.uint8), target)
    times = _ranks_in_time(joined.cutoffs) if constructor.time_order else None
    return tables, Examples(target, subjects, times, about_tables)


def included_names(include: Any) -> list[str]:
    """The constructor's parameter `include`, as a list of text."""
    if include is None:
        return []
    return [include] if isinstance(include, str) else [str(name) for name in include]


def _task_by_aggregates(tables: RelatedTables, y: pd.Series, subjects: np.ndarray) -> str:
    """Whether whole numbers are classes or a quantity, as the plain aggregates of some rows say."""
    rows = np.sort(np.random.default_rng(0).permutation(len(tables))[:_ROWS_FOR_THE_TASK])
    sample = tables[rows]
    aggregates = np.c_[np.zeros(len(rows)), plain_aggregates(sample, sample)]  # a column, even if there is no other
    return task_by_columns(inputs.Inputs(aggregates, y.iloc[rows], subjects[rows]), encode(aggregates))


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


def keys_of(X: Any, values: Any) -> pd.Index | None:
    """What the index of some `values` for the rows is compared with: their keys, or the main table's own index."""
    if not isinstance(X, RelatedTables):
        return bag_names(X)
    key = list(joined_of(X).layout.key)
    if isinstance(values, pd.Series | pd.DataFrame) and values.index.names != key:
        has_main_index = values.index.nlevels == X.main.index.nlevels and X.main.index.isin(values.index).all()
        if has_main_index:
            return X.main.index
    return X.main.set_index(key).index
