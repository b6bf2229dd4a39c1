"""The search for the queries that best explain a target.

growth   set after set, each found in what the earlier ones leave unexplained
tree     the search for one set, by FUSE's tree. Start at `find_set`
sets     what a set is worth, and the moves that improve it
cuts     the compiled loops that cut a set's queries in two
lines    sets that are linear in their queries, for numeric targets
lists    a plain list of queries, which is the rival of the sets
"""
