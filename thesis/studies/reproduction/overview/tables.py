"""Both answers for every statement, and their summaries."""

from functools import cache

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import Interval
from thesis.runner.run import Run
from thesis.studies.reproduction.challenge import claims as challenge
from thesis.studies.reproduction.curves import claims as curves
from thesis.studies.reproduction.effort import claims as effort
from thesis.studies.reproduction.hyperparameters import claims as hyperparameters
from thesis.studies.reproduction.mechanics import claims as mechanics
from thesis.studies.reproduction.phases import claims as phases
from thesis.studies.reproduction.verdicts import INCONCLUSIVE, UNTESTABLE, Rule, answers_row, decide

STATEMENTS = [
    *(phases.EQUAL_MEANS, phases.OVERLAP, phases.BOUND, phases.BAND_OF_Q, phases.BAND_OF_ERROR, phases.EVERY_KERNEL),
    *(mechanics.ONLY_EXPLORES, mechanics.UNBIASED, *mechanics.BIASES, mechanics.LINEAR_COST),
    *(*curves.MADELON, *curves.ARCENE, curves.EQUIVALENT),
    *(*challenge.ENTRIES, challenge.STATE_OF_THE_ART, challenge.TIME),
    *(*effort.FASTER, *effort.TOO_FEW),
    *(*hyperparameters.BEST_SETTINGS, *hyperparameters.ANY_BLEND),
]


def table(run: Run) -> pd.DataFrame:
    """A row for each statement: its own fields, the columns of `verdicts.table`, and the two `intervals`."""
    found, rows_of = [], cache(run.rows)
    for s in STATEMENTS:
        old, new = s.answers(rows_of)
        own = {"id": s.id, "slide": s.slide, "topic": s.claim, "case": s.case, "rule": s.rule}
        found.append(own | answers_row(s, old, new) | {"intervals": (old.interval, new.interval)})
    return pd.DataFrame(found)


def summary(statements: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim that can be tested. Its cases are named only where their answers differ."""

    def answer(cases: pd.DataFrame, question: str) -> str:
        names = cases.groupby(question, sort=False).case.agg("; ".join)
        parts = [f"{verdict} ({those})" for verdict, those in names.items()]
        if len(cases) > 2:  # the names of all would be too long for a table
            parts[-1] = f"otherwise {names.index[-1]}"
        return str(names.index[0]) if len(names) == 1 else ", ".join(parts)

    tested = statements[statements.verdict != UNTESTABLE].groupby(["slide", "topic"], sort=False)
    found = [(*key, answer(cases, "verdict"), answer(cases, "generalises")) for key, cases in tested]
    return pd.DataFrame(found, columns=["slide", "the thesis says", "verdict", "generalises"])


def _why_open(interval: Interval, rule: Rule) -> tuple[str, str]:
    if np.isinf(interval.high):
        return "It rests on fewer than two independent units, so it has no interval.", "Whole repeats, at full scale."
    if decide(interval, above=rule.above, below=rule.below) != INCONCLUSIVE:
        return "Its control is inconclusive.", "More repeats of the control."
    estimate, low, high, threshold = (np.log if rule.log else np.asarray)([*interval, rule.threshold])
    near = f"{interval.estimate * rule.scale:.2g}, is too near the threshold, {rule.threshold * rule.scale:g}"
    reason = f"The estimate, {near}."
    if estimate == threshold:
        return reason, "No number of repeats, if it stays there."
    growth = (((high if threshold > estimate else low) - estimate) / (threshold - estimate)) ** 2
    return reason, f"About {np.ceil(growth):,.0f} times as many repeats, if the estimate stays where it is."


def still_open(statements: pd.DataFrame) -> pd.DataFrame:
    """Each inconclusive verdict, with its reason and what would settle it."""
    undecided = statements[statements.verdict == INCONCLUSIVE]
    found = [(s.slide, s.claim, *_why_open(s.intervals[0], s.rule)) for s in undecided.itertuples()]
    return pd.DataFrame(found, columns=["slide", "claim", "why it is open", "what would settle it"])
