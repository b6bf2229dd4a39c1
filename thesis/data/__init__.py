"""The named data sets, and generated problems.

finding, hosts     the one way to find, check and cache a file; how it is downloaded
named, downloads   the thesis's data sets, and how their homes publish them
public, related    the benchmarks' tables
generated          Madelon's recipe, and other problems with a known answer
"""

from thesis.data.finding import DataUnavailableError
from thesis.data.generated import madelon as make_madelon
from thesis.data.named import load

__all__ = ["DataUnavailableError", "load", "make_madelon"]
