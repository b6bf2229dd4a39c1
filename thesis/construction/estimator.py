"""The constructor as a scikit-learn transformer."""

import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numba.core import event
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from thesis.common.pickling import Versioned
from thesis.construction import features, heldout, sql
from thesis.construction.boosting import TermSum
from thesis.construction.grammar import MOST_TESTS, Grammar, TableGrammar
from thesis.construction.instances import INSTANCES, from_bags
from thesis.construction.queries import Prototype, Query
from thesis.construction.tables import MAIN, RelatedTables
from thesis.construction.terms import EMPTY, Scorer, Term
from thesis.fuse.any_reward import draw_seed
from thesis.selection import inputs
from thesis.selection.clock import Clock
from thesis.selection.notices import ChanceWarning, SelectionWarning, about_index

_LEAST_ROWS = 8  # two for each fold
_RESTATES = 0.85  # of the held-out variance, explained by one column: about 3 errors in 100
_LEAST_LEAK_ROWS = 50  # in fewer, a good column may do as well honestly
_TIME_SHARES = (0.3, 0.7, 1.0)  # of max_time, by which the pool, the validation and the last search end


class _Deadline:
    """A call says whether a stage must end. `passed` remembers whether it ever had to."""

    def __init__(self, clock: Clock, share: float) -> None:
        self.clock = clock
        self.share = share
        self.passed = False

    def __call__(self) -> bool:
        self.passed = self.clock.elapsed() > self.share * self.clock.seconds
        return self.passed


