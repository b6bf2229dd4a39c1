"""Every statement of the thesis, judged from the result rows."""

import pandas as pd

from thesis.runner.run import Run
from thesis.studies import verdicts
from thesis.studies.challenge import claims as challenge
from thesis.studies.curves import claims as curves
from thesis.studies.effort import claims as effort
from thesis.studies.hyperparameters import claims as hyperparameters
from thesis.studies.phases import claims as phases

STATEMENTS = [
    *(phases.OVERLAP, phases.BOUND, phases.BAND_OF_Q, phases.BAND_OF_ERROR),
    *(*curves.MADELON, *curves.ARCENE, *curves.COLON),
    *(*challenge.ENTRIES, challenge.TIME),
    *(*effort.FASTER, *effort.TOO_FEW),
    *hyperparameters.BEST_SETTINGS,
]


def table(run: Run) -> pd.DataFrame:
    """A row for each statement: `id`, `slide`, `claim`, `ours`, `verdict`, `rule`, and its `topic` and `case`."""
    rows = {name: run.rows(study) for name, study in {s.study.name: s.study for s in STATEMENTS}.items()}
    return pd.concat(
        verdicts.table([s], rows[s.study.name]).assign(id=s.id, slide=s.slide, rule=s.rule, topic=s.claim, case=s.case)
        for s in STATEMENTS
    ).reset_index(drop=True)


def summary(statements: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim that can be tested. Its cases are named only where their verdicts differ."""

    def verdict(cases: pd.DataFrame) -> str:
        names = cases.groupby("verdict", sort=False).case.agg("; ".join)
        return str(names.index[0]) if len(names) == 1 else ", ".join(f"{v} ({c})" for v, c in names.items())

    tested = statements[statements.verdict != verdicts.UNTESTABLE].groupby(["slide", "topic"], sort=False)
    return pd.DataFrame(
        [(*key, verdict(cases)) for key, cases in tested], columns=["slide", "the thesis says", "verdict"]
    )
