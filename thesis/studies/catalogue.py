"""Every study of the thesis, in the order in which `thesis figures` runs them."""

from thesis.studies.band import units as band
from thesis.studies.challenge.units import COST, LEARNING, NIPS
from thesis.studies.choices.units import ARCENE_CHOICES, MADELON_CHOICES
from thesis.studies.convergence.units import CONVERGENCE
from thesis.studies.curves.units import CURVES, DRAWN_CURVES
from thesis.studies.effort.units import DRAWN_EFFORT, DRAWN_TOPS, EFFORT, TOPS
from thesis.studies.hyperparameters import race
from thesis.studies.hyperparameters.units import GRID, PILOT
from thesis.studies.mechanics import units as mechanics
from thesis.studies.phases import units as phases
from thesis.studies.real_bags.units import REAL_BAGS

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
