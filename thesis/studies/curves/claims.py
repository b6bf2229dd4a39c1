"""What slides 45 to 47 state."""

from functools import partial
from itertools import permutations

import pandas as pd

from thesis.evaluation.statistics import OVERLAP, mean_interval, p_value
from thesis.studies.curves.tables import by_split, hidden_kept
from thesis.studies.curves.units import CURVES, METHODS
from thesis.studies.verdicts import Finding, Statement, decide, points, shown

FUSE = ("D-FUSE^R", "C-FUSE^R")
_EQUIVALENT = 0.05  # three of Colon's 62 samples


def _nearer(values: pd.DataFrame, method: str, low: str, high: str, what: str) -> Finding:
    """Whether a method's value is nearer to that of `low` than to that of `high`, which should be the larger."""
    excess = mean_interval(values[method] - (values[low] + values[high]) / 2)
    if pd.isna(excess.estimate):
        return Finding("No rows for these methods.")
    means = ", ".join(f"{name} {values[name].mean():.2f}" for name in (method, low, high))
    ours = f"{what}: {means}. Less the midpoint of those two: {shown(excess, '{:+.2f}')}."
    return Finding(ours, decide(excess, below=0), decide(mean_interval(values[low] - values[high]), below=0))


def drops_redundant(method: str, size: int, rows: pd.DataFrame) -> Finding:
    return _nearer(by_split(rows, size, "redundancy"), method, "CFS", "Random Forest", f"Redundancy of the top {size}")


def _keeps_conditional(method: str, rows: pd.DataFrame) -> Finding:
    return _nearer(1 - hidden_kept(rows), method, "Random Forest", "CFS", "Share of them that the top 20 miss")


def beats_cfs(method: str, rows: pd.DataFrame) -> Finding:
    errors = by_split(rows, 100)
    gaps = (errors[method] - errors["CFS"]).dropna()
    gap = mean_interval(gaps, OVERLAP)
    plain = f" Taking the splits as independent would give p = {p_value(gaps):.2g}." if len(gaps) > 1 else ""
    return Finding(f"Its error less that of CFS: {points(gap)}.{plain}", decide(gap, below=0))


def _equivalent(rows: pd.DataFrame) -> Finding:
    errors = rows.groupby(["split", "method"]).error.mean().unstack().reindex(columns=METHODS)
    gap = mean_interval(pd.concat([errors[a] - errors[b] for a, b in permutations(METHODS, 2)], axis=1), OVERLAP)
    return Finding(f"The widest gap between two methods: {points(gap)}.", decide(gap, below=_EQUIVALENT))


def _redundancy(data: str, slide: int, size: int) -> list[Statement]:
    claim = f"On {data.title()}, FUSE's ranking drops redundant features, as CFS does"
    rule = f"The redundancy of its top {size} is nearer to CFS's than to Random Forest's. Control: CFS's is the lower."
    return [
        Statement(f"{data}-curves", slide, claim, rule, CURVES[data], partial(drops_redundant, method, size), method)
        for method in FUSE
    ]


MADELON = _redundancy("madelon", 45, 5) + [  # five hidden factors: a sixth feature has to be redundant
    Statement(
        "madelon-curves",
        45,
        "On Madelon, it keeps features that matter only beside others, as Random Forest does",
        "The share of them in its top 20 is nearer to Random Forest's than to CFS's. Control: the forest keeps more.",
        CURVES["madelon"],
        partial(_keeps_conditional, method),
        method,
    )
    for method in FUSE
]
ARCENE = [
    *_redundancy("arcene", 46, 20),
    Statement(
        "arcene-curves",
        46,
        "On Arcene, it keeps features that matter only beside others, as Random Forest does",
        "Nobody knows which of Arcene's features those are.",
        CURVES["arcene"],
        lambda rows: Finding("Not measured."),
    ),
    *(
        Statement(
            "arcene-curves",
            46,
            "On Arcene, it beats CFS at 100 features",
            "Its test error is lower than CFS's. The slide gives p = 0.036, and does not say which t-test.",
            CURVES["arcene"],
            partial(beats_cfs, method),
            method,
        )
        for method in FUSE
    ),
]
COLON = [
    Statement(
        "colon-curves",
        47,
        "On Colon, all six methods are equivalent",
        "No two methods differ by 5 points or more in their mean error over the curve.",
        CURVES["colon"],
        _equivalent,
    )
]
