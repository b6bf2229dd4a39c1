"""Which verdicts turn on a choice that the slides leave open. Each choice is varied alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from thesis.bags.generator import Controls
from thesis.bags.question import C
from thesis.runner.study import Study
from thesis.studies.band import units as band
from thesis.studies.choices import tables
from thesis.studies.choices.units import ARCENE_CHOICES, MADELON_CHOICES, OURS
from thesis.studies.curves import claims as curves
from thesis.studies.effort import claims as effort
from thesis.studies.effort.units import TOPS
from thesis.studies.mechanics import claims as mechanics
from thesis.studies.mechanics.units import COST_BY_ROWS
from thesis.studies.phases import claims as phases
from thesis.studies.phases.units import CONTROLS, LINE, TRAIN_BAGS, TRAINING
from thesis.studies.verdicts import NOT_REPRODUCED, UNTESTABLE, Finding, Statement

RowsOf = Callable[[Study], pd.DataFrame]
Findings = Mapping[Any, Finding]  # on a statement, for each value of a choice
CONTROL_FAILS = "its control fails"  # the quantity is on the thesis's side, but that shows nothing


class Choice(NamedTuple):
    name: str
    statements: Sequence[Statement]  # those that it bears on
    findings: Callable[[Statement, RowsOf], Findings]
    ours: Any = None  # our own value, if the findings come from a smaller study than the verdict's

    def tried(self, statement: Statement, rows_of: RowsOf) -> Findings:
        """A verdict that our own value shares in the smaller study is due to its size, and is left out."""
        findings = self.findings(statement, rows_of)
        shared = findings[self.ours].outcome if self.ours in findings else None
        return {value: found for value, found in findings.items() if found.outcome != shared}


class Turn(NamedTuple):
    """Under these values of a choice, the verdict is another than ours."""

    choice: str
    values: tuple[str, ...]
    verdict: str

    def __str__(self) -> str:
        return f"{self.choice} ({self.verdict} with {', '.join(self.values)})"


def _by_column(study: Study, column: str, statement: Statement, rows_of: RowsOf, **fixed: str) -> Findings:
    """Judge the rows of each value in a study's column, with some other columns held fixed."""
    rows = rows_of(study)
    for name, value in fixed.items():
        rows = rows[rows[name] == value]
    return {value: statement.judge(own) for value, own in rows.groupby(column, sort=False)}


def _findings(swept: pd.DataFrame) -> Findings:
    return dict(zip(swept.choice, swept.finding, strict=True))


def _norm_of_means(statement: Statement, rows_of: RowsOf) -> Findings:
    return {"feature": statement.judge(rows_of(band.FEATURE_MEANS))}


def _estimated(statement: Statement, rows_of: RowsOf) -> Findings:
    judge = partial(statement.judge, rows_of(statement.study))
    return {
        "the usual AUC": judge(score="usual_auc"),
        "a chosen subset's score on Arcene": judge(data="arcene", subsets="chosen"),
    }


def _size(statement: Statement, rows_of: RowsOf) -> Findings:
    return _findings(tables.by_size([statement], rows_of(statement.study)))


def _margin(statement: Statement, rows_of: RowsOf) -> Findings:
    return _findings(tables.by_margin([statement], rows_of(statement.study)))


def _arrival(statement: Statement, rows_of: RowsOf) -> Findings:
    return {"staying at the goal": statement.judge(rows_of(statement.study), stay=True)}


def _top(statement: Statement, rows_of: RowsOf) -> Findings:
    return _findings(tables.by_top([statement], rows_of(statement.study), rows_of(TOPS)))


def _search_of_arcene(statement: Statement, rows_of: RowsOf) -> Findings:
    return _findings(tables.on_arcene([statement], rows_of(ARCENE_CHOICES), rows_of(statement.study)))


def _search_of_madelon(statement: Statement, rows_of: RowsOf) -> Findings:
    return _findings(tables.on_madelon([statement], rows_of(MADELON_CHOICES)))


_BAND = [phases.BAND_OF_Q, phases.BAND_OF_ERROR]
_OVER_SIZES = [*curves.DROPS_REDUNDANT["madelon"], *curves.DROPS_REDUNDANT["arcene"], *curves.KEEPS_CONDITIONAL]
_CONTROLS = {"P_m": "P_m", "epsilon": "the predicates' radius", "alphabet": "the symbols", "gamma": "the bandwidth"}
_OUR_CONTROLS = Controls(m_pos=LINE, m_neg=LINE)
CHOICES = [
    Choice("the norm", [phases.EQUAL_MEANS], _norm_of_means),
    Choice("the norm", _BAND, partial(_by_column, band.READINGS, "norm", learner="linear"), "size"),
    Choice("the learner", _BAND, partial(_by_column, band.READINGS, "learner", norm="size"), "linear"),
    Choice("C", _BAND, partial(_by_column, band.BY_COST, "C"), C),
    Choice("the training bags", _BAND, partial(_by_column, TRAINING, "train"), TRAIN_BAGS.thesis),
    *(
        Choice(name, _BAND, partial(_by_column, CONTROLS, column, sweep=column), getattr(_OUR_CONTROLS, column))
        for column, name in _CONTROLS.items()
    ),
    Choice("what is estimated", [mechanics.UNBIASED], _estimated),
    Choice("the table's rows", [mechanics.LINEAR_COST], partial(_by_column, COST_BY_ROWS, "rows")),
    Choice("the number of features", [*_OVER_SIZES, curves.EQUIVALENT], _size),
    Choice("the search's constants", [*curves.DROPS_REDUNDANT["arcene"], *curves.BEATS_CFS], _search_of_arcene, OURS),
    Choice("the search's constants", effort.FASTER_AT_TOP, _search_of_madelon, OURS),
    Choice("the goal's margin in points", effort.FASTER, _margin),
    Choice("what counts as arriving", effort.FASTER, _arrival),
    Choice("the size of the top", effort.TOO_FEW, _top),
]
# What the choices read, beside the statements' own studies
STUDIES = [ARCENE_CHOICES, MADELON_CHOICES, band.FEATURE_MEANS, CONTROLS, band.BY_COST, COST_BY_ROWS]


def turns_among(choice: str, findings: Findings, ours: str) -> list[Turn]:
    """The values that give another verdict than ours, grouped by that verdict."""
    values: dict[str, list[str]] = {}
    for value, found in findings.items():
        if found.outcome not in (UNTESTABLE, ours):
            verdict = CONTROL_FAILS if found.by_control and found.outcome == NOT_REPRODUCED else found.outcome
            values.setdefault(verdict, []).append(value if isinstance(value, str) else f"{value:g}")
    return [Turn(choice, tuple(those), verdict) for verdict, those in values.items()]


def turns(statement: Statement, ours: Finding, rows_of: RowsOf) -> list[Turn]:
    """Every choice that changes a statement's verdict. Our threshold is one of them."""
    rule = statement.rule
    tried = {choice.name: choice.tried(statement, rows_of) for choice in CHOICES if statement in choice.statements}
    tried["the threshold"] = {rule.written(at): rule.at(at).applied(ours) for at in rule.others}
    return [turn for name, findings in tried.items() for turn in turns_among(name, findings, ours.outcome)]
