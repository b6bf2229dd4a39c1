"""The rows that the constructor learns from: their target, which of them belong together, and their order in time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from thesis.bags.container import bag_names
from thesis.common.labels import by_key
from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.records import Categories
from thesis.tools.construction.relations import RelatedTables
from thesis.tools.core import dependence, inputs, notices

_LEAST_ROWS = 8  # two for each fold
_COLUMNS_READ = 16  # of each table: enough to tell copies from coincidences


class Examples(NamedTuple):
    target: np.ndarray  # floats, or class numbers
    subjects: np.ndarray  # rows that must stay on one side of a split share a number
    times: np.ndarray | None  # if later rows are to be held out
    notices: list[str]


def checked(tables: RelatedTables, y: Any, groups: Any, task: str, time_order: bool, X: Any) -> Examples:
    """`X` is what the user gave: the `tables`, or the bags that they were made of."""
    y, said = _aligned(tables, y, X)
    target, given = inputs.target(y, len(tables), task), inputs.groups(groups, len(tables))
    subjects = tables.subjects if given is None else pd.factorize(given)[0]
    if subjects.max() + 1 < _LEAST_ROWS:
        raise ValueError(f"At least {_LEAST_ROWS} bags, keys or groups are needed; there are {subjects.max() + 1}.")
    _check_records(tables)
    if given is None and (copies := _copies(tables)) is not None:
        links = sparse.coo_array((np.ones(len(copies)), (subjects, len(copies) + copies)), (2 * len(copies),) * 2)
        joined = pd.factorize(connected_components(links, directed=False)[1][subjects])[0]
        if _LEAST_ROWS <= joined.max() + 1 <= subjects.max():
            said += notices.about_copies(subjects.max() - joined.max(), len(joined))
            subjects = joined
    times = np.unique(tables.cutoffs, return_inverse=True)[1]
    return Examples(target, subjects, (times if times.any() else np.arange(len(times))) if time_order else None, said)


def _aligned(tables: RelatedTables, y: Any, X: Any) -> tuple[Any, list[str]]:
    keys = tables.main.set_index(list(tables.layout.key)).index if X is tables else bag_names(X)
    if X is tables and isinstance(y, pd.Series | pd.DataFrame) and y.index.names != list(tables.layout.key):
        if y.index.equals(tables.main.index):
            return y, []
        if y.index.dtype.kind in "iu":  # which may be keys, or the numbers of rows
            return y, [*notices.about_index(tables.main, y)] or [*notices.about_index(pd.DataFrame(index=keys), y)]
    y, notice = by_key(y, keys)
    return y, [notice] if notice else []


def _check_records(tables: RelatedTables) -> None:
    for name in tables.layout.links:
        if len(tables.related[name]) == 0:
            raise ValueError(f"The table {name!r} has no records: all the bags are empty.")
        whole = tables.whole
        if whole.count_records(name) == 0:
            raise ValueError(f"No key matches. {tables.compare_keys(name)}")
        if name in tables.layout.times and not np.any(whole.positions(name)[1][name] >= 0):
            raise ValueError(f"Every record of {name!r} is dated after its row's cut-off.")


def _copies(tables: RelatedTables) -> np.ndarray | None:
    """A number shared by rows with equal columns and records, if there are far more than when records are shuffled."""
    own, shuffled = np.zeros((2, len(tables)), np.uint64)
    for table, types in tables.types().items():
        columns, owner, _ = tables.records(table, dict(list(types.items())[:_COLUMNS_READ]))
        hashes = np.full(len(owner), pd.util.hash_array(np.array([table], object))[0])
        for name in list(columns):
            column = columns.pop(name)  # which frees its memory before the records are grouped
            values = column.codes if isinstance(column, Categories) else column
            if table != MAIN or values.dtype.kind == "f" or len(np.unique(values)) < len(values):  # a copy has a new id
                hashes = pd.util.hash_array(hashes) + pd.util.hash_array(values)
        # Equal records of one row move as one, or rows that each repeat one record would look like copies.
        bundles = pd.Series(pd.util.hash_array(hashes)).groupby([owner, hashes]).sum()
        owner = bundles.index.get_level_values(0)
        np.add.at(own, owner, bundles.to_numpy())
        np.add.at(shuffled, owner, np.random.default_rng(0).permutation(bundles.to_numpy()))
    # What repeats by chance too, such as having no records, is no sign of a copy.
    ordinary, serial = shuffled[pd.Series(shuffled).duplicated()], np.arange(len(tables), dtype=np.uint64)
    copies = pd.factorize(np.where(np.isin(own, ordinary), serial, own))[0]
    return copies if dependence.far_more(len(own) - copies.max() - 1, len(np.unique(ordinary))) else None
