"""Features constructed from bags and related tables: FUSE over a grammar of queries (slide 51).

Read in this order: `queries` (what is built), `grammar`, `terms` and `lines` (how a set of queries is scored),
`search` (the tree), `boosting` (one set after another), `heldout` (how many to keep), `features` and `estimator`.
"""

from thesis.construction.estimator import FuseConstructor
from thesis.construction.tables import RelatedTables, UnmatchedKeysWarning

__all__ = ["FuseConstructor", "RelatedTables", "UnmatchedKeysWarning"]
