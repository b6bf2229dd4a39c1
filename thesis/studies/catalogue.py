"""Every study, in the order in which `thesis figures` runs them."""

from thesis.runner.study import Study
from thesis.studies.benchmarks import comparison, construction, local, resources, selector
from thesis.studies.benchmarks.search import units as search
from thesis.studies.reproduction.band import units as band
from thesis.studies.reproduction.challenge.units import COST, LEARNING, NIPS
from thesis.studies.reproduction.choices.units import ARCENE_CHOICES, MADELON_CHOICES
from thesis.studies.reproduction.convergence.units import CONVERGENCE
from thesis.studies.reproduction.curves.units import CURVES, DRAWN_CURVES
from thesis.studies.reproduction.effort.units import DRAWN_EFFORT, DRAWN_TOPS, EFFORT, TOPS
from thesis.studies.reproduction.hyperparameters import race
from thesis.studies.reproduction.hyperparameters.units import GRID, PILOT
from thesis.studies.reproduction.mechanics import units as mechanics
from thesis.studies.reproduction.phases import units as phases
from thesis.studies.reproduction.real_bags.units import REAL_BAGS

REPRODUCTION = [
    *(phases.SCATTER, phases.VIEWS, phases.OVERLAPS, phases.DIAGRAM, phases.BAND, phases.TRAINING, phases.CONTROLS),
    *(phases.DRAWN_OVERLAPS, phases.DRAWN_DIAGRAM, phases.DRAWN_TRAINING, phases.MEANS, phases.DRAWN_MEANS),
    *band.STUDIES,
    *(phases.OTHER_KERNELS, phases.HARDER_PROBLEMS, REAL_BAGS),
    *(mechanics.UCT, mechanics.BIAS, mechanics.REWARD_COST, mechanics.COST_BY_ROWS),
    *(mechanics.DRAWN_UCT, mechanics.DRAWN_BIAS, mechanics.DRAWN_REWARD_COST),
    *CURVES.values(),
    *(DRAWN_CURVES, NIPS, LEARNING, COST, EFFORT, DRAWN_EFFORT, TOPS, DRAWN_TOPS),
    *(GRID, *race.ROUNDS, PILOT, ARCENE_CHOICES, MADELON_CHOICES, CONVERGENCE),
]
STUDIES = [*REPRODUCTION, *search.STUDIES, *selector.STUDIES, *construction.STUDIES, *local.STUDIES]
STUDIES += [*resources.STUDIES, *comparison.STUDIES]


def studies_named(names: list[str]) -> list[Study]:
    """All the studies if no name is given. "thesis" stands for those of the reproduction."""
    known = {"thesis": REPRODUCTION} | {study.name: [study] for study in STUDIES}
    for name in set(names) - known.keys():
        raise ValueError(f"There is no study {name!r}. They are: {', '.join(known)}.")
    return list({study.name: study for name in names for study in known[name]}.values()) or STUDIES
