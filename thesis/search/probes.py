"""Two checks of a reward before a search trusts it. Their calls are no iterations, and their rewards are not kept."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from thesis.fuse.tree import ITERATIONS, Tree

Score = Callable[[list[int]], float]

_PROBES = 16  # earlier subsets that are scored again
_NOISY_CALLS = 64  # that tell noise from a change, and repeated draws from chance
_ROUNDING = 1e-6  # rewards this close are the same
_SHUFFLES = 20_000  # so the same noisy reward is refused about once in 10,000 times, by one of two statistics
_COPIED_SUBSETS = 4
_LEAST_ODD_DRAWS = 3  # fewer may well coincide in two copies, if the reward takes few values


def check_same_reward(score: Score, earlier: Tree, answer: list[int], n_jobs: int | None) -> None:
    """Refuse a reward that does not give the earlier search's subsets what they got then, but for noise."""
    rewards = earlier.reward[: earlier.used[ITERATIONS]]
    if not len(rewards):
        return
    subsets = [tuple(sorted(earlier.subset(i).tolist())) for i in range(len(rewards))]
    probes = _probes(subsets, tuple(sorted(answer)))

    def rescored(times: int) -> np.ndarray:
        calls = (delayed(score)(list(subsets[i])) for _ in range(times) for i in probes)
        return np.reshape(Parallel(n_jobs)(calls), (times, -1))

    then, now = rewards[probes], rescored(1)
    if np.abs(now - then).max() <= _ROUNDING:
        return
    now = np.vstack([now, rescored(_NOISY_CALLS // len(probes) - 1)])
    by_subset = pd.Series(rewards).groupby(pd.factorize(pd.Series(subsets))[0])
    was_noisy = (by_subset.max() - by_subset.min()).max() > _ROUNDING
    is_noisy = np.ptp(now, axis=0).max() > _ROUNDING
    if (was_noisy or is_noisy) and not _stands_out(then, now):
        return
    worst = np.abs(now.mean(axis=0) - then).argmax()
    raise ValueError(
        f"resume must come from a search with the same reward, but the subset {list(subsets[probes[worst]])} scored "
        f"{then[worst]:.6g} then, and scores {now[:, worst].mean():.6g} now. Start a new search, without resume."
    )


def _probes(subsets: list[tuple[int, ...]], answer: tuple[int, ...]) -> list[int]:
    """Iterations from all over the search, with the smallest subset, the largest and the answer.

    They are not chosen for their rewards, whose noise would then be biased.
    """
    sizes = [len(subset) for subset in subsets]
    special = [int(np.argmin(sizes)), int(np.argmax(sizes))]
    special += [i for i, subset in enumerate(subsets) if subset == answer][-1:]
    evenly = np.linspace(0, len(subsets) - 1, _PROBES - len(special)).astype(int).tolist()
    return sorted({*special, *evenly})


def _stands_out(then: np.ndarray, now: np.ndarray) -> bool:
    """A permutation test: under one reward, a subset's earlier draw is like any of its new ones, whatever the noise."""
    draws = np.vstack([then, now])
    deviations = draws - draws.mean(axis=0)
    picks = np.random.default_rng(0).integers(len(draws), size=(_SHUFFLES, len(then)))
    picks[0] = 0  # the earlier draws themselves
    picked = deviations[picks, np.arange(len(then))]
    statistics = np.abs(picked.sum(axis=1)), (picked**2).sum(axis=1)
    return any(values[0] > values[1:].max() for values in statistics)


def check_own_draws(score: Score, subsets: list[list[int]], n_jobs: int | None) -> None:
    """Refuse a noisy reward whose copies on the workers all draw the same numbers."""
    subsets = sorted(subsets, key=len)[:_COPIED_SUBSETS]  # large ones may be forbidden, and so have no noise
    n_copies = min(effective_n_jobs(n_jobs), _PROBES)

    def draws_of_copies(times: int) -> list[np.ndarray]:
        return Parallel(n_jobs, batch_size=1)(delayed(_draws)(score, subsets, times) for _ in range(n_copies))

    first = draws_of_copies(2)[0]
    may_hide_noise = len(np.unique(first)) <= 2  # as a reward of 0 or 1 does
    if not may_hide_noise and not _n_odd(first):
        return
    copies = draws_of_copies(_NOISY_CALLS // len(subsets))
    noisy = [draws.tobytes() for draws in copies if _n_odd(draws) >= _LEAST_ODD_DRAWS]
    if len(set(noisy)) < len(noisy):
        raise ValueError(
            "n_jobs must be 1 for this reward: it is noisy, and each worker's copy of it draws the same numbers. "
            "Or let each call draw from a new np.random.default_rng(), with no seed."
        )


def _draws(score: Score, subsets: list[list[int]], times: int) -> np.ndarray:
    return np.array([[score(subset) for subset in subsets] for _ in range(times)])


def _n_odd(draws: np.ndarray) -> int:
    """How many draws differ from the median of their subset, which is a column."""
    median = np.sort(draws, axis=0)[len(draws) // 2]
    return int(np.count_nonzero(np.abs(draws - median) > _ROUNDING))
