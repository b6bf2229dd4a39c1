"""Orders of the columns from training rows alone: by the trees' gains, and by forward selection."""

from typing import NamedTuple

import numpy as np

from thesis.selection.folds import Fold
from thesis.selection.neighbour_votes import vote
from thesis.selection.ordering import in_turns, joined, top
from thesis.selection.terms import Term

_POOL = 400  # columns, by their own effect, among which forward selection chooses
_WIDE_POOL = 1000  # for the final order of a table of few rows, where that costs little
_FEW_ROWS = 300
_POOL_ROWS = 2000  # which give a correlation to about 0.02
_FORWARD_STEPS = 64  # beyond these, the order hardly matters to any model
_NEIGHBOUR_STEPS = 14  # in more columns, one more hardly changes who the neighbours are
_CANDIDATES = 5  # from each source, at each of those steps
_VOTERS, _VOTED_ON = 640, 320  # rows; a step costs their product. The final order gets three times as many of each
_FAR = 1e4  # a squared distance at which a row has no vote, and its weight does not yet underflow
_COPY = 0.9995  # the correlation of one column with another in other units
_ALMOST_COPY = 0.98  # one at which a column is not proposed beside the other
_ALMOST_COPY_DELAY = 12  # places that a near copy goes back, beyond doubling its rank: out of the first ten
_RIDGE_ROWS = 15  # the penalty, in rows. On the development tables, 10 was best for 10 columns, and 40 for 50
_LEAST_RIDGE = 0.03  # of a column's variance, so that near copies cannot fit noise by their difference
_ROWS_FOR_TREES = 300  # for each output. With more, the trees' gains order the later columns better than the ridge
_FLOOR = 0.05  # added to the unexplained share, whose logarithm would otherwise magnify noise near 0


class Orders(NamedTuple):
    """Orders of all the columns. Each begins with the included ones."""

    by_gain: np.ndarray
    forward: np.ndarray
    backward: np.ndarray  # where there are terms, the head of `forward` as backward elimination orders it


class _Ridge:
    """Forward selection for ridge regression, by a pivoted Cholesky factorisation. Columns go by place in the pool.

    With few rows the ridge is large, and a column's own effect counts for most. With many, only what it adds.
    """

    def __init__(self, codes: np.ndarray, outputs: np.ndarray, weight: np.ndarray) -> None:
        total = weight.sum()
        codes = codes - np.rint(codes @ weight / total)[:, None]  # whole numbers, whose products are exact
        products = codes * weight @ codes.T
        lengths = np.sqrt(products.diagonal() + 1)
        self.correlations = products / np.outer(lengths, lengths)
        contrasts = np.rint((outputs - np.average(outputs, axis=0, weights=weight)) * 1024)
        self.left = codes @ (contrasts * weight[:, None]) / lengths[:, None]
        self.variance = np.full(len(codes), 1 + _LEAST_RIDGE + _RIDGE_ROWS / len(weight))
        self.factors = np.zeros((0, len(codes)))
        self.likeness = np.zeros(len(codes))  # each column's largest correlation with a chosen one

    def gains(self) -> np.ndarray:
        return np.where(self.likeness < _COPY, (self.left**2).sum(axis=1) / self.variance, -1.0)

    def add(self, place: int) -> None:
        correlations, pivot = self.correlations[place], np.sqrt(self.variance[place])
        factor = (correlations - np.einsum("k,kf->f", self.factors[:, place], self.factors)) / pivot
        self.left -= np.outer(factor, self.left[place] / pivot)
        self.variance = np.maximum(self.variance - factor**2, _LEAST_RIDGE)
        self.factors = np.vstack([self.factors, factor])
        self.likeness = np.maximum(self.likeness, np.abs(correlations))
        self.likeness[place] = 1.0


class _Neighbours:
    """Forward selection by how well nearby rows predict each other's target. Columns go by place in the pool."""

    def __init__(self, fold: Fold, rows: np.ndarray, codes: np.ndarray, voted_on: int) -> None:
        """`rows` are places among the fold's training rows, with the classes in turns, and `codes` their columns."""
        sample, count = fold.sample, min(len(rows), voted_on)
        values = codes - codes.mean(axis=1, keepdims=True)
        self.values = (values / np.maximum(values.std(axis=1, keepdims=True), 1.0)).clip(-5, 5).astype(np.float32)
        label, outputs = sample.label[fold.train], fold.outputs[rows]

        def weights(some: np.ndarray) -> np.ndarray:
            """Each row stands for those of its class that were left out."""
            return fold.weight[some] * np.bincount(label)[label[some]] / np.bincount(label[some])[label[some]]

        self.weight = (weights(rows) / fold.weight.mean()).astype(np.float32)
        self.output = outputs.argmax(axis=1)
        self.value = (outputs.max(axis=1) * self.weight).astype(np.float32)
        self.share = weights(rows[:count]) / weights(rows[:count]).sum()
        self.truth = outputs[:count].T - np.average(outputs[:count], axis=0, weights=self.share)[:, None]
        self.mean = np.average(outputs, axis=0, weights=self.weight)[:, None]
        unit = rows if sample.groups is None else sample.groups[fold.train[rows]]
        self.distances = np.where(unit[:, None] == unit[:count], _FAR, 0).astype(np.float32)
        self.effective_rows = 1 / (self.share**2).sum()

    def nats(self, places: list[int], sign: int = 1) -> np.ndarray:
        """What the neighbours would save in describing the target, were each candidate added or (-1) dropped."""
        votes = np.zeros((len(places), *self.truth.shape), np.float32)
        totals = np.zeros((len(places), len(self.share)), np.float32)
        vote(self.distances, self.values[places], np.float32(sign), self.output, self.value, self.weight, votes, totals)
        change = votes / np.maximum(totals, 1e-37)[:, None] - self.mean
        product = np.maximum(np.einsum("kci,ci->k", change, self.truth * self.share), 0)
        spread = np.einsum("kci,kci,i->k", change, change, self.share) * (self.truth**2 * self.share).sum()
        return -self.effective_rows / 2 * np.log(1 + _FLOOR - product**2 / np.maximum(spread, 1e-12))

    def add(self, place: int, sign: int = 1) -> None:
        values = self.values[place]
        gaps = values[:, None] - values[: len(self.share)]
        self.distances += np.float32(sign) * gaps * gaps

    def eliminate(self, places: list[int]) -> list[int]:
        """Order columns that have all been added, by dropping the least useful again and again."""
        places, dropped = list(places), list[int]()
        while len(places) > 1:
            dropped.append(places.pop(-1 - int(self.nats(places[::-1], -1).argmax())))
            self.add(dropped[-1], -1)
        return places + dropped[::-1]


