"""Whether a wide table holds any signal, by a permutation test.

With tens of rows and thousands of correlated columns, no one column can pass Bonferroni's bar, and trees learn little.
Yet many weak columns together may stand well clear of what shuffled targets give.
"""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
from scipy import fft
from scipy.stats import rankdata

from thesis.tools.core.dataset import Dataset
from thesis.tools.core.numerics import LEAST_VARIANCE
from thesis.tools.core.significance import whitened
from thesis.tools.selection.evidence.additive import Additive

_SHUFFLES = 999
_LEVEL = 0.01
_COUNTS = (1, 8, 64, 512)  # of the strongest columns, whose strengths are added up; and of all
_MOST_PRODUCTS = 20_000_000_000  # about a second's work. A larger table is read in part
_CELLS_AT_ONCE = 4_000_000


def beats_shuffles(dataset: Dataset, given: list[np.ndarray]) -> bool:
    """Whether a table with more columns than rows passes the test, beyond the `given` effects."""
    if len(dataset.columns) <= len(dataset.rows):
        return False
    rows = np.arange(len(dataset.rows))
    if dataset.groups is not None:
        _, rows = np.unique(dataset.groups, return_index=True)  # one of each, since only those may be shuffled
    shuffled = _with_rows_shuffled
    if dataset.times is not None:
        rows = rows[np.argsort(dataset.times[rows])]
        shuffled = _with_waves_flipped
    outputs = Additive(dataset, given).unexplained(dataset.outputs.T)[:, rows]
    outputs, _ = whitened(outputs - outputs.mean(axis=1, keepdims=True))

    rng = np.random.default_rng(0)
    targets = chain([outputs], (shuffled(outputs, rng) for _ in range(_SHUFFLES)))
    n_read = int(np.clip(_MOST_PRODUCTS // (_SHUFFLES * outputs.size), 1, len(dataset.columns)))
    values = dataset.codes(list(range(n_read)))[:, rows].astype(np.float32)
    return _p_value(values, targets, at_once=1 + _CELLS_AT_ONCE // (len(outputs) * max(values.shape))) <= _LEVEL


def _with_rows_shuffled(outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return outputs[:, rng.permutation(outputs.shape[1])]


def _with_waves_flipped(outputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another series that drifts just as much. The cosine waves of a series are nearly independent."""
    signs = rng.choice([-1, 1], outputs.shape[1])
    return fft.idct(signs * fft.dct(outputs))


def _p_value(values: np.ndarray, targets: Iterator[np.ndarray], at_once: int) -> float:
    """The share of the `targets` that go as well as the first does with their best few columns, or with all of them.

    `values` are (columns, rows), and a target is (any, rows). The best of several sums is taken, and every target pays
    for that choice.
    """
    n_columns, n_rows = values.shape
    values = values / np.sqrt(values.var(axis=1, keepdims=True) + LEAST_VARIANCE)
    counts = np.unique(np.minimum([*_COUNTS, n_columns], n_columns))
    sums = []
    while some := list(islice(targets, at_once)):
        products = np.array(some, np.float32).reshape(-1, n_rows) @ values.T
        strengths = (products.reshape(len(some), -1, n_columns) ** 2).sum(axis=1)
        sums.append(np.sort(strengths, axis=1)[:, ::-1].cumsum(axis=1, dtype=float)[:, counts - 1])
    best_places = rankdata(-np.concatenate(sums), method="max", axis=0).min(axis=1)
    return float(np.mean(best_places <= best_places[0]))
