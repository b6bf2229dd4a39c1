"""Multiple-instance problems and their kernels (slides 9 to 20)."""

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
