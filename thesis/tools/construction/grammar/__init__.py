"""The queries that can be asked of some tables.

queries      what a query is, with its values and its name. Start here
reductions   the aggregates of one query, in NumPy
wording      how columns and values are written in a name
table        the queries of one table as rows of whole numbers: where the search starts, and its steps
heads        what such a query aggregates, and what it compares that with
conditions   its tests, by number; `thresholds` says which tests a column offers
prototypes   the records that it may measure a distance to
aggregates   the values of many such queries at once, compiled
pool         the grammars of all tables together, as the search sees them
"""
