"""The named data sets, and generated problems."""

from thesis.data.generated import madelon as make_madelon
from thesis.data.named import DataUnavailableError, load

__all__ = ["DataUnavailableError", "load", "make_madelon"]
