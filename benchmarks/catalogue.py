"""Every benchmark, in the order in which `thesis figures` runs them."""

from . import comparison, construction, local, resources, selector, times
from .search import units as search

BENCHMARKS = [
    *search.STUDIES,
    *selector.STUDIES,
    *construction.STUDIES,
    *local.STUDIES,
    *resources.STUDIES,
    *(times.STUDY_TIMES, times.RERUN_TIMES),
    *comparison.STUDIES,
]
