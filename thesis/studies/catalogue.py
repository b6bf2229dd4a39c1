"""Every study, in the order in which `thesis figures` runs them."""

from thesis.runner.study import Study
from thesis.studies import benchmark, construction, resources, selector
from thesis.studies.challenge.units import COST, LEARNING, NIPS
from thesis.studies.choices.units import ARCENE_CHOICES, MADELON_CHOICES
from thesis.studies.convergence.units import CONVERGENCE
from thesis.studies.curves.units import CURVES, DRAWN_CURVES
from thesis.studies.effort.units import DRAWN_EFFORT, EFFORT, TOPS
from thesis.studies.hyperparameters.units import GRID, PILOT
from thesis.studies.phases.units import BAND, DIAGRAM, HARDER_PROBLEMS, OTHER_KERNELS, SCATTER
from thesis.studies.real_bags.units import REAL_BAGS

REPRODUCTION = [
    *(SCATTER, DIAGRAM, BAND, OTHER_KERNELS, HARDER_PROBLEMS, REAL_BAGS),
    *CURVES.values(),
    *(DRAWN_CURVES, NIPS, LEARNING, COST, EFFORT, DRAWN_EFFORT, TOPS),
    *(GRID, PILOT, ARCENE_CHOICES, MADELON_CHOICES, CONVERGENCE),
]
STUDIES = [*REPRODUCTION, *selector.STUDIES, *construction.STUDIES, *resources.STUDIES, *benchmark.STUDIES]


def studies_named(names: list[str]) -> list[Study]:
    """All the studies if no name is given. "thesis" stands for those of the reproduction."""
    known = {"thesis": REPRODUCTION} | {study.name: [study] for study in STUDIES}
    for name in set(names) - known.keys():
        raise ValueError(f"There is no study {name!r}. They are: {', '.join(known)}.")
    return list({study.name: study for name in names for study in known[name]}.values()) or STUDIES
