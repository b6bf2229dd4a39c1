"""FuseSelector, the scikit-learn face of the selection. The work itself is in `pipeline` and `published`."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from thesis.common import schema
from thesis.common.missing import masked_as_nan
from thesis.common.pickling import Versioned, public_in
from thesis.common.seeds import draw_seed
from thesis.common.warning_kinds import ChanceWarning, SelectionWarning
from thesis.fuse.reward import M, training_set
from thesis.fuse.search import PublishedSearch
from thesis.tools.core import inputs
from thesis.tools.core.budget import Budget, fit_budget
from thesis.tools.core.conventions import PipelineStep, check_column_order, transform_output, validate_columns
from thesis.tools.core.dataset import make_dataset
from thesis.tools.core.encoding import Encoded, encode
from thesis.tools.core.identifiers import with_identifiers_found
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.target import task_of
from thesis.tools.core.task import read_target
from thesis.tools.selection import attributes, checkpoints, notices, published, warm_start
from thesis.tools.selection.explain.explanation import Explanation, explain
from thesis.tools.selection.fingerprint import fingerprint
from thesis.tools.selection.interrupts import run_interruptibly
from thesis.tools.selection.pipeline import Selection, select
from thesis.tools.selection.proposers import PROPOSERS, Proposer
from thesis.tools.selection.proposers.discovery import Discovery
from thesis.tools.selection.request import FitRequest, make_request


@public_in("thesis")
class FuseSelector(Versioned, SelectorMixin, PipelineStep, BaseEstimator):
    """Select features, even those that matter only together. A search proposes, and held-out rows decide.

    Columns may have any scale, and hold categories, text, booleans or missing values. docs/selector.md describes
    the method and its limits.

    Parameters
    ----------
    n_features_to_select : int or "auto"
        "auto" keeps the fewest columns that lose nothing worth having on held-out rows, and more where the data
        cannot show that. If nothing beats chance, it keeps one.
    fdr : float, optional
        Keep only the columns that can be claimed at this false discovery rate, which may be none. A claimed column
        says something of the target that the other claimed ones do not.
    max_features : int, optional
        The most columns that "auto" or `fdr` may keep, the included ones counted.
    include : list of names or indices, optional
        Columns that are always kept, and adjusted for. They count towards `n_features_to_select`.
    task : "auto", "classification" or "regression"
        "auto" reads whole numbers as a quantity if held-out rows bear their order out. `task_` holds the result.
    estimator : scikit-learn estimator, optional
        The model whose held-out score chooses the order and the size. By default, built-in boosted trees.
    scoring : str or callable, optional
        Its metric, as in `cross_val_score`. Without `estimator`, it scores scikit-learn's histogram boosting.
    cv : int, splitter or iterable of splits, optional
        By default 4 to 6 stratified folds that keep groups and replicates whole, or blocks of a series. To test on
        later rows only, pass `TimeSeriesSplit()`.
    max_iter : int, optional
        Iterations of the tree search in this call to `fit`. They are shared among the folds' trees. By default a
        tree gets up to 20,000, on a table with two classes, under 500 rows, and more columns than rows.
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
        Neighbours of each row in the tree search; 5 by default.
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
    support_ : bool array
        The selected features.
    ranking_ : int array
        1 is best. The selection of any size is a prefix of this ranking.
    scores_ : float array
        The evidence, as a two-sided z-score, that a feature matters alone or beside others, given the included ones.
        A copy of a chosen feature scores high, yet ranks after those that add something. With `published`, g-RAVE.
    size_scores_ : DataFrame of size, feature, score, standard_error, name
        The cross-validated score of each fold's first `size` features; the last row is for all features. It is the
        share of the target's variance explained, or else `scoring`. It chose the order and the size, so quote the
        scores of `explain` instead. `feature` is an index, and `name` its name. Empty with `published`.
    beats_chance_ : bool
        If False, `fit` gave a `ChanceWarning`. None with `published`.
    task_ : "classification" or "regression"
    notices_ : list of str
        What `fit` said in a `SelectionWarning`.
    path_ : int array
        The features of the most visited path. If no tree search was needed, the selected ones.
    tree_ : DataFrame of path, visits, mean_reward
        The most visited nodes; -1 in a path means "stop". If no tree search was needed, it has no rows.
    history_ : DataFrame of iteration, mean_reward, score, size
        After the screens (iteration 0), and over spans of the tree search: the mean reward and size of its subsets,
        and the cross-validated score of all features with the interactions found so far.
    n_iter_ : int
        Iterations of the tree search, warm starts included. It is 1 if no tree was searched.
    interrupted_ : bool
        Whether Ctrl-C ended the search. The interrupt is raised once the attributes are set.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 30))
    >>> FuseSelector(random_state=0).fit(X, X[:, 3] * X[:, 7] > 0).get_support(indices=True).tolist()
    [3, 7]
    """

    _proposers: Sequence[Proposer] = PROPOSERS  # an ablation leaves some out
    _fingerprint = staticmethod(fingerprint)  # a selector from an old pickle may need another

    def __init__(
        self,
        n_features_to_select: int | str = "auto",
        *,
        fdr: float | None = None,
        max_features: int | None = None,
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
        self.fdr = fdr
        self.max_features = max_features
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
        takes_any_table = not self.published
        tags.input_tags.allow_nan = takes_any_table
        tags.input_tags.string = takes_any_table
        tags.input_tags.sparse = takes_any_table
        return tags

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> "FuseSelector":
        """Select. Rows with the same value of `groups` stay on one side of every split.

        Ctrl-C ends the search, leaves the selector fitted with the best found so far, and then reaches the caller.
        """
        self._fit(X, self._inputs(X, y, groups, sample_weight))
        for notice in self.notices_:
            warnings.warn(notice, SelectionWarning, stacklevel=2)
        if self.beats_chance_ is False:  # it is None with `published`
            has_included = bool(self._identity["include"])
            warnings.warn(notices.about_chance(has_included), ChanceWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """Keep the selected columns. Only they decide the type of the output."""
        if not schema.is_frame(X):
            return super().transform(masked_as_nan(X))
        support = self._get_support_mask()
        validate_columns(self, X, X, reset=False)
        check_column_order(X, self._labels)
        positions = np.flatnonzero(support).tolist()
        kept = X.iloc[:, support] if isinstance(X, pd.DataFrame) else X[:, positions]

        output = transform_output(self)
        if output == "default":
            return _as_array(schema.as_pandas(kept))
        if output == "pandas":
            return schema.as_pandas(kept)
        return masked_as_nan(kept)

    def inverse_transform(self, X: Any) -> Any:
        """Put columns of zeros where `transform` left columns out."""
        return super().inverse_transform(masked_as_nan(X))

    def explain(
        self,
        X: Any,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        progress: bool = True,
    ) -> Explanation:
        """Say how far each column can be trusted, what stands in for what, and what matters only together.

        Pass the data of `fit`. The selection is repeated on ten half-samples, and scored on the other halves.
        They run through joblib: on `n_jobs` threads, or on a cluster under `joblib.parallel_config(backend="dask")`.
        `progress` shows a bar on standard error.
        """
        check_is_fitted(self, "support_")
        if self.beats_chance_ is None:
            raise ValueError("explain is not part of the published algorithm; fit with published=False.")
        data = self._inputs(X, y, groups, sample_weight)
        validate_columns(self, X, data.table, reset=False)
        check_column_order(X, self._labels)
        with fit_budget():
            return explain(self, data, progress)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def _inputs(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> Inputs:
        data = inputs.check_inputs(X, y, groups, sample_weight)
        if self.published:
            return data
        return with_identifiers_found(data, inputs.included_columns(self.include, data.table))

    def _fit(self, X: Any, data: Inputs) -> Discovery | None:
        """`fit` without its warnings, which other threads could not safely silence. Returns None with `published`."""
        request = self._request(data)
        with (
            fit_budget(self.max_time, self.n_jobs) as budget,
            tqdm(desc="tree search", total=self.max_iter, disable=not self.verbose) as bar,
        ):
            encoded = encode(data.table, budget.map, identifiers=data.identifiers)
            target = read_target(data, encoded, self._task_for(data), budget.map)
            identity = warm_start.identify(data, encoded, target, request, self._fingerprint)
            self._start_or_resume(X, data, identity)
            self.task_: str = task_of(target)

            request = request._replace(state=self._state, on_progress=bar.update)
            self.interrupted_ = False
            try:
                discovery = run_interruptibly(partial(self._run, data, encoded, target, request, budget), budget)
            except KeyboardInterrupt:
                self.interrupted_ = True
                raise
        return discovery

    def _request(self, data: Inputs) -> FitRequest:
        return make_request(
            data,
            n_features_to_select=self.n_features_to_select,
            fdr=self.fdr,
            max_features=self.max_features,
            include=self.include,
            estimator=self.estimator,
            scoring=self.scoring,
            cv=self.cv,
            max_iter=self.max_iter,
            max_time=self.max_time,
            heuristic=self.heuristic,
            published=self.published,
            q=self.q,
            c_e=self.c_e,
            c=self.c,
            c_prime=self.c_prime,
            k=self.k,
            m=self.m,
            resumes=self._resumes,
        )

    @property
    def _resumes(self) -> bool:
        return bool(self.warm_start and hasattr(self, "support_"))

    def _task_for(self, data: Inputs) -> str:
        """A warm start keeps the last fit's reading of a numeric target."""
        if self._resumes and self.task == "auto" and data.y.dtype.kind in "iuf":
            return self.task_
        return self.task

    def _start_or_resume(self, X: Any, data: Inputs, identity: dict[str, Any]) -> None:
        """Check that the last search can go on, or set up a new one."""
        if self._resumes:
            warm_start.check_unchanged(self._identity, identity)
            validate_columns(self, X, data.table, reset=False)
        else:
            validate_columns(self, X, data.table, reset=True)
            self._state: dict[str, Any] = checkpoints.new_state(draw_seed(self.random_state))
            self._identity: dict[str, Any] = identity
            self._labels = list(getattr(X, "columns", []))

    def _run(
        self, data: Inputs, encoded: Encoded, target: np.ndarray, request: FitRequest, budget: Budget
    ) -> Discovery | None:
        """Select, and set the fitted attributes. All of this runs to its end, even after Ctrl-C."""
        if request.published:
            rows = training_set(data.table, target, request.k, request.m, data.groups)
            self._store_published(published.run(rows, request, budget), request.n_wanted)
            return None
        dataset = make_dataset(data, encoded, target, self._state["seed"], budget.map)
        selection = select(dataset, data, request, self._proposers, budget)
        self._store(selection)
        if not (self.warm_start or self.max_iter or self.max_time):
            self._state["trees"] = []  # they take megabytes, and a warm start can grow them again
        return selection.discovery

    def _store(self, selection: Selection) -> None:
        discovery = selection.discovery
        order = selection.orders[-1]
        self.ranking_ = np.argsort(order) + 1
        self.support_ = self.ranking_ <= selection.size
        self.scores_ = selection.scores
        self.size_scores_ = attributes.size_table(selection.by_size, order, self._labels)
        self.beats_chance_: bool | None = discovery.beats_chance
        self.notices_: list[str] = selection.notices
        self.history_ = attributes.history_table(discovery)
        self.n_iter_ = max(1, int(self.history_.iteration.iloc[-1]))  # scikit-learn asks for at least 1
        if discovery.outline is None:  # no tree was searched
            self.path_ = order[: selection.size]
            self.tree_ = attributes.tree_table([])
        else:
            self.path_ = discovery.outline.most_visited_path
            self.tree_ = attributes.tree_table(discovery.outline.nodes)

    def _store_published(self, search: PublishedSearch, wanted: int) -> None:
        columns = np.arange(self.n_features_in_)
        outline = checkpoints.outline(self._state["trees"], columns)
        order = search.ranking
        self.ranking_ = np.argsort(order) + 1
        if wanted:
            self.support_ = self.ranking_ <= wanted
        else:
            self.support_ = np.isin(columns, outline.most_visited_path)
        self.scores_ = np.nan_to_num(search.scores)
        self.size_scores_ = attributes.size_table([], order, self._labels)
        self.beats_chance_ = None
        self.notices_ = []
        self.history_ = pd.DataFrame(published.history([search]))
        self.n_iter_ = search.iterations
        self.path_ = outline.most_visited_path
        self.tree_ = attributes.tree_table(outline.nodes)


def _as_array(table: pd.DataFrame) -> np.ndarray:
    """The table's values. Nullable numbers become floats with NaN, where pandas would give objects."""
    values = table.to_numpy()
    holds_numbers = all(dtype.kind in "biuf" for dtype in table.dtypes)
    if holds_numbers and values.dtype == object:
        return table.to_numpy(float, na_value=np.nan)
    return values
