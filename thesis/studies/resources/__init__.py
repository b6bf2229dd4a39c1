"""Speed and memory."""

from thesis.studies.resources.memory import MEMORY
from thesis.studies.resources.speed import SPEED

STUDIES = [MEMORY, SPEED]
