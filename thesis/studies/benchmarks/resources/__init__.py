"""Speed and memory."""

from thesis.studies.benchmarks.resources.memory import MEMORY
from thesis.studies.benchmarks.resources.speed import SPEED

STUDIES = [MEMORY, SPEED]
