"""`search_subsets`: the public call, with its checks, its clock and its workers."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import takewhile
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from thesis.common.seeds import draw_seed
from thesis.fuse.parameters import HEURISTICS, make_parameters
from thesis.fuse.scoring import RewardError, checked_reward
from thesis.fuse.search import Search
from thesis.fuse.tree import ITERATIONS, Tree
from thesis.search.consistent import BATCH, ConsistentSearch
from thesis.search.hooks import Bandit, FunctionSearch, Rollout


class SearchResult(NamedTuple):
    path: list[int]  # the answer. FUSE's is the most visited path; it is empty for the heuristic "random"
    ranking: np.ndarray  # all features, best first: FUSE^R's answer
    scores: np.ndarray  # g-RAVE of each feature; NaN if no scored subset held it
    tree: Tree  # `tree.edges()` lists its arms, and `tree.subset(i)` gives the subset of iteration i

    @property
    def rewards(self) -> np.ndarray:
        """The reward of each iteration."""
        return self.tree.reward[: self.tree.used[ITERATIONS]]


def search_subsets(
    reward: Callable[[np.ndarray], float],
    n_features: int,
    *,
    iterations: int = 1000,
    heuristic: str = "discrete",
    bandit: Bandit | None = None,
    rollout: Rollout | None = None,
    exact: bool = False,
    max_time: float | None = None,
    resume: SearchResult | None = None,
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    verbose: bool = False,
    **constants: float,
) -> SearchResult:
    """Search the subsets of `range(n_features)` for a high reward, with the thesis's tree, RAVE and bandit.

    Parameters
    ----------
    reward : function
        Takes a sorted array of indices, never empty, and returns a number in [0, 1]. It may be noisy.
        `thesis.fuse.make_reward(X, y)` is the thesis's.
    n_features : int
    iterations : int
        The number of calls of the reward.
    heuristic : "discrete", "continuous", "random" or "consistent"
        D-FUSE, C-FUSE, or RAND, which grows no tree; or our variant, which is the one to use for the best subset.
    bandit : function, for D-FUSE and C-FUSE
        `bandit(mean, variance, trials, visits)` scores a node's opened arms, from three arrays and the node's
        visits, and the largest is played. The heuristic still opens the arms, and C-FUSE blends RAVE into `mean`.
    rollout : function, for the thesis's three
        `rollout(subset, scores, rng)` replaces the random phase. It returns the indices to score, from those of the
        leaf, each feature's g-RAVE (the mean of all rewards, if it has none) and a NumPy `Generator`.
    exact : bool, for "consistent"
        The reward has no noise, so no subset is scored twice. The search ends early if it has scored them all.
    max_time : float, optional
        Seconds after which no more calls are started.
    resume : an earlier result, for "consistent"
        Go on from it, for `iterations` more calls. With the same whole number as `random_state`, two searches in a
        row give what one long one would. The `result` of a `RewardError` or of a `KeyboardInterrupt` will do too.
    n_jobs : int, for "consistent"
        joblib's workers, or Dask's inside `joblib.parallel_config(backend="dask")`. They do not change the result.
    random_state : int, RandomState or None
    verbose : bool
        Show a progress bar.
    **constants
        `q`, `c_e`, `c`, `c_prime` and `b` of slide 62, and `random_size`, the size of RAND's subsets. "consistent"
        has only `batch`, the least number of subsets that it proposes at once: 8, so raise it for more workers.

    Returns
    -------
    A named tuple of `path` (the chosen subset), `ranking` (all indices, best first), `scores` (g-RAVE) and `tree`.
    Its `rewards` are those of all iterations.

    Examples
    --------
    >>> def reward(subset):
    ...     return (2 in subset and 5 in subset) * 0.9 ** len(subset)
    >>> sorted(search_subsets(reward, 8, iterations=2000, random_state=0).path)
    [2, 5]
    >>> sorted(search_subsets(reward, 30, iterations=200, heuristic="consistent", exact=True, random_state=0).path)
    [2, 5]
    """
    hooks = {name: hook for name, hook in (("bandit", bandit), ("rollout", rollout)) if hook is not None}
    for name, function in {"reward": reward, **hooks}.items():
        if not callable(function):
            raise TypeError(f"{name} must be a function, not {function!r}.")
    batch = constants.pop("batch", BATCH)
    for name, value in (("n_features", n_features), ("iterations", iterations), ("batch", batch)):
        if not isinstance(value, Integral) or int(value) < 1:
            raise ValueError(f"{name} must be a positive whole number, not {value!r}.")
    if max_time is not None and not (isinstance(max_time, Real) and max_time > 0):
        raise ValueError(f"max_time must be a positive number of seconds, not {max_time!r}.")
    if heuristic not in (*HEURISTICS, "consistent"):
        raise ValueError(f"heuristic must be one of {', '.join(HEURISTICS)}, consistent, not {heuristic!r}.")
    if heuristic == "consistent":
        useless = [*hooks, *constants]
    else:
        given = {"exact": exact, "resume": resume, "n_jobs": n_jobs not in (None, 1), "batch": batch != BATCH}
        given["bandit"] = heuristic == "random" and "bandit" in hooks
        useless = [name for name, value in given.items() if value]
    if useless:
        raise ValueError(f"{useless[0]} must be left out with heuristic={heuristic!r}, which has no use for it.")
    if resume is not None and not (isinstance(resume, SearchResult) and len(resume.ranking) == n_features):
        raise ValueError(f"resume must be the result of a search of the same {n_features} features.")

    def sorted_reward(subset: list[int]) -> float:
        return reward(np.array(sorted(subset)))

    deadline, seed = time.perf_counter() + (max_time or np.inf), draw_seed(random_state)
    search: Search
    if heuristic == "consistent":
        search = ConsistentSearch(int(n_features), seed, exact, int(batch))
        if resume is not None:
            search.replay(resume.tree)
        steps = _rounds(search, sorted_reward, search.iterations + iterations, deadline, n_jobs)
    else:
        parameters = make_parameters(heuristic, **constants)  # type: ignore[arg-type]
        search = FunctionSearch(sorted_reward, int(n_features), parameters, seed, bandit=bandit, rollout=rollout)
        steps = _chunks(search, iterations, deadline)
    with tqdm(
        desc="search", initial=search.iterations, total=search.iterations + iterations, disable=not verbose
    ) as bar:
        try:
            for _ in steps:
                bar.update(search.iterations - bar.n)
        except (RewardError, KeyboardInterrupt) as error:
            error.result = SearchResult(search.path, search.ranking, search.scores, search.tree)  # type: ignore[union-attr]
            raise
    return SearchResult(search.path, search.ranking, search.scores, search.tree)


def _chunks(search: Search, until: int, deadline: float) -> Iterator[None]:
    while search.iterations < until and (not search.iterations or time.perf_counter() < deadline):
        search.step(until)
        yield


def _rounds(
    search: ConsistentSearch, reward: Callable[[list[int]], float], until: int, deadline: float, n_jobs: int | None
) -> Iterator[None]:
    """Score round after round. One that is cut short, by the clock or by an error, keeps the rewards that it has."""
    rewards, score = list[float](), partial(checked_reward, reward)

    def in_time(_: object) -> bool:
        return not (rewards or search.iterations) or time.perf_counter() < deadline

    with ExitStack() as stack:
        spread = effective_n_jobs(n_jobs) > 1 and stack.enter_context(Parallel(n_jobs, return_as="generator"))
        while in_time(None) and (waiting := search.waiting[: until - search.iterations]):
            subsets = (subset.tolist() for subset in takewhile(in_time, waiting))
            try:
                rewards += spread(map(delayed(score), subsets)) if spread else map(score, subsets)
            finally:
                search.tell(rewards)
                rewards = []
            yield
