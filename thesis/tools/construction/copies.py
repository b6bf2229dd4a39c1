"""Rows that are copies of one another: their columns and their records are equal, and only their keys differ."""

from typing import Any

import numpy as np
import pandas as pd

from thesis.tools.construction.layout import MAIN
from thesis.tools.construction.records import Categories
from thesis.tools.core.copies import far_more

COLUMNS_COMPARED = 16  # of each table: enough to tell copies from coincidences


class RecordHashes:
    """A hash of each record of one table. It takes in a column at a time, so that none need be kept."""

    def __init__(self, table: str, n_records: int) -> None:
        self.table = table
        self.values = np.full(n_records, pd.util.hash_array(np.array([table], object))[0])

    def add_column(self, column: Any) -> None:
        is_category = isinstance(column, Categories)
        values = column.codes if is_category else column
        if self.table == MAIN and is_category and len(np.unique(values)) == len(values):
            return  # the column names the rows, and a copy has a new name
        self.values = pd.util.hash_array(self.values) + pd.util.hash_array(values)


class RowHashes:
    """A hash of each row with its records, and one that it would have if records were dealt at random."""

    def __init__(self, n_rows: int) -> None:
        self.actual = np.zeros(n_rows, np.uint64)
        self.shuffled = np.zeros(n_rows, np.uint64)

    def add_records(self, owner: np.ndarray, hashes: RecordHashes) -> None:
        # Equal records of one row are shuffled as one bundle. Otherwise, rows that each repeat one
        # record would look like copies.
        bundles = pd.Series(pd.util.hash_array(hashes.values)).groupby([owner, hashes.values]).sum()
        rows = bundles.index.get_level_values(0)
        np.add.at(self.actual, rows, bundles.to_numpy())
        np.add.at(self.shuffled, rows, np.random.default_rng(0).permutation(bundles.to_numpy()))

    def copies(self) -> np.ndarray | None:
        """A number from 0 that copies share, or None unless there are far more than by chance."""
        # What repeats by chance too, such as having no records, is no sign of a copy.
        by_chance = self.shuffled[pd.Series(self.shuffled).duplicated()]
        n_rows = len(self.actual)
        row_numbers = np.arange(n_rows, dtype=np.uint64)
        hashes = np.where(np.isin(self.actual, by_chance), row_numbers, self.actual)
        originals, distinct = pd.factorize(hashes)
        if far_more(n_rows - len(distinct), len(np.unique(by_chance))):
            return originals
        return None
