"""Speed and memory."""

from .kernels import KERNELS
from .memory import MEMORY
from .speed import SPEED
from .times import RERUN_TIMES, STUDY_TIMES

STUDIES = [MEMORY, SPEED, KERNELS, STUDY_TIMES, RERUN_TIMES]
