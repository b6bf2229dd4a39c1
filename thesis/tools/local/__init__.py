"""Local feature selection (slide 52): a small tree of regions, each of which reads its own columns.

estimator   LocalSelector
pipeline    one whole fit: grow the tree, then choose from it. Start here
regions     the records of the tree: a region, its scored subsets and its splits
rules       the test on one column that splits a region
folds       the folds that all regions share, and the held-out loss of each row
searches    the selector's search, on the rows of one region
growth      how a region is searched, scored and split
bargains    further subsets, for columns that differ in cost
evidence    which columns are worth paying for
switches    splits after which a column matters on one side only
savings     splits after which one side can stop reading sooner
cuts        the scan by which both kinds of split are found
choice      which splits and which subsets to keep, with or without a limit on the cost
leaves      the regions that were kept, as they are stored and applied to new rows
predictor   the model of one region
"""

VERSION = 1  # part of the keys of its studies' units, and so of their seeds
