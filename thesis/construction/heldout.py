"""Held-out rows decide: how many terms to keep, and whether the search does better than chance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats

from thesis.construction.boosting import TermSum
from thesis.construction.lines import TAIL
from thesis.construction.tables import RelatedTables
from thesis.construction.terms import Term
from thesis.selection.folds import dealt

LEVEL = 0.01  # stricter than usual, since folds that share training rows make the p-value somewhat too small
_FOLDS = 4
_MANY_ROWS = 300  # held out: from here, two useless terms in a row show that the signal is spent
_MOST_FEATURE_COST = 0.002  # the share of the variance that a feature must explain on held-out rows, if they are few
_UNSTABLE = 0.1  # of the variance: if the training rows gain this much more than the others, luck chose the features
_MOST_ROWS = 10_000  # they show an effect of half a percent of the variance
_MOST_CELLS = 5_000_000  # of the related tables: with the rows, this bounds the time and memory of a search
_LEAST_ROWS = 1000  # however large the bags


def search_rows(tables: RelatedTables, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """All rows, or a sample of large data in which the classes are as even as they can be."""
    cells = sum(tables.count_records(name) * table.shape[1] for name, table in tables.related.items())
    wanted = max(min(_MOST_ROWS, len(tables) * _MOST_CELLS // cells), _LEAST_ROWS)
    if len(tables) <= wanted:
        return np.arange(len(tables))
    order = rng.permutation(len(tables))
    if target.dtype.kind != "f":
        order = order[np.argsort(target[order], kind="stable")]
        counts = np.bincount(target)
        order = order[np.argsort(np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts), kind="stable")]
    return np.sort(order[:wanted])


def target_rows(target: np.ndarray) -> np.ndarray:
    """What the terms predict: a standardised number, one of two classes, or each of more, the most frequent first."""
    if target.dtype.kind == "f":
        clipped = target.clip(*np.quantile(target, [TAIL, 1 - TAIL], method="nearest"))
        values = clipped if np.ptp(clipped) else target
        values = values / (np.abs(values).max() or 1)  # or the squares of huge ones would overflow
        return ((values - values.mean()) / (values.std() or 1))[None]
    classes = np.argsort(-np.bincount(target), kind="stable")
    return (target == classes[: 1 if len(classes) == 2 else None, None]).astype(float)


def training_masks(target: np.ndarray, subjects: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The training rows of as many of the selector's folds as it takes to hold out many rows, or all."""
    splits = dealt(target, np.unique(subjects, return_inverse=True)[1], _FOLDS, int(rng.integers(2**31)))
    needed = -(-_MANY_ROWS * _FOLDS // len(target))
    return [np.isin(np.arange(len(target)), train) for train, _ in splits[:needed]]


class Validation(NamedTuple):
    n_terms: int  # the number that did best, which may be 0
    features: list[float]  # after 0, 1, ... terms: the mean number of features
    explained: list[float]  # and the share of the held-out rows' variance that they explain
    is_stable: bool  # whether the best number of terms did about as well on the held-out rows as on their own
    rows: np.ndarray  # those that were held out
    predictions: np.ndarray  # for them, less the training mean: summed over all numbers of terms, so none is chosen
    terms: list[list[Term]]  # the first term of each model, then the second of each, and so on


def validate(models: list[TermSum], hurry: Callable[[], bool], tick: Callable[[], object]) -> Validation:
    """Add terms to models that each leave out other rows, until those rows stop gaining from them."""
    rows = np.concatenate([np.flatnonzero(~model.train) for model in models])

    def held_out(values: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([value[..., ~model.train] for value, model in zip(values, models, strict=True)], axis=-1)

    start = held_out([model.predictions for model in models])
    variance = max(held_out([model.losses for model in models]).mean(), 1e-12)
    patience = max(2 if len(rows) >= _MANY_ROWS else 3, len(models[0].targets))
    # A feature pays as in Akaike's criterion. A term pays too, or one that brings no feature would always be welcome.
    feature_cost, term_cost = min(_MOST_FEATURE_COST, 2 / len(rows)), 0.5 / len(rows)
    features, explained, fitted, terms = [0.0], [0.0], [0.0], list[list[Term]]()
    best, predictions = 0, np.zeros_like(start)
    while len(terms) < best + patience and not (terms and hurry()):
        growing = [model for model in models if not model.is_complete]
        if not growing:
            break
        for model in growing:
            model.add_term([], hurry)
            tick()
        terms.append([model.terms[-1] for model in growing])
        features.append(float(np.mean([len(model.features) for model in models])))
        explained.append(float(1 - held_out([model.losses for model in models]).mean() / variance))
        fitted.append(float(1 - np.mean([model.losses[model.train].mean() for model in models]) / variance))
        predictions += held_out([model.predictions for model in models]) - start
        costs = feature_cost * np.array(features) + term_cost * np.arange(len(features))
        best = int(np.argmax(np.round(explained - costs, 9)))
    return Validation(best, features, explained, fitted[best] - explained[best] < _UNSTABLE, rows, predictions, terms)


def p_value(validation: Validation, targets: np.ndarray, subjects: np.ndarray) -> float:
    """Of the covariance between the held-out rows' predictions and targets, with one observation for each subject."""
    predictions = validation.predictions - validation.predictions.mean(axis=1, keepdims=True)
    truth = targets[:, validation.rows] - targets[:, validation.rows].mean(axis=1, keepdims=True)
    products = np.bincount(subjects[validation.rows], (predictions * truth).sum(axis=0))
    # Each variance is too small somewhere: that of a permutation test if a subject's rows are alike, and the
    # observed one if a class is rare.
    permuted = np.sum((predictions @ predictions.T) * (truth @ truth.T)) / len(validation.rows)
    variance = max(permuted, np.sum(products**2))
    return float(stats.norm.sf(products.sum() / np.sqrt(variance))) if variance > 1e-20 else 1.0
