"""Multiple-instance problems and their kernels (slides 9 to 20).

generator                        problems with a known concept
kernels, pooling                 how alike two bags are, and the sums over their instances
question                         question Q, and its bound on the error
learners, diagram                the SVM of a cell, and the phase diagram
container                        bags as one array, from lists or from a table
classifier, regressor, machine   the scikit-learn estimators, and what they share
scaling, held_out                their robust scaling, and the choices that they leave to held-out bags
"""

from thesis.bags.classifier import BagClassifier
from thesis.bags.container import to_bags
from thesis.bags.diagram import phase_diagram
from thesis.bags.generator import Concept, Controls
from thesis.bags.kernels import averaging_kernel
from thesis.bags.question import error_bound, witness
from thesis.bags.regressor import BagRegressor

__all__ = [
    "BagClassifier",
    "BagRegressor",
    "Concept",
    "Controls",
    "averaging_kernel",
    "error_bound",
    "phase_diagram",
    "to_bags",
    "witness",
]
