"""What slides 16 to 20 state. Every couple has a concept of its own, so all results are independent."""

from functools import partial

import numpy as np
import pandas as pd

from thesis.bags.diagram import TEST_BAGS, Method
from thesis.bags.question import C, error_bound
from thesis.evaluation.statistics import INDEPENDENT, Design, Interval, largest_of, share_interval
from thesis.studies.phases import units
from thesis.studies.verdicts import INFERRED, Finding, Rule, Statement, decide, points, rate

FAILS = 0.25  # a cell fails when its mean test error is above this: nearer to a coin than to perfection
_NEAR_CHANCE = 0.4  # an error within a tenth of a coin's
_RARE = 0.1  # an error, or a share of couples, within a tenth of none
_FAR = 0.3  # "away from the diagonal"
_EQUAL = 0.01  # two means that differ by less than this share are equal
SMALL = 100  # training bags: slide 19 says nothing of more
_BEYOND_THE_SLIDE = Finding(f"Slide 19 speaks of at most {SMALL} training bags, and this run has more.")
_SLIDE_16 = "Failure for m⁺/M⁺ = m⁻/M⁻: E[K(xᵢ, x)] over D⁺ = E[K(xᵢ, x)] over D⁻"
SLIDE_19 = "The averaging kernel fails when: small training dataset (∣L∣ ≤ 100), m⁺/M⁺ ≈ m⁻/M⁻"


def _zones(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    gap = units.shares(rows).gap
    return rows[gap == 0], rows[gap >= _FAR]


def _equal_means(rows: pd.DataFrame, design: Design) -> Finding:
    on, off = (zone[["K_pos", "K_neg"]] for zone in _zones(rows))
    gap, far = design.interval(pd.concat([on, -on], axis=1)), design.interval(off.abs().min(axis=1))
    ours = f"The two means differ by {rate(gap, '{:.2%}')} at r+ = r-, and by {rate(far, '{:.0%}')} far from it."
    return Finding(ours, gap, decide(far, above=_RARE))


def _overlap(rows: pd.DataFrame, design: Design) -> Finding:
    on, off = (design.interval(zone.misplaced) for zone in _zones(rows))
    ours = f"A line misplaces {rate(on)} of the bags at r+ = r-, and {rate(off)} where r- is far below r+."
    return Finding(ours, on, decide(off, below=_RARE))


def share_of_q(cells: pd.DataFrame) -> Interval:
    cells = cells.dropna(subset="satisfied")
    return share_interval((cells.satisfied * cells.couples).sum(), cells.couples.sum())


def mean_error(cells: pd.DataFrame) -> Interval:
    """Over all the couples of some cells. Each cell stores the mean and deviation of its own."""
    count = cells.couples.sum()
    return largest_of(cells.error.mean(), np.sqrt((cells.error_sd**2).mean() / max(count - len(cells), 1)), count)


def _band_of_q(rows: pd.DataFrame, _: Design) -> Finding:
    if rows.train.max() > SMALL:
        return _BEYOND_THE_SLIDE
    on, far = map(share_of_q, _zones(rows))
    ours = f"Q holds in {rate(on)} of the couples at r+ = r-, and {rate(far)} far from it."
    return Finding(ours, on, decide(far, above=1 - _RARE))


def _band_of_error(rows: pd.DataFrame, _: Design) -> Finding:
    if rows.train.max() > SMALL:
        return _BEYOND_THE_SLIDE
    on, far = map(mean_error, _zones(rows))
    ours = f"The error is {rate(on)} along the line r+ = r-, and {rate(far)} far from it."
    return Finding(ours, on, decide(far, below=_RARE))


def _bound(rows: pd.DataFrame, _: Design) -> Finding:
    method = Method("averaging", **rows.filter(["learner", "C"]).iloc[0])
    if method.learner != "linear" or method.C_of_Q < C:
        return Finding(f"Its proof needs Q's own SVM, with a C that forbids no margin. We ask for {C:,.0f} or more.")
    couples = rows.couples.min()
    cells = rows.assign(bound=error_bound(rows.satisfied, couples, TEST_BAGS)).query("bound > 0")
    if cells.empty:
        return Finding("The bound is 0 in every cell.")
    worst = largest_of(cells.bound - cells.error, cells.error_sd / np.sqrt(max(couples - 1, 1)), couples)
    ours = f"The bound is positive in {len(cells)} cells, and at most {cells.bound.max():.2%}."
    lead = points(Interval(-worst.estimate, -worst.high, -worst.low))
    return Finding(f"{ours} In those cells, the smallest excess of the measured error over the bound is {lead}.", worst)


def _each_fails(rows: pd.DataFrame, _: Design) -> Finding:
    fails = rows.groupby("kernel").error.max() > FAILS
    return Finding(f"Of the {len(fails)} kernels that we try, {fails.sum()} fail on some problem.")


_on_diagram = partial(Statement, study=units.DIAGRAM, drawn=units.DRAWN_DIAGRAM, design=INDEPENDENT)
EQUAL_MEANS = Statement(
    "kernel-scatter",
    16,
    "With equal shares of relevant instances, the kernel has the same mean in both classes",
    Rule(
        "For a positive and for a negative reference bag, the two means differ by under 1% at r+ = r-. "
        "Control: by over 10% at r- = 0.2.",
        "gap between the classes' means (%)",
        below=_EQUAL,
        scale=100,
        others=(_EQUAL / 2, 2 * _EQUAL),
    ),
    units.MEANS,
    _equal_means,
    drawn=units.DRAWN_MEANS,
    design=INDEPENDENT,
    words=_SLIDE_16,
)
OVERLAP = Statement(
    "kernel-scatter",
    16,
    "With equal shares, no straight line in the slide's picture tells the classes apart",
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
    words=_SLIDE_16,
    kind=INFERRED,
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
    words="E[Err] > 1 - (τ + η) to the power 1/∣T∣",
)
BAND_OF_Q = _on_diagram(
    "phase-satisfiability",
    19,
    "In a band around equal shares, no SVM on the kernel can separate the test bags",
    Rule(
        "Q holds in under 10% of the couples at r+ = r-. Control: in over 90% at 0.3 or more from there.",
        "couples where Q holds (%)",
        below=_RARE,
        scale=100,
        others=(_RARE / 2, 2 * _RARE),
    ),
    measure=_band_of_q,
    words=SLIDE_19,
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
        others=(0.45, 0.3),
    ),
    measure=_band_of_error,
    words=SLIDE_19,
)
EVERY_KERNEL = Statement(
    "phase-kernels",
    20,
    "Every kernel that is quick to compute fails somewhere",
    Rule("No experiment covers every kernel."),
    units.HARDER_PROBLEMS,
    _each_fails,
    design=INDEPENDENT,
    words="Claim: any kernel computable in a polynomial time leads to a failure region",
)
