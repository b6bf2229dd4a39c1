"""The selector for users' data: encoding, the search, validation, the explanation and the report.

Start with `validation.select`, which is one whole fit:

    sample, encoding, binning, dependence   the user's rows as small integers, with duplicates and series recognised
    folds, judge, boosting, user_model      the held-out score of a subset
    discovery, screen, terms, tree_search   groups of columns that matter only together
    evidence, ranking, sizing               the test against chance, the order of the columns, and how many to keep
    explanation, resampling, interactions   what `explain` adds
    sentences, effects, plots, page         how it is shown
"""
