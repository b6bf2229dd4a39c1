"""Stepwise regression: which columns each add something to the others, in a model that grows one effect at a time."""

from collections.abc import Callable

import numpy as np

from thesis.tools.core.dataset import Dataset
from thesis.tools.selection.evidence.additive import ROWS_PER_EFFECT, Additive, has_few_groups, needed_effect


class Stepwise:
    """Finds columns that each add to the others and to the `given` effects.

    In a model of k columns, each needs a log p-value below `bar(k)`. At most `most_columns()` ever enter; that is
    asked at each step, since it falls when time runs out.
    """

    def __init__(
        self,
        dataset: Dataset,
        given: list[np.ndarray],
        bar: Callable[[int], float],
        most_columns: Callable[[], int],
    ) -> None:
        self.dataset = dataset
        self.given = given
        self.bar = bar
        self.most_columns = most_columns
        self.effects: dict[int, np.ndarray] = {}  # of the columns in the model
        self.entered: set[int] = set()  # a column enters once only, so the search ends

    def run(self, pool: list[int]) -> dict[int, float]:
        """Admit and prune until no column enters. Returns the log p-value of each that stays, given the others."""
        log_p: dict[int, float] = {}
        while len(self.entered) < self.most_columns():
            n_before = len(self.entered)
            self._admit(pool)
            log_p = self._prune()
            if len(self.entered) == n_before:
                break
        return log_p

    def _model(self, without: int | None = None) -> Additive:
        effects = [effect for column, effect in self.effects.items() if column != without]
        return Additive(self.dataset, [*self.given, *effects], within_groups=has_few_groups(self.dataset))

    def _log_p_given_the_others(self, column: int) -> float:
        return self._model(without=column).test_columns([column])[0]

    def _candidates(self, model: Additive, pool: list[int]) -> dict[int, float]:
        """The log p-values of the new columns that would pass even the laxest bar, that for admitting them all."""
        tested = zip(pool, model.test_columns(pool), strict=True)
        new = {column: log_p for column, log_p in tested if column not in self.entered}
        laxest_bar = self.bar(len(self.effects) + len(new))
        return {column: log_p for column, log_p in new.items() if log_p < laxest_bar}

    def _has_room(self, model: Additive) -> bool:
        has_rows_to_spare = len(model.basis) * ROWS_PER_EFFECT <= len(self.dataset.rows)
        return len(self.entered) < self.most_columns() and has_rows_to_spare

    def _admit(self, pool: list[int]) -> None:
        """Add columns, best first.

        To test every column at each step would be slow, so only the best by its last test is tested again.
        """
        model = self._model()
        waiting = self._candidates(model, pool)
        while waiting and self._has_room(model):
            bar = self.bar(len(self.effects) + 1)
            column = min(waiting, key=waiting.__getitem__)
            last_log_p = waiting.pop(column)
            log_p = model.test_columns([column])[0]
            runner_up_log_p = min(waiting.values(), default=0)
            if log_p > max(last_log_p, runner_up_log_p):  # it has fallen behind, so it waits again
                waiting[column] = log_p
            elif log_p < bar:
                self._enter(column)
                model = self._model()
            elif last_log_p >= bar:  # the others did no better in their last tests
                break

    def _enter(self, column: int) -> None:
        others = [*self.given, *self.effects.values()]
        self.effects[column] = needed_effect(self.dataset, others, column)
        self.entered.add(column)

    def _prune(self) -> dict[int, float]:
        """Drop the columns that no longer pass, worst first, and return the log p-values of the rest."""
        while True:
            log_p = {column: self._log_p_given_the_others(column) for column in self.effects}
            bar = self.bar(len(self.effects))
            failing = [column for column in log_p if log_p[column] >= bar]
            if not failing:
                return log_p
            failing.sort(key=log_p.__getitem__)
            for column in reversed(failing):
                # Test it again: two near copies both fail, but once one is dropped the other passes.
                if self._log_p_given_the_others(column) >= self.bar(len(self.effects)):
                    del self.effects[column]
