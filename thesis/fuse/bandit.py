"""Which arm to play in a node (slides 32, 35 and 37). Scores are float32, in vectors of sixteen."""

import math
from typing import Any

import numpy as np

from thesis.compute.jit import compiled
from thesis.compute.peaks import BLOCK, blocks_of, contend, contenders, marked, needs_new_basis, note_peak
from thesis.compute.random import below
from thesis.compute.simd import gather, load, minimum, splat, sqrt, where
from thesis.fuse.parameters import DISCRETE, Parameters
from thesis.fuse.rave import GlobalRave, mean_reward, or_mean
from thesis.fuse.sheets import UNOPENED, Sheet, Sheets, sheet_of
from thesis.fuse.tree import NONE, Tree, open_arm

_LARGEST_VARIANCE = np.float32(0.25)  # of a reward in [0, 1]
_RULED_OUT = np.float32(-1)  # a negative score never wins


@compiled(forceinline=True)
def exploration(weight: np.float32, trials: Any, variance: Any) -> Any:
    """UCB1-tuned's bonus, sqrt(w/t · min(1/4, σ² + sqrt(w/t))), where the weight w is c_e ln T (slide 32)."""
    ratio = weight / trials
    return sqrt(ratio * minimum(variance + sqrt(ratio), _LARGEST_VARIANCE))


@compiled(forceinline=True)
def _discrete_scores(tree: Tree, arm: int, weight: np.float32) -> Any:
    """Of sixteen arms from this one on: μ plus the bonus."""
    return load(tree.mean, arm) + exploration(weight, load(tree.trials, arm), load(tree.variance, arm))


@compiled(forceinline=True)
def _continuous_scores(tree: Tree, arm: int, rave: Any, weight: np.float32, c: float) -> Any:
    """Of sixteen arms from this one on: (1 - α) μ + α R plus the bonus, where α = c / (c + t) (slide 37)."""
    mean, trials = load(tree.mean, arm), load(tree.trials, arm)
    alpha = c / (c + trials)
    return mean + alpha * (rave - mean) + exploration(weight, trials, load(tree.variance, arm))


@compiled(forceinline=True)
def choose_arm(
    tree: Tree,
    g_rave: GlobalRave,
    sheets: Sheets,
    parameters: Parameters,
    node: int,
    subset: np.ndarray,
    rng: np.ndarray,
) -> int:
    """The arm to play in the node of `subset`, opened if it is new.

    D-FUSE opens the best unopened action whenever floor(T^b) grows, T counting this visit, and otherwise
    follows UCB1-tuned. In C-FUSE all actions compete. An untried one has α = 1, even if c = 0, and by default the
    bonus of an arm tried once with the largest variance. That is finite, so an action whose R lies further than
    this below the best arm is never tried. With a smaller bonus the stopping arm wins early, the random
    phase no longer runs, and the search stalls.
    """
    n_features, visits = len(g_rave.total), tree.visits[node]
    start, opened = np.int64(tree.arm_start[node]), np.int64(tree.arm_count[node])
    actions = n_features - max(len(subset) - 1, 0)  # the other features, and stopping, except at the root
    discrete = parameters.heuristic == DISCRETE
    widens = discrete and opened + 1 <= (visits + 1.0) ** parameters.b and opened < actions
    weight = np.float32(parameters.c_e * math.log(max(visits, 1)))
    if discrete and not widens:
        return start + _best_by_ucb(tree, start, opened, weight, rng)

    sheet = sheet_of(tree, g_rave, sheets, node, subset, parameters.c_prime)
    overall = np.float32(mean_reward(g_rave))
    candidate, its_rave = _best_unopened(sheet, n_features + 1, overall, rng)
    if widens or opened == 0:
        return open_arm(tree, node, candidate, n_features)

    best, its_score = _best_opened(tree, sheet, node, overall, weight, parameters.c, rng)
    bonus = exploration(weight, splat(np.float32(parameters.untried)), _LARGEST_VARIANCE)
    if candidate != NONE and its_rave + bonus[0] > its_score:
        return open_arm(tree, node, candidate, n_features)
    return start + best


# The rest only finds the largest of those scores, and can be skipped at a first reading.


@compiled(forceinline=True)
def _best_by_ucb(tree: Tree, first_arm: int, count: int, weight: np.float32, rng: np.ndarray) -> int:
    """D-FUSE's choice among a node's arms. Here and below, ties are broken at random."""
    start, best, top = below(rng, count), NONE, _RULED_OUT
    for block in range(blocks_of(count)):
        best, top = contend(best, top, block, _discrete_scores(tree, first_arm + block * BLOCK, weight), count, start)
    return best


@compiled(forceinline=True)
def _offers(sheet: Sheet, block: int, overall: np.float32) -> Any:
    """The R of a block's unopened actions."""
    is_unopened = load(sheet.place, block * BLOCK) == UNOPENED
    return where(is_unopened, or_mean(load(sheet.value, block * BLOCK), overall), _RULED_OUT)


@compiled(forceinline=True)
def _best_unopened(sheet: Sheet, count: int, overall: np.float32, rng: np.ndarray) -> tuple[int, np.float32]:
    """The unopened action with the largest R, and that R. If there is none: NONE, and no random number is spent.

    Only the blocks that have changed or may win are scored: see `compute.peaks`.
    """
    peaks, basis = sheet.unopened, sheet.unopened.basis
    if needs_new_basis(peaks, count):
        basis[0] = overall
    for block in marked(peaks.stale):
        note_peak(peaks, block, _offers(sheet, block, basis[0]), count)
    blocks = contenders(peaks, count, abs(overall - basis[0]))
    start, best, top = below(rng, count) if len(blocks) else 0, NONE, _RULED_OUT
    for block in blocks:
        best, top = contend(best, top, block, _offers(sheet, block, overall), count, start)
    return best, top


@compiled(forceinline=True)
def _best_opened(
    tree: Tree, sheet: Sheet, node: int, overall: np.float32, weight: np.float32, c: float, rng: np.ndarray
) -> tuple[int, np.float32]:
    """C-FUSE's choice among a node's arms, and its score, in the same way."""
    peaks, basis, count = sheet.opened, sheet.opened.basis, np.int64(tree.arm_count[node])
    if needs_new_basis(peaks, count):
        basis[0], basis[1] = overall, weight
    for block in marked(peaks.stale):
        arm = tree.arm_start[node] + block * BLOCK
        rave = or_mean(gather(sheet.value, tree.action, arm), basis[0])
        note_peak(peaks, block, _continuous_scores(tree, arm, rave, basis[1], c), count)
    drift = abs(overall - basis[0]) + abs(np.sqrt(weight) - np.sqrt(basis[1]))  # a bonus moves less than sqrt(w)
    start, best, top = below(rng, count), NONE, _RULED_OUT
    for block in contenders(peaks, count, drift):
        arm = tree.arm_start[node] + block * BLOCK
        rave = or_mean(gather(sheet.value, tree.action, arm), overall)
        best, top = contend(best, top, block, _continuous_scores(tree, arm, rave, weight, c), count, start)
    return best, top
