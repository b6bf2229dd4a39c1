"""How strongly each column bears on the target, alone and beside others, and which can be claimed at a given rate."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.fold import Fold, means_by, sums_by
from thesis.tools.core.ordering import joined, top
from thesis.tools.core.scoring import BoostedCV, CVResult
from thesis.tools.core.significance import LEVEL, whitened
from thesis.tools.core.terms import Term
from thesis.tools.selection.additive import Additive
from thesis.tools.selection.ranking.claims import Stepwise, has_few_groups, partners, with_effects

LOOK_ALIKE = 0.7  # a correlation at which two columns share half of their variance
NEAR_COPY = 0.9  # a correlation at which either column serves as well as the other
_LEADERS = 12  # of the order, among which a column may matter only beside another
_TESTED = 5  # columns with the largest effects, which say early whether there is any signal
_OUTPUTS_AT_ONCE = 64  # that share one pass over the table
_CELLS, _LEAST_POOL = 2_000_000, 256  # of the best columns, whose every shape is tested. The others only get a line
_ECHOED, _ROWS_PER_ECHO = 16, 20  # claimed columns, whose copies and mixtures share their evidence
_SEVERAL = 2  # columns that stand out. One does so by luck in a table of twenty
_CLEAR, _LIKELY = 0.01, 0.05  # the chances that noise passes for clear signal, and for any signal


def own_effects(dataset: Dataset, folds: list[Fold], outputs: np.ndarray) -> list[np.ndarray]:
    """For each fold, (d,) what each column explains alone of `outputs` in the training rows; -1 for a constant.

    A line is fitted to numbers, and a mean to each level of a category. Noise gets 1 on average.
    """
    effects: list[np.ndarray] = []
    together = max(1, _OUTPUTS_AT_ONCE // outputs.shape[1])
    for start in range(0, len(folds), together):
        some = folds[start : start + together]
        contrasts = np.zeros((len(outputs), len(some), outputs.shape[1]))
        for k, fold in enumerate(some):
            own = outputs[fold.train]
            own = (own - np.average(own, axis=0, weights=fold.weight)) * fold.weight[:, None]
            own -= own.mean(axis=0)
            contrasts[fold.train, k] = own / np.sqrt(max((own**2).sum(), 1e-300))
        products = dataset.linear_effects(contrasts.reshape(len(contrasts), -1))
        squares = (products**2).reshape(len(products), len(some), -1).sum(axis=2)
        for k, fold in enumerate(some):
            effect = squares[:, k].copy()
            for f, level in dataset.categories.items():
                counts = np.bincount(level[fold.train])
                sums = sums_by(level[fold.train], contrasts[fold.train, k], len(counts))
                explained = ((sums**2).sum(axis=1) / np.maximum(counts, 1)).sum() * len(fold.train)
                degrees = max(int(np.count_nonzero(counts)) - 1, 1)
                effect[f] = max(0.0, np.sqrt(explained) - np.sqrt(degrees) + 1) ** 2
            effect[dataset.binned.levels < 2] = -1.0
            effects.append(effect)
    return effects


def _alone(dataset: Dataset, given: list[np.ndarray], columns: list[int]) -> np.ndarray:
    """Each column's log p-value, adjusted for the `given` effects only."""
    ways = {False, has_few_groups(dataset)}
    found = [Additive(dataset, dataset.outputs, given, within).test_columns(columns) for within in ways]
    return np.min(found, axis=0) + math.log(len(ways))


def shows_signal(cv: BoostedCV, model: CVResult, effects: np.ndarray, given: list[np.ndarray]) -> bool:
    """Whether a `model` that saw no held-out row beats the included columns, or one column does on its own."""
    if given:
        baseline, bar = cv.score_columns(cv.included), -special.ndtri(LEVEL)
        if model.score - baseline.score > max(bar * cv.standard_error(model, baseline), cv.tolerance(1.0)):
            return True
    elif cv.p_value(model.predictions) < LEVEL:
        return True
    return bool(_alone(cv.dataset, given, top(effects, _TESTED)).min() < math.log(LEVEL / len(effects)))


