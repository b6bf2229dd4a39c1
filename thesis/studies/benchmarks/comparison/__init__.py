"""FuseSelector against today's selectors."""

from thesis.studies.benchmarks.comparison.cost import COST
from thesis.studies.benchmarks.comparison.epistasis import EPISTASIS
from thesis.studies.benchmarks.comparison.parity import PARITY
from thesis.studies.benchmarks.comparison.planted import DISCOVERIES, RECOVERY
from thesis.studies.benchmarks.comparison.real import MADELON, REAL

STUDIES = [REAL, COST, MADELON, EPISTASIS, RECOVERY, DISCOVERIES, PARITY]
