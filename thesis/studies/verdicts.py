"""The one policy by which every statement of the thesis is judged. docs/verdicts.md explains it."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import CORRECTED, INDEPENDENT, NO_DATA, REPEATS, Design, Interval
from thesis.runner.run import Run
from thesis.runner.study import Study
from thesis.studies.protocol import guessing_error

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
INCONCLUSIVE = "inconclusive"
UNTESTABLE = "cannot be tested"
NO_VERDICT = "no verdict"

STATED = "stated"  # the slide says it; only this kind of statement gets a verdict
INFERRED = "inferred"  # we take it to follow from the slide
FOUND = "found"  # our own result, beyond the slide


def decide(interval: Interval, *, above: float = -np.inf, below: float = np.inf) -> str:
    """The verdict on a statement which says that a quantity lies above, or below, a threshold."""
    if np.isnan(interval).any():
        return UNTESTABLE
    if (above == -np.inf or interval.low > above) and (below == np.inf or interval.high < below):
        return REPRODUCED
    return NOT_REPRODUCED if interval.high <= above or interval.low >= below else INCONCLUSIVE


def all_of(*verdicts: str) -> str:
    """The verdict on several things that must all hold."""
    return min(verdicts, key=[NOT_REPRODUCED, UNTESTABLE, INCONCLUSIVE, REPRODUCED].index)


def beats_guessing(errors: pd.Series | pd.DataFrame, rows: pd.DataFrame, design: Design) -> str:
    """The control that shuffled labels would fail: each column of `errors` is below that of always naming one class."""
    return decide(design.interval(errors), below=guessing_error(rows["data"].iloc[0]))


class Rule(NamedTuple):
    """The statement holds if the quantity lies `above`, or `below`, a threshold."""

    text: str  # in a sentence or two; or why the statement cannot be tested
    quantity: str = ""  # as the label of an axis
    above: float = -np.inf
    below: float = np.inf
    scale: float = 1  # 100, for a quantity that is shown in percent or in points
    log: bool = False  # for a ratio
    others: tuple[float, ...] = ()  # where the threshold is ours, those with half and with twice its margin

    @property
    def threshold(self) -> float:
        return self.below if self.above == -np.inf else self.above

    def written(self, value: float) -> str:
        """A value of the quantity, with its unit."""
        number = f"{self.scale * value:g}"
        if self.quantity.endswith("(points)"):
            return "1 point" if number == "1" else f"{number} points"
        return f"{number}%" if self.quantity.endswith("(%)") else number

    def at(self, threshold: float) -> "Rule":
        return self._replace(below=threshold) if self.above == -np.inf else self._replace(above=threshold)

    def applied(self, found: "Finding") -> "Finding":
        """A control that does not hold takes the place of "reproduced", and changes no other outcome."""
        outcome = decide(found.interval, above=self.above, below=self.below)
        by_control = outcome == REPRODUCED and found.control != REPRODUCED
        return found._replace(outcome=found.control if by_control else outcome, by_control=by_control)


class Finding(NamedTuple):
    """What the rows say of one statement."""

    ours: str  # our figure, with its interval, in a sentence
    interval: Interval = NO_DATA  # of the rule's quantity
    control: str = REPRODUCED  # the verdict on what must also hold, for the statement to mean anything
    outcome: str = UNTESTABLE  # of the rule; `Statement.judge` sets this field and the next two
    by_control: bool = False  # whether the outcome is the control's
    verdict: str = UNTESTABLE  # the outcome, if the slide states it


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
    words: str = ""  # the slide's own, which the claim puts plainly or starts from
    kind: str = STATED

    @property
    def title(self) -> str:
        return f"{self.claim} ({self.case})" if self.case else self.claim

    def judge(self, rows: pd.DataFrame, design: Design | None = None, **options: Any) -> Finding:
        found = Finding("No rows.") if rows.empty else self.measure(rows, design or self.design, **options)
        found = self.rule.applied(found)
        gets_one = self.kind == STATED or found.outcome == UNTESTABLE
        return found._replace(verdict=found.outcome if gets_one else NO_VERDICT)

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
        return f"{form.format(interval.estimate)} (too few observations for an interval)"
    return "{} ({} to {})".format(*map(form.format, interval))


def rate(interval: Interval, form: str = "{:.1%}") -> str:
    """A share, whose interval is shown within 0 and 100%."""
    return shown(Interval(*np.clip(interval, 0, 1)) if np.isfinite(interval.high) else interval, form)


def points(interval: Interval) -> str:
    """A difference between two error rates, in percentage points."""
    return shown(Interval(*np.multiply(interval, 100)), "{:+.1f}").replace(" (", " points (")


def answers_row(statement: Statement, old: Finding, new: Finding) -> dict[str, str]:
    """A statement's two answers, as a row of a table."""
    drawn_anew = statement.drawn or statement.design != INDEPENDENT  # otherwise each unit is already new data
    on_new_data = new.ours if drawn_anew and new.verdict != UNTESTABLE else ""
    row = {"kind": statement.kind, "words": statement.words, "claim": statement.title, "ours": old.ours}
    answers = {"verdict": old.verdict, "generalises": new.verdict, "on new data": on_new_data}
    return row | answers | {"outcome": old.outcome}


def studies_of(*statements: Statement) -> list[Study]:
    """Those whose rows `table` reads."""
    return [study for statement in statements for study in (statement.study, statement.drawn) if study]


def table(statements: Iterable[Statement], run: Run) -> pd.DataFrame:
    rows_of = cache(run.rows)
    return pd.DataFrame([answers_row(statement, *statement.answers(rows_of)) for statement in statements])


def sentences(judged: pd.DataFrame) -> list[str]:
    """The rows of `table`, in Markdown. A statement for which the run has no rows is left out."""
    shown_rows = judged[~judged.ours.str.contains("no rows", case=False)]
    return [_sentence(row) for _, row in shown_rows.iterrows()]


def _sentence(row: pd.Series) -> str:
    if row.kind == INFERRED:
        return f"From “{row.words}” we infer: {row.claim}. An inference gets no verdict. {row.ours}"
    if row.kind == FOUND:
        doubt = "" if row.outcome == REPRODUCED else " This run does not bear that out."
        return f"Our own finding: {row.claim}.{doubt} {row.ours}"
    words = {INCONCLUSIVE: "**inconclusive**, so we cannot tell", UNTESTABLE: "this **cannot be tested**"}
    old, new = (words.get(answer, f"**{answer}**") for answer in (row.verdict, row.generalises))
    on_new_data = "" if row.verdict == UNTESTABLE else f" On new data: {new}."
    return f"“{row.words}”. {row.claim}: {old}. {row.ours}{on_new_data}"
