"""The model of all columns, and the terms that it has gained. Proposers read it, and `test` adds to it."""

from collections import Counter
from typing import Any

import numpy as np

from thesis.tools.core.effort import Effort, effort
from thesis.tools.core.fold import Fold
from thesis.tools.core.ordering import joined, top
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.core.screen import Group
from thesis.tools.core.terms import Residuals, Term
from thesis.tools.selection.additive import Additive
from thesis.tools.selection.ranking import claims, evidence
from thesis.tools.selection.request import FitRequest

MOST_TERMS = 12  # each costs a fit of the model, and a reader can take in no more
_PATIENCE = 3  # groups of one size that may fail the test before the weaker ones are given up
_LEADING = 16  # columns with the largest gains, which are searched before any others
_SETTLED = 0.85  # a score that leaves too little to search; binning alone can cost an exact rule 0.1
_CLOSING_COST = 3.0  # about how many times the first model's time it takes to rank and to size


class Discovery:
    """Columns go by their number in the data set."""

    def __init__(self, cv: BoostedCV, request: FitRequest, table: Any) -> None:
        self.table = table  # the user's
        self.cv, self.dataset, self.budget, self.request = cv, cv.dataset, cv.budget, request
        (d, n), started = self.dataset.binned.bins.shape, self.budget.elapsed()
        self.folds = [*cv.folds, Fold(self.dataset, np.arange(n), np.arange(0))]  # the last trains on all rows
        self.given = claims.included_effects(self.dataset, cv.included)
        adjusted = Additive(self.dataset, self.dataset.outputs, self.given)
        self.effects = evidence.own_effects(self.dataset, self.folds, adjusted.left(self.dataset.outputs.T).T)
        self.model = cv.score_columns(range(d))
        self.budget.reserve(_CLOSING_COST * (self.budget.elapsed() - started))
        self.signal = evidence.shows_signal(cv, self.model, self.effects[-1], self.given)
        self.terms: list[Term] = []
        self.is_screened = False  # whether the screens ended in time
        self.history: list[dict[str, float]] = []  # of the tree search, as are the next two
        self.raves: list[np.ndarray] = []  # each fold's g-RAVE
        self.outline: Any = None

    @property
    def beats_chance(self) -> bool:
        included = set(self.cv.included) if len(self.cv.included) < len(self.dataset.columns) else set()
        return self.signal or any(not included.issuperset(term.columns) for term in self.terms)

    @property
    def is_settled(self) -> bool:
        return self.model.score >= _SETTLED

    @property
    def effort(self) -> Effort:
        varied = int(np.count_nonzero(self.dataset.binned.levels > 1))
        return effort(len(self.dataset.rows), varied, self.signal, bool(self.terms), self.model.score)

    def residuals(self) -> Residuals:
        """What the model leaves unexplained in held-out rows."""
        return Residuals(self.dataset, self.cv.residuals(self.model))

    def promising(self) -> list[int]:
        """The columns that vary: those that the model uses most, then the rest by their own effect."""
        gains, effects = np.sum(self.model.gains, axis=0), self.effects[-1]
        used = [f for f in top(gains, _LEADING) if gains[f] > 0]
        return [f for f in joined(self.cv.included, used, np.argsort(-effects, kind="stable")) if effects[f] >= 0]

    def test(self, groups: list[Group]) -> None:
        """Test groups in turn, each on what the earlier leave. Keep the significant if the held-out score rises."""
        residuals, new, failures = self.residuals(), list[Term](), Counter[int]()
        for group in groups:
            terms = self.terms + new
            is_known = any(set(group) == set(term.columns) for term in terms)
            if is_known or failures[len(group)] == _PATIENCE or len(terms) >= MOST_TERMS:
                continue
            term = residuals.test(group)
            if term.significant:
                residuals.remove(term)
                new.append(term)
            else:
                # An echo of a new term says nothing about the groups behind it.
                failures[len(group)] += set(group).isdisjoint(joined(*(term.columns for term in new)))
        if new:
            target = Residuals(self.dataset, self.dataset.outputs - self.folds[-1].mean)
            terms = self.terms + [target.recut(term) for term in new]
            model = self.cv.score_columns(range(len(self.dataset.columns)), terms)
            if model.score - self.model.score > self.cv.tolerance(model.score):
                self.terms, self.model = terms, model
