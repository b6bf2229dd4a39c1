"""The selector for users' data. `pipeline.select` is one whole fit, and is the place to start.

estimator    the scikit-learn interface, with `published` for the thesis's own algorithm
proposers/   screens, comparisons and the tree search, which propose groups of columns that matter only together
ranking/     the evidence for each column, their order, and how many to keep
explain/     what `explain` adds
notices      what may mislead a selection
"""

VERSION = 5  # part of the keys of its studies' units, and so of their seeds
