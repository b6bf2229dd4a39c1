"""What slides 16 to 19 state. Every couple has a concept of its own, so all results are independent."""

from functools import partial

import numpy as np
import pandas as pd

from thesis.bags.diagram import TEST_BAGS
from thesis.bags.question import error_bound
from thesis.evaluation.statistics import INDEPENDENT, Design, Interval, largest_of, share_interval
from thesis.studies.reproduction.phases import units
from thesis.studies.reproduction.verdicts import Finding, Rule, Statement, decide, points, rate, shown

FAILS = 0.25  # a cell fails when its mean test error is above this: nearer to a coin than to perfection
_NEAR_CHANCE = 0.4  # an error within a tenth of a coin's
_RARE = 0.1  # an error, or a share of couples, within a tenth of none
_FAR = 0.3  # "away from the diagonal"
_SMALL, _LARGE = 100, 400  # training bags: the slide's limit, and well beyond it


def _zones(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    gap = units.shares(rows).gap
    return rows[gap == 0], rows[gap >= _FAR]


def _overlap(rows: pd.DataFrame, design: Design) -> Finding:
    on, off = (design.interval(zone.misplaced) for zone in _zones(rows))
    ours = f"A line misplaces {rate(on)} of the bags at r+ = r-, and {rate(off)} far below."
    return Finding(ours, on, decide(off, below=_RARE))


def share_of_q(cells: pd.DataFrame) -> Interval:
    cells = cells.dropna(subset="satisfied")
    return share_interval((cells.satisfied * cells.couples).sum(), cells.couples.sum())


def mean_error(cells: pd.DataFrame) -> Interval:
    """Over all the couples of some cells. Each cell stores the mean and deviation of its own."""
    count = cells.couples.sum()
    return largest_of(cells.error.mean(), np.sqrt((cells.error_sd**2).mean() / max(count - len(cells), 1)), count)


def _band_of_q(rows: pd.DataFrame, _: Design) -> Finding:
    on, far = map(share_of_q, _zones(rows))
    ours = f"Q holds in {rate(on)} of the couples at r+ = r-, and {rate(far)} far from it."
    return Finding(ours, on, decide(far, above=1 - _RARE))


def _band_of_error(rows: pd.DataFrame, _: Design) -> Finding:
    on, far = map(mean_error, _zones(rows))
    ours = f"The error is {rate(on)} at r+ = r-, and {rate(far)} far from it."
    return Finding(ours, on, decide(far, below=_RARE))


def _bound(rows: pd.DataFrame, _: Design) -> Finding:
    couples = rows.couples.min()
    cells = rows.assign(bound=error_bound(rows.satisfied, couples, TEST_BAGS)).query("bound > 0")
    if cells.empty:
        return Finding("The bound is 0 in every cell.")
    worst = largest_of(cells.bound - cells.error, cells.error_sd / np.sqrt(max(couples - 1, 1)), couples)
    ours = f"The bound is positive in {len(cells)} cells, and at most {cells.bound.max():.2%}."
    lead = points(Interval(-worst.estimate, -worst.high, -worst.low))
    return Finding(f"{ours} Where the two are closest, the measured error minus the bound is {lead}.", worst)


def _q_with_more_bags(rows: pd.DataFrame, _: Design) -> Finding:
    small, large = (share_of_q(rows[rows.train == size]) for size in (_SMALL, _LARGE))
    ours = f"Q holds in {shown(large, '{:.0%}')} of the couples with 400 bags, and {shown(small, '{:.0%}')} with 100."
    return Finding(ours, large, decide(small, below=0.5))


def _error_with_more_bags(rows: pd.DataFrame, _: Design) -> Finding:
    small, large = (mean_error(rows[rows.train == size]) for size in (_SMALL, _LARGE))
    ours = f"The error is {rate(large)} with 400 bags, and {rate(small)} with 100."
    return Finding(ours, large, decide(small, above=FAILS))


_on_diagram = partial(Statement, study=units.DIAGRAM, drawn=units.DRAWN_DIAGRAM, design=INDEPENDENT)
_on_training = partial(Statement, study=units.TRAINING, drawn=units.DRAWN_TRAINING, design=INDEPENDENT)
OVERLAP = Statement(
    "kernel-scatter",
    16,
    "Seen through the averaging kernel, the classes overlap when their bags hold equal shares of relevant instances",
    Rule(
        "A cross-validated line misplaces over 40% of the bags at r+ = r-. Control: under 10% at r- = 0.2.",
        "bags misplaced (%)",
        above=_NEAR_CHANCE,
        scale=100,
    ),
    units.OVERLAPS,
    _overlap,
    drawn=units.DRAWN_OVERLAPS,
    design=INDEPENDENT,
)
BOUND = _on_diagram(
    "error-bound",
    18,
    "The measured error lies above the thesis's lower bound",
    Rule(
        "In every cell where the 95% bound is positive, it is below the mean error.",
        "bound minus error, where they are closest (points)",
        below=0,
        scale=100,
    ),
    measure=_bound,
)
BAND_OF_Q = _on_diagram(
    "phase-satisfiability",
    19,
    "In a band around equal shares, no SVM on that kernel can separate the test bags",
    Rule(
        "Q holds in under 10% of the couples at r+ = r-. Control: in over 90% at 0.3 or more from there.",
        "couples where Q holds (%)",
        below=_RARE,
        scale=100,
    ),
    measure=_band_of_q,
)
BAND_OF_ERROR = _on_diagram(
    "phase-error",
    19,
    "In that band, a trained SVM does little better than a coin",
    Rule(
        "The test error is over 40% at r+ = r-. Control: under 10% at 0.3 or more from there.",
        "test error (%)",
        above=_NEAR_CHANCE,
        scale=100,
    ),
    measure=_band_of_error,
)
SMALL_TRAINING_SET = [
    _on_training(
        "phase-training",
        19,
        "With far more than 100 training bags, some SVM can separate the test bags in that band",
        Rule(
            "With 400 bags, Q holds in over half of the couples at r+ = r-. Control: in under half with 100.",
            "couples where Q holds, with 400 bags (%)",
            above=0.5,
            scale=100,
        ),
        measure=_q_with_more_bags,
    ),
    _on_training(
        "phase-training",
        19,
        "With far more than 100 training bags, a trained SVM no longer fails in that band",
        Rule(
            "With 400 bags, the test error is under 25% at r+ = r-. Control: it is over 25% with 100.",
            "test error with 400 bags (%)",
            below=FAILS,
            scale=100,
        ),
        measure=_error_with_more_bags,
    ),
]
