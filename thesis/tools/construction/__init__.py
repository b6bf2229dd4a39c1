"""Features constructed from bags and related tables: FUSE over a grammar of queries (slide 51).

In the order in which the data pass through them:

relations, instances        RelatedTables, which is what a user gives; a list of bags as such tables
arguments, frames, layout   its arguments, checked, and the tree in which they join the tables
joined, keys                the tables joined by exact keys and cut at each row's cut-off, once
times, grains               when a time is known to be earlier; how coarse a column of times is
column_types                what each column is
screening                   what would leak, and is refused, hidden or set aside before a search. Its steps are:
    repeats, record_names       records that were loaded twice; columns that only name or number them
    cutoffs, disguised_dates    tables and times that cannot be cut; late dates as numbers or text
    late_columns, marks         what was filled in with a late date
arrays, records             the columns converted, once, to the plain arrays that all later steps read
examples, copies            the target, and the rows that must be held out together
grammar/                    the queries that can be asked, their values, and the steps between them
search/                     the proposers: the best set of up to three queries for some residuals; a list
validation, choices         what held-out rows say of those proposals, and which become the features
pipeline                    one whole search, from the grammar to those choices
finishing, features         the chosen queries in their final form, and their values for new rows
sql, sql_columns, sql_times the same features as a SELECT statement
dialects, notations         what differs between databases; how they read the text of a file
plain                       the main table's columns and the usual aggregates, which need no search
evidence, notices           how far to trust them
estimator                   FuseConstructor
"""

VERSION = 6  # part of the keys of its studies' units, and so of their seeds
