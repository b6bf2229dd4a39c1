"""What slides 16 to 19 state."""

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from thesis.bags.diagram import TEST_BAGS
from thesis.bags.question import error_bound
from thesis.evaluation.statistics import NO_DATA, Interval, largest_of, share_interval
from thesis.studies.phases.units import DIAGRAM, LINE, SCATTER
from thesis.studies.verdicts import Finding, Statement, decide, points, shown

_NEAR_CHANCE = 0.4  # an error within a tenth of a coin's
_RARE = 0.1  # an error, or a share of couples, within a tenth of none
_FAR = 30  # "away from the diagonal", in instances out of 100


def _misplaced(bags: pd.DataFrame) -> Interval:
    """The share of bags that a straight line, fitted to the others, puts on the wrong side."""
    if bags.y.nunique() < 2 or bags.y.value_counts().min() < 5:
        return NO_DATA
    guess = cross_val_predict(LinearDiscriminantAnalysis(), bags[["K_pos", "K_neg"]], bags.y)
    return share_interval(np.sum(guess != bags.y), len(bags))


def _overlap(rows: pd.DataFrame) -> Finding:
    rows = rows.dropna(subset=["K_pos", "K_neg"])
    on, off = _misplaced(rows[rows.m_neg == LINE]), _misplaced(rows[rows.m_neg <= LINE - _FAR])
    ours = f"A line misplaces {shown(on, '{:.0%}')} of the bags at r+ = r-, and {shown(off, '{:.0%}')} far below."
    return Finding(ours, decide(on, above=_NEAR_CHANCE), decide(off, below=_RARE))


def _zones(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    gap = (rows.m_pos - rows.m_neg).abs()
    return rows[gap == 0], rows[gap >= _FAR]


def _band_of_q(rows: pd.DataFrame) -> Finding:
    zones = _zones(rows.dropna(subset="satisfied"))
    on, far = (share_interval((cells.satisfied * cells.couples).sum(), cells.couples.sum()) for cells in zones)
    ours = f"Q holds in {shown(on, '{:.1%}')} of the couples at r+ = r-, and {shown(far, '{:.1%}')} far from it."
    return Finding(ours, decide(on, below=_RARE), decide(far, above=1 - _RARE))


def _mean_error(cells: pd.DataFrame) -> Interval:
    """Over all the couples of some cells. Each cell stores the mean and deviation of its own."""
    count = cells.couples.sum()
    variance = (cells.error_sd**2).mean() + cells.error.var(ddof=0)
    return largest_of(cells.error.mean(), np.sqrt(variance / max(count - 1, 1)), count)


def _band_of_error(rows: pd.DataFrame) -> Finding:
    on, far = map(_mean_error, _zones(rows.dropna(subset="error")))
    ours = f"The error is {shown(on, '{:.1%}')} at r+ = r-, and {shown(far, '{:.1%}')} far from it."
    return Finding(ours, decide(on, above=_NEAR_CHANCE), decide(far, below=_RARE))


def _bound(rows: pd.DataFrame) -> Finding:
    couples = rows.couples.min()
    cells = rows.assign(bound=error_bound(rows.satisfied, couples, TEST_BAGS)).query("bound > 0")
    if cells.empty:
        return Finding("The bound is 0 in every cell.")
    worst = largest_of(cells.bound - cells.error, cells.error_sd / np.sqrt(max(couples - 1, 1)), couples)
    ours = f"The bound is positive in {len(cells)} cells, and at most {cells.bound.max():.2%}."
    return Finding(f"{ours} At its closest, bound less error is {points(worst)}.", decide(worst, below=0))


OVERLAP = Statement(
    "kernel-scatter",
    16,
    "Seen through the averaging kernel, the classes overlap when their bags hold equal shares of relevant instances",
    "A cross-validated line misplaces over 40% of the bags at r+ = r-. Control: under 10% at r- = 0.2.",
    SCATTER,
    _overlap,
)
BOUND = Statement(
    "error-bound",
    18,
    "The measured error lies above the thesis's lower bound",
    "In every cell where the 95% bound is positive, it is below the mean error.",
    DIAGRAM,
    _bound,
)
BAND_OF_Q = Statement(
    "phase-satisfiability",
    19,
    "In a band around equal shares, no SVM on that kernel can separate the test bags",
    "Q holds in under 10% of the couples at r+ = r-. Control: in over 90% at 0.3 or more from there.",
    DIAGRAM,
    _band_of_q,
)
BAND_OF_ERROR = Statement(
    "phase-error",
    19,
    "In that band, a trained SVM does little better than a coin",
    "The test error is over 40% at r+ = r-. Control: under 10% at 0.3 or more from there.",
    DIAGRAM,
    _band_of_error,
)
