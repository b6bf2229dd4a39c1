"""The named data sets, and generated problems."""

from thesis.data.named import DataUnavailableError, load

__all__ = ["DataUnavailableError", "load"]
