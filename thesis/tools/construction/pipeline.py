"""One construction from start to end. The grammar proposes sets of queries and a plain list; held-out rows decide."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.construction.grammar.pool import Grammar
from thesis.tools.construction.grammar.table import Coded
from thesis.tools.construction.relations import RelatedTables
from thesis.tools.construction.search.lines import straightened
from thesis.tools.construction.search.lists import ALIKE, QueryList, find_list
from thesis.tools.construction.search.sets import EMPTY, LINE, QuerySet, SetScorer, cells_of
from thesis.tools.construction.search.tree import find_set
from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset, plain_dataset
from thesis.tools.core.fold import Fold
from thesis.tools.core.model import Model
from thesis.tools.core.ordering import interleave_classes
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.splits import Split, default_folds, forward_folds, stratified_group_folds
from thesis.tools.core.terms import Residuals

_MOST_ROWS = 10_000  # they show an effect of half a percent of the variance
_MOST_CELLS = 5_000_000  # of the related tables: with the rows, this bounds the time and memory of a search
_LEAST_ROWS = 1000  # however large the bags
_FOLDS = 4  # each of which repeats the search
_MANY_ROWS = 300  # held out: enough, and two useless sets in a row then show that the signal is spent
_VALIDATION_SHARE = 0.7  # of the time, by which the folds' searches end
_MOST_FEATURE_COST = 0.002  # the share of the variance that a feature must explain on held-out rows, if they are few
_EXPLAINED = 0.999  # a score that leaves nothing to find
_SOME, _CLEAR = 1.0, 2.0  # standard errors, by which held-out rows prefer one score to another
_FAINT = 0.2  # a p-value above which there is no sign of a cause, so that a list would be one of noise
_SURE = 0.9  # merit as a share of evidence, from which a set's cuts rest on hundreds of rows


class Limits(NamedTuple):
    wanted: int  # features, or 0 for "auto"
    most: int  # features
    iterations: int  # of the tree, for each set
    budget: Budget
    tick: Callable[[], object]  # is told of each set
    included: list[Coded]  # the user's own columns, which come on top of `wanted` and `most`


class Choice(NamedTuple):
    query: Coded
    found: QuerySet  # in which it was found
    is_step: bool = False  # whether one cut says all that it has to say


class Validation(NamedTuple):
    n_sets: int  # the number that did best, which may be 0
    sizes: pd.DataFrame  # the constructor's `sizes_`
    held_out: int  # rows
    p_value: float
    lead: float  # of that many sets over the list of plain queries, in standard errors
    mixed_lead: float  # the same for the list that may hold other queries too
    sets: list[list[QuerySet]]  # the first set of each fold, then the second of each, and so on


class Construction(NamedTuple):
    choices: list[Choice]
    validation: Validation


def construct(
    grammar: Grammar, target: np.ndarray, subjects: np.ndarray, times: np.ndarray | None, limits: Limits
) -> Construction:
    """Search with rows held out, the latest if there are `times`, which say what pays; and then on all rows."""
    dataset = plain_dataset(np.zeros((len(target), 1)), target, pd.factorize(subjects)[0])
    if times is None:
        splits = stratified_group_folds(target, dataset.groups, _FOLDS, int(grammar.rng.integers(2**31)))
    else:
        splits, dataset.ordered = forward_folds(times, target, _FOLDS)[::-1], True
    validation = _validate(grammar, dataset, splits, limits)
    growth = _Growth(grammar, dataset, dataset.rows, limits)
    for _ in range(max(validation.n_sets, limits.wanted, not limits.included)):
        if not (growth.sets and (growth.is_complete or limits.budget.time_is_up())):
            growth.add_set(list(chain(*validation.sets)), limits.budget.time_is_up)
    first, others = _proposals(growth, validation)
    if limits.wanted:  # the number is made up from the best single queries
        scorer = growth.scorer(growth.cv.residuals(growth.cv.score_columns([])))
        singles = (scorer.joined(EMPTY, query) for query in scorer.from_pool(EMPTY, len(grammar.pool.costs)))
        others = chain(others, _choices(chain(*validation.sets, singles)))
    given = [_alone(query) for query in limits.included]
    return Construction(_with_unlike(given + first, others, grammar, len(given) + limits.most), validation)


def search_rows(tables: RelatedTables, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """All rows, or a sample of large data in which the classes are as even as they can be."""
    cells = sum(tables.count_records(name) * table.shape[1] for name, table in tables.related.items())
    wanted = max(min(_MOST_ROWS, len(tables) * _MOST_CELLS // cells), _LEAST_ROWS)
    order = rng.permutation(len(tables))
    return np.sort((order if target.dtype.kind == "f" else order[interleave_classes(target[order])])[:wanted])


class _Growth:
    """Sets of queries on the `train` rows, each found in what boosted trees on the earlier ones leave unexplained."""

    def __init__(self, grammar: Grammar, dataset: Dataset, train: np.ndarray, limits: Limits) -> None:
        self.grammar, self.train, self.limits = grammar, train, limits
        self.sets: list[QuerySet] = []
        self.features: dict[Coded, QuerySet] = {}  # each query, and the first set that holds it
        self.inputs: dict[object, np.ndarray] = {}  # of the trees: each query's ranks, and each set's cells
        self.cv = BoostedCV(dataset, default_folds(dataset, train), limits.budget)
        self.result = self.cv.score_columns([])
        if limits.included:
            self.inputs = {query: grammar.codes(query) for query in limits.included}
            self._refit()

    @property
    def is_complete(self) -> bool:
        """Whether there is no room for another feature, or nothing left for one to explain."""
        return len(self.features) >= self.limits.most or self.result.score >= _EXPLAINED

    def scorer(self, residuals: np.ndarray) -> SetScorer:
        dataset, room = self.cv.dataset, self.limits.most - len(self.features)
        values = Residuals(dataset, residuals).weighted[:, 0]
        return SetScorer(
            self.grammar, values, np.isin(dataset.rows, self.train), [*self.limits.included, *self.features], room
        )

    def add_set(self, hints: list[QuerySet], time_is_up: Callable[[], bool]) -> None:
        scorer = self.scorer(self.cv.residuals(self.result))
        found = find_set(scorer, self.limits.iterations, hints, time_is_up)
        found = straightened(scorer, found, time_is_up) if self.cv.dataset.regression else found
        self.sets.append(found)
        for query in [query for query in found.queries if query not in self.limits.included]:
            self.features.setdefault(query, found)
            self.inputs[query] = self.grammar.codes(query)
        if LINE not in found.cuts:  # in the order of their means, so that one split takes most of what the cells say
            cells = cells_of(found, self.grammar)
            self.inputs[found] = (np.bincount(cells, scorer.residual) / (np.bincount(cells, scorer.train) + 1))[cells]
        self._refit()
        self.limits.tick()

    def _refit(self) -> None:
        dataset = plain_dataset(self._table(), self.cv.dataset.target, self.cv.dataset.groups)
        self.cv = BoostedCV(dataset, [(fold.train, fold.test) for fold in self.cv.folds], self.limits.budget)
        self.result = self.cv.score_columns(dataset.columns.tolist())

    def _table(self) -> np.ndarray:
        return np.column_stack([*self.inputs.values()]).astype(float)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        table, dataset = self._table(), self.cv.dataset
        model = Model(table, Fold(dataset, self.train, rows[:0]), dataset.columns.tolist(), [], self.result)
        return model.predict(table[rows])

    def listed(
        self, mix: bool, others: Iterable[Coded] = (), given: Iterable[Coded] = (), wary: bool = True
    ) -> QueryList:
        """A list of plain queries, beyond the `given` ones. With `mix`, also of distances, features and `others`."""
        offered = self.grammar.beside_plain([*self.features, *others]) if mix else self.grammar.plain
        known = [self.grammar.codes(query) for query in (*self.limits.included, *given)]
        return find_list(offered, known, self.cv.dataset, self.train, self.limits.most, wary)

    def is_step(self, query: Coded) -> bool:
        """Whether the trees do as well with the cells of a query's one set as with its values too."""
        found, others = self.features[query], [f for f, name in enumerate(self.inputs) if name != query]
        if self.cv.dataset.regression or not _is_sure(found):
            return False
        loss = self.result.score - self.cv.score_columns(others).score
        return sum(query in one.queries for one in self.sets) == 1 and loss <= self.cv.tolerance(self.result.score)


