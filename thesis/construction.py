"""Features constructed from bags and related tables. The code is in `thesis.tools.construction`."""

from thesis.tools.construction.estimator import FuseConstructor
from thesis.tools.construction.evidence import Evidence
from thesis.tools.construction.relations import RelatedTables, UnmatchedKeysWarning

__all__ = ["Evidence", "FuseConstructor", "RelatedTables", "UnmatchedKeysWarning"]
__path__: list[str] = []  # old pickles name modules below this one, and Python seeks those only below a package
