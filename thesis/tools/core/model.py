"""The boosted trees and their terms as a model that outlives its data set, and scores new rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thesis.common import schema
from thesis.tools.core.booster import Booster
from thesis.tools.core.fold import Fold
from thesis.tools.core.scoring import STAGES, CVResult
from thesis.tools.core.terms import Comparison, Term


class _Lookup(NamedTuple):
    """Finds the slot of a new value: the training values that it counts as. A missing one has the last."""

    type: schema.ColumnType
    keys: np.ndarray  # a category's levels, or the lowest number of each rank

    def slots(self, column: pd.Series) -> np.ndarray:
        if self.type.kind == schema.CATEGORY:
            return pd.Index(self.keys).get_indexer(schema.as_text(column))  # an unseen level counts as missing
        values = schema.as_numbers(column, self.type)
        return np.where(np.isnan(values), -1, np.maximum(np.searchsorted(self.keys, values, "right") - 1, 0))


def _lookup(column: pd.Series, ranks: np.ndarray) -> tuple[_Lookup, np.ndarray]:
    """A column's lookup, and a row for each slot. If no row is missing, one of the commonest slot stands in."""
    own = schema.type_of(column)
    values = pd.Series(np.asarray(schema.as_text(column)) if own.kind == schema.CATEGORY else schema.as_numbers(column))
    known = values.dropna().sort_values(kind="stable")
    _, first, counts = np.unique(known if own.kind == schema.CATEGORY else ranks[known.index], True, False, True)
    rows = known.index[first].to_numpy()
    missing = values.isna().argmax() if values.hasnans else rows[counts.argmax()]
    return _Lookup(own, known.to_numpy()[first]), np.append(rows, missing)


class Model:
    """Trees grown on a fold's training rows, for as long as cross-validation showed to pay in `result`.

    `table` is the user's, from which the data set was made. The model keeps none of its rows.
    """

    def __init__(self, table: Any, fold: Fold, columns: list[int], terms: Sequence[Term], result: CVResult) -> None:
        dataset, booster = fold.dataset, Booster(fold, columns, terms)
        for count in STAGES[: result.stages]:
            booster.grow(count)
        self.mean, self.slope, self.limits = fold.mean, result.slope, booster.settings[2:]
        self.stages = [([*used, *(term.columns for term in booster.terms)], trees) for used, trees in booster.stages]
        self.lookups: dict[int, tuple[int, _Lookup]] = {}  # with each column's place in the table
        self.inputs: dict[Any, tuple[dict[int, np.ndarray], np.ndarray]] = {}  # each slot's part, and each cell's bin
        self.compared: dict[Any, np.ndarray] = {}  # the bin of each outcome of a comparison
        rows = {}
        for f in columns:
            place = int(dataset.columns[f])
            lookup, rows[f] = _lookup(schema.column_of(table, place).iloc[dataset.source], dataset.ranks(f))
            level = dataset.categories.get(f, dataset.binned.bins[f])
            bins = fold.in_target_order(f, level)[1] if f in dataset.categories else np.arange(level.max() + 1)
            self.lookups[f], self.inputs[f] = (place, lookup), ({f: level[rows[f]]}, bins)
        for term in booster.terms:
            bins, shape = fold.in_target_order(term.columns, term.cells)[1], term.parts.max(axis=1) + 1
            if isinstance(term.columns, Comparison):
                self.compared[tuple(term.columns)] = bins
                continue
            parts = {f: part[rows[f]] for f, part in zip(term.columns, term.parts, strict=True)}
            unseen = np.full(np.prod(shape, dtype=int) - len(bins), np.median(bins), bins.dtype)
            self.inputs[term.columns] = parts, np.r_[bins, unseen].reshape(shape)

    def predict(self, table: Any) -> np.ndarray:
        """(rows, outputs) on the scale of `Dataset.outputs`. Only the model's own columns of `table` are read."""
        slots = {f: lookup.slots(schema.column_of(table, place)) for f, (place, lookup) in self.lookups.items()}
        bins = {
            name: cells[tuple(part[slots[f]] for f, part in parts.items())]
            for name, (parts, cells) in self.inputs.items()
        }
        for pair, cells in self.compared.items():
            values = (schema.as_numbers(schema.column_of(table, self.lookups[f][0])) for f in pair)
            bins[pair] = cells.take(Comparison.of(pair, *values).cells, mode="clip")
        change = sum(trees.predict(np.array([bins[name] for name in used])) for used, trees in self.stages)
        return (self.mean + self.slope * ((self.mean + change).clip(*self.limits) - self.mean)).clip(*self.limits)
