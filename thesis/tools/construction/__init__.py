"""Features constructed from bags and related tables: FUSE over a grammar of queries (slide 51).

layout, keys, relations         tables joined as a tree by exact keys; `cutoffs` names what could leak past a cut-off
records, instances, examples    a table's records, bags as such tables, and the rows to learn from
grammar/                        the queries that can be asked, their values, and the steps between them
search/                         the proposers: the best set of up to three queries for some residuals; a list
pipeline                        one whole fit: set after set, for as long as held-out rows gain
features, sql, dialects         what a user gets; `evidence` and `notices` say how far to trust it
estimator                       FuseConstructor
"""

VERSION = 6  # part of the keys of its studies' units, and so of their seeds
