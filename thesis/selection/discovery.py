"""Find what boosted trees miss: groups of columns that matter only together, in what the trees leave unexplained.

Exact screens come first. The tree search takes over where they cannot reach, and goes on while nothing is found.
"""

import math
import sys
from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from thesis.selection import evidence, screen
from thesis.selection.bitcount import WORD
from thesis.selection.judge import Judge
from thesis.selection.ordering import joined, top
from thesis.selection.terms import ALPHA, Residuals, Term
from thesis.selection.tree_search import TreeSearch

# The screens' work is counted in words of one cell, each of which takes about a nanosecond.
_WORK_PER_CELL = 15_000  # times rows and the root of the columns, as a forest's time grows: about a tenth of that
_MOST_WORK = 300_000_000
_FULL_ROWS = 500  # with fewer, an interaction can seldom be told from chance, and gets less work
_CELL_OVERHEAD = 6  # words' worth of time to score a cell once it is counted
_PAIRS_FACTOR = 40  # pairs are the commonest interactions, so they get this much more: 16,000 columns of 1,600 rows
_MOST_PAIRED = 60_000  # columns whose pairs are all tried when nothing else is found: a few minutes
_DEEP_WORK = 4_000_000_000  # for all triples when nothing else is found: 400 columns of 1,600 rows
_SWAPS = 4  # look-alikes that are tried in the place of each column of a term
_MOSTLY_UNTRIED = 4  # with this many times more columns than all triples can cover, a few leading ones will do
_LEADING = 16  # columns with the largest gains, which are screened before any others
_ROUNDS = 3  # of screening; one round admits several terms, so later ones find only what those had hidden

_LONG_SEARCH = 20_000  # iterations when nothing is found: a tenth of the thesis's, and a few seconds
_ITERATIONS_PER_COLUMN = 400  # narrow tables have few subsets, and need fewer
_SHORT_SEARCH = 2048  # iterations when something is found, and the screens could not try every triple
_SHORT_REACH = 800  # columns, among more of which so short a search stumbles on nothing
_LEAST_SEARCHED_ROWS = 16  # no term can be significant in fewer
_SETTLED = 0.85  # a score that leaves too little to search; binning alone can cost an exact rule 0.1


class Stages(NamedTuple):
    """What an ablation may turn off."""

    screens: bool = True
    tree_search: bool = True
    forward: bool = True  # forward selection; without it, the ranking is by the boosted trees' gains


def long_search(columns: int) -> int:
    """The iterations of a search that has nothing to go on."""
    return min(_LONG_SEARCH, _ITERATIONS_PER_COLUMN * columns)


