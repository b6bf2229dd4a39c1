"""From an encoded table and a target to the problem that the guided search solves."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from scipy.stats import false_discovery_control, rankdata

from thesis.compute.jit import compiled
from thesis.compute.neighbours import make_points
from thesis.compute.random import scramble
from thesis.selection.encoding import Encoded
from thesis.selection.guide import UNGUIDED, Guide
from thesis.selection.problem import Problem, make_problem

MOST_ROWS = 10_000  # searched for neighbours; every row counts in the features' own effects
_FALSE_DISCOVERY_RATE = 0.1  # lenient, since these features are only proposals
_BOOSTED_CELLS = 4_000_000  # bounds the copy that boosting works on to 32 MB
_MOST_BOOSTED = 40  # as many as polishing may keep
_LEARNING_RATE = 0.1  # the customary step of boosting, small enough to follow the Lasso's path


class Prepared(NamedTuple):
    problem: Problem
    guide: Guide
    columns: np.ndarray  # the problem's feature f is column `columns[f]` of the table
    effect: np.ndarray  # (d,) each feature's effect alone, as a z-score
    additive: list[int]  # features in the order in which a linear model takes them up
    effective_rows: float  # as many independent rows, in balanced classes, would say as much


@compiled
def _mix(coarse: np.ndarray, salt: np.ndarray, out: np.ndarray) -> None:
    """A hash of each row that does not depend on the order of the columns, given a hash of each column."""
    for i in range(len(out)):
        for j in range(len(salt)):
            out[i] += scramble(salt[j] + np.uint64(coarse[i, j]))


def _canonical_order(coarse: np.ndarray, target: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Shuffle rows and columns by their contents, so that the order in which they came changes nothing."""
    level = np.unique(target, return_inverse=True)[1]
    rows = np.random.default_rng(seed).integers(2**63, size=level.max() + 1, dtype=np.uint64)[level]
    columns = np.zeros(len(coarse), np.uint64)
    _mix(coarse, rows, columns)
    _mix(coarse.T, columns, rows)
    _mix(coarse, rows, columns)
    return np.argsort(rows, kind="stable"), np.argsort(columns, kind="stable")


def in_turns(label: np.ndarray) -> np.ndarray:
    """An order of the rows in which the classes take turns, so that any prefix is as balanced as can be."""
    by_class = np.argsort(label, kind="stable")
    place = np.arange(len(label)) - np.searchsorted(label[by_class], label[by_class])
    return by_class[np.argsort(place, kind="stable")]


