"""From promising subsets to a polished one, a ranking, a size, and a verdict on chance."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from thesis.selection.scorer import Score, Scorer, Subset

_HEATS = ((256, 6), (768, 3))  # rows on which candidates are scored, and how many go on
_PROPOSALS = 6  # additions tried from each source: as many as survive the first heat
_BEYOND = 3  # sizes scored past the best subset, to show that the curve has flattened
_LEAST_RANKED = 20  # features ranked by careful scores: those that the ranking's plot shows
_EVIDENT = 2  # standard errors: the usual 5% level
_LARGEST = 40  # features that polishing may keep, and sizes that are scored one by one
_FLOOR = 0.05  # added to the unexplained share, whose logarithm would otherwise magnify noise near 0
_ODDS = 3.0  # nats by which a subset must beat what trying all subsets of its size gives by chance


class Outcome(NamedTuple):
    order: np.ndarray  # all features, best first
    evidence: np.ndarray  # (d,) z-scores
    by_size: dict[int, Score]  # of the first features in that order
    size: int  # the smallest within half a standard error of the best
    beats_chance: bool


def top(values: np.ndarray, count: int, without: Iterable[int] = ()) -> list[int]:
    skip = set(without)
    wanted = min(count + len(skip), len(values))
    some = np.flatnonzero(values >= np.partition(values, -wanted)[-wanted])
    return [f for f in some[np.argsort(-values[some], kind="stable")][:wanted].tolist() if f not in skip][:count]


def subset_of(features: Iterable[int]) -> Subset:
    return tuple(sorted(set(map(int, features))))


class Refiner:
    """Local search on careful scores. Every loop ends early once `hurry()` is true."""

    def __init__(self, scorer: Scorer, prior: np.ndarray, hurry: Callable[[], bool], racing: bool) -> None:
        self.scorer, self.prior, self.hurry, self.racing = scorer, prior, hurry, racing
        additive = scorer.data.additive
        self.forced = subset_of(scorer.data.guide.forced)
        # A feature pays for its name: little if the prior ranks it first, ln d if last. With few rows, that
        # keeps out the columns that fit by luck.
        # Boosting's features take the first ranks, which moves the others back by half their number on average.
        rank = np.argsort(np.argsort(-prior, kind="stable")) + len(additive) / 2
        rank[additive] = np.minimum(rank[additive], np.arange(len(additive)))
        self.cost = np.log(2.0 + rank)

    def merits(self, subsets: list[Subset], *rows: int) -> np.ndarray:
        """The nats that each subset saves in describing the target, less the cost of its features."""
        half = self.scorer.data.effective_rows / 4  # neighbours come in pairs, so rows count half
        return np.array([
            round(-half * math.log(1 + _FLOOR - score.explained) - sum(self.cost[f] for f in subset), 6)
            for subset, score in zip(subsets, self.scorer.scores(subsets, *rows), strict=True)
        ])  # fmt: skip

    def best(self, subsets: list[Subset]) -> Subset:
        """Race: all run on a few rows, and only the finalists on all of them."""
        subsets = list(dict.fromkeys(subsets))
        for rows, places in _HEATS:
            if self.racing and len(subsets) > places and self.scorer.rows > 2 * rows:
                subsets = [subsets[i] for i in top(self.merits(subsets, rows), places)]
        return subsets[int(np.argmax(self.merits(subsets)))]

    def better(self, old: Subset, new: Subset) -> Subset:
        merits = self.merits([old, new])
        return new if merits[1] > merits[0] else old

    def _smaller(self, subset: Subset) -> list[Subset]:
        return [tuple(g for g in subset if g != f) for f in subset if f not in self.forced and len(subset) > 1]

    def polish(self, subset: Subset) -> Subset:
        """Drop, add or swap one feature at a time, while that helps."""
        while not self.hurry():
            smaller = self._smaller(subset)
            core = self.best(smaller) if smaller else subset
            moved = self.better(subset, core)
            for base in (subset, core):
                if moved == subset and len(base) < min(_LARGEST, len(self.prior)) and not self.hurry():
                    proposals = top(self.scorer.gains(base), _PROPOSALS, base) + top(-self.cost, _PROPOSALS, base)
                    moved = self.better(subset, self.best([subset_of((*base, f)) for f in proposals]))
            if moved == subset:
                break
            subset = moved
        return subset

    def outcome(self, leader: Subset, wanted: int) -> Outcome:
        """Rank the leader's features by backward elimination, then those that best extend it, then the rest."""
        data, d = self.scorer.data, len(self.prior)
        evidence = self.prior
        for base in [leader, *self._smaller(leader)]:  # given the others, a member and its copies stand out
            if not self.hurry():
                evidence = np.maximum(evidence, self.scorer.gains(base))
        evidence = np.where(data.guide.cap > 0, np.maximum(evidence, 0), -1.0)
        rest, order = leader, list[int]()
        while (smaller := self._smaller(rest)) and not self.hurry():
            kept = self.best(smaller)
            order, rest = [*(set(rest) - set(kept)), *order], kept
        order = sorted(rest, key=lambda f: (f not in self.forced, -evidence[f])) + order
        reach = min(d, max(len(leader) + _BEYOND, min(max(wanted, _LEAST_RANKED), _LARGEST)))
        pool = [f for f in top(evidence, _LARGEST, order) if evidence[f] > math.sqrt(2 * math.log(d))]
        pool = sorted({*pool, *data.additive} - set(order), key=lambda f: (self.cost[f], f))
        while pool and len(order) < reach and not self.hurry():
            (added,) = set(self.best([subset_of([*order, f]) for f in pool[: 2 * _PROPOSALS]])) - set(order)
            order.append(added)
            pool.remove(added)
        order += top(evidence, d, order)
        evidence = np.maximum(evidence, 0)

        least = max(1, len(self.forced))
        sizes = sorted({*range(least, (len(leader) if self.hurry() else reach) + 1), max(wanted, least)})
        by_size = dict(zip(sizes, self.scorer.scores([subset_of(order[:s]) for s in sizes]), strict=True))
        last = len(leader)  # a last feature with no evidence, or a mere copy, may be there by luck: it must do more
        while last > least and (
            evidence[order[last - 1]] < _EVIDENT or self._is_copy(order[last - 1], order[: last - 1])
        ):
            if by_size[last].explained - by_size[last - 1].explained > _EVIDENT * by_size[last].error:
                break
            last -= 1
        best = by_size[last]
        size = min(s for s in sizes if by_size[s].explained >= best.explained - best.error / 2)
        alone = data.effect.max() > norm.isf(0.005 / d)
        together = any(self._surprise(s, by_size[s]) > _ODDS for s in sizes if s <= len(leader))
        return Outcome(np.array(order), evidence, by_size, size, bool(alone or together))

    def _is_copy(self, feature: int, others: list[int]) -> bool:
        """Whether it is another of them in other units, or negated. It then only doubles that one's weight."""
        points = self.scorer.data.problem.points
        own, *rest = (points.columns[points.first[f] : points.first[f + 1]] for f in (feature, *others))
        return any(x.shape == own.shape and min(abs(x - own).max(), abs(x + own).max()) <= 1 for x in rest)

    def _surprise(self, size: int, score: Score) -> float:
        """Without signal, the correlation has a variance of about 2 / rows, since neighbours come in pairs."""
        nats = -self.scorer.data.effective_rows / 4 * math.log(max(1 - score.explained, 1e-3))
        return nats - math.log(math.comb(len(self.prior) - len(self.forced), size - len(self.forced)))
