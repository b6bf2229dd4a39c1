"""A choice among a few readings of the training bags, by cross-validation on those bags."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

_FOLDS = 5
_MOST_BAGS = 1000  # that take part, which bounds the cost of the choice

Option = TypeVar("Option")


def sample_and_folds(strata: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The numbers of the bags that take part, and for each fold a mask of those of them that it holds out.

    The bags are dealt in the order of their `strata`, which are classes or targets. A fold that would leave a single
    stratum to learn from is left out.
    """
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    dealt = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_BAGS)).round().astype(int)]
    sample = np.sort(dealt)
    fold = np.argsort(dealt) % _FOLDS
    folds = [fold == number for number in np.unique(fold)]
    return sample, [is_held for is_held in folds if len(np.unique(strata[sample[~is_held]])) > 1]


def losses(
    fit: Callable[[np.ndarray, np.ndarray], None],
    loss: Callable[[np.ndarray, np.ndarray], np.ndarray],
    gram: np.ndarray,
    y: np.ndarray,
    folds: list[np.ndarray],
) -> np.ndarray:
    """The `loss` of each held-out bag, after a `fit` to the others."""
    found = []
    for is_held in folds:
        fit(gram[np.ix_(~is_held, ~is_held)], y[~is_held])
        found.append(loss(gram[np.ix_(is_held, ~is_held)], y[is_held]))
    return np.concatenate(found)


def best(options: Sequence[Option], losses_of: Callable[[Option], np.ndarray]) -> Option:
    """The first option, unless a later one beats the best so far by more than a standard error."""
    chosen, least = options[0], losses_of(options[0])
    for option in options[1:]:
        tried = losses_of(option)
        gains = least - tried
        if gains.mean() > gains.std() / np.sqrt(len(gains)):
            chosen, least = option, tried
    return chosen
