"""How often each column is chosen when the selection is repeated on half of the rows."""

from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import tqdm

from thesis.selection.folds import dealt
from thesis.selection.sample import Sample
from thesis.selection.validation import Data

RESAMPLES = 10  # five splits into halves, which share no row (Shah and Samworth, 2013)
_FOLDS = 3  # within a half, so that it costs about half a fit
_BLOCKS = 10  # into which a series is cut, so that neighbouring rows stay in one half


def _halves(sample: Sample, seed: int) -> list[np.ndarray]:
    """Rows of the user's table, in the user's order. Groups stay whole."""
    groups = sample.groups
    if groups is None and sample.ordered:
        groups = np.argsort(np.argsort(sample.source)) * _BLOCKS // len(sample.source)
    target = sample.target if groups is None or not sample.regression else np.zeros(len(sample.target))
    splits = (split for k in range(RESAMPLES // 2) for split in dealt(target, groups, 2, seed + k + 1))
    return [np.sort(sample.source[half]) for half, _ in splits]


def _chosen_in(selector: Any, data: Data, rows: np.ndarray) -> np.ndarray:
    """The columns chosen in these rows; none if the rows hold one class."""
    table, y = data.table.iloc[rows] if isinstance(data.table, pd.DataFrame) else data.table[rows], data.y.iloc[rows]
    groups, weights = (None if values is None else values[rows] for values in (data.groups, data.sample_weight))
    if y.nunique() < 2:
        return np.zeros(0, np.int64)
    selector._fit(table, y, groups if groups is not None and np.ptp(groups) else None, weights)
    if selector.interrupted_:
        raise KeyboardInterrupt
    return selector.get_support(indices=True)


def resampled_choices(selector: Any, sample: Sample, data: Data, seed: int, progress: bool) -> np.ndarray:
    """(resamples, d) whether each of the user's columns was chosen. The work goes through joblib's active backend.

    No tree search is run again. The groups that it found are tested in each half, as strictly as any others.
    """
    cv = selector.cv if hasattr(selector.cv, "split") and not hasattr(selector.cv, "test_fold") else _FOLDS
    common = {"task": selector.task_, "cv": cv, "max_iter": None, "k": None, "warm_start": False, "verbose": False}
    tasks = []
    for k, rows in enumerate(_halves(sample, seed)):
        copy = clone(selector).set_params(n_jobs=1, random_state=(seed + k) % 2**31, **common)
        copy._stages, copy._hints = selector._stages._replace(tree_search=False), selector._terms
        tasks.append(joblib.delayed(_chosen_in)(copy, data, rows))
    choices = np.zeros((len(tasks), len(sample.columns)), bool)
    results = joblib.Parallel(selector.n_jobs, prefer="threads", return_as="generator")(tasks)
    for k, columns in enumerate(tqdm(results, "resamples", len(tasks), disable=not progress, leave=False)):
        choices[k, columns] = True
    return choices
