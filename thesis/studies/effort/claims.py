"""What slide 61 states."""

from functools import partial

import pandas as pd

from thesis.evaluation.statistics import OVERLAP, Interval, mean_interval
from thesis.studies.effort.speedup import speedup
from thesis.studies.effort.units import EFFORT
from thesis.studies.verdicts import Finding, Statement, decide, points, shown

SEARCHES = ("D-FUSE", "C-FUSE")


def ten_times(ratio: Interval) -> Finding:
    return Finding(shown(ratio, "{:.1f}").replace(" (", " times ("), decide(ratio, above=10))


def speedup_table(rows: pd.DataFrame) -> pd.DataFrame:
    """How much sooner than RAND^R each answer arrives, in iterations and in seconds."""
    methods = [method for method in rows.method.unique() if method != "RAND^R"]
    columns = {
        f"sooner than RAND^R, in {effort}": [ten_times(speedup(rows, m, effort=effort)).ours for m in methods]
        for effort in ("iterations", "seconds")
    }
    return pd.DataFrame({"method": methods, **columns})


def _faster(method: str, rows: pd.DataFrame) -> Finding:
    found = ten_times(speedup(rows, method))
    return found._replace(ours=f"In iterations: {found.ours}.")


def _too_few(search: str, rows: pd.DataFrame) -> Finding:
    last = rows[rows.iterations == rows.iterations.max()]
    size, error = (
        last.pivot(index="split", columns="method", values=column).reindex(columns=[search, f"{search}^R"])
        for column in ("size", "error")
    )
    gap, missing = mean_interval(error[search] - error[f"{search}^R"], OVERLAP), size[f"{search}^R"] - size[search]
    ours = (
        f"Features kept: {shown(mean_interval(size[search]), '{:.1f}')}. Error less that of the top 20: {points(gap)}."
    )
    return Finding(ours, decide(gap, above=0), decide(mean_interval(missing), above=0))


FASTER = [
    Statement(
        "effort-error",
        61,
        "FUSE's ranking gets there 10 times faster than random subsets do",
        "To stay within 2 points of RAND^R's final error, it needs under a tenth of RAND^R's iterations.",
        EFFORT,
        partial(_faster, f"{search}^R"),
        f"{search}^R",
    )
    for search in SEARCHES
]
TOO_FEW = [
    Statement(
        "effort-size",
        61,
        "The most visited path keeps too few features",
        "Its test error is higher than that of the same search's top 20. Control: it has fewer than 20.",
        EFFORT,
        partial(_too_few, search),
        search,
    )
    for search in SEARCHES
]
