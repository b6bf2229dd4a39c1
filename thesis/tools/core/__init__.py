"""What the selector and the constructor share. The search proposes, and held-out rows decide.

schema, inputs, task           what a column is, and what the user passed
binning, encoding, dataset     the rows as small integers, with the target, the weights and the groups
dependence, splits, fold       folds and half-samples that keep groups, copies and time in order
trees, booster, model          boosted trees plus terms, which can score a new row
scoring, user_scorer           the held-out score of a subset: the trees', or that of the user's model
screen, bitcount, parity       the exact screen of pairs, triples and quadruples; the search for larger parities
significance, terms, additive  the test against chance; and its use for a group of columns, and for one column
budget, notices, ordering      the clock, the threads and the effort; warnings; orders of rows and columns
"""
