"""FuseSelector on its own: whether its answers hold, and what each of its parts buys."""

from thesis.studies.selector.ablation import ABLATION
from thesis.studies.selector.explained import EXPLAINED
from thesis.studies.selector.known import KNOWN
from thesis.studies.selector.noise import NOISE
from thesis.studies.selector.subsets import SUBSETS

STUDIES = [SUBSETS, KNOWN, NOISE, EXPLAINED, ABLATION]
