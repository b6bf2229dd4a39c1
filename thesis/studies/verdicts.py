"""The one policy by which every statement of the thesis is judged. Notebook 00 explains it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import NO_DATA, Interval
from thesis.runner.study import Study

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
INCONCLUSIVE = "inconclusive"
UNTESTABLE = "cannot be tested"


def decide(interval: Interval, *, above: float = -np.inf, below: float = np.inf) -> str:
    """The verdict on a statement which says that a quantity lies above, or below, a threshold."""
    if np.isnan(interval).any():
        return UNTESTABLE
    if (above == -np.inf or interval.low > above) and (below == np.inf or interval.high < below):
        return REPRODUCED
    return NOT_REPRODUCED if interval.high <= above or interval.low >= below else INCONCLUSIVE


class Finding(NamedTuple):
    """What the rows say of one statement."""

    ours: str  # our figure, with its interval
    verdict: str = UNTESTABLE
    control: str = REPRODUCED  # the verdict on what must also hold, for the statement to mean anything


class Statement(NamedTuple):
    id: str  # the stem of its figure or table in figures/
    slide: int
    claim: str  # in plain words; statements that differ only by `case` share it
    rule: str  # the quantity and its threshold, or why there is none
    study: Study
    measure: Callable[[pd.DataFrame], Finding]  # from the study's rows
    case: str = ""  # such as the heuristic

    def judge(self, rows: pd.DataFrame) -> Finding:
        """A control that does not hold takes the place of "reproduced", and changes no other verdict."""
        found = Finding("No rows.") if rows.empty else self.measure(rows)
        return found._replace(verdict=found.control) if found.verdict == REPRODUCED else found


def shown(interval: Interval, form: str = "{:.2f}") -> str:
    """An estimate and its interval, each in the given format."""
    if interval is NO_DATA or np.isnan(interval.estimate):
        return "no rows"
    if np.isinf(interval.low) and np.isinf(interval.high):
        return f"{form.format(interval.estimate)} (too few rows for an interval)"
    return "{} ({} to {})".format(*map(form.format, interval))


def points(interval: Interval) -> str:
    """A difference between two error rates, in percentage points."""
    return shown(Interval(*np.multiply(interval, 100)), "{:+.1f}").replace(" (", " points (")


def table(statements: Iterable[Statement], rows: pd.DataFrame) -> pd.DataFrame:
    """The `claim`, `ours` and `verdict` of statements that rest on the same rows."""
    judged = [(f"{s.claim} ({s.case})" if s.case else s.claim, *s.judge(rows)[:2]) for s in statements]
    return pd.DataFrame(judged, columns=["claim", "ours", "verdict"])
