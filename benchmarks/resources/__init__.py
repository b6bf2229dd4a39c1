"""Speed and memory.

kernels, careful, limits  each compiled kernel, against NumPy and against the processor's peak
speed, memory             whole searches and fits
tables                    their tables
"""

from .kernels import KERNELS
from .memory import MEMORY
from .speed import SPEED

STUDIES = [MEMORY, SPEED, KERNELS]
