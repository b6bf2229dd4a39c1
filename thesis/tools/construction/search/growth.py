"""Set after set on some training rows, each found in what boosted trees on the earlier ones leave unexplained."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from thesis.tools.construction.grammar.pool import Candidates, Grammar
from thesis.tools.construction.grammar.table import CodedQuery
from thesis.tools.construction.search.lines import linear_if_better
from thesis.tools.construction.search.lists import QueryList, find_list
from thesis.tools.construction.search.sets import LINE, QuerySet, SetScorer, cells_of
from thesis.tools.construction.search.tree import find_set
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset, plain_dataset
from thesis.tools.core.fold import Fold
from thesis.tools.core.model import Model
from thesis.tools.core.scoring import BoostedCV, CVResult
from thesis.tools.core.splits import default_folds
from thesis.tools.core.terms import Residuals

_EXPLAINED = 0.999  # a score that leaves nothing to find


class Limits(NamedTuple):
    """What the user asks of one construction."""

    n_wanted: int  # the number of features, or 0 for "auto"
    max_features: int
    iterations: int  # of the tree, for each set
    budget: Budget
    on_progress: Callable[[], object]  # is called after each set
    included: list[CodedQuery]  # the user's own columns, which come on top of those numbers


class SetGrowth:
    """The sets that were found on the `train` rows, and boosted trees on them that are cross-validated within those."""

    def __init__(self, grammar: Grammar, dataset: Dataset, train: np.ndarray, limits: Limits) -> None:
        self.grammar = grammar
        self.train = train
        self.limits = limits
        self.sets: list[QuerySet] = []
        self.features: dict[CodedQuery, QuerySet] = {}  # each query, and the first set that holds it
        # The inputs of the trees: each query's ranks, and each set's cells.
        self._inputs: dict[CodedQuery | QuerySet, np.ndarray] = {
            query: grammar.codes(query) for query in limits.included
        }
        self.cv = BoostedCV(dataset, default_folds(dataset, train), limits.budget)
        self._result = self.cv.score_columns([])
        if limits.included:
            self._refit()

    @property
    def is_complete(self) -> bool:
        """Whether there is no room for another feature, or nothing left for one to explain."""
        return len(self.features) >= self.limits.max_features or self._result.score >= _EXPLAINED

    def add_set(self, hints: list[QuerySet], time_is_up: Callable[[], bool]) -> None:
        """Find one more set, and fit the trees again. `hints` are sets that did well on other rows."""
        scorer = self._scorer(self._result)
        found = find_set(scorer, self.limits.iterations, hints, time_is_up)
        if self.cv.dataset.regression:
            found = linear_if_better(scorer, found, time_is_up)
        self.sets.append(found)
        for query in found.queries:
            if query not in self.limits.included:
                self.features.setdefault(query, found)
                self._inputs[query] = self.grammar.codes(query)
        if LINE not in found.cuts:
            self._inputs[found] = _cell_means(found, scorer)
        self._refit()
        self.limits.on_progress()

    def target_scorer(self) -> SetScorer:
        """Scores sets against the whole target, as if none had been found yet."""
        return self._scorer(self.cv.score_columns([]))

    def _scorer(self, result: CVResult) -> SetScorer:
        """Scores sets against what a cross-validated model leaves unexplained."""
        dataset = self.cv.dataset
        return SetScorer(
            self.grammar,
            residual=Residuals(dataset, self.cv.residuals(result)).weighted[:, 0],
            train=np.isin(dataset.rows, self.train),
            known=[*self.limits.included, *self.features],
            room=self.limits.max_features - len(self.features),
        )

    def _input_table(self) -> np.ndarray:
        return np.column_stack(list(self._inputs.values())).astype(float)

    def _refit(self) -> None:
        dataset = plain_dataset(self._input_table(), self.cv.dataset.target, self.cv.dataset.groups)
        splits = [(fold.train, fold.test) for fold in self.cv.folds]
        self.cv = BoostedCV(dataset, splits, self.limits.budget)
        self._result = self.cv.score_columns(dataset.columns.tolist())

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """The predictions for some rows, of trees that learn from all the training rows."""
        table = self._input_table()
        dataset = self.cv.dataset
        fold = Fold(dataset, self.train, test=rows[:0])
        model = Model(table, fold, dataset.columns.tolist(), terms=[], result=self._result)
        return model.predict(table[rows])

    def can_spare_values(self, query: CodedQuery) -> bool:
        """Whether the trees do as well with only the cells of a query's sets as with its values too."""
        other_inputs = [place for place, source in enumerate(self._inputs) if source != query]
        loss = self._result.score - self.cv.score_columns(other_inputs).score
        return loss <= self.cv.tolerance(self._result.score)

    def plain_list(self, beyond: Iterable[CodedQuery] = ()) -> QueryList:
        """A list of plain queries, which add to the included columns and to the queries `beyond`."""
        return self._list(self.grammar.plain, beyond, wary=True)

    def mixed_list(
        self, also: Iterable[CodedQuery] = (), beyond: Iterable[CodedQuery] = (), wary: bool = True
    ) -> QueryList:
        """As `plain_list`, but it may hold distances too, and the features of the sets, and the queries `also`."""
        return self._list(self.grammar.beside_plain([*self.features, *also]), beyond, wary)

    def _list(self, offered: Candidates, beyond: Iterable[CodedQuery], wary: bool) -> QueryList:
        given = [self.grammar.codes(query) for query in (*self.limits.included, *beyond)]
        return find_list(offered, given, self.cv.dataset, self.train, self.limits.max_features, wary)


def _cell_means(query_set: QuerySet, scorer: SetScorer) -> np.ndarray:
    """For each row, the mean residual of its cell. In that order, one split takes most of what the cells say."""
    cells = cells_of(query_set, scorer.grammar)
    sums = np.bincount(cells, scorer.residual)
    counts = np.bincount(cells, scorer.train)
    return (sums / (counts + 1))[cells]