def _copies_later(order: list[int], ridge: _Ridge, fixed: int) -> tuple[list[int], list[int]]:
    """Move near copies of an earlier column back, and set exact copies apart. The first `fixed` stay in place."""
    likeness, places, copies = np.zeros(len(ridge.left)), {}, []
    for position, place in enumerate(order):
        if position >= fixed and likeness[place] >= _COPY:
            copies.append(place)
            continue
        places[place] = (
            2 * position + _ALMOST_COPY_DELAY if position >= fixed and likeness[place] >= _ALMOST_COPY else position
        )
        if position < _FORWARD_STEPS:
            likeness = np.maximum(likeness, np.abs(ridge.correlations[place]))
    return sorted(places, key=places.__getitem__), copies


def rank(
    fold: Fold, gains: np.ndarray, effects: np.ndarray, included: list[int], terms: list[Term], go_forward: bool
) -> Orders:
    """Order all columns, given the trees' `gains` and each column's own effect in the fold's training rows."""
    final, n = not len(fold.test), len(fold.train)
    width, effort = _WIDE_POOL if final and n < _FEW_ROWS else _POOL, 3 if final else 1
    gainful = joined(included, [f for f in top(gains, _POOL // 4) if gains[f] > 0])
    pool = joined(gainful, [f for f in top(effects, width) if effects[f] >= 0]) or [0]
    rows = in_turns(fold.sample.label[fold.train])[: effort * _VOTERS]
    codes = fold.codes(pool)
    some = slice(_POOL_ROWS)
    ridge = _Ridge(codes[:, some], fold.outputs[some], fold.weight[some].astype(float))
    neighbours = _Neighbours(fold, rows, codes[:, rows], effort * _VOTED_ON)
    by_gain, copies = _copies_later(list(range(len(gainful))), ridge, len(included))

    together = [[pool.index(f) for f in term.columns] for term in terms if set(term.columns) <= set(pool)]
    forward: list[int] = []
    waiting = list(range(len(included)))  # places that come next, whatever they gain
    for step in range(min(len(pool), len(included) + _FORWARD_STEPS) if go_forward else 0):
        linear = ridge.gains()
        from_trees = [place for place in by_gain if ridge.likeness[place] < _ALMOST_COPY][:_CANDIDATES]
        from_ridge = [place for place in top(linear, _CANDIDATES) if linear[place] >= 0]
        if not waiting:  # one column of a term gains nothing, so the trees' word is taken for all of them
            group = next((group for group in together if from_trees and from_trees[0] in group), [])
            waiting = [place for place in joined(from_trees[:1], group) if group and place not in forward]
        if waiting:
            place = waiting.pop(0)
        elif not from_ridge:
            break
        elif step < _NEIGHBOUR_STEPS:
            candidates = joined(from_trees, from_ridge)
            positions = [min(s.index(p) for s in (from_trees, from_ridge) if p in s) for p in candidates]
            # A candidate pays, in nats, for how far down its list it stands.
            place = candidates[int(np.argmax(neighbours.nats(candidates) - np.log1p(positions)))]
        else:
            place = from_trees[0] if from_trees and n >= _ROWS_FOR_TREES * fold.outputs.shape[1] else from_ridge[0]
        if step < _NEIGHBOUR_STEPS:
            neighbours.add(place)
        ridge.add(place)
        forward.append(place)

    in_pool = np.array(pool)
    copies = [place for place in np.flatnonzero(ridge.likeness >= _COPY).tolist() if place not in forward]
    late = np.where(effects < 0, 2, 0)
    late[in_pool[copies]] = 1
    rest = np.lexsort((-effects, late))
    head = neighbours.eliminate(forward[len(included) : _NEIGHBOUR_STEPS]) if terms else []
    orders = by_gain, joined(forward, by_gain), joined(forward[: len(included)], head, forward, by_gain)
    return Orders(*(_followed_by(in_pool[order], rest) for order in orders))


def _followed_by(first: np.ndarray, everything: np.ndarray) -> np.ndarray:
    return np.r_[first, everything[~np.isin(everything, first)]]
