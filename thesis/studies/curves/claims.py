"""What slides 45 to 47 state. Their comments are on error curves, so those come first, and over all sizes."""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import Any

import pandas as pd

from thesis.evaluation.statistics import Design
from thesis.studies.curves.tables import by_split, hidden_kept
from thesis.studies.curves.units import CURVES, DRAWN_CURVES, METHODS
from thesis.studies.verdicts import INFERRED, Finding, Rule, Statement, all_of, beats_guessing, decide, points, shown

FUSE = ("D-FUSE^R", "C-FUSE^R")
WORLDS = ("CFS", "Random Forest")
_EQUIVALENT = 0.05  # three of Colon's 62 samples
_SLIDES = {"madelon": 45, "arcene": 46}
_KEEPS = "Keeps conditionally relevant features (like Random Forest)"


def _best_of_both(method: str, rows: pd.DataFrame, design: Design) -> Finding:
    errors = by_split(rows)
    gaps = errors[list(WORLDS)].rsub(errors[method], axis=0)
    if gaps.isna().all().any():
        return Finding("No rows for these methods.")
    cfs, forest = (points(design.interval(gaps[name])) for name in WORLDS)
    return Finding(
        f"Its mean error differs from CFS's by {cfs}, and from the forest's by {forest}.", design.interval(gaps)
    )


def _nearer(values: pd.DataFrame, design: Design, method: str, low: str, high: str, what: str) -> Finding:
    """Whether a method's value is nearer to that of `low` than to that of `high`, which should be the larger."""
    excess = design.interval(values[method] - (values[low] + values[high]) / 2)
    if pd.isna(excess.estimate):
        return Finding("No rows for these methods.")
    means = ", ".join(f"{name} {values[name].mean():.2f}" for name in (method, low, high))
    ours = f"{what} is: {means}. The first, minus the mean of the other two, is {shown(excess, '{:+.3f}')}."
    return Finding(ours, excess, decide(design.interval(values[low] - values[high]), below=0))


def _drops_redundant(method: str, rows: pd.DataFrame, design: Design) -> Finding:
    """Features taken at random are not redundant either, so the ranking must also be of some use."""
    found = _nearer(by_split(rows, "redundancy"), design, method, "CFS", "Random Forest", "The redundancy")
    return found._replace(control=all_of(found.control, beats_guessing(by_split(rows)[method], rows, design)))


def _keeps_conditional(method: str, rows: pd.DataFrame, design: Design) -> Finding:
    return _nearer(
        1 - hidden_kept(rows), design, method, "Random Forest", "CFS", "The share of such features that is missed"
    )


def _beats_cfs(method: str, rows: pd.DataFrame, design: Design) -> Finding:
    errors = by_split(rows, size=100)
    gap = design.interval(errors[method] - errors["CFS"])
    useful = beats_guessing(errors[method], rows, design)
    return Finding(f"Its error differs from CFS's by {points(gap)}.", gap, useful)


def _equivalent(rows: pd.DataFrame, design: Design) -> Finding:
    errors = by_split(rows)
    gap = design.interval(pd.concat([errors[a] - errors[b] for a, b in permutations(METHODS, 2)], axis=1))
    useful = beats_guessing(errors[list(METHODS)], rows, design)
    return Finding(f"The widest gap between two methods is {points(gap)}.", gap, useful)


def _of_both_heuristics(
    data: str, claim: str, rule: Rule, measure: Callable[..., Finding], **fields: Any
) -> list[Statement]:
    common = f"{data}-curves", _SLIDES[data], f"On {data.title()}, {claim}", rule, CURVES[data]
    drawn = DRAWN_CURVES if data == "madelon" else None
    return [Statement(*common, partial(measure, method), method, drawn, **fields) for method in FUSE]


BEST_OF_BOTH = {
    data: _of_both_heuristics(
        data,
        "FUSE's ranking has a lower error curve than both CFS and Random Forest",
        Rule(
            "Over all sizes, its mean error is below both CFS's and Random Forest's.",
            "mean error minus the better baseline's (points)",
            below=0,
            scale=100,
        ),
        _best_of_both,
        words="FUSE^R = best of both worlds",
        kind=INFERRED,
    )
    for data in _SLIDES
}
DROPS_REDUNDANT = {
    data: _of_both_heuristics(
        data,
        "FUSE's ranking drops redundant features, as CFS does",
        Rule(
            "Over all sizes, its redundancy is nearer to CFS's than to Random Forest's. "
            "Controls: CFS's is the lower, and the ranking's error beats guessing.",
            "redundancy minus the baselines' midpoint",
            below=0,
        ),
        _drops_redundant,
        words="Removes redundancy (like CFS)",
    )
    for data in _SLIDES
}
KEEPS_CONDITIONAL = _of_both_heuristics(
    "madelon",
    "it keeps features that matter only beside others, as Random Forest does",
    Rule(
        "Over all sizes, the share of them that it misses is nearer to Random Forest's than to CFS's. "
        "Control: the forest misses fewer.",
        "share missed minus the baselines' midpoint",
        below=0,
    ),
    _keeps_conditional,
    words=_KEEPS,
)
BEATS_CFS = _of_both_heuristics(
    "arcene",
    "it beats CFS at 100 features",
    Rule(
        "Its test error is lower than CFS's. The slide gives p = 0.036, and does not say which t-test. "
        "Control: it beats guessing.",
        "error minus CFS's (points)",
        below=0,
        scale=100,
    ),
    _beats_cfs,
    words="T-test ‘CFS vs. FUSE^R’ with 100 features: p-value=0.036",
)
MADELON = [*BEST_OF_BOTH["madelon"], *DROPS_REDUNDANT["madelon"], *KEEPS_CONDITIONAL]
ARCENE = [
    *BEST_OF_BOTH["arcene"],
    *DROPS_REDUNDANT["arcene"],
    Statement(
        "arcene-curves",
        46,
        "On Arcene, it keeps features that matter only beside others, as Random Forest does",
        Rule("Nobody knows which of Arcene's features those are."),
        CURVES["arcene"],
        lambda rows, design: Finding("Not measured."),
        words=_KEEPS,
    ),
    *BEATS_CFS,
]
EQUIVALENT = Statement(
    "colon-curves",
    47,
    "On Colon, all six methods are equivalent",
    Rule(
        "No two methods differ by 5 points or more in their mean error over all sizes. Control: all beat guessing.",
        "widest gap in mean error (points)",
        below=_EQUIVALENT,
        scale=100,
        others=(_EQUIVALENT / 2, 2 * _EQUIVALENT),
    ),
    CURVES["colon"],
    _equivalent,
    words="All equivalent",
)