class Evidence(NamedTuple):
    log_p: np.ndarray  # (d,) that a column matters neither alone nor beside others
    claimed: list[int]  # the columns that each add to the others, at the false discovery rate

    @property
    def z_scores(self) -> np.ndarray:
        return np.abs(special.ndtri_exp(self.log_p - math.log(2)))

    @property
    def is_clear(self) -> np.ndarray:
        return self.log_p < math.log(_CLEAR / len(self.log_p))

    @property
    def may_matter(self) -> np.ndarray:
        """The clear columns; and if several of the rest stand out, all those whose p-values crowd towards 0."""
        rest = np.sort(np.exp(self.log_p[~self.is_clear]))
        if np.sum(stats.false_discovery_control(rest) < _LIKELY) < _SEVERAL:
            return self.is_clear
        return np.exp(self.log_p) <= rest[np.argmax(np.arange(len(rest)) / len(rest) - rest)]


def weigh(
    dataset: Dataset,
    included: list[int],
    given: list[np.ndarray],
    terms: Sequence[Term],
    order: np.ndarray,
    rate: float,
    most: Callable[[], int],
) -> Evidence:
    """Test each column alone, and claim at most `most()` in turn, by Benjamini and Hochberg's bars for the `rate`.

    Every p-value is for a column named in advance, and the bars count all columns. So it does no harm that `order`,
    which saw the target, chooses where to look hardest.
    """
    (d, n), given = dataset.binned.bins.shape, list(given)  # the included columns' effects, which the terms' will join
    best, rest = np.split(order, [max(_LEAST_POOL, _CELLS // n)])
    log_p, plain = np.zeros(d), Additive(dataset, dataset.outputs, given)
    log_p[best] = _alone(dataset, given, best.tolist())
    for block in np.array_split(rest, 1 + len(rest) * n // _CELLS) if len(rest) else []:
        log_p[block] = plain.test(dataset.codes(block.tolist()).astype(float)[:, None]) + math.log(2)
    log_p[included] = _alone(dataset, [], included)

    together: dict[int, float] = {}  # a significant group's columns pass Bonferroni's bar of 5%
    for term in [*terms, *partners(dataset, [f for f in order[:_LEADERS].tolist() if dataset.binned.levels[f] > 1])]:
        given.append(means_by(term.cells, dataset.outputs, np.ones(n)).T)
        for f in sorted(set(term.columns) - set(included)):
            given = given if f in together else with_effects(dataset, given, f)
            together[f] = min(together.get(f, 0), term.log_p + math.log(_LIKELY / LEVEL / 2 / d))
    pool = [f for f in joined(order[: _LEAST_POOL // 2], top(-log_p, _LEAST_POOL)) if f not in [*included, *together]]
    stepwise = Stepwise(dataset, given, lambda k: math.log(rate * max(k + len(together), 1) / d))
    claims = together | stepwise.run(pool, most)

    claimed = sorted(claims, key=claims.__getitem__)
    log_p[claimed] = np.minimum(log_p[claimed], [claims[f] for f in claimed])
    if echoed := [f for f in claimed if f not in dataset.categories][: np.clip(n // _ROWS_PER_ECHO, 1, _ECHOED)]:
        x = dataset.codes(echoed).astype(float)
        shares = dataset.linear_effects(whitened(x - x.mean(axis=1, keepdims=True))[0].T) ** 2 / n
        shared = shares.sum(axis=1).clip(max=1)  # of each column's variance, by those
        log_p = np.minimum(log_p, (shared > LOOK_ALIKE**2 + len(echoed) / n) * shared * (shares @ log_p[echoed]))
    return Evidence(np.minimum(log_p + math.log(2), 0), claimed)


def correlations(dataset: Dataset, columns: list[int]) -> np.ndarray:
    """(columns, columns) the absolute correlation of each with each. A category has none."""
    x = dataset.codes(columns).astype(float)
    x -= x.mean(axis=1, keepdims=True)
    x /= np.linalg.norm(x, axis=1, keepdims=True) + 1e-9
    return np.abs(x @ x.T).round(9)
