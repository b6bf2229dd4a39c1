"""The folder benchmarks/ is imported under this name, from a checkout or from a wheel, and on any worker.

A top-level package named `benchmarks` would clash with those of users and of other libraries.
"""

from thesis.common.home import BENCHMARKS

__path__ = [str(BENCHMARKS)]
