"""FuseSelector against today's selectors."""

from .cost import COST
from .discoveries import DISCOVERIES
from .epistasis import EPISTASIS
from .parity import PARITY
from .planted import RECOVERY
from .real import REAL

STUDIES = [REAL, COST, EPISTASIS, RECOVERY, DISCOVERIES, PARITY]
