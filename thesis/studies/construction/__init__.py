"""Slide 51: features constructed from bags and related tables."""

from thesis.studies.construction.comparison import CONSTRUCTOR, PEERS
from thesis.studies.construction.scaling import SCALING
from thesis.studies.construction.units import DIAGRAM, HARDER, NOISE, RECOVERY

STUDIES = [RECOVERY, NOISE, CONSTRUCTOR, PEERS, DIAGRAM, HARDER, SCALING]
