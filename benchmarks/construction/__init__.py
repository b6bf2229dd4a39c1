"""Slide 51: features constructed from bags and related tables."""

from .bank import BANK
from .comparison import CONSTRUCTOR, PEERS
from .scaling import SCALING
from .units import DIAGRAM, HARDER, NOISE, RECOVERY

STUDIES = [RECOVERY, NOISE, CONSTRUCTOR, PEERS, BANK, DIAGRAM, HARDER, SCALING]
