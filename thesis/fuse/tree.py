"""The search graph: one node for each subset reached, its opened arms, and a log of the iterations."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.compute.jit import compiled
from thesis.compute.random import GOLDEN_GAMMA, scramble
from thesis.compute.simd import LANES

ROOT, NONE = 0, -1
NODES, ARMS, PASSES, LOGGED, ITERATIONS, NEXT_SLOT = range(6)  # the entries of `Tree.used`


class Tree(NamedTuple):
    """Preallocated arrays, in pools that grow. Only the opened arms are stored, since actions are thousands."""

    used: np.ndarray  # how much of each pool below is taken
    table: np.ndarray  # open-addressing hash table of nodes, by key; a power of two long
    # For each node
    key: np.ndarray  # the XOR of its features' keys, so that all paths to a subset share its node
    visits: np.ndarray  # T
    arm_start: np.ndarray  # its arms lie side by side from here
    arm_count: np.ndarray
    first_pass: np.ndarray  # the ends of its list of passes
    last_pass: np.ndarray
    slot: np.ndarray  # where its sheet may be cached
    # For each arm
    action: np.ndarray  # one of the d features, or d for the stopping feature
    child: np.ndarray  # NONE after the stopping feature
    trials: np.ndarray  # t
    mean: np.ndarray  # μ
    variance: np.ndarray  # σ²
    # For each pass of an iteration through a node
    pass_iteration: np.ndarray
    pass_next: np.ndarray
    # For each iteration
    reward: np.ndarray
    log_start: np.ndarray  # iteration i scored the subset log[log_start[i] : log_start[i + 1]]
    log: np.ndarray

    def subset(self, iteration: int) -> np.ndarray:
        """The features that an iteration scored, in the order in which they were added."""
        return self.log[self.log_start[iteration] : self.log_start[iteration + 1]].astype(np.int64)

    def edges(self) -> pd.DataFrame:
        """Every arm: the `subset` that it leaves, its `feature` (-1 to stop), `trials`, `mean` and `variance`."""
        subsets, waiting, rows = {ROOT: frozenset[int]()}, [ROOT], []
        for node in waiting:
            for arm in range(self.arm_start[node], self.arm_start[node] + self.arm_count[node]):
                child = int(self.child[arm])
                feature = -1 if child == NONE else int(self.action[arm])
                rows.append((subsets[node], feature, int(self.trials[arm]), self.mean[arm], self.variance[arm]))
                if child != NONE and child not in subsets:
                    subsets[child] = subsets[node] ^ {feature}
                    waiting.append(child)
        return pd.DataFrame(rows, columns=["subset", "feature", "trials", "mean", "variance"])


_POOLS = {
    NODES: ("key", "visits", "arm_start", "arm_count", "first_pass", "last_pass", "slot"),
    ARMS: ("action", "child", "trials", "mean", "variance"),
    PASSES: ("pass_iteration", "pass_next"),
    LOGGED: ("log",),
    ITERATIONS: ("reward", "log_start"),
}
_DTYPES = {"used": "i8", "key": "u8", "log_start": "i8", "reward": "f8"}
_DTYPES |= dict.fromkeys(["trials", "mean", "variance"], "f4")
_GROWTH = 1.25  # of a full pool: the log can take hundreds of megabytes, so doubling would waste too much
_LEAST_GROWTH = 4096  # entries, so that a young tree does not return to Python every few iterations


def new_arrays() -> dict[str, np.ndarray]:
    """The arrays of a tree that has only its root."""
    arrays = {name: np.zeros(8, _DTYPES.get(name, "i4")) for name in Tree._fields}
    arrays["table"][:] = arrays["first_pass"][:] = NONE
    arrays["table"][0] = ROOT
    arrays["used"][NODES] = 1
    return arrays


@compiled(forceinline=True)
def _shortage(tree: Tree, features: int, pool: int) -> int:
    """How many more entries a pool needs to be sure of holding one more iteration."""
    if pool == ARMS:  # at worst, every node moves to twice its room; and arms are read a vector at a time
        return 3 * tree.used[ARMS] + features + 1 + LANES - len(tree.action)
    if pool == ITERATIONS:
        return tree.used[ITERATIONS] + 2 - len(tree.reward)
    room = len(tree.key) if pool == NODES else len(tree.log) if pool == LOGGED else len(tree.pass_next)
    return tree.used[pool] + features + 1 - room


@compiled(forceinline=True)
def has_room(tree: Tree, features: int) -> bool:
    """Whether one more iteration is sure to fit."""
    worst = 0
    for pool in range(ITERATIONS + 1):
        worst = max(worst, _shortage(tree, features, pool))
    return worst == 0


def make_room(arrays: dict[str, np.ndarray], features: int) -> None:
    """Enlarge those of a tree's arrays that might not hold one more iteration.

    An array grows in place, which halves the peak of memory, unless someone else holds it or a view of it.
    """
    if has_room(Tree(**arrays), features):
        return
    for pool, names in _POOLS.items():
        if (lacking := _shortage(Tree(**arrays), features, pool)) > 0:
            size = int((len(arrays[names[0]]) + lacking) * _GROWTH) + _LEAST_GROWTH
            for name in names:
                try:
                    arrays[name].resize(size, refcheck=True)
                except ValueError:
                    arrays[name] = np.pad(arrays[name], (0, size - len(arrays[name])))
    if len(arrays["table"]) < 2 * len(arrays["key"]):  # a table at most half full keeps collisions short
        arrays["table"] = np.full(1 << (2 * len(arrays["key"])).bit_length(), NONE, np.int32)
        _rehash(Tree(**arrays))


@compiled
def _place(tree: Tree, key: np.uint64) -> np.int64:
    """Where a key is in the hash table, or would go."""
    mask = len(tree.table) - 1
    at = np.int64(key >> np.uint64(1)) & mask
    while tree.table[at] != NONE and tree.key[tree.table[at]] != key:
        at = (at + 1) & mask
    return at


@compiled
def _rehash(tree: Tree) -> None:
    for node in range(tree.used[NODES]):
        tree.table[_place(tree, tree.key[node])] = node


@compiled
def reach(tree: Tree, parent: int, feature: int) -> int:
    """The node of a parent's subset plus one feature, added if it is new."""
    key = tree.key[parent] ^ scramble(np.uint64(feature + 1) * GOLDEN_GAMMA)
    at = _place(tree, key)
    if tree.table[at] == NONE:
        node = tree.table[at] = tree.used[NODES]
        tree.used[NODES] += 1
        tree.key[node] = key
        tree.first_pass[node] = NONE
    return tree.table[at]


