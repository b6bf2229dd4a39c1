"""Speed and memory.

kernels, careful, peaks   each compiled kernel, against NumPy and against the processor's peak
speed, memory             whole searches and fits
times                     the thesis's studies from nothing, and two reruns
tables                    the tables of the first two lines
"""

from .kernels import KERNELS
from .memory import MEMORY
from .speed import SPEED
from .times import RERUN_TIMES, STUDY_TIMES

STUDIES = [MEMORY, SPEED, KERNELS, STUDY_TIMES, RERUN_TIMES]
