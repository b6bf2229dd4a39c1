"""Every study, in the order in which `thesis figures` runs them."""

from thesis.studies import benchmark, resources, selector
from thesis.studies.challenge.units import COST, LEARNING, NIPS
from thesis.studies.choices.units import ARCENE_CHOICES, MADELON_CHOICES
from thesis.studies.convergence.units import CONVERGENCE
from thesis.studies.curves.units import CURVES
from thesis.studies.effort.units import EFFORT
from thesis.studies.hyperparameters.units import GRID, PILOT
from thesis.studies.phases.units import BAND, DIAGRAM, HARDER_PROBLEMS, OTHER_KERNELS, SCATTER
from thesis.studies.real_bags.units import REAL_BAGS

REPRODUCTION = [
    *(SCATTER, DIAGRAM, BAND, OTHER_KERNELS, HARDER_PROBLEMS, REAL_BAGS),
    *CURVES.values(),
    *(NIPS, LEARNING, COST, EFFORT, GRID, PILOT, ARCENE_CHOICES, MADELON_CHOICES, CONVERGENCE),
]
STUDIES = [*REPRODUCTION, *selector.STUDIES, *resources.STUDIES, *benchmark.STUDIES]
