"""FUSE as a scikit-learn selector."""

import os
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np
import pandas as pd
from numba.core import event
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from thesis.common.pickling import Versioned
from thesis.fuse.any_reward import draw_seed
from thesis.fuse.parameters import Parameters, make_parameters
from thesis.fuse.reward import M, check_k_and_m, training_set
from thesis.fuse.search import PublishedSearch
from thesis.selection import inputs, notices
from thesis.selection.clock import Clock, ParallelMap
from thesis.selection.discovery import Stages, long_search
from thesis.selection.encoding import Encoded, encode
from thesis.selection.explanation import Explanation, explain
from thesis.selection.fingerprint import fingerprints
from thesis.selection.guided import Options
from thesis.selection.notices import ChanceWarning, SelectionWarning
from thesis.selection.sample import make_sample
from thesis.selection.threads import one_thread
from thesis.selection.tree_search import Outline, TreeSearch, outline
from thesis.selection.validation import Data, Request, select


def _history(search: PublishedSearch) -> list[dict[str, float]]:
    """The mean reward and subset size, over spans of iterations that double in length."""
    ends = sorted({*(2**power for power in range(search.iterations.bit_length())), search.iterations})
    log, reward = search.tree.log_start, search.tree.reward
    return [
        {"iteration": b, "mean_reward": reward[a:b].mean(), "size": (log[b] - log[a]) / (b - a)}
        for a, b in pairwise([0, *ends])
    ]


