"""Every claim of the thesis, judged from the result rows."""

import pandas as pd

from thesis.runner.run import Run
from thesis.studies.challenge.units import NIPS
from thesis.studies.curves import plots as curves
from thesis.studies.curves.units import CURVES
from thesis.studies.effort import plots as effort
from thesis.studies.effort.units import EFFORT
from thesis.studies.hyperparameters import plots as grid
from thesis.studies.hyperparameters.units import GRID
from thesis.studies.phases import plots as phases
from thesis.studies.phases.units import DIAGRAM, SCATTER
from thesis.studies.resources.speed import SPEED

_JUDGES = [
    (phases.scatter_claim, SCATTER),
    (phases.satisfiability_claim, DIAGRAM),
    (phases.error_claim, DIAGRAM),
    (phases.bound_claim, DIAGRAM),
    (curves.madelon_claim, CURVES["madelon"]),
    (curves.arcene_claim, CURVES["arcene"]),
    (curves.colon_claim, CURVES["colon"]),
    (effort.nips_claim, NIPS),
    (effort.cost_claim, SPEED),
    (effort.error_claim, EFFORT),
    (effort.size_claim, EFFORT),
    (grid.claim, GRID),
]


def table(run: Run) -> pd.DataFrame:
    return pd.DataFrame([judge(run.rows(study)) for judge, study in _JUDGES])
