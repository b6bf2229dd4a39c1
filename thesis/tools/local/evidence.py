"""Which columns go with what a subset leaves unexplained in a region. No other is worth paying for."""

import numpy as np

from thesis.tools.core import significance
from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import TINY
from thesis.tools.core.scoring import BoostedCV
from thesis.tools.local.cuts import held_out_level_means

_PRIOR_ROWS = 2  # without an effect, added to a third, so that a few rows cannot agree by chance and seem exact
_FALSE_ALARMS = 0.1  # the chance that any column passes, if all are noise


def columns_with_evidence(cv: BoostedCV, subset: list[int]) -> list[int]:
    """The columns that say more of the target than the `subset` does in a region's rows, the clearest first."""
    candidates = np.setdiff1d(range(len(cv.dataset.columns)), subset).tolist()
    residuals = _residuals(cv, subset)
    log_p_values = np.array([_log_p_value(cv.dataset, column, residuals) for column in candidates])
    bar = np.log(_FALSE_ALARMS / max(len(candidates), 1))
    return [candidates[place] for place in np.argsort(log_p_values, kind="stable") if log_p_values[place] < bar]


def _residuals(cv: BoostedCV, subset: list[int]) -> np.ndarray:
    """What a subset leaves of each held-out row's outputs, weighted and centred."""
    weight = cv.dataset.weight[:, None]
    residuals = cv.residuals(cv.score_columns(subset))
    return weight * (residuals - np.average(residuals, axis=0, weights=cv.dataset.weight))


def _log_p_value(dataset: Dataset, column: int, residuals: np.ndarray) -> float:
    """A category is tested by its levels' means, and any other column by the third of its rows that stands out most."""
    rows = np.arange(len(residuals))
    if column in dataset.categories:
        guess = held_out_level_means(dataset, column, residuals)
        return float(np.log(significance.p_value(dataset, guess, residuals, rows) + TINY))

    third = dataset.binned.tertiles[column, dataset.binned.bins[column]]
    thirds = np.flatnonzero(np.bincount(third))
    members = third[:, None] == (thirds if len(thirds) > 2 else thirds[:1])  # of two, each mirrors the other
    guesses = members - members.mean(axis=0)
    sums = guesses.T @ residuals
    counts = np.minimum(members.sum(axis=0), (~members).sum(axis=0))
    squares = significance.squared_z_scores(
        sums,
        observed_variance=guesses.T**2 @ residuals**2 - sums**2 / (counts[:, None] + _PRIOR_ROWS),
        if_independent=np.outer(guesses.var(axis=0), (residuals**2).sum(axis=0)),
    )
    best_third, output = np.unravel_index(squares.argmax(), squares.shape)
    inflation = dataset.inflation(guesses[:, [best_third]] * residuals[:, [output]], rows)
    return float(significance.log_tail(squares.max() / inflation, 1) + np.log(squares.size))
