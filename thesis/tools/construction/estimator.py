"""The constructor as a scikit-learn transformer."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from thesis.common.checks import check_count, check_number
from thesis.common.pickling import Versioned, public_in
from thesis.common.seeds import draw_seed
from thesis.common.spelling import nearest
from thesis.common.warning_kinds import ChanceWarning, SelectionWarning
from thesis.tools.construction import evidence, pipeline, sql
from thesis.tools.construction.arrays import TableArrays, to_arrays
from thesis.tools.construction.examples import Examples, checked_examples, included_names, keys_of, with_copies_together
from thesis.tools.construction.features import Features, from_plain_data
from thesis.tools.construction.finishing import Finished, finish
from thesis.tools.construction.grammar.pool import Grammar, table_grammars
from thesis.tools.construction.grammar.table import MOST_TESTS, CodedQuery, TableGrammar, as_coded
from thesis.tools.construction.instances import INSTANCES, as_tables
from thesis.tools.construction.notices import first_leak
from thesis.tools.construction.relations import RelatedTables, joined_of
from thesis.tools.construction.search.growth import Limits
from thesis.tools.construction.validation import Validation
from thesis.tools.core.budget import Budget, fit_budget
from thesis.tools.core.conventions import PipelineStep, transform_output
from thesis.tools.core.notices import cut_short_notice
from thesis.tools.core.significance import SIGNIFICANCE_LEVEL
from thesis.tools.core.target import task_of

_POOL_SHARE = 0.3  # of max_time, by which the pool of queries is ready


@public_in("thesis")
class FuseConstructor(Versioned, PipelineStep, BaseEstimator):
    """Build a few readable features from bags or related tables, by tree search over a grammar of queries.

    `X` is a list of bags, each a DataFrame or a 2-D array, or a `thesis.construction.RelatedTables`.

    Parameters
    ----------
    n_features : "auto" or int
        With "auto", held-out rows decide. A number gives that many, unless too few features differ.
    max_features : int
        The most that "auto" may build.
    include : list of str, optional
        Columns of the main table that come first in the output, on top of the numbers above. A category gives a
        feature for each level. The search then looks for what they leave unexplained.
    time_order : bool
        Hold out later rows only: by their cut-offs or, if those are all equal, by their order.
    max_tests : 0 to 3
        The most tests in the condition of one query.
    prototypes : "auto" or bool
        Whether queries may measure the distance from a row's nearest record to a training record, whose values are
        then part of the model and of its SQL. With "auto" they may for a list of bags, and not for related tables.
    fill_missing : bool
        A mean, minimum or maximum of nothing becomes a constant just outside the training values. If False, NaN.
    task : "auto", "classification" or "regression"
    max_iter : int
        Iterations of the tree for each set of queries. With 1 the search is greedy, and with 0 nothing is grown.
    max_time : float, optional
        Seconds after which the search returns what it has. A search that is cut short depends on the machine.
    random_state : int, RandomState or None
    verbose : bool
        Show progress.

    Attributes
    ----------
    features_ : DataFrame
        A row for each feature: its name `feature`, its `set` (those of one set were found together, and may matter
        only together), `fill`, the constant that stands in for a missing value, and how many of the searched `rows`
        and of their `records` it covers.
    prototypes_ : DataFrame
        The instances that the names refer to, by number.
    sizes_ : DataFrame
        For each number of `sets` tried: the mean number of `features`, and the share of the variance of held-out
        rows that boosted trees on those features have `explained`.
    beats_chance_, p_value_ : bool, float
        Whether the search predicted held-out rows better than chance. If not, `fit` gives a `ChanceWarning`.
    task_ : "classification" or "regression"
    n_rows_searched_ : int
        Large data are searched on a sample of rows.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> bags = [pd.DataFrame({"kind": rng.choice(["gift", "refund", "sale"], 3)}) for _ in range(80)]
    >>> y = [(bag.kind == "refund").any() for bag in bags]
    >>> FuseConstructor(random_state=0).fit(bags, y).get_feature_names_out().tolist()
    ['exists(instances where kind = "refund")']
    """

    def __init__(
        self,
        n_features: int | str = "auto",
        *,
        max_features: int = 20,
        include: Sequence[str] | None = None,
        time_order: bool = False,
        max_tests: int = 3,
        prototypes: bool | str = "auto",
        fill_missing: bool = True,
        task: str = "auto",
        max_iter: int = 36,
        max_time: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_features = n_features
        self.max_features = max_features
        self.include = include
        self.time_order = time_order
        self.max_tests = max_tests
        self.prototypes = prototypes
        self.fill_missing = fill_missing
        self.task = task
        self.max_iter = max_iter
        self.max_time = max_time
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Search for features that predict `y`. Rows of one of the `groups`, or with one key, are held out together."""
        self._check_parameters()
        tables, examples = checked_examples(self, X, y, groups)
        joined = joined_of(tables)
        rng = np.random.default_rng(draw_seed(self.random_state))
        sample = pipeline.search_rows(tables, examples.target, rng)
        arrays = to_arrays(joined, sample, find_copies=groups is None)
        examples = with_copies_together(examples, arrays.copies).take(sample)

        with fit_budget(self.max_time) as budget:
            finished, validation = self._search(arrays, examples, self._with_prototypes(X), rng, budget)

        features = Features(finished.queries, joined.types, joined.layout)
        self._features = features.with_levels(arrays.records).as_plain_data()
        self._takes_bags = not isinstance(X, RelatedTables)
        self.features_ = finished.summary
        self.prototypes_ = finished.prototypes
        self.task_ = task_of(examples.target)
        self.n_rows_searched_ = len(sample)
        self.sizes_ = validation.sizes
        self.p_value_ = validation.p_value
        self.beats_chance_ = self.p_value_ < SIGNIFICANCE_LEVEL

        leak = first_leak(finished.queries, arrays, examples.target)
        notices = [*examples.notices, leak] if leak else examples.notices
        self._warn(budget.cut_short, notices, validation.held_out)
        return self

    def _fitted(self) -> Features:
        check_is_fitted(self, "features_")
        return from_plain_data(self._features)

    def transform(self, X: Any) -> Any:
        """A row of features for each bag, or each row of the main table. It depends on no other row."""
        features = self._fitted()
        if self._takes_bags:
            if isinstance(X, RelatedTables):
                raise ValueError("X must be a list of bags, as in fit.")
            return features.values(as_tables(X, list(features.types[INSTANCES])))

        if not isinstance(X, RelatedTables):
            raise ValueError("X must be a RelatedTables, as in fit.")
        values = features.values(X)
        # scikit-learn makes the DataFrame that `set_output` asks for, but cannot find the index in X.
        if transform_output(self) == "pandas":
            return pd.DataFrame(values, X.main.index)
        return values

    def explain(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, compare: bool = True) -> evidence.Evidence:
        """Repeat the whole construction in five folds of the data that were given to `fit`.

        The result's `features` adds to `features_` the `frequency` with which a fold built each feature or one like
        it, and its `gain` with a `standard_error`: the share of the held-out variance that this stand-in explained
        beyond those of the features above it. With `compare`, `errors` has a random forest's scores on the
        constructed features, on the main table alone, and on plain aggregates.
        """
        return evidence.explain(self, X, y, groups, compare)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The features' names, such as `count(orders where kind = "refund" and amount > 40)`."""
        return np.array(list(self._fitted().queries), object)

    def to_sql(self, main: str = "main", dialect: str = "sqlite", typed: bool = False) -> str:
        """A SELECT statement that gives the key and the features of each row of the table `main`.

        `dialect` is "sqlite", "duckdb" or "postgresql". Related tables go by their names in `fit`. For a list of bags,
        `main` has the column `bag`, and the table `instances` has `bag` and the bags' columns; those of arrays are x0,
        x1 and so on. A column whose text the statement cannot read is refused, unless `typed` says that the database
        holds it as dates or numbers.
        """
        return sql.select(self._fitted(), main, dialect, typed)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        return tags

    def _keys(self, X: Any, y: Any) -> pd.Index | None:
        return keys_of(X, y)

    def _with_prototypes(self, X: Any) -> bool:
        return not isinstance(X, RelatedTables) if self.prototypes == "auto" else bool(self.prototypes)

    def _check_parameters(self) -> None:
        if self.prototypes not in ("auto", True, False):
            raise ValueError(f'prototypes must be "auto", True or False, not {self.prototypes!r}.')
        check_count(self.max_features, "max_features")
        check_count(self.max_tests, "max_tests", least=0, most=MOST_TESTS)
        check_count(self.max_iter, "max_iter", least=0)
        if self.n_features != "auto":
            check_count(self.n_features, "n_features")
        if self.max_time is not None:
            check_number(self.max_time, "max_time", closed="right")

    def _search(
        self, arrays: TableArrays, examples: Examples, with_prototypes: bool, rng: np.random.Generator, budget: Budget
    ) -> tuple[Finished, Validation]:
        wanted = 0 if self.n_features == "auto" else int(self.n_features)
        with tqdm(desc="searching", unit=" sets", disable=not self.verbose) as progress:
            tables = table_grammars(arrays, with_prototypes, rng)
            grammar = Grammar(tables, self.max_tests, rng, partial(budget.time_is_up, _POOL_SHARE))
            limits = Limits(
                n_wanted=wanted,
                max_features=wanted or self.max_features,
                iterations=self.max_iter,
                budget=budget,
                on_progress=progress.update,
                included=self._included(tables[0]),
            )
            found = pipeline.construct(grammar, examples.target, examples.subjects, examples.times, limits)
        return finish(found.choices, grammar, self.fill_missing), found.validation

    def _warn(self, cut_short: bool, notices: list[str], n_held_out: int) -> None:
        if cut_short:
            warnings.warn(cut_short_notice(self.max_time), stacklevel=3)
        for notice in notices:
            warnings.warn(notice, SelectionWarning, stacklevel=3)
        if not self.beats_chance_:
            message = (
                f"The search did not predict {n_held_out:,} held-out rows clearly better "
                f"than chance (p = {self.p_value_:.2g}). The features may describe noise."
            )
            warnings.warn(message, ChanceWarning, stacklevel=3)

    def _included(self, main: TableGrammar) -> list[CodedQuery]:
        """The queries that read the columns of `include`: one for a number, and one for each level."""
        names = included_names(self.include)
        if not names:
            return []
        offered = as_coded(main.aggregates())
        included = []
        for name in names:
            if name not in main.types:
                suggestion = nearest(name, main.types)
                raise ValueError(f"include names {name!r}, no feature of the main table. {suggestion}")
            queries = [query for query in offered if main.decoded(query).columns == [name]]
            if not queries:
                raise ValueError(f"include names {name!r}, which is empty, or has one level, or none that repeats.")
            included += queries
        return list(dict.fromkeys(included))
