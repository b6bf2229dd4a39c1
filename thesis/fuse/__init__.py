"""FUSE as published: feature selection by Monte-Carlo tree search (slides 28 to 41).

Read in this order: `loop` (one iteration), `steps`, `bandit`, `rave`, `reward`, `tree`, and `search`, which runs them.
"""
