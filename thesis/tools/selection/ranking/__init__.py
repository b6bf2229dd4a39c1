"""From the model and its terms to an order of the columns, and the number to keep.

orders        three orders from each fold's training rows, and the contest among them on held-out rows
forward       the usual order, by forward selection for the models of `kernel` and `ridge`
size          how many of the first columns to keep
user_scorer   the user's own model and metric, as the judge of the order and the size
"""
