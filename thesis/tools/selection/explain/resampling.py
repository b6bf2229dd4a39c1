"""The whole selection, repeated on half of the rows: how often each column is chosen, and the other half's score."""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.base import clone
from sklearn.metrics import average_precision_score, r2_score, roc_auc_score
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.inputs import Inputs
from thesis.tools.core.model import Model
from thesis.tools.core.splits import half_samples

_PAIRS = 5  # splits into two halves (Shah and Samworth, 2013)
_FOLDS = 3  # within a half, so that it costs about half a fit
_SEEDS = 2**31  # a half's seed wraps around at this, to stay a valid `random_state`
_CLASS_METRICS = {"AUC": roc_auc_score, "average precision": average_precision_score}


class Repetition(NamedTuple):
    """One selection on some of the rows."""

    chosen: np.ndarray  # positions in the user's table
    scores: dict[str, float]  # on the other rows, by the name of the measure


class Resamples(NamedTuple):
    choices: np.ndarray  # (half-samples, d) whether each of the user's columns was chosen
    scores: pd.DataFrame  # measure, score, low, high: the mean over the halves, with its 95% interval


def resample(selector: Any, dataset: Dataset, data: Inputs, seed: int, progress: bool) -> Resamples:
    """Repeat a fitted selector's work on each half-sample. The work goes through joblib's active backend."""
    halves = half_samples(dataset, _PAIRS, seed)
    tasks = []
    for number, rows in enumerate(halves):
        is_first_of_pair = number % 2 == 0
        other_half = halves[number + 1] if is_first_of_pair else halves[number - 1]
        fresh_selector = _selector_for_a_half(selector, (seed + number) % _SEEDS)
        tasks.append(delayed(select_and_score)(fresh_selector, data, rows, other_half))
    parallel = Parallel(selector.n_jobs, prefer="threads", pre_dispatch="n_jobs")
    repetitions = parallel(tqdm(tasks, "resamples", disable=not progress, leave=False))

    choices = np.zeros((len(halves), len(dataset.columns)), bool)
    for number, repetition in enumerate(repetitions):
        choices[number, repetition.chosen] = True
    scores = pd.DataFrame([repetition.scores for repetition in repetitions])
    return Resamples(choices, _intervals(scores, dataset))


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


def select_and_score(selector: Any, data: Inputs, rows: np.ndarray, others: np.ndarray) -> Repetition:
    """Fit the selector to `rows`, and score boosted trees on its choice in `others`.

    Rows that hold only one class give no columns and no scores.
    """
    half = data.take(rows)
    if half.y.nunique() < 2:
        return Repetition(np.zeros(0, np.int64), {})
    has_groups = half.groups is not None and len(set(half.groups)) > 1
    discovery = selector._fit(half.table, half.y, half.groups if has_groups else None, half.sample_weight)
    chosen = selector.get_support(indices=True)
    if len(others) < 2:
        return Repetition(chosen, {})

    dataset = discovery.dataset
    columns = sorted(dataset.place[chosen].tolist())
    cross_validated = discovery.cv.score_columns(columns, discovery.terms)
    model = Model(half.table, discovery.folds[-1], columns, discovery.terms, cross_validated)
    held_out = data.take(others)
    predictions = model.predict(held_out.table)
    if dataset.regression:
        return Repetition(chosen, _regression_scores(dataset, predictions, held_out))
    return Repetition(chosen, _class_scores(_class_labels(dataset, half), predictions, held_out))


def _regression_scores(dataset: Dataset, predictions: np.ndarray, held_out: Inputs) -> dict[str, float]:
    """R² on the user's own target."""
    unit = np.abs(dataset.target).max()  # so that no square overflows
    truth = held_out.y.to_numpy() / unit
    predicted = dataset.on_target_scale(predictions)[:, 0] / unit
    return {"R²": r2_score(truth, predicted, sample_weight=held_out.sample_weight)}


def _class_labels(dataset: Dataset, data: Inputs) -> np.ndarray:
    """The user's label for each of the data set's class numbers."""
    first_rows = np.unique(dataset.target, return_index=True)[1]
    return data.y.to_numpy()[dataset.source[first_rows]]


def _class_scores(labels: np.ndarray, predictions: np.ndarray, held_out: Inputs) -> dict[str, float]:
    """AUC and average precision. Of two classes, the rarer is the one to find; of more, each is in turn."""
    y = held_out.y.to_numpy()
    sought = [label for label in labels if 0 < np.sum(y == label) < len(y)]
    if not sought:
        return {}
    if len(labels) == 2:
        sought = [min(sought, key=lambda label: np.sum(y == label))]
        predictions = np.hstack([1 - predictions, predictions])
    chances = dict(zip(labels, predictions.T, strict=True))

    scores = {}
    for name, metric in _CLASS_METRICS.items():
        by_class = [metric(y == label, chances[label], sample_weight=held_out.sample_weight) for label in sought]
        scores[name] = float(np.mean(by_class))
    return scores


def _intervals(scores: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """Each measure's mean and 95% interval, from a row of scores for each half.

    The spread is that within a pair of halves, as in Dietterich's 5 x 2 test (1998). Halves can agree by luck, so
    what one row can move is added.
    """
    pair = scores.index // 2
    spread = np.sqrt(scores.groupby(pair).var().mean())
    margin = stats.t.ppf(0.975, _PAIRS) * spread + _influence_of_one_row(dataset)
    mean = scores.mean()
    lowest_possible = -np.inf if dataset.regression else 0
    low = (mean - margin).clip(lower=lowest_possible)
    high = (mean + margin).clip(upper=1)
    return pd.DataFrame({"score": mean, "low": low, "high": high}).rename_axis("measure").reset_index()


def _influence_of_one_row(dataset: Dataset) -> float:
    """How far a score can be moved by one row of the rarest class, or by the row with the most extreme target."""
    if not dataset.regression:
        return 1 / np.bincount(dataset.label).min()
    deviations = np.abs(dataset.target - dataset.target.mean())
    return 1 / np.sum((deviations / deviations.max()) ** 2)
