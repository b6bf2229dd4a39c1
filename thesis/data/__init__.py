"""The named data sets, and generated problems."""

from thesis.data.finding import DataUnavailableError
from thesis.data.generated import madelon as make_madelon
from thesis.data.named import load

__all__ = ["DataUnavailableError", "load", "make_madelon"]
