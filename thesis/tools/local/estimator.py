"""Local feature selection as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from thesis.common import schema
from thesis.common.checks import check_number
from thesis.common.labels import in_order_of
from thesis.common.missing import is_missing, masked_as_nan
from thesis.common.pickling import Versioned, public_in
from thesis.common.seeds import draw_seed
from thesis.common.spelling import escape_controls, nearest
from thesis.common.warning_kinds import ChanceWarning, SelectionWarning
from thesis.tools.core import inputs
from thesis.tools.core.budget import fit_budget
from thesis.tools.core.conventions import PipelineStep, check_column_order, validate_columns
from thesis.tools.core.notices import cut_short_notice
from thesis.tools.local.choice import Policy
from thesis.tools.local.growth import RegionGrower
from thesis.tools.local.leaves import FittedLeaf, fit_leaves
from thesis.tools.local.pipeline import select_regions
from thesis.tools.local.rules import path_text
from thesis.tools.local.searches import RegionSearch
from thesis.tools.selection.request import make_request

_SEARCH_SHARE = 0.7  # of max_time; the rest is for the regions' models


@public_in("thesis")
class LocalSelector(Versioned, OneToOneFeatureMixin, PipelineStep, BaseEstimator):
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
        all rows ("global") and with regions ("local"). Rare classes are weighted up. It chose the answer, so
        cross-validate for a score to quote.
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
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        tags.estimator_type = {"regression": "regressor", "classification": "classifier"}.get(self._task)
        tags.classifier_tags = ClassifierTags()
        tags.regressor_tags = RegressorTags()
        return tags

    @property
    def _task(self) -> str:
        return getattr(self, "task_", self.task)

    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the regions and their columns. Rows with the same value of `groups` are held out together."""
        data = inputs.check_inputs(X, y, groups, sample_weight)
        request = make_request(data, include=self.include, cv=self.cv, max_time=self.max_time)
        costs = inputs.checked_costs(self.costs, data.table)
        max_cost = self._checked_max_cost(included_cost=costs[request.included].sum())
        seconds = None if self.max_time is None else _SEARCH_SHARE * self.max_time
        with (
            fit_budget(seconds, self.n_jobs) as budget,
            tqdm(desc="searching", unit=" regions", disable=not self.verbose) as bar,
        ):
            search = RegionSearch(data, request, self.task, draw_seed(self.random_state), budget)
            grower = RegionGrower(search, costs[search.dataset.columns], max_cost, bar.update)
            selection = select_regions(grower)
            validate_columns(self, X, data.table, reset=True)
            self._keep_task(search)
            self._keep_regions(search, selection.policy, costs)

        self.curve_ = selection.curve
        self.beats_chance_ = search.beats_chance
        self.notices_ = list(search.notices)
        if budget.cut_short:
            self.notices_.append(cut_short_notice(self.max_time))
        for notice in self.notices_:
            warnings.warn(notice, SelectionWarning, stacklevel=2)
        if not self.beats_chance_:
            message = "Nothing beats chance: no subset predicts the target better than noise would."
            warnings.warn(message, ChanceWarning, stacklevel=2)
        return self

    def _checked_max_cost(self, included_cost: float) -> float:
        if self.max_cost is None:
            return np.inf
        max_cost = check_number(self.max_cost, "max_cost", closed="right")  # infinity is allowed
        if included_cost > max_cost:
            raise ValueError(f"max_cost is {self.max_cost}, but the included columns alone cost more.")
        return max_cost

    def _keep_task(self, search: RegionSearch) -> None:
        """Set `task_` and `classes_`."""
        if search.dataset.regression:
            self.task_ = "regression"
            self.__dict__.pop("classes_", None)  # an earlier fit may have had classes
        else:
            self.task_ = "classification"
            first_rows = np.unique(search.target, return_index=True)[1]
            self.classes_ = np.asarray(search.data.y)[first_rows]

    def _keep_regions(self, search: RegionSearch, policy: Policy, costs: np.ndarray) -> None:
        """Fit and store the regions' models, and set `regions_` and `mean_cost_`."""
        table = search.data.table
        n_classes = 0 if search.dataset.regression else len(self.classes_)
        leaves = fit_leaves(policy.leaves, search.dataset, table, search.target, n_classes)
        self._leaves = [leaf.as_plain_data() for leaf in leaves]
        self._labels = list(getattr(table, "columns", range(table.shape[1])))

        names = self._names()
        self.regions_ = pd.DataFrame(
            {
                "rule": [path_text(leaf.path, names) for leaf in leaves],
                "share": [leaf.region.share for leaf in policy.leaves],
                "features": [[self._labels[place] for place in leaf.columns] for leaf in leaves],
                "cost": [costs[leaf.columns].sum() for leaf in leaves],
            }
        )
        self.mean_cost_ = float(policy.cost)

    def _names(self) -> list[str]:
        """The columns as rules and messages call them."""
        return [escape_controls(label) if isinstance(label, str) else f"x{label}" for label in self._labels]

    def _fitted_leaves(self) -> list[FittedLeaf]:
        return [FittedLeaf.from_plain_data(leaf) for leaf in self._leaves]

    def _checked_table(self, X: Any) -> Any:
        check_is_fitted(self, "regions_")
        table = inputs.checked_table(X, least_rows=1)
        validate_columns(self, X, table, reset=False)
        check_column_order(table, self._labels)
        return table

    def apply(self, X: Any) -> np.ndarray:
        """The number of each row's region in `regions_`."""
        table = self._checked_table(X)
        regions = np.empty(table.shape[0], np.int64)
        for number, leaf in enumerate(self._fitted_leaves()):
            regions[leaf.rows_in(table)] = number
        return regions

    def masks(self, X: Any) -> np.ndarray:
        """Booleans of X's shape: which values each row reads."""
        regions = self.apply(X)
        places = np.arange(self.n_features_in_)
        region_masks = np.array([np.isin(places, leaf.columns) for leaf in self._fitted_leaves()])
        return region_masks[regions]

    def transform(self, X: Any) -> Any:
        """X, with the values that are not read set to missing. A DataFrame stays one, and the rest become arrays."""
        table = self._checked_table(X)
        masks = self.masks(X)
        if isinstance(table, pd.DataFrame):
            masked = table.where(masks)
            return masked if schema.is_frame(X) else masked.to_numpy()
        return np.where(masks, _dense(table), np.nan)

    def _outputs(self, X: Any) -> np.ndarray:
        """A number for each row, or the chance of each class."""
        table = self._checked_table(X)
        n_rows = table.shape[0]
        outputs = np.empty(n_rows if self.task_ == "regression" else (n_rows, len(self.classes_)))
        for leaf in self._fitted_leaves():
            rows = leaf.rows_in(table)
            if len(rows):
                outputs[rows] = leaf.predict(table, rows)
        return outputs

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class, or the expected number, from the values that each row reads."""
        outputs = self._outputs(X)
        if self.task_ == "regression":
            return outputs
        return self.classes_[outputs.argmax(axis=1)]

    @available_if(lambda self: self._task != "regression")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The chance of each of `classes_`."""
        return self._outputs(X)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, or R²."""
        predictions = self.predict(X)
        y = in_order_of(inputs.index_of(X), y, "y")
        inputs.refuse_missing(y, "y")
        sample_weight = in_order_of(inputs.index_of(X), sample_weight, "sample_weight")
        metric = r2_score if self.task_ == "regression" else accuracy_score
        return float(metric(y, predictions, sample_weight=sample_weight))

    def measure_next(self, known: Any) -> Any:
        """The column to measure next, or None once a row has all that it needs.

        `known` is one row as a dict of its known values, in which None stands for one that cannot be had. It may
        also be a Series, or a table, in which what is missing is still unknown. A table gets an answer for each row.
        """
        check_is_fitted(self, "regions_")
        if isinstance(known, pd.Series):
            return self._next_for_row(dict(known[~is_missing(known)]))
        if isinstance(known, Mapping):
            return self._next_for_row(known)
        table = self._checked_table(known)
        return self._next_for_table(table, unknown=np.asarray(pd.isna(_dense(table))))

    def _next_for_row(self, known: Mapping[Any, Any]) -> Any:
        for label in known:
            if label not in self._labels:
                raise ValueError(f"{label!r} is not a column. {nearest(str(label), self._names())}")
        values = masked_as_nan([known.get(label) for label in self._labels])
        unknown = [label not in known for label in self._labels]
        return self._next_for_table(pd.DataFrame([values]), np.array([unknown]))[0]

    def _next_for_table(self, table: Any, unknown: np.ndarray) -> np.ndarray:
        """Each row's first unknown column among those of its region.

        A row whose rule cannot be applied yet may land in the wrong region. That does no harm: each region reads the
        columns of its rules first, so the row is asked for that rule's column.
        """
        answers = np.full(len(unknown), None, object)
        for leaf in self._fitted_leaves():
            rows = leaf.rows_in(table)
            for place in reversed(leaf.columns):  # an earlier column overwrites a later one
                lacking = rows[unknown[rows, place]]
                answers[lacking] = self._labels[place]
        return answers


def _dense(table: Any) -> Any:
    return table.toarray() if sparse.issparse(table) else table
