"""Errors, paired tests and redundancy, from the rows of the curves."""

from itertools import combinations

import pandas as pd

from thesis.evaluation.statistics import OVERLAP, p_value, percent, pivot
from thesis.studies.curves.units import METHODS


def errors(rows: pd.DataFrame, sizes: list[int]) -> pd.DataFrame:
    """Each method's mean error at these sizes, with the corrected interval."""
    rows = rows[rows["size"].isin(sizes)].assign(size=lambda r: r["size"].astype(str) + " features")
    return pivot(rows, "method", "size", rows.groupby(["method", "size"]).error.agg(percent, OVERLAP))


def by_split(rows: pd.DataFrame, size: int, column: str = "error") -> pd.DataFrame:
    """A row for each split, and a column for each of the six methods; NaN where a row is missing."""
    return rows[rows["size"] == size].pivot(index="split", columns="method", values=column).reindex(columns=METHODS)


def tests(rows: pd.DataFrame, size: int, pairs: list[tuple[str, str]] | None = None) -> pd.DataFrame:
    """Paired t-tests between methods, plain and corrected for overlapping folds."""
    table, results = by_split(rows, size), []
    for a, b in pairs or combinations(table.columns, 2):
        gap = table[a] - table[b]
        results.append((a, b, size, percent(gap, OVERLAP), f"{p_value(gap):.2g}", f"{p_value(gap, OVERLAP):.2g}"))
    return pd.DataFrame(results, columns=["A", "B", "features", "error of A - B", "p, plain", "p, corrected"])


def hidden_kept(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of the conditionally relevant features that is in the top 20."""
    return by_split(rows, 20, "hidden_found") / by_split(rows, 20, "hidden")


def character(madelon: pd.DataFrame, arcene: pd.DataFrame) -> pd.DataFrame:
    """What each method does about redundant and about conditionally relevant features."""
    return pd.DataFrame({
        "redundancy, Madelon top 5": by_split(madelon, 5, "redundancy").mean().map("{:.2f}".format),
        "redundancy, Arcene top 20": by_split(arcene, 20, "redundancy").mean().map("{:.2f}".format),
        "conditionally relevant kept, Madelon top 20": hidden_kept(madelon).agg(percent, digits=0),
        "probes, Madelon top 18": by_split(madelon, 18, "probes").mean().map("{:.1f}".format),
    }).reset_index()  # fmt: skip
