"""FuseSelector on its own: whether its answers hold, and what each of its parts buys."""

from thesis.studies.selector.units import ABLATION, PROMISES

STUDIES = [PROMISES, ABLATION]
