"""The data set, made once: the user's rows binned and weighted, with copies merged, and in a canonical order."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from thesis.tools.core import dependence, series
from thesis.tools.core.binning import Binned, make_bins
from thesis.tools.core.copies import Copies, copied_rows
from thesis.tools.core.encoding import BLOCK_CELLS, Encoded, encode
from thesis.tools.core.inputs import Inputs, Settled, names_or_places
from thesis.tools.core.numerics import TINY
from thesis.tools.core.ordering import canonical_classes, canonical_order
from thesis.tools.core.sampling import sample_rows
from thesis.tools.core.sorting import runs_of
from thesis.tools.core.target import is_numeric, outputs_of, weights_of
from thesis.tools.core.threads import ParallelMap

MOST_ROWS = 50_000  # the screens count rows in 16 bits
_LEAST_CHANCE = 0.05  # of an even share: no class is taken to be less likely than this
_CONTRAST_STEPS = 2**16  # contrasts are rounded to whole numbers up to this, so that sums of products are exact


@dataclass
class Dataset:
    """n rows and d columns. Rows and columns are numbered in the canonical order, unless said otherwise."""

    encoded: Encoded  # in the user's order
    rows: np.ndarray  # (n,) each row's place in `encoded`
    columns: np.ndarray  # (d,) each column's place in `encoded`, and in the user's table
    source: np.ndarray  # (n,) each row's place in the user's table
    target: np.ndarray  # (n,) floats for regression, and otherwise class numbers
    given_weight: np.ndarray  # (n,) the user's, times the rows that each stands for as a copy or in a sample
    groups: np.ndarray | None  # (n,) rows that must stay on one side of a split share a number
    times: np.ndarray | None = None  # (n,) each row's place in time, if the rows form a series
    has_replicates: bool = False  # whether the groups are subjects that were found in the columns
    copies: int = 0  # rows that were merged into an equal one

    def __post_init__(self) -> None:
        self.binned: Binned = make_bins(self.encoded.ranks, self.columns, self.rows)
        self.outputs = outputs_of(self.target)  # (n, outputs) what the models predict
        self.weight = weights_of(self.target, self.given_weight)  # (n,) whole numbers that balance the classes

    @property
    def regression(self) -> bool:
        return is_numeric(self.target)

    @property
    def is_held_out_in_blocks(self) -> bool:
        """Whether a split cuts the rows in time. Groups go first."""
        return self.times is not None and self.groups is None

    @cached_property
    def label(self) -> np.ndarray:
        """The class of each row; in regression, always 0."""
        return np.zeros(len(self.target), np.int64) if self.regression else self.target

    @cached_property
    def categories(self) -> dict[int, np.ndarray]:
        """Each row's level, in the columns that are unordered."""
        levels = self.encoded.levels
        return {int(self.place[f]): levels[f][self.rows] for f in sorted(levels)}

    @cached_property
    def place(self) -> np.ndarray:
        """For each column of the user's table, its number in this data set."""
        return np.argsort(self.columns)

    def ranks(self, column: int) -> np.ndarray:
        """One column in its finest bins."""
        return self.encoded.ranks[self.columns[column], self.rows]

    def codes(self, columns: list[int]) -> np.ndarray:
        """The standardised values of some columns, as whole numbers of shape (columns, n)."""
        return self.encoded.codes[self.columns[columns]].take(self.rows, axis=1)

    def part_of(self, data: Inputs, rows: np.ndarray) -> Inputs:
        """Some rows as the inputs of another fit, with their weights, groups and times. `data` are the user's."""
        source = self.source[rows]
        weight = self.given_weight[rows]
        return Inputs(
            table=data.table.iloc[source] if isinstance(data.table, pd.DataFrame) else data.table[source],
            y=data.y.iloc[source],
            groups=_taken(data.groups, source),
            sample_weight=None if data.sample_weight is None else weight,
            identifiers=data.identifiers,
            settled=Settled(weight, _taken(self.groups, rows), _taken(self.times, rows)),
        )

    def parts(self, rows: np.ndarray, count: int) -> np.ndarray:
        """A number below `count` for each of some rows, for `held_out_means`. A group or a block stays together."""
        if self.is_held_out_in_blocks:
            return (self.phases(rows) * count).astype(np.int64)
        return (np.arange(len(rows)) if self.groups is None else self.groups[rows]) % count

    def phases(self, rows: np.ndarray) -> np.ndarray:
        """How far along the series each of some rows is, from 0 to below 1.

        If the classes come one after another, each is a series of its own, so that a block holds some of each.
        """
        assert self.times is not None
        times = pd.Series(self.times[rows])
        in_time = np.argsort(self.times[rows])
        stretches = times.groupby(runs_of(self.target[rows][in_time])[np.argsort(in_time)])
        return ((stretches.rank(method="first") - 0.5) / stretches.transform("size")).to_numpy()

    def on_target_scale(self, predictions: np.ndarray) -> np.ndarray:
        """Turn predictions of `outputs` into predictions of the user's target, which is not clipped or balanced."""
        if self.regression:
            return self._as_quantity(predictions)
        return self._as_chances(predictions)

    def _as_quantity(self, predictions: np.ndarray) -> np.ndarray:
        """The mean of two ways back from the output to the target, which did better than either.

        A fitted line suits a noisy target. Inverting the transform suits one that is predicted almost exactly.
        """
        output = self.outputs[:, 0]
        line = np.polyfit(output, self.target, 1, w=np.sqrt(self.given_weight))
        by_line = np.polyval(line, predictions)
        by_inverse = np.interp(predictions, np.sort(output), np.sort(self.target))
        return (by_line + by_inverse) / 2

    def _as_chances(self, predictions: np.ndarray) -> np.ndarray:
        """Give the classes their true shares again, by Bayes's rule."""
        true_over_balanced = np.bincount(self.target, self.given_weight) / np.bincount(self.target, self.weight)
        n_classes, n_outputs = len(true_over_balanced), predictions.shape[1]
        balanced = predictions
        if n_outputs == 1:  # two classes have one output, which is the chance of the second
            balanced = np.c_[1 - predictions, predictions]
        unscaled = balanced.clip(_LEAST_CHANCE / n_classes) * true_over_balanced
        chances = unscaled / unscaled.sum(axis=1, keepdims=True)
        return chances[:, -n_outputs:]

    def inflation(self, values: np.ndarray, rows: np.ndarray) -> float:
        """How many times dependence between `rows` multiplies the variance of a sum of their `values`.

        A row that occurs more than once in `rows` depends on itself, even if there are no groups.
        """
        factor = dependence.group_inflation(values, rows if self.groups is None else self.groups[rows])
        if self.times is not None:
            in_time = np.argsort(self.times[rows], kind="stable")
            factor = max(factor, series.serial_inflation(values[in_time]))
        return factor

    def linear_effects(self, contrasts: np.ndarray) -> np.ndarray:
        """The product of each centred column with each of `contrasts` (n, k), over the column's spread: (d, k).

        The products are whole numbers in floats, so every CPU and number of threads gives the same result.
        """
        codes = self.encoded.codes
        n_columns, n_rows = codes.shape
        scale = _CONTRAST_STEPS / max(np.abs(contrasts).max(), TINY)
        whole_contrasts = np.zeros((n_rows, contrasts.shape[1]))
        whole_contrasts[self.rows] = np.rint(contrasts * scale)

        effects = np.empty((n_columns, contrasts.shape[1]))
        step = max(1, BLOCK_CELLS // n_rows)
        for start in range(0, n_columns, step):
            block = slice(start, start + step)
            centred = codes[block].astype(float)
            centred -= np.rint(centred.mean(axis=1, keepdims=True))
            variance = np.einsum("ij,ij->i", centred, centred) / n_rows
            spread = np.sqrt(variance + 1)  # not 0, even for a constant column
            effects[block] = centred @ whole_contrasts / spread[:, None]
        return effects[self.columns] / scale


def _taken(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]


def plain_dataset(values: np.ndarray, target: np.ndarray, groups: np.ndarray | None = None) -> Dataset:
    """The data set of an array as it stands: no row is merged or dropped, and nothing is reordered."""
    rows = np.arange(values.shape[0])
    return Dataset(
        encoded=encode(values),
        rows=rows,
        columns=np.arange(values.shape[1]),
        source=rows,
        target=target,
        given_weight=np.ones(len(rows)),
        groups=groups,
    )


class _KeptRows(NamedTuple):
    """Some rows of the user's table, in the user's order."""

    source: np.ndarray  # each row's place in the table
    weight: np.ndarray
    groups: np.ndarray | None  # as numbers


def _rows_with_weight(inputs: Inputs, n_rows: int) -> _KeptRows:
    weight, groups = inputs.sample_weight, inputs.groups
    if inputs.settled is not None:
        weight, groups, _ = inputs.settled
    if weight is None:
        weight = np.ones(n_rows)
    source = np.flatnonzero(weight)
    return _KeptRows(source, weight[source], None if groups is None else pd.factorize(groups)[0][source])


def _with_copies_merged(kept: _KeptRows, copies: Copies) -> _KeptRows:
    """Keep the first of each set of copies, with the weight of all.

    Rows with equal columns but different targets stay, and form a group, unless the user gave groups.
    """
    _, first = np.unique(copies.same_row, return_index=True)
    groups = copies.same_columns if kept.groups is None else kept.groups
    return _KeptRows(kept.source[first], np.bincount(copies.same_row, kept.weight), groups[first])


def _renumbered(groups: np.ndarray) -> np.ndarray | None:
    """The groups numbered from 0; or None if all rows share one, or if no two do."""
    numbers, distinct = pd.factorize(groups)
    return None if len(distinct) in (1, len(groups)) else numbers


def make_dataset(
    inputs: Inputs, encoded: Encoded, target: np.ndarray, seed: int, parallel_map: ParallelMap = map
) -> Dataset:
    """The data set of a user's table. Rows of no weight are dropped, and copies become one heavier row.

    `encoded` and `target` are those of the whole table. Whenever rows go, the rest are encoded again, so that those
    that went leave no trace in the bins.
    """
    kept = _rows_with_weight(inputs, len(target))
    n_with_weight = len(kept.source)
    if n_with_weight < len(target):
        encoded = encode(inputs.table, parallel_map, kept.source, inputs.identifiers)

    copies = copied_rows(encoded, target[kept.source], kept.groups) if inputs.settled is None else None
    if copies is not None:
        kept = _with_copies_merged(kept, copies)
        encoded = encode(inputs.table, parallel_map, kept.source, inputs.identifiers)

    target = target[kept.source]
    if np.ptp(target) == 0:
        raise ValueError("y has one class or value only in the rows whose sample_weight is above zero.")
    if not is_numeric(target):
        target = canonical_classes(encoded.ranks, target)

    rows, columns = canonical_order(encoded.ranks, target, names_or_places(inputs.table), seed)
    sample = sample_rows(target[rows], MOST_ROWS)
    rows = rows[sample.rows]
    source = kept.source[rows]

    if inputs.settled is None:
        times, subjects = dependence.find(inputs, kept.source, encoded, target, rows)
    else:
        times, subjects = _taken(inputs.settled.times, source), None
    groups = _taken(kept.groups, rows) if subjects is None else subjects
    if times is not None and subjects is None and inputs.groups is None and inputs.settled is None:
        groups = None  # they hold only rows with equal columns, which matter less than neighbours in time
    return Dataset(
        encoded=encoded,
        rows=rows,
        columns=columns,
        source=source,
        target=target[rows],
        given_weight=kept.weight[rows] * sample.counts,
        groups=None if groups is None else _renumbered(groups),
        times=times,
        has_replicates=subjects is not None,
        copies=n_with_weight - len(kept.source),
    )
