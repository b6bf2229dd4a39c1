"""The speed-up over RAND^R, for each number of features and each level of error."""

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import Design
from thesis.studies.effort.speedup import RIVAL, goal, speedup, times

LEVELS = (0.3, 0.2, 0.15, 0.12, 0.1)  # of error


def rankings_by_size(rows: pd.DataFrame) -> dict[int, pd.DataFrame]:
    """The rows of the three rankings, for each number of features that was taken from them."""
    return dict(list(rows[rows.method.str.endswith("^R")].groupby("size")))


def speedup_table(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """How many times sooner than RAND^R each ranking reaches its goal, and each of the `LEVELS`."""
    found = []
    for method in [name for name in rows.method.unique() if name.endswith("^R") and name != RIVAL]:
        for size, own in rankings_by_size(rows).items():
            row = {"method": method, "features": size, "goal": f"{goal(own, method, design):.1%}"}
            row["to the goal"] = times(speedup(own, method, design), "")
            for level in LEVELS:
                ratio = speedup(own, method, design, level=level)
                row[f"to {level:.0%}"] = "neither arrives" if np.isnan(ratio.estimate) else times(ratio, "")
            found.append(row)
    return pd.DataFrame(found)
