"""Local feature selection (slide 52): a small tree of regions, each of which reads its own columns.

rules       a split of the rows on one column
proposals   where to split: where a column stops mattering, or where reading on stops paying
searches    the selector's search, on the rows of one region
growth      the regions, each with the held-out losses of its subsets
choice      which splits and which subsets to keep, with or without a limit on the cost
predictor   the model of one region
estimator   LocalSelector
"""

VERSION = 1  # part of the keys of its studies' units, and so of their seeds
