"""Both answers for every statement, and their summaries."""

from functools import cache

import numpy as np
import pandas as pd

from thesis.evaluation.statistics import Interval
from thesis.runner.run import Run
from thesis.studies.band.findings import EMPTIES, MOVES, OF_THE_BAND
from thesis.studies.challenge import claims as challenge
from thesis.studies.choices.turns import turns
from thesis.studies.curves import claims as curves
from thesis.studies.effort import claims as effort
from thesis.studies.hyperparameters import claims as hyperparameters
from thesis.studies.mechanics import claims as mechanics
from thesis.studies.phases import claims as phases
from thesis.studies.verdicts import (
    FOUND,
    INCONCLUSIVE,
    INFERRED,
    NO_VERDICT,
    REPRODUCED,
    UNTESTABLE,
    Rule,
    answers_row,
    decide,
)

STATEMENTS = [
    *(phases.EQUAL_MEANS, phases.OVERLAP, phases.BOUND, phases.BAND_OF_Q, phases.BAND_OF_ERROR, *OF_THE_BAND),
    *(phases.EVERY_KERNEL, EMPTIES, MOVES),
    *(mechanics.ONLY_EXPLORES, mechanics.UNBIASED, *mechanics.BIASES, mechanics.LINEAR_COST),
    *(*curves.MADELON, *curves.ARCENE, curves.EQUIVALENT),
    *(*challenge.ENTRIES, challenge.STATE_OF_THE_ART, challenge.TIME),
    *(*effort.FASTER, effort.WORSENS, *effort.TOO_FEW),
    *(*hyperparameters.BEST_SETTINGS, *hyperparameters.ANY_BLEND),
]
_NO_ANSWER = [NO_VERDICT, UNTESTABLE]


def table(run: Run) -> pd.DataFrame:
    """A row for each statement: its own fields, the columns of `verdicts.table`, its `intervals` and its `turns`."""
    found, rows_of = [], cache(run.rows)
    for s in STATEMENTS:
        old, new = s.answers(rows_of)
        turned = [] if old.verdict in _NO_ANSWER else turns(s, old, rows_of)
        own = {"id": s.id, "slide": s.slide, "topic": s.claim, "case": s.case, "rule": s.rule}
        own |= {"intervals": (old.interval, new.interval), "turns": turned, "turns on": "; ".join(map(str, turned))}
        found.append(own | answers_row(s, old, new))
    return pd.DataFrame(found)


def tested(statements: pd.DataFrame) -> pd.DataFrame:
    """Those that a slide states, and that can be tested."""
    return statements[~statements.verdict.isin(_NO_ANSWER)]


def _answer(cases: pd.DataFrame, question: str) -> str:
    """Cases are named only where their answers differ. Of many, the commonest go unnamed, but never those that hold."""
    names = cases.groupby(question, sort=False).case.agg(list)
    if len(names) == 1:
        return str(names.index[0])
    parts = {verdict: f"{verdict} ({'; '.join(those)})" for verdict, those in names.items()}
    if len(cases) > 2:
        commonest = names.drop(REPRODUCED, errors="ignore").map(len).idxmax()
        del parts[commonest]
        parts[commonest] = f"otherwise {commonest}"
    return ", ".join(parts.values())


def summary(statements: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim that gets a verdict, with the names of the choices on which any of its cases turns."""
    found = []
    for key, cases in tested(statements).groupby(["slide", "words", "topic"], sort=False):
        choices = dict.fromkeys(turn.choice for turned in cases.turns for turn in turned)
        found.append((*key, _answer(cases, "verdict"), "; ".join(choices), _answer(cases, "generalises")))
    return pd.DataFrame(found, columns=["slide", "its words", "we test", "verdict", "turns on", "generalises"])


def turning(statements: pd.DataFrame) -> pd.DataFrame:
    """A row for each verdict and choice that turns it."""
    found = [
        (s.slide, s.claim, s.verdict, turn.choice, ", ".join(turn.values), turn.verdict)
        for s in statements.itertuples()
        for turn in s.turns
    ]
    return pd.DataFrame(found, columns=["slide", "claim", "our verdict", "choice", "with these values", "then"])


def inferences(statements: pd.DataFrame) -> pd.DataFrame:
    names = {"slide": "slide", "words": "its words", "claim": "we infer", "ours": "we measure"}
    return statements.loc[statements.kind == INFERRED, list(names)].rename(columns=names)


def findings(statements: pd.DataFrame) -> pd.DataFrame:
    names = {"slide": "beyond slide", "claim": "we find", "ours": "we measure"}
    return statements.loc[statements.kind == FOUND, list(names)].rename(columns=names)


def _why_open(interval: Interval, rule: Rule) -> tuple[str, str]:
    if decide(interval, above=rule.above, below=rule.below) != INCONCLUSIVE:
        return "Its control is inconclusive.", "More repeats of the control."
    with np.errstate(divide="ignore"):  # a ratio's open side is 0
        estimate, low, high, threshold = (np.log if rule.log else np.asarray)([*interval, rule.threshold])
    if np.isinf([low, high]).all():
        return "The rows are too few, or too noisy, to bound it on either side.", "More whole repeats, at full scale."
    edge = high if threshold > estimate else low
    figure, wanted = f"{interval.estimate * rule.scale:.2g}", f"{rule.threshold * rule.scale:g}"
    if np.isinf(edge):
        reason = f"The estimate is {figure}, but one method may never reach the goal, so {wanted} is possible."
        return reason, "Longer searches."
    reason = f"The estimate, {figure}, is too near the threshold, {wanted}."
    if estimate == threshold:
        return reason, "No number of repeats, if it stays there."
    growth = ((edge - estimate) / (threshold - estimate)) ** 2
    return reason, f"About {np.ceil(growth):,.0f} times as many repeats, if the estimate stays where it is."


def still_open(statements: pd.DataFrame) -> pd.DataFrame:
    """Each inconclusive verdict, with its reason and what would settle it."""
    undecided = statements[statements.verdict == INCONCLUSIVE]
    found = [(s.slide, s.claim, *_why_open(s.intervals[0], s.rule)) for s in undecided.itertuples()]
    return pd.DataFrame(found, columns=["slide", "claim", "why it is open", "what would settle it"])