@compiled
def open_arm(tree: Tree, node: int, action: int, features: int) -> int:
    """Give a node an arm for this action, and return it."""
    count, start = tree.arm_count[node], tree.arm_start[node]
    if count & (count - 1) == 0:  # full: move to twice the room
        new = tree.used[ARMS]
        for i in range(count):
            tree.action[new + i], tree.child[new + i] = tree.action[start + i], tree.child[start + i]
            tree.trials[new + i], tree.mean[new + i] = tree.trials[start + i], tree.mean[start + i]
            tree.variance[new + i] = tree.variance[start + i]
        start = tree.arm_start[node] = new
        tree.used[ARMS] += max(1, 2 * count)
    arm = start + count
    tree.arm_count[node] += 1
    tree.action[arm] = action
    tree.child[arm] = NONE if action == features else reach(tree, node, action)
    return arm


@compiled(forceinline=True)
def back_up(tree: Tree, node: int, arm: int, reward: float) -> None:
    """Count the current iteration in a node of the followed path, and in the arm that left it (slide 40)."""
    entry = tree.used[PASSES]
    tree.used[PASSES] += 1
    tree.pass_iteration[entry], tree.pass_next[entry] = tree.used[ITERATIONS], NONE
    if tree.visits[node]:
        tree.pass_next[tree.last_pass[node]] = entry
    else:
        tree.first_pass[node] = entry
    tree.last_pass[node] = entry
    tree.visits[node] += 1
    if arm != NONE:  # Welford's running mean and variance
        trials, gap = tree.trials[arm] + 1.0, reward - tree.mean[arm]
        tree.trials[arm] = trials
        tree.mean[arm] += gap / trials
        tree.variance[arm] = (tree.variance[arm] + gap * gap / trials) * (trials - 1) / trials


@compiled(forceinline=True)
def record(tree: Tree, subset: np.ndarray, reward: float) -> None:
    """End an iteration, by logging the subset that it scored."""
    iteration, start, size = tree.used[ITERATIONS], tree.used[LOGGED], len(subset)
    logged = tree.log[start:]
    for i in range(size):
        logged[i] = subset[i]
    tree.reward[iteration] = reward
    tree.used[LOGGED] = tree.log_start[iteration + 1] = start + size
    tree.used[ITERATIONS] += 1


def _branches(trees: list[Tree], nodes: list[int]) -> list[tuple[int, int, float, list[int]]]:
    """The actions from one subset, pooled over the trees that have its node, most tried first (then best).

    Each comes with its trials, its mean reward, and its child in each tree.
    """
    pooled: dict[int, tuple[int, float, list[int]]] = {}
    for i, (tree, node) in enumerate(zip(trees, nodes, strict=True)):
        if node != NONE:
            arms = slice(tree.arm_start[node], tree.arm_start[node] + tree.arm_count[node])
            fields = (tree.action[arms], tree.trials[arms], tree.mean[arms], tree.child[arms])
            for action, trials, mean, child in zip(*(field.tolist() for field in fields), strict=True):
                count, total, children = pooled.get(action, (0, 0.0, [NONE] * len(trees)))
                children[i] = child
                pooled[action] = count + int(trials), total + trials * mean, children
    # An arm has no trial if the iteration that opened it was cut short.
    branches = [(action, n, total / n, children) for action, (n, total, children) in pooled.items() if n]
    return sorted(branches, key=lambda branch: branch[1:3], reverse=True)


def most_visited_path(trees: list[Tree]) -> list[int]:
    """FUSE's answer (slide 41)."""
    path, nodes = [], [ROOT] * len(trees)
    while branches := _branches(trees, nodes):
        action, _, _, nodes = branches[0]
        if max(nodes) != NONE:
            path.append(action)
    return path


def busiest(trees: list[Tree], width: int = 3, depth: int = 4) -> list[tuple[tuple[int, ...], int, float]]:
    """The path, trials and mean reward of each node's most tried arms, parents before their children."""

    def below(path: tuple[int, ...], nodes: list[int]) -> Iterator[tuple[tuple[int, ...], int, float]]:
        for action, trials, mean, children in _branches(trees, nodes)[:width]:
            yield (*path, action), trials, mean
            if len(path) + 1 < depth:
                yield from below((*path, action), children)

    return list(below((), [ROOT] * len(trees)))
