"""Today's ways to search subsets. Each takes (score, n_features, evaluations, rng), and calls `score` with masks.

None needs to stop or to remember: `history` ends it when its evaluations are spent, and a repeated subset is free.
"""

import contextlib
from collections.abc import Callable

import numpy as np

from thesis.common.optional import imported

Score = Callable[[np.ndarray], float]
Optimiser = Callable[[Score, int, int, np.random.Generator], None]

MOST_CALLS = 20  # for each evaluation; an optimiser that repeats itself this often has converged
_FIRST_SHARE = 0.2  # of the features, as in caret's `safs`
_TRIAL_MOVES = 20  # from which annealing takes its first temperature
_FIRST_ACCEPTANCE = 0.4  # of a typical worse move: warm enough to wander, without a long random walk first
_COOLING = 0.01  # the last temperature over the first; on the development tables it did better than 0.1
_POPULATION, _CROSSOVER = 50, 0.8  # the defaults of R's package GA
_TOURNAMENT = 3  # rivals for each parent: a usual, mild pressure


def annealing(score: Score, n_features: int, evaluations: int, rng: np.random.Generator) -> None:
    """Moves add, drop or swap a feature, and the temperature falls geometrically over the evaluations."""

    def moved(mask: np.ndarray) -> np.ndarray:
        sides = [[mask], [~mask], [mask, ~mask]][rng.integers(3)]
        return mask ^ np.isin(np.arange(n_features), [rng.choice(side.nonzero()[0]) for side in sides if side.any()])

    mask = rng.permutation(n_features) < _FIRST_SHARE * n_features
    value, seen = score(mask), set()
    first = np.mean([abs(score(moved(mask)) - value) for _ in range(_TRIAL_MOVES)]) / -np.log(_FIRST_ACCEPTANCE)
    while True:
        seen.add((other := moved(mask)).tobytes())
        if (new := score(other)) >= value - first * _COOLING ** (len(seen) / evaluations) * rng.exponential():
            mask, value = other, new


def floating(score: Score, n_features: int, evaluations: int, rng: np.random.Generator) -> None:
    """Pudil, Novovičová and Kittler (1994): add the best feature, then drop while that sets a record for the size."""
    order, mask, records = rng.permutation(n_features), np.zeros(n_features, bool), np.zeros(n_features + 1)

    def best_flip(features: np.ndarray) -> tuple[float, np.ndarray]:
        flipped = (mask ^ (np.arange(n_features) == feature) for feature in features)
        return max(((score(other), other) for other in flipped), key=lambda pair: pair[0])

    while not mask.all():
        value, mask = best_flip(order[~mask[order]])
        records[mask.sum()] = max(value, records[mask.sum()])
        while mask.sum() > 2 and (smaller := best_flip(order[mask[order]]))[0] > records[mask.sum() - 1]:
            mask = smaller[1]
            records[mask.sum()] = smaller[0]


def genetic(score: Score, n_features: int, evaluations: int, rng: np.random.Generator) -> None:
    """Tournaments, uniform crossover, one mutation in a child on average, and the best one survives."""
    shape = (_POPULATION, n_features)
    masks = rng.random(shape) < np.geomspace(2 / n_features, 0.9, _POPULATION)[:, None]  # of every size
    while True:
        masks = masks[np.argsort([-score(mask) for mask in masks], kind="stable")]
        mothers, fathers = masks[rng.integers(_POPULATION, size=(2, _POPULATION, _TOURNAMENT)).min(axis=2)]
        crossed = (rng.random((_POPULATION, 1)) < _CROSSOVER) & (rng.random(shape) < 0.5)
        masks[1:] = (np.where(crossed, fathers, mothers) ^ (rng.random(shape) < 1 / n_features))[1:]


def tpe(score: Score, n_features: int, evaluations: int, rng: np.random.Generator) -> None:
    """Optuna's TPE with its defaults, and a choice for each feature. Rustuna is its makers' much faster version."""
    rustuna = imported("rustuna")
    sampler = rustuna.samplers.TPESampler(seed=int(rng.integers(2**31)))
    study = rustuna.create_study(direction="maximize", sampler=sampler)
    while True:
        trial = study.ask()
        mask = np.array([trial.suggest_categorical(str(feature), [False, True]) for feature in range(n_features)])
        study.tell(trial.number, score(mask))


OPTIMISERS: dict[str, Optimiser] = {"annealing": annealing, "floating": floating, "genetic": genetic, "TPE": tpe}


class _SpentError(BaseException):
    """Ends an optimiser, even one that catches its reward's errors."""


def history(
    optimiser: Optimiser, reward: Score, n_features: int, evaluations: int, seed: int
) -> list[tuple[np.ndarray, float]]:
    """The different subsets that an optimiser scores, in order, with their rewards. The empty one is worth 0."""
    scored: dict[bytes, tuple[np.ndarray, float]] = {}
    calls = iter(range(MOST_CALLS * evaluations))

    def score(mask: np.ndarray) -> float:
        if len(scored) == evaluations or next(calls, None) is None:
            raise _SpentError
        if not mask.any():
            return 0.0
        if (key := mask.tobytes()) not in scored:
            subset = np.flatnonzero(mask)
            scored[key] = subset, reward(subset)
        return scored[key][1]

    with contextlib.suppress(_SpentError):
        optimiser(score, n_features, evaluations, np.random.default_rng(seed))
    return list(scored.values())
