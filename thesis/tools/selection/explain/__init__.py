"""What `FuseSelector.explain` adds to a fit.

explanation    the result, and the steps that build it
sentences      the same in words
status         whether a column is confirmed, tentative, redundant or rejected
associations   how closely each column follows each selected one
interactions   which selected columns matter only together
resampling     the selection repeated on half-samples, and the scores to quote
"""
