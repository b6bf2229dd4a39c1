"""How results are shown: sentences, tables, plots and a page. `thesis.report` has the public plots.

sentences, tables   an answer in words, and the rankings as they are shown
plots, regions      plots of a fitted selector or constructor, and of a local selector
effects, ranges     plots of the data itself, and the ranges into which they cut a column
holdout, forest     the second opinion of `--cv`: the folds, and the random forest that judges in each
page, templates/    all of this as one HTML file
"""
