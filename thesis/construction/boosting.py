"""The target as a sum of terms, each found on what the others leave unexplained."""

from collections.abc import Callable

import numpy as np

from thesis.construction.grammar import Coded, Grammar
from thesis.construction.lines import least_squares, straightened
from thesis.construction.search import find_term
from thesis.construction.terms import EMPTY, Scorer, Term, best_of, cells_of

_LEAST_RATE = 0.3  # of a term that noise could have given: it leaves most of the residual for other queries
_MOST_REFITS = 12  # further cuts of the features so far, after each term: enough to follow a smooth effect
_EXPLAINED = 1e-3  # with this share of the variance left, there is nothing more to find


class TermSum:
    """Boosting on the rows where `train` holds. `targets` has a row for each class, or one for a number."""

    def __init__(
        self, grammar: Grammar, targets: np.ndarray, train: np.ndarray, iterations: int, most_features: int
    ) -> None:
        self.grammar = grammar
        self.targets = targets
        self.train = train
        self.iterations = iterations
        self.most_features = most_features
        self.has_classes = bool(np.isin(targets, (0, 1)).all())
        self.terms: list[Term] = []
        self.features: dict[Coded, Term] = {}  # each query, and the first term that holds it
        self.cuts: dict[Coded, set[int]] = {}  # and all the places at which it was cut
        self._sums = np.repeat(targets[:, train].mean(axis=1, keepdims=True), len(train), axis=1)
        self._range = targets[:, train].min(), targets[:, train].max()
        self._variance = self.losses[train].mean()

    @property
    def predictions(self) -> np.ndarray:
        """Kept within the targets' range, so that a row which several terms put beyond doubt has no residual."""
        return self._sums.clip(*self._range)

    @property
    def losses(self) -> np.ndarray:
        return ((self.targets - self.predictions) ** 2).sum(axis=0)

    @property
    def is_complete(self) -> bool:
        """Whether there is no room for another feature, or nothing left for one to explain."""
        if len(self.features) >= self.most_features:
            return True
        return bool(self.terms) and self.losses[self.train].mean() <= _EXPLAINED * self._variance

    def add_term(self, hints: list[Term], hurry: Callable[[], bool]) -> None:
        """Search on the residual of one class, each in turn, and then make the most of the features so far."""
        turn = len(self.terms) % len(self.targets)
        scorer = self._scorer(turn)
        term = find_term(scorer, self.iterations, hints, hurry)
        if not self.has_classes:
            term = straightened(scorer, term, hurry)
        for query in term.queries:
            self.features.setdefault(query, term)
        self.terms.append(term)
        self._apply(term, scorer.prior)
        for _ in range(_MOST_REFITS):
            scorer = self._scorer(turn)
            term = best_of(*(scorer.joined(EMPTY, query) for query in self.features))
            if term.merit <= 0:
                break
            self._apply(term, scorer.prior)

    def _scorer(self, turn: int) -> Scorer:
        residual = (self.targets - self.predictions)[turn]
        return Scorer(self.grammar, residual, self.train, self.features, self.most_features - len(self.features))

    def _apply(self, term: Term, prior: float) -> None:
        """Add the term's fit to the residual, shrunk by the share of the evidence that the choice alone would give."""
        rate = max(round(term.merit / max(term.evidence, 1.0), 3), _LEAST_RATE)
        if term.is_line:
            self._sums += rate * least_squares(
                self.grammar, self.features, (self.targets - self.predictions)[0], self.train
            )
            return
        for query, cut in zip(term.queries, term.cuts, strict=True):
            self.cuts.setdefault(query, set()).add(cut)
        cells = cells_of(term, self.grammar)
        counts = np.bincount(cells, self.train) + prior
        for sums, residual in zip(self._sums, self.targets - self.predictions, strict=True):
            sums += rate * (np.bincount(cells, residual * self.train) / counts)[cells]