class FuseConstructor(Versioned, TransformerMixin, BaseEstimator):
    """Build a few readable features from bags or related tables, by tree search over a grammar of queries.

    `X` is a list of bags, each a DataFrame or a 2-D array, or a `thesis.construction.RelatedTables`.

    Parameters
    ----------
    n_features : "auto" or int
        With "auto", held-out rows decide. A number is reached unless the data offer fewer that differ.
    max_features : int
        The most that "auto" may build.
    max_tests : 0 to 3
        The most tests in the condition of one query.
    prototypes : bool
        Whether queries may measure the distance from a bag's nearest instance to a training instance.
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
        only together), and `fill`, the constant that stands in for a missing value.
    prototypes_ : DataFrame
        The instances that the names refer to, by number.
    sizes_ : DataFrame
        For each number of `sets` tried: the mean number of `features`, and the share of the variance of held-out
        rows that the search's own simple model has `explained`.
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
        max_tests: int = 3,
        prototypes: bool = True,
        fill_missing: bool = True,
        task: str = "auto",
        max_iter: int = 36,
        max_time: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_features = n_features
        self.max_features = max_features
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
        clock, tables = Clock(self.max_time), _as_tables(X)
        target, subjects = self._check_data(tables, y, groups)
        rng = np.random.default_rng(draw_seed(self.random_state))
        rows = heldout.search_rows(tables, target, rng)
        most = self.max_features if self.n_features == "auto" else int(self.n_features)
        targets, kinds = heldout.target_rows(target[rows]), tables.kinds()
        pool_time, validation_time, all_time = (_Deadline(clock, share) for share in _TIME_SHARES)
        with (
            event.install_listener("numba:compile", clock),
            tqdm(desc="screening queries", unit=" sets", disable=not self.verbose) as bar,
        ):
            grammar = self._grammar(tables[rows], kinds, rng, pool_time)
            bar.set_description("searching, with rows held out")
            masks = heldout.training_masks(target[rows], subjects[rows], rng)
            models = [TermSum(grammar, targets, mask, self.max_iter, most) for mask in masks]
            validation = heldout.validate(models, validation_time, bar.update)
            bar.set_description("searching on all rows")
            model = TermSum(grammar, targets, np.ones(len(rows), bool), self.max_iter, most)
            for _ in range(max(validation.n_terms, 1 if self.n_features == "auto" else most)):
                if not (model.is_complete or (model.terms and all_time())):
                    model.add_term(list(chain(*validation.terms)), all_time)
                    bar.update()
        self._kinds = kinds
        self._layout = tables.layout
        self._takes_bags = tables is not X
        self._keep(features.choose(model, self._reserve(model, validation), most), grammar)
        self.task_ = "regression" if target.dtype.kind == "f" else "classification"
        self.n_rows_searched_ = len(rows)
        self.sizes_ = pd.DataFrame({"features": validation.features, "explained": validation.explained})
        self.sizes_ = self.sizes_.rename_axis("sets").reset_index()
        self.p_value_ = heldout.p_value(validation, targets, subjects[rows])
        self.beats_chance_ = self.p_value_ < heldout.LEVEL
        if pool_time.passed or validation_time.passed or all_time.passed:
            warnings.warn(f"max_time={self.max_time} cut the search short. More time may find more.", stacklevel=2)
        for warning in self._doubts(tables, y, model, validation):
            warnings.warn(warning, stacklevel=2)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """A row of features for each bag, or each row of the main table. It depends on no other row."""
        check_is_fitted(self, "features_")
        if isinstance(X, RelatedTables) == self._takes_bags:
            raise ValueError(f"X must be {'a list of bags' if self._takes_bags else 'a RelatedTables'}, as in fit.")
        tables = _as_tables(X, list(self._kinds[INSTANCES]) if self._takes_bags else None)
        if tables.layout.times != self._layout.times:
            raise ValueError(f"The time columns were {self._layout.times} in fit, and are {tables.layout.times} now.")
        out = np.empty((len(tables), len(self._queries)))
        for table, kinds in self._kinds.items():
            own = {i: query for i, query in enumerate(self._queries.values()) if query.table == table}
            if own:
                records = tables.records(table, {name: kinds[name] for q in own.values() for name in q.columns})
                for i, query in own.items():
                    out[:, i] = query.values(records)
        return out

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The features' names, such as `count(orders where kind = "refund" and amount > 40)`."""
        check_is_fitted(self, "features_")
        return np.array(list(self._queries), object)

    def to_sql(self, main: str = "main") -> str:
        """A SELECT statement, in SQLite's dialect, that gives the key and the features of each row of the table `main`.

        Related tables go by their names in `fit`. For a list of bags, `main` has the column `bag`, and the table
        `instances` has `bag` and the bags' columns; those of arrays are x0, x1 and so on.
        """
        check_is_fitted(self, "features_")
        return sql.select(self._queries, self._kinds, self._layout, main)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.two_d_array = False
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        bounds = {"max_features": (1, np.inf), "max_tests": (0, MOST_TESTS), "max_iter": (0, np.inf)}
        if self.n_features != "auto":
            bounds["n_features"] = (1, np.inf)
        for name, (least, most) in bounds.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
                span = f"of at least {least}" if most == np.inf else f"from {least} to {most}"
                raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
        if self.max_time is not None and not (isinstance(self.max_time, Real) and self.max_time > 0):
            raise ValueError(f"max_time must be a positive number of seconds, or None, not {self.max_time!r}.")

    def _check_data(self, tables: RelatedTables, y: Any, groups: Any) -> tuple[np.ndarray, np.ndarray]:
        """The target as floats or class numbers, and the subject of each row."""
        if y is None:
            raise ValueError("FuseConstructor requires y to be passed, but the target y is None.")
        target = inputs.target(y, len(tables), self.task)
        subjects = inputs.groups(groups, len(tables))
        if subjects is None:
            subjects = pd.factorize(tables.main[tables.layout.key])[0]
        if subjects.max() + 1 < _LEAST_ROWS:
            raise ValueError(f"At least {_LEAST_ROWS} bags, keys or groups are needed; there are {subjects.max() + 1}.")
        for name in tables.related:
            if len(tables.related[name]) == 0:
                raise ValueError(f"The table {name!r} has no records: all the bags are empty.")
            if tables.count_records(name) == 0:
                raise ValueError(f"No key matches. {tables.compare_keys(name)}")
        return target, subjects

    def _grammar(
        self,
        tables: RelatedTables,
        kinds: dict[str, dict[str, str]],
        rng: np.random.Generator,
        hurry: Callable[[], bool],
    ) -> Grammar:
        parts: list[TableGrammar] = []
        for name, own in kinds.items():
            records = tables.records(name, own)
            if len(records.owner):
                parts.append(TableGrammar(len(parts), name, records, own, self.prototypes, rng))
            elif tables.count_records(name):
                raise ValueError(f"Every record of {name!r} is dated after its row's cut-off.")
        return Grammar(parts, self.max_tests, rng, hurry)

    def _doubts(
        self, tables: RelatedTables, y: Any, model: TermSum, validation: heldout.Validation
    ) -> Iterator[Warning]:
        """What a user must know before trusting the features."""
        if not self._takes_bags:
            yield from map(SelectionWarning, about_index(tables.main, y))
        first, held_out = next(iter(self._queries.values())), len(validation.rows)
        alone = first.table == MAIN and len(model.terms[0].queries) == 1
        if alone and validation.explained[1] > _RESTATES and held_out >= _LEAST_LEAK_ROWS:
            yield SelectionWarning(
                f"The main table's column {first.columns[0]!r} predicts the target almost perfectly on its own. "
                "If it is the target, or was recorded after it, leave it out."
            )
        if not self.beats_chance_:
            yield ChanceWarning(
                f"The search did not predict {held_out:,} held-out rows clearly better than chance "
                f"(p = {self.p_value_:.2g}). The features may describe noise."
            )

    def _reserve(self, model: TermSum, validation: heldout.Validation) -> Iterator[Term]:
        """Terms whose queries may join the model's.

        Where luck chose among many fair queries, each fold chose others, and together they predict better than any
        one choice, as in bagging. A number of features that was asked for is made up from the best single queries.
        """
        if self.n_features != "auto":
            yield from chain(*validation.terms)
            scorer = Scorer(model.grammar, model.targets[0], model.train, (), 1)
            yield from (scorer.joined(EMPTY, query) for query in scorer.from_pool(EMPTY, len(model.grammar.pool.costs)))
        elif not validation.is_stable:
            yield from chain(*validation.terms[: validation.n_terms])

    def _keep(self, choices: list[features.Choice], grammar: Grammar) -> None:
        self._queries: dict[str, Query] = {}
        prototypes: list[Prototype] = []
        sets: dict[Term, int] = {}
        rows = []
        for choice in choices:
            query = features.finish(choice, grammar, self.fill_missing)
            if isinstance(query.column, Prototype) and query.column not in prototypes:
                prototypes.append(query.column)
            name = query.name(self._kinds[query.table], prototypes)
            if name not in self._queries:
                self._queries[name] = query
                rows.append({"feature": name, "set": sets.setdefault(choice.term, len(sets) + 1), "fill": query.fill})
        self.features_ = pd.DataFrame(rows).astype({"fill": float})
        numbers = pd.RangeIndex(1, len(prototypes) + 1, name="prototype")
        self.prototypes_ = pd.DataFrame([dict(zip(p.columns, p.values, strict=True)) for p in prototypes], numbers)


def _as_tables(X: Any, names: list[str] | None = None) -> RelatedTables:
    return X if isinstance(X, RelatedTables) else from_bags(X, names)