def _effects(encoded: Encoded, contrasts: np.ndarray) -> np.ndarray:
    """The largest |Σ x·c| / sqrt(Σ (x·c)²) over a feature's codes x and the target's contrasts c.

    Normalised by itself, the sum stays small when a rare value meets a rare class by chance. The products are
    whole numbers in floats, so every CPU gives the same result.
    """

    def z(codes: np.ndarray) -> np.ndarray:
        x = codes - np.rint(codes.mean(axis=1, keepdims=True))
        return (np.abs(x @ contrasts) / np.sqrt(1 + (x * x) @ contrasts**2)).max(axis=1)

    step = max(1, (1 << 16) // len(contrasts))
    effect = np.concatenate([z(encoded.codes[i : i + step]) for i in range(0, len(encoded.codes), step)])
    for f, codes in encoded.extra.items():
        effect[f] = max(effect[f], z(codes).max())
    return effect


def _additive(codes: np.ndarray, contrasts: np.ndarray, effect: np.ndarray) -> list[int]:
    """Order of entry in linear boosting, among the effects found at a false discovery rate of 10%.

    With few rows, neighbours are a poor judge of a small additive effect, and a ranking by effect keeps copies.
    """
    found = np.sum(false_discovery_control(2 * ndtr(-effect)) < _FALSE_DISCOVERY_RATE)
    some = np.argsort(-effect, kind="stable")[: min(found, _BOOSTED_CELLS // codes.shape[1])]
    x = codes[some] - np.rint(codes[some].mean(axis=1, keepdims=True))
    lengths = np.sqrt(1 + (x * x).sum(axis=1, keepdims=True))
    left, overlaps = x @ contrasts / lengths, dict[int, np.ndarray]()
    noise = (contrasts**2).sum() / len(contrasts)
    while len(some) and len(overlaps) < _MOST_BOOSTED:
        strength = (left * left).sum(axis=1)
        best = int(np.argmax(strength))
        if strength[best] < noise:
            break
        if best not in overlaps:
            overlaps[best] = (x @ x[best])[:, None] / (lengths * lengths[best])
        left -= _LEARNING_RATE * overlaps[best] * left[best]
    return some[list(overlaps)].tolist()


def _design_effect(contrasts: np.ndarray, groups: np.ndarray) -> float:
    """How many rows say as much as one independent row, when the rows of a group have similar targets."""
    sums = np.array([np.bincount(groups, column) for column in contrasts.T])
    return max(1.0, (sums**2).sum() / (contrasts**2).sum())


def _spread(coarse: np.ndarray, cap: np.ndarray) -> np.ndarray:
    a, b = coarse[:256][:-1], coarse[1:256]
    gaps = np.minimum(np.maximum(a, b) - np.minimum(a, b), cap)
    variance = (gaps.astype(np.uint16) ** 2).mean(axis=0) - gaps.mean(axis=0) ** 2
    return np.sqrt(2 * variance + 0.02 * np.maximum(cap, 1.0) ** 2)  # the floor tames rare values


def _neighbours(rows: int) -> int:
    """The usual square-root rule, between the thesis's 5 and 15, beyond which picking neighbours dominates the time."""
    return min(int(np.clip(np.sqrt(rows) / 3, 5, 15)), max(1, rows // 3))


def prepare(
    encoded: Encoded, target: np.ndarray, groups: np.ndarray | None, seed: int, k: int | None = None
) -> Prepared:
    """`target` holds floats for regression, and otherwise class numbers from 0."""
    n, regression = len(target), target.dtype.kind == "f"
    rows, columns = _canonical_order(encoded.coarse, target, seed)
    if regression:
        target = rankdata(target) - (n + 1) / 2
        target /= np.sqrt(np.mean(target[rows] ** 2))
        contrasts, label = target[:, None], np.zeros(n, int)
    else:
        counts, label = np.bincount(target), target
        largest = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else 32]
        contrasts = (target[:, None] == largest) - counts[largest] / n
    contrasts = np.rint(contrasts * (1024 / np.abs(contrasts).max()))
    overlap = 1.0 if groups is None else _design_effect(contrasts, groups)
    effect = _effects(encoded, contrasts)[columns] / np.sqrt(overlap)

    rows = rows[np.sort(in_turns(label[rows])[:MOST_ROWS])]
    widths = np.ones(len(columns), np.int64)
    for f, codes in encoded.extra.items():
        widths[f] += len(codes)
    first = np.r_[0, np.cumsum(widths[columns])]
    codes = np.empty((first[-1], len(rows)), np.int16)
    codes[first[:-1]] = encoded.codes.take(rows, axis=1)[columns]
    for f in np.flatnonzero(widths[columns] > 1).tolist():
        codes[first[f] + 1 : first[f + 1]] = encoded.extra[columns[f]][:, rows]
    if k is not None and k >= len(rows):
        raise ValueError(f"k must be less than the number of rows searched, {len(rows)}, not {k}.")
    points = make_points(codes, first, k or _neighbours(len(rows)), None if groups is None else groups[rows])
    problem = make_problem(points, target[rows])
    coarse, cap = np.ascontiguousarray(encoded.coarse[columns].T[rows]), encoded.cap[columns]
    guide = UNGUIDED._replace(coarse=coarse, cap=cap, spread=_spread(coarse, cap))
    sizes = np.diff(problem.classes.start)
    additive = _additive(codes[first[:-1]], contrasts[rows], effect)
    return Prepared(problem, guide, columns, effect, additive, len(sizes) ** 2 / (1 / sizes).sum() / overlap)
