"""What slide 61 states."""

from functools import partial
from typing import Any

import pandas as pd

from thesis.evaluation.statistics import Design
from thesis.studies.effort.speedup import speedup, times
from thesis.studies.effort.units import DRAWN_EFFORT, DRAWN_TOPS, EFFORT, SIZES, TOP, TOPS
from thesis.studies.verdicts import FOUND, Finding, Rule, Statement, all_of, beats_guessing, decide, points, shown

SEARCHES = ("D-FUSE", "C-FUSE")


def _last_errors(rows: pd.DataFrame, method: str) -> pd.Series:
    return rows[(rows.method == method) & (rows.iterations == rows.iterations.max())].set_index("split").error


def _faster(method: str, size: int, rows: pd.DataFrame, design: Design, **yardstick: Any) -> Finding:
    own = rows[rows["size"] == size]
    ratio = speedup(own, method, design, **yardstick)
    return Finding(
        f"It is {times(ratio)} as fast as RAND^R.", ratio, beats_guessing(_last_errors(own, method), rows, design)
    )


def _too_few(search: str, rows: pd.DataFrame, design: Design) -> Finding:
    last = rows[rows.iterations == rows.iterations.max()]
    size, error = (
        last.pivot(index="split", columns="method", values=column).reindex(columns=[search, f"{search}^R"])
        for column in ("size", "error")
    )
    gap, missing = (
        design.interval(values) for values in (error[search] - error[f"{search}^R"], size[f"{search}^R"] - size[search])
    )
    kept = shown(design.interval(size[search]), "{:.1f}")
    ours = f"It keeps {kept} features, and its error differs from that of the ranking's top by {points(gap)}."
    return Finding(ours, gap, all_of(decide(missing, above=0), beats_guessing(error[f"{search}^R"], rows, design)))


def _worsens(rows: pd.DataFrame, design: Design) -> Finding:
    own = rows[(rows.method == "D-FUSE^R") & (rows["size"] == 5)]
    errors = own.pivot(index="split", columns="iterations", values="error").dropna(axis=1, how="all")
    if errors.shape[1] < 2:
        return Finding("No rows.")
    last = errors.columns[-1]
    early = errors.columns[max(0, errors.columns.searchsorted(last / 10, "right") - 1)]
    rise = design.interval(errors[last] - errors[early])
    both = f"{errors[early].mean():.1%} after {early:,} iterations, and {errors[last].mean():.1%} after {last:,}"
    return Finding(f"The error is {both}: {points(rise)}.", rise)


def faster(search: str, size: int, main_size: int = TOP) -> Statement:
    """The slide does not say how many features it took from the ranking, so each number has a verdict of its own."""
    return Statement(
        "effort-error",
        61,
        "FUSE's ranking reaches a low error 10 times sooner than that of random subsets",
        Rule(
            "To come within 1 point of the lowest error that either reaches, it needs under a tenth of RAND^R's "
            "iterations. If RAND^R never gets there, all its iterations count, which gives a lower bound. "
            "Control: its last error beats guessing.",
            "times as fast as RAND^R",
            above=10,
            log=True,
        ),
        EFFORT if size == main_size else TOPS,
        partial(_faster, f"{search}^R", size),
        f"{search}^R, top {size}",
        DRAWN_EFFORT if size == main_size else DRAWN_TOPS,
        words="FUSE^R: 10 times faster than RAND^R",
    )


FASTER = [faster(search, size) for search in SEARCHES for size in SIZES.thesis]
FASTER_AT_TOP = [statement for statement in FASTER if statement.study is EFFORT]
WORSENS = Statement(
    "effort-error",
    61,
    "D-FUSE's top 5 get worse as the search goes on",
    Rule("Their last error is above that after a tenth of the iterations.", "rise (points)", above=0, scale=100),
    TOPS,
    _worsens,
    drawn=DRAWN_TOPS,
    kind=FOUND,
)
TOO_FEW = [
    Statement(
        "effort-size",
        61,
        "The most visited path keeps too few features",
        Rule(
            "Its test error is higher than that of the same search's top 20. "
            "Controls: it has fewer than 20, and the top 20 beat guessing.",
            "the path's error minus the top's (points)",
            above=0,
            scale=100,
        ),
        EFFORT,
        partial(_too_few, search),
        search,
        DRAWN_EFFORT,
        words="FUSE: not enough features",
    )
    for search in SEARCHES
]
