"""FUSE as a scikit-learn selector."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from thesis.common.pickling import Versioned
from thesis.fuse import tree
from thesis.fuse.any_reward import draw_seed
from thesis.fuse.parameters import Parameters, make_parameters
from thesis.fuse.reward import M, check_k_and_m, training_set
from thesis.fuse.search import PublishedSearch
from thesis.selection import inputs
from thesis.selection.encoding import encode
from thesis.selection.ensemble import Clock, Ensemble, Stages
from thesis.selection.guided import Options
from thesis.selection.prepare import prepare

_ITERATIONS = 20_000  # by default: a tenth of the thesis's, which takes a few seconds on 2,000 rows
_ITERATIONS_PER_FEATURE = 400  # narrow tables have few subsets, and need fewer


def _history(search: PublishedSearch) -> list[dict[str, float]]:
    """The mean reward and subset size, over spans of iterations that double in length."""
    ends = sorted({*(2**power for power in range(search.iterations.bit_length())), search.iterations})
    log, reward = search.tree.log_start, search.tree.reward
    return [
        {"iteration": b, "mean_reward": reward[a:b].mean(), "size": (log[b] - log[a]) / (b - a)}
        for a, b in pairwise([0, *ends])
    ]


class ChanceWarning(UserWarning):
    """No subset predicts the target better than a search through noise would."""


class FuseSelector(Versioned, SelectorMixin, BaseEstimator):
    """Select features by Monte-Carlo tree search, scoring subsets by their nearest neighbours.

    It finds features that matter only together, and leaves out copies. Columns may have any scale, and hold
    categories, text, booleans or missing values. docs/selector.md describes the method and its limits.

    Parameters
    ----------
    n_features_to_select : int or "auto"
        "auto" keeps the smallest subset whose score is within half a standard error of the best one's.
    include : list of names or indices, optional
        Columns that are always kept. They count towards `n_features_to_select`.
    task : "auto", "classification" or "regression"
        "auto" means regression if `y` is numeric with more than 20 values, or more than 2 that are not whole.
    max_iter : int, optional
        Iterations in this call to `fit`. By default 20,000 (fewer below 50 columns), or no limit if `max_time`
        is given.
    max_time : float, optional
        Seconds for this call to `fit`. The result then depends on the machine's speed.
    heuristic : "discrete" or "continuous"
        How a node picks among thousands of arms: D-FUSE or C-FUSE.
    published : bool
        Run the thesis's algorithm exactly: one tree, two classes, numeric columns. The ranking is then by
        g-RAVE, and "auto" is the most visited path.
    q, c_e, c, c_prime : float
        The thesis's constants (slide 62). `c_e` defaults to 1 for D-FUSE and 0.01 for C-FUSE.
    k : int, optional
        Neighbours of each row. By default 5 with `published`, and otherwise 5 to 15, growing with the rows.
    m : int
        Rows drawn for each reward.
    warm_start : bool
        Continue the search of the last `fit`, which must have had the same data.
    n_jobs : int, optional
        Threads; -1 for all cores. It does not change the result.
    random_state : int, RandomState or None
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    support_ : bool array; the selected features.
    ranking_ : int array; 1 is best. The selection of any size is a prefix of this ranking.
    scores_ : float array
        The evidence, as a z-score, that a feature matters alone or beside the chosen ones. A copy of a chosen
        feature scores high, yet ranks after those that add something. With `published`, g-RAVE.
    size_scores_ : DataFrame of size, feature, score, standard_error
        The share of the target that the first `size` features explain. The search saw these rows, so it is
        optimistic, and no estimate of held-out error. Empty with `published`.
    beats_chance_ : bool; if False, `fit` gave a `ChanceWarning`. None with `published`.
    path_ : int array; the features of the most visited path.
    tree_ : DataFrame of path, visits, mean_reward; the most visited nodes. -1 in a path means "stop".
    history_ : DataFrame of iteration, mean_reward, score, size; the best subset as the search went on.
    n_iter_ : int; iterations so far, warm starts included.
    interrupted_ : bool; whether Ctrl-C ended the search.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 30))
    >>> FuseSelector(random_state=0).fit(X, X[:, 3] * X[:, 7] > 0).get_support(indices=True).tolist()
    [3, 7]
    """

    _options, _stages = Options(), Stages()  # the ablation turns these off, one at a time

    def __init__(
        self,
        n_features_to_select: int | str = "auto",
        *,
        include: Sequence[int | str] | None = None,
        task: str = "auto",
        max_iter: int | None = None,
        max_time: float | None = None,
        heuristic: str = "discrete",
        published: bool = False,
        q: float = 0.9,
        c_e: float | None = None,
        c: float = 100.0,
        c_prime: float = 100.0,
        k: int | None = None,
        m: int = M,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.include = include
        self.task = task
        self.max_iter = max_iter
        self.max_time = max_time
        self.heuristic = heuristic
        self.published = published
        self.q = q
        self.c_e = c_e
        self.c = c
        self.c_prime = c_prime
        self.k = k
        self.m = m
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = not self.published
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def transform(self, X: Any) -> Any:
        """Keep the selected columns. Only they decide the type of the output."""
        if not inputs.is_frame(X):
            return super().transform(X)
        support = self._get_support_mask()
        validate_data(self, X, reset=False, skip_check_array=True)
        kept = X.iloc[:, support] if isinstance(X, pd.DataFrame) else X[:, np.flatnonzero(support).tolist()]
        chosen = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return inputs.as_array(kept) if chosen == "default" else kept

    def _parameters(self) -> Parameters:
        for name, kind in (("max_iter", Integral), ("max_time", Real)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, kind) and float(value) > 0):
                raise ValueError(f"{name} must be a positive number or None, not {value!r}.")
        if self.heuristic not in ("discrete", "continuous"):
            raise ValueError(f"heuristic must be 'discrete' or 'continuous', not {self.heuristic!r}.")
        check_k_and_m(self.k, self.m)
        return make_parameters(self.heuristic, q=self.q, c_e=self.c_e, c=self.c, c_prime=self.c_prime)

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> "FuseSelector":
        """Search. Rows with the same value of `groups` are never each other's neighbours.

        Ctrl-C ends the search early and leaves a fitted selector.
        """
        parameters, clock = self._parameters(), Clock(self.max_time)
        table = inputs.table(X)
        target, subjects = inputs.target(y, table.shape[0], self.task), inputs.groups(groups, table.shape[0])
        forced = inputs.forced(self.include, table)
        wanted = inputs.size(self.n_features_to_select, table.shape[1], len(forced))
        if self.published and len(forced):
            raise ValueError("include is not part of the published algorithm; set published=False.")
        jobs = min(joblib.effective_n_jobs(self.n_jobs), os.cpu_count() or 1)
        with ThreadPoolExecutor(jobs) as pool, ThreadPoolExecutor(1) as lead:
            parallel_map = map if jobs == 1 else pool.map
            self._start(X, table, target, subjects, forced, parameters, parallel_map)
            # The search runs beside this thread, so Ctrl-C lands here and never inside an update.
            running = lead.submit(self._search, wanted, clock, parallel_map)
            self.interrupted_ = False
            try:
                while not running.done():
                    wait([running], timeout=0.2)
            except KeyboardInterrupt:
                self.interrupted_ = True
            finally:
                clock.interrupt()
            running.result()
        if self.interrupted_:
            warnings.warn("Interrupted: the selection is the best found so far.", stacklevel=2)
        if self.beats_chance_ is False:
            message = "Nothing beats chance: no subset predicts the target better than noise would. "
            warnings.warn(message + "Do not trust this selection.", ChanceWarning, stacklevel=2)
        return self

    def _start(
        self,
        X: Any,
        table: Any,
        target: np.ndarray,
        groups: np.ndarray | None,
        forced: np.ndarray,
        parameters: Parameters,
        parallel_map: Callable[..., Iterator[Any]],
    ) -> None:
        """Set up a new search, or check that the last one can go on."""
        encoded = encode(table, parallel_map)
        identity = (
            joblib.hash([encoded.checksum, table.shape, target, groups]),
            parameters,
            self.published,
            self.k,
            self.m,
            forced.tolist(),
        )
        resumed = self.warm_start and hasattr(self, "_state")
        if resumed and identity[0] != self._identity[0]:
            raise ValueError("warm_start needs the same X, y and groups as the last fit, but got other data.")
        if resumed and identity != self._identity:
            raise ValueError("warm_start cannot change include, heuristic, published or the search's constants.")
        if not resumed:
            seed = draw_seed(self.random_state)
            if self.published:
                rows = training_set(table, target, self.k, self.m, groups)
                self._state: PublishedSearch | Ensemble = PublishedSearch(rows, parameters, seed)
            else:
                data = prepare(encoded, target, groups, seed, self.k)
                guide = data.guide._replace(forced=np.argsort(data.columns)[forced])
                self._state = Ensemble(
                    data._replace(guide=guide), parameters, self._options, int(self.m), seed, self._stages
                )
            self._identity: tuple[Any, ...] = identity
        validate_data(self, X if hasattr(X, "columns") else table, reset=not resumed, skip_check_array=True)

    def _search(self, wanted: int, clock: Clock, parallel_map: Callable[..., Iterator[Any]]) -> None:
        state, d = self._state, self.n_features_in_
        count = self.max_iter or (None if self.max_time else min(_ITERATIONS, _ITERATIONS_PER_FEATURE * d))
        before = state.iterations
        until = before + count if count else sys.maxsize
        with tqdm(desc="FUSE", total=count, disable=not self.verbose) as bar:

            def tick() -> None:
                bar.update(max(0, state.iterations - before - bar.n))

            if isinstance(state, Ensemble):
                outcome, history = state.run(until, wanted, clock, parallel_map, tick)
                columns, trees = state.data.columns, [search.tree for search in state.searches]
                order, scores, by_size = columns[outcome.order], outcome.evidence, outcome.by_size
                size = outcome.size
                self.beats_chance_: bool | None = outcome.beats_chance
            else:
                while state.iterations < until and not (clock.due() and state.iterations):
                    state.step(until)
                    tick()
                columns, trees, history, by_size = np.arange(d), [state.tree], _history(state), {}
                order, scores = state.ranking, np.nan_to_num(state.scores)
                size, self.beats_chance_ = 0, None
        index = np.append(columns, -1)  # the stopping feature is last
        self.path_ = columns[tree.most_visited_path(trees)]
        self.tree_ = pd.DataFrame(tree.busiest(trees), columns=["path", "visits", "mean_reward"])
        self.tree_["path"] = [tuple(index[list(path)].tolist()) for path in self.tree_["path"]]
        self.ranking_, self.scores_ = np.argsort(order) + 1, scores[np.argsort(columns)]
        self.n_iter_, self.history_ = state.iterations, pd.DataFrame(history)
        rows = [(s, order[s - 1], *score) for s, score in by_size.items()]
        self.size_scores_ = pd.DataFrame(rows, columns=["size", "feature", "score", "standard_error"])
        self.support_ = self.ranking_ <= (wanted or size) if wanted or size else np.isin(columns, self.path_)
