"""What slide 62 states: the best settings for each data set and heuristic."""

from functools import partial

import pandas as pd

from thesis.evaluation.statistics import OVERLAP, data_name, mean_interval, of_data, percent
from thesis.studies.hyperparameters.units import GRID
from thesis.studies.verdicts import Finding, Statement, decide, points

HEURISTICS = {"D-FUSE": "discrete", "C-FUSE": "continuous"}
# The constants that the slide fixes, and their best values. It leaves the others free, or says "any".
NAMED: dict[tuple[str, str], tuple[list[str], list[tuple[float, ...]]]] = {
    ("madelon", "D-FUSE"): (["q"], [(0.999,)]),
    ("madelon", "C-FUSE"): (["q", "c_e", "c", "c_prime"], [(0.9, 1e-2, 1e2, 0), (0.9, 1e-2, 1e4, 0)]),
    ("arcene", "D-FUSE"): (["q"], [(0.9,)]),
    ("arcene", "C-FUSE"): (["q", "c_e"], [(0.9, 1e-2), (0.999, 1e-4)]),
    ("colon", "D-FUSE"): (["q"], [(0.99999,)]),
    ("colon", "C-FUSE"): (["q"], [(0.99999,)]),
}
CONSTANTS = ["q", "c_e", "c", "c_prime"]


def is_named(rows: pd.DataFrame, data: str, search: str) -> pd.Series:
    """Which rows have settings that the slide calls best."""
    keys, best = NAMED.get((data, search), (["q"], []))
    return pd.Series(pd.MultiIndex.from_frame(rows[keys]).isin(best), rows.index)


def _described(keys: list[str], values: object) -> str:
    values = values if isinstance(values, tuple) else (values,)
    return ", ".join(f"{key} = {value:g}" for key, value in zip(keys, values, strict=True)).replace("_prime", "'")


def _best(data: str, search: str, rows: pd.DataFrame) -> Finding:
    """The named settings against every other value of the same constants, each averaged over the free ones."""
    keys = NAMED[data, search][0]
    rows = of_data(rows[rows.heuristic == HEURISTICS[search]], data).dropna(subset="error")
    named = is_named(rows, data, search)
    if named.all() or not named.any():
        return Finding("No rows.")
    ours, rivals = rows[named].groupby("split").error.mean(), rows[~named].pivot_table("error", "split", keys)
    gap = mean_interval(rivals.rsub(ours, axis=0), OVERLAP)
    text = f"Their error less that of the best other, {_described(keys, rivals.mean().idxmin())}: {points(gap)}."
    return Finding(text, decide(gap, below=0))


def table(rows: pd.DataFrame) -> pd.DataFrame:
    """The single setting with the lowest error, and the median one, for each data set and heuristic."""
    found = []
    for _, own in rows.groupby("data", sort=False):
        for search, heuristic in HEURISTICS.items():
            keys = [key for key in CONSTANTS if (key, search) != ("c", "D-FUSE")]
            errors = own[own.heuristic == heuristic].pivot_table("error", "split", keys)
            order = errors.mean().round(9).sort_values(kind="stable").index
            best, median = (percent(errors[order[i]], OVERLAP) for i in (0, len(order) // 2))
            found.append((data_name(own), search, _described(keys, order[0]), best, median))
    return pd.DataFrame(found, columns=["data", "search", "best here", "its error", "median setting's error"])


BEST_SETTINGS = [
    Statement(
        "hyperparameters",
        62,
        "The settings that the slide names are the best of its grid",
        "Their error is below that of every other value of the constants that it fixes, averaged over the free ones.",
        GRID,
        partial(_best, data, search),
        f"{data.title()}, {search}",
    )
    for data, search in NAMED
]
