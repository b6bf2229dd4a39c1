"""FuseSelector against today's selectors."""

from thesis.studies.benchmark.cost import COST
from thesis.studies.benchmark.epistasis import EPISTASIS
from thesis.studies.benchmark.parity import PARITY
from thesis.studies.benchmark.planted import DISCOVERIES, RECOVERY
from thesis.studies.benchmark.real import MADELON, REAL

STUDIES = [REAL, COST, MADELON, EPISTASIS, RECOVERY, DISCOVERIES, PARITY]
