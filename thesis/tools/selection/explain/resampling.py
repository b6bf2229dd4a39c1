"""The whole selection, repeated on half of the rows: how often each column is chosen, and the other half's score."""

import copy
from typing import Any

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
_OF_CLASSES = {"AUC": roc_auc_score, "average precision": average_precision_score}


def _scores(half: Dataset, predictions: np.ndarray, classes: np.ndarray, other: Inputs) -> dict[str, float]:
    """On the user's own target. Of two classes, the rarer is the one to find; of more, each is in turn."""
    y, weight = other.y.to_numpy(), other.sample_weight
    if half.regression:
        unit = np.abs(half.target).max()  # so that no square overflows
        return {"R²": r2_score(y / unit, half.on_own_scale(predictions)[:, 0] / unit, sample_weight=weight)}
    chances = dict(zip(classes, np.c_[1 - predictions, predictions].T[-len(classes) :], strict=True))
    sought = [c for c in classes if 0 < np.sum(y == c) < len(y)]
    sought = sorted(sought, key=lambda c: np.sum(y == c))[:1] if len(classes) == 2 else sought
    return {
        name: float(np.mean([metric(y == c, chances[c], sample_weight=weight) for c in sought]))
        for name, metric in _OF_CLASSES.items()
        if sought
    }


def repeat(selector: Any, data: Inputs, rows: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
    """The columns chosen in `rows`, and the scores in `others` of boosted trees on them. One class gives neither."""
    table, y, groups, weights = data.take(rows)
    if y.nunique() < 2:
        return np.zeros(0, np.int64), {}
    found = selector._fit(table, y, groups if groups is not None and len(set(groups)) > 1 else None, weights)
    chosen, half, other = selector.get_support(indices=True), found.dataset, data.take(others)
    columns = sorted(half.place[chosen].tolist())
    model = Model(table, found.folds[-1], columns, found.terms, found.cv.score_columns(columns, found.terms))
    classes = y.to_numpy()[half.source[np.unique(half.target, return_index=True)[1]]]
    return chosen, _scores(half, model.predict(other.table), classes, other) if len(others) > 1 else {}


def _intervals(scores: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """From a row for each half. The spread is that within a pair, as in Dietterich's 5 x 2 test (1998).

    Halves can agree by luck, so what one row can move is added: a row of the rarest class, or the most extreme one.
    """
    gaps = np.abs(dataset.target - dataset.target.mean())
    fewest = np.sum((gaps / gaps.max()) ** 2) if dataset.regression else np.bincount(dataset.label).min()
    spread = np.sqrt(scores.groupby(scores.index // 2).var().mean())
    margin, mean = stats.t.ppf(0.975, _PAIRS) * spread + 1 / fewest, scores.mean()
    low = (mean - margin).clip(lower=-np.inf if "R²" in scores else 0)
    return pd.DataFrame({"score": mean, "low": low, "high": (mean + margin).clip(upper=1)}).rename_axis("measure")


def resample(
    selector: Any, dataset: Dataset, data: Inputs, seed: int, progress: bool
) -> tuple[np.ndarray, pd.DataFrame]:
    """(resamples, d) whether each of the user's columns was chosen; and the scores, with their 95% intervals.

    Nothing that was found on all rows is passed on, but for the number of columns that `fdr` kept: half of the rows
    can claim far fewer. The work goes through joblib's active backend.
    """
    cv = selector.cv if hasattr(selector.cv, "split") and not hasattr(selector.cv, "test_fold") else _FOLDS
    common = {"task": selector.task_, "cv": cv, "max_iter": None, "k": None, "warm_start": False, "verbose": False}
    if selector.fdr:
        common |= {"fdr": None, "n_features_to_select": max(1, int(selector.support_.sum()))}
    halves, tasks = half_samples(dataset, _PAIRS, seed), []
    for k, rows in enumerate(halves):
        half = clone(copy.copy(selector).set_params(n_jobs=1, random_state=(seed + k) % 2**31, **common))
        half._proposers = selector._proposers
        tasks.append(delayed(repeat)(half, data, rows, halves[k ^ 1]))
    parallel = Parallel(selector.n_jobs, prefer="threads", pre_dispatch="n_jobs")
    chosen, scores = zip(*parallel(tqdm(tasks, "resamples", disable=not progress, leave=False)), strict=True)
    choices = np.array([np.isin(np.arange(len(dataset.columns)), columns) for columns in chosen])
    return choices, _intervals(pd.DataFrame(scores), dataset).reset_index()
