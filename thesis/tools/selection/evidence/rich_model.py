"""The functions of the other columns beside which a claim is confirmed: curves, products, and what they say of it."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import special, stats

from thesis.common import schema
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import LEAST_VARIANCE, broken_lines, means_by, principal_axes
from thesis.tools.selection.evidence.additive import ROWS_PER_EFFECT, Additive, indicators

_CLOSEST = 12  # the other columns that get a curve of their own; the rest get a line
_PAIRED = 5  # of those, so many are multiplied in pairs
_JOINT = 3  # and so many of their pairs, if those go best with the target
_MOST_FUNCTIONS = 800  # the time grows with their square
_MOST_KNOTS = 12


class RichModel:
    """Makes the effects for an `Additive` model. `table` is the user's."""

    def __init__(self, dataset: Dataset, table: Any) -> None:
        self.dataset = dataset
        self.table = table
        self.knots = int(np.clip(len(dataset.rows) ** (1 / 3) / 2, 2, _MOST_KNOTS))
        self._scores: dict[int, np.ndarray] = {}
        self._strengths: dict[tuple[int, int], float] = {}

    def effects(self, column: int, others: list[int]) -> list[np.ndarray]:
        """Functions of the `others`, from the most needed, as far as the rows allow."""
        if not others:
            return []
        tested = self.normal_scores(column)
        scores = np.array([self.normal_scores(other) for other in others])
        likeness = (scores @ tested) ** 2 + ((scores**2 - 1) @ tested) ** 2 / 2  # by a line, or by a parabola
        closest = np.argsort(-likeness.round(3), kind="stable")[:_CLOSEST]

        effects = [scores]
        effects += [self._curve(others[place]) for place in closest]
        effects += [self._product(*pair) for pair in self._pairs([others[place] for place in closest])]
        effects = _within_room(effects, len(tested))
        if len(others) > 1:
            by_lines = tested - Additive(self.dataset, [scores]).unexplained(tested)
            by_all = tested - Additive(self.dataset, effects).unexplained(tested)
            spread = np.sqrt((scores**2).mean(axis=0))  # heavy tails tend to come together
            effects += [broken_lines(values.round(6), self.knots) for values in (by_lines, by_all, spread)]
        return effects

    def _pairs(self, closest: list[int]) -> list[tuple[int, int]]:
        """The pairs of the first few columns, and the other pairs that matter most to the target."""
        pairs = list(combinations(closest[:_PAIRED], 2))
        rest = [pair for pair in combinations(closest, 2) if pair not in pairs]
        return [*pairs, *sorted(rest, key=self._strength, reverse=True)[:_JOINT]]

    def _strength(self, pair: tuple[int, int]) -> float:
        """About the chi-square of a pair's product with the target, less what noise would give."""
        pair = min(pair), max(pair)
        if pair not in self._strengths:
            product = self._product(*pair)
            outputs = self.dataset.outputs - self.dataset.outputs.mean(axis=0)
            squares = ((product @ outputs) ** 2).sum(axis=1) / ((product**2).sum(axis=1) + LEAST_VARIANCE)
            self._strengths[pair] = round(squares.sum() / outputs.var(axis=0).sum() - len(product), 3)
        return self._strengths[pair]

    def _product(self, first: int, second: int) -> np.ndarray:
        """What two columns do together. Each level of a category has its own slope in the other."""
        categories = self.dataset.categories
        if second in categories:
            first, second = second, first
        factor = indicators(categories[first]) if first in categories else self.normal_scores(first)[None]
        return factor * self.normal_scores(second)

    def _values(self, column: int) -> np.ndarray:
        """A column as the user gave it, since its bins blur the tails. A level stands for its mean target."""
        dataset = self.dataset
        if column in dataset.categories:
            centred = dataset.outputs - dataset.outputs.mean(axis=0)
            direction = centred @ principal_axes(centred, 1)
            return means_by(dataset.categories[column], direction, dataset.given_weight)[:, 0]
        return schema.as_numbers(schema.column_of(self.table, dataset.columns[column]))[dataset.source]

    def normal_scores(self, column: int) -> np.ndarray:
        """A column with its values put on a Gaussian scale, by their ranks. A missing one is 0."""
        if column not in self._scores:
            ranks = stats.rankdata(self._values(column), nan_policy="omit")
            scores = np.nan_to_num(special.ndtri(ranks / (1 + np.isfinite(ranks).sum())))
            self._scores[column] = (scores - scores.mean()) / np.sqrt(scores.var() + LEAST_VARIANCE)
        return self._scores[column]

    def _curve(self, column: int) -> np.ndarray:
        """A category's levels; or a number's broken line, its own values and its gaps."""
        if column in self.dataset.categories:
            return indicators(self.dataset.categories[column])
        values = self._values(column)
        is_missing = np.isnan(values)
        values = np.nan_to_num(values - np.nanmedian(values))
        values /= np.abs(values).max() or 1.0
        curve = np.vstack([broken_lines(self.normal_scores(column), self.knots), values])
        return np.vstack([curve, is_missing]) if is_missing.any() else curve


def _within_room(effects: list[np.ndarray], n_rows: int) -> list[np.ndarray]:
    """The first effect, and each later one for which there are still rows to spare."""
    kept = effects[:1]
    for effect in effects[1:]:
        if sum(map(len, [*kept, effect])) <= min(n_rows / ROWS_PER_EFFECT, _MOST_FUNCTIONS):
            kept.append(effect)
    return kept
