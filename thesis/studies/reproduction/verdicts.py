"""The one policy by which every statement of the thesis is judged. docs/verdicts.md explains it."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, NO_DATA, REPEATS, Design, Interval
from thesis.runner.run import Run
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


class Rule(NamedTuple):
    """The statement holds if the quantity lies `above`, or `below`, a threshold."""

    text: str  # in a sentence or two; or why the statement cannot be tested
    quantity: str = ""  # as the label of an axis
    above: float = -np.inf
    below: float = np.inf
    scale: float = 1  # 100, for a quantity that is shown in percent or in points
    log: bool = False  # for a ratio

    @property
    def threshold(self) -> float:
        return self.below if self.above == -np.inf else self.above


class Finding(NamedTuple):
    """What the rows say of one statement."""

    ours: str  # our figure, with its interval, in a sentence
    interval: Interval = NO_DATA  # of the rule's quantity
    control: str = REPRODUCED  # the verdict on what must also hold, for the statement to mean anything
    verdict: str = UNTESTABLE  # set by `Statement.judge`


class Statement(NamedTuple):
    id: str  # the stem of its figure or table in figures/
    slide: int
    claim: str  # in plain words; statements that differ only by `case` share it
    rule: Rule
    study: Study  # on the thesis's data and protocol
    measure: Callable[..., Finding]  # from a study's rows and a design
    case: str = ""  # such as the heuristic
    drawn: Study | None = None  # the same on freshly drawn problems, where there is a generator
    design: Design = REPEATS  # of `study`

    @property
    def title(self) -> str:
        return f"{self.claim} ({self.case})" if self.case else self.claim

    def judge(self, rows: pd.DataFrame, design: Design | None = None, **options: Any) -> Finding:
        """A control that does not hold takes the place of "reproduced", and changes no other verdict."""
        found = Finding("No rows.") if rows.empty else self.measure(rows, design or self.design, **options)
        verdict = decide(found.interval, above=self.rule.above, below=self.rule.below)
        return found._replace(verdict=found.control if verdict == REPRODUCED else verdict)

    def answers(self, rows_of: Callable[[Study], pd.DataFrame]) -> tuple[Finding, Finding]:
        """Does it replicate on the thesis's data, and would it hold on new data?"""
        rows = rows_of(self.study)
        new = self.judge(rows_of(self.drawn), INDEPENDENT) if self.drawn else self.judge(rows, CORRECTED)
        return self.judge(rows), new


def shown(interval: Interval, form: str = "{:.2f}") -> str:
    """An estimate and its interval, each in the given format."""
    if np.isnan(interval.estimate):
        return "no rows"
    if np.isinf(interval.high):
        return f"{form.format(interval.estimate)} (too few repeats for an interval)"
    return "{} ({} to {})".format(*map(form.format, interval))


def rate(interval: Interval, form: str = "{:.1%}") -> str:
    """A share, whose interval is shown within 0 and 100%."""
    return shown(Interval(*np.clip(interval, 0, 1)) if np.isfinite(interval.high) else interval, form)


def points(interval: Interval) -> str:
    """A difference between two error rates, in percentage points."""
    return shown(Interval(*np.multiply(interval, 100)), "{:+.1f}").replace(" (", " points (")


def answers_row(statement: Statement, old: Finding, new: Finding) -> dict[str, str]:
    """A statement's two answers, as a row of a table."""
    on_new_data = "" if new.verdict == UNTESTABLE else new.ours
    row = {"claim": statement.title, "ours": old.ours, "verdict": old.verdict}
    return row | {"generalises": new.verdict, "on new data": on_new_data}


def table(statements: Iterable[Statement], run: Run) -> pd.DataFrame:
    rows_of = cache(run.rows)
    return pd.DataFrame([answers_row(statement, *statement.answers(rows_of)) for statement in statements])


def sentences(judged: pd.DataFrame) -> list[str]:
    """The rows of `table`, in Markdown. A statement for which the run has no rows is left out."""
    words = {INCONCLUSIVE: "**inconclusive**, so we cannot tell", UNTESTABLE: "this **cannot be tested**"}
    found = []
    for row in judged[~judged.ours.str.contains("no rows", case=False)].itertuples():
        old, new = (words.get(answer, f"**{answer}**") for answer in (row.verdict, row.generalises))
        found.append(f"“{row.claim}”: {old}. {row.ours}" + f" On new data: {new}." * (row.verdict != UNTESTABLE))
    return found
