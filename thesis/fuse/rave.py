"""Rapid action value estimates (slides 36, 37 and 60). `sheets` keeps the sums of l-RAVE."""

from typing import Any, NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import padded, where

UNSEEN = -1.0  # the g-RAVE of a feature that no scored subset has held


class GlobalRave(NamedTuple):
    """g-RAVE(f): the mean reward of all scored subsets that hold f. d is the number of features."""

    total: np.ndarray  # (d,) the sum of the rewards of the subsets that held each feature
    trials: np.ndarray  # (d,)
    mean: np.ndarray  # float32 (d + 1 padded to the lanes,) g-RAVE, or UNSEEN
    size_total: np.ndarray  # (d + 2,) the same by subset size; the last entry is over all subsets
    size_count: np.ndarray


def new_global(d: int) -> GlobalRave:
    mean = np.full(padded(d + 1), UNSEEN, np.float32)
    return GlobalRave(np.zeros(d), np.zeros(d), mean, np.zeros(d + 2), np.zeros(d + 2))


@compiled(forceinline=True)
def update_global(g_rave: GlobalRave, subset: np.ndarray, reward: float) -> None:
    """Credit a reward to each feature of the subset, and to stopping at its size."""
    for feature in subset:
        f = np.uint64(feature)  # an unsigned index spares numba's test for a negative one
        g_rave.total[f] += reward
        g_rave.trials[f] += 1
        g_rave.mean[f] = g_rave.total[f] / g_rave.trials[f]
    for entry in (len(subset), len(g_rave.size_total) - 1):
        g_rave.size_total[entry] += reward
        g_rave.size_count[entry] += 1


@compiled
def mean_reward(g_rave: GlobalRave) -> float:
    return g_rave.size_total[-1] / max(g_rave.size_count[-1], 1)


@compiled
def stop_value(g_rave: GlobalRave, size: int) -> float:
    """The g-RAVE of stopping with `size` features. What has never been scored gets the mean of all rewards."""
    return g_rave.size_total[size] / g_rave.size_count[size] if g_rave.size_count[size] else mean_reward(g_rave)


@compiled(forceinline=True)
def blend(total: Any, trials: Any, g: Any, c_prime: float) -> Any:
    """R(F, f) = (1 - β) l-RAVE + β g-RAVE with β = c' / (c' + t'), for a vector of features. At 0/0, β is 1.

    l-RAVE(F, f) is `total` over `trials`, t': the same mean as g-RAVE, over the iterations that passed through F.
    """
    mixed = (total + c_prime * g) / (trials + c_prime)
    return where(g < 0, g, where(trials > 0, mixed, g))


@compiled(forceinline=True)
def or_mean(values: Any, overall: np.float32) -> Any:
    """The R of a feature that is UNSEEN is the mean of all rewards."""
    return where(values < 0, overall, values)
