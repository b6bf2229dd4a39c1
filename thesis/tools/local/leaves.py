"""The regions that were kept, as they are stored and applied to new rows. Columns go by their place in the table."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.threads import one_thread
from thesis.tools.local.choice import Leaf
from thesis.tools.local.predictor import PARTS, RegionPredictor, fit_predictor
from thesis.tools.local.rules import RuleSide, SplitRule


class FittedLeaf(NamedTuple):
    """All that is needed to find a region's rows in a table, and to predict for them."""

    path: list[RuleSide]
    columns: list[int]  # in the order in which they are read, which starts with those of the rules
    model: RegionPredictor  # it takes the columns in the table's order

    def rows_in(self, table: Any) -> np.ndarray:
        """The places of the region's rows. A rule sees only the rows that reach it."""
        rows = np.arange(table.shape[0])
        for rule, left in self.path:
            values = schema.column_of(table, rule.column).iloc[rows]
            rows = rows[rule.goes_left(values) == left]
        return rows

    def predict(self, table: Any, rows: np.ndarray) -> np.ndarray:
        return self.model.predict(_model_columns(table, rows, self.columns), len(rows))

    def as_plain_data(self) -> dict[str, Any]:
        """Containers whose pickle names none of our classes."""
        path = [(rule.as_plain_data(), left) for rule, left in self.path]
        return {"path": path, "columns": self.columns, "model": self.model.as_plain_data()}

    @classmethod
    def from_plain_data(cls, data: dict[str, Any]) -> Self:
        path = [RuleSide(SplitRule.from_plain_data(rule), left) for rule, left in data["path"]]
        return cls(path, data["columns"], RegionPredictor.from_plain_data(data["model"]))


def fit_leaves(
    leaves: list[Leaf], dataset: Dataset, table: Any, target: np.ndarray, n_classes: int
) -> list[FittedLeaf]:
    """Give each leaf its model. Those that learn from the same rows and read the same columns share one.

    `target` has an entry for each row of the user's `table`, and `n_classes` is 0 in regression.
    """
    models: dict[object, RegionPredictor] = {}
    fitted = []
    for leaf in leaves:
        places = dataset.columns[leaf.columns].tolist()
        model_rows = leaf.region.searched.rows
        key = (leaf.region.searched, frozenset(places))
        if key not in models:
            rows = dataset.source[model_rows]
            columns = _model_columns(table, rows, places)
            weight = dataset.given_weight[model_rows]
            with one_thread("openmp"):
                models[key] = fit_predictor(columns, target[rows], weight, n_classes, dataset.parts(model_rows, PARTS))
        fitted.append(FittedLeaf(leaf.region.path, places, models[key]))
    return fitted


def _model_columns(table: Any, rows: np.ndarray, places: list[int]) -> list[pd.Series]:
    return [schema.column_of(table, place).iloc[rows] for place in sorted(places)]
