"""Rapid action value estimates (slides 36, 37 and 60).

A dense l-RAVE row for each node would not fit in memory. A node keeps only the list of the iterations that
passed through it, and its row is rebuilt from the log: in a cache of fixed size for a busy node, in scratch
for the others. The sums are the same either way.
"""

from typing import NamedTuple

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.simd import padded
from thesis.fuse.tree import NEXT_SLOT, NONE, Tree

UNSEEN = -1.0  # the g-RAVE of a feature that no scored subset has held
CACHE_BYTES = 1 << 25  # 400 rows at Arcene's 10,000 features; the size changes the speed, never a result
_BUSY = 8  # visits from which a node's row is cached: below this, replaying them is cheaper than a slot
_SCRATCH = 0  # the slot of the other nodes


class GlobalRave(NamedTuple):
    """g-RAVE(f): the mean reward of all scored subsets that hold f. d is the number of features."""

    total: np.ndarray  # (d,) the sum of the rewards of the subsets that held each feature
    trials: np.ndarray  # (d,)
    mean: np.ndarray  # float32 (d + 1 padded to the lanes,) g-RAVE, or UNSEEN
    size_total: np.ndarray  # (d + 2,) the same by subset size; the last entry is over all subsets
    size_count: np.ndarray


class LocalRave(NamedTuple):
    """The cache of l-RAVE(F, f): the same mean over the iterations that passed through the node F."""

    total: np.ndarray  # float32 (slots, padded)
    trials: np.ndarray  # t'
    owner: np.ndarray  # (slots,) the node whose row this is
    through: np.ndarray  # (slots,) the last of its passes that the row includes
    blend: np.ndarray  # (padded,) the output of `blend`


def new_global(d: int) -> GlobalRave:
    mean = np.full(padded(d + 1), UNSEEN, np.float32)
    return GlobalRave(np.zeros(d), np.zeros(d), mean, np.zeros(d + 2), np.zeros(d + 2))


def new_local(d: int, budget: int) -> LocalRave:
    width = padded(d + 1)
    slots = max(2, budget // (8 * width))  # two float32 for each feature
    total, count = np.zeros((2, slots, width), np.float32)
    return LocalRave(total, count, np.full(slots, NONE), np.full(slots, NONE), np.zeros(width, np.float32))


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
def _replay(tree: Tree, l_rave: LocalRave, slot: int, entry: int, erase: bool) -> None:
    """Add a node's passes, from `entry` on, to the row in `slot`; or clear the entries that they touch."""
    total, count = l_rave.total[slot], l_rave.trials[slot]
    while entry != NONE:
        iteration = tree.pass_iteration[entry]
        reward = np.float32(tree.reward[iteration])
        for f in tree.log[tree.log_start[iteration] : tree.log_start[iteration + 1]]:
            total[np.uint64(f)] = np.float32(0) if erase else total[np.uint64(f)] + reward
            count[np.uint64(f)] = np.float32(0) if erase else count[np.uint64(f)] + np.float32(1)
        entry = tree.pass_next[entry]


@compiled(forceinline=True)
def blend(tree: Tree, g_rave: GlobalRave, l_rave: LocalRave, node: int, c_prime: float) -> None:
    """R(F, f) = (1 - β) l-RAVE + β g-RAVE with β = c' / (c' + t'), into `l_rave.blend`. At 0/0, β is 1."""
    slot, entry = np.int64(tree.slot[node]), np.int64(tree.first_pass[node])
    if tree.visits[node] < _BUSY:
        slot = np.int64(_SCRATCH)
    elif slot != _SCRATCH and l_rave.owner[slot] == node:
        entry = tree.pass_next[l_rave.through[slot]]
    else:
        slot = tree.slot[node] = 1 + tree.used[NEXT_SLOT] % (len(l_rave.owner) - 1)
        tree.used[NEXT_SLOT] += 1
        l_rave.owner[slot] = node
        l_rave.total[slot] = 0
        l_rave.trials[slot] = 0
    _replay(tree, l_rave, slot, entry, False)
    l_rave.through[slot] = tree.last_pass[node]
    total, count, out = l_rave.total[slot], l_rave.trials[slot], l_rave.blend
    overall, weight = np.float32(mean_reward(g_rave)), np.float32(c_prime)
    for f in range(len(out)):
        g = overall if g_rave.mean[f] < 0 else g_rave.mean[f]
        mixed = (total[f] + weight * g) / (count[f] + weight)
        out[f] = mixed if count[f] > 0 else g
    if slot == _SCRATCH:
        _replay(tree, l_rave, slot, entry, True)
