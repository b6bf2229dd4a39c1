"""Local feature selection as a scikit-learn estimator."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from thesis.common import schema
from thesis.common.pickling import Versioned, public_in
from thesis.common.seeds import draw_seed
from thesis.common.spelling import escape_controls, nearest
from thesis.tools.core import inputs
from thesis.tools.core.budget import spending
from thesis.tools.core.notices import ChanceWarning, SelectionWarning, about_index
from thesis.tools.core.threads import one_thread
from thesis.tools.local import choice, predictor
from thesis.tools.local.growth import Growth
from thesis.tools.local.rules import Rule, describe
from thesis.tools.local.searches import Searches
from thesis.tools.selection.estimator import FuseSelector

_GROWING = 0.7  # of max_time; the rest is for the regions' models


@public_in("thesis")
class LocalSelector(Versioned, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Select columns and rows together: a small tree of regions, each of which reads its own columns, and predicts.

    A region's rule tests only columns that its rows read, so nothing about a row depends on a value outside its mask.
    It takes the tables and targets that `FuseSelector` takes. docs/local.md describes the method and its limits.

    Parameters
    ----------
    costs : dict, Series or array, optional
        What it costs to read each column, by name or in their order. A column that is not named costs 1.
    max_cost : float, optional
        The most that the training rows may cost on average. Rows are then also split where some can stop reading
        early. Without it, they are split only where a column matters on one side alone.
    include, task, cv, n_jobs, random_state
        As in `FuseSelector`. Included columns are read in every row.
    max_time : float, optional
        Seconds after which no more is searched, compiling aside. A search that is cut short depends on the machine.
    verbose : bool
        Show progress.

    Attributes
    ----------
    regions_ : DataFrame
        For each region: its `rule`, its `share` of the training rows, its `features` in the order in which they are
        read, and their `cost`.
    mean_cost_ : float
    curve_ : DataFrame of kind, cost, score, regions
        The share of the target's variance that held-out rows have explained at each mean cost, with one subset for
        all rows ("global") and with regions ("local"). It chose the answer, so cross-validate for a score to quote.
    classes_, task_, beats_chance_, notices_
        As in scikit-learn, and in `FuseSelector`.

    Examples
    --------
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)), columns=[*"abcd"])
    >>> local = LocalSelector(random_state=0).fit(X, np.where(X.a <= 0, X.b, X.c) > 0)
    >>> local.regions_[["rule", "features"]]
         rule features
    0  a <= 0   [a, b]
    1   a > 0   [a, c]
    >>> local.measure_next({}), local.measure_next({"a": 1.5})
    ('a', 'c')
    """

    def __init__(
        self,
        *,
        costs: Mapping[Any, float] | ArrayLike | None = None,
        max_cost: float | None = None,
        include: Sequence[int | str] | None = None,
        task: str = "auto",
        cv: Any = None,
        max_time: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.costs = costs
        self.max_cost = max_cost
        self.include = include
        self.task = task
        self.cv = cv
        self.max_time = max_time
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.estimator_type = {"regression": "regressor", "classification": "classifier"}.get(self._task)
        tags.classifier_tags, tags.regressor_tags = ClassifierTags(), RegressorTags()
        return tags

    @property
    def _task(self) -> str:
        return getattr(self, "task_", self.task)

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the regions and their columns. Rows with the same value of `groups` are held out together."""
        data = inputs.checked(X, y, groups, sample_weight)
        request = FuseSelector(include=self.include, cv=self.cv, max_time=self.max_time)._request(data)
        costs, limit = inputs.costs(self.costs, data.table), np.inf if self.max_cost is None else self.max_cost
        if not (isinstance(limit, Real) and limit > 0):
            raise ValueError(f"max_cost must be a positive number or None, not {limit!r}.")
        if costs[request.included].sum() > limit:
            raise ValueError(f"max_cost is {limit}, but the included columns alone cost more.")
        seconds = self.max_time and _GROWING * self.max_time
        with (
            spending(seconds, self.n_jobs) as budget,
            tqdm(desc="searching", unit=" regions", disable=not self.verbose) as bar,
        ):
            searches = Searches(data, request, self.task, draw_seed(self.random_state), budget)
            dataset = searches.dataset
            growth = Growth(data, searches.cv, costs[dataset.columns], searches.ranking, bar.update)
            root = growth.region(np.arange(len(dataset.rows)), dataset.place[request.included].tolist())
            growth.grow(root, growth.switch)
            if (policy := choice.unlimited(growth, root, [])).cost > limit:
                growth.grow(root, partial(growth.saving, price=choice.price_at(growth, root, limit)))
            frontier = choice.frontier(growth, root)
            if policy.cost > limit:
                policy = choice.within(growth, root, frontier, limit)
            validate_data(self, X if hasattr(X, "columns") else data.table, skip_check_array=True)
            self._publish(data, searches, growth, policy)
        curves = {
            "global": [choice.stop(growth, root, option, []) for option in root.options],
            "local": [*frontier, policy],
        }
        rows = [(kind, one.cost, one.score, len(one.leaves)) for kind, own in curves.items() for one in own]
        curve = pd.DataFrame(rows, columns=["kind", "cost", "score", "regions"])
        self.curve_: pd.DataFrame = curve.drop_duplicates().sort_values(["kind", "cost"], ignore_index=True)
        self.notices_ = [*about_index(X, y), *searches.notices]
        self.notices_ += [f"max_time={self.max_time} cut the search short. More time may find more."] * budget.cut_short
        self.beats_chance_ = searches.beats_chance
        for notice in self.notices_:
            warnings.warn(notice, SelectionWarning, stacklevel=2)
        if not self.beats_chance_:
            message = "Nothing beats chance: no subset predicts the target better than noise would."
            warnings.warn(message, ChanceWarning, stacklevel=2)
        return self

    def _publish(self, data: inputs.Inputs, searches: Searches, growth: Growth, policy: choice.Policy) -> None:
        dataset, self._labels = growth.dataset, list(getattr(data.table, "columns", range(data.table.shape[1])))
        self.task_ = "regression" if dataset.regression else "classification"
        self.__dict__.pop("classes_", None)
        if not dataset.regression:
            self.classes_ = np.asarray(data.y)[np.unique(searches.target, return_index=True)[1]]
        self._leaves, rows, models = [], [], {}
        for leaf in policy.leaves:
            places, learnt = dataset.columns[leaf.columns].tolist(), leaf.region.regime
            source, key = dataset.source[learnt], (id(learnt), *sorted(places))
            if key not in models:
                columns, classes = _cells(data.table, source, sorted(places)), len(getattr(self, "classes_", ()))
                with one_thread("openmp"):
                    models[key] = predictor.fit(columns, searches.target[source], dataset.given_weight[learnt], classes)
            path = [(tuple(rule), left) for rule, left in leaf.path]
            self._leaves.append({"path": path, "columns": places, "model": models[key]})
            names, share = [self._labels[place] for place in places], growth.shares[leaf.region.rows].sum()
            rows.append((describe(leaf.path, self._names()), share, names, growth.cost(leaf.columns)))
        self.regions_ = pd.DataFrame(rows, columns=["rule", "share", "features", "cost"])
        self.mean_cost_ = float(policy.cost)

    def _names(self) -> list[str]:
        return [escape_controls(name) if isinstance(name, str) else f"x{name}" for name in self._labels]

    def _table(self, X: Any) -> Any:
        check_is_fitted(self, "regions_")
        table = inputs.table(X, least_rows=1)
        validate_data(self, X if hasattr(X, "columns") else table, reset=False, skip_check_array=True)
        return table

    def _members(self, table: Any) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
        """Each region, and its rows. A rule sees only the rows that reach it."""
        for leaf in self._leaves:
            rows = np.arange(table.shape[0])
            for fields, left in leaf["path"]:
                rows = rows[Rule(*fields).goes_left(*_cells(table, rows, [fields[0]])) == left]
            yield leaf, rows

    def apply(self, X: Any) -> np.ndarray:
        """The number of each row's region in `regions_`."""
        table = self._table(X)
        regions = np.empty(table.shape[0], np.int64)
        for number, (_, rows) in enumerate(self._members(table)):
            regions[rows] = number
        return regions

    def masks(self, X: Any) -> np.ndarray:
        """Booleans of X's shape: which values each row reads."""
        regions = self.apply(X)
        return np.array([np.isin(range(self.n_features_in_), leaf["columns"]) for leaf in self._leaves])[regions]

    def transform(self, X: Any) -> Any:
        """X with every value that is not read missing: a DataFrame for a DataFrame, and otherwise an array."""
        table, masks = self._table(X), self.masks(X)
        if isinstance(table, pd.DataFrame):
            return table.where(masks) if schema.is_frame(X) else table.where(masks).to_numpy()
        return np.where(masks, table.toarray() if sparse.issparse(table) else table, np.nan)

    def _outputs(self, X: Any) -> np.ndarray:
        table = self._table(X)
        outputs = np.empty((table.shape[0], *np.shape(self._leaves[0]["model"]["mean"])))
        for leaf, rows in self._members(table):
            if len(rows):
                outputs[rows] = predictor.predict(
                    leaf["model"], _cells(table, rows, sorted(leaf["columns"])), len(rows)
                )
        return outputs

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class, or the expected number, from the values that each row reads."""
        outputs = self._outputs(X)
        return outputs if self.task_ == "regression" else self.classes_[outputs.argmax(axis=1)]

    @available_if(lambda self: self._task != "regression")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The chance of each of `classes_`."""
        return self._outputs(X)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, or R²."""
        predictions = self.predict(X)
        return float(
            (r2_score if self.task_ == "regression" else accuracy_score)(y, predictions, sample_weight=sample_weight)
        )

    def measure_next(self, known: Any) -> Any:
        """The column to measure next, or None once a row has all that it needs.

        `known` is one row as a dict of its known values, in which None stands for one that cannot be had. It may
        also be a Series, or a table, in which what is missing is still unknown. A table gets an answer for each row.
        """
        check_is_fitted(self, "regions_")
        if isinstance(known, Mapping | pd.Series):
            given = dict(known.dropna() if isinstance(known, pd.Series) else known)
            for name in given:
                if name not in self._labels:
                    raise ValueError(f"{name!r} is not a column. {nearest(str(name), self._names())}")
            table = pd.DataFrame([[given.get(name) for name in self._labels]])
            return self._next(table, np.array([[name not in given for name in self._labels]]))[0]
        table = self._table(known)
        return self._next(table, np.asarray(pd.isna(table.toarray() if sparse.issparse(table) else table)))

    def _next(self, table: Any, unknown: np.ndarray) -> np.ndarray:
        """A region reads the columns of its rules first, so a row whose rule is unknown is asked for that."""
        answers = np.full(len(unknown), None, object)
        for leaf, rows in self._members(table):
            for place in reversed(leaf["columns"]):
                answers[rows[unknown[rows, place]]] = self._labels[place]
        return answers


def _cells(table: Any, rows: np.ndarray, places: list[int]) -> list[pd.Series]:
    return [schema.column_of(table, place).iloc[rows] for place in places]