def _is_sure(found: QuerySet) -> bool:
    return found.merit > _SURE * found.evidence


def _validate(grammar: Grammar, dataset: Dataset, splits: list[Split], limits: Limits) -> Validation:
    """Add sets in as many folds as it takes to hold out many rows, until those rows stop gaining from them."""
    enough = np.searchsorted(np.cumsum([len(test) for _, test in splits]), _MANY_ROWS) + 1
    cv = BoostedCV(dataset, splits[:enough], limits.budget)
    growths, held_out = [_Growth(grammar, dataset, fold.train, limits) for fold in cv.folds], len(cv.rows)
    time_is_up = partial(limits.budget.time_is_up, _VALIDATION_SHARE)
    # A feature pays as in Akaike's criterion. A set pays too, or one that brings no feature would always be welcome.
    feature_cost, set_cost = min(_MOST_FEATURE_COST, 2 / held_out), 0.5 / held_out
    sizes = pd.DataFrame({"sets": [0], "features": 0.0, "explained": 0.0})

    def held_out_predictions() -> np.ndarray:
        return np.concatenate([one.predict(fold.test) for one, fold in zip(growths, cv.folds, strict=True)])

    if limits.included:
        sizes.loc[0, "explained"] = cv.calibrated(held_out_predictions()).score
    best, sets, predictions = 0, list[list[QuerySet]](), []
    while len(sets) < best + (2 if held_out >= _MANY_ROWS else 3) and not (sets and time_is_up()):
        if not (growing := [growth for growth in growths if not (sets and growth.is_complete)]):
            break
        for growth in growing:
            growth.add_set([], time_is_up)
        sets.append([growth.sets[-1] for growth in growing])
        predictions.append(held_out_predictions())
        features = np.mean([len(growth.features) for growth in growths])
        sizes.loc[len(sets)] = len(sets), features, cv.calibrated(predictions[-1]).score
        best = int((sizes.explained - feature_cost * sizes.features - set_cost * sizes.sets).round(9).argmax())

    def listed(**options: Any) -> np.ndarray:
        lists = [growth.listed(**options) for growth in growths]
        return np.concatenate([one.predictions[fold.test] for one, fold in zip(lists, cv.folds, strict=True)])

    # One test, of all that was tried, so that nothing is chosen. Clues too weak to be shown still add to its power.
    p_value = cv.p_value((np.mean(predictions, axis=0) + listed(mix=True, wary=False)) / 2)
    plain = listed(mix=False)
    leads = _lead(cv, predictions[max(best, 1) - 1], plain), _lead(cv, listed(mix=True), plain)
    return Validation(best, sizes.astype({"sets": int}), held_out, p_value, *leads, sets)


