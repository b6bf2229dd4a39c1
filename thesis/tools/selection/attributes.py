"""The tables that a fitted selector shows: `tree_`, `history_` and `size_scores_`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from thesis.tools.selection.checkpoints import OutlineNode
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.ranking.size import SizeScore


def tree_table(nodes: list[OutlineNode]) -> pd.DataFrame:
    """A row for each node. The columns have the same types when there is none."""
    table = pd.DataFrame(nodes, columns=["path", "visits", "mean_reward"])
    return table.astype({"visits": np.int64, "mean_reward": float})


def history_table(discovery: Discovery) -> pd.DataFrame:
    """A row for the model after the screens, as iteration 0, and one for each span of the tree search."""
    score = discovery.history[0]["score"] if discovery.history else discovery.model.score
    after_screens = {"iteration": 0, "mean_reward": np.nan, "score": score, "size": np.nan}
    return pd.DataFrame([after_screens, *discovery.history])


def size_table(by_size: list[SizeScore], order: np.ndarray, names: Sequence[Any]) -> pd.DataFrame:
    """A row for each size, with the last column that it takes of `order`. Without `names`, indices stand in."""
    rows = [(row.size, order[row.size - 1], row.score, row.standard_error) for row in by_size]
    table = pd.DataFrame(rows, columns=["size", "feature", "score", "standard_error"])
    table["name"] = [names[column] if names else column for column in table.feature]
    return table
