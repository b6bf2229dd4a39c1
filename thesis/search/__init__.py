"""FUSE's tree on any reward.

api          `search_subsets`, the public call, which offers both searches
hooks        the published steps, with a reward, a bandit rule or a random phase written in Python
consistent   our variant, which is sure to find the best subset in the end
probes       checks that a resumed reward is the same, and that workers do not repeat its noise
scored       the subsets that it has scored
gains        what it has learnt about each feature
"""
