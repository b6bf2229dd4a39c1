"""Which columns and groups each add something to the others, in a model that grows one effect at a time."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby, islice

import numpy as np

from thesis.tools.core.budget import Budget
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.screen import Group, best_groups
from thesis.tools.core.terms import Residuals, Term
from thesis.tools.selection.additive import Additive, shapes

LEAST_GAIN = 0.01  # of the target's variance, for a group. Less is significant in a large table, yet changes little
_WIDTHS = (32, 32, 16)  # columns, among which all pairs, triples and quadruples are screened
_GROUPS = 12  # the best of each size, which are tested
_LARGE = 2000  # rows, beyond which a significant group may be too weak to count
_FEW_GROUPS = 25  # so few cannot outvote chance, however strong an effect is, so it is also tested within them
_NEEDED = math.log(0.05)  # the log p-value from which a model takes a column's bend or steps, besides its line
_ROWS_PER_EFFECT = 4  # at least, or what is left of the target is too little to test


def with_effects(dataset: Dataset, effects: list[np.ndarray], f: int) -> list[np.ndarray]:
    """`effects`, and the shapes of this column that they still need."""
    first, *others = shapes(dataset, [f])
    effects = [*effects, first[0]]
    for guesses in others:
        if Additive(dataset, dataset.outputs, effects).test(guesses)[0] < _NEEDED:
            effects[-1] = np.r_[effects[-1], guesses[0]]
    return effects


def included_effects(dataset: Dataset, included: list[int]) -> list[np.ndarray]:
    """What every test is adjusted for. If all columns are included, nothing is."""
    effects: list[np.ndarray] = []
    for f in included if len(included) < len(dataset.columns) else []:
        effects = with_effects(dataset, effects, f)
    return effects


def has_few_groups(dataset: Dataset) -> bool:
    return dataset.groups is not None and dataset.groups.max() < _FEW_GROUPS


def leading_groups(residuals: Residuals, columns: list[int], more: Sequence[Group] = ()) -> list[Term]:
    """The significant among `more` and the best groups of a few `columns`. The smallest and strongest come first."""
    groups = set(more)
    for values in residuals.weighted.T if len(columns) > 1 else ():
        for _, alike in groupby(best_groups(residuals.dataset, values, columns, _WIDTHS, Budget()), len):
            groups.update(islice(alike, _GROUPS))
    terms = [term for term in map(residuals.test, sorted(groups)) if term.significant]
    return sorted(terms, key=lambda term: (len(term.columns), term.log_p))


def partners(dataset: Dataset, leaders: list[int]) -> list[Term]:
    """Groups that no sum of effects explains. The trees may fit them unaided, and they then never become terms."""
    effects = [guesses[0] for f in leaders for guesses in shapes(dataset, [f])]
    if sum(map(len, effects)) * _ROWS_PER_EFFECT > len(dataset.rows):
        effects = [shapes(dataset, [f])[0][0] for f in leaders]
    residuals, terms = Residuals(dataset, Additive(dataset, dataset.outputs, effects).residuals), []
    for first in leading_groups(residuals, leaders):
        term = residuals.test(first.columns)
        if term.significant and -2 * term.log_p > LEAST_GAIN * (len(dataset.rows) - _LARGE):
            residuals.remove(residuals.recut(term))
            terms.append(term)
    return terms


class Stepwise:
    """Columns that each add to the others and to the `given` effects. The k-th needs a log p-value below `bar(k)`."""

    def __init__(self, dataset: Dataset, given: list[np.ndarray], bar: Callable[[int], float]) -> None:
        self.dataset, self.given, self.bar = dataset, given, bar
        self.effects: dict[int, np.ndarray] = {}  # of the columns in the model
        self.seen: set[int] = set()  # a column enters once only, so the search ends

    def _model(self, without: int | None = None) -> Additive:
        effects = [*self.given, *(effect for f, effect in self.effects.items() if f != without)]
        return Additive(self.dataset, self.dataset.outputs, effects, has_few_groups(self.dataset))

    def _log_p(self, f: int) -> float:
        return self._model(without=f).test_columns([f])[0]

    def _admit(self, pool: list[int], most: Callable[[], int]) -> None:
        """Best first. To test all columns at each step is slow, so only the best by its last test is tested again."""
        model, rows = self._model(), len(self.dataset.rows)
        waiting = {f: p for f, p in zip(pool, model.test_columns(pool), strict=True) if f not in self.seen}
        waiting = {f: p for f, p in waiting.items() if p < self.bar(len(self.effects) + len(waiting))}
        while waiting and len(self.seen) < most() and len(model.basis) * _ROWS_PER_EFFECT <= rows:
            f, bar = min(waiting, key=waiting.__getitem__), self.bar(len(self.effects) + 1)
            last, log_p = waiting.pop(f), model.test_columns([f])[0]
            if log_p > max(last, min(waiting.values(), default=0)):  # another may now be better
                waiting[f] = log_p
            elif log_p < bar:
                self.effects[f] = with_effects(self.dataset, [*self.given, *self.effects.values()], f)[-1]
                self.seen.add(f)
                model = self._model()
            elif last >= bar:
                break

    def _prune(self) -> dict[int, float]:
        """Drop the columns that no longer pass, worst first, and return the log p-values of the rest."""
        while True:
            found = {f: self._log_p(f) for f in self.effects}
            failing = sorted((f for f in found if found[f] >= self.bar(len(found))), key=found.__getitem__)
            if not failing:
                return found
            for f in reversed(failing):
                if self._log_p(f) >= self.bar(len(self.effects)):  # of two near copies, one passes by now
                    del self.effects[f]

    def run(self, pool: list[int], most: Callable[[], int]) -> dict[int, float]:
        """The log p-value of each column of the last model, given the others. At most `most()` columns ever enter."""
        found, before = dict[int, float](), -1
        while before < len(self.seen) < most():
            before = len(self.seen)
            self._admit(pool, most)
            found = self._prune()
        return found
