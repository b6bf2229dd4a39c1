"""What each part of FUSE buys, and on which tables it wins.

collection                   the real tables, of two classes or made so
variants, samplers, motifs   FUSE with one part replaced; searches without a tree; its successor
rankings, methods            other rules that turn a search into a ranking; every method, by name
units, copies                the studies on those tables; and on generated ones, with and without copies
tuning                       FUSE with q chosen inside the training rows
findings, plots              their comparisons across tables, and their figures
"""
