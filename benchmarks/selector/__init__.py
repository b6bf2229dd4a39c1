"""FuseSelector on its own: whether its answers hold, and what each of its parts buys."""

from .ablation import ABLATION
from .calibration import CALIBRATION
from .drawn import DRAWN
from .explained import EXPLAINED
from .known import KNOWN
from .noise import NOISE
from .subsets import SIZES, SUBSETS

STUDIES = [SUBSETS, SIZES, KNOWN, NOISE, CALIBRATION, DRAWN, EXPLAINED, ABLATION]