class Discovery:
    """The terms found so far, and the model of all columns that uses them."""

    def __init__(self, judge: Judge, effects: np.ndarray) -> None:
        """`effects` (d,) orders the columns that the trees do not use."""
        self.judge, self.sample, self.clock = judge, judge.sample, judge.clock
        self.effects = effects
        self.varied = np.flatnonzero(self.sample.binned.levels > 1).tolist()
        self.everything = list(range(len(effects)))
        self.terms: list[Term] = []
        self.runner_up: Term | None = None  # the best group that was not significant
        self.plain = self.model = judge.trial_of(self.everything)
        self.rounds = 0
        self.cut_short = False  # whether time ran out before the screens had ended
        self.history: list[dict[str, float]] = []
        self._all_triples = False

    def _entry(self, iteration: int, reward: float) -> dict[str, float]:
        size = len(joined(*(term.columns for term in self.terms)))
        return {"iteration": iteration, "mean_reward": reward, "score": self.model.score, "size": size}

    def _residuals(self) -> Residuals:
        return Residuals(self.sample, self.judge.residuals(self.model))

    def _promising(self) -> list[int]:
        """The columns that vary: those that the model uses most, then the rest by their own effect."""
        gains = np.sum(self.model.gains, axis=0)
        used = [f for f in top(gains, _LEADING) if gains[f] > 0]
        order = joined(self.judge.included, used, np.argsort(-self.effects, kind="stable"))
        return [f for f in order if self.effects[f] >= 0]

    def _width(self, size: int, work: float) -> int:
        """The most columns whose groups of this size can all be tried."""
        per_group = 3 ** (size - 1) * (len(self.sample.rows) / WORD + _CELL_OVERHEAD)
        return bisect_right(range(len(self.varied) + 1), work / per_group, key=lambda w: math.comb(w, size)) - 1

    def _sharpened(self, terms: list[Term]) -> list[Term]:
        """Swap each column for the look-alike with which its term explains the target itself best.

        Where the trees have half learned a group, what they leave is explained better by noisy copies of it.
        """
        members = joined(*(term.columns for term in terms))
        if not members:
            return []
        likeness = dict(zip(members, evidence.correlations(self.sample, members).T, strict=True))
        target, sharpened = Residuals(self.sample, evidence.adjusted_outputs(self.sample, [])), []
        for term in terms:
            for f in term.columns:
                others = [g for g in term.columns if g != f]
                alike = [g for g in top(likeness[f], _SWAPS, [f, *others]) if likeness[f][g] > evidence.LOOK_ALIKE]
                if alike and f not in self.judge.included:
                    term = min(
                        (target.test([*others, g]) for g in sorted([f, *alike])), key=lambda t: round(t.log_p, 6)
                    )
            sharpened.append(target.recut(term))
        return sharpened

    def consider(self, proposals: list[list[screen.Group]], residuals: Residuals | None = None) -> bool:
        """Test groups, and keep the significant ones if they also improve the held-out score."""
        residuals, new = residuals or self._residuals(), list[Term]()
        for groups in proposals:
            admitted, failed = screen.admit(residuals, groups, self.terms + new)
            new += admitted
            self.runner_up = min(filter(None, [self.runner_up, *failed]), key=lambda term: term.log_p, default=None)
        known = [term.columns for term in self.terms]
        new = [term for columns, term in {t.columns: t for t in self._sharpened(new)}.items() if columns not in known]
        if not new:
            return False
        model = self.judge.trial_of(self.everything, self.terms + new)
        if model.score - self.model.score <= self.judge.tolerance(model.score):
            return False
        self.terms, self.model = self.terms + new, model
        return True

    def _screen_once(self, reach: tuple[int, ...], every_direction: bool) -> bool:
        residuals, columns, known = self._residuals(), self._promising(), [term.columns for term in self.terms]
        reach = reach[: len(columns) - 1]
        proposals = []
        for direction in range(residuals.values.shape[1] if every_direction else 1):
            proposals += screen.propose(
                residuals, direction, columns, reach, known, self.clock, self.judge.parallel_map
            )
        self.rounds += 1
        self.cut_short |= self.clock.due() and self.rounds == 1
        return self.consider(proposals)

    def screen_learned(self) -> None:
        """Look for groups among the columns that the trees use, although they have no effect alone.

        In a narrow table the trees learn such a group roughly, and leave too little of it to be significant.
        """
        gains, bar = np.sum(self.model.gains, axis=0), 2 * math.log(len(self.effects) / ALPHA)
        columns = [f for f in top(gains, _LEADING) if gains[f] > 0 and self.effects[f] < bar]
        if len(columns) > 1 and not self.clock.due():
            target = Residuals(self.sample, evidence.adjusted_outputs(self.sample, self.judge.included))
            reach = (len(columns),) * min(2, len(columns) - 1)
            self.consider(screen.propose(target, 0, columns, reach, [], self.clock, map), target)

    def screen(self, signal: bool) -> None:
        """Screen pairs, triples and quadruples, again while that finds any. Without a `signal`, look further."""
        n, d = len(self.sample.rows), len(self.varied)
        if d < 2 or n < _LEAST_SEARCHED_ROWS:
            return
        if self.clock.due():
            self.cut_short |= not self.rounds
            return
        work = min(_WORK_PER_CELL * n * math.sqrt(d), _MOST_WORK) * min(1, n / _FULL_ROWS) ** 2
        pairs, triples, quadruples = self._width(2, work), self._width(3, work), self._width(4, work / 4)
        if d > _MOSTLY_UNTRIED * triples:
            triples, quadruples = triples // 2, quadruples // 2
        first = self._width(2, _PAIRS_FACTOR * work) if signal else _MOST_PAIRED
        self._all_triples = triples >= d
        found = self._screen_once((pairs if self.rounds else first, triples, quadruples), not signal)
        if not (found or signal) and triples < d <= self._width(3, _DEEP_WORK):
            found = self._screen_once((0, d), False)
        for _ in range(_ROUNDS - 1):
            if found and self.model.score < _SETTLED and not self.clock.due():
                found = self._screen_once((pairs, triples // 2, quadruples // 2), False)

    def _default_iterations(self, signal: bool) -> int:
        if not (signal or self.terms):
            d, power = len(self.varied), min(1, len(self.sample.rows) / _FULL_ROWS)
            return math.ceil(power * min(long_search(d), 2 ** min(d, 20)))  # no more than there are subsets
        in_reach = not self._all_triples and len(self.varied) <= _SHORT_REACH
        worthwhile = in_reach and len(self.sample.rows) >= _FULL_ROWS and self.model.score < _SETTLED
        return _SHORT_SEARCH if worthwhile else 0

    def _search_target(self) -> np.ndarray:
        """The residuals; or the classes themselves while the model explains nothing, since all then count."""
        if not self.sample.regression and self.model.score <= self.judge.tolerance(1.0):
            return self.sample.target
        return self._residuals().weighted[:, 0]

    def consider_within(self, columns: np.ndarray) -> bool:
        """Consider the best term among these columns of the user's table."""
        term = self._residuals().within(np.argsort(self.sample.columns)[columns].tolist())
        return term is not None and self.consider([[term.columns]])

    def search(
        self, state: TreeSearch, signal: bool, iterations: int | None, stages: Stages, tick: Callable[[], None]
    ) -> None:
        """Run the tree search for so many more iterations. None means until the answer is settled, or time is up."""

        def accept(columns: np.ndarray) -> bool:
            accepted = self.consider_within(columns)
            if accepted and stages.screens and self.model.score < _SETTLED:
                self.screen(True)
            return accepted

        def goal() -> int:
            if math.isfinite(self.clock.seconds):
                return sys.maxsize if self.model.score < _SETTLED else 0
            return state.iterations + self._default_iterations(signal)

        self.history = [self._entry(0, np.nan)]
        for columns in state.found:
            accept(columns)
        if not (self.varied and stages.tree_search) or (
            iterations is None and len(self.sample.rows) < _LEAST_SEARCHED_ROWS
        ):
            return
        until = goal() if iterations is None else state.iterations + iterations
        unfinished = []
        while state.iterations < until and not self.clock.due():
            ensemble = state.current(self.sample, self._promising(), self._search_target)
            columns, reward = ensemble.run_round(until - state.spent, self.clock, self.judge.parallel_map, tick)
            accepted, entry = accept(columns), self._entry(state.iterations, reward)
            if ensemble.iterations > ensemble.reviewed:  # a warm start will finish this round, and judge it anew
                unfinished = [entry]
                break
            state.history.append(entry)
            if accepted:
                state.conclude(columns)
                until = goal() if iterations is None else until
        self.history += state.history + unfinished
