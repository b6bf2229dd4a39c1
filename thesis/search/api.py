"""`search_subsets`: the public call, with its checks, its clock and its workers."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

from thesis.common.checks import check_count, check_number
from thesis.common.seeds import draw_seed
from thesis.fuse.parameters import HEURISTICS, make_parameters
from thesis.fuse.scoring import RewardError, checked_reward
from thesis.fuse.search import Search
from thesis.fuse.tree import ITERATIONS, Tree
from thesis.search.consistent import BATCH, ConsistentSearch
from thesis.search.hooks import Bandit, FunctionSearch, Rollout
from thesis.search.probes import check_own_draws, check_same_reward


class SearchResult(NamedTuple):
    """What `search_subsets` found."""

    path: list[int]  # the answer; FUSE's is the most visited path. It is empty for "random", or if all rewards were 0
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
        Seconds after which no more calls are started. They count from the first iteration.
    resume : an earlier result, for "consistent"
        Go on from it, for `iterations` more calls. With the same whole number as `random_state`, two searches in a
        row give what one long one would. The `result` of a `RewardError` or of a `KeyboardInterrupt` will do too.
        A few of its subsets are first scored again, and a reward that has changed is refused.
    n_jobs : int, for "consistent"
        joblib's workers, or Dask's inside `joblib.parallel_config(backend="dask")`. They do not change the result.
        A noisy reward is refused if its copies on the workers draw the same numbers.
    random_state : int, RandomState or None
    verbose : bool
        Show a progress bar.
    **constants
        `q`, `c_e`, `c`, `c_prime` and `b` of slide 62, and `random_size`, the size of RAND's subsets. "consistent"
        has only `batch`, the least number of subsets that it proposes at once: 8, so raise it for more workers.

    Returns
    -------
    SearchResult
        A named tuple of `path` (the chosen subset), `ranking` (all indices, best first), `scores` (g-RAVE) and `tree`.
        Its `rewards` are those of all iterations. If they are all 0, there is no answer, and `path` is empty.

    Examples
    --------
    >>> def reward(subset):
    ...     return (2 in subset and 5 in subset) * 0.9 ** len(subset)
    >>> sorted(search_subsets(reward, 8, iterations=2000, random_state=0).path)
    [2, 5]
    >>> sorted(search_subsets(reward, 30, iterations=200, heuristic="consistent", exact=True, random_state=0).path)
    [2, 5]
    """
    _check_functions(reward, bandit, rollout)
    n_features = check_count(n_features, "n_features")
    iterations = check_count(iterations, "iterations")
    batch = check_count(constants.pop("batch", BATCH), "batch")
    seconds = math.inf if max_time is None else check_number(max_time, "max_time", closed="right")
    is_given = {
        "exact": bool(exact),
        "resume": resume is not None,
        "n_jobs": n_jobs not in (None, 1),
        "batch": batch != BATCH,
        "bandit": bandit is not None,
        "rollout": rollout is not None,
    }
    _check_heuristic(heuristic, is_given, constants)
    if resume is not None and not (isinstance(resume, SearchResult) and len(resume.ranking) == n_features):
        raise ValueError(f"resume must be the result of a search of the same {n_features} features.")

    def sorted_reward(subset: list[int]) -> float:
        return reward(np.array(sorted(subset)))

    seed = draw_seed(random_state)
    search: Search
    if heuristic == "consistent":
        search = ConsistentSearch(n_features, seed, exact, batch)
        _probe(search, partial(checked_reward, sorted_reward), resume, n_jobs)
        if resume is not None:
            search.replay(resume.tree)
        until = search.iterations + iterations
        steps = _run_rounds(search, sorted_reward, until, time.perf_counter() + seconds, n_jobs)
    else:
        parameters = make_parameters(heuristic, **constants)  # type: ignore[arg-type]
        search = FunctionSearch(sorted_reward, n_features, parameters, seed, bandit=bandit, rollout=rollout)
        until = iterations
        steps = _run_chunks(search, until, time.perf_counter() + seconds)

    with tqdm(desc="search", initial=search.iterations, total=until, disable=not verbose) as bar:
        try:
            for _ in steps:
                bar.update(search.iterations - bar.n)
        except (RewardError, KeyboardInterrupt) as error:
            error.result = _result_of(search)  # type: ignore[union-attr]
            raise
    return _result_of(search)


