"""Generalized multiple-instance problems (slides 14 and 15)."""

from dataclasses import dataclass, fields

import numpy as np

from thesis.bags.container import Bags
from thesis.common.checks import check_count, check_number

_MOST_REDRAWS = 1000  # of an instance that fell in a predicate by accident; if so many fail, there is no room outside


@dataclass(frozen=True)
class Controls:
    """The control parameters of slide 15. `alphabet`, `epsilon` and `P_m` have our values, not the thesis's."""

    m_pos: int = 60  # instances of a positive bag that lie in a predicate
    m_neg: int = 60
    M_pos: int = 100  # instances in a positive bag
    M_neg: int = 100
    P: int = 30  # predicates
    P_m: int = 20  # predicates that each negative bag misses, drawn anew for each
    d: int = 30
    alphabet: int = 15
    epsilon: float = 0.15  # a predicate's radius, in the max norm

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.type is int:
                check_count(getattr(self, field.name), field.name, least=0 if field.name == "m_neg" else 1)
        check_number(self.epsilon, "epsilon", high=0.5)  # for a predicate to fit in the cube
        for holds, message in (
            (self.m_pos >= self.P, "m_pos must be at least P, for a positive bag to cover every predicate"),
            (self.m_pos <= self.M_pos, "m_pos cannot exceed the bag's size M_pos"),
            (self.m_neg <= self.M_neg, "m_neg cannot exceed the bag's size M_neg"),
            (self.P_m <= self.P, "P_m cannot exceed the number of predicates P"),
            (self.P_m < self.P or self.m_neg == 0, "P_m must be less than P, unless m_neg is 0"),
        ):
            if not holds:
                raise ValueError(f"{message}: {self}.")

    @property
    def gamma(self) -> float:
        """Our bandwidth rule: one over the mean squared distance between two uniform instances."""
        return 6 / self.d


class Concept:
    """A random conjunction of P predicates, each a symbol and a ball, and a source of bags labelled by it."""

    def __init__(self, controls: Controls, seed: int | np.random.Generator = 0) -> None:
        self.controls, self.rng = controls, np.random.default_rng(seed)
        self.centres = self.rng.uniform(controls.epsilon, 1 - controls.epsilon, (controls.P, controls.d))
        self.symbols = self.rng.integers(controls.alphabet, size=controls.P)

    def sample(self, count: int) -> tuple[Bags, np.ndarray]:
        """`count` bags, positive and negative in turn, and their labels (+1, -1)."""
        c, rng, y = self.controls, self.rng, np.resize([1, -1], count)
        sizes = np.where(y > 0, c.M_pos, c.M_neg)
        start, owner = np.r_[0, np.cumsum(sizes)], np.repeat(np.arange(count), sizes)
        # A bag takes the predicates that it keeps once each, then at random; its other instances take none.
        order = rng.permuted(np.tile(np.arange(c.P), (count, 1)), axis=1)
        kept = np.where(y > 0, c.P, c.P - c.P_m)
        missed = np.argsort(order, axis=1) >= kept[:, None]
        place = np.arange(start[-1]) - start[owner]
        free = place >= np.where(y > 0, c.m_pos, c.m_neg)[owner]
        pick = np.where(place < kept[owner], place, rng.integers(np.maximum(kept, 1)[owner]))
        predicate = order[owner, pick]
        z, symbol = self._draw(predicate, free)
        redo = np.arange(len(z))
        for _ in range(_MOST_REDRAWS):
            rows, inside = self._memberships(z, symbol, redo)
            redo = np.unique(rows[free[rows] | missed[owner[rows], inside]])
            if len(redo) == 0:
                return Bags(z, symbol, start), y
            z[redo], symbol[redo] = self._draw(predicate[redo], free[redo])
        raise ValueError(f"epsilon is too large: the predicates leave no room outside them: {c}.")

    def _draw(self, predicate: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        c = self.controls
        corners = np.vstack([self.centres - c.epsilon, np.zeros(c.d)])
        z = self.rng.random((len(free), c.d))
        z *= np.where(free, 1, 2 * c.epsilon)[:, None]
        z += corners[np.where(free, c.P, predicate)]
        return z, np.where(free, self.rng.integers(c.alphabet, size=len(free)), self.symbols[predicate])

    def _memberships(self, z: np.ndarray, symbol: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (instance, predicate) pairs where one of these instances lies in the predicate."""
        index, predicates = np.nonzero(symbol[rows, None] == self.symbols)
        rows = rows[index]
        for axes in (slice(0, 2), slice(2, None)):  # two axes rule out most pairs cheaply
            inside = (np.abs(z[rows, axes] - self.centres[predicates, axes]) <= self.controls.epsilon).all(axis=1)
            rows, predicates = rows[inside], predicates[inside]
        return rows, predicates
