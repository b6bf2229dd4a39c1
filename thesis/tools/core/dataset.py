"""The data set, made once: the user's rows binned and weighted, with copies merged, and in a canonical order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from thesis.tools.core import dependence
from thesis.tools.core.binning import Binned, make_bins
from thesis.tools.core.encoding import BLOCK, Encoded, encode
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.ordering import canonical_order, interleave_classes
from thesis.tools.core.threads import ParallelMap

MOST_ROWS = 50_000  # rare classes first. The screens count rows in 16 bits
_MEAN_WEIGHT = 64  # weights are whole numbers, so that their sums are exact
_TINY_ROWS, _TINY_SHARE = 20, 0.1  # a tiny class has fewer rows than this, and than this share of the largest class
_SUREST = 0.05  # of an even share: no class is taken to be less likely than this
_CLIP = 5.0  # standard deviations of a numeric target
_HEAVY_TAIL = 50.0  # the kurtosis from which ranks count as much as values. That of house prices is 8 to 25


@dataclass
class Dataset:
    """n rows and d columns. Rows and columns are numbered in the canonical order, unless said otherwise."""

    encoded: Encoded  # in the user's order
    rows: np.ndarray  # (n,) each row's place in `encoded`
    columns: np.ndarray  # (d,) each column's place in `encoded`, and in the user's table
    source: np.ndarray  # (n,) each row's place in the user's table
    target: np.ndarray  # (n,) floats for regression, and otherwise class numbers
    given_weight: np.ndarray  # (n,) the user's, summed over merged copies
    groups: np.ndarray | None  # (n,) rows that must stay on one side of a split share a number
    ordered: bool = False  # whether the user's rows look like a series
    copies: int = 0  # rows that were merged into an equal one

    def __post_init__(self) -> None:
        self.binned: Binned = make_bins(self.encoded.ranks, self.columns, self.rows)
        self.outputs = _outputs(self.target)  # (n, outputs) what the models predict
        weight = self.given_weight if self.regression else _balanced(self.target, self.given_weight)
        self.weight = np.maximum(1, np.rint(weight * (_MEAN_WEIGHT / weight.mean()))).astype(np.int64)

    @property
    def regression(self) -> bool:
        return self.target.dtype.kind == "f"

    @cached_property
    def label(self) -> np.ndarray:
        """The class of each row; in regression, always 0."""
        return np.zeros(len(self.target), np.int64) if self.regression else self.target

    @cached_property
    def categories(self) -> dict[int, np.ndarray]:
        """Each row's level, in the columns that are unordered."""
        return {int(self.place[f]): level[self.rows] for f, level in sorted(self.encoded.levels.items())}

    @cached_property
    def place(self) -> np.ndarray:
        """The number, here, of each column of the user's table."""
        return np.argsort(self.columns)

    def ranks(self, column: int) -> np.ndarray:
        return self.encoded.ranks[self.columns[column], self.rows]

    def codes(self, columns: list[int]) -> np.ndarray:
        """The standardised values of some columns, as whole numbers of shape (columns, n)."""
        return self.encoded.codes[self.columns[columns]].take(self.rows, axis=1)

    def on_own_scale(self, predictions: np.ndarray) -> np.ndarray:
        """Predictions of `outputs` as those of the user's target: with no clipping, and the classes' true shares."""
        if self.regression:
            # A line suits a noisy target, and the inverse of the transform a sure one. Their mean did best on both.
            line = np.polyfit(self.outputs[:, 0], self.target, 1, w=np.sqrt(self.given_weight))
            inverse = np.interp(predictions, np.sort(self.outputs[:, 0]), np.sort(self.target))
            return (np.polyval(line, predictions) + inverse) / 2
        odds = np.bincount(self.target, self.given_weight) / np.bincount(self.target, self.weight)
        chances = np.c_[1 - predictions, predictions][:, -len(odds) :].clip(_SUREST / len(odds)) * odds
        return (chances / chances.sum(axis=1, keepdims=True))[:, -predictions.shape[1] :]

    def inflation(self, values: np.ndarray, rows: np.ndarray, by_group: bool = True) -> float:
        """How many times dependence between `rows` multiplies the variance of a sum of their `values`."""
        factor = dependence.group_inflation(values, self.groups[rows] if by_group and self.groups is not None else rows)
        if not self.ordered:
            return factor
        return max(factor, dependence.serial_inflation(values[np.argsort(self.source[rows], kind="stable")]))

    def linear_effects(self, contrasts: np.ndarray) -> np.ndarray:
        """For each column and each column of `contrasts` (n, any), their product over the column's spread.

        The products are whole numbers in floats, so every CPU and number of threads gives the same result.
        """
        codes = self.encoded.codes
        scale = 2**16 / max(np.abs(contrasts).max(), 1e-300)
        whole = np.zeros((codes.shape[1], contrasts.shape[1]))
        whole[self.rows] = np.rint(contrasts * scale)
        step = max(1, BLOCK // len(whole))
        effects = np.empty((len(codes), whole.shape[1]))
        for start in range(0, len(codes), step):
            x = codes[start : start + step].astype(float)
            x -= np.rint(x.mean(axis=1, keepdims=True))
            effects[start : start + step] = x @ whole / np.sqrt(np.einsum("ij,ij->i", x, x) / len(whole) + 1)[:, None]
        return effects[self.columns] / scale


def tiny_classes(label: np.ndarray) -> np.ndarray:
    """The classes too small to be weighted up, such as a mistyped label. None is, unless two others remain."""
    counts = np.bincount(label)
    tiny = (counts > 0) & (counts < _TINY_ROWS) & (counts < _TINY_SHARE * counts.max())
    return np.flatnonzero(tiny & (np.count_nonzero(counts) - tiny.sum() >= 2))


def _balanced(label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Every class weighs the same in all, but the rows of a tiny class weigh no more than the largest class's."""
    totals = np.bincount(label, weight)
    totals[tiny_classes(label)] = totals.max()
    return weight / totals[label]


def _standardised(values: np.ndarray) -> np.ndarray:
    values = values / max(np.abs(values).max(), 1e-300)  # so that squares cannot overflow
    return (values - values.mean()) / max(values.std(), 1e-300)


def _outputs(target: np.ndarray) -> np.ndarray:
    """One column, or an indicator for each of many classes.

    A quantity with a very heavy tail is blended with its ranks, so that a few rows cannot drown the rest.
    """
    if target.dtype.kind == "f":
        values = _standardised(target)
        ranks = _standardised(rankdata(target)) * min((values**4).mean() / _HEAVY_TAIL, 1.0) ** 2
        return _standardised(values.clip(-_CLIP, _CLIP) + ranks)[:, None]
    return (target[:, None] == (np.arange(target.max() + 1) if target.max() > 1 else [1])).astype(float)


def plain_dataset(values: np.ndarray, target: np.ndarray, groups: np.ndarray | None = None) -> Dataset:
    """Of an array as it stands, with its rows and columns in their own order."""
    rows, columns = map(np.arange, values.shape)
    return Dataset(encode(values), rows, columns, rows, target, np.ones(len(rows)), groups)


def make_dataset(
    inputs: Inputs, encoded: Encoded, target: np.ndarray, seed: int, parallel_map: ParallelMap = map
) -> Dataset:
    """`encoded` is that of the whole table. Rows of no weight are dropped, and copies become one heavier row."""
    table, groups = inputs.table, None if inputs.groups is None else pd.factorize(inputs.groups)[0]
    weight = np.ones(len(target)) if inputs.sample_weight is None else inputs.sample_weight.copy()
    source = np.flatnonzero(weight)
    if len(source) < len(target):
        encoded = encode(table, parallel_map, source)
        groups = None if groups is None else groups[source]
    copies = 0
    if found := dependence.copied_rows(encoded, target[source], groups):
        pattern, copy = found
        first = np.unique(copy, return_index=True)[1]
        copies = len(source) - len(first)
        weight[source[first]] = np.bincount(copy, weight[source])
        source = source[first]
        groups = (pattern if groups is None else groups)[first]
        encoded = encode(table, parallel_map, source)
    target, weight = target[source], weight[source]
    if np.ptp(target) == 0:
        raise ValueError("y has one class or value only in the rows whose sample_weight is above zero.")
    regression = target.dtype.kind == "f"
    if not regression:
        target = np.unique(target, return_inverse=True)[1]
    ordered = dependence.looks_ordered(encoded, target)

    names = table.columns.map(str).to_numpy(str) if isinstance(table, pd.DataFrame) else np.arange(table.shape[1])
    rows, columns = canonical_order(encoded.ranks, target, names, seed)
    if len(rows) > MOST_ROWS:
        rows = rows[:MOST_ROWS] if regression else rows[np.sort(interleave_classes(target[rows])[:MOST_ROWS])]
    if groups is not None:
        groups = pd.factorize(groups[rows])[0]
        groups = None if groups.max() in (0, len(rows) - 1) else groups
    return Dataset(encoded, rows, columns, source[rows], target[rows], weight[rows], groups, ordered, copies)