def _lead(cv: BoostedCV, *predictions: np.ndarray) -> float:
    """Of some held-out predictions over others, in standard errors."""
    first, second = map(cv.calibrated, predictions)
    return round(first.score - second.score, 9) / (cv.standard_error(first, second) + 1e-12)


def _alone(query: Coded) -> Choice:
    return Choice(query, QuerySet((query,), (0,), 0.0, 0.0))


def _choices(sets: Iterable[QuerySet]) -> Iterator[Choice]:
    return (Choice(query, found) for found in sets for query in found.queries)


def _proposals(growth: _Growth, validation: Validation) -> tuple[list[Choice], Iterable[Choice]]:
    """The features that are certain, and those that join them unless they resemble an earlier one.

    The sets are taken if held-out rows clearly prefer them. Where luck chose among many fair queries, each fold chose
    others, and together they predict better than any one choice, as in bagging. Otherwise the list is taken: but
    if its first query is all that the sets found too, only the simplest form of that.
    """
    found = [Choice(query, one, growth.is_step(query)) for query, one in growth.features.items()]
    of_folds = list(_choices(chain(*validation.sets[: validation.n_sets])))
    are_sure, others = bool(found) and all(map(_is_sure, growth.features.values())), [c.query for c in of_folds]
    if validation.p_value > _FAINT:
        return found, of_folds
    mix = max(validation.lead, validation.mixed_lead) > _SOME
    if validation.lead > _CLEAR or not (listed := growth.listed(mix, others).queries):
        beyond = [] if are_sure else [*of_folds, *map(_alone, growth.listed(True, others, growth.features).queries)]
        return found, beyond
    strong = [choice.query for choice in found if choice.found.merit > choice.found.cost]
    one_cause = strong and all(_are_alike(growth.grammar, listed[0], query) for query in strong)
    if one_cause and (are_sure or not growth.listed(False, given=listed[:1]).queries):
        return [_alone(min(listed[0], *strong, key=growth.grammar.cost))], []
    if are_sure and validation.lead >= 0 and all(len(choice.found.queries) == 1 for choice in found):
        return found, []
    return [], map(_alone, listed)


def _are_alike(grammar: Grammar, *pair: Coded) -> bool:
    codes = np.array([grammar.codes(query) for query in pair])
    return bool(np.ptp(codes, axis=1).all() and abs(np.corrcoef(codes)[0, 1]).round(9) >= ALIKE)


def _with_unlike(choices: list[Choice], others: Iterable[Choice], grammar: Grammar, most: int) -> list[Choice]:
    """The choices, and then those `others` that are unlike all before them, up to `most`."""
    for other in others:
        if len(choices) >= most:
            break
        varies = np.ptp(grammar.codes(other.query))
        if varies and not any(_are_alike(grammar, other.query, choice.query) for choice in choices):
            choices.append(other)
    return choices
