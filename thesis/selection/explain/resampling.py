"""How often each column is chosen when the selection is repeated on half of the rows."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from thesis.core.dataset import Dataset
from thesis.core.inputs import Inputs
from thesis.core.screen import Group
from thesis.core.splits import half_samples
from thesis.selection.proposers import Discovery, tree_search

_PAIRS = 5  # splits into two halves (Shah and Samworth, 2013)
_FOLDS = 3  # within a half, so that it costs about half a fit


def _found_before(groups: list[np.ndarray], discovery: Discovery) -> Iterator[list[Group]]:
    """A proposer of the groups that the whole fit found."""
    for group in groups:
        yield [tuple(discovery.dataset.place[group].tolist())]


def _chosen_in(selector: Any, data: Inputs, rows: np.ndarray) -> np.ndarray:
    """The columns chosen in these rows; none if the rows hold one class."""
    table, y, groups, weights = data.take(rows)
    if y.nunique() < 2:
        return np.zeros(0, np.int64)
    selector._fit(table, y, groups if groups is not None and len(set(groups)) > 1 else None, weights)
    return selector.get_support(indices=True)


def resampled_choices(selector: Any, dataset: Dataset, data: Inputs, seed: int, progress: bool) -> np.ndarray:
    """(resamples, d) whether each of the user's columns was chosen. The work goes through joblib's active backend.

    No tree search is run again. The groups that it found are tested in each half, as strictly as any others.
    """
    cv = selector.cv if hasattr(selector.cv, "split") and not hasattr(selector.cv, "test_fold") else _FOLDS
    common = {"task": selector.task_, "cv": cv, "max_iter": None, "k": None, "warm_start": False, "verbose": False}
    proposers = partial(_found_before, selector._terms), *(one for one in selector._proposers if one is not tree_search)
    tasks = []
    for k, rows in enumerate(half_samples(dataset, _PAIRS, seed)):
        half = clone(copy.copy(selector).set_params(n_jobs=1, random_state=(seed + k) % 2**31, **common))
        half._proposers = proposers
        tasks.append(delayed(_chosen_in)(half, data, rows))
    choices = np.zeros((len(tasks), len(dataset.columns)), bool)
    parallel = Parallel(selector.n_jobs, prefer="threads", pre_dispatch="n_jobs")
    for k, columns in enumerate(parallel(tqdm(tasks, "resamples", disable=not progress, leave=False))):
        choices[k, columns] = True
    return choices
