"""The selector for users' data. `pipeline.select` is one whole selection, and is the place to start.

Each part imports only those that are listed below it.

estimator     FuseSelector, the scikit-learn face
explain/      what `FuseSelector.explain` adds: half-samples, each column's status, and interactions
attributes    the tables that a fitted selector shows
pipeline      the steps of a selection
notices       what may mislead a selection, in sentences
ranking/      the order of the columns, and how many to keep
proposers/    screens, comparisons, parities and the tree search, which propose groups that matter only together
evidence/     the statistical tests of a column, alone and beside others
published     the thesis's own algorithm, under the selector's clock
warm_start    what a fit must share with the one that it continues
checkpoints   search trees as plain arrays, for a pickle
fingerprint   the digest by which a warm start knows its data again
interrupts    how a fit survives Ctrl-C
request       the user's parameters, checked
"""

VERSION = 5  # part of the keys of its studies' units, and so of their seeds
