"""The published search on a reward written in Python."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state
from tqdm import tqdm

from thesis.fuse.parameters import Parameters, make_parameters
from thesis.fuse.rave import CACHE_BYTES
from thesis.fuse.search import Search
from thesis.fuse.steps import State, descend, finish_at_random, update
from thesis.fuse.tree import Tree, has_room


class RewardError(ValueError):
    """The reward failed on a subset, or gave something other than a number in [0, 1].

    `subset` holds its features, and `result` the search up to the iteration before.
    """

    subset: list[int]
    result: "SearchResult"


class SearchResult(NamedTuple):
    path: list[int]  # FUSE's answer: the most visited path. Empty for the heuristic "random"
    ranking: np.ndarray  # FUSE^R's answer: all features, best first
    scores: np.ndarray  # g-RAVE of each feature; NaN if no scored subset held it
    tree: Tree  # `tree.edges()` lists its arms, and `tree.subset(i)` and `tree.reward[i]` give iteration i


class FunctionSearch(Search):
    """The loop of `thesis.fuse.loop`, with a call to Python for the reward. It gets the features as they were added."""

    def __init__(
        self,
        reward: Callable[[list[int]], float],
        n_features: int,
        parameters: Parameters,
        seed: int,
        cache: int = CACHE_BYTES,
    ) -> None:
        super().__init__(n_features, parameters, seed, cache)
        self.reward = reward

    def _iterate(self, state: State, count: int) -> int:
        for done in range(count):
            if not has_room(state.tree, self.n_features):
                return done
            size, length, stopped = descend(state, self.parameters, 0)
            if not stopped:
                size = finish_at_random(state.episode, self.parameters, size, state.rng)
            value = self._score(state.episode.subset[:size].tolist())
            update(state, size, length, value)
        return count

    def _score(self, subset: list[int]) -> float:
        try:
            value = self.reward(subset)
        except Exception as cause:
            raise self._error(subset, f"raised {type(cause).__name__}: {cause}") from cause
        number = value.item() if isinstance(value, np.ndarray | np.generic) and value.ndim == 0 else value
        if not (isinstance(number, Real) and 0 <= float(number) <= 1):
            raise self._error(subset, f"is {number!r}, but must be a number in [0, 1]")
        return float(number)

    def _error(self, subset: list[int], what: str) -> RewardError:
        error = RewardError(f"The reward of the subset {sorted(subset)} {what}.")
        error.subset, error.result = sorted(subset), self.result()
        return error

    def result(self) -> SearchResult:
        return SearchResult(self.path, self.ranking, self.scores, self.tree)


def search_subsets(
    reward: Callable[[np.ndarray], float],
    n_features: int,
    *,
    iterations: int = 1000,
    heuristic: str = "discrete",
    random_state: int | np.random.RandomState | None = None,
    verbose: bool = False,
    **constants: float,
) -> SearchResult:
    """Search the subsets of `range(n_features)` for a high reward, with the thesis's tree, RAVE and bandit.

    Parameters
    ----------
    reward : function
        Takes a sorted array of indices, never empty, and returns a number in [0, 1]. It may be noisy. It is called
        once in each iteration, and good subsets come up again and again, so cache it if it is slow and exact.
    n_features : int
    iterations : int
    heuristic : "discrete", "continuous" or "random"
        D-FUSE, C-FUSE, or RAND, which grows no tree.
    random_state : int, RandomState or None
    verbose : bool
        Show a progress bar.
    **constants
        `q`, `c_e`, `c`, `c_prime` and `b` of slide 62, and `random_size`, the size of RAND's subsets.

    Returns
    -------
    A named tuple of `path` (the chosen subset), `ranking` (all indices, best first), `scores` (g-RAVE) and `tree`.

    Examples
    --------
    >>> def reward(subset):
    ...     return (2 in subset and 5 in subset) * 0.9 ** len(subset)
    >>> sorted(search_subsets(reward, 8, iterations=2000, random_state=0).path)
    [2, 5]
    """
    if not callable(reward):
        raise TypeError(f"reward must be a function of an array of indices, not {reward!r}.")
    for name, value in (("n_features", n_features), ("iterations", iterations)):
        if not isinstance(value, Integral) or int(value) < 1:
            raise ValueError(f"{name} must be a positive whole number, not {value!r}.")
    parameters = make_parameters(heuristic, **constants)  # type: ignore[arg-type]
    search = FunctionSearch(
        lambda subset: reward(np.sort(subset)), int(n_features), parameters, draw_seed(random_state)
    )
    with tqdm(desc="FUSE", total=iterations, disable=not verbose) as bar:
        while search.iterations < iterations:
            search.step(iterations)
            bar.update(search.iterations - bar.n)
    return search.result()


def draw_seed(random_state: int | np.random.RandomState | None) -> int:
    """A search's seed, from scikit-learn's kind of `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))
