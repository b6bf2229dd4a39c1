"""Which arm to play in a node (slides 32, 35 and 37). Scores are float32, so that they vectorise well."""

import math

import numpy as np

from thesis.compute.argmax import argmax
from thesis.compute.jit import compiled
from thesis.compute.random import below
from thesis.fuse.parameters import DISCRETE, Parameters
from thesis.fuse.rave import GlobalRave, LocalRave, blend, stop_value
from thesis.fuse.tree import NONE, Tree, open_arm

_LARGEST_VARIANCE = np.float32(0.25)  # of a reward in [0, 1]
_RULED_OUT = -1  # `argmax` passes over negative values


@compiled(inline="always")
def exploration(weight: np.float32, trials: np.float32, variance: np.float32) -> np.float32:
    """UCB1-tuned's bonus, sqrt(w/t · min(1/4, σ² + sqrt(w/t))), where the weight w is c_e ln T (slide 32)."""
    ratio = weight / trials
    bound = variance + np.sqrt(ratio)
    return np.sqrt(ratio * (bound if bound < _LARGEST_VARIANCE else _LARGEST_VARIANCE))


@compiled
def _best(values: np.ndarray, rng: np.ndarray) -> int:
    """The largest value, with ties broken at random. If all are ruled out: NONE, and no random number is spent."""
    before = rng[0]
    best = argmax(values, below(rng, len(values)))
    if best == NONE:
        rng[0] = before
    return best


@compiled(forceinline=True)
def _best_unopened(
    opened: np.ndarray, g_rave: GlobalRave, values: np.ndarray, subset: np.ndarray, rng: np.ndarray, scores: np.ndarray
) -> int:
    """The unopened action with the largest R, given each feature's R in `values`. The empty subset may not stop.

    The R of the `opened` actions is left in `scores`.
    """
    stop = len(g_rave.total)
    values[stop] = stop_value(g_rave, len(subset)) if len(subset) else _RULED_OUT
    for feature in subset:
        values[np.uint64(feature)] = _RULED_OUT
    for i in range(len(opened)):
        scores[i] = values[np.uint64(opened[i])]
        values[np.uint64(opened[i])] = _RULED_OUT
    return _best(values[: stop + 1], rng)


@compiled
def _upper_bounds(
    trials: np.ndarray, mean: np.ndarray, variance: np.ndarray, weight: float, c: float, scores: np.ndarray
) -> None:
    """Replace each arm's R by (1 - α) μ + α R plus its bonus, where α = c / (c + t) (slide 37)."""
    for i in range(len(trials)):
        alpha = c / (c + trials[i])
        scores[i] = mean[i] + alpha * (scores[i] - mean[i]) + exploration(weight, trials[i], variance[i])


@compiled(forceinline=True)
def choose_arm(
    tree: Tree,
    g_rave: GlobalRave,
    l_rave: LocalRave,
    parameters: Parameters,
    node: int,
    subset: np.ndarray,
    rng: np.ndarray,
    scores: np.ndarray,
) -> int:
    """The arm to play in the node of `subset`, opened if it is new. `scores` is left holding each opened arm's.

    D-FUSE opens the best unopened action whenever floor(T^b) grows, T counting this visit, and otherwise
    follows UCB1-tuned. In C-FUSE all actions compete. An untried one has α = 1, even if c = 0, and by default the
    bonus of an arm tried once with the largest variance. That is finite, so an action whose R lies further than
    this below the best arm is never tried. With a smaller bonus the stopping arm wins early, the random
    phase no longer runs, and the search stalls.
    """
    n_features, visits = len(g_rave.total), tree.visits[node]
    start, opened = tree.arm_start[node], np.int64(tree.arm_count[node])
    end = start + opened
    actions = n_features - max(len(subset) - 1, 0)  # the other features, and stopping, except at the root
    discrete = parameters.heuristic == DISCRETE
    widens = discrete and opened + 1 <= (visits + 1.0) ** parameters.b and opened < actions
    candidate = NONE
    if widens or not discrete:
        blend(tree, g_rave, l_rave, node, parameters.c_prime)
        candidate = _best_unopened(tree.action[start:end], g_rave, l_rave.blend, subset, rng, scores)
    if widens or opened == 0:
        return open_arm(tree, node, candidate, n_features)

    weight = np.float32(parameters.c_e * math.log(visits))
    c = np.float32(0 if discrete else parameters.c)
    _upper_bounds(tree.trials[start:end], tree.mean[start:end], tree.variance[start:end], weight, c, scores)
    best = _best(scores[:opened], rng)
    if candidate != NONE:
        bonus = exploration(weight, np.float32(parameters.untried), _LARGEST_VARIANCE)
        if l_rave.blend[candidate] + bonus > scores[best]:
            return open_arm(tree, node, candidate, n_features)
    return start + best
