"""FuseSelector against today's selectors."""

from thesis.studies.benchmark.units import LADDER, PARITY_MAP, PEERS

STUDIES = [PEERS, LADDER, PARITY_MAP]