class FuseSelector(Versioned, SelectorMixin, BaseEstimator):
    """Select features, those that matter only together included. A search proposes, and held-out rows decide.

    Columns may have any scale, and hold categories, text, booleans or missing values. docs/selector.md describes
    the method and its limits.

    Parameters
    ----------
    n_features_to_select : int or "auto"
        "auto" keeps the fewest columns that lose nothing worth having on held-out rows, and more where the data
        cannot show that.
    include : list of names or indices, optional
        Columns that are always kept, and adjusted for. They count towards `n_features_to_select`.
    task : "auto", "classification" or "regression"
        "auto" reads whole numbers as a quantity if the columns follow their order. `task_` holds the result.
    estimator : scikit-learn estimator, optional
        The model whose held-out score chooses the order and the size. By default, built-in boosted trees.
    scoring : str or callable, optional
        Its metric, as in `cross_val_score`. Without `estimator`, it scores scikit-learn's histogram boosting.
    cv : int, splitter or iterable of splits, optional
        By default 4 to 6 stratified folds that keep groups whole. For a time series, pass `TimeSeriesSplit()`.
    max_iter : int, optional
        Iterations of the tree search in this call to `fit`. By default it runs only where the exact screens leave
        the answer open, and for up to 20,000 iterations if nothing is found.
    max_time : float, optional
        Seconds for this call to `fit`, compiling aside. The search uses them unless little is left to explain, so
        the result depends on the machine's speed.
    heuristic : "discrete" or "continuous"
        How a node picks among thousands of arms: D-FUSE or C-FUSE.
    published : bool
        Run the thesis's algorithm exactly: one tree, two classes, numeric columns. The ranking is then by
        g-RAVE, and "auto" is the most visited path.
    q, c_e, c, c_prime : float
        The thesis's constants (slide 62). `c_e` defaults to 1 for D-FUSE and 0.01 for C-FUSE.
    k : int, optional
        Neighbours of each row in the tree search. By default 5 with `published`, and otherwise 5 to 15.
    m : int
        Rows drawn for each reward.
    warm_start : bool
        Continue the tree search of the last `fit`, which must have had the same data.
    n_jobs : int, optional
        Threads; -1 for all cores. It does not change the result.
    random_state : int, RandomState or None
    verbose : bool
        Show progress.

    Attributes
    ----------
    support_ : bool array; the selected features.
    ranking_ : int array; 1 is best. The selection of any size is a prefix of this ranking.
    scores_ : float array
        The evidence, as a z-score, that a feature matters alone or beside others, given the included ones. A copy
        of a chosen feature scores high, yet ranks after those that add something. With `published`, g-RAVE.
    size_scores_ : DataFrame of size, feature, score, standard_error
        The held-out score of each fold's first `size` features, at the sizes that were tried; the last row is for
        all features. It is the share of the target's variance explained, or else `scoring`. Empty with `published`.
    beats_chance_ : bool; if False, `fit` gave a `ChanceWarning`. None with `published`.
    task_ : "classification" or "regression".
    notices_ : list of str; what `fit` said in a `SelectionWarning`.
    path_ : int array; the features of the most visited path. If no tree search was needed, the selected ones.
    tree_ : DataFrame of path, visits, mean_reward
        The most visited nodes; -1 in a path means "stop". If no tree search was needed, the paths that the folds'
        rankings took, with their held-out score.
    history_ : DataFrame of iteration, mean_reward, score, size
        After the screens (iteration 0) and each round of the tree search: the held-out score of all features with
        the interactions found so far, and the number of features in those.
    n_iter_ : int; iterations of the tree search, warm starts included. If none was needed, rounds of screening.
    interrupted_ : bool; whether Ctrl-C ended the search.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 30))
    >>> FuseSelector(random_state=0).fit(X, X[:, 3] * X[:, 7] > 0).get_support(indices=True).tolist()
    [3, 7]
    """

    _options, _stages = Options(), Stages()  # the ablation turns these off, one at a time
    _hints: Sequence[np.ndarray] = ()  # groups of columns to test at once, which a resample gets from the whole fit

    def __init__(
        self,
        n_features_to_select: int | str = "auto",
        *,
        include: Sequence[int | str] | None = None,
        task: str = "auto",
        estimator: Any = None,
        scoring: Any = None,
        cv: Any = None,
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
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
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

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> "FuseSelector":
        """Select. Rows with the same value of `groups` stay on one side of every split.

        Ctrl-C ends the search early and leaves a fitted selector.
        """
        self._fit(X, y, groups, sample_weight)
        for notice in self.notices_:
            warnings.warn(notice, SelectionWarning, stacklevel=2)
        if self.interrupted_:
            warnings.warn("Interrupted: the selection is the best found so far.", stacklevel=2)
        if self.beats_chance_ is False:
            beyond = ", beyond the included columns," if self._identity[-1] else ""
            message = f"Nothing beats chance: no subset predicts the target{beyond} better than noise would. "
            warnings.warn(message + "Do not trust this selection.", ChanceWarning, stacklevel=2)
        return self

    def explain(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        progress: bool = True,
    ) -> Explanation:
        """Say how far each column can be trusted, what stands in for what, and what matters only together.

        Pass the data of `fit`. The selection is repeated on ten half-samples, which costs less than ten fits. They
        run through joblib: on `n_jobs` threads, or on a cluster under `joblib.parallel_config(backend="dask")`.
        `progress` shows a bar on standard error.
        """
        check_is_fitted(self, "support_")
        if self.beats_chance_ is None:
            raise ValueError("explain is not part of the published algorithm; fit with published=False.")
        data = self._checked(X, y, groups, sample_weight)
        validate_data(self, X if hasattr(X, "columns") else data.table, reset=False, skip_check_array=True)
        scored = self
        if not self._held_out:  # fitted by the first release
            scored = clone(self).set_params(n_features_to_select=int(self.support_.sum()), random_state=0)
            scored._fit(X, y, groups, sample_weight)
        with one_thread("blas"):
            return explain(self, data, scored.size_scores_, progress)

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> None:
        """`fit` without its warnings, which other threads could not safely silence."""
        parameters, clock = self._parameters(), Clock(self.max_time)
        data = self._checked(X, y, groups, sample_weight)
        request = self._request(data)
        jobs = min(joblib.effective_n_jobs(self.n_jobs), os.cpu_count() or 1)
        with (
            event.install_listener("numba:compile", clock),
            one_thread("blas"),
            ThreadPoolExecutor(jobs) as pool,
            ThreadPoolExecutor(1) as lead,
        ):
            parallel_map = map if jobs == 1 else pool.map
            encoded = encode(data.table, parallel_map)
            target = self._start(X, data, encoded, request, parameters)
            # The search runs beside this thread, so Ctrl-C lands here and never inside an update.
            if self.published:
                running = lead.submit(self._run_published, request, clock)
            else:
                running = lead.submit(self._run, data, encoded, target, request, clock, parallel_map)
            self.interrupted_ = False
            try:
                while not running.done():
                    wait([running], timeout=0.2)
            except KeyboardInterrupt:
                self.interrupted_ = True
            finally:
                clock.interrupt()
            self.notices_ = [*notices.about_index(X, y), *running.result()]

    def _checked(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Data:
        table = inputs.table(X)
        rows = table.shape[0]
        labels = inputs.labels(y, rows)  # a bad target is refused before a large table is encoded
        if self.k is not None and self.k >= rows:
            raise ValueError(f"k must be less than the number of rows, {rows}, not {self.k}.")
        return Data(table, labels, inputs.groups(groups, rows), inputs.weights(sample_weight, rows))

    def _request(self, data: Data) -> Request:
        included = inputs.included(self.include, data.table)
        wanted = inputs.size(self.n_features_to_select, data.table.shape[1], len(included))
        given = {"include": included if len(included) else None, "sample_weight": data.sample_weight}
        for name, value in {**given, "estimator": self.estimator, "scoring": self.scoring, "cv": self.cv}.items():
            if self.published and value is not None:
                raise ValueError(f"{name} is not part of the published algorithm; set published=False.")
        return Request(
            included, wanted, self.estimator, self.scoring, self.cv, self.max_iter, self._stages, self._hints
        )

    def _start(self, X: Any, data: Data, encoded: Encoded, request: Request, parameters: Parameters) -> np.ndarray:
        """Set up a new search, or check that the last one can go on. Returns the target as numbers."""
        table, resumed = data.table, self.warm_start and hasattr(self, "_state")
        task = self.task_ if resumed and self.task == "auto" and data.y.dtype.kind in "iuf" else self.task
        target = inputs.target(data.y, table.shape[0], task, encoded.coarse)
        weights = [] if data.sample_weight is None else [data.sample_weight]
        digests = fingerprints([encoded.checksum, table.shape, target, data.groups, *weights])
        identity = (digests[0], parameters, self.published, self.k, self.m, request.included.tolist())
        if resumed and self._identity[0] not in digests:
            raise ValueError("warm_start needs the same X, y, groups and weights as the last fit, but got other data.")
        if resumed and identity[1:] != self._identity[1:]:
            raise ValueError("warm_start cannot change include, heuristic, published or the search's constants.")
        if not resumed:
            seed = draw_seed(self.random_state)
            if self.published:
                rows = training_set(table, target, self.k, self.m, data.groups)
                self._state: Any = PublishedSearch(rows, parameters, seed)
            else:
                self._state = TreeSearch(parameters, self._options, self.k, int(self.m), seed)
            self._identity: tuple[Any, ...] = identity
        elif not (self.max_iter or self.max_time):
            request.iterations = long_search(table.shape[1])
        validate_data(self, X if hasattr(X, "columns") else table, reset=not resumed, skip_check_array=True)
        self.task_: str = "regression" if target.dtype.kind == "f" else "classification"
        return target

    def _run(
        self, data: Data, encoded: Encoded, target: np.ndarray, request: Request, clock: Clock, threads: ParallelMap
    ) -> list[str]:
        """Set the fitted attributes, and return the notices."""
        state, before = self._state, self._state.iterations
        with tqdm(desc="FUSE", total=request.iterations, disable=not self.verbose) as bar:

            def tick() -> None:
                bar.update(max(0, state.iterations - before - bar.n))

            sample = make_sample(data.table, encoded, target, data.groups, data.sample_weight, state.seed, threads)
            selection = select(sample, data, request, state, clock, threads, tick)
        self._publish(selection.order, selection.scores, selection.outline, selection.history, selection.by_size)
        self.support_ = self.ranking_ <= selection.size
        self.n_iter_, self._terms, self._held_out = selection.iterations, selection.terms, True
        self.beats_chance_: bool | None = selection.beats_chance
        said = [*notices.about_rows(sample, data, request), *notices.about_columns(sample, data, request, selection)]
        if selection.cut_short and not self.interrupted_:
            said.append(
                f"The search hardly ran: max_time={self.max_time:g} ran out before all pairs and triples were "
                "screened, so columns that matter only together may be missing. Allow more time."
            )
        return said

    def _run_published(self, request: Request, clock: Clock) -> list[str]:
        search, columns = self._state, np.arange(self.n_features_in_)
        count = self.max_iter or (None if self.max_time else long_search(len(columns)))
        before = search.iterations
        until = before + count if count else sys.maxsize
        with tqdm(desc="FUSE", total=count, disable=not self.verbose) as bar:
            while search.iterations < until and not (clock.due() and search.iterations):
                search.step(until)
                bar.update(search.iterations - before - bar.n)
        self._publish(
            search.ranking, np.nan_to_num(search.scores), outline([search.tree], columns), _history(search), []
        )
        self.support_ = self.ranking_ <= request.wanted if request.wanted else np.isin(columns, self.path_)
        self.n_iter_, self.beats_chance_ = search.iterations, None
        return []

    def _publish(
        self,
        order: np.ndarray,
        scores: np.ndarray,
        visited: Outline,
        history: list[dict[str, float]],
        by_size: list[tuple[int, float, float]],
    ) -> None:
        self.ranking_, self.scores_ = np.argsort(order) + 1, scores
        self.path_ = visited.path
        self.tree_ = pd.DataFrame(visited.branches, columns=["path", "visits", "mean_reward"])
        self.history_ = pd.DataFrame(history)
        rows = [(size, order[size - 1], *score) for size, *score in by_size]
        self.size_scores_ = pd.DataFrame(rows, columns=["size", "feature", "score", "standard_error"])
