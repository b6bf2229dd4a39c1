"""The evidence: the studies that measure the tools and the consistent search, and the peers that they are set against.

This folder is imported as `thesis.benchmarks`, so its modules refer to each other by relative imports.

catalogue      every study below
selector/      FuseSelector on its own: whether its answers hold, and what each of its parts buys
comparison/    FuseSelector against other selectors
construction/  FuseConstructor
local/         LocalSelector
search/        the consistent search against other optimisers
resources/     speed and memory
times          how long the thesis's studies take from nothing, and two reruns
peers/         the other methods, each called as its authors advise
designs, random_designs    generated tables: chosen ones, and ones that are drawn at random
losses, measure            the judge of a subset, and clocks
"""
