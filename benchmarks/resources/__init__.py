"""Speed and memory."""

from .memory import MEMORY
from .speed import SPEED

STUDIES = [MEMORY, SPEED]
