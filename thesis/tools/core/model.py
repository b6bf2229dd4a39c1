"""The boosted trees and their terms as a model that outlives its data set, and scores new rows.

The trees split on bins, which were made from the training table. A new value reaches its bin in two steps: it is
looked up among the values of that table, which gives its *slot*, and each input of the trees knows each slot's bin.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.tools.core.booster import Booster
from thesis.tools.core.fold import Fold
from thesis.tools.core.scoring import STAGES, CVResult
from thesis.tools.core.terms import ComparedPair, Term

_MISSING_SLOT = -1  # the last, which is also what pandas gives for a level that it does not find


class _Lookup(NamedTuple):
    """Finds the slots of one column's new values. There is a slot for each key, and a last one for missing values."""

    place: int  # of the column in the user's table
    type: schema.ColumnType
    keys: np.ndarray  # a category's levels, or the lowest number of each rank

    def slots(self, table: Any) -> np.ndarray:
        column = schema.column_of(table, self.place)
        if self.type.kind == schema.CATEGORY:
            return pd.Index(self.keys).get_indexer(schema.as_levels(column))  # an unseen level counts as missing
        values = schema.as_numbers(column, self.type)
        last_key_reached = np.searchsorted(self.keys, values, "right") - 1
        return np.where(np.isnan(values), _MISSING_SLOT, np.maximum(last_key_reached, 0))


class _Input(NamedTuple):
    """A column or a term, as the trees see it."""

    part_of_slot: dict[int, np.ndarray]  # for each of its columns
    bin_of_cell: np.ndarray  # with an axis for the parts of each of its columns

    def bins(self, slots: dict[int, np.ndarray]) -> np.ndarray:
        parts = tuple(part_of_slot[slots[f]] for f, part_of_slot in self.part_of_slot.items())
        return self.bin_of_cell[parts]


def _make_lookup(column: pd.Series, place: int, ranks: np.ndarray) -> tuple[_Lookup, np.ndarray]:
    """A column's lookup, and for each slot one row that falls in it.

    If no row is missing, a row of the commonest slot stands in for the missing values.
    """
    column_type = schema.type_of(column)
    is_category = column_type.kind == schema.CATEGORY
    values = pd.Series(np.asarray(schema.as_levels(column)) if is_category else schema.as_numbers(column))
    present = values.dropna().sort_values(kind="stable")
    slot_names = present if is_category else ranks[present.index]
    _, first, counts = np.unique(slot_names, return_index=True, return_counts=True)
    examples = present.index[first].to_numpy()
    missing_example = values.isna().argmax() if values.hasnans else examples[counts.argmax()]
    lookup = _Lookup(place, column_type, keys=present.to_numpy()[first])
    return lookup, np.append(examples, missing_example)


def _column_input(fold: Fold, column: int, examples: np.ndarray) -> _Input:
    """`examples` holds a row for each of the column's slots."""
    dataset = fold.dataset
    if column in dataset.categories:
        level = dataset.categories[column]
        bin_of_level = fold.in_target_order(column, level).of_levels
    else:
        level = dataset.binned.bins[column]
        bin_of_level = np.arange(level.max() + 1)
    return _Input({column: level[examples]}, bin_of_level)


def _term_input(fold: Fold, term: Term, examples: dict[int, np.ndarray]) -> _Input:
    """`examples` holds a row for each slot of each column. Cells after the last that has a row get the median bin."""
    part_of_slot = {f: parts[examples[f]] for f, parts in zip(term.columns, term.parts, strict=True)}
    shape = term.parts.max(axis=1) + 1
    seen = fold.in_target_order(term.columns, term.cells).of_levels
    unseen = np.full(np.prod(shape, dtype=int) - len(seen), np.median(seen), seen.dtype)
    return _Input(part_of_slot, np.r_[seen, unseen].reshape(shape))


class Model:
    """Trees grown on a fold's training rows, for as many stages as paid in the cross-validated `result`.

    `table` is the user's, from which the data set was made. The model keeps none of its rows. An input of the trees
    goes by its column's number, or by the tuple of its term's columns.
    """

    def __init__(self, table: Any, fold: Fold, columns: list[int], terms: Sequence[Term], result: CVResult) -> None:
        booster = Booster(fold, columns, terms)
        for n_trees in STAGES[: result.stages]:
            booster.grow(n_trees)
        self.stages = booster.stages
        self.term_names = [tuple(term.columns) for term in booster.terms]
        self.limits = booster.settings.low, booster.settings.high
        self.mean = fold.mean
        self.slope = result.slope

        dataset = fold.dataset
        self.lookups: dict[int, _Lookup] = {}
        self.inputs: dict[int | tuple[int, ...], _Input] = {}
        examples = {}
        for f in columns:
            place = int(dataset.columns[f])
            column = schema.column_of(table, place).iloc[dataset.source]
            self.lookups[f], examples[f] = _make_lookup(column, place, dataset.ranks(f))
            self.inputs[f] = _column_input(fold, f, examples[f])

        self.comparisons: dict[tuple[int, ...], np.ndarray] = {}  # the bin of each outcome. They need no slots
        for name, term in zip(self.term_names, booster.terms, strict=True):
            if isinstance(term.columns, ComparedPair):
                self.comparisons[name] = fold.in_target_order(term.columns, term.cells).of_levels
            else:
                self.inputs[name] = _term_input(fold, term, examples)

    def _bins(self, table: Any) -> dict[Any, np.ndarray]:
        """Each row's bin in each input of the trees."""
        slots = {f: lookup.slots(table) for f, lookup in self.lookups.items()}
        bins = {name: tree_input.bins(slots) for name, tree_input in self.inputs.items()}
        for pair, bin_of_outcome in self.comparisons.items():
            places = [self.lookups[f].place for f in pair]
            first, second = (schema.as_numbers(schema.column_of(table, place)) for place in places)
            outcomes = ComparedPair.of(pair, first, second).cells
            bins[pair] = bin_of_outcome.take(outcomes, mode="clip")  # training may not have met the last outcomes
        return bins

    def predict(self, table: Any) -> np.ndarray:
        """Predictions (rows, outputs) on the scale of `Dataset.outputs`. Only the model's own columns are read."""
        bins = self._bins(table)
        change: Any = 0
        for stage in self.stages:
            stage_bins = np.array([bins[name] for name in [*stage.columns, *self.term_names]])
            change = change + stage.trees.predict(stage_bins)
        predictions = (self.mean + change).clip(*self.limits)
        calibrated = self.mean + self.slope * (predictions - self.mean)
        return calibrated.clip(*self.limits)