def _result_of(search: Search) -> SearchResult:
    result = SearchResult(path=search.path, ranking=search.ranking, scores=search.scores, tree=search.tree)
    return result if result.rewards.any() else result._replace(path=[])


def _probe(
    search: ConsistentSearch, score: Callable[[list[int]], float], resume: SearchResult | None, n_jobs: int | None
) -> None:
    """Check the reward before the first iteration. An error carries the result so far, as a later one would."""
    try:
        if effective_n_jobs(n_jobs) > 1 and not search.exact:
            check_own_draws(score, [subset.tolist() for subset in search.waiting], n_jobs)
        if resume is not None:
            check_same_reward(score, resume.tree, resume.path, n_jobs)
    except (RewardError, KeyboardInterrupt) as error:
        error.result = resume or _result_of(search)  # type: ignore[union-attr]
        raise


def _check_functions(reward: Any, bandit: Any, rollout: Any) -> None:
    if not callable(reward):
        raise TypeError(f"reward must be a function, not {reward!r}.")
    for name, hook in (("bandit", bandit), ("rollout", rollout)):
        if hook is not None and not callable(hook):
            raise TypeError(f"{name} must be a function, not {hook!r}.")


def _check_heuristic(heuristic: str, is_given: dict[str, bool], constants: dict[str, float]) -> None:
    """Refuse an unknown heuristic, and any argument that was given though the heuristic would ignore it."""
    if heuristic not in (*HEURISTICS, "consistent"):
        raise ValueError(f"heuristic must be one of {', '.join(HEURISTICS)}, consistent, not {heuristic!r}.")
    if heuristic == "consistent":
        ignored = [name for name in ("bandit", "rollout") if is_given[name]]
        ignored += constants
    else:
        ignored = [name for name in ("exact", "resume", "n_jobs", "batch") if is_given[name]]
        if heuristic == "random" and is_given["bandit"]:
            ignored.append("bandit")
    if ignored:
        raise ValueError(f"{ignored[0]} must be left out with heuristic={heuristic!r}, which has no use for it.")


def _may_go_on(n_scored: int, deadline: float) -> bool:
    """Whether there is time for another call of the reward. The first is always made, so that there is an answer."""
    return n_scored == 0 or time.perf_counter() < deadline


def _run_chunks(search: Search, until: int, deadline: float) -> Iterator[None]:
    """Run a published search, and yield after each short chunk of iterations."""
    while search.iterations < until and _may_go_on(search.iterations, deadline):
        search.step(until)
        yield


def _run_rounds(
    search: ConsistentSearch, reward: Callable[[list[int]], float], until: int, deadline: float, n_jobs: int | None
) -> Iterator[None]:
    """Run the consistent search, and yield after each round."""
    score = partial(checked_reward, reward)
    with ExitStack() as stack:
        workers = None
        if effective_n_jobs(n_jobs) > 1:
            workers = stack.enter_context(Parallel(n_jobs, return_as="generator"))
        while _may_go_on(search.iterations, deadline):
            subsets = search.waiting[: until - search.iterations]
            if not subsets:
                return
            _score_round(search, subsets, score, deadline, workers)
            yield


def _score_round(
    search: ConsistentSearch,
    subsets: list[np.ndarray],
    score: Callable[[list[int]], float],
    deadline: float,
    workers: Parallel | None,
) -> None:
    """Score some subsets and tell the search. If the clock or an error cuts this short, the rewards so far are kept."""
    rewards: list[float] = []
    scored_before = search.iterations

    def while_there_is_time() -> Iterator[list[int]]:
        for subset in subsets:
            if not _may_go_on(scored_before + len(rewards), deadline):
                return
            yield subset.tolist()

    try:
        if workers is None:
            results = map(score, while_there_is_time())
        else:
            results = workers(map(delayed(score), while_there_is_time()))
        for value in results:  # one at a time, since the clock and `finally` both read this list
            rewards.append(value)
    finally:
        search.tell(rewards)
