"""Every study of the thesis, in the order in which `thesis figures` runs them."""

from thesis.studies.band import units as band
from thesis.studies.challenge.units import COST, LEARNING, NIPS
from thesis.studies.choices.units import ARCENE_CHOICES, MADELON_CHOICES
from thesis.studies.circle.units import CIRCLE
from thesis.studies.convergence.units import CONVERGENCE
from thesis.studies.curves.units import CURVES, DRAWN_CURVES
from thesis.studies.effort.units import DRAWN_EFFORT, DRAWN_TOPS, EFFORT, TOPS
from thesis.studies.hyperparameters import race
from thesis.studies.hyperparameters.units import GRID, PILOT
from thesis.studies.mechanics import units as mechanics
from thesis.studies.parts.copies import WITH_COPIES
from thesis.studies.parts.tuning import TUNED_Q
from thesis.studies.parts.units import MANY_TABLES, MOTIFS, SECOND_TABLES, TRAITS
from thesis.studies.phases import units as phases
from thesis.studies.real_bags.units import REAL_BAGS
from thesis.studies.recovery import units as recovery
from thesis.studies.recovery.rivals import LASSO_LINE, MAPS

BY_SLIDE = {  # first comes the study that the slide's own figure or statement needs
    "16": [
        *(phases.SCATTER, phases.VIEWS, phases.OVERLAPS, phases.DRAWN_OVERLAPS),
        *(phases.MEANS, phases.DRAWN_MEANS, band.FEATURE_MEANS),
    ],
    "18, 19": [
        *(phases.DIAGRAM, phases.DRAWN_DIAGRAM, phases.BAND, phases.TRAINING, phases.DRAWN_TRAINING, phases.CONTROLS),
        *(band.MAPS, band.READINGS, band.BY_COST, band.WIDTH, band.SHUFFLED),
    ],
    "20": [phases.OTHER_KERNELS, phases.HARDER_PROBLEMS, band.REGION, band.BESIDE_REGION, REAL_BAGS],
    "35": [mechanics.UCT, mechanics.DRAWN_UCT],
    "39": [
        *(mechanics.BIAS, mechanics.DRAWN_BIAS),
        *(mechanics.REWARD_COST, mechanics.DRAWN_REWARD_COST, mechanics.COST_BY_ROWS),
    ],
    "45": [CURVES["madelon"], DRAWN_CURVES],
    "46": [CURVES["arcene"], ARCENE_CHOICES],
    "47": [CURVES["colon"]],
    "48": [NIPS, LEARNING],
    "49": [COST, CONVERGENCE],
    "61": [EFFORT, DRAWN_EFFORT, TOPS, DRAWN_TOPS, MADELON_CHOICES],
    "62": [GRID, *race.ROUNDS, PILOT],
}
REPRODUCTION = [study for studies in BY_SLIDE.values() for study in studies]
BEYOND_THE_SLIDES = [  # the thesis's method, applied to its own algorithm
    *(recovery.SHAPED, recovery.TRIAL, recovery.COLLAPSE, recovery.IN_REACH, recovery.BEST_Q, recovery.SLIDE_62),
    *(recovery.UNTIDY_SHAPED, recovery.UNTIDY_TRIAL),
    *(MAPS, LASSO_LINE, MANY_TABLES, SECOND_TABLES, TUNED_Q, TRAITS, WITH_COPIES, MOTIFS, CIRCLE),
]
