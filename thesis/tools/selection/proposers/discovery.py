"""The model of all columns, and the terms that it has gained. Proposers read it, and `test` adds to it."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from thesis.tools.core.effort import Effort, default_effort
from thesis.tools.core.fold import Fold
from thesis.tools.core.ordering import top, without_repeats
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.screen import Group
from thesis.tools.core.terms import Residuals, Term
from thesis.tools.selection.checkpoints import Outline
from thesis.tools.selection.evidence.additive import included_effects
from thesis.tools.selection.evidence.marginal import CONSTANT, marginal_strengths, shows_signal
from thesis.tools.selection.evidence.shuffling import beats_shuffles
from thesis.tools.selection.request import FitRequest

_MOST_TERMS = 12  # each costs a fit of the model, and a reader can take in no more
_PATIENCE = 3  # groups of one size that may fail the test before the weaker ones are given up
_LEADING = 16  # columns with the largest gains, which are searched before any others
_SETTLED = 0.85  # a score that leaves too little to search; binning alone can cost an exact rule 0.1
_CLOSING_COST = 3.0  # ranking and sizing take about this many times as long as the first model


class Discovery:
    """What is known of the target so far. Building it fits boosted trees to all columns.

    Columns go by their number in the data set. `table` is the user's.
    """

    def __init__(self, cv: BoostedCV, request: FitRequest, table: Any) -> None:
        self.cv = cv
        self.dataset = cv.dataset
        self.budget = cv.budget
        self.request = request
        self.table = table

        started = self.budget.elapsed()
        all_rows = Fold(self.dataset, np.arange(len(self.dataset.rows)), np.arange(0))
        self.folds = [*cv.folds, all_rows]
        self.included_effects = included_effects(self.dataset, cv.included)
        self.strengths = marginal_strengths(self.dataset, self.folds, self.included_effects)  # for each of `folds`
        self.model = cv.score_columns(range(len(self.dataset.columns)))
        self.budget.reserve(_CLOSING_COST * (self.budget.elapsed() - started))
        self.has_signal = shows_signal(cv, self.model, self.strengths[-1], self.included_effects)

        self.terms: list[Term] = []
        self.is_screened = False  # whether the screens ended in time
        # The tree search fills in the next three, if it runs.
        self.history: list[dict[str, float]] = []
        self.g_raves: list[np.ndarray] = []  # (d,) for each fold that grew a tree
        self.outline: Outline | None = None

    @property
    def beats_chance(self) -> bool:
        """Whether anything predicts the target, even if only many weak columns together."""
        return self.has_a_lead or self._beats_shuffles

    @cached_property
    def _beats_shuffles(self) -> bool:
        return beats_shuffles(self.dataset, self.included_effects)

    @property
    def has_a_lead(self) -> bool:
        """Whether the model, a column or a term predicts the target: beyond the included columns, unless all are."""
        included = set(self.cv.included)
        if len(included) == len(self.dataset.columns):
            included = set()
        has_new_term = any(not included.issuperset(term.columns) for term in self.terms)
        return self.has_signal or has_new_term

    @property
    def is_settled(self) -> bool:
        """Whether the model explains so much that a further search is not worth its time."""
        return self.model.score >= _SETTLED

    @property
    def effort(self) -> Effort:
        """The default work for each search, given what has been found."""
        n_varying = int(np.count_nonzero(self.dataset.binned.n_bins > 1))
        return default_effort(len(self.dataset.rows), n_varying, self.has_signal, bool(self.terms), self.model.score)

    def residuals(self) -> Residuals:
        """What the model leaves unexplained in held-out rows."""
        return Residuals(self.dataset, self.cv.residuals(self.model))

    def promising(self) -> list[int]:
        """The columns that vary: the included, those that the model uses most, and the rest by their strength."""
        gains = np.sum(self.model.gains, axis=0)
        most_used = [column for column in top(gains, _LEADING) if gains[column] > 0]
        strengths = self.strengths[-1]
        columns = without_repeats(self.cv.included, most_used, np.argsort(-strengths, kind="stable"))
        return [column for column in columns if strengths[column] != CONSTANT]

    def test(self, groups: list[Group]) -> None:
        """Make terms of the significant groups, if together they raise the held-out score."""
        significant = self._significant(groups)
        if not significant:
            return
        # The trees will fit a term to the target, so its cuts are chosen on the target and not on the residuals.
        target = Residuals(self.dataset, self.dataset.outputs - self.folds[-1].mean)
        terms = self.terms + [target.recut(term) for term in significant]
        model = self.cv.score_columns(range(len(self.dataset.columns)), terms)
        if model.score - self.model.score > self.cv.tolerance(model.score):
            self.terms = terms
            self.model = model

    def _significant(self, groups: list[Group]) -> list[Term]:
        """Test the new groups in turn, each on what the model and the earlier ones leave unexplained."""
        residuals = self.residuals()
        significant: list[Term] = []
        failures_by_size: Counter[int] = Counter()
        for group in groups:
            terms = self.terms + significant
            if len(terms) >= _MOST_TERMS:
                break
            is_known = any(set(group) == set(term.columns) for term in terms)
            if is_known or failures_by_size[len(group)] == _PATIENCE:
                continue
            term = residuals.test(group)
            if term.significant:
                residuals.remove(term)
                significant.append(term)
            elif all(set(group).isdisjoint(new.columns) for new in significant):
                # A group that only repeats a term just added is bound to fail, so it is not counted.
                failures_by_size[len(group)] += 1
        return significant
