"""The order parameter of FUSE: whether D-FUSE^R will rank some columns first, told without a search.

`rises.py` measures a table, and the formula here weighs what it found against the iterations.
notebooks/18_where_fuse_fails.ipynb derives the formula, and tests it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from thesis.common.checks import check_count
from thesis.evaluation import rises
from thesis.fuse.parameters import make_parameters
from thesis.fuse.reward import training_set


class Constants(NamedTuple):
    """Fitted to searches on the shaping concepts, by `studies/recovery/fitting.py`."""

    evidence: float  # a: the weight of the first condition
    notice: float  # b: the weight of the second
    accident: float  # u: the spread of g-RAVE that is due to the sample of rows
    noise: float  # v: its spread that is due to the few rewards of each column
    passengers: float  # c: the weight of the fourth condition
    deterrence: float  # λ: how quickly harm to the reward keeps passengers out


FITTED = Constants(evidence=0.066, notice=0.62, accident=28.0, noise=4.3, passengers=3.4, deterrence=8.5)
_DEEP = 5000  # iterations from which the tree is deep enough to carry more passengers
_DEEPEST = 64_000  # the longest searches that shaped the formula. Passengers are taken to gain no more after that
_MANY = 30  # other columns beyond which more of them add few passengers


class Terms(NamedTuple):
    """What each condition lacks. The largest says why a search fails."""

    evidence: float  # too few subsets show the rise of a relevant column
    notice: float  # too many other columns have a larger g-RAVE, so the tree does not try the relevant one
    rival: float  # another column is worth as much as a relevant one
    passengers: float  # harmless columns ride along in the tree's best subsets, and share their rewards


class Problem(NamedTuple):
    """What was measured on one table, at one q. It serves for any number of iterations."""

    columns: int  # d
    relevant: int  # k
    rows: float  # n: as many as two equal classes would need, for the same precision
    rivalry: float  # w' / w
    loss: float  # l
    harm: float  # g
    steps: list[rises.Step]

    def terms(self, iterations: int, constants: Constants = FITTED) -> Terms:
        evidence = notice = 0.0
        for step in self.steps:
            evidence += (self.columns / step.size) ** (1 / 3) / math.sqrt(iterations * step.squares)
            accident = constants.accident / (self.rows * math.sqrt(step.size))
            noise = constants.noise / (iterations * step.trials)
            z = step.rise / math.sqrt(step.variance * (accident + noise))
            crowd = self.relevant * self.columns * step.size / math.sqrt(iterations)
            notice += crowd ** (1 / 3) * math.exp(min(-z, 100))
        passengers = constants.passengers * self._passengers(iterations) * math.exp(-constants.deterrence * self.harm)
        return Terms(constants.evidence * evidence, constants.notice * notice, self.rivalry**2, passengers)

    def _passengers(self, iterations: int) -> float:
        """How far passengers would outrank a relevant column, if they did no harm."""
        others = self.columns - self.relevant
        drag = (self.relevant - 1) * self.loss**2 / self.steps[-1].size
        return drag * others / (others + _MANY) * (1 + min(iterations, _DEEPEST) / _DEEP)

    def order_parameter(self, iterations: int, constants: Constants = FITTED) -> float:
        return 1 / sum(self.terms(iterations, constants)) ** 2


def _checked(relevant: ArrayLike, columns: int) -> list[int]:
    given = np.array(sorted(relevant)) if isinstance(relevant, set | frozenset) else np.asarray(relevant)
    if given.ndim != 1 or given.size == 0 or given.dtype.kind not in "iu":
        raise ValueError(
            "relevant must list the indices of one or more columns. "
            "np.flatnonzero gives those of a mask, and X.columns.get_indexer those of names."
        )
    if given.min() < 0 or given.max() >= columns or len(set(given)) < len(given):
        raise ValueError(f"relevant must hold different indices from 0 to {columns - 1}, not {given.tolist()}.")
    if len(given) == columns:
        raise ValueError("relevant holds every column, so any ranking has them first.")
    return sorted(given.tolist())


def measure(X: ArrayLike, y: ArrayLike, relevant: ArrayLike, q: float) -> Problem:
    data, q = training_set(X, y), make_parameters(q=q).q
    rewards = rises.Rewards(data, _checked(relevant, len(data.points.first) - 1), q)
    rows = float(4 * len(data.label) * data.label.var())
    measured = rises.rivalry(rewards), rises.loss(rewards), rises.harm(rewards, np.asarray(X, float))
    return Problem(rewards.columns, len(rewards.relevant), rows, *measured, rises.steps(rewards))


def order_parameter(X: ArrayLike, y: ArrayLike, relevant: ArrayLike, *, iterations: int, q: float) -> float:
    """A positive number. Above 1, D-FUSEᴿ is expected to rank the columns `relevant` first; below 1, it is not.

    It runs no search, and the same arguments give the same number. But it rests on random draws of the reward, so
    another order of the rows or classes can move it by a factor of up to about two. It is for the published D-FUSE,
    with every constant but q at its default. Within a factor of about three of 1, either outcome is common. It was
    tested with up to five relevant columns, q from 0.9 to 0.999, and 1,000 to 64,000 iterations. It takes about a
    second, which is longer than a short search, and minutes if hundreds of columns are relevant.

    Parameters
    ----------
    X : array of numbers, with a row for each example
    y : array of two classes
    relevant : list of int
        The indices of the columns that should lead the ranking, in any order.
    iterations : int
    q : float
        The random phase stops with probability `1 - q**size`, where `size` is that of its subset so far.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 300))
    >>> y = X[:, 0] * X[:, 1] > 0
    >>> [order_parameter(X, y, [0, 1], iterations=count, q=0.99) > 1 for count in (500, 50_000)]
    [False, True]
    """
    iterations = check_count(iterations, "iterations")
    return measure(X, y, relevant, q).order_parameter(iterations)
