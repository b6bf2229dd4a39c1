"""FUSE as published: feature selection by Monte-Carlo tree search (slides 28 to 41).

Read in this order: `loop` (one iteration), `steps`, `bandit`, `rave`, `reward`, `tree`, and `search`, which runs them.
`sheets` is only a cache.
"""

from thesis.common.lazy import lazy_attributes

__all__ = [
    "PublishedSearch",
    "RewardError",
    "draw_rewards",
    "expected_reward",
    "make_parameters",
    "make_reward",
    "training_set",
]
__getattr__ = lazy_attributes(
    __name__,
    {
        "PublishedSearch": "search",
        "RewardError": "scoring",
        "draw_rewards": "scoring",
        "expected_reward": "scoring",
        "make_parameters": "parameters",
        "make_reward": "scoring",
        "training_set": "reward",
    },
)
