"""The whole selection, repeated on half of the rows: how often each column is chosen, and the other half's score."""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.model import Model
from thesis.tools.core.splits import half_samples
from thesis.tools.selection.explain import quoting
from thesis.tools.selection.explain.quoting import Scores
from thesis.tools.selection.proposers.discovery import Discovery

_PAIRS = 5  # splits into two halves (Shah and Samworth, 2013)
_FOLDS = 3  # within a half, so that it costs about half a fit
_SEEDS = 2**31  # a half's seed wraps around at this, to stay a valid `random_state`


class HeldOut(NamedTuple):
    """Rows on which a selection is scored."""

    table: Any
    y: np.ndarray  # the user's labels
    weights: np.ndarray  # (weightings, rows) each gives a score
    sought: list[Any]  # the classes over which a score is averaged; none for a quantity


class Repetition(NamedTuple):
    """One selection on some of the rows."""

    chosen: np.ndarray  # positions in the user's table
    scores: Scores  # on the other rows


class Resamples(NamedTuple):
    choices: np.ndarray  # (half-samples, d) whether each of the user's columns was chosen
    scores: pd.DataFrame  # measure, score, low, high: the mean over the halves, with its 95% interval


def resample(selector: Any, dataset: Dataset, data: Inputs, seed: int, progress: bool) -> Resamples:
    """Repeat a fitted selector's work on each half-sample. The work goes through joblib's active backend."""
    splits = half_samples(dataset, _PAIRS, seed)
    sought = [] if dataset.regression else list(_class_labels(dataset, data)[quoting.scored_classes(dataset)])

    def task(number: int, rows: np.ndarray, others: np.ndarray) -> Any:
        other_half = dataset.part_of(data, others)
        weights = quoting.weightings(dataset, others, seed + number)
        held_out = HeldOut(other_half.table, other_half.y.to_numpy(), weights, sought)
        fresh_selector = _selector_for_a_half(selector, (seed + number) % _SEEDS)
        return delayed(select_and_score)(fresh_selector, dataset.part_of(data, rows), held_out)

    bar = tqdm(splits, "resamples", disable=not progress, leave=False)
    parallel = Parallel(selector.n_jobs, prefer="threads", pre_dispatch="n_jobs")
    repetitions = parallel(task(number, *split) for number, split in enumerate(bar))

    choices = np.zeros((len(splits), len(dataset.columns)), bool)
    for number, repetition in enumerate(repetitions):
        choices[number, repetition.chosen] = True
    n_units = np.mean([len(set(quoting.units_of(dataset, rows))) for rows in splits[0]])
    return Resamples(choices, quoting.intervals([one.scores for one in repetitions], dataset, float(n_units)))


def _class_labels(dataset: Dataset, data: Inputs) -> np.ndarray:
    """The user's label for each of the data set's class numbers."""
    first_rows = np.unique(dataset.target, return_index=True)[1]
    return data.y.to_numpy()[dataset.source[first_rows]]


def _selector_for_a_half(selector: Any, seed: int) -> Any:
    """An unfitted copy of the selector.

    Nothing that was found on all rows is passed on, but for the number of columns that `fdr` kept: half of the rows
    can claim far fewer.
    """
    # A list of splits, or a `PredefinedSplit`, names rows of the whole table, so it cannot split a half.
    splits_any_rows = hasattr(selector.cv, "split") and not hasattr(selector.cv, "test_fold")
    changed = copy.copy(selector).set_params(
        task=selector.task_,
        cv=selector.cv if splits_any_rows else _FOLDS,
        max_iter=None,
        k=None,
        warm_start=False,
        n_jobs=1,
        random_state=seed,
        verbose=False,
    )
    if selector.fdr:
        changed.set_params(fdr=None, n_features_to_select=max(1, int(selector.support_.sum())))
    unfitted = clone(changed)
    unfitted._proposers = selector._proposers
    return unfitted


def select_and_score(selector: Any, data: Inputs, held_out: HeldOut) -> Repetition:
    """Fit the selector, and score boosted trees on its choice in other rows.

    Rows that hold only one class give no columns and no scores.
    """
    if data.y.nunique() < 2:
        return Repetition(np.zeros(0, np.int64), {})
    discovery = selector._fit(data.table, data)
    chosen = selector.get_support(indices=True)
    if len(held_out.y) < 2:
        return Repetition(chosen, {})

    scores = _scores(discovery, data, sorted(discovery.dataset.place[chosen].tolist()), held_out)
    if discovery.cv.included:
        scores = quoting.with_gains(scores, _scores(discovery, data, discovery.cv.included, held_out))
    return Repetition(chosen, scores)


def _scores(discovery: Discovery, data: Inputs, columns: list[int], held_out: HeldOut) -> Scores:
    """The scores of boosted trees on some columns, for the user's own target."""
    dataset = discovery.dataset
    cross_validated = discovery.cv.score_columns(columns, discovery.terms)
    model = Model(data.table, discovery.folds[-1], columns, discovery.terms, cross_validated)
    predictions = model.predict(held_out.table)
    if dataset.regression:
        predicted = dataset.on_target_scale(predictions)[:, 0]
        return quoting.regression_scores(held_out.y.astype(float), predicted, held_out.weights)
    if predictions.shape[1] == 1:  # two classes have one output, which is the chance of the second
        predictions = np.hstack([1 - predictions, predictions])
    chances = dict(zip(_class_labels(dataset, data), predictions.T, strict=True))
    of_sought = {label: chances[label] for label in held_out.sought if label in chances}
    return quoting.class_scores(held_out.y, of_sought, held_out.weights)
